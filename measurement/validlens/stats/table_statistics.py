"""The functions of a stratified table: a rate, and the ways in which a yes-or-no instrument can agree or err.

Subtract one from another for a gap, as in `rate(first) - rate(second)`.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from validlens.stats.estimate import Floats
from validlens.stats.intervals import CORRELATION, MEAN_TAIL, Span
from validlens.stats.table import Statistic

SHARE: Span = (0.0, 1.0)


class Cells(NamedTuple):
    """The numbers of items in the table of the instrument's answers by the labels."""

    hits: Floats
    misses: Floats
    false_flags: Floats
    cleared: Floats


def rate(among: ArrayLike = True) -> Statistic:
    """Return the mean label, over the strata where `among` holds."""
    held = np.asarray(among, dtype=float)

    def of(sizes: Floats, rates: Floats) -> Floats:
        return np.asarray((held * sizes * rates).sum(axis=-1) / (held * sizes).sum(axis=-1))

    return Statistic(of, SHARE, tail=MEAN_TAIL)


def excess_score(answers: Floats) -> Statistic:
    """Return the instrument's mean score less the mean label, given its score in each stratum.

    It has no bounds: a small gap is no nearer to an end of the scale, so its interval leans only to the unseen scores.
    """
    return Statistic(lambda sizes, rates: (sizes * (answers - rates)).sum(axis=-1) / sizes.sum(axis=-1))


class Flags:
    """A yes-or-no instrument's answer in each stratum, from which its statistics are made.

    Args:
        answers: 1, 0, one half for a tie, or NaN where it failed.
        among: The strata that count, or the share of each that does.
        failures: What a failure is read as if the label is no, and if it is yes. So (0, 1) takes every failure to
            be right, and (1, 0) to be wrong. None leaves them out.
    """

    def __init__(self, answers: ArrayLike, among: ArrayLike = True, failures: Span | None = None) -> None:
        given = np.asarray(answers, dtype=float)
        failed = np.isnan(given)
        self._counted = np.asarray(among, dtype=float) * (~failed | (failures is not None))
        self._if_no, self._if_yes = (np.where(failed, answer, given) for answer in failures or (0, 0))

    def kappa(self) -> Statistic:
        """Return Cohen's kappa."""

        def of(c: Cells) -> Floats:
            flagged, positives, items = c.hits + c.false_flags, c.hits + c.misses, sum(c)
            chance = flagged * (items - positives) + positives * (items - flagged)
            return 2 * (c.hits * c.cleared - c.false_flags * c.misses) / chance

        return self._statistic(of, CORRELATION)

    def sensitivity(self) -> Statistic:
        """Return the share flagged among the items labelled yes."""
        return replace(self._statistic(lambda c: c.hits / (c.hits + c.misses), SHARE), without_hits=0.0)

    def miss_rate(self) -> Statistic:
        """Return the share not flagged among the items labelled yes."""
        return replace(self._statistic(lambda c: c.misses / (c.hits + c.misses), SHARE), without_hits=1.0)

    def precision(self) -> Statistic:
        """Return the share labelled yes among the flagged items."""
        return self._statistic(lambda c: c.hits / (c.hits + c.false_flags), SHARE)

    def false_flag_rate(self) -> Statistic:
        """Return the share flagged among the items labelled no."""
        return self._statistic(lambda c: c.false_flags / (c.false_flags + c.cleared), SHARE)

    def excess(self) -> Statistic:
        """Return the share flagged, less the share labelled yes."""
        return self._statistic(lambda c: (c.false_flags - c.misses) / sum(c), CORRELATION)

    def _statistic(self, of: Callable[[Cells], Floats], bounds: Span) -> Statistic:
        for_yes = self._counted * self._if_yes, self._counted * (1 - self._if_yes)
        for_no = self._counted * self._if_no, self._counted * (1 - self._if_no)

        def statistic(sizes: Floats, rates: Floats) -> Floats:
            yes, no = sizes * rates, sizes * (1 - rates)
            return of(Cells(yes @ for_yes[0], yes @ for_yes[1], no @ for_no[0], no @ for_no[1]))

        return Statistic(statistic, bounds)
