"""Lets a notebook show a result, although the pages are written by a higher layer."""

from functools import singledispatch


@singledispatch
def as_html(result: object) -> str | None:
    """Return a result as HTML for a notebook's cell. `validlens.reports` registers a page for each type."""
    return None
