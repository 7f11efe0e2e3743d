"""Turns a run into pages. Nothing here computes a figure.

An `Edition` is the run as the full or the redacted report may show it. The modules in `sections` make a `Document` of
plain blocks from it, and those in `writers` set that document in each format. `rendering.render` joins the three.
"""

from validlens.reports.rendering import notebook_summary, render

__all__ = ["notebook_summary", "render"]
