"""Rows of totals and averages at either end of a table. They show by their arithmetic, whatever they are called."""

import re
from dataclasses import replace
from enum import IntEnum
from functools import cache

import numpy as np
import pandas as pd

from validlens.errors import InputError, counted, listing
from validlens.tables.cells import Cells, fold, to_number, to_value
from validlens.tables.readers.subtotals import decimals_of, find_subtotals, is_summary_word, rounding_of
from validlens.tables.table import Table

_MOST_SUMMARIES = 8
_FEWEST_ROWS = 4
"""Fewer rows than this explain too many figures by chance, so their summary must also be called one."""
_NEARBY = 200
"""How many rows show what a column's cells usually look like."""
_FEW_LABELS = 10
_WORDS = {"total", "totals", "grand total", "sum", "mean", "average"}


class _Match(IntEnum):
    """How well a number is explained as a summary of its column."""

    NONE = 0
    COMMONPLACE = 1  # Any item might have it: the median, or the mean to the nearest whole number.
    CLOSE = 2  # A mean, to as many decimals as the items have.
    TELLING = 3  # A sum or a mean that is unlike any item's value.


def without_summary_rows(table: Table) -> Table:
    """Return a table without the rows that sum up a group or all the others, and with a note that names them."""
    subtotals = find_subtotals(table)
    doubtful = table.rows[subtotals.doubtful]
    if len(subtotals.certain):
        table = _accounted_for(table, subtotals.certain, certain=True)
    for end in ("foot", "head"):
        order = np.arange(len(table)) if end == "foot" else np.arange(len(table))[::-1]
        count, certain = _summaries_at_end(table.frame.to_numpy()[:: 1 if end == "foot" else -1])
        if count:
            table = _accounted_for(table, np.sort(order[-count:]), certain)
    if len(left := np.flatnonzero(np.isin(table.rows, doubtful))):
        note = (
            f"{table.name}: {counted(len(left), table.unit)} ({table.unit} {listing(table.rows[left].tolist())}, "
            f"starting {_labels(table, left)}) may each sum up a group, but their arithmetic does not prove it, so "
            "they were counted as items. Delete them if they are totals or averages."
        )
        table = replace(table, notes=(*table.notes, note))
    label, *figures = filter(None, table.frame.iloc[-1])
    is_figures = figures and None not in map(to_number, figures)
    if table.unit == "row" and is_figures and fold(label).rstrip(":") in _WORDS:
        raise InputError(
            f"{table.where(len(table) - 1)} starts with {label!r}, and seems to sum up the rows above it. Delete it, "
            "or move it up if it is data."
        )
    return table


def _labels(table: Table, positions: np.ndarray) -> str:
    return listing(next(filter(None, row))[:40] for row in table.frame.to_numpy()[positions].tolist())


def _accounted_for(table: Table, positions: np.ndarray, certain: bool) -> Table:
    labels = _labels(table, positions)
    if not certain:
        note = (
            f"{table.where(positions[0])}, which starts {labels}, was counted as an item. Its figures could also be "
            "a summary of the other rows: delete it if they are."
        )
        return replace(table, notes=(*table.notes, note))
    note = (
        f"{table.name}: skipped {counted(len(positions), f'summary {table.unit}')} ({table.unit} "
        f"{listing(table.rows[positions].tolist())}, starting {labels}), whose figures are totals or averages of the "
        f"others. If such a {table.unit} is an item, rename it and move it among the others."
    )
    keep = np.ones(len(table), dtype=bool)
    keep[positions] = False
    return replace(table.select(keep), notes=(*table.notes, note))


