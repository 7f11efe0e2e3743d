"""Whether the measurement is higher than one that is known to be lower."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from pydantic import SerializeAsAny
from typing_extensions import override

from validlens.instruments.scales import Binary
from validlens.spec import Text
from validlens.stats.estimate import Estimate, Floats
from validlens.validity.core.bars import AtLeast, Bar
from validlens.validity.core.check import Check, Named
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.validity.shared.comparisons import ordered
from validlens.validity.shared.population import (
    is_average,
    paired_population_difference,
    population_statistic,
)
from validlens.wording import figure

_TIE = "The two results are the same. Compare them on items that can tell them apart."


class Exceeds(Check):
    """On the same items, is the measurement higher than one that is known to be lower, such as a smaller model's?

    The statistic is the paired difference between the two measurements of the population.

    Attributes:
        lower: The instrument whose measurement should be lower.
        known_from: How the difference was established, without this instrument.
        expect: The bar for the difference.
    """

    lens = "hypothesis"
    reference_is_standard = False

    lower: Named
    known_from: Text
    expect: SerializeAsAny[Bar] = AtLeast(0.0, default=True)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        ours, theirs = ordered(evidence.scores()), ordered(evidence.scores(self.lower))
        design = evidence.design(self.lower)
        statistic = population_statistic(evidence, ours, design)
        is_share = is_average(evidence) and isinstance(ours.scale, Binary)
        members = evidence.population & ours.asked & theirs.asked
        whole = members & ours.known & theirs.known

        def difference(a: Floats, b: Floats) -> Estimate:
            return paired_population_difference(evidence, replace(ours, values=a), replace(theirs, values=b), design)

        def result(values: Floats) -> str:
            value = statistic(values[whole], np.flatnonzero(whole)) if whole.any() else np.nan
            return figure(value, "share" if is_share else "number") if np.isfinite(value) else "no result"

        n_missing = int((members & ~whole).sum())
        extremes = [difference(ours.filled(high), theirs.filled(not high)) for high in (False, True) if n_missing]
        gap = difference(ours.values, theirs.values)
        is_tie = self.expect.low == 0 and gap.value is not None and abs(gap.value) <= ours.rounding
        yield Finding.measured(
            gap,
            self.expect,
            bounds=extremes,
            inconclusive_because=_TIE if is_tie and evidence.is_fixed_set else None,
            statistic="expected_gap",
            label="the first result minus the second",
            unit="gap" if is_share else "number",
            question=f"Did {evidence.label()} find more than {evidence.label(self.lower)}, as it should?",
            summary=f"On the same {int(whole.sum()):,} {evidence.noun}, {evidence.label()} gave {result(ours.values)}, "
            f"and {evidence.label(self.lower)} gave {result(theirs.values)}.",
            n_missing=n_missing,
            reference=self.lower,
            caveats=[f"Why a difference is expected: {self.known_from}"],
            remedy="Check that the difference really is established. If it is, the instrument misses it.",
        )
