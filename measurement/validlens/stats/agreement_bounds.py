"""The lowest and the highest kappa or concordance that unknown answers could give.

Each is one less the observed disagreement over that expected by chance. Both of those are linear in one side's unknown
answers, so Dinkelbach's (1967) method finds the extreme of their ratio exactly. Where both sides have unknown answers,
the chance disagreement between those two sets is taken at its own extreme, so the result may lie beyond the true one.
"""

import numpy as np

from validlens.stats.disagreement import Disagreement, powers
from validlens.stats.estimate import Floats
from validlens.stats.intervals import Span

_STEPS = 21
"""How many evenly spaced values an unknown number may take."""


def extreme_kappa(answers: Floats, labels: Floats, weights: Floats, *, ordered: bool, lowest: bool) -> float:
    """Return the lowest kappa, or the highest.

    Args:
        answers: Each item's share in each option, shaped (items, options). A row of NaN is unknown.
        labels: The same for the other side.
        weights: How many items each stands for.
        ordered: Whether kappa is weighted quadratically.
        lowest: Which extreme to return.
    """
    kind = Disagreement.of_options(answers.shape[1], ordered=ordered)
    return _extreme(answers, labels, weights, kind.matrix, kind.possible, lowest)


def extreme_concordance(answers: Floats, labels: Floats, weights: Floats, ends: Span, *, lowest: bool) -> float:
    """Return the lowest concordance, or the highest, with each NaN somewhere between two ends."""

    def rows(values: Floats) -> Floats:
        return powers((values - ends[0]) / ((ends[1] - ends[0]) or 1.0))

    squared_gap = Disagreement.of_numbers().matrix
    return _extreme(rows(answers), rows(labels), weights, squared_gap, rows(np.linspace(*ends, _STEPS)), lowest)


def _extreme(ours: Floats, theirs: Floats, weights: Floats, distance: Floats, options: Floats, lowest: bool) -> float:
    """Two rows disagree by `one @ distance @ other`, which is symmetric. An unknown row is one of the `options`."""
    weights, sign = weights / weights.sum(), 1 if lowest else -1
    no_ours, no_theirs = np.isnan(ours[:, 0]), np.isnan(theirs[:, 0])
    ours, theirs = np.where(no_ours[:, None], 0.0, ours), np.where(no_theirs[:, None], 0.0, theirs)
    reach = distance @ options.T
    between, as_ours, as_theirs = options @ reach, weights @ theirs @ reach, weights @ ours @ reach
    known_observed = weights @ ((ours @ distance) * theirs).sum(axis=1)
    known_chance = weights @ ours @ distance @ (weights @ theirs)
    if not lowest:
        known_chance += weights[no_ours].sum() * weights[no_theirs].sum() * between.max()
    only_ours, only_theirs, neither = no_ours & ~no_theirs, no_theirs & ~no_ours, no_ours & no_theirs
    # For each kind of gap: its items' weights, and what each way of filling one adds to the two disagreements.
    gaps = [
        (weights[only_ours], theirs[only_ours] @ reach, as_ours),
        (weights[only_theirs], ours[only_theirs] @ reach, as_theirs),
        (weights[neither].sum(keepdims=True), between.reshape(1, -1), np.add.outer(as_ours, as_theirs).ravel()),
    ]

    def improved(ratio: float) -> float:
        observed, chance = known_observed, known_chance
        for weight, adds_observed, adds_chance in gaps:
            best = (sign * (adds_observed - ratio * adds_chance)).argmax(axis=1)
            observed += weight @ adds_observed[np.arange(len(best)), best]
            chance += weight @ adds_chance[best]
        if chance < 1e-12:  # Nothing varies, so nothing holds the coefficient in.
            return 2.0 if lowest else 0.0
        return min(float(observed / chance), 2.0)

    ratio = improved(0.0)
    while sign * ((further := improved(ratio)) - ratio) > 1e-13:
        ratio = further
    return 1 - ratio
