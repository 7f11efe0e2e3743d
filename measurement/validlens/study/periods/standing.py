"""Whether the evidence of an earlier period still holds for an applied run, and what labels could still show."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from validlens.stats.monitoring import Alarm
from validlens.study.figures.results import Basis
from validlens.study.periods.changes import Change
from validlens.study.periods.mix import MIX
from validlens.study.periods.record import Period
from validlens.study.periods.same_judge import SAME_JUDGE
from validlens.study.uses import PARTS
from validlens.validity.core import references
from validlens.validity.core.bars import Verdict

if TYPE_CHECKING:
    from validlens.study.run import Run

_OF_A_PERIOD = (
    *("completeness", "sample", "narrow_range", "miss_margin"),
    *("qualified_raters", "blind_raters", "rater_agreement", "answer_key"),
)
"""Evidence about one period's own items, labels and raters, which never carries to the next."""


def alarms(run: "Run") -> Iterator[Alarm]:
    """Yield each alarm that a run raises."""
    kinds: tuple[Basis, ...] = ("corrected", "raw")
    yield from (kind for kind in kinds if any(each.has_moved and each.kind == kind for each in run.changes))
    against = {each.statistic for each in run.drift if each.verdict == "against"}
    if SAME_JUDGE in against:
        yield "judge"
    if MIX in against:
        yield "mix"


def period_of(run: "Run", name: str) -> Period:
    """Return a run as one period of a series."""
    whole = [at for at in run.measurements if (at.instrument, at.group, at.indicator) == (run.instrument, None, None)]
    return Period(name=name, created=run.created, measurements=whole, alarms=tuple(alarms(run)))


def overall(run: "Run", kind: Basis) -> list[Change]:
    """Return the change in the overall figure: one, or one for each option of a nominal scale."""
    return [each for each in run.changes if each.kind == kind and each.is_overall]


def unconfirmed(run: "Run") -> list[Change]:
    """Return the moves that only the instrument shows, or only the labels. Either may be a new mistake."""
    moved = [each for each in run.changes if each.has_moved]
    seen = [(each.by, each.group, each.indicator, each.option, each.verdict) for each in moved]
    return [each for each, what in zip(moved, seen, strict=True) if seen.count(what) == 1]


def still_holds(run: "Run") -> bool:
    """Return whether the items are alike, the instrument is the same, and no move of a figure is unconfirmed."""
    return all(each.verdict == "supports" for each in run.drift) and not unconfirmed(run)


def carried_verdict(run: "Run", name: str, own: Verdict) -> Verdict | None:
    """Return the verdict that a requirement takes from the validated run, or None if this period's own decides.

    A problem always carries. Support carries while the evidence still holds.
    """
    if run.series is None or name in _OF_A_PERIOD or own == "against":
        return None
    earlier = run.series.standing.verdicts.get(name, "not_examined")
    if earlier == "against":
        return earlier
    # A whole lens may have had checks that are not made again, and these are still open unless it supported.
    if own == "supports" and (name in PARTS or earlier == "supports"):
        return None
    if earlier == "supports" and still_holds(run):
        return earlier
    if own == "inconclusive" or earlier == "not_examined" == own:
        return None
    return "inconclusive"


def has_own_labels(run: "Run") -> bool:
    """Return whether labels that can support correct this period's figure."""
    names = {each.reference for each in run.measurements if each.kind == "corrected" and each.reference}
    judge, noun = run.profiles[run.instrument], run.context.items_are
    return any(not references.reservations(run.profiles[name], judge, noun, None) for name in names)


def wants_labels(run: "Run") -> bool:
    """Return whether labels could correct an applied run's figure, or settle whether it changed."""
    if run.series is None or run.profiles[run.instrument].scale is not None:
        return False
    if not any(each.kind == "corrected" for each in run.measurements):
        return bool(run.declaration["operationalization"]["population"]["type"] == "Mean")
    return bool(open_changes(run))


def open_changes(run: "Run") -> list[Change]:
    """Return the corrected changes that are not settled: the overall one, and any whose raw figure moved."""
    moved = {(each.by, each.group, each.indicator, each.option) for each in run.changes if each.has_moved}
    return [
        each
        for each in run.changes
        if (each.kind, each.verdict) == ("corrected", "inconclusive") and each.low is not None
        if each.is_overall or (each.by, each.group, each.indicator, each.option) in moved
    ]
