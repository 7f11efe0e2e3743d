"""Content validity: does it cover the definition?"""

from collections.abc import Iterator
from itertools import islice, product
from typing import Any

import numpy as np
import pandas as pd
from pydantic import SerializeAsAny

from validlens.errors import InputError, suggest
from validlens.instruments.aggregation import named
from validlens.instruments.operationalization import Operationalization
from validlens.instruments.scales import Binary, Categorical, Scale
from validlens.stats.estimate import Bools
from validlens.validity.benchmark_items import ItemAnalysis
from validlens.validity.core.answers import Scores
from validlens.validity.core.bars import AtLeast, AtMost, Bar
from validlens.validity.core.check import Check, Columns
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Case, Exhibit, Finding
from validlens.validity.failures import FailurePattern
from validlens.validity.reviewed_checks import ClauseReview
from validlens.validity.shared.comparisons import beyond_population, flags, groups_in, share
from validlens.wording import quoted, sentence, series

__all__ = ["ClauseReview", "Completeness", "Coverage", "FailurePattern", "ItemAnalysis", "Probes", "Structure"]

_MOST_COMBINATIONS = 4096


class Coverage(Check):
    """Is every meaning of the background concept decided, and does every phenomenon have an indicator?"""

    lens = "content"

    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        concept = evidence.plan.concept
        meanings, undecided = len(concept.background.meanings), concept.undecided
        yield _exact(
            meanings,
            faults=len(undecided),
            statistic="meanings_decided",
            subject="concept",
            question="Was each listed meaning either adopted or set aside?",
            sound=f"Every listed meaning of {quoted(concept.name)} was adopted, or set aside with a reason.",
            faulty=f"The definition does not say whether {series(map(quoted, undecided))} counts.",
            remedy="Adopt each of these meanings, or set it aside and say why.",
        )
        reflected = {indicator.reflects for indicator in evidence.plan.indicators.values()}
        unseen = [name for name in concept.phenomena if name not in reflected]
        yield _exact(
            len(concept.phenomena),
            faults=len(unseen),
            statistic="phenomena_indicated",
            question="Is each part of the definition looked for?",
            sound="Every part of the definition has a question that looks for it.",
            faulty=f"Nothing looks for {series(map(quoted, unseen), 'or')}.",
            remedy="Add an indicator for each of these, or narrow the definition.",
        )


class Structure(Check):
    """Does the aggregation of indicators give the result that the concept's relation declares, in every combination?

    Each phenomenon is tried at each option, or at the ends and the middle of a numeric scale. Beyond 4,096
    combinations, that many are drawn at random, half of them with few phenomena and half with most.
    """

    lens = "content"

    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        plan = evidence.plan
        phenomena, table = list(plan.concept.phenomena), _combinations(plan, evidence.seed)
        declared = np.array([plan.concept.relation.amount(dict(zip(phenomena, row, strict=True))) for row in table])
        values = table[:, [phenomena.index(indicator.reflects) for indicator in plan.indicators.values()]]
        computed = plan.per_item.combine(values, plan.indicator_scale, named("indicator", list(plan.indicators)))
        wrong = np.flatnonzero(~np.isclose(declared, computed))
        rows = [[f"{value:g}" for value in (*table[row], declared[row], computed[row])] for row in wrong[:8]]
        exhibit = Exhibit(
            title="Combinations that come out wrong",
            columns=(*phenomena, "By the definition", "As computed"),
            rows=rows,
        )
        yield _exact(
            len(table),
            faults=len(wrong),
            statistic="truth_table",
            question="Are the parts added up as the definition says?",
            sound=f"In all {len(table):,} combinations of answers, the result was the one that the definition calls "
            f"for.",
            faulty=f"The definition says: {quoted(str(plan.concept.relation))} The study takes {plan.per_item}, which "
            f"gives another result in {len(wrong):,} of {len(table):,} combinations of answers.",
            remedy="Change the aggregation for each item so that it matches the definition.",
            exhibits=(exhibit,) if rows else (),
        )


