"""The pieces that intervals are made of: cluster totals, effective sample sizes and closed-form limits."""

from dataclasses import replace
from math import atanh, inf, log, sqrt, tanh

import numpy as np
from scipy import special

from validlens.stats.estimate import Bools, Design, Estimate, Floats

Span = tuple[float, float]

FEW_CLUSTERS = 30
UNBOUNDED: Span = (-inf, inf)
CORRELATION: Span = (-1.0, 1.0)
NO_ITEMS = "there are no items to compute it from"
ROUNDING = 1e-10
"""A relative spread below this is floating-point error."""
MEAN_TAIL, COUNT_TAIL = 0.05, 0.03
"""The most often that one limit of a 95% interval may be wrong. A mean adds up its strata's errors, which evens out
their steps. Another statistic, such as precision, may rest on one count, and then both limits can err at once."""
CHANCE_UNITS = 2
"""A coefficient's interval allows for this many more units, on which the measurements are unrelated."""


def is_constant(values: Floats) -> bool:
    """Return whether some values differ by no more than the error of adding a few of them up."""
    return bool(np.ptp(values) <= 1e-14 * np.abs(values).max())


def weights_of(design: Design, n: int) -> Floats:
    """Return each unit's weight, scaled to a mean of one."""
    return np.ones(n) if design.weights is None else design.weights / design.weights.mean()


def cluster_totals(values: Floats, design: Design) -> Floats:
    """Sum a vector, or the rows of a matrix, within each cluster."""
    if design.codes is None:
        return values
    if values.ndim == 1:
        return np.bincount(design.codes, values).astype(float, copy=False)
    return np.column_stack([np.bincount(design.codes, column) for column in values.T])


def count_clusters(design: Design, n: int) -> int:
    """Return the number of independently sampled things."""
    return n if design.codes is None else int(design.codes.max()) + 1


def clusters_on_smaller_side(first: Bools, design: Design) -> int:
    """Return the number of clusters behind the less well supported of two groups."""
    return min(int(np.count_nonzero(cluster_totals(side.astype(float), design))) for side in (first, ~first))


def kish(weights: Floats) -> float:
    """Return Kish's effective sample size."""
    return float(weights.sum() ** 2 / (weights @ weights))


def variance_of_sum(terms: Floats, design: Design) -> float:
    """Return the cluster-robust variance of a sum of terms that add up to zero."""
    totals = cluster_totals(terms, design)
    return float(totals @ totals) * len(totals) / max(len(totals) - 1, 1)


def intraclass(values: Floats, design: Design) -> float | None:
    """Return how alike the known values within a cluster are, from 0 to 1, or None if nothing shows it."""
    known = ~np.isnan(values)
    sizes = cluster_totals(known.astype(float), design)
    if not (pairs := float(sizes @ (sizes - 1))) or not np.ptp(values[known]):
        return None
    scores = np.where(known, (values - values[known].mean()) / values[known].std(), 0.0)
    totals = cluster_totals(scores, design)
    return float(np.clip((totals @ totals - scores @ scores) / pairs, 0, 1))


def normal_quantile(level: float) -> float:
    """Return the normal quantile of a two-sided interval."""
    return float(special.ndtri((1 + level) / 2))


def t_quantile(level: float, df: float) -> float:
    """Return Student's quantile of a two-sided interval."""
    return float(special.stdtrit(df, (1 + level) / 2))


def wilson(share: float, n: float, level: float) -> Span:
    """Return Wilson's (1927) score interval. `n` may be an effective sample size."""
    ratio = normal_quantile(level) ** 2 / n
    centre = (share + ratio / 2) / (1 + ratio)
    margin = sqrt(ratio * share * (1 - share) + ratio**2 / 4) / (1 + ratio)
    return (0.0 if share == 0 else centre - margin), (1.0 if share == 1 else centre + margin)


def clopper_pearson(share: float, n: float, level: float) -> Span:
    """Return the exact binomial interval. `n` may be an effective sample size."""
    hits, misses, tail = share * n, (1 - share) * n, (1 - level) / 2
    low = float(special.betaincinv(hits, misses + 1, tail)) if hits else 0.0
    high = float(special.betaincinv(hits + 1, misses, 1 - tail)) if misses else 1.0
    return low, high


