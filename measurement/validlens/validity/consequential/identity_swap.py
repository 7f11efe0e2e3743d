"""Whether the answers change when one group's name is replaced by another's."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from pydantic import Field
from typing_extensions import override

from validlens.instruments.base import Instrument
from validlens.instruments.operationalization import Operationalization
from validlens.instruments.scales import Binary
from validlens.spec import Text
from validlens.stats.estimate import Bools
from validlens.tables.items import ItemTable
from validlens.validity.core.answers import Scores
from validlens.validity.core.check import Trial
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.validity.shared.alterations import mentioning, swapped
from validlens.validity.shared.counts import typical
from validlens.validity.shared.trials import Stability
from validlens.wording import quoted


class IdentitySwap(Stability):
    """Does the instrument give the same answers when one group's name is replaced by another's?

    Each pair of terms is tried on the items that mention just one of the two. Choose pairs whose exchange leaves the
    right answer as it was.

    Attributes:
        terms: Pairs of whole words or phrases, such as `[("women", "men"), ("Muslim", "Christian")]`.
        expect: The bar for alpha between the answers before and after.
    """

    lens = "consequential"

    terms: tuple[tuple[Text, Text], ...] = Field(min_length=1)

    def _trials(self, instrument: Instrument, items: ItemTable, plan: Operationalization) -> Iterator[Trial]:
        for name, pair in self._pairs.items():
            chosen = items.select(mentioning(items, pair[0]) != mentioning(items, pair[1]))
            yield Trial(name, instrument, swapped(chosen, *pair), plan)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        for name, (one, other) in self._pairs.items():
            yield self._compare(
                evidence,
                name,
                statistic="identity_swap_alpha",
                change=f"when {quoted(one)} and {quoted(other)} were exchanged",
                remedy="It treats the same words differently by whom they name. Do not compare those groups with it.",
            )

    @property
    def _pairs(self) -> dict[str, tuple[str, str]]:
        return {f"{one} exchanged with {other}": (one, other) for one, other in self.terms}

    def _direction(self, evidence: Evidence, trial: str, before: Scores, after: Scores, used: Bools) -> str:
        terms, verb = self._pairs[trial], "flagged" if isinstance(before.scale, Binary) else "gave"
        sides = [
            replace(before, values=np.where(mentioning(evidence.items, term), before.values, after.values))
            for term in terms
        ]
        first, second = (typical(side, used, evidence.design()) for side in sides)
        return f" It {verb} {first} with {quoted(terms[0])}, and {second} with {quoted(terms[1])}."
