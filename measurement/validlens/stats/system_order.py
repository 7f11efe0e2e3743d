"""Whether two sources put some systems in the same order: Kendall's tau-b between the systems' means."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from validlens.stats.estimate import Design, Estimate, Floats, Ints
from validlens.stats.intervals import CORRELATION, FEW_CLUSTERS, Span, clip

DRAWS = 2000
MOST_SYSTEMS = 200
"""Beyond this many there is no interval, as its cost grows with the number of pairs."""


class SystemMean(NamedTuple):
    """One system's mean by one source.

    Attributes:
        value: The mean of the known answers.
        low: The mean with every missing answer at the bottom of the scale.
        high: The same at the top.
        clusters: The codes of the clusters that it rests on.
        errors: Each one's share of its sampling error.
        unseen: The variance that half an answer at the far end of the scale would add.
    """

    value: float
    low: float
    high: float
    clusters: Ints
    errors: Floats
    unseen: float


def system_mean(values: Floats, design: Design, ends: Span) -> SystemMean:
    """Return the mean of some answers, of which at least one is not NaN. The design must give the clusters."""
    known = ~np.isnan(values)
    weights = np.ones(len(values)) if design.weights is None else design.weights
    value = float(np.average(values[known], weights=weights[known]))
    low, high = (float(np.average(np.where(known, values, end), weights=weights)) for end in ends)
    clusters, cluster = np.unique(np.asarray(design.clusters)[known], return_inverse=True)
    errors = np.bincount(cluster, weights[known] * (values[known] - value)) / weights[known].sum()
    count = len(clusters)
    unseen = ((ends[1] - ends[0]) / (count + 1)) ** 2 / 2
    return SystemMean(value, low, high, clusters, errors * np.sqrt(count / max(count - 1, 1)), unseen)


@dataclass(frozen=True)
class SystemOrder:
    """The same systems' means by two sources. The systems are fixed, and the items are a sample."""

    ours: Sequence[SystemMean]
    theirs: Sequence[SystemMean]
    seed: int = 0

    @cached_property
    def values(self) -> Floats:
        """The means, shaped (sources, systems)."""
        return self._table("value")

    def tau(self) -> Estimate:
        """Return Kendall's tau-b between the two sets of means."""
        return self._estimate(self.values, self.values, upward=True)

    def extremes(self) -> list[Estimate]:
        """Return bounds on it: each pair that the missing answers could decide goes against it, and then for it."""
        return [self._estimate(self._table("low"), self._table("high"), upward=upward) for upward in (False, True)]

    def reversed_pairs(self) -> list[tuple[int, int, float]]:
        """Return each pair that ours puts first and theirs second, with its smaller gap in standard errors."""
        gaps = _rounded(self.values[:, :, None] - self.values[:, None, :])
        size, covariance, pairs = len(self.ours), self._covariance, []
        for first, second in zip(*np.nonzero((gaps[0] > 0) & (gaps[1] < 0)), strict=True):
            i, j = first + np.array([0, size]), second + np.array([0, size])
            errors = np.sqrt(covariance[i, i] + covariance[j, j] - 2 * covariance[i, j])
            pairs.append((int(first), int(second), float((np.abs(gaps[:, first, second]) / errors).min())))
        return sorted(pairs, key=lambda pair: -pair[2])

    @property
    def fewest(self) -> int:
        """The number of clusters behind the least well supported mean."""
        return min(len(each.clusters) for each in (*self.ours, *self.theirs))

    def _table(self, field: str) -> Floats:
        return np.array([[getattr(each, field) for each in source] for source in (self.ours, self.theirs)])

    @cached_property
    def _covariance(self) -> Floats:
        from scipy import sparse

        means = [*self.ours, *self.theirs]
        rows = np.repeat(np.arange(len(means)), [len(each.clusters) for each in means])
        columns = np.concatenate([each.clusters for each in means])
        errors = sparse.csr_array((np.concatenate([each.errors for each in means]), (rows, columns)))
        return np.asarray((errors @ errors.T).toarray() + np.diag([each.unseen for each in means]))

    @cached_property
    def _noise(self) -> Floats:
        """Draws of the means' errors from a multivariate t, shaped (draws, sources, systems)."""
        random, freedom = np.random.default_rng(self.seed), self.fewest - 1
        # With this order and these paired draws, neither the systems' names nor the scale's direction matters.
        from_centre = np.abs(self.values - self.values.mean(axis=1, keepdims=True)).ravel()
        order = np.lexsort((_rounded(from_centre), _rounded(np.diag(self._covariance))))
        variances, axes = np.linalg.eigh(self._covariance[np.ix_(order, order)])
        root = axes * np.sqrt(np.maximum(variances, 0)) @ axes.T
        draws = random.standard_normal((DRAWS // 2, len(order))) @ root
        draws = draws[:, np.argsort(order)] * np.sqrt(freedom / random.chisquare(freedom, (DRAWS // 2, 1)))
        return np.concatenate([draws, -draws]).reshape(DRAWS, 2, -1)

    def _estimate(self, low: Floats, high: Floats, *, upward: bool) -> Estimate:
        size, value = len(self.ours), float(_tau(low[None], high[None], upward=upward)[0])
        if np.isnan(value):
            return Estimate.because("one of the two gives every system the same average", n=size)
        if self.fewest < 2 or size > MOST_SYSTEMS:
            reason = "some system has only one item" if self.fewest < 2 else f"there are over {MOST_SYSTEMS} systems"
            return Estimate(value=value, method="no interval", n=size, undefined=reason)
        draws = cache(lambda: _tau(low + self._noise, high + self._noise, upward=upward))

        def limits(level: float) -> Span:
            # Noise shuffles close systems, which pulls tau towards zero, at worst in proportion to the noise. The draws
            # have root 2 times as much as the estimate, so the two together say where tau could be without any.
            below, above = np.quantile(draws(), [(1 - level) / 2, (1 + level) / 2])
            centre = draws().mean()
            noiseless = value + (value - centre) / (np.sqrt(2) - 1)
            ends = [below, above, value, noiseless - (above - centre), noiseless + (centre - below)]
            return clip(min(ends), max(ends), CORRELATION)

        warning = None
        if self.fewest < FEW_CLUSTERS:
            warning = f"One system's average rests on only {self.fewest} independent items, so the interval is rough."
        return Estimate(value=value, method="simulated means of the systems", n=size, limits=limits, warning=warning)


def _tau(low: Floats, high: Floats, *, upward: bool) -> Floats:
    """Return the highest, or the lowest, tau-b of means that lie in ranges, shaped (draws, sources, systems)."""
    net, surely_untied, maybe_untied = np.zeros(len(low)), np.zeros((len(low), 2)), np.zeros((len(low), 2))
    for first in range(low.shape[2] - 1):
        least = np.sign(_rounded(low[:, :, first, None] - high[:, :, first + 1 :]))
        most = np.sign(_rounded(high[:, :, first, None] - low[:, :, first + 1 :]))
        products = np.array([ours[:, 0] * theirs[:, 1] for ours in (least, most) for theirs in (least, most)])
        net += (products.max(axis=0) if upward else products.min(axis=0)).sum(axis=1)
        surely_untied += (least * most > 0).sum(axis=2)
        maybe_untied += ((least != 0) | (most != 0)).sum(axis=2)
    untied = np.where(((net > 0) == upward)[:, None], np.maximum(surely_untied, 1), maybe_untied)
    pairs = np.sqrt(np.where(maybe_untied.all(axis=1), untied.prod(axis=1), np.nan))
    return np.asarray(np.clip(net / pairs, -1, 1))


def _rounded(values: Floats) -> Floats:
    """Return values without the error of adding up, so that equal means tie."""
    return np.round(values, 12)
