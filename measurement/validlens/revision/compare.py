"""Compares candidates with people's labels, and against any minimums. No strength makes up for a missed minimum."""

from collections.abc import Mapping, Sequence

from pydantic import Field

from validlens.concepts.clauses import concept_digest
from validlens.concepts.revision import Strategy
from validlens.errors import InputError, suggest
from validlens.reports.redaction.masks import Mask
from validlens.reports.redaction.results import redact_result, refuse_redacted
from validlens.reports.redaction.screen import WITHHELD
from validlens.revision.better_judge import JudgeComparison, better_judge
from validlens.revision.changed_answers import Relabelling, relabelling
from validlens.revision.changed_result import overall_results
from validlens.revision.criteria import CRITERIA, Candidate, Criterion, Status
from validlens.revision.diff_words import answers_in_words, result_in_words, result_name, revision_in_words
from validlens.revision.judge_words import answer
from validlens.revision.minimums import Minimums
from validlens.spec import Spec
from validlens.study.run import Run
from validlens.study.saved.rebuild import evidence_of
from validlens.study.saved.reviews import identity
from validlens.wording import quoted, sentence, series

_SUGGESTIONS: dict[Criterion, tuple[Strategy, str]] = {
    "validity": (
        "refining",
        "mend the wording, thresholds or exclusions where the checks point. If a whole part of the concept is missed, "
        "try composing it with a target that captures that part.",
    ),
    "simplicity": (
        "piggybacking",
        "adopt a definition that its readers already know, or drop the parts that change few answers.",
    ),
    "predictability": ("swapping", "replace it with a nearer outcome that these inputs can predict."),
    "portability": (
        "piggybacking",
        "adopt a definition that is already recorded in the same way everywhere, or refine it where it fails.",
    ),
    "resources": ("bridging", "use a cheaper stand-in for most items, and keep the costly target for a random sample."),
}


class Assessment(Spec):
    """How one candidate stands on one criterion.

    Attributes:
        status: `unassessed` if no minimum was declared, or the evidence does not settle it.
        evidence: What was seen, in sentences.
        strategy: What to try, if the minimum was missed.
        suggestion: The same in a sentence.
    """

    status: Status
    evidence: tuple[str, ...]
    strategy: Strategy | None = None
    suggestion: str | None = None


class Assessed(Spec):
    """One candidate in a comparison.

    Attributes:
        name: What the comparison calls it.
        definition: What it counts.
        revisions: How and why it revises an earlier version, in sentences.
        results: Its measurements, in sentences.
        criteria: How it did on each criterion.
        outdone_by: The candidates that meet a minimum which it misses, and stand no worse on any other.
        relabelling: How its answers differ from the first candidate's. None for the first.
        changes: The same in sentences.
    """

    name: str
    definition: str
    revisions: tuple[str, ...]
    results: tuple[str, ...]
    criteria: dict[Criterion, Assessment]
    outdone_by: tuple[str, ...]
    relabelling: Relabelling | None
    changes: tuple[str, ...]


class CandidateComparison(Spec):
    """Candidates against the same labels and the same minimums.

    Attributes:
        concept: The name of the first candidate's concept.
        minimums: What was declared.
        candidates: In the order given.
        conclusion: Which candidates meet every declared minimum, or what to do if none does.
        warnings: What limits the comparison.
        judges: Each candidate's agreement with people, and the differences. None if they cannot be compared.
        answer: Which candidate agrees best with people, or why that cannot be said. None for a single candidate.
        kept: If it is redacted, every piece of your own text that it still holds, by heading.
    """

    concept: str
    minimums: Minimums
    candidates: tuple[Assessed, ...]
    conclusion: str
    warnings: tuple[str, ...]
    judges: JudgeComparison | None = None
    answer: str | None = None
    kept: dict[str, tuple[str, ...]] | None = Field(default=None, exclude=True, repr=False)

    def _repr_html_(self) -> str:
        from validlens.revision.page import notebook_summary

        return notebook_summary(self)


def compare(
    runs: Mapping[str, Run],
    minimums: Minimums | None = None,
    *,
    costs: Mapping[str, float] | None = None,
    redact: bool = False,
    mask: Mask | Sequence[Mask] = (),
    withhold: str | Sequence[str] = (),
) -> CandidateComparison:
    """Say which candidate agrees best with people, and suggest a strategy for each minimum that one misses.

    Args:
        runs: Each candidate's run, under a short name. Answers are compared with those of the first.
        minimums: Any standards, which should be declared before the runs are seen.
        costs: What each candidate costs, by name, in any one unit.
        redact: Takes out what `validlens.redact` would, and lists in `kept` the words of yours that stay.
        mask: `groups`, `systems` or both, to redact it and number those too.
        withhold: Further words or phrases, to redact it and take those out too.

    Example:
        >>> import validlens as vl
        >>> comparison = vl.compare({"keywords": run}, vl.Minimums(supported="convergent", most_parts=3))
        >>> criteria = comparison.candidates[0].criteria
        >>> criteria["validity"].status, criteria["simplicity"].status
        ('missed', 'met')
        >>> rule = vl.Function(name="negations", function=lambda item: "n't" in item.text)
        >>> vl.compare({"keywords": run, "negations": study.replace(instrument=rule).interrogate()}).judges.best
        'negations'
    """
    if not runs:
        raise InputError("There is no candidate to compare. Give at least one run.")
    for name in costs or ():
        if name not in runs:
            raise InputError(f"A cost is given for {name!r}, which is not a candidate. {suggest(name, runs)}")
    refuse_redacted(runs.values())
    minimums = minimums or Minimums()
    comparison = _compared(runs, minimums, costs or {})
    if not (redact or mask or withhold):
        return comparison
    public = comparison.replace(
        minimums=minimums.replace(by=minimums.by and WITHHELD),
        judges=comparison.judges and comparison.judges.without_texts(),
    )
    given = list(filter(None, [*runs, *minimums.predicted_from, minimums.portable_across]))
    return redact_result(public, list(runs.values()), given, mask, withhold)


