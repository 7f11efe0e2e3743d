"""How much of the variance in scores comes from each of several crossed factors, and from their interactions."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from validlens.stats.estimate import Floats, Ints

Source = frozenset[str]
"""A factor, or several for their interaction."""

REPEAT = "@repeat"
"""The factor, within all the others, of scores that share every level."""


def variance_components(scores: Floats, factors: Mapping[str, Ints]) -> dict[Source, float] | None:
    """Return the variance from each source, or None if the factors are not crossed.

    Half the squared difference of two scores has, as its mean, the variance of every source that they do not share.
    Solving those equations is Koch's (1968) method of symmetric sums. It is unbiased with missing scores, and equals
    the analysis of variance without any. An estimate can be negative by chance. Without repeats, the interaction of
    all the factors also holds the noise.

    Args:
        scores: A score for each row.
        factors: For each factor, each row's level as a code from 0.
    """
    scores = scores - scores.mean()
    subsets = [frozenset(names) for size in range(len(factors) + 1) for names in combinations(factors, size)]
    at_least = {shared: _pairs(scores, [factors[name] for name in shared]) for shared in subsets}
    spread: dict[Source, float] = {}
    for shared in subsets:
        count, squares = sum((-1) ** len(more - shared) * at_least[more] for more in subsets if more >= shared)  # type: ignore[misc]
        if count < 0.5 and shared != subsets[-1]:
            return None
        spread[shared] = float(squares / count / 2) if count > 0.5 else 0.0
    components = {
        source: sum((-1) ** len(source - part) * -spread[part] for part in subsets if part <= source)
        for source in subsets[1:]
    }
    if at_least[subsets[-1]][0]:
        components[subsets[-1] | {REPEAT}] = spread[subsets[-1]]
    return components


def _pairs(scores: Floats, factors: list[Ints]) -> Floats:
    """Return the number of pairs of rows that share these factors' levels, and the sum of their squared differences."""
    group = np.zeros(len(scores), dtype=np.intp)
    for levels in factors:
        group = group * (levels.max() + 1) + levels
        if group.max() > 4 * len(group):
            group = np.unique(group, return_inverse=True)[1]
    count, total, squares = (np.bincount(group, weights) for weights in (np.ones(len(group)), scores, scores**2))
    return np.array([count @ (count - 1) / 2, count @ squares - total @ total])
