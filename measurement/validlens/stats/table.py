"""The stratified table behind every figure that rests on labels, and the interval of any function of it.

A stratum holds items that the instrument answered alike. The instrument says how large each stratum is, and the
labels say what is in it. Everything here runs on counts. The last axis of each array is the strata, and any axes
before it are separate tables, so one call can simulate thousands of samples.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import log
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from validlens.stats.estimate import Estimate, Floats
from validlens.stats.intervals import (
    COUNT_TAIL,
    ROUNDING,
    UNBOUNDED,
    Span,
    exact_tail,
    jeffreys,
    normal_quantile,
    score_margins,
)

NO_DENOMINATOR = "none of the labelled items is of the kind that it counts"
_STEP = 1e-6


@dataclass(frozen=True)
class Statistic:
    """A function of a table.

    Attributes:
        of: Takes the strata's sizes and rates, and reduces their last axis. NaN where it is undefined.
        bounds: The values that it can take.
        without_hits: Its value when no label confirms a flag, if the number of misses then has no effect on it.
        terms: If it is a difference, the statistics that add up to it.
        tail: The most often that one limit of its 95% interval may be wrong, however few the exceptions.
    """

    of: Callable[[Floats, Floats], Floats]
    bounds: Span = UNBOUNDED
    without_hits: float | None = None
    terms: tuple["Statistic", ...] = ()
    tail: float = COUNT_TAIL

    def __call__(self, sizes: Floats, rates: Floats) -> Floats:
        """Return the value for each table."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(self.of(sizes, rates))

    def __neg__(self) -> "Statistic":
        return Statistic(
            lambda sizes, rates: -self.of(sizes, rates),
            (-self.bounds[1], -self.bounds[0]),
            None if self.without_hits is None else -self.without_hits,
            tuple(-term for term in self.terms),
            self.tail,
        )

    def __sub__(self, other: "Statistic") -> "Statistic":
        bounds = self.bounds[0] - other.bounds[1], self.bounds[1] - other.bounds[0]
        terms = *(self.terms or [self]), *((-other).terms or [-other])
        return Statistic(
            lambda sizes, rates: self.of(sizes, rates) - other.of(sizes, rates),
            bounds,
            terms=terms,
            tail=min(self.tail, other.tail),
        )


@dataclass(frozen=True, kw_only=True)
class Dependence:
    """What clusters and weights do to one statistic's error. The defaults are for independent items.

    Attributes:
        effects: Each stratum's design effect, by which its number of labels is divided.
        between: The variance that comes from the strata's sizes. None works it out from the table.
        item: How many of the table's items one unseen exception would be, in each stratum.
        df: The degrees of freedom of the variance.
        skew: The third moment of the error that comes from the strata's sizes, over its variance.
    """

    effects: Floats | float = 1.0
    between: float | None = None
    item: Floats | float = 1.0
    df: float | None = None
    skew: float = 0.0


INDEPENDENT = Dependence()


