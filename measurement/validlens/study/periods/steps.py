"""What to do next about an applied run's alarms, and about what it leaves open."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from validlens.study.conclusion import is_refused, vetoes
from validlens.study.periods.standing import has_own_labels, unconfirmed
from validlens.study.uses import Work

if TYPE_CHECKING:
    from validlens.study.run import Run


def period_steps(run: "Run", *, asks_for_labels: bool) -> Iterator[tuple[Work, str]]:
    """Yield each step as the kind of work, and an instruction without its full stop.

    With `asks_for_labels`, another step does so already.
    """
    if run.series is None:
        return
    noun, label, (_, judge) = run.context.items_are, run.profiles[run.instrument].label, run.drift
    if run.series.standing.is_vetoed and not vetoes(run) and not is_refused(run):
        yield "study", "mend the problem that made an earlier period unfit, and validate again"
    if judge.verdict == "against":
        yield "study", f"find out what changed in {label}, and restore it or validate it again"
    elif run.series.is_column and not run.series.fixed_set.again and run.series.fixed_set.answers:
        yield "study", f"have {label} fill in recheck.csv afresh, and apply again with that file"
    elif run.series.is_column and len(run.series.fixed_set.again) == 1 and judge.verdict == "inconclusive":
        yield "study", f"have {label} answer the old {noun} a second time, to tell its noise from a change"
    if has_own_labels(run) and any(each.kind == "corrected" for each in unconfirmed(run)):
        yield "study", f"read the {noun} on which {label} and the raters differ, for a kind that it does not know"
    if run.series.unjudged:
        yield "study", f"add {noun} from every system and group that the claims name, or restart the series"
    if run.labelling.state == "open" and not asks_for_labels:
        more = "more" if run.labelling.labels else "fresh"
        yield "labels", f"label {run.labelling.next:,} {more} {noun}, which correct the figure and its change"
