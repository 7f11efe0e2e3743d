"""What to do next about an applied run's alarms, and about what it leaves open."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from validlens.study.periods.standing import has_own_labels, unconfirmed
from validlens.study.uses import Work

if TYPE_CHECKING:
    from validlens.study.run import Run


def period_steps(run: "Run") -> Iterator[tuple[Work, str]]:
    """Yield each step as the kind of work, and an instruction without its full stop."""
    if run.series is None:
        return
    noun, label, (_, judge) = run.context.items_are, run.profiles[run.instrument].label, run.drift
    if judge.verdict == "against":
        yield "study", f"find out what changed in {label}, and restore it or validate it again"
    elif run.series.is_column and not run.series.fixed_set.again and run.series.fixed_set.answers:
        yield "study", f"have {label} answer the old {noun} in recheck.csv afresh, and apply again with those answers"
    elif run.series.is_column and len(run.series.fixed_set.again) == 1 and judge.verdict == "inconclusive":
        yield "study", f"have {label} answer the old {noun} a second time, to tell its noise from a change"
    if has_own_labels(run) and any(each.kind == "corrected" for each in unconfirmed(run)):
        yield "study", f"read the {noun} on which {label} and the raters differ, for a kind that it does not know"
    # Where the use itself lacks labels, the usual steps ask for them.
    is_asked = run.conclusion != "unfit" and any(each.is_open and each.work == "labels" for each in run.requirements)
    if run.labelling.state == "open" and not is_asked and (run.conclusion == "unfit" or not run.claims):
        more = "more" if run.labelling.labels else "fresh"
        yield "labels", f"label {run.labelling.next:,} {more} {noun}, which correct the figure and its change"
