"""Intervals from resampling whole clusters.

Most statistics here are functions of a few column sums. Resampling then needs only each cluster's totals, and
clusters with equal totals are drawn together, so that its cost hardly depends on the number of items.
"""

from collections.abc import Callable, Iterator
from functools import cache, cached_property
from math import sqrt

import numpy as np
from scipy import special

from validlens.stats.arrays import check_design
from validlens.stats.estimate import SIMPLE, Design, Estimate, Floats, Ints
from validlens.stats.intervals import (
    FEW_CLUSTERS,
    NO_ITEMS,
    ROUNDING,
    UNBOUNDED,
    Span,
    clip,
    cluster_totals,
    coefficient,
    count_clusters,
    few_clusters,
    single_cluster,
    t_limits,
    t_quantile,
    unanimous,
    weights_of,
)

Statistic = Callable[..., Floats]
"""Takes one array for each column's sum, and returns the statistic for each entry."""

DRAWS = 4000
MOST_KINDS = 500
"""Beyond this many different clusters, they are dealt at random into this many groups, which are resampled."""

SLOW_DRAWS = 1000
SLOW_GROUPS = 100
"""The draws and the jackknife groups of a statistic that has to be computed afresh each time."""


class _Totals:
    """A statistic of column sums, over each cluster's totals."""

    def __init__(self, rows: Floats, statistic: Statistic, seed: int) -> None:
        self.rows, self.statistic, self.seed = rows, statistic, seed
        self.sums = rows.sum(axis=0)
        self.value = float(self.at(self.sums))

    def at(self, sums: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.asarray(self.statistic(*sums.T))

    @cached_property
    def jackknife(self) -> Floats:
        return _finite(self.at(self.sums - self.rows))

    @cached_property
    def error(self) -> float:
        return _jackknife_error(self.jackknife)

    def draws(self, prior: Floats | None = None) -> Floats:
        """Resample the clusters: by counts, or by Dirichlet weights with half of each row of a prior."""
        rng = np.random.default_rng(self.seed)
        # Sorting by a projection finds equal rows, and makes the draws independent of the rows' order.
        keys = sum(column * np.log(2.5 + j) for j, column in enumerate(self.rows.T / self._scale[:, None]))
        _, first, kind, counts = np.unique(np.round(keys, 9), True, True, True)
        # Kinds go in order of their effect on the statistic, which is the same whichever way a scale runs.
        order = np.lexsort((counts, self._effects(-self.rows[first])))
        first, kind, counts = first[order], np.argsort(order)[kind], counts[order]
        rows, stretch = self.rows[first], 1.0
        if len(rows) > MOST_KINDS:
            groups = rng.permutation(len(kind)) % MOST_KINDS
            ordered = self.rows[np.argsort(kind, kind="stable")]
            rows, counts = cluster_totals(ordered, Design(clusters=groups)), np.ones(MOST_KINDS, np.intp)
            # The deal adds noise to the spread of the draws, and the two jackknives measure it.
            stretch = self.error / (_Totals(rows, self.statistic, self.seed).error or 1.0) or 1.0
        if prior is None:
            times = _multinomial(counts, rng)
        else:
            # Gamma draws add up, so a prior's row that equals a kind of cluster is drawn with it.
            same = np.isclose(rows[:, None], prior, rtol=1e-9, atol=0).all(axis=2)
            same &= same.cumsum(axis=0) == 1
            extra = prior[~same.any(axis=0)]
            extra = extra[np.argsort(self._effects(extra), kind="stable")]
            rows, shapes = np.vstack([rows, extra]), np.r_[counts + same.sum(axis=1) / 2, np.full(len(extra), 0.5)]
            times = rng.standard_gamma(shapes, (DRAWS, len(shapes)))
        return np.sort(self.value + stretch * (_finite(self.at(times @ rows)) - self.value))

    def _effects(self, changes: Floats) -> Floats:
        """Return how far the statistic moves when each row is added to the sums."""
        return np.abs(self.at(self.sums + changes) - self.value).round(12)

    @property
    def _scale(self) -> Floats:
        largest: Floats = np.abs(self.rows).max(axis=0)
        return np.where(largest > 0, largest, 1.0)


def from_sums(
    columns: list[Floats],
    statistic: Statistic,
    design: Design,
    *,
    bounds: Span = UNBOUNDED,
    clusters: int | None = None,
) -> Estimate:
    """Estimate a function of weighted column sums, with a BCa interval, or a jackknife t if clusters are few.

    Args:
        columns: One entry a unit in each. Scale them so that the statistic is of order one.
        statistic: The function of their sums.
        design: How the units were sampled.
        bounds: The values that the statistic can take.
        clusters: How many clusters the statistic rests on, if not all of them.
    """
    n, totals = len(columns[0]), _totals(columns, statistic, design)
    value = min(max(totals.value, bounds[0]), bounds[1])
    count = len(totals.rows) if clusters is None else clusters
    if count < 2:
        return single_cluster(value, n, design)
    if totals.error < ROUNDING:
        return unanimous(value, n, count, reach=None, bounds=bounds)
    if count < FEW_CLUSTERS:
        return Estimate(
            value=value,
            method="jackknife t over clusters",
            n=n,
            limits=lambda level: t_limits(value, totals.error, count - 1, level, bounds),
            warning=few_clusters(count, design),
        )
    draws = cache(totals.draws)
    return Estimate(
        value=value,
        method=_bca_name(design),
        n=n,
        limits=lambda level: clip(*_bca(value, draws(), totals.jackknife, level, count), bounds),
    )


def coefficient_from_sums(
    columns: list[Floats], statistic: Statistic, design: Design, *, bounds: Span, reach: float
) -> Estimate:
    """Estimate a `coefficient` that is a function of weighted column sums, with the jackknife's standard error."""
    totals = _totals(columns, statistic, design)
    value = min(max(totals.value, bounds[0]), bounds[1])
    return coefficient(value, totals.error, len(columns[0]), design, reach=reach, bounds=bounds)


def from_dirichlet(
    columns: list[Floats], statistic: Statistic, design: Design, *, prior: Floats, bounds: Span
) -> Estimate:
    """Estimate a function of a sparse table, from Dirichlet weights on its clusters (Rubin 1981).

    Half a unit is added for each row of `prior`, so that a cell in which nothing fell still has some weight.
    With few clusters the interval is widened to hold the jackknife t interval.
    """
    n, totals = len(columns[0]), _totals(columns, statistic, design)
    value, count = min(max(totals.value, bounds[0]), bounds[1]), len(totals.rows)
    if count < 2:
        return single_cluster(value, n, design)
    few = design.codes is not None and count < FEW_CLUSTERS
    draws = cache(lambda: totals.draws(prior))

    def limits(level: float) -> Span:
        low, high = _quantiles(draws(), np.array([1 - level, 1 + level]) / 2)
        wide = t_limits(value, totals.error, count - 1, level, bounds) if few else (value, value)
        return clip(min(low, wide[0]), max(high, wide[1]), bounds)

    method = "Dirichlet draws" if design.codes is None else "Dirichlet draws over clusters"
    if few:
        method += " and jackknife t"
    return Estimate(value=value, method=method, n=n, limits=limits, warning=few_clusters(count, design))


def bootstrap(statistic: Callable[[Ints], float], n: int, design: Design = SIMPLE) -> Estimate:
    """Estimate any statistic, with a BCa interval (Efron 1987) from resampling whole clusters.

    Args:
        statistic: Takes the positions of the units in a sample, with repeats, and returns NaN where it is
            undefined. It applies the design's weights itself. It is called about 1,100 times for an interval.
        n: The number of units.
        design: Gives the clusters and the seed.
    """
    check_design(design, n)
    if n == 0:
        return Estimate.because(NO_ITEMS, n=0)
    units = np.arange(n)
    value, count = float(statistic(units)), count_clusters(design, n)
    if not np.isfinite(value):
        return Estimate.because("the statistic has no value on these items", n=n)
    if count < 2:
        return single_cluster(value, n, design)
    codes = units if design.codes is None else design.codes

    def resamples() -> Iterator[float]:
        rng = np.random.default_rng(design.seed)
        for _ in range(SLOW_DRAWS):
            yield statistic(units.repeat(np.bincount(rng.integers(count, size=count), minlength=count)[codes]))

    if not any(abs(draw - value) > ROUNDING * abs(value) for draw in resamples()):
        return unanimous(value, n, count, reach=None, bounds=UNBOUNDED)

    @cache
    def jackknife() -> Floats:
        groups = (np.random.default_rng(design.seed).permutation(count) % SLOW_GROUPS)[codes]
        return _finite(np.array([statistic(units[groups != group]) for group in range(min(count, SLOW_GROUPS))]))

    draws = cache(lambda: np.sort(_finite(np.fromiter(resamples(), float))))

    def limits(level: float) -> Span:
        if count >= FEW_CLUSTERS:
            return _bca(value, draws(), jackknife(), level, count)
        error = _jackknife_error(jackknife())
        error = error if error > ROUNDING * abs(value) else _root_mean_square(draws() - value)
        return t_limits(value, error, count - 1, level, UNBOUNDED)

    method = _bca_name(design) if count >= FEW_CLUSTERS else "jackknife t over clusters"
    return Estimate(value=value, method=method, n=n, limits=limits, warning=few_clusters(count, design))


def _totals(columns: list[Floats], statistic: Statistic, design: Design) -> _Totals:
    weighted = (np.array(columns, dtype=float) * weights_of(design, len(columns[0]))).T
    return _Totals(cluster_totals(weighted, design), statistic, design.seed)


def _multinomial(counts: Ints, rng: np.random.Generator) -> Floats:
    """Draw how often each kind of cluster appears in each resample."""
    total, kinds = int(counts.sum()), len(counts)
    if total > 3 * kinds:
        return rng.multinomial(total, counts / total, DRAWS).astype(float)
    picks = np.arange(kinds).repeat(counts)[rng.integers(total, size=(DRAWS, total))]
    picks += kinds * np.arange(DRAWS)[:, None]
    return np.bincount(picks.ravel(), minlength=DRAWS * kinds).reshape(DRAWS, kinds).astype(float)


def _bca(value: float, draws: Floats, jackknife: Floats, level: float, clusters: int) -> Span:
    tie = ROUNDING * (draws[-1] - draws[0])
    below = np.searchsorted(draws, [value - tie, value + tie]).mean()
    bias = special.ndtri((below + 0.5) / (len(draws) + 1))
    pull = jackknife.mean() - jackknife if len(jackknife) else jackknife
    acceleration = (pull * pull) @ pull / (6 * (pull @ pull) ** 1.5) if pull.any() else 0.0
    # Resamples vary less than samples do, and their spread is itself uncertain, so the normal quantile is expanded.
    z = bias + np.array([-1, 1]) * t_quantile(level, clusters - 1) * sqrt(clusters / (clusters - 1))
    low, high = _quantiles(draws, special.ndtr(bias + z / np.maximum(1 - acceleration * z, 1e-3)))
    if high - low <= tie:  # Nearly every draw is the same, as with a median of few distinct values.
        return t_limits(value, _root_mean_square(draws - value), len(draws), level, UNBOUNDED)
    return min(low, value), max(high, value)


def _bca_name(design: Design) -> str:
    return "BCa bootstrap" + ("" if design.codes is None else " of whole clusters")


def _quantiles(ordered: Floats, shares: Floats) -> Span:
    low, high = np.interp(shares * (len(ordered) - 1), np.arange(len(ordered)), ordered)
    return float(low), float(high)


def _jackknife_error(values: Floats) -> float:
    return sqrt((len(values) - 1) * values.var()) if len(values) else 0.0


def _root_mean_square(values: Floats) -> float:
    return sqrt(values @ values / len(values))


def _finite(values: Floats) -> Floats:
    return values[np.isfinite(values)]
