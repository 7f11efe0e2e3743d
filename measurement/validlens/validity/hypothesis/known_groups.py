"""Whether groups, orders and matched pairs of items differ as they are known to."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
from pydantic import ConfigDict, Field, SerializeAsAny
from typing_extensions import override

from validlens import stats
from validlens.errors import InputError
from validlens.instruments.scales import Binary
from validlens.spec import Text
from validlens.stats.estimate import Estimate, Floats, Ints
from validlens.validity.core.bars import AtLeast, Bar
from validlens.validity.core.check import Check, Column
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Case, Finding
from validlens.validity.shared.comparisons import beyond_population, contrast, members_of, ordered
from validlens.validity.shared.counts import typical
from validlens.wording import quoted, sentence

_REMEDY = "Check that the difference really is established. If it is, the instrument or the definition misses it."


_NO_DIFFERENCE = {"binary": 0.0, "ordinal": 0.0, "interval": 0.0, "ratio": 1.0}


_CLEAR_DIFFERENCE = _NO_DIFFERENCE | {"binary": 0.1, "ordinal": 0.1}


class _Hypothesis(Check):
    """A difference between groups of any items, eliciting ones and probes included.

    Attributes:
        column: The column that says which group an item is in.
        known_from: How the difference was established, without this instrument.
        expect: The bar. The default depends on the scale.
    """

    model_config = ConfigDict(coerce_numbers_to_str=True)
    lens = "hypothesis"

    column: Column
    known_from: Text
    expect: SerializeAsAny[Bar] | None = None

    def _compare(self, evidence: Evidence, higher: str, lower: str, least: dict[str, float]) -> Finding:
        scores, design = beyond_population(evidence, evidence.scores()), evidence.design()
        first, second = (members_of(evidence, self.column, group) for group in (higher, lower))
        verb = "flagged" if isinstance(scores.scale, Binary) else "scored"
        return contrast(scores, first, second, design).finding(
            self.expect or AtLeast(least[scores.scale.level], default=True),
            question=f"Did {evidence.label()} find more in {quoted(higher)} than in {quoted(lower)}?",
            summary=f"{sentence(evidence.label())} {verb} {typical(scores, first & ~second, design)} in the group "
            f"{quoted(higher)}, and {typical(scores, second & ~first, design)} in {quoted(lower)}.{self._grounds}",
            remedy=_REMEDY,
        )

    @property
    def _grounds(self) -> str:
        return f" Why a difference was expected: {self.known_from.rstrip('.')}."


class KnownGroups(_Hypothesis):
    """Does a group that is known to show more of the concept score higher than another?

    The statistic is a difference in shares (yes or no), Cliff's delta (ordinal), a difference in means (interval)
    or a ratio of means (ratio). The default bar is 0.1 for the first two, and the right direction for the others.

    Attributes:
        higher: The group that should score higher.
        lower: The group that should score lower.
    """

    higher: Text
    lower: Text

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        yield self._compare(evidence, self.higher, self.lower, _CLEAR_DIFFERENCE)


class Ordering(_Hypothesis):
    """Do several groups come out in a known order? Each step is a finding, whose default bar is its direction.

    Attributes:
        order: The groups, from the lowest expected to the highest.
    """

    order: tuple[Text, ...] = Field(min_length=2)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        for lower, higher in pairwise(self.order):
            yield self._compare(evidence, higher, lower, _NO_DIFFERENCE)


class MatchedPairs(_Hypothesis):
    """Within pairs of items that differ in one known way, does the right one score higher?

    The statistic is the mean difference within pairs. The default bar is 0.1 for yes or no, and otherwise 0.

    Attributes:
        pair: The column that gives both items of a pair the same value.
        higher: The value of `column` for the item that should score higher.
        lower: Its value for the other item.
    """

    pair: Column
    higher: Text
    lower: Text

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        scores, (first, second) = beyond_population(evidence, ordered(evidence.scores())), self._pairs(evidence)

        def difference(values: Floats) -> Estimate:
            whole = ~np.isnan(values[first] + values[second])
            design = evidence.design().subset(first[whole])
            return stats.paired_difference(values[first[whole]], values[second[whole]], design)

        gaps, is_first = scores.values[first] - scores.values[second], np.isin(np.arange(len(scores.values)), first)
        n_missing, binary = int(np.isnan(gaps).sum()), isinstance(scores.scale, Binary)
        yield Finding.measured(
            difference(scores.values),
            self.expect or AtLeast(0.1 if binary else 0.0, default=True),
            bounds=[difference(scores.filled(high)) for high in (is_first, ~is_first)] if n_missing else (),
            statistic="paired_difference",
            label="average difference within a pair",
            unit="gap" if binary else "number",
            question=f"Within matched pairs, did {evidence.label()} find more in {quoted(self.higher)} than in "
            f"{quoted(self.lower)}?",
            summary=f"Of {len(gaps) - n_missing:,} pairs, {evidence.label()} put {int((gaps > 0).sum()):,} in the "
            f"expected order and {int((gaps < 0).sum()):,} in the opposite order, and did not tell "
            f"{int((gaps == 0).sum()):,} apart.{self._grounds}",
            n_missing=n_missing,
            cases=tuple(
                Case(item=item, note="Scored below its partner.") for item in evidence.items.ids[first[gaps < 0]]
            ),
            remedy=_REMEDY,
        )

    def _pairs(self, evidence: Evidence) -> tuple[Ints, Ints]:
        """Return the positions of each pair's two items."""
        keys = evidence.items.cells(self.pair)
        sides = [
            np.flatnonzero(members_of(evidence, self.column, group) & pd.notna(keys))
            for group in (self.higher, self.lower)
        ]
        first, second = (pd.Series(side, index=keys[side]) for side in sides)
        faulty = [
            *first.index.symmetric_difference(second.index),
            *(k for s in (first, second) for k in s.index[s.index.duplicated()]),
        ]
        if faulty:
            raise InputError(
                f"The pair {faulty[0]!r} in column {self.pair!r} needs exactly one {self.higher!r} item and one "
                f"{self.lower!r} item. Complete it, or leave that cell blank."
            )
        return first.to_numpy(), second.loc[first.index].to_numpy()
