"""Turns a run into pages. Nothing here computes a figure.

`outline` makes a `Document` of plain blocks from an `Edition` of the run, and each format sets that document.
"""

from validlens.reports.rendering import notebook_summary, render

__all__ = ["notebook_summary", "render"]
