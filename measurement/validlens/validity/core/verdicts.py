"""Runs checks, allows for their number, and gives each lens its verdict."""

from collections.abc import Callable, Iterable, Sequence
from typing import get_args

from validlens.errors import ArrayError, ValidlensError
from validlens.stats.sequential import sequential_level
from validlens.validity.core.bars import Verdict
from validlens.validity.core.check import Check, IndicatorName
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import LEVEL, Finding, Lens, limited
from validlens.validity.core.references import planned_looks
from validlens.wording import UNEVEN, sentence

LENSES: tuple[Lens, ...] = get_args(Lens)


def level(evidence: Evidence, reference: str | None, shared_by: float = 1) -> float:
    """Return the level of the two-sided interval behind a verdict. Every finding and claim takes its level from here.

    Args:
        evidence: The study's evidence.
        reference: The reference whose labels the figure rests on, if any.
        shared_by: The number of comparisons that share the error rate. It is 1 for `supports`.
    """
    once = LEVEL if shared_by == 1 else 1 - (1 - LEVEL) / shared_by
    return sequential_level(once, planned_looks(evidence.profiles.get(reference or "")))


def examine(
    evidence: Evidence, checks: Sequence[Check], keep: Callable[[Finding], Finding] = lambda now: now
) -> tuple[Finding, ...]:
    """Return the findings of all the checks, in the order of the lenses, with their final verdicts.

    `keep` may put in a finding's place the one by which an earlier round of labels settled it.
    """
    found = [finding for check in checks for finding in _run(check, evidence)]
    findings: list[Finding] = []
    for lens in LENSES:
        required = _holm(evidence, [each for each in found if each.lens == lens and each.required])
        required = list(map(keep, required))
        if required and (lacking := _lacking(lens, required, findings)):
            required.append(lacking.model_copy(update={"lens": lens, "instrument": evidence.instrument}))
        exploratory = [each for each in found if each.lens == lens and not each.required]
        findings += [*required, *map(keep, _benjamini_hochberg(evidence, exploratory))]
    return tuple(finding.settled() for finding in findings)


def verdict_of(lens: Lens, findings: Sequence[Finding]) -> Verdict:
    """Return a lens's verdict: against if any required finding is, and supports only if all of them do."""
    return together(finding for finding in findings if finding.lens == lens and finding.required)


def together(findings: Iterable[Finding]) -> Verdict:
    """Return the verdict of several findings: against if any is, and supports only if all of them do."""
    verdicts = {finding.verdict for finding in findings}
    if "against" in verdicts:
        return "against"
    if verdicts <= {"not_examined"}:
        return "not_examined"
    return "supports" if verdicts == {"supports"} else "inconclusive"


def is_tested(findings: Iterable[Finding]) -> bool:
    """Return whether any check was made that could have spoken for the measurement, and not only against it."""
    return any(each.check and each.required and each.sufficient and each.verdict != "not_examined" for each in findings)


def _run(check: Check, evidence: Evidence) -> list[Finding]:
    indicator = getattr(check, "indicator", None)
    narrowed = evidence.on(indicator if isinstance(indicator, IndicatorName) else None)
    examined = narrowed.about(check.instrument)
    try:
        findings = [_with_limits(each, check, examined) for each in check.examine(examined)]
    except Exception as error:  # One faulty check must not cost a study its other results.
        if isinstance(error, ValidlensError) and not isinstance(error, ArrayError):
            raise
        findings = [
            Finding(
                statistic="check_failed",
                question=f"Did the check {check.type_name()} run?",
                summary=f"The check stopped with an error ({type(error).__name__}), so it says nothing either way.",
                verdict="inconclusive",
                next_step="Mend the check, and run the study again.",
                exhibits=({"title": "The error", "columns": ["Message"], "rows": [[str(error)]], "private": True},),
            )
        ]
    required = check.required and examined.instrument == evidence.instrument
    origin = {"lens": check.lens, "check": check.type_name(), "instrument": examined.instrument}
    if narrowed is not evidence:
        findings = [
            each.model_copy(update={"question": f"{sentence(str(indicator))}: {each.question}"}) for each in findings
        ]
    if len(evidence.plan.indicators) > 1 and isinstance(indicator, str) and indicator in evidence.plan.indicators:
        origin["indicator"] = str(indicator)
    return [each.model_copy(update=origin | {"required": required and each.required}) for each in findings]


