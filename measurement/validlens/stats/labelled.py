"""From items to their stratified table: the strata, the labels' weights, and what clusters do to an interval."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt

import numpy as np

from validlens.stats.estimate import Bools, Design, Estimate, Floats, Ints
from validlens.stats.intervals import (
    ROUNDING,
    Span,
    cluster_totals,
    exact,
    few_clusters,
    intraclass,
    single_cluster,
    variance_of_sum,
    weights_of,
)
from validlens.stats.table import Dependence, Statistic, Table

NO_LABELS = "none of the items has a label"
MOST_ANSWERS = 9
"""A judge that gives more different answers than this has them sorted into bands."""


@dataclass(frozen=True)
class Fit:
    """An estimate, and each item's share of its error, from which the error that two estimates share is found."""

    estimate: Estimate
    influence: Floats


class Labelled:
    """Items sorted into strata by the judge's answer, the draw's strata and the group, with their labels.

    Args:
        judge: The judge's value for each item, NaN where it failed.
        labels: The reference's value for each item, NaN where there is none.
        design: The items' clusters and strata. Weights are read at the labelled items only.
        groups: The number, from zero, of the compared group that each item is in.
        whole: Whether these are all the items that the labels were drawn from. If not they are the drawn ones alone,
            and each stands for as many as its weight says.
        fixed: Whether the target is these very items. It needs `whole`.

    Attributes:
        stratum: The number of each item's stratum.
        answers: The judge's mean answer in each stratum, NaN for failures.
        groups: Each stratum's group.
        shares: Each item's share of the weight of its stratum's labels; zero without a label.
    """

    def __init__(
        self,
        judge: Floats,
        labels: Floats,
        design: Design,
        *,
        groups: Ints | None = None,
        whole: bool = True,
        fixed: bool = False,
    ) -> None:
        self.judge, self.labels, self.design, self.fixed = judge, labels, design, fixed and whole
        self.labelled = ~np.isnan(labels)
        weights = np.ones(len(judge)) if design.weights is None else design.weights
        self._mass = np.ones(len(judge)) if whole else weights
        group = np.zeros(len(judge), dtype=np.intp) if groups is None else groups
        drawn_in = group if design.strata is None else group + design.strata * (group.max(initial=0) + 1)
        self.stratum = _numbered(drawn_in * (MOST_ANSWERS + 1) + _bands(judge, self.labelled, drawn_in))
        if whole and design.strata is None and design.weights is not None:
            self.stratum = _with_unreached(self.stratum, self.labelled, weights)
        self._count = int(self.stratum.max(initial=-1)) + 1
        self.sizes = self.total(self._mass)
        self.answers = self.total(self._mass * judge) / self.sizes
        self.groups = np.zeros(self._count, dtype=np.intp)
        self.groups[self.stratum] = group
        if whole:  # Where every item has a label, none stands for another.
            weights = np.where((self.total(~self.labelled) == 0)[self.stratum], 1.0, weights)
        self._weights = np.where(self.labelled, weights, 0.0)
        totals = self.total(self._weights)
        self.seen = totals > 0
        self.shares = self._weights / np.where(self.seen, totals, 1)[self.stratum]

    @classmethod
    def of_pairs(cls, a: Floats, b: Floats, design: Design) -> tuple["Labelled", bool]:
        """Return labelled items alone, and whether `b` is taken for the judge: the side that the weights follow."""
        weights = np.log(weights_of(design, len(a)))

        def unexplained(values: Floats) -> float:
            band = _numbered(_bands(values, np.ones(len(a), dtype=bool), np.zeros(len(a), dtype=np.intp)))
            return float(((weights - (np.bincount(band, weights) / np.bincount(band))[band]) ** 2).sum())

        swapped = design.is_weighted and unexplained(b) < unexplained(a) - 1e-9
        return cls(b, a, design, whole=False) if swapped else cls(a, b, design, whole=False), swapped

    def with_both_answers(self) -> "Labelled":
        """Give each group a stratum of flagged items and one of others, even if it is empty. Return the same object.

        A judge that flagged nothing here may still flag something in the population.
        """
        have = set(zip(self.groups.tolist(), self.answers.tolist(), strict=True))
        lacking = [(group, answer) for group in np.unique(self.groups).tolist() for answer in (0, 1)]
        for group, answer in (each for each in lacking if each not in have):
            self.groups, self.answers = np.append(self.groups, group), np.append(self.answers, answer)
            self.sizes, self.seen = np.append(self.sizes, 0.0), np.append(self.seen, False)
            self._count += 1
        return self

    @property
    def stands_for(self) -> Floats:
        """How many items each item's label stands for; zero without a label."""
        return self.shares * self.sizes[self.stratum]

    def total(self, values: Floats | Bools) -> Floats:
        """Return the sum of the items' values in each stratum."""
        return np.bincount(self.stratum, values, self._count).astype(float, copy=False)

    def table(self, scores: Floats | None = None, *, guesses: Floats | None = None, graded: bool = False) -> Table:
        """Return the table of counts.

        Args:
            scores: What stands for each label, from 0 to 1. By default the label itself.
            guesses: The rate to give a stratum that has no label. By default the judge's answer. Where that is NaN,
                it is the mean of the other strata.
            graded: See `Table`.
        """
        values = np.where(self.labelled, self.labels if scores is None else scores, 0.0)
        rates = np.clip(self.total(self._weights * values) / np.where(self.seen, self.total(self._weights), 1), 0, 1)
        labels = np.divide(1, self.total(self.shares**2), out=np.zeros(self._count), where=self.seen)
        squares = self.shares * (values - rates[self.stratum]) ** 2
        # Exceptions that fall on the heavier labels make the rate less sure than Kish's number says.
        variances = np.maximum(self.total(squares), labels * self.total(self.shares * squares))
        if not self.seen.all():
            others = np.average(rates, weights=self.sizes * self.seen) if self.seen.any() else 0.5
            guessed = np.nan_to_num(self.answers if guesses is None else guesses, nan=float(others))
            rates = np.where(self.seen, rates, np.clip(guessed, 0, 1))
        return Table(sizes=self.sizes, labels=labels, rates=rates, variances=variances, graded=graded, fixed=self.fixed)

    def estimate(self, statistic: Statistic) -> Estimate:
        """Return a statistic of yes-or-no labels."""
        return self.fit(self.table(), statistic).estimate

    def fit(self, table: Table, statistic: Statistic, scores: Floats | None = None, known: Floats | None = None) -> Fit:
        """Return a statistic of a table of these items, with an interval that allows for their clusters.

        Args:
            table: Made by `table`.
            statistic: A function of it.
            scores: Those that the table was made from.
            known: Each item's share of the error that the judge's value explains within its stratum, if any.
        """
        n, nothing = int(self.labelled.sum()), np.zeros(len(self.labels))
        if not n:
            return Fit(Estimate.because(NO_LABELS, n=0), nothing)
        value = float(table.value(statistic))
        if not np.isfinite(value):
            return Fit(replace(table.estimate(statistic), n=n), nothing)
        if self.fixed and self.labelled.all():
            return Fit(exact(float(np.clip(value, *statistic.bounds)), n), nothing)
        if self.clusters < 2:
            return Fit(single_cluster(value, n, self.design), nothing)
        errors = np.where(self.labelled, (self.labels if scores is None else scores) - table.rates[self.stratum], 0.0)
        within = table.gradient(statistic)[self.stratum] * self.shares * errors
        between = nothing
        if not self.fixed:
            between = table.per_item(statistic)[self.stratum] * self._mass + (0.0 if known is None else known)
        estimate = table.estimate(statistic, self._dependence(table, within, between))
        return Fit(replace(estimate, n=n, warning=self._warning()), between + within)

    @cached_property
    def clusters(self) -> int:
        """The number of independently sampled things that hold a label."""
        return int(np.count_nonzero(cluster_totals(self.labelled.astype(float), self.design)))

    def _warning(self) -> str | None:
        if unseen := round(float(self.sizes[~self.seen].sum())):
            return (
                f"No label fell among {unseen:,} items that the instrument answered alike or failed on, "
                "so the interval allows for any labels there."
            )
        return few_clusters(self.clusters, self.design)

    def _dependence(self, table: Table, within: Floats, between: Floats) -> Dependence:
        item, totals = float(self._mass.min()), cluster_totals(between, self.design)
        skew = float((totals**3).sum() / max(totals @ totals, ROUNDING**2))
        if self.design.codes is None:
            return Dependence(between=float(between @ between), item=item, skew=skew)
        variance, effect = variance_of_sum(between, self.design), 1.0
        if (alone := float(within @ within)) > 1e-14:
            together = variance_of_sum(between + within, self.design) - variance
            most = float(cluster_totals(self.labelled.astype(float), self.design).max())
            effect = float(np.clip(together / alone, 1, most)) * self.clusters / (self.clusters - 1)
        # A few exceptions cannot show whether they come in clusters, so they are taken to be as alike as the answers.
        exceptions = table.labels * np.asarray(table.variances)
        alike = 1 + self._likeness * (self._labels_a_cluster - 1)
        effects = np.maximum(effect, effect + (alike - effect) / (1 + exceptions / alike))
        sizes = cluster_totals(np.ones(len(within)), self.design)
        item *= 1 + self._likeness * (float(sizes @ sizes / sizes.sum()) - 1)
        return Dependence(effects=effects, between=variance, item=item, df=self.clusters - 1, skew=skew)

    @cached_property
    def _labels_a_cluster(self) -> Floats:
        """Each stratum's design effect if the labels in a cluster were all the same."""
        assert self.design.codes is not None
        held = self.labelled
        cells, cell = np.unique(self.design.codes[held] * self._count + self.stratum[held], return_inverse=True)
        together = np.bincount(cells % self._count, np.bincount(cell, self.shares[held]) ** 2, self._count)
        return np.divide(together, self.total(self.shares**2), out=np.ones(self._count), where=self.seen)

    @cached_property
    def _likeness(self) -> float:
        """The intraclass correlation of the judge's answers or of the labels, whichever is higher; 1 if unknown."""
        known = [intraclass(values, self.design) for values in (self.judge, self.labels)]
        return max((each for each in known if each is not None), default=1.0)


