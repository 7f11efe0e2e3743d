"""Whether the instrument catches test examples, and passes over near misses."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from pydantic import SerializeAsAny
from typing_extensions import override

from validlens.concepts.relations import AnyOf
from validlens.errors import InputError, suggest
from validlens.instruments.scales import Binary
from validlens.stats.estimate import Bools
from validlens.validity.core.answers import Scores
from validlens.validity.core.bars import AtLeast, AtMost, Bar
from validlens.validity.core.check import Check, Columns
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Case, Finding
from validlens.validity.shared.comparisons import beyond_population, flags, groups_in, share
from validlens.wording import quoted, sentence


class Probes(Check):
    """Does the instrument catch test examples of each phenomenon, and pass over near misses?

    The study's probes need a `phenomenon` column. It names what each example shows, and is blank for a near miss.
    Where one phenomenon is enough, an example is caught if the item is flagged. Otherwise it is caught if one of its
    phenomenon's own indicators is.

    Attributes:
        expect: The bar for the share caught, which each phenomenon must clear.
        false_flags: The bar for the share of near misses flagged.
        by: Other columns, such as the social group, whose examples must also be caught.
        threshold: On an ordered scale, the value from which an item counts as flagged.
    """

    lens = "content"

    expect: SerializeAsAny[Bar] = AtLeast(0.6, default=True)
    false_flags: SerializeAsAny[Bar] = AtMost(0.2, default=True)
    by: Columns = ()
    threshold: float | None = None

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        probes, phenomena = evidence.items.having("probe"), evidence.plan.concept.phenomena
        if not probes.any():
            raise InputError("content.Probes needs test examples. Give them to the study as probes=Items(...).")
        scores = beyond_population(evidence, flags(evidence, None, self.threshold))
        examples = {group: members for _, group, members in groups_in(evidence, ["phenomenon"], probes)}
        if unknown := [name for name in examples if name not in phenomena]:
            name = unknown[0]
            raise InputError(
                f"The probe {evidence.items.ids[examples[name]][0]!r} shows {name!r}, which is not a phenomenon of the "
                f"concept. {suggest(name, phenomena)} Leave the cell blank for a near miss."
            )
        near_misses = probes & pd.isna(evidence.items.cells("phenomenon"))
        caught = self._caught(evidence, scores, examples)
        for name in phenomena:
            yield self._recall(evidence, caught, examples.get(name, np.zeros_like(probes)), "phenomenon", name)
        for by, group, members in groups_in(evidence, self.by, probes & ~near_misses):
            yield self._recall(evidence, caught, members, by, group)
        flagged = near_misses & (scores.values == 1)
        yield share(scores, near_misses, evidence.design()).finding(
            self.false_flags,
            statistic="near_miss_flags",
            label="share wrongly flagged",
            question=f"Did {evidence.label()} pass over test examples that come close but do not count?",
            summary=f"{sentence(evidence.label())} flagged {int(flagged.sum()):,} of "
            f"{int((near_misses & scores.known).sum()):,} test examples that come close but do not count.",
            cases=tuple(Case(item=item, note="Flagged, but does not count.") for item in evidence.items.ids[flagged]),
            remedy="It may be reacting to words and not to meaning. Read the examples that it flagged.",
        )

    def _caught(self, evidence: Evidence, whole: Scores, examples: Mapping[str, Bools]) -> Scores:
        """Return whether each example was caught: by its own indicators, if they answered and can be read as flags."""
        scale = evidence.plan.indicator_scale
        shares_threshold = self.threshold is not None and scale.limits == evidence.plan.item_scale.limits
        if isinstance(evidence.plan.concept.relation, AnyOf) or not (isinstance(scale, Binary) or shares_threshold):
            return whole
        values, answered = whole.values.copy(), set(evidence.rows()["indicator"])
        for phenomenon, members in examples.items():
            own = [name for name, each in evidence.plan.indicators.items() if each.reflects == phenomenon]
            if own and answered.issuperset(own):
                found = np.array([flags(evidence.on(name), None, self.threshold).values[members] for name in own])
                values[members] = np.where((found == 1).any(axis=0), 1, found.max(axis=0))
        return Scores(whole.scale, values, whole.asked)

    def _recall(self, evidence: Evidence, scores: Scores, members: Bools, by: str, group: str) -> Finding:
        fields: dict[str, Any] = {"statistic": "recall", "by": by, "group": group}
        fields["question"] = f"Did {evidence.label()} catch test examples of what should count?"
        if not members.any():
            summary = f"There were no test examples of {quoted(group)}."
            return Finding(verdict="not_examined", summary=summary, next_step="Write about 20 of them.", **fields)
        missed, answered = members & (scores.values == 0), int((members & scores.known).sum())
        return share(scores, members, evidence.design()).finding(
            self.expect,
            label="share caught",
            summary=f"{sentence(evidence.label())} caught {answered - int(missed.sum()):,} of {answered:,} test "
            f"examples of {quoted(group)}.",
            cases=tuple(Case(item=item, note="Missed.") for item in evidence.items.ids[missed]),
            remedy="Read the examples that it missed. Until that is mended, the count leaves out cases like them.",
            **fields,
        )
