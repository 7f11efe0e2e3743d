"""How to spend a budget of labels: the width to expect, the best split, and the draw itself."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from validlens.stats.estimate import Bools, Floats, Ints
from validlens.stats.table import Table
from validlens.stats.table_statistics import rate

LEAST_IN_A_STRATUM = 2
_GOLDEN = (5**0.5 - 1) / 2
"""Its multiples, less their whole parts, fill a circle more evenly than those of any other number."""
_MOST_OUTCOMES = 24
"""Beyond this many likely counts in a stratum, neighbouring ones are taken together."""


def rates_by_flag(prevalence: float, sensitivity: float, specificity: float) -> tuple[float, float, float]:
    """Return the share of items that a judge flags, and the prevalence among flagged and among unflagged items."""
    flagged = prevalence * sensitivity + (1 - prevalence) * (1 - specificity)
    return flagged, prevalence * sensitivity / flagged, prevalence * (1 - sensitivity) / (1 - flagged)


def expected_width(shares: ArrayLike, rates: ArrayLike, labels: ArrayLike, items: int, level: float = 0.95) -> float:
    """Return the mean width of the corrected interval, over every outcome of the labelling.

    Args:
        shares: Each stratum's share of the items. With one stratum this is the interval of the labels alone.
        rates: The prevalence in each stratum.
        labels: The number of labels in each stratum, at least one.
        items: The number of items that the judge reads.
        level: The interval's level.
    """
    counts = np.asarray(labels)
    outcomes = [_likely_counts(int(n), each) for n, each in zip(counts, np.asarray(rates, dtype=float), strict=True)]
    positives, chances = (np.stack(np.meshgrid(*each), axis=-1) for each in zip(*outcomes, strict=True))
    table = Table.from_counts(sizes=items * np.asarray(shares), labels=counts, positives=positives)
    low, high = table.limits(rate(), level)
    return float(np.average(high - low, weights=chances.prod(axis=-1)))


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


def allocate(sizes: ArrayLike, priorities: ArrayLike, budget: ArrayLike, *, have: ArrayLike = 0) -> Ints:
    """Share a budget among strata in proportion to their priorities, as far as their sizes allow.

    Every stratum gets two labels, or all its items if it has fewer, so that every item has a chance, and keeps those
    that it has. The budget must cover that. A budget beyond the number of items labels them all. The strata lie along
    the last axis.
    """
    sizes, priorities = np.asarray(sizes, dtype=np.intp), np.maximum(np.asarray(priorities, dtype=float), 1e-12)
    total, least = np.asarray(budget)[..., None], np.maximum(np.minimum(sizes, LEAST_IN_A_STRATUM), have)
    high = (sizes / priorities).max(axis=-1, keepdims=True)
    low = np.zeros_like(high)
    for _ in range(100):
        scale = (low + high) / 2
        fits = np.clip(scale * priorities, least, sizes).sum(axis=-1, keepdims=True) <= total
        low, high = np.where(fits, scale, low), np.where(fits, high, scale)
    exact = np.clip(low * priorities, least, sizes)
    counts = exact.astype(np.intp)
    by_remainder = np.argsort(np.argsort(counts - exact, kind="stable"))
    counts += by_remainder < total - counts.sum(axis=-1, keepdims=True)
    return np.where(total >= sizes.sum(axis=-1, keepdims=True), sizes, counts)


def places_in_strata(strata: Ints, rng: np.random.Generator, clusters: Ints | None = None) -> Ints:
    """Shuffle each stratum, and return each item's place in its own, from zero.

    However many are taken from the front of a stratum, each of its items has the same chance. With clusters, those
    taken are also spread across them: the items are set in a ring, cluster by cluster, and visited from a random start
    so that the gaps between them stay nearly even.
    """
    sizes = np.bincount(strata)

    def places(*keys: Floats | Ints) -> Ints:
        place = np.empty(len(strata), dtype=np.intp)
        place[np.lexsort((*keys, strata))] = np.arange(len(strata))
        return np.asarray(place - (np.cumsum(sizes) - sizes)[strata])

    shuffled = rng.random(len(strata))
    if clusters is None:
        return places(shuffled)
    ring = places(shuffled, rng.random(clusters.max(initial=0) + 1)[clusters])
    from_start = (ring + rng.integers(np.maximum(sizes, 1))[strata]) % sizes[strata]
    return places(from_start * _GOLDEN % 1)


def draw_within_strata(strata: Ints, counts: Ints, rng: np.random.Generator) -> tuple[Bools, Floats]:
    """Draw a simple random sample of a given size from each stratum.

    Returns:
        Whether each item was drawn, and the chance that it had.
    """
    return places_in_strata(strata, rng) < counts[strata], counts[strata] / np.bincount(strata)[strata]


def _likely_counts(n: int, share: float) -> tuple[Floats, Floats]:
    """Return the numbers of ones that `n` labels might well show, and the chance of each."""
    hits = np.arange(n + 1)
    # `scipy.stats.binom.pmf`, without the second or so that importing `scipy.stats` adds to a command.
    ways = special.gammaln(n + 1) - special.gammaln(hits + 1) - special.gammaln(n - hits + 1)
    chance = np.exp(ways + special.xlogy(hits, share) + special.xlog1py(n - hits, -share))
    likely = chance > 1e-7
    hits, chance = hits[likely], chance[likely]
    together = np.arange(len(hits)) * min(_MOST_OUTCOMES, len(hits)) // len(hits)
    mass = np.bincount(together, chance).astype(float, copy=False)
    return np.bincount(together, chance * hits) / mass, mass
