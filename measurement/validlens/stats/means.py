"""Shares, means, and the contrasts between two of them."""

from dataclasses import replace
from math import sqrt

import numpy as np
from numpy.typing import ArrayLike

from validlens.stats.arrays import FLAGS, NUMBERS, SHARES, checked
from validlens.stats.estimate import SIMPLE, Bools, Design, Estimate, Floats
from validlens.stats.intervals import (
    NO_ITEMS,
    UNBOUNDED,
    Span,
    clip,
    clopper_pearson,
    cluster_totals,
    clusters_on_smaller_side,
    count_clusters,
    few_clusters,
    kish,
    normal_quantile,
    rescaled,
    score_margins,
    single_cluster,
    t_quantile,
    unanimous,
    variance_of_sum,
    weights_of,
    wilson,
    within,
)
from validlens.stats.labelled import Labelled
from validlens.stats.resampling import from_sums
from validlens.stats.table_statistics import Flags

ONE_GROUP = "one of the two groups has no items"


@checked(x=SHARES)
def proportion(x: ArrayLike, design: Design = SIMPLE) -> Estimate:
    """Return the share of ones, with Wilson's interval, or Korn and Graubard's (1998) for clusters or weights.

    With clusters it also allows for a cluster full of exceptions that the sample lacks.

    Example:
        >>> from validlens import stats
        >>> share = stats.proportion([1] * 20 + [0] * 80)
        >>> share.value, [round(end, 3) for end in share.interval()]
        (0.2, [0.133, 0.289])
    """
    x = np.asarray(x, dtype=float)
    n = len(x)
    if n == 0:
        return Estimate.because(NO_ITEMS, n=0)
    if design.is_simple:
        share = float(x.mean())
        return Estimate(value=share, method="Wilson", n=n, limits=lambda level: wilson(share, n, level))
    share, count = weighted_mean(x, design), count_clusters(design, n)
    if count < 2:
        return single_cluster(share, n, design)

    def limits(level: float) -> Span:
        shrink = (t_quantile(level, n - 1) / t_quantile(level, count - 1)) ** 2 if 0 < share < 1 else 1
        low, high = clopper_pearson(share, _effective_size(x, share, design) * shrink, level)
        if design.codes is None:
            return low, high
        wide = _bounded_limits(x, share, design, (0.0, 1.0), level)
        return min(low, wide[0]), max(high, wide[1])

    warning = None if design.codes is None else few_clusters(count, design)
    return Estimate(value=share, method="Korn-Graubard", n=n, limits=limits, warning=warning)


@checked(x=NUMBERS)
def mean(x: ArrayLike, design: Design = SIMPLE, *, bounds: Span | None = None) -> Estimate:
    """Return the mean. Booleans, and a mix of zeros and ones, are treated as a proportion.

    Args:
        x: The values.
        design: How they were sampled.
        bounds: The ends of the scale, if it has them. Without them a constant sample has no interval.
    """
    flags = np.asarray(x).dtype == bool
    x = np.asarray(x, dtype=float)
    if len(x) == 0:
        return Estimate.because(NO_ITEMS, n=0)
    if flags or (bounds == (0, 1) and are_votes(x)) or (bounds is None and is_binary(x) and np.ptp(x) > 0):
        return proportion(x, design)
    centre, spread = weighted_mean(x, design), float(np.ptp(x)) or 1.0
    low, high = bounds or UNBOUNDED
    if np.isfinite(high - low):
        if (count := count_clusters(design, len(x))) < 2:
            return single_cluster(centre, len(x), design)
        return Estimate(
            value=centre,
            method="beta",
            n=len(x),
            limits=lambda level: _bounded_limits(x, centre, design, (low, high), level),
            warning=few_clusters(count, design),
        )
    estimate = from_sums(
        [(x - centre) / spread, np.ones(len(x))],
        np.divide,
        design,
        bounds=((low - centre) / spread, (high - centre) / spread),
    )
    return replace(within(rescaled(estimate, spread, centre), (low, high)), value=centre)


@checked(x=NUMBERS, first=FLAGS)
def difference(x: ArrayLike, first: ArrayLike, design: Design = SIMPLE) -> Estimate:
    """Return the mean of `x` where `first` holds, less its mean elsewhere. Clusters may span both groups.

    Zeros and ones, with any ties as halves, get Newcombe's (1998) interval.
    """
    x, first = np.asarray(x, dtype=float), np.asarray(first, dtype=bool)
    if first.all() or not first.any():
        return Estimate.because(ONE_GROUP, n=len(x))
    if are_votes(x):
        one, other = (proportion(x[side], design.subset(side)) for side in (first, ~first))
        shared = 0.0 if design.codes is None else _shared_error(x, first, x, ~first, design)
        return mover_difference(one, other, correlation=shared, n=len(x), method="Newcombe")
    spread = float(np.ptp(x)) or 1.0
    estimate = from_sums(
        _by_side((x - x.min()) / spread, first),
        lambda a, n_a, b, n_b: a / n_a - b / n_b,
        design,
        clusters=clusters_on_smaller_side(first, design),
    )
    return rescaled(estimate, spread)