class Probes(Check):
    """Does the instrument catch test examples of each phenomenon, and pass over near misses?

    The study's probes need a `phenomenon` column. It names what each example shows, and is blank for a near miss.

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

    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        probes, phenomena = evidence.items.having("probe"), evidence.plan.concept.phenomena
        if not probes.any():
            raise InputError("content.Probes needs test examples. Give them to the study as probes=Items(...).")
        scores = beyond_population(evidence, flags(evidence, None, self.threshold))
        examples = {group: members for _, group, members in groups_in(evidence, ["phenomenon"], probes)}
        for name in examples.keys() - phenomena.keys():
            raise InputError(
                f"The probe {evidence.items.ids[examples[name]][0]!r} shows {name!r}, which is not a phenomenon of the "
                f"concept. {suggest(name, phenomena)} Leave the cell blank for a near miss."
            )
        near_misses = probes & pd.isna(evidence.items.cells("phenomenon"))
        for name in phenomena:
            yield self._recall(evidence, scores, examples.get(name, np.zeros_like(probes)), "phenomenon", name)
        for by, group, members in groups_in(evidence, self.by, probes & ~near_misses):
            yield self._recall(evidence, scores, members, by, group)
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


class Completeness(Check):
    """Did the instrument answer for nearly every item? Failures tend to fall on the worst items.

    Attributes:
        expect: The bar for the share of the population without an answer.
    """

    lens = "content"

    expect: SerializeAsAny[Bar] = AtMost(0.02, default=True)

    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        scores = evidence.scores()
        asked = evidence.population & scores.asked
        failed = asked & scores.missing
        fields: dict[str, Any] = {
            "statistic": "failure_rate",
            "question": f"Did {evidence.label()} answer for nearly all of the {evidence.noun}?",
        }
        if not failed.any():
            sound = f"{sentence(evidence.label())} answered for all {int(asked.sum()):,} {evidence.noun}."
            yield _exact(
                int(asked.sum()), faults=0, sound=sound, faulty="", remedy="", value=0.0, unit="share", **fields
            )
            return
        yield share(Scores(Binary(), failed.astype(float), asked), asked, evidence.design()).finding(
            self.expect,
            label="share without an answer",
            summary=f"{sentence(evidence.label())} gave no usable answer for {int(failed.sum()):,} of "
            f"{int(asked.sum()):,} {evidence.noun}.",
            cases=tuple(Case(item=item, note="No answer.") for item in evidence.items.ids[failed]),
            sufficient=False,
            remedy="Find out why it failed, and have those items rated another way. They are rarely typical.",
            **fields,
        )


def _exact(total: int, *, faults: int, sound: str, faulty: str, remedy: str, **fields: Any) -> Finding:
    """Return the finding of an exhaustive check on the declarations, which has no sampling error."""
    return Finding(
        verdict="against" if faults else "supports",
        summary=faulty if faults else sound,
        next_step=remedy if faults else None,
        n=total,
        method="exact",
        sufficient=False,
        **fields,
    )


def _combinations(plan: Operationalization, seed: int) -> Any:
    """Return amounts of the phenomena to try, a row a combination."""
    scales = {indicator.reflects: indicator.scale for indicator in plan.indicators.values()}
    levels = [_levels(scales.get(name, Binary())) for name in plan.concept.phenomena]
    every = list(islice(product(*levels), _MOST_COMBINATIONS + 1))
    if len(every) <= _MOST_COMBINATIONS:
        return np.array(every)
    random = np.random.default_rng(seed)
    lean = random.beta(0.3, 0.3, _MOST_COMBINATIONS)
    return np.column_stack([np.take(each, random.binomial(len(each) - 1, lean)) for each in levels])


def _levels(scale: Scale) -> list[float]:
    if isinstance(scale, Categorical):
        return scale.codes.tolist()  # type: ignore[no-any-return]
    low, high = scale.limits
    low = low if low is not None else min(0.0, (high or 0.0) - 2)
    high = high if high is not None else low + 2
    return [low, (low + high) / 2, high]