def _summaries_at_end(grid: Cells) -> tuple[int, bool]:
    """Return how many of the last rows sum up the rest, and whether chance is ruled out."""

    @cache
    def numbers(column: int) -> np.ndarray:
        codes, cells = pd.factorize(grid[:, column])
        return np.array([*map(to_value, cells), None], dtype=float)[codes]

    def is_figure(row: int) -> np.ndarray:
        return np.array([bool(cell) and to_number(cell) is not None for cell in grid[row]])

    def matches(row: int, items: int) -> list[_Match]:
        """Return how well each figure in a row sums up the first `items` rows, or nothing if one of them does not."""
        figures = np.flatnonzero(is_figure(row)).tolist()
        found = []
        for j in sorted(figures, key=lambda j: len(set(grid[:_NEARBY, j]))):  # Columns of few values are quickest.
            found.append(_match(grid[row, j], grid[:items, j], numbers(j)[:items]))
            if found[-1] is _Match.NONE:
                return []
        return found

    doubtful = 0
    for count in range(min(_MOST_SUMMARIES, len(grid) - 2), 0, -1):
        items = len(grid) - count
        nearby, rows = grid[max(0, items - _NEARBY) : items], range(items, len(grid))
        if not all(_stands_out(grid[row], nearby) for row in rows):
            continue
        if items < _FEWEST_ROWS:
            own = grid[items][(grid[items] != nearby).all(axis=0)]
            if sum(to_number(cell) is not None for cell in own if cell) < 2:
                continue
            if all(is_summary_word(next(filter(None, grid[row]))) and matches(row, items) for row in rows):
                return count, True
            is_new = any(cell and to_number(cell) is not None for cell in set(own) - set(nearby.ravel()))
            if count == 1 and is_new and sum(each >= _Match.CLOSE for each in matches(items, items)) >= _FEWEST_ROWS:
                doubtful = 1
            continue
        first_is_labelled = _is_labelled(grid[items], nearby)
        if count > 1 and not first_is_labelled and (grid[items] == nearby).any(axis=0)[is_figure(items)].all():
            continue  # Every figure of the first row is one that the items have too, so none of them is telling.
        found = [matches(row, items) for row in rows]
        if not all(found):
            continue
        labelled = [first_is_labelled, *(_is_labelled(grid[row], nearby) for row in rows[1:])]
        certain = [_is_certain(each, label, items) for each, label in zip(found, labelled, strict=True)]
        if count == 1 and _Match.TELLING not in found[0] and _is_in_a_group(grid[items], nearby):
            certain = [False]
        # A median or a maximum proves nothing alone, but is believed when it is labelled and beside a total.
        if any(certain) and (certain[0] or labelled[0]):
            return count, True
        if count == 1 and (labelled[0] or max(found[0]) is _Match.TELLING or found[0].count(_Match.CLOSE) > 1):
            doubtful = 1
    return doubtful, False


def _is_certain(matches: list[_Match], labelled: bool, items: int) -> bool:
    telling = matches.count(_Match.TELLING)
    return (labelled and max(matches) >= _Match.CLOSE) or telling > 1 or (telling == 1 and items >= 30)


def _stands_out(row: Cells, nearby: Cells) -> bool:
    return any(cell not in set(column) for cell, column in zip(row, nearby.T, strict=True))


def _is_in_a_group(row: Cells, nearby: Cells) -> bool:
    """Return whether a row has one of a column's several names or answers, which a summary of all rows would not."""
    words = [
        (cell, set(column)) for cell, column in zip(row, nearby.T, strict=True) if cell and to_number(cell) is None
    ]
    return any(cell in column and len(column) > 1 for cell, column in words)


def _is_labelled(row: Cells, nearby: Cells) -> bool:
    """Return whether a row starts with words where the others have numbers, ids of one pattern or a few labels."""
    column, label = next((j, cell) for j, cell in enumerate(row) if cell)
    if to_value(label) is not None:  # A rare "yes" is an answer, though the rows near it all say "no".
        return False
    others = list(filter(None, nearby[:, column]))
    patterns = {_pattern(cell) for cell in others}
    return _pattern(label) not in patterns and len(patterns) <= max(1, min(_FEW_LABELS, len(others) // 4))


def _pattern(cell: str) -> str:
    return "0" if to_number(cell) is not None else re.sub(r"[0-9a-f-]*\d[0-9a-f-]*", "0", fold(cell[:80]))


def _match(cell: str, cells: Cells, numbers: np.ndarray) -> _Match:
    """Return how well one figure sums up a column, given as its cells and as their numbers."""
    figure = to_number(cell)
    assert figure is not None
    places = decimals_of(figure)

    def is_among(*candidates: float) -> bool:
        return any(abs(figure - candidate) <= rounding_of(figure) for candidate in candidates)

    values, filled = numbers[~np.isnan(numbers)], int(pd.notna(cells).sum())
    if 2 * len(values) <= filled or len(values) < 2:
        counts = np.bincount(pd.factorize(cells)[0] + 1)[1:]
        if figure == filled or (len(counts) <= _FEW_LABELS and figure > 1 and figure in counts):
            return _Match.CLOSE
        return _Match.CLOSE if len(counts) <= _FEW_LABELS and places and is_among(*counts / filled) else _Match.NONE
    if (values == figure).all():  # A setting or a version that every row has.
        return _Match.COMMONPLACE
    with np.errstate(all="ignore"):
        averages = values.mean(), values.std(), values.std(ddof=1), values.var(ddof=1)
        total, highest = values.sum(), values.max()
        if is_among(total) and abs(total) > 2 * np.abs(values).max():
            return _Match.TELLING
        # One rater's 3.5 among whole numbers is no proof, and 3.47 is.
        is_finer = places > 1 and (np.round(values, places - 1) == values).all()
        if places and is_among(averages[0]):
            return _Match.TELLING if is_finer else _Match.CLOSE
        if is_finer and is_among(*averages):
            return _Match.CLOSE
        if highest <= 1 < figure and is_among(100 * averages[0], len(values) - total):
            return _Match.CLOSE
        ordinary = total, filled, values.min(), highest, *averages, *np.percentile(values, [25, 50, 75])
    return _Match.COMMONPLACE if is_among(*ordinary) else _Match.NONE
