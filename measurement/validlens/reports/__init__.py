"""Turns a run into pages. Nothing here computes a figure.

An `Edition` is a run, or what `redaction` left of it. The modules in `sections` and `rows` make a `Document` of plain
blocks from it, and those in `writers` set that document in each format. `rendering.render` joins the three.
"""

from validlens.reports.notebook_cells import charts, notebook_summary
from validlens.reports.redaction import RedactedRun, redact
from validlens.reports.rendering import render

__all__ = ["RedactedRun", "charts", "notebook_summary", "redact", "render"]
