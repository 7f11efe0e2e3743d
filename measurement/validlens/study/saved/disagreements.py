"""The items on which the instrument and a reference differ, as a run's folder holds them in `disagreements.csv`."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from validlens.instruments.scales import Categorical
from validlens.stats.estimate import Floats, Ints
from validlens.study.saved.item_answers import answers_by_item
from validlens.tables.items import ItemTable
from validlens.tables.pairs import system_and_group_columns
from validlens.tables.parts import parts_of, transcript
from validlens.validity.core import references
from validlens.validity.core.answers import Scores
from validlens.validity.core.evidence import Evidence

_Column = tuple[str, Sequence[str | None]]
_MOST_CHARACTERS = 16_000
"""Excel holds 32,767 UTF-16 units in a cell, and spills the rest into a new row, where it could be a formula."""


def compared_references(evidence: Evidence) -> list[str]:
    """Return the references that answer the same question as the instrument."""
    if evidence.profile().scale is not None:
        return []
    return list(references.raters_among(evidence.profiles))


def gaps(evidence: Evidence) -> Floats:
    """Return how far each item's answer is from the furthest reference's, as a whole or on any criterion of a rubric.

    It is zero where they agree. A missing answer differs from nothing.
    """
    furthest = np.zeros(len(evidence.items))
    for name in compared_references(evidence):
        for criterion in _criteria(evidence):
            on = evidence.on(criterion)
            furthest = np.maximum(furthest, _gap(on.scores(), on.scores(name)))
    return furthest


def disagreements(evidence: Evidence, rows: Ints) -> pd.DataFrame:
    """Return a row for each of some items: its `id`, the answers, its groups, its whole texts and the reasons given."""
    items, sources = evidence.items.select(rows), [evidence.instrument, *compared_references(evidence)]
    columns: list[_Column] = [("id", items.ids.tolist())]
    for criterion in _criteria(evidence):
        for name in sources:
            answers = in_words(evidence.on(criterion).scores(name), rows)
            columns.append((f"{name}: {criterion}" if criterion else name, answers))
    columns += [(name, items.cells(name).tolist()) for name in system_and_group_columns(items)]
    columns += _texts(items)
    for name in sources:
        columns += _details(evidence, name, items)
    split = [piece for column in columns for piece in _within_a_cell(*column)]
    table = pd.DataFrame(dict(enumerate(cells for _, cells in split)), dtype=object)
    return table.set_axis([name for name, _ in split], axis="columns")


def in_words(scores: Scores, rows: Ints, digits: int = 10) -> list[str | None]:
    """Return some items' answers as the scale labels them, with `split` for a tie and None where there is none."""

    def answer(value: float, is_tied: bool) -> str | None:
        if is_tied:
            return "split"
        if np.isnan(value):
            return None
        return scores.scale.label(value) if isinstance(scores.scale, Categorical) else f"{value:.{digits}g}"

    return list(map(answer, scores.values[rows], scores.tied[rows]))


def _criteria(evidence: Evidence) -> list[str | None]:
    return [None, *evidence.plan.indicators] if evidence.plan.is_rubric else [None]


def _gap(own: Scores, theirs: Scores) -> Floats:
    answered = (own.known | own.tied) & (theirs.known | theirs.tied)
    apart = ~np.isclose(own.values, theirs.values, equal_nan=True)
    size = np.where(apart & (own.scale.level != "nominal"), np.abs(own.values - theirs.values), 1.0)
    return np.where(answered & (apart | (own.tied != theirs.tied)), np.nan_to_num(size, nan=1.0), 0.0)


def _texts(items: ItemTable) -> list[_Column]:
    """Return a column for each part that the items have. A conversation is one cell, with each turn labelled."""
    found: dict[str, list[str | None]] = {}
    for row, item in enumerate(items):
        parts = parts_of(item)
        for column in dict.fromkeys(part.column for part in parts):
            alike = [part for part in parts if part.column == column]
            is_plain = len(alike) == 1 and column != "conversation"
            if column not in found:
                found[column] = [None] * len(items)
            found[column][row] = alike[0].text if is_plain else transcript(alike)
    return list(found.items())


def _details(evidence: Evidence, name: str, items: ItemTable) -> Iterator[_Column]:
    """Yield a source's single answers, if any item has several, and its reasons, if it gave any."""
    given = answers_by_item(evidence.rows(name), items.ids)
    if any(len(answers) > 1 for answers in given):
        yield f"{name}: each answer", ["\n".join(each.headed(each.answer) for each in answers) for answers in given]
    reasons = ["\n".join(each.headed(each.note) for each in answers if each.note) for answers in given]
    if any(reasons):
        yield f"{name}: reasons", reasons


def _within_a_cell(name: str, cells: Sequence[str | None]) -> Iterator[_Column]:
    """Yield a column, and as many more as its longest text runs on into."""
    yield name, [cell and cell[:_MOST_CHARACTERS] for cell in cells]
    starts = range(_MOST_CHARACTERS, max(map(len, filter(None, cells)), default=0), _MOST_CHARACTERS)
    for number, start in enumerate(starts, start=2):
        yield f"{name} ({number})", [cell and cell[start : start + _MOST_CHARACTERS] for cell in cells]
