"""The table of items as plain data. Only a page on a screen sets it in full."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Choice(NamedTuple):
    """One choice of a filter. Its `key` marks the items that it keeps, and is the anchor of a link that chooses it."""

    key: str
    label: str


class Filter(NamedTuple):
    """A way to narrow the table."""

    label: str
    choices: Sequence[Choice]


class Answer(NamedTuple):
    """What one source said of an item: as a whole, and rater by rater."""

    whole: str
    each: str


class ItemRow(NamedTuple):
    """One item.

    Attributes:
        name: Its id.
        about: Its system and groups.
        keys: The choices that keep it.
        answers: One for each of the table's sources.
        texts: Its parts and the reasons given about it, as (heading, text). They may offend.
    """

    name: str
    about: str
    keys: Sequence[str]
    answers: Sequence[Answer]
    texts: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class ItemList:
    """A folded table of items, to filter and search.

    Attributes:
        title: What stands on the fold.
        notes: Which items it holds, and where the rest are.
        on_paper: What stands in its place where it cannot be filtered.
        sources: The headings of the columns of answers.
        filters: The first is for disagreements, missing answers and findings, which other parts link to.
    """

    title: str
    notes: Sequence[str]
    on_paper: str
    sources: Sequence[str]
    filters: Sequence[Filter]
    rows: Sequence[ItemRow]
