"""Findings on the labels themselves, for the uses that rest on a corrected measurement."""

from collections.abc import Iterator, Sequence
from typing import Any

from validlens.errors import counted
from validlens.stats.estimate import Bools
from validlens.study.blind_ratings import REVIEWERS
from validlens.study.figures.claims import ClaimResult
from validlens.study.figures.correction import correcting_labels, why_uncorrected
from validlens.study.figures.labels import Labels, labels_of
from validlens.study.figures.results import Measurement
from validlens.study.uses import applies, standard_of
from validlens.tables.cells import fold
from validlens.tables.pairs import system_column_of
from validlens.validity.core import references
from validlens.validity.core.bars import AtMost
from validlens.validity.core.check import Check
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.validity.reliability import AnswerKey
from validlens.wording import figure, quoted, sentence, series

_WIDEST = 0.2
"""The most of the scale that an estimate's range may span: 10 points in 100 to either side."""
_FEWEST_LABELS = 30
"""With fewer labels than this, the range itself is too rough to go by."""


def examine_labels(
    evidence: Evidence,
    checks: Sequence[Check],
    findings: Sequence[Finding],
    claims: Sequence[ClaimResult],
    measurements: Sequence[Measurement],
) -> tuple[Finding, ...]:
    """Return the findings on the labels that the study's use requires. They belong to no lens."""
    required = standard_of(evidence.context, evidence.plan.concept, evidence.claims).named
    found: list[Finding] = []
    if {"sample", "qualified_raters", "blind_raters"} & set(required):
        labels = labels_of(evidence)
        found.append(_sample(evidence, labels))
        if labels:
            found.append(_qualified(evidence, labels.reference))
        elif checked := [name for name, each in references.raters_among(evidence.profiles).items() if each.qualified]:
            found.append(_qualified(evidence, checked[0]))
        if labels and applies("blind_raters", evidence.context, evidence.items):
            found.append(_blind(evidence, labels))
    if "narrow_range" in required and (labels := labels_of(evidence)):
        found.append(_narrow_range(evidence, labels, measurements))
    if "answer_key" in required:
        found += _key_covers_systems(evidence, checks)
    if "miss_margin" in required:
        found += _miss_margin(evidence, findings, claims)
    return tuple(each.model_copy(update={"instrument": evidence.instrument}) for each in found)


def _sample(evidence: Evidence, labels: Labels | None) -> Finding:
    fields: dict[str, Any] = {"statistic": "random_sample", "question": "Was a random sample labelled?"}
    if labels is None:
        summary = (
            why_uncorrected(evidence) or f"No labels can correct {evidence.label()}, which has a scale of its own."
        )
        return Finding(verdict="not_examined", summary=summary, **fields)
    fields["reference"] = labels.reference
    if labels.reference and (imbalance := evidence.imbalance(labels.reference)):
        return Finding(verdict="inconclusive", summary=f"{imbalance}.", **fields)
    labelled = evidence.scores(labels.reference).known & evidence.population
    if bare := _systems_without(evidence, labelled):
        return Finding(verdict="inconclusive", summary=f"No label fell on {bare}.", **fields)
    count, total = int(labelled.sum()), int(evidence.population.sum())
    summary = f"{sentence(evidence.label(labels.reference))} labelled {count:,} of {total:,} {evidence.noun}."
    return Finding(verdict="supports" if count > 1 else "inconclusive", summary=summary, n=count, **fields)


def _narrow_range(evidence: Evidence, labels: Labels, measurements: Sequence[Measurement]) -> Finding:
    """Return whether the overall figure is known closely enough to be of use where no claim sets a limit."""
    key = (evidence.instrument, labels.reference, None, None)
    overall = [at for at in measurements if (at.instrument, at.reference, at.group, at.indicator) == key]
    given = correcting_labels(evidence, labels.reference) if labels.reference else evidence.scores()
    lowest, highest = given.extremes
    widths = [
        (at.high - at.low) / (1 if at.unit == "share" else highest - lowest or 1)
        for at in overall
        if at.low is not None and at.high is not None
    ]
    width, count = max(widths, default=1.0), int((given.known & evidence.population).sum())
    is_enough = count >= min(_FEWEST_LABELS, int(evidence.population.sum()))
    return Finding(
        statistic="range_width",
        question="Is the figure known closely enough to use?",
        summary=f"Its range spans {width:.0%} of the scale, and rests on {counted(count, 'label')}. "
        f"A yes needs at most {_WIDEST:.0%}, from at least {_FEWEST_LABELS} labels.",
        verdict="supports" if width <= _WIDEST and is_enough else "inconclusive",
        unit="share",
        value=width,
        bar=AtMost(_WIDEST),
        n=count,
        reference=labels.reference,
    )


