"""What to do about a run that is not yet fit for its use, in order, and who does it."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from validlens.errors import counted
from validlens.study.conclusion import Requirement, broken_checks, is_refused, problems, vetoes
from validlens.study.figures.claims import ClaimResult
from validlens.study.uses import PARTS, Work
from validlens.validity.core import references
from validlens.validity.core.finding import Finding
from validlens.wording import quoted, series

if TYPE_CHECKING:
    from validlens.study.run import Run

_WHO: dict[Work, str] = {"labels": "Raters", "review": "Reviewers", "study": "The audit team"}


class Step(NamedTuple):
    """One thing to do: the kind of work, which says who does it, and an instruction without its full stop."""

    work: Work
    what: str

    def __str__(self) -> str:
        stop = "" if self.what.endswith("?”") else "."
        return f"{_WHO[self.work]} should {self.what}{stop}"


def next_steps(run: "Run") -> list[Step]:
    """Return the steps that would change the conclusion: first mend what failed, then get what is missing."""
    steps = list(_mending(run))
    if not steps:  # Evidence about an instrument that must change would be wasted.
        steps = list(_gathering(run, [each for each in run.requirements if each.is_open]))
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
    yield from map(_remedy, vetoes(run)[:1])
    if unmet := [each.words for each in failed if not any(found in vetoes(run) for found in each.findings)]:
        yield Step(
            "study", f"find out why it misses the bar for {series(unmet)}, mend that, and check again on fresh items"
        )
    if is_refused(run):
        yield Step("study", "answer the signer who found it not good enough to use")
    if claims := [each for each in run.claims if each.verdict == "against"]:
        groups = _groups([each.group for each in claims])
        which = f"the claim for {groups}" if groups else "the claim that fails"
        yield Step("study", f"withdraw {which}, or change the system and measure again")
    if broken := broken_checks(run):
        yield Step("study", f"mend the check {broken[0].check}, which stopped with an error")


def _remedy(finding: Finding) -> Step:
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
    if changes := [_change(each) for each in unmet if each.work == "study"]:
        yield Step("study", "; ".join(changes))
    if not unmet and run.conclusion != "fit" and all(each.verdict == "supports" for each in run.claims):
        yield Step("study", "require some evidence that the answers are right, since all of it is waived")


def _change(requirement: Requirement) -> str:
    if unsettled := [each for each in requirement.findings if each.verdict == "inconclusive"]:
        return f"get enough evidence to answer {quoted(unsettled[0].question)}"
    return PARTS[requirement.name].how if requirement.name in PARTS else f"add a check for {requirement.words}"


def _labelling(run: "Run", unmet: Sequence[Requirement], claims: Sequence[ClaimResult]) -> Iterator[Step]:
    noun = run.context.items_are
    if not unmet and not claims:
        return
    raters = [each for each in run.profiles.values() if each.role == "reference" and each.scale is None]
    best = min(raters, key=references.drawbacks, default=None)
    if best and best.qualified is None and best.provenance.kind == "human":
        yield Step("study", f"check {best.label} against the definition, and record who did")
    if run.labelling.state == "unvouched":  # The labels that are in may be enough.
        return
    if missing := max((each.n_missing for each in claims if each.obstacle == "missing"), default=0):
        yield Step("labels", f"give the {counted(missing, 'missing label')}")
    claims = [each for each in claims if each.obstacle != "missing"]
    is_sampled = any(each.kind == "corrected" for each in run.measurements)
    if not is_sampled or (best and references.reservations(best, run.profiles[run.instrument], noun, None)):
        what = f"label a {'fresh ' if raters else ''}random sample of the {noun}"
    elif (unmet or claims) and run.labelling.state == "exhausted":
        yield Step("study", f"collect more {noun}, since all of these have been handed out for labelling")
        return
    elif unmet or claims:
        expected = run.labelling.expected
        what = f"label about {expected:,} more {noun}" if expected else f"label more {noun}"
        if not unmet and (
            groups := _groups([name for each in claims for name in (each.group, each.first, each.second)])
        ):
            what += f", mostly from {groups}"
    else:
        return
    if any(each.name == "rater_agreement" for each in unmet):
        what += ", with two raters on some of them"
    yield Step("labels", what)


def _groups(names: Sequence[str | None]) -> str:
    distinct = [quoted(name) for name in dict.fromkeys(names) if name]
    return series(distinct) if len(distinct) <= 3 else f"{len(distinct):,} groups"
