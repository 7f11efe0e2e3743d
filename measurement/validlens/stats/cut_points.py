"""The cut points on a graded score that agree best with some labels."""

import numpy as np

from validlens.stats.estimate import Floats, Ints

_MOST_STEPS = 50


def best_cut_points(grades: Floats, labels: Floats, weights: Floats) -> tuple[float, ...]:
    """Return the cut points that give the highest kappa, quadratically weighted if there are more than two options.

    Kappa is one less a ratio of two sums over the items, so Dinkelbach's iteration finds its maximum exactly, each
    step by dynamic programming over the sorted grades. A point is a short decimal near the middle of its gap.

    Args:
        grades: Each item's score. There must be at least one, and none is NaN.
        labels: Each item's share in each option, from low to high, shaped (items, options).
        weights: How many items each one stands for.
    """
    distinct, level = np.unique(grades, return_inverse=True)
    places = np.arange(labels.shape[1], dtype=float)
    observed = np.zeros((len(distinct), len(places)))
    np.add.at(observed, level, weights[:, None] * (labels @ np.subtract.outer(places, places) ** 2))
    by_chance = np.outer(np.bincount(level, weights), observed.sum(axis=0) / weights.sum())
    ratio, starts = 1.0, _cheapest(observed)
    for _ in range(_MOST_STEPS):
        tried = _cheapest(observed - ratio * by_chance)
        cells = np.arange(len(distinct)), np.searchsorted(tried, np.arange(len(distinct)), side="right")
        if observed[cells].sum() >= (ratio - 1e-12) * by_chance[cells].sum():
            break
        ratio, starts = observed[cells].sum() / by_chance[cells].sum(), tried
    margin = float(np.ptp(distinct)) / 4 or 1.0
    ends = np.concatenate([[distinct[0] - margin], distinct, [distinct[-1] + margin]])
    return tuple(_short_decimal(ends[start], ends[start + 1]) for start in starts)


def _cheapest(costs: Floats) -> Ints:
    """Return the row at which each option but the first begins, so that the costs, (rows, options), sum to least."""
    sums = np.vstack([np.zeros(costs.shape[1]), costs.cumsum(axis=0)])
    best, leads = sums[:, 0], []
    for option in range(1, costs.shape[1]):
        leads.append(best - sums[:, option])
        best = sums[:, option] + np.minimum.accumulate(leads[-1])
    starts = [len(costs)]
    for lead in reversed(leads):
        starts.append(int(lead[: starts[-1] + 1].argmin()))
    return np.array(starts[:0:-1], dtype=np.intp)


def _short_decimal(low: float, high: float) -> float:
    """Return the number with the fewest digits in the middle half of a gap."""
    middle = (low + high) / 2
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next((each for each in rounded if low < each and abs(each - middle) <= (high - low) / 4), float(high))
