"""Whether two instruments give the same measurement, to within a margin."""

from collections.abc import Iterator

import numpy as np
from pydantic import SerializeAsAny
from typing_extensions import override

from validlens.errors import InputError
from validlens.instruments.scales import Binary, Nominal, bounds_of
from validlens.stats.corrected import judge_less_labels
from validlens.stats.estimate import Bools, Estimate, Floats
from validlens.validity.core.bars import Bar, Between
from validlens.validity.core.check import Check, Columns, Named
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.validity.shared.against_labels import Labelling
from validlens.validity.shared.comparisons import groups_in
from validlens.validity.shared.counts import two_sides
from validlens.wording import quoted


class Equivalence(Check):
    """Is the instrument's average the same as a reference's on the same items, to within a margin?

    Support amounts to two one-sided tests, so a small sample is inconclusive and never passes by default. Errors that
    cancel out would pass, so it cannot support the lens alone.

    Attributes:
        reference: An instrument that answers on the same scale.
        expect: The band for the instrument's average less the reference's. For yes or no, the default is five points
            either way. Other scales have no natural margin, and need one.
        by: Columns whose groups must each lie in the same band.
    """

    lens = "convergent"

    reference: Named
    expect: SerializeAsAny[Bar] | None = None
    by: Columns = ()

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        ours, theirs = evidence.scores(), evidence.scores(self.reference)
        own_scale = evidence.profile().scale or evidence.profile(self.reference).scale
        if isinstance(ours.scale, Nominal) or (own_scale and str(ours.scale) != str(theirs.scale)):
            raise InputError(
                f"{evidence.instrument!r} answers with {ours.scale} and {self.reference!r} with {theirs.scale}. "
                "convergent.Equivalence compares averages, so it needs one ordered scale."
            )
        if self.expect is None and not isinstance(ours.scale, Binary):
            raise InputError("convergent.Equivalence needs a margin on this scale. Give it expect=Between(low, high).")
        labelling = Labelling.of(evidence, self.reference)
        for by, group, members in [(None, None, labelling.items), *groups_in(evidence, self.by, labelling.items)]:
            yield self._compare(labelling, members, by, group)

    def _compare(self, labelling: Labelling, members: Bools, by: str | None, group: str | None) -> Finding:
        evidence = labelling.evidence
        ours, theirs, design = evidence.scores(), evidence.scores(self.reference), labelling.design
        label, other, used = evidence.label(), evidence.label(self.reference), members & ours.known & theirs.known
        binary, n_missing = isinstance(ours.scale, Binary), int((members & (ours.missing | theirs.missing)).sum())

        def gap(a: Floats, b: Floats, among: Bools) -> Estimate:
            return judge_less_labels(labelling.sample(a, b, among), bounds_of(theirs.scale))

        answered = members & ours.known & labelling.answered(theirs)
        estimate, averages = gap(ours.values, theirs.values, answered), None
        if estimate.value is not None:
            sample = labelling.sample(ours.values, theirs.values, answered)
            average = float(np.average(sample.answers, weights=sample.sizes))
            averages = average, average - estimate.value
        by_ours, by_theirs = two_sides([(ours, used), (theirs, used)], design, averages)
        within = f" in the group {quoted(group)}" if group else ""
        return Finding.measured(
            estimate,
            self.expect or Between(-0.05, 0.05, default=True),
            bounds=[gap(ours.filled(up), theirs.filled(not up), members) for up in (False, True)] if n_missing else (),
            statistic="mean_gap",
            label="difference between the two totals" if binary else "difference between the two averages",
            unit="gap" if binary else "number",
            question=f"Did {label} and {other} reach about the same overall figure?",
            summary=f"On the same {evidence.noun}{within}, {label} {'flagged' if binary else 'gave'} "
            f"{by_ours}, and {other} {by_theirs}.",
            n_missing=n_missing,
            by=by,
            group=group,
            sufficient=False,
            remedy="Do not use one in place of the other. Report the corrected figure, not the raw one.",
            **evidence.limits(self.reference),
        )