def seen_range(*values: Floats) -> Span:
    """Return the lowest and the highest of some values, of which at least one is not NaN."""
    every = np.concatenate(values)
    return float(np.nanmin(every)), float(np.nanmax(every))


def _numbered(keys: Ints) -> Ints:
    """Number some small integers from zero, without gaps."""
    return (np.cumsum(np.bincount(keys) > 0) - 1)[keys]


def _bands(judge: Floats, labelled: Bools, within: Ints) -> Ints:
    """Return each item's band: its answer, or a stretch of a numeric scale. Failures have the last."""
    answered = ~np.isnan(judge)
    answers, band = np.unique(judge[answered]), np.full(len(judge), MOST_ANSWERS)
    if len(answers) <= MOST_ANSWERS:
        band[answered] = np.searchsorted(answers, judge[answered])
        return band
    for part in np.unique(within):
        if (held := answered & (within == part)).any():
            band[held] = _stretches(judge[held], labelled[held])
    return band


def _stretches(values: Floats, labelled: Bools) -> Ints:
    """Cut the values' range into up to five equal stretches, alike from either end. Thin outer ones are joined up."""
    low, high, labels = values.min(), values.max(), labelled.sum()
    side = 2 if labels >= 200 else 1 if labels >= 30 else 0
    offset = np.round((values - (low + high) / 2) / ((high - low) or 1.0) * (2 * side + 1), 9)
    band = (np.sign(offset) * np.ceil(np.abs(offset) - 0.5)).astype(np.intp) + side
    enough = np.flatnonzero(np.bincount(band[labelled], minlength=2 * side + 1) >= 3)
    return np.clip(band, enough[0], enough[-1]) if len(enough) else np.zeros(len(band), dtype=np.intp)


def _with_unreached(stratum: Ints, labelled: Bools, weights: Floats) -> Ints:
    """Set apart the items that a stratum's labels plainly do not stand for, where the draw's strata are not known.

    If a judge was revised after the draw, its new flags may lie among items that were seldom drawn. The weights of
    the labelled flags then add up to too few.
    """
    stratum, heaviest = stratum.copy(), weights[labelled].max(initial=0)
    for each in range(int(stratum.max(initial=-1)) + 1):
        members = stratum == each
        held = weights[members & labelled]
        if len(held) and 2 * held.max() < heaviest:
            lacking = members.sum() - held.sum()
            if lacking > 2 * sqrt(max(float(held @ (held - 1)), 1.0)):
                stratum[np.flatnonzero(members & ~labelled)[: round(lacking)]] = stratum.max() + 1
    return stratum
