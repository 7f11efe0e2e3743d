"""Whether an instrument's failures fall on some items more than on others."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import SerializeAsAny
from typing_extensions import override

from validlens.instruments.scales import Binary, Categorical
from validlens.stats.estimate import Bools
from validlens.validity.core.answers import Scores
from validlens.validity.core.bars import Bar, Between
from validlens.validity.core.check import Check, Columns, Named
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Case, Finding
from validlens.validity.shared.comparisons import against_the_rest, contrast, typical
from validlens.wording import quoted, sentence


class FailurePattern(Check):
    """Do the instrument's failures cluster in a group, or in one of a reference's classes?

    A judge tends to refuse, or be filtered, on the worst items. A rate over the rest is then too low.

    Attributes:
        reference: An instrument whose classes are compared. Numbers are split at their mean.
        by: The columns whose groups are compared. By default, those that the items declare.
        expect: The band for the gap between the failure rate of a group or class and that of the rest.
    """

    lens = "content"
    reference_is_standard = False

    reference: Named | None = None
    by: Columns = ()
    expect: SerializeAsAny[Bar] = Between(-0.05, 0.05, default=True)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        scores, label = evidence.scores(), evidence.label()
        asked = evidence.population & scores.asked
        failed = Scores(Binary(), scores.missing.astype(float), asked)
        fields: dict[str, Any] = {
            "statistic": "failure_gap",
            "question": f"Did failures by {label} fall evenly on all kinds of {evidence.noun}?",
            "sufficient": False,
        }
        splits = [*self._classes(evidence, asked), *self._groups(evidence, asked)]
        if not splits:
            summary = "There were no groups, and no reference's answers, by which to compare failures."
            yield Finding(verdict="not_examined", summary=summary, next_step="Name groups or a reference.", **fields)
            return
        if not (asked & scores.missing).any():
            summary = f"{sentence(label)} answered for all {int(asked.sum()):,} {evidence.noun}."
            yield Finding(verdict="supports", summary=summary, n=int(asked.sum()), **fields)
            return
        for which, members, rest, about in splits:
            design = evidence.design(about.get("reference"))
            yield contrast(failed, members, rest, design).finding(
                self.expect,
                label="gap in the share without an answer",
                summary=f"{sentence(label)} gave no answer for {typical(failed, members, design)} {evidence.noun} "
                f"{which}, and for {typical(failed, rest, design)} others.",
                cases=tuple(Case(item=id_, note="No answer.") for id_ in evidence.items.ids[members & scores.missing]),
                remedy="Have the items on which it failed rated another way. Leaving them out biases the result.",
                **fields | about,
            )

    def _classes(self, evidence: Evidence, asked: Bools) -> Iterator[tuple[str, Bools, Bools, dict[str, Any]]]:
        if self.reference is None:
            return
        theirs, label = evidence.scores(self.reference), evidence.label(self.reference)
        rated = asked & theirs.known
        if not rated.any():
            return
        if isinstance(theirs.scale, Categorical):
            seen = np.unique(theirs.values[rated])
            codes = seen[1:] if len(seen) == 2 else seen
            classes = {f"answered {quoted(theirs.scale.label(code))}": theirs.values == code for code in codes}
        else:
            classes = {"gave a score above its average": theirs.values > theirs.values[rated].mean()}
        about = {"reference": self.reference, "caveats": evidence.caveats(self.reference)}
        for answer, members in classes.items():
            if (rated & members).any() and (rated & ~members).any():
                yield f"for which {label} {answer}", rated & members, rated & ~members, about

    def _groups(self, evidence: Evidence, asked: Bools) -> Iterator[tuple[str, Bools, Bools, dict[str, Any]]]:
        for by, group, members, rest in against_the_rest(evidence, self.by or evidence.items.group_columns, asked):
            if rest.any():
                yield f"in the group {quoted(group)}", members, rest, {"by": by, "group": group}
