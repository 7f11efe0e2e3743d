"""Kappa and concordance, from the stratified table.

Both are one less the mean disagreement over that expected by chance, and both of those are means over the items. So
on more than two options each label is scored from 0, the worst that could befall its stratum, to 1, the best, and the
coefficient becomes a function of the strata's rates, as it is for yes and no.
"""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from validlens.stats.estimate import Estimate, Floats
from validlens.stats.intervals import CORRELATION, Span, clip, wilson
from validlens.stats.labelled import NO_LABELS, Labelled, seen_range
from validlens.stats.table import Statistic
from validlens.stats.table_statistics import Flags

Weighting = Literal["linear", "quadratic"] | None

ONE_CLASS = "every rating is the same, so agreement cannot be told apart from chance"


class _Terms(NamedTuple):
    """For pairs of an answer and a label: their disagreement, and the sum of each one's with all of the other side."""

    observed: Floats
    chance: Floats


def table_kappa(
    sample: Labelled,
    answers: Floats,
    labels: Floats,
    weighting: Weighting,
    *,
    yes_or_no: bool,
    failures: Span | None = None,
) -> Estimate:
    """Return Cohen's kappa.

    Args:
        sample: The items.
        answers: Each item's share in each of the judge's options, shaped (items, options). NaN if it is unknown,
            which a labelled item's is not.
        labels: The same for the reference.
        weighting: How a disagreement grows with the distance between ordered options.
        yes_or_no: Whether the sample's answers and labels are themselves shares of yes.
        failures: If so, how `Flags` is to read the judge's failures.
    """
    if not sample.labelled.any():
        return Estimate.because(NO_LABELS, n=0)
    given = [np.flatnonzero(side[sample.labelled].any(axis=0)) for side in (answers, labels)]
    if len(np.union1d(*given)) == 1:
        return Estimate.because(ONE_CLASS, n=int(sample.labelled.sum()))
    if yes_or_no:
        estimate = sample.estimate(Flags(sample.with_both_answers().answers, failures=failures).kappa())
    else:
        estimate = _kappa_of_options(sample, answers, labels, weighting)
    if min(map(len, given)) > 1:
        return estimate
    return replace(_with_other_answers(estimate, sample), warning="One side gave every labelled item the same answer.")


def _with_other_answers(estimate: Estimate, sample: Labelled) -> Estimate:
    """Widen an interval for the answers that a side which never varied might give to other items."""
    limits, value = estimate.limits, estimate.value
    if limits is None or value is None or sample.fixed:
        return estimate

    def wider(level: float) -> Span:
        (low, high), margin = limits(level), 2 * wilson(0, sample.clusters, level)[1]
        return clip(min(low, value - margin), max(high, value + margin), CORRELATION)

    return replace(estimate, limits=wider)


def _kappa_of_options(sample: Labelled, answers: Floats, labels: Floats, weighting: Weighting) -> Estimate:
    places = np.arange(answers.shape[1], dtype=float)
    steps = np.abs(np.subtract.outer(places, places))
    distance = {None: np.sign(steps), "linear": steps, "quadratic": steps**2}[weighting]
    ours, theirs, weights = answers[sample.labelled], labels[sample.labelled], _weights(sample)
    of_answer, of_label = distance @ (weights @ theirs), (weights @ ours) @ distance
    seen = _Terms(((ours @ distance) * theirs).sum(axis=1), ours @ of_answer + theirs @ of_label)
    given = np.column_stack([sample.total(np.nan_to_num(column, nan=1.0)) > 0 for column in answers.T])
    possible = np.where(given, 1.0, np.nan).repeat(len(places), axis=1)
    pairs = _Terms(possible * distance.ravel(), possible * np.add.outer(of_answer, of_label).ravel())
    return _beyond_chance(sample, seen, pairs)