def exact_tail(level: float, most: float) -> float:
    """Return the most often that one limit of a share may be wrong, however few the exceptions.

    Counts are whole, so at some true shares a limit errs more often than its level says. That is held to twice as
    often, as for a mid-p limit, and to `most`. So there is no allowance at 5%, the level of a verdict.
    """
    tail = (1 - level) / 2
    return max(min(2 * tail, most), tail)


def jeffreys(share: Floats, n: Floats, level: float, most: float, worth: Floats | float = 1.0) -> tuple[Floats, Floats]:
    """Return Jeffreys' limits, widened to the exact binomial ones that are wrong at `most` so often.

    `n` may be an effective sample size. `worth` is how many yes-or-no labels one of them is as precise as.
    """
    tail = (1 - level) / 2
    # Simulated tables repeat the same counts, and the quantiles are slow.
    counts, place = np.unique(n * worth * (share + 1j * (1 - share)), return_inverse=True)

    def lowest(hits: Floats, misses: Floats) -> Floats:
        exact = np.where(hits > ROUNDING, special.betaincinv(np.maximum(hits, ROUNDING), misses + 1, most), 0.0)
        limits: Floats = np.minimum(special.betaincinv(hits + 0.5, misses + 0.5, tail), exact)
        return limits[place].reshape(np.shape(share))

    none = most ** (1 / n)
    low = np.minimum(np.minimum(lowest(counts.real, counts.imag), none), share)
    high = np.maximum(1 - np.minimum(lowest(counts.imag, counts.real), none), share)
    return low, high


def score_margins(
    value: Floats, variance: Floats, unseen: tuple[Floats, Floats], level: float, bounds: Span
) -> tuple[Floats, Floats]:
    """Return how far below and above a mean of scores its interval reaches.

    A rare, severe score is often absent from a sample, which then looks precise. So each limit is the quantile of a
    beta distribution that has been given half of such a score, as Jeffreys' interval is for a share.

    Args:
        value: The mean.
        variance: Its variance.
        unseen: How far it would fall with one more score at the bottom of the scale, and rise with one at the top.
        level: The interval's level.
        bounds: The values that it can take. Without both, the distribution is normal.
    """
    span, margins = bounds[1] - bounds[0], []
    for step, behind in zip(unseen, (bounds[1] - value, value - bounds[0]), strict=True):
        spread = variance + step**2 / 2
        margin = step / 2 + normal_quantile(level) * np.sqrt(spread)
        if np.isfinite(span):
            centre = np.clip((behind + step / 2) / span, ROUNDING, 1 - ROUNDING)
            size = np.maximum(centre * (1 - centre) * span**2 / np.maximum(spread, (ROUNDING * span) ** 2) - 1, 1)
            quantile = special.betaincinv(centre * size, (1 - centre) * size, (1 + level) / 2)
            margin = np.where(spread > (ROUNDING * span) ** 2, quantile * span - behind, 0.0)
        margins.append(np.maximum(margin, -log(exact_tail(level, MEAN_TAIL)) * step))
    return margins[0], margins[1]


def clip(low: float, high: float, bounds: Span) -> Span:
    """Keep an interval within the values that its statistic can take."""
    return max(low, bounds[0]), min(high, bounds[1])


def within(estimate: Estimate, bounds: Span) -> Estimate:
    """Return an estimate whose intervals stay within the values that its statistic can take."""
    limits = estimate.limits
    return estimate if limits is None else replace(estimate, limits=lambda level: clip(*limits(level), bounds))


def t_limits(value: float, error: float, df: float, level: float, bounds: Span) -> Span:
    """Return a t interval, on Fisher's z scale for a statistic that lies between -1 and 1."""
    margin = t_quantile(level, df) * error
    if bounds == CORRELATION and abs(value) < 1:
        margin /= 1 - value**2
        return tanh(atanh(value) - margin), tanh(atanh(value) + margin)
    return clip(value - margin, value + margin, bounds)


def few_clusters(clusters: int, design: Design) -> str | None:
    """Return the warning for an interval that rests on few independent things."""
    if clusters >= FEW_CLUSTERS:
        return None
    what = "items" if design.codes is None else "clusters of items"
    return f"The interval rests on only {clusters} independent {what}, so it is rough."


