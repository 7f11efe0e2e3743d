"""Rows that each sum up one group of items. A word gives them away, and their arithmetic confirms it."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validlens.tables.cells import Cells, fold_name, to_number, to_value
from validlens.tables.table import Table

_WORDS = (
    *("total", "totals", "subtotal", "sub-total", "sum", "mean", "average", "avg", "count", "all", "result"),
    *("ergebnis", "summe", "zwischensumme", "gesamt", "mittelwert", "anzahl", "totaal", "gemiddelde", "totale"),
    *("somme", "sous-total", "moyenne", "suma", "promedio", "media", "média", "итог", "итого", "среднее"),
    *("合計", "小計", "集計", "平均", "合计", "小计", "汇总", "平均值"),
)
"""What a row of sums, means or counts is called."""
_DEVIATIONS = ("standard deviation", "std dev", "stdev", "stddev", "std", "sd")
_QUANTILES = {"min": 0, "minimum": 0, "25%": 0.25, "median": 0.5, "50%": 0.5, "75%": 0.75, "max": 1, "maximum": 1}
_SPREADS = (*_DEVIATIONS, *_QUANTILES)
_ALL_WORDS = (*_WORDS, *_SPREADS)
_GAP = r"[\s:_(),–-]"
_LABEL, _SPREAD_LABEL = (
    re.compile(rf"({word})(?:{_GAP}+(?:for |of )?(.*?)\)?)?|(.*?){_GAP}+({word}){_GAP}*")
    for word in map("|".join, (_WORDS, _SPREADS))
)
_LONGEST_LABEL = 100
_NAMING_COLUMNS = 12
"""Labels and groups are looked for in this many columns from the left, which keeps wide tables quick."""
_ROW_NUMBERS = ("column 1", "Unnamed: 0")
"""What the index that pandas writes is called. It numbers a summary like any other row."""

Mask = NDArray[np.bool_]
Codes = NDArray[np.intp]
Numbers = NDArray[np.float64]


class Subtotals(NamedTuple):
    """The positions of the rows that sum up a group, and of those that are labelled so but not proven to."""

    certain: Codes
    doubtful: Codes


class _Label(NamedTuple):
    """What a label says besides its word, whether it has a word for a total, and any word that it has for a spread."""

    name: str
    is_total: bool
    spread: str | None


class _Column(NamedTuple):
    """A code for each row's cell (-1 if blank) and what it adds to a total; each labelled row's figure and rounding."""

    codes: Codes
    values: Numbers
    figures: Numbers
    slack: Numbers


def find_subtotals(table: Table) -> Subtotals:
    """Return the rows such as `Total a`, `a Average` or `Subtotal`. It takes two groups to rule out chance."""
    grid = table.frame.to_numpy()[:, ~table.frame.columns.isin(_ROW_NUMBERS)]
    naming = grid[:, :_NAMING_COLUMNS]
    short = {cell for cell in naming.ravel().tolist() if cell and len(cell) < _LONGEST_LABEL}
    names = {cell: label for cell in short if (label := _read_label(cell))}
    certain, doubtful = np.zeros((2, len(grid)), dtype=bool)

    def cells_among(texts: set[str]) -> Mask:
        mask = np.zeros(grid.shape, dtype=bool)
        mask[:, :_NAMING_COLUMNS] = pd.Index(naming.ravel(), dtype=object).isin(texts).reshape(naming.shape)
        return mask

    totals = {cell for cell, label in names.items() if label.is_total}
    leading = totals | {cell for cell in names if cell.casefold().rstrip(": )").endswith(_DEVIATIONS)}
    readings = [cells_among(totals)] if totals else []
    # Items are called `Max` or `sd-xl` too, so totals are also tried without such rows, and a quantile never alone.
    if leading and len(names) > len(totals):
        readings.append(cells_among(set(names)) & cells_among(leading).any(axis=0))
    for labels in readings:
        # Labels keep to one column, unless groups lie within groups.
        choices = [labels & (np.arange(grid.shape[1]) == j) for j in np.flatnonzero(labels.sum(axis=0) > 1)]
        for chosen in [*choices, labels] if labels.any(axis=0).sum() > 1 else choices:
            found, unproven = _Labelled(grid, chosen, names).subtotals()
            certain, doubtful = certain | found, doubtful | unproven
    return Subtotals(np.flatnonzero(certain), np.flatnonzero(doubtful & ~certain))


def is_summary_word(cell: str) -> bool:
    """Return whether a cell says no more than `All`, `Avg.`, `SD` or the like."""
    word = cell.strip().casefold().removeprefix("grand ").rstrip(":.")
    return word in _ALL_WORDS and to_number(word) is None


def _read_label(cell: str) -> _Label | None:
    text = cell.strip().casefold()
    if not (text.startswith(_ALL_WORDS) or text.rstrip(":)").endswith(_ALL_WORDS)):
        return None
    total, spread = _LABEL.fullmatch(text), _SPREAD_LABEL.fullmatch(text)
    if not (found := total or spread):
        return None
    return _Label(fold_name(found[2] or found[3] or ""), bool(total), (spread[1] or spread[4]) if spread else None)


class _Labelled:
    """A grid in which some rows have a label, and the others are taken to be the items."""

    def __init__(self, grid: Cells, labels: Mask, names: dict[str, _Label]) -> None:
        self._grid, self._is_item = grid, ~labels.any(axis=1)
        self._rows = np.flatnonzero(~self._is_item)
        said = [names[cell] for cell in grid[self._rows, labels[self._rows].argmax(axis=1)]]
        self._names = [label.name for label in said]
        self._is_total = np.array([label.is_total for label in said], dtype=bool)
        self._spreads = np.array([label.spread for label in said], dtype=object)
        self._others = np.where(labels[self._rows], np.array(None), grid[self._rows])
        self._column = cache(self._read_column)

    def subtotals(self) -> tuple[Mask, Mask]:
        """Return which of the grid's rows are subtotals, and which only look like them."""
        certain, doubtful = np.zeros((2, len(self._grid)), dtype=bool)
        could_be = self._could_be()
        if 2 * could_be.sum() <= len(could_be) or len(self._rows) > self._is_item.sum():
            return certain, doubtful
        explained, is_named, is_proven = np.zeros_like(could_be), np.zeros_like(could_be), False
        for groups, named in self._groupings():
            adds_up, telling = self._adds_up(groups, could_be, named)
            explained, is_named = explained | adds_up, is_named | (named & could_be)
            is_proven |= 2 * adds_up.sum() > len(adds_up) and len(set(groups[self._rows[telling]])) > 1
        if is_proven:
            (certain if explained[could_be].all() else doubtful)[self._rows[could_be]] = True
        elif len({name for name, named in zip(self._names, is_named, strict=True) if named}) > 1:
            doubtful[self._rows[is_named]] = True
        return certain, doubtful

    def _could_be(self) -> Mask:
        """Return which labelled rows have a figure, and no id or text of their own."""
        has_figure, has_own = np.zeros((2, len(self._rows)), dtype=bool)
        for cells, items in zip(self._others.T, self._grid[self._is_item].T, strict=True):
            figures = {cell for cell in set(cells.tolist()) if cell and to_number(cell) is not None}
            own = set(cells.tolist()) - figures - {None, *items.tolist()}
            has_figure |= np.array([cell in figures for cell in cells.tolist()], dtype=bool)
            has_own |= np.array([cell in own for cell in cells.tolist()], dtype=bool)
        return has_figure & ~has_own

    def _groupings(self) -> Iterator[tuple[Codes, Mask]]:
        """Yield each way to give every row a group, with the labelled rows whose label names theirs."""
        unnamed, steps = np.zeros(len(self._rows), dtype=bool), np.diff(self._is_item.astype(int), prepend=0)
        yield np.zeros(len(self._grid), dtype=np.intp), unnamed  # A grand total.
        yield np.cumsum(steps > 0), unnamed  # The items just above.
        yield np.cumsum(steps < 0), unnamed  # Those just below.
        keys = []
        for column in self._grid.T[:_NAMING_COLUMNS]:
            codes, cells = pd.factorize(column)
            used = np.unique(codes[self._is_item & (codes >= 0)])
            if 2 * len(used) > self._is_item.sum():
                continue
            by_name = {fold_name(cells[code]): code for code in used}
            given = np.array([by_name.get(name, -1) for name in self._names])
            codes[self._rows[given >= 0]] = given[given >= 0]
            if np.isin(codes[self._rows], used).sum() > 1:
                is_text = all(to_value(name) is None for name in by_name)
                keys += [codes] if is_text else []
                yield codes + 1, (given >= 0) & is_text
        if len(keys) > 1:
            yield pd.MultiIndex.from_arrays(keys).factorize()[0], unnamed

    def _adds_up(self, groups: Codes, could_be: Mask, named: Mask) -> tuple[Mask, Mask]:
        """Return which labelled rows hold only their group's summaries and settings, and which prove it."""
        adds_up, (has_summary, telling) = could_be.copy(), np.zeros((2, len(self._rows)), dtype=bool)

        def total(weights: Mask | Numbers) -> Numbers:
            return np.asarray(np.bincount(groups, np.where(self._is_item, weights, 0))[groups[self._rows]])

        for j, cells in enumerate(self._others.T):
            if not adds_up.any():
                break
            codes, values, figures, slack = self._column(j)
            if not (codes[self._is_item] >= 0).any():
                continue
            count, sums = total(codes >= 0), total(np.nan_to_num(values))
            with np.errstate(all="ignore"):
                summaries = np.array([count, sums, sums / total(~np.isnan(values))])
                is_summary = (np.abs(summaries - figures) <= slack).any(axis=0) & (count > 0) & self._is_total
            is_summary |= (np.abs(self._spreads_of(values, groups) - figures) <= slack).any(axis=0)
            is_setting = self._is_shared(codes, groups)
            adds_up &= pd.isna(cells) | is_setting | is_summary
            has_summary |= is_summary
            items = values[self._is_item & ~np.isnan(values)]
            is_unlike_an_item = (figures > items.max(initial=0)) | ((slack < 0.5) & ~np.isin(figures, items))
            telling |= is_summary & ~is_setting & (is_unlike_an_item | (named & self._is_total))
        return adds_up & has_summary, adds_up & has_summary & telling

    def _spreads_of(self, values: Numbers, groups: Codes) -> Numbers:
        """Return the quantile that each row's label names, or the deviation as a population's and as a sample's."""
        spreads = np.full((2, len(self._rows)), np.nan)
        for word in filter(None, set(self._spreads)):
            items, rows = pd.Series(values[self._is_item]).groupby(groups[self._is_item]), self._spreads == word
            found = [items.quantile(_QUANTILES[word])] if word in _QUANTILES else [items.std(ddof=0), items.std()]
            spreads[:, rows] = [each.reindex(groups[self._rows[rows]]).to_numpy() for each in found]
        return spreads

    def _is_shared(self, codes: Codes, groups: Codes) -> Mask:
        """Return which labelled rows have the cell that every item of their group has."""
        lowest, highest = np.full(groups.max() + 1, len(codes)), np.full(groups.max() + 1, -1)
        np.minimum.at(lowest, groups[self._is_item], codes[self._is_item])
        np.maximum.at(highest, groups[self._is_item], codes[self._is_item])
        return np.asarray((lowest[groups] == codes) & (highest[groups] == codes))[self._rows]

    def _read_column(self, j: int) -> _Column:
        codes, cells = pd.factorize(self._grid[:, j])
        values = np.array([*map(to_value, cells), None], dtype=float)[codes]
        figures = np.array([cell and to_number(cell) for cell in self._others[:, j]], dtype=float)
        return _Column(codes, values, figures, np.array(list(map(rounding_of, figures.tolist()))))


def rounding_of(figure: float) -> float:
    """Return how far a figure may lie from what it was rounded from, by the decimals that it has."""
    return float(0.5 * 10.0 ** -decimals_of(figure) + 1e-9 * abs(figure))


def decimals_of(figure: float) -> int:
    """Return how many decimals a figure has, up to nine."""
    return len(f"{figure:.9f}".rstrip("0").partition(".")[2])
