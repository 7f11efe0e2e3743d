"""Whether the instrument rises and falls with a reference on another scale."""

from collections.abc import Iterator

from pydantic import SerializeAsAny
from typing_extensions import override

from validlens.validity.core.bars import AtLeast, Bar
from validlens.validity.core.check import Check, Columns, Named
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.validity.shared.comparisons import association, describe_link, groups_in
from validlens.wording import quoted


class Association(Check):
    """Does the instrument rise and fall with a reference that measures the same concept on another scale?

    The statistic runs from -1 to 1: Cliff's delta if either answers yes or no, Kendall's tau-b for ordinal answers,
    Pearson's correlation for interval and Spearman's for ratio scales, and Cramér's V for nominal ones.

    Attributes:
        reference: The instrument to compare with.
        expect: The bar. Use `AtMost` where the reference should fall as the instrument rises.
        by: Columns whose groups must each clear the same bar.
    """

    lens = "convergent"

    reference: Named
    expect: SerializeAsAny[Bar] = AtLeast(0.5, default=True)
    by: Columns = ()

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        ours, theirs = evidence.label(), evidence.label(self.reference)
        population, design = evidence.population, evidence.design(self.reference)
        for by, group, members in [(None, None, population), *groups_in(evidence, self.by, population)]:
            link = association(evidence.scores(), evidence.scores(self.reference), members, design)
            within = f" in the group {quoted(group)}" if group else ""
            yield link.finding(
                self.expect,
                question=f"Did the answers from {ours} track those from {theirs}?",
                summary=f"Over {link.estimate.n:,} {evidence.noun}{within}, the answers from {ours} and {theirs} "
                f"{describe_link(link.estimate.value)}.",
                by=by,
                group=group,
                remedy="Find out whether the two measure different things, or whether one of them is faulty.",
                **evidence.limits(self.reference),
            )
