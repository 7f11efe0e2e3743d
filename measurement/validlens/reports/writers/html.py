"""Sets a document as one page that needs no other file, and a script only to filter its table of items."""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256

from jinja2 import Environment, PackageLoader, StrictUndefined

from validlens.reports.document import Block, Document, paragraph_numbers, printable, spans
from validlens.reports.writers import geometry, timeline
from validlens.wording import VERDICTS


def to_html(document: Document, *, paged: bool = False) -> str:
    """Return the page. A `paged` one is for printing: nothing in it is folded."""
    template = _templates().get_template("report.html")
    return printable(template.render(document=document, numbers=paragraph_numbers(document), paged=paged, linked=True))


def to_fragment(document: Document) -> str:
    """Return a document's first section, with styles that reach nothing else on the page that holds it."""
    return to_cell(document.sections[0].blocks, document)


def to_cell(shown: Sequence[Block], document: Document | None = None) -> str:
    """Return some blocks for a notebook's cell, under a document's heading if one is given."""
    template = _templates().get_template("notebook.html")
    return printable(template.render(shown=shown, document=document, numbers={}, paged=False, linked=False))


def to_excerpt(document: Document) -> str:
    """Return a document's first section as the report sets it, to stand within another of our pages."""
    template = _templates().get_template("excerpt.html")
    return printable(template.render(document=document, numbers={}, paged=False, linked=False))


def templates_of(package: str) -> Environment:
    """Return a package's templates, in which every value is escaped."""
    return Environment(
        loader=PackageLoader(package), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )


@cache
def _templates() -> Environment:
    templates = templates_of("validlens.reports")
    templates.filters |= {"spans": spans, "identity": id, "kind": lambda block: type(block).__name__}
    templates.filters["css_text"] = lambda text: "".join(f"\\{ord(each):x} " for each in text)
    templates.globals |= {"geometry": geometry, "timeline_layout": timeline.layout, "verdicts": VERDICTS}
    script = templates.get_template("items.js").render()
    digest = b64encode(sha256(script.encode()).digest()).decode()
    templates.globals |= {"items_script": script, "items_digest": f"sha256-{digest}"}
    return templates
