"""The missing ratings that would make raters, or repeats, agree most and least."""

import numpy as np

from validlens.instruments.scales import Categorical
from validlens.stats.estimate import Floats, Ints
from validlens.stats.ranks import mass_below
from validlens.validity.core.answers import Scores

_GRID = 41
_SWEEPS = 3


def extreme_ratings(ratings: Scores, units: Ints) -> list[Floats]:
    """Return the ratings with the missing ones chosen to lower alpha most, and to raise it most. Empty if none is.

    Alpha is one less the disagreement within units over that expected by chance. Each missing rating in turn takes the
    value that moves this ratio furthest, given all the others, and the turns are repeated so that they can settle.
    """
    if not ratings.missing.any():
        return []
    options = _options(ratings)
    return [_pushed(ratings, units, options, sign) for sign in (1, -1)]


def _options(ratings: Scores) -> Floats:
    if isinstance(ratings.scale, Categorical):
        return ratings.scale.codes
    return np.linspace(*ratings.extremes, _GRID)


def _pushed(ratings: Scores, units: Ints, options: Floats, sign: int) -> Floats:
    values, seen = ratings.values.copy(), ratings.values[ratings.known]
    if not len(seen):
        seen = options
    gaps = np.flatnonzero(ratings.missing)
    gaps = gaps[np.argsort(units[gaps], kind="stable")]
    open_units, first, unit_of = np.unique(units[gaps], return_index=True, return_inverse=True)
    turn = np.arange(len(gaps)) - first[unit_of]
    partners = np.maximum(np.bincount(units[ratings.asked])[open_units] - 1, 1)[:, None]

    distinct, counts = np.unique(seen, return_counts=True)
    by_chance = counts @ _distances(ratings, seen, distinct, options) / len(seen)
    between = _distances(ratings, seen, options, options)
    # Each open unit's total distance from its ratings to each option.
    beside = ratings.known & np.isin(units, open_units)
    pull = np.zeros((len(open_units), len(options)))
    np.add.at(pull, np.searchsorted(open_units, units[beside]), _distances(ratings, seen, values[beside], options))

    # Disagreement within the unit comes first. That expected by chance parts the options that are otherwise equal.
    chosen = np.full(len(gaps), -1)
    for _ in range(_SWEEPS):
        for now in (np.flatnonzero(turn == each) for each in range(int(turn.max()) + 1)):
            rows = unit_of[now]
            pull[rows] -= np.where(chosen[now, None] < 0, 0, between[chosen[now]])
            chosen[now] = (sign * (pull[rows] / partners[rows] - 1e-6 * by_chance)).argmax(axis=1)
            pull[rows] += between[chosen[now]]
    values[gaps] = options[chosen]
    return values


def _distances(ratings: Scores, seen: Floats, values: Floats, options: Floats) -> Floats:
    """Return Krippendorff's distance from each value (row) to each option (column)."""
    level, a, b = ratings.scale.level, values[:, None], options
    if level == "nominal":
        return np.asarray(a != b, dtype=float)
    if level == "ratio":
        return ((a - b) / np.where(a + b > 0, a + b, 1)) ** 2
    if level == "ordinal":
        points = np.r_[options, seen]
        ranks = mass_below(points, np.ones(len(points)))
        order = np.argsort(points)
        a, b = (np.interp(each, points[order], ranks[order]) for each in (a, b))
    return np.asarray((a - b) ** 2)
