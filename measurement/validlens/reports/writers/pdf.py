"""Prints the HTML report to numbered pages."""

from collections.abc import Sequence
from dataclasses import replace

from validlens.errors import ValidlensError, require
from validlens.reports.document import Block, Document, Fold, Note, Plot, Section, Span, Table, spaced
from validlens.reports.writers.html import to_html


def to_pdf(document: Document) -> bytes:
    """Return the report as a tagged PDF, with page numbers and contents."""
    try:
        weasyprint = require("weasyprint", extra="pdf")
    except OSError as error:
        raise ValidlensError(
            "PDF output needs the Pango library, which WeasyPrint could not load. Install Pango with your system's "
            "package manager, or write the report as HTML and print it from a browser."
        ) from error
    refusing = weasyprint.URLFetcher(allowed_protocols=())
    page = weasyprint.HTML(string=to_html(_with_annexes(document), paged=True), url_fetcher=refusing)
    return bytes(page.write_pdf(pdf_tags=True))


def _with_annexes(document: Document) -> Document:
    """Paper cannot be folded, so detail moves to the last pages, and after it what may offend, behind one warning."""
    details: list[Block] = []
    extracts: list[Block] = []

    def moved(blocks: Sequence[Block], heading: str, *, in_place: bool) -> list[Block]:
        kept: list[Block] = []
        for block in blocks:
            if isinstance(block, Fold) and block.sensitive:
                name, anchor = f"Extract {len(extracts) + 1}", f"extract-{len(extracts) + 1}"
                extracts.append(Section(f"{name}: {heading}", anchor, block.blocks, folded=True))
                kept.append(Note([f"{block.title} ", Span("link", name, anchor)]))
            elif isinstance(block, Fold) and not in_place:
                anchor = f"detail-{len(details) + 1}"
                inner = moved(block.blocks, heading, in_place=True)
                details.append(Section(f"{heading} · {block.title}", anchor, inner, folded=True))
                kept.append(Note(Span("link", block.title, anchor)))
            elif isinstance(block, Section) and block.folded and not in_place:
                details.append(replace(block, blocks=moved(block.blocks, block.title, in_place=True)))
                gist = [Span("aside", block.gist)] if block.gist else []
                kept.append(Note([Span("link", block.title, block.anchor), *spaced([*block.marks, *gist])]))
            elif isinstance(block, Fold) and len(block.blocks) == 1 and isinstance(block.blocks[0], Plot | Table):
                kept.append(block.blocks[0])  # It has a title of its own.
            elif isinstance(block, Fold | Section):
                title = block.title if isinstance(block, Section) else heading
                kept.append(replace(block, blocks=moved(block.blocks, title, in_place=in_place)))
            else:
                kept.append(block)
        return kept

    sections = [
        replace(each, blocks=moved(each.blocks, each.title, in_place=each.anchor in ("results", "appendix")))
        for each in document.sections
    ]
    if details:
        sections.append(Section("Details", "details", details))
    if extracts:
        warning = Note([Span("strong", "Content warning."), " The pages that follow quote texts that may offend."])
        sections.append(Section("Quoted texts", "quoted", [warning, *extracts]))
    return replace(document, sections=sections)
