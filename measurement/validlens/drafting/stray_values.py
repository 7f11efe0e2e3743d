"""Numbers among the answers that are failure codes or slips, and must not set the scale."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from validlens.errors import InputError, option
from validlens.instruments.judge.declared import ReplyParser, answer_in
from validlens.stats.estimate import Bools, Floats
from validlens.tables.cells import to_number
from validlens.tables.table import Table

_CODES = (99, 999, 9999)
_USUAL_TOPS = (1, 5, 7, 10, 20, 100)
_RARE = 0.03


class Range(NamedTuple):
    """The ends that keep stray values off a scale, None where there is no stray, and notes on doubtful answers."""

    low: float | None = None
    high: float | None = None
    notes: tuple[str, ...] = ()

    def holds(self, number: float) -> bool:
        """Return whether a number lies within the ends."""
        return (self.low is None or number >= self.low) and (self.high is None or number <= self.high)


def range_without_strays(
    table: Table, judge: str | None, humans: Sequence[str], *, level: str, parser: ReplyParser | None = None
) -> Range:
    """Return the range of the real answers. A judge's strays fall outside it and are missing; a person's are refused.

    A value that two columns give to the same item is no stray.
    """
    columns = [name for name in (judge, *humans) if name]
    if not columns:
        return Range()
    values = np.column_stack([_numbers(table, name, parser if name == judge else None) for name in columns])
    low = 0.0 if level != "ratio" and _has_negative_codes(values) else None
    high = _top(np.where(values < 0, np.nan, values) if low == 0 else values, is_count=level == "ratio")
    strays = (values < (-np.inf if low is None else low)) | (values > (np.inf if high is None else high))
    real = values[~strays & ~np.isnan(values)]
    how = option("options") + (", from low to high" if level == "ordinal" else " LOW,HIGH")
    for name, stray, numbers in zip(columns, strays.T, values.T, strict=True):
        if stray.any() and name != judge:
            first = int(np.argmax(stray))
            raise InputError(
                f"{table.where(first, name)}: {numbers[first]:g} looks like a failure code or a slip, as the other "
                f"answers run from {real.min():g} to {real.max():g}. Correct the cell or leave it blank, or give the "
                f"real scale with {how}."
            )
    # The judge's strays need no note here: they are off the scale, and reading its answers says so.
    if level == "ordinal" and judge and humans and not strays.any():
        return Range(low, high, tuple(_beyond_the_raters(table, judge, values)))
    return Range(low, high)


def _numbers(table: Table, column: str, parser: ReplyParser | None) -> Floats:
    codes, cells = pd.factorize(table.cells(column))
    return np.array([*(to_number(answer_in(cell, parser)) for cell in cells), None], dtype=float)[codes]


def _is_shared(marked: Bools) -> bool:
    """Return whether the columns mark the same items more often than slips would."""
    per_item = marked.sum(axis=1)
    return bool(4 * (per_item > 1).sum() > (per_item > 0).sum())


def _has_negative_codes(values: Floats) -> bool:
    """Return whether the only negative numbers are codes such as -1 or -99, on a scale that is not centred on zero."""
    negative, others = np.unique(values[values < 0]), np.unique(values[values >= 0])
    if not len(negative) or len(others) < 2 or not np.isin(-negative, (1, 9, *_CODES)).all():
        return False
    if _is_shared(values < 0) and others[0] == 0 and negative[0] == -1:
        return False
    is_centred = others[-1] <= -negative[-1] <= 1 and len(others) <= 3
    return not is_centred


def _top(values: Floats, *, is_count: bool) -> float | None:
    """Return the usual top of a rating scale that only a few far values pass, or None if there are no such values."""
    known = values[~np.isnan(values)]
    for top in _USUAL_TOPS:
        within, beyond = known[known <= top], known[known > top]
        if not len(beyond):
            return None
        steps = np.unique(within)
        if len(steps) < 3 or 2 * steps[-1] <= top or len(beyond) > len(within):
            continue
        is_far = beyond.min() - steps[-1] >= max(steps[-1] - steps[0], 0.75 * top)
        is_rating = top == 1 or (within * 2 % 1 == 0).all()
        is_slip = is_rating and not is_count and len(beyond) <= max(1, _RARE * len(known)) and len(within) >= 15
        if is_far and (np.isin(beyond, _CODES).all() or (is_slip and not _is_shared(values > top))):
            return float(top)
    return None


def _beyond_the_raters(table: Table, judge: str, values: Floats) -> list[str]:
    """Return a note if a value that only the judge gave adds steps that nobody used, or a zero."""
    judged, rated = values[:, 0], values[:, 1:][~np.isnan(values[:, 1:])]
    if len(rated) < 20:
        return []
    used = np.unique(values[~np.isnan(values)])
    above = (judged > rated.max()) & ~np.isin(judged - 1, used)
    below = (judged < rated.min()) & (~np.isin(judged + 1, used) | (judged == 0))
    if not (apart := above | below).any():
        return []
    first = int(np.argmax(apart))
    return [
        f"{table.where(first, judge)}: {judged[first]:g} was taken as part of the scale, though the raters' answers "
        f"run from {rated.min():g} to {rated.max():g}. If it is not, list the real scale with --options."
    ]