@checked(a=NUMBERS, b=NUMBERS)
def paired_difference(a: ArrayLike, b: ArrayLike, design: Design = SIMPLE) -> Estimate:
    """Return the mean of `a - b`, two measurements of the same units.

    Zeros and ones get Newcombe's (1998) interval for paired data. If no pair differs, the interval allows for
    unseen pairs that differ by as much as the range of the values.
    """
    a, b = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
    n = len(a)
    if n == 0:
        return Estimate.because(NO_ITEMS, n=0)
    binary, count = are_votes(a) and are_votes(b), count_clusters(design, n)
    if design.is_weighted and binary:
        sample, swapped = Labelled.of_pairs(a, b, design)
        excess = Flags(sample.with_both_answers().answers).excess()
        return sample.estimate(-excess if swapped else excess)
    if np.array_equal(a, b) and count > 1:
        return unanimous(0.0, n, count, reach=1.0 if binary else float(np.ptp(a)), bounds=UNBOUNDED)
    if not binary:
        return mean(a - b, design, bounds=UNBOUNDED if np.ptp(a - b) > 0 and is_binary(a - b) else None)
    everyone = np.ones(n, dtype=bool)
    shared = _shared_error(a, everyone, b, everyone, design)
    one, other = proportion(a, design), proportion(b, design)
    return mover_difference(one, other, correlation=shared, n=n, method="Newcombe, paired")


@checked(x=NUMBERS, first=FLAGS)
def ratio_of_means(x: ArrayLike, first: ArrayLike, design: Design = SIMPLE) -> Estimate:
    """Return the mean of `x` where `first` holds, over its mean elsewhere, for values that are not negative."""
    x, first = np.asarray(x, dtype=float), np.asarray(first, dtype=bool)
    if first.all() or not first.any():
        return Estimate.because(ONE_GROUP, n=len(x))
    if (x < 0).any():
        return Estimate.because("a ratio needs values that are not negative", n=len(x))
    if not x[~first].any():
        return Estimate.because("the mean of the second group is zero", n=len(x))
    return from_sums(
        _by_side(x, first),
        lambda a, n_a, b, n_b: a / n_a / (b / n_b),
        design,
        bounds=(0.0, np.inf),
        clusters=clusters_on_smaller_side(first, design),
    )


def mover_difference(one: Estimate, other: Estimate, *, correlation: float, n: int, method: str) -> Estimate:
    """Return `one - other`, recovering each side's variance from its own limits (Zou and Donner 2008)."""
    a, b, limits_a, limits_b = one.value, other.value, one.limits, other.limits
    if a is None or b is None:
        return Estimate.because(one.undefined or other.undefined or NO_ITEMS, n=n)
    if limits_a is None or limits_b is None:
        return Estimate(value=a - b, method="no interval", n=n, undefined=one.undefined or other.undefined)

    def margin(d_a: float, d_b: float) -> float:
        return sqrt(max(d_a**2 + d_b**2 - 2 * correlation * d_a * d_b, 0))

    def limits(level: float) -> Span:
        (low_a, high_a), (low_b, high_b) = limits_a(level), limits_b(level)
        return a - b - margin(a - low_a, high_b - b), a - b + margin(high_a - a, b - low_b)

    return Estimate(value=a - b, method=method, n=n, limits=limits, warning=one.warning or other.warning)


def weighted_mean(x: Floats, design: Design) -> float:
    """Return the design-weighted mean, which is exact for a constant sample."""
    return float(np.clip(np.average(x, weights=design.weights), x.min(), x.max()))


def is_binary(x: Floats) -> bool:
    """Return whether every value is zero or one."""
    return bool(((x == 0) | (x == 1)).all())


def are_votes(x: Floats) -> bool:
    """Return whether every value is no, yes or a tie between them: zero, one or a half."""
    return bool(((x == 0) | (x == 1) | (x == 0.5)).all())


def _bounded_limits(x: Floats, centre: float, design: Design, bounds: Span, level: float) -> Span:
    """Return the interval of a mean on a scale with ends, allowing for an unseen cluster at either."""
    weights, df = weights_of(design, len(x)), count_clusters(design, len(x)) - 1
    variance = variance_of_sum(weights * (x - centre) / len(x), design)
    variance *= (t_quantile(level, df) / normal_quantile(level)) ** 2
    unseen = np.array([centre - bounds[0], bounds[1] - centre]) / kish(cluster_totals(weights, design))
    below, above = score_margins(np.array(centre), np.array(variance), (unseen[0], unseen[1]), level, bounds)
    return clip(centre - float(below), centre + float(above), bounds)


def _effective_size(x: Floats, share: float, design: Design) -> float:
    """Return the size of a simple sample that is as precise, but no more than the weights alone would allow."""
    weights = weights_of(design, len(x))
    if not 0 < share < 1:  # Nothing shows how alike a cluster's items are, so each cluster counts once.
        return kish(cluster_totals(weights, design))
    variance = variance_of_sum(weights * (x - share) / len(x), design)
    return share * (1 - share) / max(variance, share * (1 - share) / kish(weights))


def _shared_error(a: Floats, in_a: Bools, b: Floats, in_b: Bools, design: Design) -> float:
    """Return the correlation of two shares over the clusters, with Newcombe's continuity correction."""
    weights = weights_of(design, len(a))
    errors, spread = [], 1.0
    for x, side in ((a, in_a), (b, in_b)):
        share = weighted_mean(x[side], design.subset(side))
        errors.append(cluster_totals(weights * side * (x - share), design))
        spread *= share * (1 - share)
    norm = float(np.linalg.norm(errors[0]) * np.linalg.norm(errors[1]))
    if norm < 1e-12:
        return 0.0
    correlation = float(errors[0] @ errors[1]) / norm
    smaller = int(min(in_a.sum(), in_b.sum()))
    return correlation if correlation < 0 else max(correlation - 1 / (2 * smaller * sqrt(spread)), 0.0)


def _by_side(x: Floats, first: Bools) -> list[Floats]:
    return [x * first, first.astype(float), x * ~first, (~first).astype(float)]
