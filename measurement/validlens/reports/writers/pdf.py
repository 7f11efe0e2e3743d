"""Prints the HTML report to numbered pages."""

from collections.abc import Sequence
from dataclasses import replace

from validlens.errors import ValidlensError, require
from validlens.reports.document import Block, Document, Fold, Note, Plot, Section, Span, Table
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
    page = weasyprint.HTML(string=to_html(_with_annex(document), paged=True), url_fetcher=refusing)
    return bytes(page.write_pdf(pdf_tags=True))


def _with_annex(document: Document) -> Document:
    """Paper cannot be folded, so what may offend moves to the last pages, behind one warning."""
    annex: list[Block] = []

    def moved(blocks: Sequence[Block], heading: str) -> list[Block]:
        kept: list[Block] = []
        for block in blocks:
            if isinstance(block, Fold) and block.sensitive:
                name, anchor = f"Extract {len(annex) + 1}", f"extract-{len(annex) + 1}"
                annex.append(Section(f"{name}: {heading}", anchor, block.blocks))
                kept.append(Note([f"{block.title} ", Span("link", name, anchor)]))
            elif isinstance(block, Fold) and len(block.blocks) == 1 and isinstance(block.blocks[0], Plot | Table):
                kept.append(block.blocks[0])  # It has a title of its own.
            elif isinstance(block, Fold | Section):
                inner = block.title if isinstance(block, Section) else heading
                kept.append(replace(block, blocks=moved(block.blocks, inner)))
            else:
                kept.append(block)
        return kept

    sections = [replace(section, blocks=moved(section.blocks, section.title)) for section in document.sections]
    if annex:
        warning = Note([Span("strong", "Content warning."), " The pages that follow quote texts that may offend."])
        sections.append(Section("Quoted texts", "quoted", [warning, *annex]))
    return replace(document, sections=sections)
