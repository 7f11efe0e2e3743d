"""Whether the instrument follows a rival: another concept, or a nuisance such as length."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import SerializeAsAny, model_validator
from typing_extensions import override

from validlens.instruments.scales import Binary
from validlens.stats.estimate import Floats
from validlens.validity.core.bars import Bar, Between
from validlens.validity.core.check import Check, Column, Named
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.validity.core.references import bars_support
from validlens.validity.shared.against_labels import Labelling
from validlens.validity.shared.comparisons import (
    association,
    describe_link,
    either,
    flags,
    other_variable,
    rival_caveats,
)
from validlens.validity.shared.counts import tallied, two_sides
from validlens.wording import sentence


class Association(Check):
    """Is the instrument's link to another concept, or to a nuisance such as length, as weak as it should be?

    Zero is often the wrong target, since different concepts do occur together: declare the band that you expect.
    The statistic is that of `convergent.Association`.

    Attributes:
        reference: An instrument that measures the other thing.
        column: A numeric column that does, in place of `reference`.
        expect: The band in which the link should lie.
    """

    lens = "discriminant"
    reference_is_standard = False

    reference: Named | None = None
    column: Column | None = None
    expect: SerializeAsAny[Bar] = Between(-0.3, 0.3, default=True)

    @model_validator(mode="after")
    def _has_one_rival(self) -> Self:
        return either(self, "column", "reference")

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        rival, name = other_variable(evidence, self.reference, self.column)
        link = association(evidence.scores(), rival, evidence.population, evidence.design(self.reference))
        yield link.finding(
            self.expect,
            question=f"Did the answers from {evidence.label()} follow {name} no more than they should?",
            summary=f"Over {link.estimate.n:,} {evidence.noun}, the answers from {evidence.label()} and {name} "
            f"{describe_link(link.estimate.value)}.",
            reference=self.reference,
            cannot_support=_unchecked(evidence, self.reference),
            caveats=rival_caveats(evidence, self.reference),
            remedy=f"Find {evidence.noun} on which the concept and {name} part ways, and see which of the two it "
            f"follows.",
        )


class FalseFlagGap(Check):
    """Among items that a reference cleared, does the instrument flag more of those that show something else?

    Attributes:
        reference: The instrument that says which items do not show the concept.
        rival: An instrument that measures the other thing. Unless it answers yes or no, its upper half counts as yes.
        column: A numeric column that does, in place of `rival`.
        expect: The band for the gap in false flags, with the other thing and without it.
        threshold: On an ordered scale, the value from which an item counts as flagged.
    """

    lens = "discriminant"

    reference: Named
    rival: Named | None = None
    column: Column | None = None
    expect: SerializeAsAny[Bar] = Between(-0.1, 0.1, default=True)
    threshold: float | None = None

    @model_validator(mode="after")
    def _has_one_rival(self) -> Self:
        return either(self, "column", "rival")

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        rival, name = other_variable(evidence, self.rival, self.column)
        ours, theirs = (flags(evidence, each, self.threshold) for each in (None, self.reference))
        labelling = Labelling.of(evidence, self.reference, rival=self.rival)
        members, design = evidence.population & rival.known, labelling.design
        cleared = np.where(members & theirs.known, 1 - theirs.values, 0.0)
        if isinstance(rival.scale, Binary) or not cleared.any():
            shows, words = rival.values, ("was yes", "was no")
        else:
            shows, words = _upper_half(rival.values, rival.values[cleared > 0]), ("was in its upper half", "was not")
        gap = labelling.error_gap(ours, theirs, shows, members, "false flags")
        if (unplaced := labelling.items & rival.missing).any():
            # The gap is widest if the rival failed on false flags that show it, and on other items that do not.
            flagged = ours.values == 1
            ends = [
                labelling.error_gap(ours, theirs, np.where(unplaced, each, shows), members | unplaced, "false flags")
                for each in (flagged, ~flagged)
            ]
            bounds = [bound for end in ends for bound in end.bounds or [end.estimate]]
            gap = replace(gap, bounds=bounds, n_missing=gap.n_missing + int((unplaced & (theirs.values != 1)).sum()))
        with_it, without = two_sides([(ours, cleared * shows), (ours, cleared * (1 - shows))], design, gap.sides)
        yield gap.finding(
            self.expect,
            statistic="rival_false_flag_gap",
            label="gap in false flags",
            question=f"Were false flags by {evidence.label()} unrelated to {name}?",
            summary=f"{sentence(evidence.label(self.reference))} cleared {tallied(cleared.sum())} {evidence.noun}. Of "
            f"those where {name} {words[0]}, {evidence.label()} flagged {with_it}; where it {words[1]}, {without}.",
            reference=self.reference,
            cannot_support=[*evidence.reservations(self.reference), *_unchecked(evidence, self.rival)],
            caveats=evidence.caveats(self.reference),
            remedy="Add counterexamples that show the other thing alone to the guidelines, and check again.",
        )


def _upper_half(values: Floats, among: Floats) -> Floats:
    """Split values at the median of some. Those on it join the smaller side, or count half in each of equal ones."""
    middle = np.median(among)
    on_it = (1 + np.sign((among < middle).sum() - (among > middle).sum())) / 2
    return np.where(values == middle, on_it, values > middle)


def _unchecked(evidence: Evidence, rival: str | None) -> list[str]:
    """A rival that measures nothing is unrelated to everything. A fixed rule, such as a word count, needs no check."""
    if rival is None or evidence.profile(rival).qualified or evidence.profile(rival).provenance.kind == "rule":
        return []
    return [bars_support(f"Nobody checked that {evidence.label(rival)} measures what it should")]
