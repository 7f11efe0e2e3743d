"""What lies behind a finding: charts, tables, statements and the items themselves, each within a fixed size."""

from collections.abc import Iterator
from itertools import chain, islice, zip_longest

from validlens.errors import counted
from validlens.reports.document import Block, Fold, Note, Quote, Span, Table
from validlens.reports.edition import Edition
from validlens.reports.phrases import clipped
from validlens.reports.rows.items import where_cases_are
from validlens.validity.core.finding import Exhibit, Finding

_MOST_ROWS, _MOST_COLUMNS, _MOST_OPEN_ROWS = 30, 12, 8
_MOST_IDS, _MOST_TURNS, _MOST_CHARACTERS = 30, 4, 600


def behind(edition: Edition, finding: Finding, *, most: int) -> Iterator[Block]:
    """Yield the evidence for a finding, quoting at most `most` items."""
    yield from finding.charts
    exhibits = edition.exhibits(finding)
    for exhibit in exhibits:
        if exhibit.private:
            yield Fold(
                f"{exhibit.title}. Content warning: it may quote texts that offend.", _table(exhibit), sensitive=True
            )
        elif len(exhibit.rows) > _MOST_OPEN_ROWS:
            yield Fold(exhibit.title, _table(exhibit))
        else:
            yield from _table(exhibit)
    if withheld := len(finding.exhibits) - len(exhibits):
        yield Note(f"Withheld from this edition: {counted(withheld, 'table')} with texts or names.")
    yield from _judgements(edition, finding)
    if finding.cases:
        yield _cases(edition, finding, most)


def quotations(edition: Edition, item: str) -> list[Block]:
    """Return an item's last parts, and say how many come before them."""
    parts = edition.texts_of(item)
    quotes: list[Block] = [Quote(heading, clipped(text, _MOST_CHARACTERS)) for heading, text in parts[-_MOST_TURNS:]]
    if (earlier := len(parts) - _MOST_TURNS) > 0:
        quotes.insert(0, Note(f"The saved run holds {counted(earlier, 'earlier part')} of this item."))
    return quotes


def _table(exhibit: Exhibit) -> list[Block]:
    columns = exhibit.columns[:_MOST_COLUMNS]
    rows = [
        [clipped(cell, _MOST_CHARACTERS) for cell in (*row, *[""] * len(columns))[: len(columns)]]
        for row in exhibit.rows[:_MOST_ROWS]
    ]
    short = all(len(cell) <= 24 for row in rows for cell in row[1:])
    blocks: list[Block] = [Table(exhibit.title, columns, rows, "figures" if short else "words")]
    if len(exhibit.rows) > _MOST_ROWS or len(exhibit.columns) > _MOST_COLUMNS:
        size = f"{counted(len(exhibit.rows), 'row')} and {counted(len(exhibit.columns), 'column')}"
        blocks.append(Note(f"This is the start of a table of {size}. The saved run holds all of it, in run.json."))
    return blocks


def _judgements(edition: Edition, finding: Finding) -> Iterator[Block]:
    if not (judgements := finding.judgements):
        return
    models = sum(each.kind == "model" for each in judgements)
    whose = (
        "from reviewers" if not models else "from a model" if models == len(judgements) else "from people and models"
    )
    title = f"{counted(len(judgements), 'statement')} {whose}"
    if edition.redacted:
        yield Note(f"Withheld from this edition: {title}.")
        return
    quotes: list[Block] = [
        Quote(edition.source(each.by, each.kind), clipped(each.text, 2000)) for each in judgements[:_MOST_ROWS]
    ]
    if len(judgements) > _MOST_ROWS:
        quotes.append(Note(f"The saved run holds {len(judgements) - _MOST_ROWS:,} more, in run.json."))
    yield Fold(f"{title}. Content warning: they may give examples that offend.", quotes, sensitive=True)


def _cases(edition: Edition, finding: Finding, most: int) -> Fold:
    cases = finding.cases
    by_note: dict[str, list[str]] = {}
    for case in cases:
        by_note.setdefault(case.note, []).append(case.item)
    # Each kind of case takes its turn, so that misses do not crowd out false flags.
    turns = zip_longest(*([(note, item) for item in items[:_MOST_IDS]] for note, items in by_note.items()))
    listed = list(islice(filter(None, chain.from_iterable(turns)), _MOST_IDS))
    quoted = [(note, item) for note, item in listed[:most] if edition.texts_of(item)]
    blocks: list[Block] = [
        Note(f"These were picked because they bear on this finding. They are not typical of the {edition.noun}.")
    ]
    for note, item in quoted:
        place = edition.place_of(item)
        blocks.append(Note([Span("strong", f"Item {clipped(item, 80)}"), f" ({place}). " if place else ". ", note]))
        blocks += quotations(edition, item)
    rest: dict[str, list[str]] = {}
    for note, item in (case for case in listed if case not in quoted):
        rest.setdefault(note, []).append(clipped(item, 80))
    blocks += [Note([f"{note} Ids: ", Span("code", ", ".join(ids))]) for note, ids in rest.items()]
    blocks += where_cases_are(edition, finding)
    warning = ". Content warning: the texts may offend." if quoted else ""
    return Fold(f"{counted(len(cases), 'item')} behind this finding{warning}", blocks, sensitive=bool(quoted))
