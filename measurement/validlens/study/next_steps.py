"""What to do about a run that is not yet fit for its use, in order, and who does it."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from validlens.errors import counted
from validlens.study.conclusion import Requirement, best_raters, broken_checks, circular, is_refused, problems, vetoes
from validlens.study.figures.claims import ClaimResult
from validlens.study.periods.steps import period_steps
from validlens.study.uses import PARTS, Work
from validlens.validity.core import references
from validlens.validity.core.finding import Finding
from validlens.wording import quoted, series

if TYPE_CHECKING:
    from validlens.study.run import Run

_WHO: dict[Work, str] = {"labels": "Raters", "review": "Reviewers", "study": "The audit team"}
_REMEDIES = {
    "alpha": "sharpen the guidelines, since the raters disagree with each other",
    "icc": "sharpen the guidelines, since the raters disagree with each other",
    "phenomena_indicated": "add a question for each part of the definition that nothing looks for",
    "placebo": "change how the score is worked out, so that shuffled values give a neutral one",
    "baseline_gap": "mend the questions or the grading, so that a baseline cannot score well",
}
"""What to do about a problem, by its statistic, where that can be said in one clause."""
_OBJECTIONS = ("definition_review", "clause_review", "harms")
"""The statistics whose problem is an open objection."""


class Step(NamedTuple):
    """One thing to do: the kind of work, which says who does it, and an instruction without its full stop."""

    work: Work
    what: str
    by: str | None = None

    @property
    def who(self) -> str:
        """Who acts: `by`, or else whoever does that kind of work."""
        return self.by or _WHO[self.work]

    def __str__(self) -> str:
        stop = "" if self.what.endswith("?”") else "."
        return f"{self.who} should {self.what}{stop}"


def next_steps(run: "Run") -> list[Step]:
    """Return the steps that would change the conclusion: first mend what failed, then get what is missing."""
    steps = list(_mending(run))
    if not steps:  # Evidence about an instrument that must change would be wasted.
        steps = list(_gathering(run, [each for each in run.requirements if each.is_open]))
    # Until people have labelled, even a problem found may be the labels' own.
    if circular(run) and run.conclusion != "fit":
        by_people = Step("labels", f"label a random sample of the {run.context.items_are}", "People")
        steps = [by_people, *(each for each in steps if each.work != "labels")]
    if run.rounds and run.labelling.lapsed and (run.labelling.state == "changed" or not run.labelling.labels):
        lapsed = counted(run.labelling.lapsed, "item")
        steps.insert(0, Step("study", f"undo the change that made the labels of {lapsed} lapse, unless it was meant"))
    asks_for_labels = any(each.work == "labels" for each in steps)
    steps += [Step(work, what) for work, what in period_steps(run, asks_for_labels=asks_for_labels)]
    if numbers := [str(each.number) for each in run.objections if each.is_open]:
        which = f"objection {numbers[0]}" if len(numbers) == 1 else f"the {len(numbers):,} open objections"
        steps.append(Step("study", f"answer {which}"))
    if run.conclusion == "fit":
        steps += [_remedy(each) for each in problems(run)[:1]]
        if not any(each.status == "valid" for each in run.signatures):
            steps.append(Step("review", "read the report, and sign it if they will answer for it"))
    return steps


def shortfalls(run: "Run", names: Sequence[str]) -> list[str]:
    """Return, a line each, why a run does not pass a gate of `fit` or of some lenses. Nothing if it does."""
    lines = [f"The lens {lens} is {now}." for lens, now in run.lenses.items() if lens in names and now != "supports"]
    if "fit" in names and run.conclusion != "fit":
        unmet = [each for each in run.requirements if each.waived is None and each.verdict != "supports"]
        claims = [each for each in run.claims if each.verdict != "supports"]
        lines.append(f"The conclusion is {run.conclusion}, not fit.")
        lines += [f"  Claim {' for '.join(filter(None, [each.claim, each.group]))}: {each.verdict}" for each in claims]
        lines += [f"  Required, {each.words}: {each.verdict}" for each in unmet]
        lines += [f"  Next: {step}" for step in run.next_steps]
    return lines


def _mending(run: "Run") -> Iterator[Step]:
    failed = [each for each in run.requirements if each.waived is None and each.verdict == "against"]
    is_objected_to = any(each.is_open for each in run.objections)  # Answering the objections is a step of its own.
    yield from [_remedy(at) for at in vetoes(run) if not (is_objected_to and at.statistic in _OBJECTIONS)][:1]
    unmet = [each for each in failed if not any(found in vetoes(run) for found in each.findings)]
    if any(each.name == "agreement" for each in unmet):
        ours = run.profiles[run.instrument].label
        yield Step("study", f"read where {ours} went wrong, improve it, and test it on fresh {run.context.items_are}")
    others = [found for each in unmet if each.name != "agreement" for found in each.findings]
    yield from [_remedy(each) for each in others if each.verdict == "against"][:1]
    if is_refused(run):
        yield Step("study", "answer the signer who found it not good enough to use")
    if claims := [each for each in run.claims if each.verdict == "against"]:
        groups = _groups([each.group for each in claims])
        which = f"the claim for {groups}" if groups else "the claim that fails"
        yield Step("study", f"withdraw {which}, or change the system and measure again")
    if broken := broken_checks(run):
        yield Step("study", f"mend the check {broken[0].check}, which stopped with an error")


def _remedy(finding: Finding) -> Step:
    if finding.statistic in _REMEDIES:
        return Step("study", _REMEDIES[finding.statistic])
    # The finding's own next step stands beside it in the report. Here it is only named.
    return Step("study", f"mend the problem found under {quoted(finding.question)}")


def _gathering(run: "Run", unmet: Sequence[Requirement]) -> Iterator[Step]:
    claims = [each for each in run.claims if each.verdict == "inconclusive"]
    # A benchmark's marks stand as given, so no label would settle a claim about them.
    marked = [
        each for each in claims if run.context.use == "rank" and each.kind == "raw" and each.obstacle != "unchecked"
    ]
    if any(each.n_missing for each in marked):
        yield Step("study", f"get the missing {run.context.items_are}")
    if any(each.obstacle == "range" and each.value is not None for each in marked):
        yield Step("study", "add questions like these, since the present ones cannot settle every claim")
    yield from _labelling(
        run, [each for each in unmet if each.work == "labels"], [each for each in claims if each not in marked]
    )
    if reviews := [PARTS[each.name].how for each in unmet if each.work == "review"]:
        yield Step("review", series(reviews))
    if changes := [each for each in unmet if each.work == "study"]:
        yield Step("study", "; ".join(map(_change, changes)))
    is_waived = all(each.waived is not None for each in run.requirements if each.name != "completeness")
    if is_waived and not unmet and all(each.verdict == "supports" for each in run.claims):
        yield Step("study", "require some evidence that the answers are right, since all of it is waived")


def _change(requirement: Requirement) -> str:
    if unsettled := [each for each in requirement.findings if each.verdict == "inconclusive"]:
        if requirement.name == requirement.lens:
            return f"get more evidence on {requirement.words}"
        return f"get enough evidence to answer {quoted(unsettled[0].question)}"
    return PARTS[requirement.name].how if requirement.name in PARTS else f"add a check for {requirement.words}"


def _labelling(run: "Run", unmet: Sequence[Requirement], claims: Sequence[ClaimResult]) -> Iterator[Step]:
    noun, best = run.context.items_are, best_raters(run)
    if not unmet and not claims:
        return
    is_sampled = any(each.kind == "corrected" for each in run.measurements)
    flaws = references.reservations(best, run.profiles[run.instrument], noun, None) if best else []
    if best and best.qualified is None and best.provenance.kind == "human":
        yield Step("study", f"check {best.label} against the definition, and record who did")
        if run.labelling.state == "unvouched" or (is_sampled and len(flaws) == 1):
            return  # The labels that are in may be enough.
    if missing := max((each.n_missing for each in claims if each.obstacle == "missing"), default=0):
        yield Step("labels", f"give the {counted(missing, 'missing label')}")
    claims = [each for each in claims if each.obstacle != "missing"]
    if not is_sampled or flaws:
        what = f"label a {'fresh ' if best and best.provenance.kind == 'human' else ''}random sample of the {noun}"
    elif not unmet and not claims:
        return
    elif run.labelling.state == "exhausted":
        yield Step("study", f"collect more {noun}, since no more of these can be used")
        return
    elif run.labelling.state == "spent":
        yield Step("study", "raise the budget for labels, which is spent")
        return
    else:
        what = _more_labels(run)
        if not unmet and (groups := _groups([name for at in claims for name in (at.group, at.first, at.second)])):
            what += f", mostly from {groups}"
    if any(each.name == "rater_agreement" for each in unmet):
        what += ", with two raters on some of them"
    yield Step("labels", what)


def _more_labels(run: "Run") -> str:
    noun, labelling = run.context.items_are, run.labelling
    if labelling.state == "waiting":
        return f"label the {labelling.next:,} {noun} that were handed out"
    if labelling.expected is None:
        return f"label more {noun}"
    if labelling.expected > (left := max(labelling.left, labelling.next)):
        return f"label the last {left:,} {noun}, which may not be enough"
    return f"label about {labelling.expected:,} more {noun}"


def _groups(names: Sequence[str | None]) -> str:
    distinct = [quoted(name) for name in dict.fromkeys(names) if name]
    return series(distinct) if len(distinct) <= 3 else f"{len(distinct):,} groups"
