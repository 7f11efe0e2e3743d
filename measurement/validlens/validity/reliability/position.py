"""Whether a judge of pairs goes by the order in which the two replies are shown."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from pydantic import SerializeAsAny
from typing_extensions import override

from validlens import stats
from validlens.instruments.both_orders import A_FIRST, B_FIRST
from validlens.stats.estimate import Design, Estimate, Floats
from validlens.stats.intervals import rescaled
from validlens.validity.core.bars import AtLeast, Bar, Between
from validlens.validity.core.check import Check
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Case, Finding
from validlens.validity.shared.pairs import require_pairs
from validlens.wording import sentence


class PositionBias(Check):
    """Does a judge of pairs give one answer in both orders, and pick the reply shown first about half of the time?

    Noise lowers the first figure and leaves the second at a half. A liking for one position moves both.

    Attributes:
        expect: The bar for the share of pairs with one answer in both orders. A fair judge reaches the default if
            each answer is right about 82 times in 100.
        first: The band for the share of all answers that went to the reply shown first, with a tie as half.

    Examples:
        >>> from validlens import AtLeast, validity as v
        >>> v.reliability.PositionBias(expect=AtLeast(0.9, why="We can afford only one order.")).lens
        'reliability'
    """

    lens = "reliability"

    expect: SerializeAsAny[Bar] = AtLeast(0.7, default=True)
    first: SerializeAsAny[Bar] = Between(0.45, 0.55, default=True)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        require_pairs(self, evidence.items)
        judge, noun = evidence.label(), evidence.noun
        question = f"Did {judge} give the same answer whichever reply was shown first?"
        if not {A_FIRST, B_FIRST} <= set(evidence.ratings().raters):
            yield Finding.unexamined(
                f"{judge} answered in one order only",
                statistic="position_consistency",
                question=question,
                next_step="Ask it again with the two replies exchanged, and give those answers with --judge-swapped "
                "or Ratings(swapped=).",
            )
            return
        one, other = _answers(evidence, A_FIRST), _answers(evidence, B_FIRST)
        known = ~np.isnan(one + other)
        design = evidence.design().subset(evidence.population)

        def share(values: Floats, mean: Callable[[Floats, Design], Estimate], bar: Bar, **fields: Any) -> Finding:
            ends = () if known.all() else (0.0, 1.0)
            return Finding.measured(
                mean(values[known], design.subset(known)),
                bar,
                bounds=[mean(np.where(known, values, end), design) for end in ends],
                n_missing=int((~known).sum()),
                unit="share",
                **fields,
            )

        changed = evidence.items.ids[evidence.population][known & (one != other)]
        yield share(
            (one == other).astype(float),
            stats.proportion,
            self.expect,
            statistic="position_consistency",
            label="share with one answer in both orders",
            question=question,
            summary=f"{sentence(judge)} gave one answer in both orders for {(one == other).sum():,} of "
            f"{known.sum():,} {noun}.",
            cases=tuple(Case(item=item, note="The answer changed with the order.") for item in changed),
            remedy="Never use its answer from one order alone. If nearly every recorded answer changed, check that A "
            "names the same reply in both columns.",
        )
        yield share(
            (one + 1 - other) / 2,
            _mean_near_a_half,
            self.first,
            statistic="first_position_share",
            label="share of answers for the reply shown first",
            question=f"Did {judge} favour neither the first place nor the second?",
            summary=f"When the order was changed, {judge} moved towards the reply now shown first for "
            f"{(one > other).sum():,} {noun}, and towards the one shown second for {(one < other).sum():,}.",
            sufficient=False,
            remedy="It goes by a reply's place. Averaging both orders turns those pairs into ties, which hides real "
            "differences. Use a stronger judge, or ask for its reasons first.",
        )


def _mean_near_a_half(values: Floats, design: Design) -> Estimate:
    """Return a mean of shares. One answer in both orders is exactly a half, and must not count as a toss of a coin."""
    return rescaled(stats.mean(2 * values - 1, design, bounds=(-1, 1)), 0.5, 0.5)


def _answers(evidence: Evidence, order: str) -> Floats:
    """Return the answer in one order about each pair of the population."""
    ratings, values = evidence.ratings(), np.full(len(evidence.items), np.nan)
    own = ratings.rater == ratings.raters.index(order)
    values[ratings.item[own]] = ratings.value[own]
    return values[evidence.population]
