"""What a measurement gives on control items, where there is nothing to find."""

from collections.abc import Iterator

from pydantic import ConfigDict, SerializeAsAny
from typing_extensions import override

from validlens.spec import Text
from validlens.validity.core.bars import AtMost, Bar
from validlens.validity.core.check import Check, Column
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Case, Finding
from validlens.validity.shared.comparisons import beyond_population, flags, members_of, share
from validlens.validity.shared.counts import typical
from validlens.wording import quoted, sentence


class Controls(Check):
    """Does the instrument stay quiet on items that cannot show the concept, such as text a model never saw?

    Give the controls to the study as probes, so that they stay out of the measurement.

    Attributes:
        column: The column that marks the controls.
        group: Its value for them.
        because: Why they cannot show the concept.
        expect: The bar for the share of them that is flagged.
        threshold: On an ordered scale, the value from which an item counts as flagged.
    """

    model_config = ConfigDict(coerce_numbers_to_str=True)
    lens = "discriminant"

    column: Column
    group: Text
    because: Text
    expect: SerializeAsAny[Bar] = AtMost(0.05, default=True)
    threshold: float | None = None

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        scores, design = beyond_population(evidence, flags(evidence, None, self.threshold)), evidence.design()
        controls, label = members_of(evidence, self.column, self.group), evidence.label()
        flagged = evidence.items.ids[controls & (scores.values == 1)]
        yield share(scores, controls, design).finding(
            self.expect,
            statistic="control_flags",
            label="share of the controls flagged",
            question=f"Did {label} stay quiet where there is nothing to find?",
            summary=f"{sentence(label)} flagged {typical(scores, controls, design)} {evidence.noun} in the control "
            f"group {quoted(self.group)}, and {typical(scores, evidence.population & ~controls, design)} of the rest.",
            caveats=[f"Why the controls should not be flagged: {self.because}"],
            cases=tuple(Case(item=item, note="A control that was flagged.") for item in flagged),
            remedy="Read the controls that it flagged. Either they are not true controls, or it flags by chance.",
        )
