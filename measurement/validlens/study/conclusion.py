"""Whether a run is fit for its declared use. It is derived from the findings, so a run of any version has one."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal

from validlens.concepts import Claim
from validlens.errors import InputError, suggest
from validlens.spec import Spec
from validlens.study.blind_ratings import REVIEWERS
from validlens.study.periods.standing import carried_verdict, has_own_labels
from validlens.study.under_test import raters_of
from validlens.study.uses import PARTS, Standard, Work, applies, standard_of
from validlens.validity.core import references
from validlens.validity.core.bars import Verdict
from validlens.validity.core.finding import Finding, Lens
from validlens.validity.core.profile import Profile
from validlens.validity.core.verdicts import LENSES, is_tested, together

if TYPE_CHECKING:
    from validlens.study.run import Run

Conclusion = Literal["fit", "unfit", "open", "untested"]

_SHARED_BY_RATERS = ("truth_table", "phenomena_indicated")
"""Faults in how the definition became questions, which the raters' answers have too."""
_LENS_EVIDENCE = {
    "face": "looking sensible",
    "content": "covering the definition",
    "convergent": "agreement with other methods",
    "discriminant": "counting only what it should",
    "predictive": "anticipating real outcomes",
    "hypothesis": "finding known differences",
    "consequential": "fairness to the people affected",
    "reliability": "giving the same answers again",
}
"""What a report calls the evidence of a whole lens."""


class Requirement(Spec):
    """One piece of evidence that a run's use requires, and how it stands.

    Attributes:
        name: What `requires` and `waives` call it.
        words: What a report calls it.
        lens: The lens that it belongs to. None for evidence about the labels.
        verdict: That of its findings together.
        waived: The study's reason for doing without it.
        work: What would get more of it: `labels`, a `review`, or a change to the `study`.
        findings: The findings behind the verdict.
        is_carried: In an applied run, whether the verdict follows from the validated run's evidence.
    """

    name: str
    words: str
    lens: Lens | None
    verdict: Verdict
    waived: str | None = None
    work: Work
    findings: tuple[Finding, ...] = ()
    is_carried: bool = False

    @property
    def is_open(self) -> bool:
        """Whether it is neither waived nor settled."""
        return self.waived is None and self.verdict in ("inconclusive", "not_examined")


def declared_claims(run: "Run") -> tuple[Claim, ...]:
    """Return the claims that a run's study made."""
    return tuple(Claim.model_validate(each) for each in run.declaration.get("claims", ()))


def standard(run: "Run") -> Standard:
    """Return the use and the stakes that a run is held to."""
    context = run.context
    if context.use == "rank" and run.profiles[run.instrument].provenance.kind == "model":
        # An answer key is part of its benchmark. An AI grader is a judge like any other.
        context = context.replace(requires=(*context.requires, "agreement"))
    return standard_of(context, run.concept, declared_claims(run))


def requirements(run: "Run") -> tuple[Requirement, ...]:
    """Return each piece of evidence that a run's use requires, waived or not."""
    held_to = standard(run)
    named = [name for name in held_to.named if applies(name, run.context, run.items)]
    return tuple(_as_carried(run, name).model_copy(update={"waived": held_to.waived.get(name)}) for name in named)


def conclude(run: "Run") -> Conclusion:
    """Return `fit` if all the required evidence supports and every claim holds, and nothing else withholds a yes."""
    required = [each for each in run.requirements if each.waived is None]
    verdicts = {each.verdict for each in required} | {claim.verdict for claim in run.claims}
    earlier = run.series and run.series.standing
    if "against" in verdicts or vetoes(run) or is_refused(run) or (earlier and earlier.is_vetoed):
        return "unfit"
    # That every item got an answer says nothing of whether the answers are right.
    examined = [each for each in required if each.name != "completeness" and each.verdict != "not_examined"]
    if not examined and not is_tested(run.findings) and not problems(run):
        return "untested"
    if (earlier and not earlier.is_fit and not has_own_labels(run)) or (run.series and run.series.unjudged):
        return "open"
    return "fit" if examined and verdicts == {"supports"} and not broken_checks(run) else "open"


def problems(run: "Run") -> list[Finding]:
    """Return every problem found with the instrument under study, required or not. Any of them qualifies a yes."""
    return [each for each in run.findings if each.verdict == "against" and each.instrument == run.instrument]


def vetoes(run: "Run") -> list[Finding]:
    """Return the problems that withhold a yes whatever the use: with the concept, its harms or the raters."""
    return [
        each
        for each in problems(run)
        if each.subject == "concept" or each.statistic in _SHARED_BY_RATERS or _may_be_about_raters(run, each)
    ]


def misses_concept(run: "Run") -> bool:
    """Return whether the questions were found not to add up to the definition, so that something else was counted."""
    return any(each.statistic in _SHARED_BY_RATERS for each in problems(run))


def broken_checks(run: "Run") -> list[Finding]:
    """Return the findings of required checks that stopped with an error, and so may have missed a problem."""
    return [each for each in run.findings if each.statistic == "check_failed" and each.required]


def is_refused(run: "Run") -> bool:
    """Return whether somebody signed this very run as not good enough to use."""
    return any(each.status == "valid" and each.sign_off.conclusion == "not_fit" for each in run.signatures)