@dataclass(frozen=True, kw_only=True)
class Table:
    """Strata of items, and what a random sample of labels showed in each.

    Attributes:
        sizes: The number of items in each stratum.
        labels: The number of labels in each, or Kish's effective number if they are weighted.
        rates: Their mean, from 0 to 1. Without labels it is a guess, and the interval allows for any other.
        variances: Their mean squared distance from the rate. None if every label is 0 or 1.
        graded: Whether the labels are scores, and not yes, no or a tie.
        fixed: Whether the target is these very items, and not a population that they stand for.

    Example:
        Raters confirm 31 of 40 flags, and find one miss among 60 other items:

        >>> from validlens.stats import table_statistics
        >>> table = Table.from_counts(sizes=[900, 100], labels=[60, 40], positives=[1, 31])
        >>> round(table.estimate(table_statistics.rate()).value, 4)
        0.0925
    """

    sizes: Floats
    labels: Floats
    rates: Floats
    variances: Floats | None = None
    graded: bool = False
    fixed: bool = False

    @classmethod
    def from_counts(
        cls, *, sizes: ArrayLike, labels: ArrayLike, positives: ArrayLike, ties: ArrayLike = 0, fixed: bool = False
    ) -> Self:
        """Return a table of yes-or-no labels. Each of the `ties` is a label of one half."""
        items, n, yes, split = np.broadcast_arrays(*(np.asarray(x, float) for x in (sizes, labels, positives, ties)))
        rates = np.divide(yes + split / 2, n, out=np.full(n.shape, 0.5), where=n > 0)
        variances = rates * (1 - rates) - split / 4 / np.maximum(n, 1)
        return cls(sizes=items, labels=n, rates=rates, variances=variances, fixed=fixed)

    def pooled(self, into: ArrayLike) -> Self:
        """Merge the strata that a statistic does not tell apart, which narrows its interval.

        Args:
            into: The number, from zero, of the stratum that each becomes part of. One without labels is taken to
                be like the others that it joins, so keep it apart unless chance alone left it empty.
        """
        codes = np.asarray(into, dtype=np.intp)
        member = np.eye(codes.max() + 1)[codes]
        seen = np.where(self.labels > 0, self.sizes, 0.0)
        total = seen @ member

        def average(values: Floats) -> Floats:
            return np.where(total > 0, (seen * values) @ member / np.where(total > 0, total, 1), 0.5)

        rates = average(self.rates)
        variances = np.maximum(average(self._variances + self.rates**2) - rates**2, 0)
        labels = total / average(seen / np.where(self.labels > 0, self.labels, 1))
        return replace(self, sizes=self.sizes @ member, labels=labels, rates=rates, variances=variances)

    def value(self, statistic: Statistic) -> Floats:
        """Return a statistic's value, or NaN where it is undefined."""
        return statistic(self.sizes, self.rates)

    def gradient(self, statistic: Statistic) -> Floats:
        """Return how fast a statistic changes with each stratum's rate."""
        up, down = self._moved(statistic, np.stack([self.rates + _STEP, self.rates - _STEP]))
        return np.asarray((up - down) / (2 * _STEP))

    def per_item(self, statistic: Statistic) -> Floats:
        """Return how much a statistic changes with one more item in each stratum, to first order."""
        step = _STEP * self.sizes.sum(axis=-1, keepdims=True)
        up, down = self._moved(statistic, np.stack([self.rates] * 2), np.stack([self.sizes + step, self.sizes - step]))
        return np.asarray((up - down) / (2 * step))

    def limits(self, statistic: Statistic, level: float, dependence: Dependence = INDEPENDENT) -> tuple[Floats, Floats]:
        """Return the ends of a statistic's two-sided interval, or NaN where it is undefined."""
        value, between = self.value(statistic), np.asarray(0.0 if self.fixed else dependence.between or 0.0)
        skew = np.asarray(dependence.skew)
        if not self.fixed and dependence.between is None:
            effects = self.per_item(statistic)
            between = (self.sizes * effects**2).sum(axis=-1)
            skew = (self.sizes * effects**3).sum(axis=-1) / np.maximum(between, ROUNDING**2)
        margins = self._score_margins if self.graded else self._yes_or_no_margins
        below, above = margins(statistic, level, dependence, between)
        if not self.fixed:
            # Where flags are rare, or lie in a few clusters, a sample that lacks them looks precise (Johnson 1978).
            shift = skew * (2 * normal_quantile(level) ** 2 + 1) / 6
            below, above = below + np.maximum(-shift, 0), above + np.maximum(shift, 0)
        unseen = (self.labels == 0) & (self.sizes > 0)
        if unseen.any():
            ends = np.stack([np.where(unseen, end, self.rates) for end in (0.0, 1.0)])
            fall, rise = _fall_and_rise(self._moved(statistic, ends))
            below, above = below + fall.sum(axis=-1), above + rise.sum(axis=-1)
        return np.clip(value - below, *statistic.bounds), np.clip(value + above, *statistic.bounds)

    def estimate(self, statistic: Statistic, dependence: Dependence = INDEPENDENT) -> Estimate:
        """Return a statistic of a single table, with its interval at any level."""
        value, n = float(self.value(statistic)), round(float(self.labels.sum()))
        if not np.isfinite(value):
            return Estimate.because(NO_DENOMINATOR, n=n)

        def limits(level: float) -> Span:
            low, high = self.limits(statistic, level, dependence)
            return float(low), float(high)

        method = "stratified beta" if self.graded else "stratified Jeffreys"
        return Estimate(value=float(np.clip(value, *statistic.bounds)), method=method, n=n, limits=limits)

    @property
    def _variances(self) -> Floats:
        return self.rates * (1 - self.rates) if self.variances is None else self.variances

    @property
    def _unlabelled_share(self) -> Floats:
        """The share of each stratum's variance that remains: labels leave no doubt about the items that they are of."""
        if not self.fixed:
            return np.ones(self.sizes.shape)
        left = 1 - self.labels / np.maximum(self.sizes, 1)
        return np.where(left > 1e-9, left, 0.0)

    def _moved(self, statistic: Statistic, rates: Floats, sizes: Floats | None = None) -> Floats:
        """Return the change in a statistic as one stratum at a time takes a new rate, and a new size if given."""
        one = np.eye(self.sizes.shape[-1], dtype=bool)
        now = self.sizes[..., None, :]
        moved = statistic(
            now if sizes is None else np.where(one, sizes[..., None, :], now),
            np.where(one, rates[..., None, :], self.rates[..., None, :]),
        )
        return moved - self.value(statistic)[..., None]

    def _yes_or_no_margins(
        self, statistic: Statistic, level: float, dependence: Dependence, between: Floats
    ) -> tuple[Floats, Floats]:
        """Move each rate to its own limits, and add up the changes as variances (Zou and Donner 2008)."""
        stretch, seen = _stretch(level, dependence.df), self.labels > 0
        n = np.where(seen, self.labels, 1) / dependence.effects / stretch**2
        # Ties vary less than yes and no do. Half a label of the widest kind keeps a few of them from showing that.
        worth = (n * self.rates * (1 - self.rates) + 0.5) / (n * self._variances + 0.5)
        most = exact_tail(level, statistic.tail)
        ends = np.where(seen, np.stack(jeffreys(self.rates, n, level, most, worth)), self.rates)
        sampling = (normal_quantile(level) * stretch) ** 2 * between
        squares = self._one_at_a_time(statistic, ends, level, dependence) + sampling
        for term in statistic.terms or [statistic]:
            if term.without_hits is not None and (stuck := self.value(term) == term.without_hits).any():
                # Moving one rate at a time would take the misses as known.
                together, apart = self._all_at_once(term, ends), self._one_at_a_time(term, ends, level, dependence)
                squares += np.subtract(together, apart, out=np.zeros(apart.shape), where=stuck & (together > apart))
        below, above = np.sqrt(squares)
        return below, above

    def _one_at_a_time(self, statistic: Statistic, ends: Floats, level: float, dependence: Dependence) -> Floats:
        """Return the sums of the squared falls and of the squared rises, as each rate in turn moves to its limits."""
        changes = self._moved(statistic, ends) * np.sqrt(self._unlabelled_share)
        if not self.fixed:
            # However small a stratum is here, the population may hold a few more of its items, with either label.
            more = -log(exact_tail(level, statistic.tail)) * dependence.item
            sizes, positives = self.sizes + more, self.sizes * self.rates
            rates = np.stack([positives / sizes, (positives + more) / sizes])
            changes = np.concatenate([changes, self._moved(statistic, rates, np.stack([sizes] * 2))])
        return np.asarray(np.square(_fall_and_rise(changes)).sum(axis=-1))

    def _all_at_once(self, statistic: Statistic, ends: Floats) -> Floats:
        """Return the squared fall and rise, as all the rates move to their limits together."""
        ends = self.rates + (ends - self.rates) * np.sqrt(self._unlabelled_share)
        rises = replace(self, rates=ends.mean(axis=0)).gradient(statistic) > 0
        corners = np.stack([statistic(self.sizes, np.where(side, ends[1], ends[0])) for side in (rises, ~rises)])
        return np.square(_fall_and_rise(corners - self.value(statistic)))

    def _score_margins(
        self, statistic: Statistic, level: float, dependence: Dependence, between: Floats
    ) -> tuple[Floats, Floats]:
        """Add up the strata's variances, and allow for the one unseen label that would change the most."""
        seen = self.labels > 0
        n = np.where(seen, self.labels, 1)
        slope = self.gradient(statistic) * seen * np.sqrt(self._unlabelled_share)
        # One label cannot show how much its stratum varies, so there the variance is the largest that can be.
        variances = np.where(n > 1.5, self._variances * n / np.maximum(n - 1, 0.5), 0.25)
        variance = (slope**2 * variances / n * dependence.effects).sum(axis=-1) + between
        fall, rise = _fall_and_rise(np.stack([-self.rates, 1 - self.rates]) * slope / n * dependence.effects)
        df = dependence.df or np.maximum((self.labels - seen).sum(axis=-1), 1)
        variance = variance * _stretch(level, df) ** 2
        unseen = fall.max(axis=-1), rise.max(axis=-1)
        return score_margins(self.value(statistic), variance, unseen, level, statistic.bounds)


def _fall_and_rise(changes: Floats) -> tuple[Floats, Floats]:
    """Return the largest fall and rise along the first axis. A change that leaves it undefined could be any."""
    undefined = np.isnan(changes).any(axis=0)
    return (
        np.where(undefined, np.inf, np.maximum(-changes.min(axis=0), 0)),
        np.where(undefined, np.inf, np.maximum(changes.max(axis=0), 0)),
    )


def _stretch(level: float, df: Floats | float | None) -> Floats | float:
    """Return Student's quantile over the normal one."""
    return 1.0 if df is None else np.asarray(special.stdtrit(df, (1 + level) / 2) / normal_quantile(level))
