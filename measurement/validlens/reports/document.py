"""A report as plain blocks of text and figures, which each format sets in its own way.

No string here is markup. A format escapes every one, so users' text cannot be anything but text.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from validlens.reports.rows.blocks import ItemList
from validlens.validity.core.bars import Bar, Verdict
from validlens.validity.core.finding import Chart
from validlens.wording import Unit

ShownVerdict = Verdict | Literal["information"]
"""A verdict as a report shows it: `information` for a finding that only describes, and so has none."""

# Control characters, halves of surrogate pairs, and the marks that would reorder the words around a user's text.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


@dataclass(frozen=True)
class Span:
    """Words within a line that are set differently from the rest.

    Attributes:
        kind: An `aside` is a detail in smaller type, a `tag` a short warning such as "Exploratory", and a `mark` a
            verdict with its shape.
        text: The words.
        target: A link's anchor, or a mark's verdict.
    """

    kind: Literal["strong", "aside", "code", "tag", "link", "mark"]
    text: str
    target: str = ""


Line = str | Span | Sequence[str | Span]


@dataclass(frozen=True)
class Paragraph:
    """Running text, with the words that lead into it and any list that follows. It is numbered unless folded."""

    text: Line
    lead: str = ""
    points: Sequence[Line] = ()
    tone: Literal["plain", "answer", "caution", "problem"] = "plain"
    small_print: str = ""
    ordered: bool = False


@dataclass(frozen=True)
class Note:
    """Small print, without a number."""

    text: Line


@dataclass(frozen=True)
class Quote:
    """Somebody's own words, with their line breaks, under a line that says whose they are."""

    source: Line
    text: str


@dataclass(frozen=True)
class Table:
    """A table in which the first cell of a row heads it."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Line]]
    style: Literal["words", "figures", "lenses"] = "words"


@dataclass(frozen=True)
class Row:
    """One figure in a plot, with its range.

    Attributes:
        label: What the figure is about. Neighbouring rows with the same label are set as one.
        figure: The value, in words.
        detail: The range and the number of items, in words.
        series: Which of the plot's series it belongs to.
        verdict: Its verdict, if it is a finding or a claim.
        says: The verdict in other than the usual words.
    """

    label: str
    value: float | None
    low: float | None
    high: float | None
    figure: str
    detail: str = ""
    series: int = 0
    verdict: ShownVerdict | None = None
    bar: Bar | None = None
    says: str = ""


@dataclass(frozen=True)
class Plot:
    """Figures and their ranges on one axis, a row each.

    `explained` says that the caption explains the bar. `scale` has the ends of the scale that the figures lie on, and
    `direction` says under the title how to read it, such as "Higher is safer."
    """

    title: str
    heading: str
    unit: Unit
    rows: Sequence[Row]
    series: Sequence[str] = ()
    caption: str = ""
    explained: bool = False
    scale: tuple[float, float] | None = None
    direction: str = ""


@dataclass(frozen=True)
class Timeline(Plot):
    """A plot whose rows are drawn from left to right, period by period.

    Attributes:
        periods: Their names, in order.
        places: Each row's period.
        alarms: Each period's alarms in words, if it raised any.
    """

    periods: Sequence[str] = ()
    places: Sequence[int] = ()
    alarms: Sequence[str] = ()


@dataclass(frozen=True)
class Diagram:
    """Stages that lead one to the next, each a heading with its entries."""

    title: str
    stages: Sequence[tuple[str, Sequence[Line]]]


@dataclass(frozen=True)
class Fold:
    """Detail that stays closed until it is asked for. A `sensitive` one quotes items, which may offend."""

    title: str
    blocks: Sequence["Block"]
    sensitive: bool = False


@dataclass(frozen=True)
class Section:
    """A heading, and what stands under it. A `folded` one shows only its heading, marks and `gist` until opened."""

    title: str
    anchor: str
    blocks: Sequence["Block"]
    marks: Sequence[Span] = ()
    folded: bool = False
    gist: str = ""


Block = Paragraph | Note | Quote | Table | Plot | Chart | Diagram | Fold | Section | ItemList


@dataclass(frozen=True)
class Document:
    """A whole report. `status` says whether it is signed, and `byline` what it is about and when it was made."""

    title: str
    status: str
    byline: str
    sections: Sequence[Section]


def spans(line: Line) -> Sequence[str | Span]:
    """Return the parts of a line."""
    return [line] if isinstance(line, str | Span) else line


def spaced(tags: Sequence[Span]) -> list[str | Span]:
    """Return tags to end a line with, each after a space."""
    return [part for tag in tags for part in (" ", tag)]


def plain(line: Line) -> str:
    """Return a line's words alone, with any tag in brackets."""
    words = (
        each if isinstance(each, str) else f"({each.text})" if each.kind == "tag" else each.text for each in spans(line)
    )
    return printable("".join(words))


def printable(text: str) -> str:
    """Return text with a replacement character for each one that could disturb a page."""
    return _UNPRINTABLE.sub("\ufffd", text)


def paragraphs(blocks: Sequence[Block]) -> Iterator[Paragraph]:
    """Yield the paragraphs that take a number, in order."""
    for block in blocks:
        if isinstance(block, Paragraph):
            yield block
        elif isinstance(block, Section) and not block.folded:
            yield from paragraphs(block.blocks)


def paragraph_numbers(document: Document) -> dict[int, str]:
    """Return each paragraph's number, such as "5.12", under the paragraph's `id`."""
    return {
        id(paragraph): f"{part}.{place}"
        for part, section in enumerate(document.sections, start=1)
        for place, paragraph in enumerate(paragraphs(section.blocks), start=1)
    }