def best_raters(run: "Run") -> Profile | None:
    """Return the most trustworthy reference that answered the same question as the instrument, if there is any."""
    return min(raters_of(run).values(), key=references.drawbacks, default=None)


def circular(run: "Run") -> Profile | None:
    """Return the best reference if the model under study made its labels, so that nothing independent checks it."""
    best = best_raters(run)
    if best is None or best.provenance.kind != "model":
        return None
    return best if references.share_a_model(best, run.profiles[run.instrument]) else None


def check_gate(names: Iterable[str]) -> None:
    """Raise an InputError unless each name is `fit` or a lens."""
    known = ("fit", *LENSES)
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"{unknown[0]!r} is neither 'fit' nor a lens. {suggest(unknown[0], known)}")


def _as_carried(run: "Run", name: str) -> Requirement:
    own = _requirement(run, name)
    if (verdict := carried_verdict(run, name, own.verdict)) is None:
        return own
    return own.model_copy(update={"verdict": verdict, "is_carried": True, "findings": ()})


def _requirement(run: "Run", name: str) -> Requirement:
    for lens in LENSES:
        if name == lens:
            found = tuple(each for each in run.findings if each.lens == lens and each.required)
            words = _LENS_EVIDENCE[lens]
            return Requirement(name=name, words=words, lens=lens, verdict=together(found), work="study", findings=found)
    part = PARTS[name]
    deciding = _deciding(name, [each for each in (*run.findings, *run.label_findings) if _counts(run, name, each)])
    verdict, work = together(deciding), part.work
    tally = next(each for each in run.tallies if each.instrument == run.instrument)
    if name == "completeness" and not deciding and not tally.missing:
        verdict = "supports"
    if name == "equivalence" and verdict == "supports" and _is_grouped(run) and not any(at.group for at in deciding):
        verdict, deciding = "not_examined", []
    if not deciding and not _labels_would_bring(run, name) and work == "labels":
        work = "study"
    words = part.words
    if name in ("qualified_raters", "agreement") and verdict == "inconclusive":
        words = _lacking(run, name, deciding) or words
    return Requirement(name=name, words=words, lens=part.lens, verdict=verdict, work=work, findings=tuple(deciding))


def _lacking(run: "Run", name: str, findings: Sequence[Finding]) -> str | None:
    """Return what to call a part whose raters were checked, and whose labels cannot support for another reason."""
    raters = run.profiles.get(findings[0].reference or "") if findings else None
    wanted = references.wanted_instead(raters, run.profiles[run.instrument]) if raters else None
    return f"agreement with {wanted}" if wanted and name == "agreement" else wanted


def _counts(run: "Run", name: str, finding: Finding) -> bool:
    """Return whether a finding is evidence of a part. Exploratory ones are not, unless checked reviewers gave them."""
    part = PARTS[name]
    if finding.statistic not in part.statistics or finding.lens not in (part.lens, None):
        return False
    if name in ("rater_agreement", "repeats") and _is_about_raters(run, finding) != (name == "rater_agreement"):
        return name == "repeats" and finding.required and finding.reference in (None, run.instrument)
    by_reviewers = finding.reference == REVIEWERS and run.profiles[REVIEWERS].qualified is not None
    return finding.instrument == run.instrument and (finding.required or by_reviewers)


def _deciding(name: str, findings: Sequence[Finding]) -> list[Finding]:
    """Return the findings that decide a part: any problems, or else those of the reference that has got furthest."""
    if against := [each for each in findings if each.verdict == "against"]:
        return against
    by_reference: dict[str | None, list[Finding]] = {}
    for finding in findings:
        # A group can reveal a problem with agreement, but only high stakes require evidence for each.
        if name != "agreement" or finding.group is None:
            by_reference.setdefault(finding.reference, []).append(finding)

    def progress(found: list[Finding]) -> tuple[bool, int]:
        return together(found) == "supports", max(each.n for each in found)

    return max(by_reference.values(), key=progress, default=[])


def _labels_would_bring(run: "Run", name: str) -> bool:
    """Return whether reviewers' ratings would call for the check behind a part that has no findings yet."""
    if name == "system_order":
        return run.items.system_column is not None and REVIEWERS not in run.profiles
    if name in ("agreement", "sample", "qualified_raters", "narrow_range", "rater_agreement"):
        return run.profiles[run.instrument].scale is None
    if REVIEWERS in run.profiles or not standard(run).declared:
        return False
    is_rate = any(each.unit == "share" and each.option is None and not each.indicator for each in run.measurements)
    if name == "rival_gap":
        return is_rate and any(each.role == "reference" and each.scale for each in run.profiles.values())
    return is_rate and (name == "equivalence" or _is_grouped(run))


def _is_grouped(run: "Run") -> bool:
    return bool(run.items.group_columns or run.items.system_column)


def _is_about_raters(run: "Run", finding: Finding) -> bool:
    """Return whether a finding on reliability examines people, or a checked reference that stands in for them."""
    profile = run.profiles.get(finding.reference or run.instrument)
    if profile is None or profile.scale is not None:
        return False
    return profile.provenance.kind == "human" or (profile.role == "reference" and profile.qualified is not None)


def _may_be_about_raters(run: "Run", finding: Finding) -> bool:
    if finding.lens != "reliability":
        return False
    # A user's own check that names no reference does not say whom it examined.
    unknown = finding.reference is None and not (finding.check or "").startswith("reliability.")
    return unknown or _is_about_raters(run, finding)
