"""What the reference would have measured on every item, from a judge's answers and a random sample of labels.

The judge only sorts the items; the labels set the level. A poor judge therefore widens the interval but does not
bias it, provided that each item's chance of being labelled is known.
"""

from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from validlens.stats.arrays import FLAGS, NUMBERS_OR_NAN, checked
from validlens.stats.estimate import SIMPLE, Design, Estimate, Floats
from validlens.stats.intervals import (
    UNBOUNDED,
    Span,
    cluster_totals,
    exact,
    normal_quantile,
    rescaled,
    unanimous,
    within,
)
from validlens.stats.labelled import NO_LABELS, Fit, Labelled, seen_range
from validlens.stats.means import ONE_GROUP, are_votes, mean, mover_difference
from validlens.stats.table import Table
from validlens.stats.table_statistics import SHARE, Flags, excess_score, rate


@checked(judge=NUMBERS_OR_NAN, labels=NUMBERS_OR_NAN)
def corrected_mean(
    judge: ArrayLike, labels: ArrayLike, design: Design = SIMPLE, *, bounds: Span | None = None
) -> Estimate:
    """Return the mean label of the population, corrected for the judge's errors.

    The items are stratified by the judge's answer, or by bands of its score. Those on which it failed are a stratum
    of their own, and the interval allows for the worst in any stratum that has no label.

    Args:
        judge: The judge's value for every item, NaN where it failed.
        labels: The reference's value for every item, NaN where it was not asked. A tie of yes and no is one half.
        design: The clusters of every item. Its weights are one over the chance of being labelled, and are read
            at the labelled items only. If the labels were drawn by another judge's answers, give those as strata.
        bounds: The ends of the labels' scale. By default (0, 1) for zeros, halves and ones, and otherwise none.
    """
    judge, labels = np.asarray(judge, dtype=float), np.asarray(labels, dtype=float)
    return fit_mean(judge, labels, design, bounds or _natural_bounds(labels)).estimate


@checked(judge=NUMBERS_OR_NAN, labels=NUMBERS_OR_NAN, first=FLAGS)
def corrected_difference(
    judge: ArrayLike, labels: ArrayLike, first: ArrayLike, design: Design = SIMPLE, *, bounds: Span | None = None
) -> Estimate:
    """Return the corrected mean where `first` holds, less the corrected mean elsewhere.

    Each side is corrected with its own labels, because a judge may err differently on each. Clusters may span
    both, as when two systems answer the same prompts. The other arguments are those of `corrected_mean`.
    """
    judge, labels = np.asarray(judge, dtype=float), np.asarray(labels, dtype=float)
    first = np.asarray(first, dtype=bool)
    if first.all() or not first.any():
        return Estimate.because(ONE_GROUP, n=len(first))
    estimates, errors = [], []
    for side in (first, ~first):
        fit = fit_mean(judge[side], labels[side], design.subset(side), bounds or _natural_bounds(labels))
        influence = np.zeros(len(first))
        influence[side] = fit.influence
        estimates.append(fit.estimate)
        errors.append(cluster_totals(influence, design))
    return difference_of(estimates[0], estimates[1], covariance=float(errors[0] @ errors[1]))


def difference_of(one: Estimate, other: Estimate, *, covariance: float) -> Estimate:
    """Return one corrected mean less another, given the covariance that their shared clusters show."""
    # Only the error seen in the sample is known to be shared, not the part of each margin kept for unseen errors.
    spread = _implied_error(one) * _implied_error(other) if covariance else 0.0
    correlation = float(np.clip(covariance / spread, -1, 0.95)) if spread else 0.0
    return mover_difference(one, other, correlation=correlation, n=one.n + other.n, method=f"{one.method}, MOVER")