def _with_limits(finding: Finding, check: Check, evidence: Evidence) -> Finding:
    """Return a finding with the limits of the reference that it names, whether or not its check passed them."""
    own = evidence.profile().provenance.sample if evidence.profile().role == "reference" else None
    if finding.value is not None and own and len(set((own.probabilities or {}).values())) > 1:
        finding = limited(finding, (), [f"{UNEVEN}. The figure allows for that, and counts do not."])
    name = finding.reference
    if name is None or name not in evidence.profiles or finding.verdict == "not_examined":
        return finding
    reference = evidence.profile(name)
    if name == evidence.instrument or reference.role in ("compared", "trial"):
        return finding
    rates_the_concept = reference.scale is None
    is_rival_or_outcome = check.lens in ("discriminant", "predictive") and not rates_the_concept
    # A finding on reliability names the raters whose consistency it examines, and holds nothing against them.
    if check.reference_is_standard and not is_rival_or_outcome and check.lens != "reliability":
        return limited(finding, evidence.reservations(name), evidence.caveats(name))
    return limited(finding, (), evidence.caveats(name)) if rates_the_concept else finding


def _decided(evidence: Evidence, finding: Finding, shared_by: float) -> Finding:
    return finding.decided(level(evidence, finding.reference, shared_by), supports=level(evidence, finding.reference))


def _holm(evidence: Evidence, findings: list[Finding]) -> list[Finding]:
    """Widen the intervals behind `against`, sharing the error rate among the findings not yet against (Holm 1979).

    `supports` needs no allowance, as every finding must support.
    """
    findings, undecided = list(findings), [i for i, finding in enumerate(findings) if finding.is_test]
    tests = len(undecided) + 1
    while 0 < len(undecided) < tests:
        tests = len(undecided)
        for i in undecided:
            findings[i] = _decided(evidence, findings[i], tests)
        undecided = [i for i in undecided if findings[i].verdict != "against"]
    return findings


def _benjamini_hochberg(evidence: Evidence, findings: list[Finding]) -> list[Finding]:
    """Keep the most problems, k of m, whose intervals exclude their bars with k/m of the error rate."""
    tests = sum(finding.is_test for finding in findings)
    problems = tests
    while tests:
        findings = [_decided(evidence, finding, tests / problems) for finding in findings]
        remaining = max(sum(finding.is_test and finding.verdict == "against" for finding in findings), 1)
        if remaining >= problems:
            break
        problems = remaining
    return findings


def _lacking(lens: Lens, findings: list[Finding], earlier: list[Finding]) -> Finding | None:
    """Return a finding that names what a lens needs before checks that all pass can amount to support."""
    if any(finding.verdict != "supports" for finding in findings):
        return None
    judged = any(judgement.kind == "human" for finding in findings for judgement in finding.judgements)
    if lens in ("face", "consequential") and not judged:
        question = "Has a named person judged this?"
        summary = "No named person has judged this, and figures alone cannot settle it."
        step = "Ask people who know the subject, or who would be affected, to review it."
    elif lens == "discriminant" and verdict_of("convergent", earlier) != "supports":
        question = "Is it unrelated to other things because it is specific, or because it is noise?"
        summary = "Random answers would pass these checks too, and no other method has been shown to agree with it."
        step = "Show that it agrees with a reference that was checked against the definition."
    elif lens == "consequential" and not any(finding.sufficient for finding in findings):
        question = "Has anyone measured on whom its mistakes fall?"
        summary = "People have judged the possible harms, but nothing here measures them."
        step = "Compare its mistakes between groups, or measure what blocking the flagged items would remove."
    elif not any(finding.sufficient for finding in findings):
        question = "Has it been tried on examples whose answers are known?"
        summary = "The checks made here can reveal a fault, but passing them shows little."
        step = "Add test examples for each part of the definition, or another direct check."
    else:
        return None
    return Finding(
        statistic="evidence_needed", question=question, summary=summary, verdict="inconclusive", next_step=step
    )
