"""A part of a report as plain passages, for a workbook. A plot becomes the list of its figures."""

from collections.abc import Iterator, Sequence
from typing import assert_never

from validlens.reports import document
from validlens.reports.document import Block, Document, Line, plain
from validlens.reports.rows.blocks import ItemList
from validlens.reports.writers.geometry import as_plot, is_drawn
from validlens.reports.writers.markdown import as_table
from validlens.review.forms.layout import Passage
from validlens.validity.core.finding import Chart


def report_passages(report: Document) -> Iterator[Passage]:
    """Yield all that a document says, with each warning in brackets where it stands."""
    yield Passage(f"{report.status} {report.byline}", report.title)
    for section in report.sections:
        yield from _blocks(section.blocks)


def _blocks(blocks: Sequence[Block]) -> Iterator[Passage]:
    for block in blocks:
        match block:
            case document.Paragraph():
                words = f"{block.lead} {plain(block.text)}".strip()
                yield Passage(words, quoted=block.tone != "plain", points=[plain(each) for each in block.points])
                if block.small_print:
                    yield Passage(block.small_print)
            case document.Note():
                yield Passage(plain(block.text))
            case document.Quote():
                yield Passage(block.text, plain(block.source), quoted=True)
            case document.Table():
                yield Passage(block.title, points=[_joined(row) for row in block.rows])
            case document.Plot():
                yield from _blocks([as_table(block), document.Note(block.caption)])
            case Chart() if is_drawn(block):
                yield Passage(block.description, block.title)
            case Chart():
                yield from _blocks([as_plot(block)])
            case document.Diagram():
                yield Passage(block.title, points=[_joined([name, *entries]) for name, entries in block.stages])
            case document.Fold() | document.Section():
                yield Passage(block.title)
                yield from _blocks(block.blocks)
            case ItemList():
                pass  # No first screen has one.
            case _:
                assert_never(block)


def _joined(cells: Sequence[Line]) -> str:
    return " · ".join(filter(None, map(plain, cells)))