def fit_mean(judge: Floats, labels: Floats, design: Design, bounds: Span, *, fixed: bool = False) -> Fit:
    """Return `corrected_mean` with each item's share of its error. With `fixed` the target is these very items."""
    n, labelled = len(labels), ~np.isnan(labels)
    if not labelled.any():
        return Fit(Estimate.because(NO_LABELS, n=n), np.zeros(n))
    if labelled.all() and fixed:
        return Fit(exact(float(labels.mean()), n), np.zeros(n))
    if labelled.all():
        return Fit(mean(labels, replace(design, weights=None), bounds=bounds), (labels - labels.mean()) / n)
    sample = Labelled(judge, labels, design, fixed=fixed)
    if bounds == SHARE and are_votes(labels[labelled]):
        fit = sample.fit(sample.table(), rate())
    else:
        fit = _mean_of_scores(sample, bounds)
    limits = fit.estimate.limits
    return Fit(replace(fit.estimate, n=n, limits=limits and cache(limits)), fit.influence)


def judge_less_labels(sample: Labelled, bounds: Span) -> Estimate:
    """Return the judge's mean less the corrected mean, for a judge that answered every item of the sample."""
    labels = sample.labels[sample.labelled]
    if not len(labels):
        return Estimate.because(NO_LABELS, n=0)
    if bounds == SHARE and are_votes(labels) and are_votes(sample.judge):
        return sample.estimate(Flags(sample.with_both_answers().answers).excess())
    low, high = _ends(sample, bounds)
    if low == high:
        return unanimous(0.0, len(labels), sample.clusters, reach=None, bounds=UNBOUNDED)
    span, answers = high - low, (sample.answers - low) / (high - low)
    scores = (sample.labels - sample.judge) / span + answers[sample.stratum]
    table = sample.table(scores, guesses=answers, graded=True)
    return rescaled(sample.fit(table, excess_score(answers), scores).estimate, span)


def rates_behind(sample: Labelled, bounds: Span) -> tuple[Floats, float]:
    """Return the strata's rates, which `fit_mean` averages by size, and the slope of labels on the judge's score."""
    if bounds == SHARE and are_votes(sample.labels[sample.labelled]):
        return sample.table().rates, 0.0
    low, high = _ends(sample, bounds)
    if low == high:
        return np.full(len(sample.sizes), low), 0.0
    table, _, slope, _ = _regressed(sample, low, high - low)
    return low + (high - low) * table.rates, slope


def _mean_of_scores(sample: Labelled, bounds: Span) -> Fit:
    low, high = _ends(sample, bounds)
    if low == high:
        n = int(sample.labelled.sum())
        return Fit(unanimous(low, n, sample.clusters, reach=None, bounds=bounds), np.zeros(len(sample.labels)))
    span = high - low
    table, scores, slope, offset = _regressed(sample, low, span)
    statistic = replace(rate(), bounds=((bounds[0] - low) / span, (bounds[1] - low) / span))
    fit = sample.fit(table, statistic, scores, known=slope * offset / len(scores))
    return Fit(within(rescaled(fit.estimate, span, low), bounds), span * fit.influence)


def _regressed(sample: Labelled, low: float, span: float) -> tuple[Table, Floats, float, Floats]:
    """Within a band of the judge's scores, take out of each label the part that the score predicts.

    Return the table, what is left of each label, the slope, and each score's distance from its band's mean.
    """
    stratum = sample.stratum
    labels = np.where(sample.labelled, (sample.labels - low) / span, 0.0)
    offset = np.nan_to_num(np.round((sample.judge - sample.answers[stratum]) / span, 12))
    x, y = (values - sample.total(sample.shares * values)[stratum] for values in (offset, labels))
    weights = sample.stands_for
    spread = float(weights @ x**2)
    slope = float(np.clip(weights @ (x * y) / spread, 0, 1)) if spread > 1e-20 else 0.0
    scores = labels - slope * offset
    return sample.table(scores, guesses=(sample.answers - low) / span, graded=True), scores, slope, offset


def _ends(sample: Labelled, bounds: Span) -> Span:
    """Return the ends of the scale. Where it has none, the furthest label or answer stands in."""
    low, high = seen_range(sample.labels, sample.judge)
    return bounds[0] if np.isfinite(bounds[0]) else low, bounds[1] if np.isfinite(bounds[1]) else high


def _implied_error(estimate: Estimate) -> float:
    low, high = estimate.interval(0.95) or (0.0, 0.0)
    return (high - low) / 2 / normal_quantile(0.95)


def _natural_bounds(labels: Floats) -> Span:
    return SHARE if are_votes(labels[~np.isnan(labels)]) else UNBOUNDED
