"""Tests that are repeated period after period, and the error rate that each period may spend."""

from math import log, sqrt
from typing import Literal

import numpy as np
from scipy import special

from validlens.stats.estimate import Bools, Estimate, Ints

Alarm = Literal["corrected", "raw", "judge", "mix"]

ERRORS: dict[Alarm, float] = {"corrected": 0.025, "raw": 0.01, "judge": 0.01, "mix": 0.005}
"""The chance of ever raising each kind of alarm while nothing changes. Together they make 5%."""
_HALF_LIFE = 6
"""The number of periods that spend half of an error rate."""
_STEPS = np.arange(1.0, 7.5, 0.5)
"""The z at which an interval is kept, for a later period to ask for it at a level of its own."""


def spent(alarm: Alarm, period: int) -> float:
    """Return the error rate that an alarm has in one period, from 1. Over all periods they add up to its whole.

    Example:
        >>> round(sum(spent(alarm, period) for alarm in ERRORS for period in range(1, 13)), 4)
        0.0333
    """
    return ERRORS[alarm] * _HALF_LIFE / ((period + _HALF_LIFE - 1) * (period + _HALF_LIFE))


def tabulated(estimate: Estimate) -> tuple[tuple[float, float], ...]:
    """Return an estimate's intervals at a ladder of levels, which `from_table` reads. Nothing if it has none."""
    intervals = (estimate.interval(float(1 - 2 * special.ndtr(-z))) for z in _STEPS)
    return tuple(each for each in intervals if each is not None and np.isfinite(each).all())


def from_table(value: float | None, intervals: tuple[tuple[float, float], ...], n: int) -> Estimate:
    """Return the estimate that `tabulated` was given, with its limits interpolated between the levels."""
    if value is None or len(intervals) < len(_STEPS):
        return Estimate(value=value, method="no interval", n=n, undefined="the earlier figure has no range")
    lows, highs = np.array(intervals).T

    def limits(level: float) -> tuple[float, float]:
        z = -special.ndtri((1 - level) / 2)
        return float(np.interp(z, _STEPS, lows)), float(np.interp(z, _STEPS, highs))

    return Estimate(value=value, method="as saved", n=n, limits=limits)


def sign_test(one: int, other: int) -> float:
    """Return the chance that a fair coin favours one side by at least as much as these counts favour the first.

    Example:
        >>> sign_test(10, 0) == 2**-10
        True
    """
    return float(special.bdtr(other, one + other, 0.5)) if one else 1.0


def shares_differ(before: Ints, of_before: int, now: Ints, of_now: int, error: float) -> Bools:
    """Return which pairs of counts differ at an error rate, by Fisher's exact test with twice the smaller tail."""
    from scipy.stats import hypergeom

    total, marked = of_before + of_now, before + now
    # A tail is slow to sum, and is no smaller than its first term.
    differ = np.asarray(hypergeom.logpmf(now, total, marked, of_now) <= log(error / 2))
    if differ.any():
        rose = hypergeom.sf(now[differ] - 1, total, marked[differ], of_now)
        fell = hypergeom.sf(before[differ] - 1, total, marked[differ], of_before)
        differ[differ] = 2 * np.minimum(rose, fell) <= error
    return differ


def most_in_excess(one: int, other: int) -> float:
    """Return the one-sided 95% limit of one Poisson count's mean less another's, by MOVER on their exact limits."""
    above = special.gammaincinv(one + 1, 0.95) - one
    below = other - special.gammaincinv(other, 0.05) if other else 0.0
    return one - other + sqrt(above**2 + below**2)
