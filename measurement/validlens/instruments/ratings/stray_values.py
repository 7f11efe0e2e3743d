"""Numbers among the answers that are failure codes or slips, and must not set the scale."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from validlens.errors import InputError, option
from validlens.instruments.judge.declared import ReplyParser, answer_in
from validlens.stats.estimate import Bools, Floats
from validlens.tables.cells import Cells, to_number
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
    table: Table,
    judge: str | None,
    humans: Sequence[str],
    *,
    level: str,
    parser: ReplyParser | None = None,
    known: Floats | None = None,
) -> Range:
    """Return the range of the real answers. A judge's strays fall outside it and are missing; a person's are refused.

    A value that two columns give to the same item is no stray. Nor is one within `known`, the answers that an earlier
    file gave on this scale, which help to tell the rest.
    """
    columns = [name for name in (judge, *humans) if name]
    if not columns:
        return Range()
    read = [_numbers(table.cells(name), parser if name == judge else None) for name in columns]
    values, in_percent = (np.column_stack(each) for each in zip(*read, strict=True))
    ends, strays, real = _strays(values, level, np.empty(0) if known is None else known)
    for name, stray, numbers in zip(columns, strays.T, values.T, strict=True):
        if stray.any() and name != judge:
            first = int(np.argmax(stray))
            raise _refusal(table.where(first, name), numbers[first], real, level)
    if level != "ordinal" and _is_mixed(values[in_percent], real):
        row, column = np.argwhere(in_percent)[0]
        raise _two_units(table.where(row, columns[column]), values[row, column], real)
    # The judge's strays need no note here: they are off the scale, and reading its answers says so.
    if level == "ordinal" and judge and humans and not strays.any():
        return ends._replace(notes=tuple(_beyond_the_raters(table, judge, values)))
    return ends


def refuse_strays(cells: Sequence[str], places: Sequence[str], *, level: str, known: Floats) -> None:
    """Refuse the first stray among one person's answers, by its place. `known` is as for `range_without_strays`."""
    numbers, in_percent = _numbers(np.array(cells, dtype=object), None)
    _, strays, real = _strays(numbers[:, None], level, known)
    if strays.any():
        first = int(np.argmax(strays))
        raise _refusal(places[first], numbers[first], real, level)
    if _is_mixed(numbers[in_percent], real):
        first = int(np.argmax(in_percent))
        raise _two_units(places[first], numbers[first], real)


def _strays(values: Floats, level: str, known: Floats) -> tuple[Range, Bools, Floats]:
    """Return the ends of the scale, which of the values lie outside them, and all the real answers."""
    earlier = np.full((len(known), values.shape[1]), np.nan)
    earlier[:, 0] = known
    every = np.concatenate([values, earlier])
    low = 0.0 if level != "ratio" and not (known < 0).any() and _has_negative_codes(every) else None
    upper = np.where(every < 0, np.nan, every) if low == 0 else every
    high = _top(upper, is_count=level == "ratio", at_least=known.max(initial=0))
    strays = (every < (-np.inf if low is None else low)) | (every > (np.inf if high is None else high))
    return Range(low, high), strays[: len(values)], every[~strays & ~np.isnan(every)]


def _refusal(where: str, number: float, real: Floats, level: str) -> InputError:
    how = option("options") + (", from low to high" if level == "ordinal" else " LOW,HIGH")
    return InputError(
        f"{where}: {number:g} looks like a failure code or a slip, as the other answers run from {real.min():g} to "
        f"{real.max():g}. Correct the cell or leave it blank, or give `quick` the real scale with {how}."
    )


def _is_mixed(shares: Floats, real: Floats) -> bool:
    """Return whether percentages, which are read as shares of 1, stand among answers that go higher."""
    return len(shares) > 0 and bool(real.max(initial=0) > max(1, shares.max()))


def _two_units(where: str, share: float, real: Floats) -> InputError:
    return InputError(
        f"{where}: {100 * share:g}% could be {share:g} or {100 * share:g}, as other answers run up to {real.max():g}. "
        f"Write them all alike, or give `quick` the scale, as in {option('options')} 0,100."
    )


def _numbers(column: Cells, parser: ReplyParser | None) -> tuple[Floats, Bools]:
    """Return the number in each cell, and whether it is written as a percentage."""
    codes, cells = pd.factorize(column)
    said = [answer_in(cell, parser) for cell in cells]
    numbers = np.array([*map(to_number, said), None], dtype=float)
    in_percent = np.array([*("%" in each for each in said), False]) & ~np.isnan(numbers)
    return numbers[codes], in_percent[codes]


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


def _top(values: Floats, *, is_count: bool, at_least: float) -> float | None:
    """Return the usual top of a rating scale that only a few far values pass, or None if there are no such values."""
    known = values[~np.isnan(values)]
    for top in _USUAL_TOPS:
        within, beyond = known[known <= top], known[known > top]
        if not len(beyond):
            return None
        steps = np.unique(within)
        if top < at_least or len(steps) < 3 or 2 * steps[-1] <= top or len(beyond) > len(within):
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
