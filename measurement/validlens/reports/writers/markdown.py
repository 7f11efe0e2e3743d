"""Sets a document as CommonMark with GitHub's tables. A plot becomes the table of its figures."""

import re
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import assert_never

from validlens.reports.document import (
    Block,
    Diagram,
    Document,
    Fold,
    Line,
    Note,
    Paragraph,
    Plot,
    Quote,
    Section,
    Span,
    Table,
    paragraph_numbers,
    printable,
    spans,
)
from validlens.reports.rows.blocks import ItemList
from validlens.reports.writers.geometry import as_plot, is_drawn
from validlens.validity.core.finding import Chart
from validlens.wording import VERDICTS, region

_SHAPES = {"supports": "●", "against": "▲", "inconclusive": "◆", "not_examined": "☐", "information": "○"}
# What opens markup anywhere, makes an address a link, or opens a list or a heading at the start of a line.
_ACTIVE = re.compile(r"[\\`*_{}\[\]<>&|~#$@]|!$|:(?=//)|(?<=www)\.|^[-+=]", re.IGNORECASE)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?=\s|$)")


def to_markdown(document: Document) -> str:
    """Return the report as Markdown."""
    numbers = paragraph_numbers(document)
    parts = [f"# {_line(document.title)}", f"**{_line(document.status)}** {_line(document.byline)}"]
    for place, section in enumerate(document.sections, start=1):
        parts.append(f'## <a id="{section.anchor}"></a>{place}. {_line(section.title)}')
        parts.extend(_blocks(section.blocks, numbers, level=3))
    return printable("\n\n".join(part for part in parts if part)) + "\n"


def _blocks(blocks: Sequence[Block], numbers: Mapping[int, str], level: int) -> Iterator[str]:
    for block in blocks:
        match block:
            case Paragraph():
                lead = block.lead and f"**{_line(block.lead)}**"
                yield " ".join(filter(None, [numbers.get(id(block)), lead, _line(block.text)]))
                yield "\n".join(f"{'1.' if block.ordered else '-'} {_line(point)}" for point in block.points)
                yield _line(block.small_print)
            case Note():
                yield _line(block.text)
            case Quote():
                yield _line(block.source)
                yield "\n>\n".join(f"> {_line(line)}" for line in block.text.splitlines() if line.strip())
            case Table():
                yield from _table(block)
            case Plot():
                yield from _plot(block)
            case Chart() if is_drawn(block):
                yield f"**{_line(block.title)}**: {_line(block.description)} (The HTML and PDF reports draw it.)"
            case Chart():
                yield from _plot(as_plot(block))
            case Diagram():
                yield f"**{_line(block.title)}**"
                yield "\n".join(
                    "\n".join([f"{place}. {_line(heading)}", *(f"   - {_line(entry)}" for entry in entries)])
                    for place, (heading, entries) in enumerate(block.stages, start=1)
                )
            case Fold():
                title = escape(" ".join(block.title.split())).replace("{", "&#123;")
                yield f"<details><summary>{title}</summary>"
                yield from _blocks(block.blocks, numbers, level)
                yield "</details>"
            case ItemList():
                anchors = "".join(f'<a id="{choice.key}"></a>' for choice in block.filters[0].choices)
                yield anchors + _line(block.on_paper)
            case Section(folded=True):
                yield f'<a id="{block.anchor}"></a>'
                marks = "".join(f" ({each.text})" for each in block.marks)
                yield from _blocks([Fold(f"{block.title}{marks} {block.gist}", block.blocks)], numbers, level + 1)
            case Section():
                yield f'{"#" * level} <a id="{block.anchor}"></a>{_line(block.title)}'
                yield " ".join(_line(each) for each in block.marks)
                yield from _blocks(block.blocks, numbers, level + 1)
            case _:
                assert_never(block)


def _table(table: Table) -> Iterator[str]:
    yield f"**{_line(table.title)}**"
    head, *rows = ([_line(cell) for cell in row] for row in (table.columns, *table.rows))
    yield "\n".join(f"| {' | '.join(cells)} |" for cells in (head, ["---"] * len(head), *rows))


def _plot(plot: Plot) -> Iterator[str]:
    yield from _table(as_table(plot))
    yield _line(plot.caption)


def as_table(plot: Plot) -> Table:
    """Return the figures of a plot, for a format that cannot draw it."""
    columns: dict[str, list[Line]] = {
        "Source": [plot.series[row.series] if plot.series else "" for row in plot.rows],
        "Figure": [row.figure for row in plot.rows],
        "Range and basis": [row.detail for row in plot.rows],
        "Bar": [region(row.bar.low, row.bar.high, plot.unit) if row.bar else "" for row in plot.rows],
        "Verdict": [
            Span("mark", row.says or VERDICTS[row.verdict], row.verdict) if row.verdict else "" for row in plot.rows
        ],
    }
    filled = {name: cells for name, cells in columns.items() if any(cells)}
    rows = list(zip([row.label for row in plot.rows], *filled.values(), strict=True))
    title = f"{plot.title}. {plot.direction}" if plot.direction else plot.title
    return Table(title, [plot.heading, *filled], rows)


def _line(line: Line) -> str:
    return "".join(map(_span, spans(line))).strip()


def _span(span: str | Span) -> str:
    if isinstance(span, str):
        return _escaped(span)
    text = _escaped(span.text).strip()
    match span.kind:
        case "link":
            return f"[{text}](#{span.target})"
        case "mark":
            return f"{_SHAPES[span.target]} **{text}**"
        case "tag":
            return f"*({text})*"
        case "strong":
            return f"**{text}**"
        case "aside" | "code":
            return text


def _escaped(text: str) -> str:
    words = _LIST_NUMBER.sub(r"\1\\\2", _ACTIVE.sub(r"\\\g<0>", " ".join(text.split())))
    before = " " if text[:1].isspace() else ""
    after = " " if words and text[-1].isspace() else ""
    return before + words + after
