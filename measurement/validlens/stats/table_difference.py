"""How much better one judge agrees with the labels than another, from a table that crosses their answers.

The two coefficients rest on the same labels and err together, so their difference is known far better than either.
What is left to learn lies mostly in the strata where the judges part. A judge's failure is read as the worst answer
that it could have given, so that nothing is gained by failing on hard items.
"""

import numpy as np

from validlens.stats.disagreement import Disagreement
from validlens.stats.estimate import Estimate, Floats
from validlens.stats.labelled import Labelled
from validlens.stats.table import Statistic
from validlens.stats.table_agreement import ONE_CLASS
from validlens.stats.table_statistics import Flags

_DIFFERENCE = (-2.0, 2.0)
_WRONG = (1, 0)


def yes_or_no_gain(sample: Labelled, others: Floats) -> Estimate:
    """Return another judge's kappa less that of the sample's own.

    Args:
        sample: The items, in groups by the other judge's answer.
        others: Its answer in each group, NaN where it failed.
    """
    sample = sample.with_both_answers()
    own, other = (Flags(answers, failures=_WRONG).kappa() for answers in (sample.answers, others[sample.groups]))
    return sample.estimate(other - own)


def graded_gain(sample: Labelled, first: Floats, second: Floats, labels: Floats, kind: Disagreement) -> Estimate:
    """Return the second judge's kappa or concordance less the first's.

    As for one judge, each label is scored from 0, the worst for the difference that could befall its stratum, to 1.
    On an ordered scale an unseen label may be as far from the judges' answers as the furthest that was seen, and at
    least one step further than the nearest.

    Args:
        sample: The items, in strata by how the judges' answers differ.
        first: One judge's row for each item, NaN where it failed.
        second: The other's.
        labels: The reference's, NaN where there is none.
        kind: How rows disagree.
    """
    held = sample.labelled
    weights = sample.stands_for[held]
    weights, value = weights / weights.sum(), 0.0
    seen, possible = np.zeros(int(held.sum())), np.zeros((len(kind.possible), len(held)))
    for sign, answers in ((-1, first), (1, second)):
        ours, theirs = kind.at_worst(answers[held], labels[held]), labels[held]
        means = weights @ ours, weights @ theirs
        observed, chance = float(weights @ kind.between(ours, theirs)), float(kind.between(*means))
        if chance < 1e-12:
            return Estimate.because(ONE_CLASS, n=len(weights))
        value -= sign * observed / chance
        seen += sign * _influence(kind, ours, theirs, means, observed)
        for place, label in enumerate(kind.possible):
            possible[place] += sign * _influence(kind, kind.at_worst(answers, label), label, means, observed)

    if kind.step is not None:
        middle = (first + second) / 2
        away = kind.possible @ kind.matrix @ middle.T
        furthest = np.nan_to_num(kind.between(middle[held], labels[held])).max()
        possible[away > np.maximum(furthest, away.min(axis=0) + 2 * kind.step)] = np.nan
    floor, ceiling = np.full(len(sample.sizes), np.inf), np.full(len(sample.sizes), -np.inf)
    stratum, scores = sample.stratum[held], np.zeros(len(held))
    for ends, outermost in ((floor, np.fmin), (ceiling, np.fmax)):
        outermost.at(ends, sample.stratum, outermost.reduce(possible))
        outermost.at(ends, stratum, seen)
    span = np.maximum(ceiling - floor, 1e-12)
    scores[held] = np.clip((seen - floor[stratum]) / span[stratum], 0, 1)

    def difference(sizes: Floats, rates: Floats) -> Floats:
        return np.asarray(value + (sizes * (floor + span * rates)).sum(axis=-1) / sizes.sum(axis=-1))

    table = sample.table(scores, guesses=-floor / span, graded=kind.step is not None)
    return sample.fit(table, Statistic(difference, _DIFFERENCE), scores).estimate


def _influence(
    kind: Disagreement, answers: Floats, labels: Floats, means: tuple[Floats, Floats], observed: float
) -> Floats:
    """Return how fast the coefficient grows with the share of items that have each answer and label."""
    chance = float(kind.between(*means))
    by_chance = kind.between(answers, means[1]) + kind.between(means[0], labels) - chance
    return (observed / chance * by_chance - kind.between(answers, labels)) / chance
