"""How to spend a budget of labels: the width to expect, the best split, and the draw itself."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from validlens.stats.estimate import Bools, Floats, Ints
from validlens.stats.intervals import normal_quantile

LEAST_IN_A_STRATUM = 2


def rates_by_flag(prevalence: float, sensitivity: float, specificity: float) -> tuple[float, float, float]:
    """Return the share of items that a judge flags, and the prevalence among flagged and among unflagged items."""
    flagged = prevalence * sensitivity + (1 - prevalence) * (1 - specificity)
    return flagged, prevalence * sensitivity / flagged, prevalence * (1 - sensitivity) / (1 - flagged)


def expected_width(shares: ArrayLike, rates: ArrayLike, labels: ArrayLike, items: int, level: float = 0.95) -> float:
    """Return the mean width of the stratified Wilson interval, over every outcome of the labelling.

    Args:
        shares: Each stratum's share of the items. With one stratum this is Wilson's interval on the labels alone.
        rates: The prevalence in each stratum.
        labels: The number of labels in each stratum, at least one.
        items: The number of items that the judge reads.
        level: The interval's level.
    """
    shares, rates, z = np.asarray(shares, dtype=float), np.asarray(rates, dtype=float), normal_quantile(level)
    chance, value, square, below, above = np.ones(1), np.zeros(1), np.zeros(1), np.zeros(1), np.zeros(1)
    for share, rate, n in zip(shares, rates, np.asarray(labels), strict=True):
        seen, likelihood = _likely_shares(int(n), rate)
        centre = (seen + z * z / (2 * n)) / (1 + z * z / n)
        margin = z * np.sqrt(seen * (1 - seen) / n + z * z / (4 * n * n)) / (1 + z * z / n)
        chance = np.outer(chance, likelihood).ravel()
        value, square, below, above = (
            np.add.outer(so_far, term).ravel()
            for so_far, term in (
                (value, share * seen),
                (square, share * seen**2),
                (below, (share * (seen - centre + margin)) ** 2),
                (above, (share * (centre + margin - seen)) ** 2),
            )
        )
    between = z * z * np.maximum(square - value**2, 0) / items
    width = np.minimum(value + np.sqrt(above + between), 1) - np.maximum(value - np.sqrt(below + between), 0)
    return float(chance @ width / chance.sum())


def best_split(flagged: float, rates: tuple[float, float], budget: int, items: int) -> int:
    """Return how many of the labels to spend on flagged items, for the narrowest expected interval.

    Args:
        flagged: The share of items that the judge flags.
        rates: The prevalence among flagged items and among unflagged items.
        budget: The number of labels, from two up to the number of items.
        items: The number of items.
    """
    available = int(np.clip(round(flagged * items), 1, items - 1))
    fewest, most = max(1, budget - (items - available)), min(available, budget - 1)
    splits = np.unique(np.linspace(fewest, most, 50).round().astype(int))
    return int(min(splits, key=lambda n: expected_width([flagged, 1 - flagged], rates, [n, budget - n], items)))


def allocate(sizes: ArrayLike, priorities: ArrayLike, budget: int) -> Ints:
    """Share a budget among strata in proportion to their priorities, as far as their sizes allow.

    Every stratum gets two labels, or all its items if it has fewer, so that every item has a chance. The budget
    must cover that. A budget beyond the number of items labels them all.
    """
    sizes, priorities = np.asarray(sizes, dtype=np.intp), np.asarray(priorities, dtype=float)
    if budget >= sizes.sum():
        return sizes
    least = np.minimum(sizes, LEAST_IN_A_STRATUM)
    low, high = 0.0, float((sizes / priorities).max())
    for _ in range(100):
        scale = (low + high) / 2
        low, high = (scale, high) if np.clip(scale * priorities, least, sizes).sum() <= budget else (low, scale)
    exact = np.clip(low * priorities, least, sizes)
    counts = exact.astype(np.intp)
    counts[np.argsort(counts - exact, kind="stable")[: budget - counts.sum()]] += 1
    return np.asarray(counts)


def draw_within_strata(strata: Ints, counts: Ints, rng: np.random.Generator) -> tuple[Bools, Floats]:
    """Draw a simple random sample of a given size from each stratum.

    Returns:
        Whether each item was drawn, and the chance that it had.
    """
    sizes = np.bincount(strata, minlength=len(counts))
    place = np.empty(len(strata), dtype=np.intp)
    place[np.lexsort((rng.random(len(strata)), strata))] = np.arange(len(strata))
    return place - (np.cumsum(sizes) - sizes)[strata] < counts[strata], counts[strata] / sizes[strata]


def _likely_shares(n: int, rate: float) -> tuple[Floats, Floats]:
    """Return the shares of ones that `n` labels might well show, and the chance of each."""
    hits = np.arange(n + 1)
    # `scipy.stats.binom.pmf`, without the second or so that importing `scipy.stats` adds to a command.
    ways = special.gammaln(n + 1) - special.gammaln(hits + 1) - special.gammaln(n - hits + 1)
    chance = np.exp(ways + special.xlogy(hits, rate) + special.xlog1py(n - hits, -rate))
    likely = chance > 1e-7
    return hits[likely] / n, chance[likely]
