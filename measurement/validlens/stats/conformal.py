"""Split-conformal sets of labels, which hold a random rater's label with a stated probability."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from validlens.stats.estimate import SIMPLE, Bools, Design, Floats, Ints
from validlens.stats.shuffling import content_order


def conformal_threshold(scores: Floats, level: float) -> float:
    """Return the largest score that a label in a set may have. It is infinite if there are too few scores."""
    rank = math.ceil(round((len(scores) + 1) * level, 9))
    return float(np.sort(scores)[rank - 1]) if rank <= len(scores) else math.inf


@dataclass(frozen=True, kw_only=True)
class PredictionSets:
    """Sets of labels for every item, and how they fare on the rated items that did not set the threshold.

    Attributes:
        threshold: The largest score of a label in a set.
        sets: Whether each label (column) is in each item's (row) set. A set can be empty.
        calibration: The items that set the threshold.
        held_out: The rated items that share no cluster with those.
        covered: For each held-out item, the share of its raters whose label is in its set.
        unsure: The items that would be held out, and lack their scores or some ratings.
    """

    threshold: float
    sets: Bools
    calibration: Bools
    held_out: Bools
    covered: Floats
    unsure: Bools = field(default_factory=lambda: np.zeros(0, dtype=bool))


def prediction_sets(
    scores: Floats,
    counts: Ints,
    design: Design = SIMPLE,
    *,
    level: float = 0.9,
    unknown: Bools | None = None,
    traits: Sequence[Floats] = (),
) -> PredictionSets:
    """Set the threshold on a random half of the rated clusters, from one random rating of each of their items.

    The guarantee is an average over new items like the rated ones. It is not made for any one item or group.

    Args:
        scores: The non-conformity score of each label (column) on each item (row).
        counts: How many raters chose each label. An item may have no ratings.
        design: Its clusters are kept whole, and its seed draws the split. The weights are not used.
        level: The probability with which a set should hold a random rater's label.
        unknown: Items that lack their scores or some ratings. They are dealt into the halves too.
        traits: Other numbers that tell items apart, where it matters which of two with equal scores is held out.
    """
    rng, raters = np.random.default_rng(design.seed), counts.sum(axis=1)
    split = (raters > 0) if unknown is None else (raters > 0) | unknown
    # Labels go in order of their scores and items in order of their contents, so that no naming steers a draw.
    by_fit = np.argsort(np.where(raters[:, None] > 0, scores, 0), axis=1, kind="stable")
    ranked, votes = (np.take_along_axis(each, by_fit, axis=1) for each in (scores, counts))
    shares = votes / np.maximum(raters, 1)[:, None]
    contents = np.nan_to_num(np.column_stack([ranked, (ranked * shares).sum(axis=1), *traits]))[split]
    within, luck, first_half = design.subset(split), np.zeros(len(scores)), np.zeros(len(scores), dtype=bool)
    if split.any():
        shuffled = rng.permutation(content_order(contents, within))
        codes = np.arange(len(contents)) if within.codes is None else within.codes
        first_half[split] = np.isin(codes, shuffled[: len(shuffled) // 2])
        order = content_order(np.column_stack([contents, first_half[split]]), SIMPLE)
        luck[np.flatnonzero(split)[order]] = rng.random(len(order))
    calibration = first_half & (raters > 0)
    drawn = (shares[calibration].cumsum(axis=1)[:, :-1] <= luck[calibration, None]).sum(axis=1)
    threshold = conformal_threshold(ranked[calibration, drawn], level)
    sets = scores <= threshold + 1e-12
    held_out = (raters > 0) & ~calibration
    covered = (counts * sets).sum(axis=1)[held_out] / raters[held_out]
    unsure = np.zeros_like(split) if unknown is None else unknown & ~first_half
    return PredictionSets(
        threshold=threshold, sets=sets, calibration=calibration, held_out=held_out, covered=covered, unsure=unsure
    )
