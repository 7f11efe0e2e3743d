"""Which groups of raters a judge sides with: a permutation test over raters, adjusted for the items each saw."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np

from validlens.stats.estimate import Bools, Floats, Ints
from validlens.stats.multiplicity import holm

POOLED = "smaller groups, pooled"


def rater_residuals(scores: Floats, items: Ints, raters: Ints, count: int, *, fewest: int = 1) -> Floats:
    """Return how much further the judge is from each rater than from the others who rated the same items.

    Args:
        scores: The non-conformity score of each rating. A rater rates an item once.
        items: Each rating's item code.
        raters: Each rating's rater code, below `count`.
        count: The number of raters.
        fewest: A rater who shares fewer items than this with someone else gets NaN.
    """
    others = np.bincount(items)[items] - 1
    shared = others > 0
    residual = scores - (np.bincount(items, scores)[items] - scores) / np.maximum(others, 1)
    rated = np.bincount(raters[shared], minlength=count)
    return np.asarray(np.bincount(raters[shared], residual[shared], count) / np.where(rated >= fewest, rated, np.nan))


def anonymous_groups(values: Sequence[str | None], smallest: int) -> list[str | None]:
    """Pool the groups of fewer than `smallest` raters, and withhold them (None) if even the pool is too small."""
    sizes = Counter(value for value in values if value is not None)
    small = {name for name, size in sizes.items() if size < smallest}
    pool = POOLED if sum(sizes[name] for name in small) >= smallest else None
    return [pool if value in small else value for value in values]


def permutations_for(comparisons: int) -> int:
    """Return enough relabellings for the smallest possible p-value to survive the correction with room to spare."""
    return max(1999, 100 * comparisons)


def permutation_p(
    residuals: Floats, groups: Bools, strata: Ints | None = None, *, permutations: int = 1999, seed: int = 0
) -> Floats:
    """Return the two-sided p-value of each group's mean residual less the other raters'.

    Args:
        residuals: One value a rater.
        groups: Who belongs to each group, a row a group and a column a rater.
        strata: Raters are exchanged only within these, such as the batches to which they were assigned.
        permutations: The number of random relabellings. If there are no more than this in all, each is used once.
        seed: Seeds the relabellings.
    """
    n = len(residuals)
    # Raters and strata are put in order of their residuals, so that their names do not steer the relabellings.
    if strata is not None:
        strata = np.unique(strata, return_inverse=True)[1]
        strata = np.argsort(np.argsort(np.bincount(strata, residuals)))[strata]
    order = np.argsort(residuals, kind="stable")
    residuals, groups, strata = residuals[order], groups[:, order], None if strata is None else strata[order]
    contrasts = groups / groups.sum(axis=1, keepdims=True) - ~groups / (~groups).sum(axis=1, keepdims=True)
    observed = np.abs(contrasts @ residuals) - 1e-12
    rng = np.random.default_rng(seed)
    shuffled = np.tile(residuals, (permutations, 1))
    for stratum in [slice(None)] if strata is None else [strata == code for code in np.unique(strata)]:
        shuffled[:, stratum] = rng.permuted(shuffled[:, stratum], axis=1)
    p = (1 + (np.abs(shuffled @ contrasts.T) >= observed).sum(axis=0)) / (permutations + 1)
    for row, size in enumerate(groups.sum(axis=1).tolist()):
        if strata is None and comb(n, size) <= permutations:
            inside = np.array([sum(members) for members in combinations(residuals.tolist(), size)])
            p[row] = np.mean(np.abs(inside / size - (residuals.sum() - inside) / (n - size)) >= observed[row])
    return np.asarray(p)


@dataclass(frozen=True, kw_only=True)
class Side:
    """One group of raters against the others.

    Attributes:
        attribute: What the groups differ in, such as age.
        group: The group.
        members: Which raters are in it.
        others: Which raters it is compared with. Those whose group is unknown or withheld are in neither.
        gap: The members' mean residual less the others'. Above zero, the judge is further from the members.
        p_value: From the permutation test, with Holm's correction over every comparison made.
    """

    attribute: str
    group: str
    members: Bools
    others: Bools
    gap: float
    p_value: float


def compare_groups(
    residuals: Floats,
    attributes: Mapping[str, Sequence[str | None]],
    strata: Ints | None = None,
    *,
    smallest: int = 10,
    seed: int = 0,
) -> list[Side]:
    """Compare each group of raters with the rest. An attribute with two groups gives one comparison.

    Args:
        residuals: From `rater_residuals`. Raters with NaN are left out.
        attributes: Each rater's group, or None, for each attribute.
        strata: Raters are exchanged only within these.
        smallest: Smaller groups are pooled or withheld.
        seed: Seeds the relabellings.
    """
    families = []
    for attribute, values in attributes.items():
        usable = [None if np.isnan(residual) else value for value, residual in zip(values, residuals, strict=True)]
        labels = anonymous_groups(usable, smallest)
        names = sorted({label for label in labels if label is not None}, key=lambda name: (name == POOLED, name))
        if len(names) > 1:
            members = np.array([[label == name for label in labels] for name in names])
            families.append((attribute, names[:1] if len(names) == 2 else names, members))
    permutations = permutations_for(sum(len(names) for _, names, _ in families))
    comparisons, p_values = [], []
    for attribute, names, members in families:
        known = members.any(axis=0)
        within = None if strata is None else strata[known]
        groups = members[: len(names), known]
        p_values += list(permutation_p(residuals[known], groups, within, permutations=permutations, seed=seed))
        comparisons += [(attribute, name, own, known & ~own) for name, own in zip(names, members, strict=False)]
    return [
        Side(
            attribute=attribute,
            group=name,
            members=own,
            others=others,
            gap=float(residuals[own].mean() - residuals[others].mean()),
            p_value=float(p_value),
        )
        for (attribute, name, own, others), p_value in zip(comparisons, holm(np.array(p_values)), strict=True)
    ]
