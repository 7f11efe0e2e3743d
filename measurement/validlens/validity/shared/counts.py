"""Counts in a finding's sentences. A reader who divides two of them must get the figure, or be told why not."""

from collections.abc import Sequence

import numpy as np

from validlens.instruments.scales import Binary
from validlens.stats.estimate import Bools, Design, Floats
from validlens.stats.intervals import weights_of
from validlens.validity.core.answers import Scores
from validlens.wording import UNEVEN, Unit, figure


def tallied(count: float) -> str:
    """Return a number of items, which is a fraction if some were tied."""
    return f"{round(count, 2):,.12g}"


def in_part(*counts: float) -> str:
    """Return the sentence that explains a fraction among some counts, or nothing if all are whole."""
    return "" if np.allclose(counts, np.round(counts), rtol=0) else " A split answer counts in part."


def reads_alike(count: float, total: float, estimate: float | None, unit: Unit = "share") -> bool:
    """Return whether dividing two counts gives an estimate as it is shown. True if there is nothing to compare."""
    return estimate is None or not total or figure(round(count / total, 9), unit) == figure(round(estimate, 9), unit)


def allowing(count: float, total: float, estimate: float | None, what: str, unit: Unit = "share") -> str:
    """Return the sentence that follows two counts if their ratio is not the estimate. `what` leads up to that."""
    if estimate is None or reads_alike(count, total, estimate, unit):
        return ""
    return f" {UNEVEN}; allowing for that, {what} about {figure(round(estimate, 9), unit)}."


def typical(scores: Scores, members: Bools | Floats, design: Design) -> str:
    """Return a group's answers in a few words, such as "3 of 40". `members` may be each item's share in the group."""
    used = (members > 0) & scores.known
    if not used.any():
        return "no answers"
    design = design.subset(used)
    if isinstance(scores.scale, Binary) and not design.is_weighted:
        return " of ".join(map(tallied, _totals(scores, members)))
    weights = members[used] * weights_of(design, int(used.sum()))
    return _about(scores, float(np.average(scores.values[used], weights=weights)))


def two_sides(
    sides: Sequence[tuple[Scores, Bools | Floats]], design: Design, estimates: tuple[float, float] | None
) -> list[str]:
    """Return the two sides of a gap as `typical` does if their counts give its estimates, and else the estimates."""
    if estimates is None:
        return [typical(*side, design) for side in sides]
    if all(
        isinstance(side[0].scale, Binary) and reads_alike(*_totals(*side), estimate)
        for side, estimate in zip(sides, estimates, strict=True)
    ):
        return [" of ".join(map(tallied, _totals(*side))) for side in sides]
    return [_about(scores, estimate) for (scores, _), estimate in zip(sides, estimates, strict=True)]


def _totals(scores: Scores, members: Bools | Floats) -> tuple[float, float]:
    used = (members > 0) & scores.known
    return float(members[used] @ scores.values[used]), float(members[used].sum())


def _about(scores: Scores, mean: float) -> str:
    if isinstance(scores.scale, Binary):
        return f"about {figure(round(mean, 9), 'share')}"
    return f"{figure(round(mean, 9), 'number')} on average"