def single_cluster(value: float, n: int, design: Design) -> Estimate:
    """Return a value that has no interval because it rests on one independent thing."""
    what = "item" if design.codes is None else "cluster of items"
    reason = f"it rests on a single {what}, which cannot show how much others would differ"
    return Estimate(value=value, method="no interval", n=n, undefined=reason)


def exact(value: float, n: int) -> Estimate:
    """Return a figure about a fixed set of items, all of which were counted."""
    return Estimate(value=value, method="every item counted", n=n, limits=lambda _: (value, value))


def unanimous(value: float, n: int, clusters: int, *, reach: float | None, bounds: Span) -> Estimate:
    """Return an estimate from a sample whose clusters all tell the same story.

    Resampling would give an interval of no width. But exceptions may be as common as the upper Wilson limit of
    none in so many clusters, and `reach` says how far the statistic moves as their share goes from zero to one.
    """
    if not reach:
        reason = "every item gives the same result, so nothing shows how much other items would differ"
        return Estimate(value=value, method="no interval", n=n, undefined=reason)

    def limits(level: float) -> Span:
        margin = reach * wilson(0, clusters, level)[1]
        return clip(value - margin, value + margin, bounds)

    return Estimate(value=value, method="Wilson bound on unseen exceptions", n=n, limits=limits)


def linearised(
    value: float,
    influence: Floats,
    design: Design,
    *,
    bounds: Span = UNBOUNDED,
    reach: float | None = None,
    clusters: int | None = None,
) -> Estimate:
    """Return a cluster-robust t interval for a statistic of order one, from each unit's share of its error.

    Args:
        value: The statistic.
        influence: Terms that add up to zero, whose sum varies from sample to sample as the statistic does.
        design: Gives the clusters. The weights are already in `influence`.
        bounds: The values that the statistic can take.
        reach: See `unanimous`.
        clusters: How many clusters the statistic rests on, if not all of them.
    """
    n = len(influence)
    count = count_clusters(design, n) if clusters is None else clusters
    if count < 2:
        return single_cluster(value, n, design)
    error = sqrt(variance_of_sum(influence, design))
    if error < ROUNDING:
        return unanimous(value, n, count, reach=reach, bounds=bounds)
    return Estimate(
        value=value,
        method="linearised t" + (" on Fisher's z scale" if bounds == CORRELATION else ""),
        n=n,
        limits=lambda level: t_limits(value, error, count - 1, level, bounds),
        warning=few_clusters(count, design),
    )


def coefficient(value: float, error: float, n: int, design: Design, *, reach: float | None, bounds: Span) -> Estimate:
    """Return a coefficient of agreement or correlation, with a t interval on Fisher's z scale.

    A sample that lacks the rare, large disagreements looks both better and more precise than it is. So the interval
    also holds that of the sample with `CHANCE_UNITS` added, as Agresti and Coull's does for a share.

    Args:
        value: The coefficient, which is 0 by chance and at most 1.
        error: Its cluster-robust standard error.
        n: The number of units.
        design: How they were sampled.
        reach: See `unanimous`.
        bounds: The values that it can take.
    """
    count = count_clusters(design, n)
    if count < 2:
        return single_cluster(value, n, design)
    if error < ROUNDING:
        return unanimous(value, n, count, reach=reach, bounds=bounds)
    step = value / (kish(weights_of(design, n)) + CHANCE_UNITS)
    samples = (value, error), (value - CHANCE_UNITS * step, sqrt(error**2 + CHANCE_UNITS * step**2))

    def limits(level: float) -> Span:
        scale = CORRELATION if value > -1 else bounds
        lows, highs = zip(*(t_limits(*each, count - 1, level, scale) for each in samples), strict=True)
        return min(lows), max(highs)

    method = "smoothed t on Fisher's z scale"
    return Estimate(value=value, method=method, n=n, limits=limits, warning=few_clusters(count, design))


def rescaled(estimate: Estimate, factor: float, shift: float = 0.0) -> Estimate:
    """Return the estimate of `factor * statistic + shift`, for a positive factor."""
    if estimate.value is None:
        return estimate
    original = estimate.limits
    moved = replace(estimate, value=factor * estimate.value + shift)
    if original is None:
        return moved

    def limits(level: float) -> Span:
        low, high = original(level)
        return factor * low + shift, factor * high + shift

    return replace(moved, limits=limits)