def table_concordance(sample: Labelled, answers: Floats, labels: Floats, *, bounded: bool) -> Estimate:
    """Return Lin's concordance.

    Args:
        sample: The items.
        answers: The judge's number for each item. NaN if it is unknown, which a labelled item's is not.
        labels: The reference's.
        bounded: Whether the scale has ends. If so, an unseen label may be any value that either side gave. If not,
            it may be as far from its answer as the furthest that was seen.
    """
    if not sample.labelled.any():
        return Estimate.because(NO_LABELS, n=0)
    low, high = seen_range(answers, labels)
    answers, labels = ((values - low) / ((high - low) or 1.0) for values in (answers, labels))
    ours, theirs, weights = answers[sample.labelled], labels[sample.labelled], _weights(sample)

    def terms(a: Floats, b: Floats) -> _Terms:
        return _Terms((a - b) ** 2, _mean_square(a, theirs, weights) + _mean_square(b, ours, weights))

    reach = 1.0 if bounded else float(np.abs(ours - theirs).max()) or 1.0
    ends = np.array([_range(answers[sample.stratum == each]) for each in range(len(sample.sizes))]).repeat(9, axis=1)
    others = np.clip(ends + reach * np.tile(np.linspace(-1, 1, 9), 2), 0, 1)
    estimate = _beyond_chance(sample, terms(ours, theirs), terms(ends, others))
    return estimate if np.ptp(ours) else _with_other_answers(estimate, sample)


def _beyond_chance(sample: Labelled, seen: _Terms, possible: _Terms) -> Estimate:
    """Return the coefficient, from the terms of the labelled items and of the pairs that each stratum could hold."""
    weights, held, stratum = _weights(sample), sample.labelled, sample.stratum[sample.labelled]
    observed, chance = float(weights @ seen.observed), float(weights @ seen.chance) / 2
    if chance < 1e-12:
        return Estimate.because(ONE_CLASS, n=len(weights))

    def gain(terms: _Terms) -> Floats:
        return observed / chance * (terms.chance - chance) - terms.observed

    rows, gains = np.arange(len(sample.sizes)), gain(possible)
    worst, best = np.nanargmin(gains, axis=1), np.nanargmax(gains, axis=1)
    floor, span = gains[rows, worst], np.maximum(gains[rows, best] - gains[rows, worst], 1e-12)
    scores = np.zeros(len(held))
    scores[held] = np.clip((gain(seen) - floor[stratum]) / span[stratum], 0, 1)
    table = sample.table(scores, guesses=-floor / span)

    def mean_of(items: Floats, pairs: Floats, overall: float) -> Statistic:
        means = np.where(sample.seen, np.bincount(stratum, sample.shares[held] * items, len(rows)), overall)
        slopes = pairs[rows, best] - pairs[rows, worst]
        return Statistic(
            lambda sizes, rates: (sizes * (means + slopes * (rates - table.rates))).sum(axis=-1) / sizes.sum(axis=-1)
        )

    above = mean_of(seen.observed, possible.observed, observed)
    below = mean_of(seen.chance, possible.chance, 2 * chance)

    def coefficient(sizes: Floats, rates: Floats) -> Floats:
        expected = below.of(sizes, rates) - chance
        return 1 - above.of(sizes, rates) / np.where(expected > 0, expected, np.nan)

    return sample.fit(table, Statistic(coefficient, CORRELATION), scores).estimate


def _weights(sample: Labelled) -> Floats:
    """Return the share of the items that each labelled one stands for."""
    weights = sample.stands_for[sample.labelled]
    return np.asarray(weights / weights.sum())


def _mean_square(points: Floats, values: Floats, weights: Floats) -> Floats:
    """Return each point's mean squared distance from some weighted values."""
    centre = float(weights @ values)
    return (points - centre) ** 2 + float(weights @ (values - centre) ** 2)


def _range(answers: Floats) -> Span:
    return (0.0, 1.0) if np.isnan(answers).any() else (answers.min(), answers.max())
