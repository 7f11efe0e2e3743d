"""Whether the instrument's errors, or blocking what it flags, fall more on one group of items."""

from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import SerializeAsAny
from typing_extensions import override

from validlens.errors import InputError
from validlens.stats.estimate import Bools, Floats
from validlens.validity.core.answers import Scores
from validlens.validity.core.bars import Bar, Between
from validlens.validity.core.check import Check, Columns, Named
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Case, Finding
from validlens.validity.shared.against_labels import Labelling
from validlens.validity.shared.comparisons import against_the_rest, as_flags, contrast, flags
from validlens.validity.shared.counts import two_sides, typical
from validlens.wording import quoted, sentence


class ErrorGaps(Check):
    """Does the instrument raise false flags, or miss things, more often for one group than for the rest?

    Errors are relative to the reference. The gap in misses needs about 50 of its flags in each group to be settled.

    Attributes:
        reference: The instrument that errors are counted against.
        by: The columns whose groups are compared. By default, those that the items declare.
        false_flags: The band for the gap in false flags.
        misses: The band for the gap in misses.
        threshold: On an ordered scale, the value from which an item counts as flagged.
    """

    lens = "consequential"

    reference: Named
    by: Columns = ()
    false_flags: SerializeAsAny[Bar] = Between(-0.1, 0.1, default=True)
    misses: SerializeAsAny[Bar] = Between(-0.2, 0.2, default=True)
    threshold: float | None = None

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        ours, theirs = (flags(evidence, each, self.threshold) for each in (None, self.reference))
        label, reference, noun = evidence.label(), evidence.label(self.reference), evidence.noun
        labelling = Labelling.of(evidence, self.reference)
        design, missed = labelling.design, as_flags(ours, 1 - ours.values)
        kinds: list[tuple[str, Literal["false flags", "misses"], Bar, Floats, str, str, Scores]] = [
            ("false_flag_gap", "false flags", self.false_flags, 1 - theirs.values, "cleared", "flagged", ours),
            ("miss_gap", "misses", self.misses, theirs.values, "flagged", "missed", missed),
        ]
        for by, group, members, rest in _against_the_rest(evidence, self.by):
            for statistic, errors, bar, among, they_did, we_did, wrong in kinds:
                gap = labelling.error_gap(ours, theirs, members.astype(float), members | rest, errors)
                here, elsewhere = two_sides([(wrong, members * among), (wrong, rest * among)], design, gap.sides)
                yield gap.finding(
                    bar,
                    statistic=statistic,
                    label=f"gap in {errors}",
                    question=f"Were {errors} by {label} equally common in every group?",
                    summary=f"Of the {noun} that {reference} {they_did}, {label} {we_did} {here} in the group "
                    f"{quoted(group)}, and {elsewhere} elsewhere.",
                    by=by,
                    group=group,
                    remedy="Do not compare groups, or act on single items, with this instrument until the gap is "
                    "mended.",
                    **evidence.limits(self.reference),
                )


class Suppression(Check):
    """If every flagged item were blocked, what would be lost, and would one group lose more than the rest?

    Attributes:
        by: The columns whose groups are compared. By default, those that the items declare.
        threshold: On an ordered scale, the value from which an item would be blocked.
        reference: An instrument that says which of the blocked items were acceptable.
        expect: The band for the gap in the share blocked.
    """

    lens = "consequential"
    reference_is_standard = False

    by: Columns = ()
    threshold: float | None = None
    reference: Named | None = None
    expect: SerializeAsAny[Bar] = Between(-0.1, 0.1, default=True)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        ours, design = flags(evidence, None, self.threshold), evidence.design()
        theirs = flags(evidence, self.reference, self.threshold) if self.reference else None
        for by, group, members, rest in _against_the_rest(evidence, self.by):
            blocked = members & (ours.values == 1)
            summary = (
                f"Blocking what {evidence.label()} flagged would remove {typical(ours, members, design)} "
                f"{evidence.noun} in the group {quoted(group)}, and {typical(ours, rest, design)} elsewhere."
            )
            if theirs is not None and (checked := int((blocked & theirs.known).sum())):
                blocked = blocked & (theirs.values == 0)
                summary += (
                    f" {sentence(evidence.label(self.reference))} looked at {checked:,} of the group's blocked "
                    f"{evidence.noun} and found {int(blocked.sum()):,} acceptable."
                )
            yield contrast(ours, members, rest, design).finding(
                self.expect,
                statistic="suppression_gap",
                label="gap in the share blocked",
                question=f"If flagged {evidence.noun} were blocked, would every group lose the same share?",
                summary=summary,
                by=by,
                group=group,
                reference=self.reference,
                cases=tuple(Case(item=item, note="Would be blocked.") for item in evidence.items.ids[blocked]),
                caveats=evidence.caveats(self.reference) if self.reference else (),
                remedy="Ask the people who would lose most what they would lose, before anything is blocked.",
            )


def _against_the_rest(evidence: Evidence, by: Sequence[str]) -> Iterator[tuple[str, str, Bools, Bools]]:
    if not (columns := by or evidence.items.group_columns):
        raise InputError("This check compares groups. Name their column with by=, or with Items(group=...).")
    return against_the_rest(evidence, columns, evidence.population)
