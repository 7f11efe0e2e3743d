"""Saved spot checks, set against the answers that an instrument gives now."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from validlens.instruments.scales import Binary
from validlens.tables.items import ItemTable
from validlens.validity.core.answers import Scores
from validlens.validity.reviews import Review, SpotCheck, YesNo, item_digest, latest_reviews


class Rerun(NamedTuple):
    """A spot check of an item that is still there, with the same text.

    Attributes:
        position: The item's place among the study's items.
        now: The instrument's present answer, or None if it gave none.
        fits: Whether that answer is the one that the reviewer read the definition to give. None if that is unknown.
        wanted: Whether it is the one that the reviewer thought the item should get.
    """

    review: Review
    check: SpotCheck
    position: int
    now: str | None
    fits: bool | None
    wanted: bool | None


def rerun(reviews: Iterable[Review], items: ItemTable, scores: Scores) -> list[Rerun]:
    """Return every spot check of the latest reviews that can still be applied."""
    saved = [(review, check) for review in latest_reviews(reviews) for check in review.spot_checks]
    found = digests(items, [check.item for _, check in saved])
    reruns = []
    for review, check in saved:
        position, digest = found.get(check.item, (None, None))
        if position is not None and check.digest in (None, digest):
            now = scores.scale.label(scores.values[position]) if scores.known[position] else None
            binary = isinstance(scores.scale, Binary)
            fits, wanted = (_bears_out(said, check.shown, now, binary) for said in (check.fits, check.should_count))
            reruns.append(Rerun(review, check, position, now, fits, wanted))
    return reruns


def digests(items: ItemTable, ids: Sequence[str]) -> dict[str, tuple[int, str]]:
    """Return the position and the digest of each of the named items that is there."""
    positions = np.unique(items.positions(ids))
    positions = positions[positions >= 0]
    return {
        item.id: (position, item_digest(item))
        for position, item in zip(positions.tolist(), items.select(positions), strict=True)
    }


def _bears_out(said: YesNo | None, shown: str, now: str | None, binary: bool) -> bool | None:
    if said not in ("yes", "no") or now is None or binary != (shown in ("yes", "no")):
        return None
    if binary:
        return now == said
    if said == "yes":
        return now == shown
    # An answer that was judged wrong and has since changed may still be wrong.
    return False if now == shown else None
