"""Intervals that hold together, and p-values adjusted by Holm's method or Benjamini and Hochberg's.

statsmodels has both, but importing its `multipletests` also imports `scipy.stats`, which would add over a second to
every audit that adjusts a p-value.
"""

import numpy as np
from numpy.typing import ArrayLike

from validlens.stats.arrays import SHARES, checked
from validlens.stats.estimate import Estimate, Floats
from validlens.stats.intervals import UNBOUNDED, Span, normal_quantile

_RESOLVED = 0.99
"""The highest level whose limits a few thousand resamples can place."""


def simultaneous_interval(estimate: Estimate, count: int, together: float = 0.95) -> Span:
    """Return one of `count` intervals that all hold together at a level, by Bonferroni's method.

    Resampling cannot reach far into a tail, so the margins grow from those at 99% at least as a normal's would.
    An estimate without an interval rules nothing out.
    """
    level = 1 - (1 - together) / count
    value, interval = estimate.value, estimate.interval(level)
    if value is None or interval is None:
        return UNBOUNDED
    if level <= _RESOLVED:
        return interval
    low, high = estimate.interval(_RESOLVED) or interval
    growth = normal_quantile(level) / normal_quantile(_RESOLVED)
    return min(interval[0], value + growth * (low - value)), max(interval[1], value + growth * (high - value))


@checked(p=SHARES)
def holm(p: ArrayLike) -> Floats:
    """Return Holm's (1979) adjusted p-values, which control the chance of any false rejection.

    Example:
        >>> from validlens import stats
        >>> stats.holm([0.01, 0.04, 0.03]).round(2).tolist()
        [0.03, 0.06, 0.06]
    """
    p = np.asarray(p, dtype=float)
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


@checked(p=SHARES)
def benjamini_hochberg(p: ArrayLike) -> Floats:
    """Return Benjamini and Hochberg's (1995) adjusted p-values, which control the share of false discoveries."""
    p = np.asarray(p, dtype=float)
    order = np.argsort(-p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
