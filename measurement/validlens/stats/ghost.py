"""How far a judge stands from each rater (Lai et al., arXiv 2606.02911).

`probs` and `counts` have a row an item and a column a label: the judge's probabilities, and how many raters chose
each label. An item is a *ghost* if no rater chose the judge's label. Every item needs at least one rating.
"""

import numpy as np
from scipy.special import comb

from validlens.stats.estimate import Bools, Floats, Ints

_QUARTILES = (0.25, 0.5, 0.75)


def label_counts(items: Ints, labels: Ints, shape: tuple[int, int]) -> Ints:
    """Count ratings by item (row) and label (column)."""
    return np.bincount(items * shape[1] + labels, minlength=shape[0] * shape[1]).reshape(shape)


def nonconformity(probs: Floats, *, ordinal: bool = False) -> Floats:
    """Return how badly each label fits the judge's probabilities.

    That is the mean squared error over labels, from 0 to 2/K. For ordered labels it is the ranked probability score,
    from 0 to 1, which counts a near miss as less than a far one.
    """
    forecast, outcomes = probs, np.eye(probs.shape[1])
    if ordinal:
        forecast, outcomes = forecast.cumsum(axis=1)[:, :-1], outcomes.cumsum(axis=1)[:, :-1]
    return np.stack([((forecast - outcome) ** 2).mean(axis=1) for outcome in outcomes], axis=1)


def is_ghost(counts: Ints, labels: Ints) -> Bools:
    """Return whether no rater chose the judge's label, for each item."""
    return np.asarray(counts[np.arange(len(labels)), labels] == 0)


def ghost_chance(counts: Ints, labels: Ints, panel: int) -> tuple[Floats, Floats]:
    """Return each item's chance of being a ghost before a random panel of its raters.

    The plain ghost rate falls as raters are added, so rates are comparable only at one panel size.

    Args:
        counts: The ratings. Every item needs more than `panel` of them.
        labels: The judge's label for each item.
        panel: The number of raters drawn.

    Returns:
        The chance for the judge, and for one of the raters who is left out of the panel.
    """
    raters = counts.sum(axis=1)
    without = comb(raters[:, None] - counts, panel)
    judge = without[np.arange(len(labels)), labels] / comb(raters, panel)
    person = (counts * without).sum(axis=1) / (raters * comb(raters - 1, panel))
    return judge, person


def annotator_vectors(scores: Floats, raters: Ints) -> Floats:
    """Return the quartiles of each rater's non-conformity scores, a row a rater, in the order of their codes."""
    order = np.argsort(raters, kind="stable")
    own = np.split(scores[order], np.flatnonzero(np.diff(raters[order])) + 1)
    return np.array([np.quantile(each, _QUARTILES) for each in own])


def published_ghost_vector(probs: Floats, counts: Ints) -> Floats | None:
    """Return the ghost vector as its authors compute it, or None if every item is a ghost.

    It holds the quartiles of the judge's top probability, once a rating, over the items that are *not* ghosts.
    """
    others = ~is_ghost(counts, probs.argmax(axis=1))
    top = np.repeat(probs[others].max(axis=1), counts[others].sum(axis=1))
    return np.quantile(top, _QUARTILES) if len(top) else None


def ghost_vector(probs: Floats, counts: Ints) -> Floats | None:
    """Return the quartiles of the score of the judge's own label over the ghost items, or None if there are none."""
    ghosts = is_ghost(counts, probs.argmax(axis=1))
    return np.quantile(nonconformity(probs[ghosts]).min(axis=1), _QUARTILES) if ghosts.any() else None


def cosine(vectors: Floats, other: Floats) -> Floats:
    """Return the cosine of each row with one vector, or NaN where either is zero. It ignores their scale."""
    norms = np.linalg.norm(vectors, axis=-1) * np.linalg.norm(other)
    return np.asarray(vectors @ other / np.where(norms > 0, norms, np.nan))


def published_group_index(cosines: Floats, first: Bools) -> float | None:
    """Return the authors' index, from -1 to 1, which is positive if the ghost vector is closer to the first group.

    It compares each group's ten nearest raters, so it favours the larger group, and it has no valid null
    distribution. `validlens.stats.sides` holds the test to rely on. None if a group is empty or every cosine is 1.
    """
    nearest = [np.sort(1 - cosines[side & ~np.isnan(cosines)])[:10] for side in (first, ~first)]
    if not all(map(len, nearest)):
        return None
    own, other = (float(distances.mean()) for distances in nearest)
    return (other - own) / (other + own) if other + own > 1e-12 else None