def _compared(runs: Mapping[str, Run], minimums: Minimums, costs: Mapping[str, float]) -> CandidateComparison:
    reviews = list({identity(review): review for run in runs.values() for review in run.reviews}.values())
    candidates = {name: Candidate(run, evidence_of(run), costs.get(name), reviews) for name, run in runs.items()}
    observed = {
        name: {criterion: list(assess(candidate, minimums)) for criterion, assess in CRITERIA.items()}
        for name, candidate in candidates.items()
    }
    assessments = {name: {each: _assessment(each, seen[each]) for each in CRITERIA} for name, seen in observed.items()}
    declared = [each for each in CRITERIA if any(status for seen in observed.values() for status, _ in seen[each])]
    first = next(iter(candidates.values()))
    assessed = []
    for name, candidate in candidates.items():
        run = candidate.run
        changes = None if candidate is first else relabelling(first.evidence, candidate.evidence)
        told = list(answers_in_words(changes, run.context.items_are)) or ["No answer changed."] if changes else []
        assessed.append(
            Assessed(
                name=name,
                definition=run.concept.definition,
                revisions=tuple(
                    revision_in_words(each.revises, each.version)
                    for each in (run.concept, run.procedure)
                    if each.revises
                ),
                results=tuple(
                    f"{result_name(*key)} is {result_in_words(each)}." for key, each in overall_results(run).items()
                ),
                criteria=assessments[name],
                outdone_by=tuple(other for other in assessments if _outdoes(assessments[other], assessments[name])),
                relabelling=changes,
                changes=tuple(told),
            )
        )
    judges, told_first = None, None
    if len(runs) > 1:
        try:
            judges = better_judge({name: candidate.evidence for name, candidate in candidates.items()})
            told_first = answer(judges)
        except InputError as error:
            told_first = f"Which agrees better with people cannot be said. {error}"
    return CandidateComparison(
        concept=first.run.concept.name,
        minimums=minimums,
        candidates=tuple(assessed),
        conclusion=_conclusion(assessments, declared),
        warnings=_warnings(list(runs.values())),
        judges=judges,
        answer=told_first,
    )


def _assessment(criterion: Criterion, observed: list[tuple[Status | None, str]]) -> Assessment:
    statuses, evidence = {status for status, _ in observed if status}, [text for _, text in observed]
    if "missed" in statuses:
        strategy, how = _SUGGESTIONS[criterion]
        return Assessment(
            status="missed", evidence=tuple(evidence), strategy=strategy, suggestion=f"Try {strategy}: {how}"
        )
    if not statuses:
        evidence.append("No minimum was declared.")
    return Assessment(status="met" if statuses == {"met"} else "unassessed", evidence=tuple(evidence))


def _outdoes(one: Mapping[Criterion, Assessment], other: Mapping[Criterion, Assessment]) -> bool:
    pairs = [(one[criterion].status, other[criterion].status) for criterion in CRITERIA]
    no_worse = all(ours == theirs or ours == "met" or theirs == "missed" for ours, theirs in pairs)
    return no_worse and ("met", "missed") in pairs


def _conclusion(assessments: Mapping[str, Mapping[Criterion, Assessment]], declared: list[Criterion]) -> str:
    if not declared:
        return "No minimum was declared, so no candidate can be said to meet one."
    statuses = {quoted(name): {criteria[each].status for each in declared} for name, criteria in assessments.items()}
    if passing := [name for name, seen in statuses.items() if seen == {"met"}]:
        return f"{sentence(series(passing))} met every declared minimum."
    if pending := [name for name, seen in statuses.items() if "missed" not in seen]:
        return f"None is shown to meet every minimum. {series(pending)} missed none, but evidence is lacking."
    return (
        "Every candidate missed a minimum. Try the strategies suggested, and if none is open to you, stop: the concept "
        "may not be measurable well enough with what you have."
    )


def _warnings(runs: list[Run]) -> tuple[str, ...]:
    warnings = []
    if len({concept_digest(run.concept) for run in runs}) > 1:
        warnings.append(
            "The candidates define the concept differently, so their results measure different things. A lower or "
            "higher number is no reason to prefer one."
        )
    if any(run.context != runs[0].context for run in runs):
        warnings.append("The candidates were run in different contexts, and evidence holds only for its own.")
    unprotected = [run for run in runs if not any(each.is_set_aside for each in run.profiles.values())]
    if len(unprotected) > 1:  # Those that `improve` made are compared without the labels that chose them.
        warnings.append(
            "A target that was revised or chosen by looking at these items will tend to suit them. Confirm it on items "
            "that played no part in the choice."
        )
    return tuple(warnings)