def _qualified(evidence: Evidence, reference: str | None) -> Finding:
    reasons = []
    if reference:
        reasons = references.reservations(evidence.profile(reference), evidence.profile(), evidence.noun, None)
    return Finding(
        statistic="qualified_raters",
        question="Were the raters independent, and checked against the definition?",
        summary=" ".join(reasons) or f"Somebody vouches for {evidence.label(reference)}.",
        verdict="inconclusive" if reasons else "supports",
        reference=reference,
    )


def _blind(evidence: Evidence, labels: Labels) -> Finding:
    raters, vouched = evidence.label(labels.reference), evidence.profile(labels.reference).qualified
    # Our own forms never show an item's system.
    blind = len(_systems(evidence)) < 2 or labels.reference == REVIEWERS or bool(vouched and vouched.blind_to_system)
    return Finding(
        statistic="blind_raters",
        question="Were the raters kept from knowing which system produced each item?",
        summary=f"{sentence(raters)} could not favour a system."
        if blind
        else f"There is no record that {raters} were kept from knowing each item's system.",
        verdict="supports" if blind else "not_examined",
        reference=labels.reference,
    )


def _key_covers_systems(evidence: Evidence, checks: Sequence[Check]) -> Iterator[Finding]:
    for check in checks:
        if isinstance(check, AnswerKey) and check.required:
            bare = _systems_without(evidence, evidence.scores(check.key).known & evidence.scores(check.reference).known)
            yield Finding(
                statistic="key_covers_systems",
                question="Did the answer key cover every system?",
                summary=f"The raters answered no keyed item from {bare}." if bare else "It did.",
                verdict="inconclusive" if bare else "supports",
                reference=check.reference,
            )


def _miss_margin(evidence: Evidence, findings: Sequence[Finding], claims: Sequence[ClaimResult]) -> Iterator[Finding]:
    """Compare each settled claim's tipping point with the most that its raters may get wrong, by the answer key."""
    for claim in claims:
        if claim.tipping_point is None:
            continue
        counted = evidence.claims[claim.number - 1].option or "yes"
        matched = [
            each.low
            for each in findings
            if (each.statistic, each.reference, each.indicator) == ("key_agreement", claim.reference, claim.indicator)
            and (fold(each.group or "") == fold(counted)) == (claim.tipped_by == "misses")
            and each.low is not None
        ]
        fields: dict[str, Any] = {
            "statistic": "miss_margin",
            "question": f"Would the claim {quoted(claim.claim)} survive the mistakes that the raters make?",
            "by": claim.by,
            "group": claim.group,
        }
        if claim.tipped_by == "shift" or not matched:
            yield Finding.unexamined("no answer key shows how often they err in that direction", **fields)
            continue
        most = 1 - min(matched)
        yield Finding(
            summary=f"By the key they may be wrong about {figure(most, 'share')}, and the verdict survives "
            f"{figure(claim.tipping_point, 'share')}.",
            verdict="supports" if claim.tipping_point > most else "inconclusive",
            next_step=None if claim.tipping_point > most else "Label more items, or try the raters on a longer key.",
            **fields,
        )


def _systems(evidence: Evidence) -> dict[str, Bools]:
    column = system_column_of(evidence.items)
    groups = evidence.items.groups(column) if column else {}
    return {name: members for name, members in groups.items() if (members & evidence.population).any()}


def _systems_without(evidence: Evidence, items: Bools) -> str:
    return series(quoted(name) for name, members in _systems(evidence).items() if not (members & items).any())
