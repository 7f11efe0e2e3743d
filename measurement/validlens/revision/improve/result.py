"""What `improve` found."""

from pathlib import Path
from typing import Literal

from pydantic import ConfigDict, Field

from validlens.concepts import Revision
from validlens.instruments.cuts import CutPoints
from validlens.instruments.runtime import Workload
from validlens.notebook import Shown, with_interval
from validlens.reports.rendering import texts
from validlens.revision.ranges import Range
from validlens.spec import Spec
from validlens.study.run import Run
from validlens.study.study import Study

RECORD = "improvement.json"
Outcome = Literal["confirmed", "unconfirmed", "looked before", "chosen", "unchanged", "waiting"]


class MistakeCount(Spec):
    """The present instrument's mistakes among the development items, or those of one phenomenon or group.

    Attributes:
        phenomenon: The phenomenon, if the count is of one alone.
        by: The column of groups, if it is of one group.
        group: That group.
        labelled: The items that have a label. Counts are not weighted.
        wrong: Those on which the instrument gave another answer, and not either side's of a split panel.
        too_high: Those of them on which its answer was the higher, as a false flag is. None if answers have no order.
        too_low: Those on which it was the lower, as a miss is.
        failed: Those on which it gave no answer.
        took_a_side: Those on which the raters were evenly split, and it gave one of their answers.
    """

    phenomenon: str | None = None
    by: str | None = None
    group: str | None = None
    labelled: int
    wrong: int
    too_high: int | None
    too_low: int | None
    failed: int
    took_a_side: int


class Mistake(Spec):
    """A development item, with the present instrument's answer (None if it failed), the label and what it wrote."""

    item: str
    answer: str | None
    label: str
    text: str | None
    prompt: str | None
    reasons: str | None


class Tried(Spec):
    """How a candidate did on the development items, each of them scored by a version that was fitted without it.

    Attributes:
        name: The candidate, in words.
        statistic: Cohen's kappa, quadratically weighted on an ordinal scale, or Lin's concordance for numbers.
        agreement: Its value, with each failure counted as the worst answer. The winner's is optimistic.
        failed: The labelled items that it gave no answer for.
        put_right: The items on which it is nearer to the label than the present instrument.
        gone_wrong: Those on which it is further.
    """

    name: str
    statistic: Literal["kappa", "concordance"]
    agreement: float | None
    failed: int
    put_right: int
    gone_wrong: int


class Confirmation(Spec):
    """The winner beside the present instrument, on the sealed items.

    Attributes:
        labelled: The sealed items that have a label.
        before: The present instrument's agreement with those labels.
        after: The winner's.
        gain: The paired difference.
        failed: The items that each of the two gave no answer for.
        put_right: The items on which the winner is nearer to the label.
        gone_wrong: Those on which it is further.
        looks: How many looks these sealed items have had, with this one.
        caveats: What limits the labels, in sentences.
    """

    labelled: int
    before: Range
    after: Range
    gain: Range
    failed: tuple[int, int]
    put_right: int
    gone_wrong: int
    looks: int
    caveats: tuple[str, ...]


class Improvement(Shown, Spec):
    """Where an instrument went wrong, what was tried in its place, and whether the winner is better.

    Attributes:
        outcome: `confirmed` if the winner is better on sealed items, and `unconfirmed` if that is not shown.
            `looked before` if they had been used already, so that they confirm nothing. `chosen` if they were not
            opened. `unchanged` if no candidate did better. `waiting` after a dry run, or while a batch is out.
        concept: The name of what is measured.
        noun: The plural noun for the items.
        raters: What a sentence calls those who gave the labels.
        sample: The folder that records the split and the looks.
        counts: The present instrument's mistakes: in all, by phenomenon and by group.
        weighted: Whether the labels were drawn with unequal chances, which agreement allows for and counts do not.
        mistakes: Each of them, the furthest from its label first.
        tried: The present instrument, and then each candidate.
        winner: The name of the one that was chosen.
        cut_at: Its cut points, fitted on all the development items.
        revision: Which version the winner replaces, and why.
        confirmation: The comparison on sealed items.
        study: The study with the winner as its instrument. Its checks read none of the development labels.
        run: That study's run, if the sealed items were opened.
        workloads: The calls that are still to be made, when `waiting`.
        requests: The batch files that ask for them.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True)

    outcome: Outcome
    concept: str = ""
    noun: str = "items"
    raters: str = ""
    sample: Path | None = None
    counts: tuple[MistakeCount, ...] = Field(default=(), repr=False)
    weighted: bool = Field(default=False, repr=False)
    mistakes: tuple[Mistake, ...] = Field(default=(), repr=False)
    tried: tuple[Tried, ...] = Field(default=(), repr=False)
    winner: str | None = None
    cut_at: CutPoints | None = None
    revision: Revision | None = Field(default=None, repr=False)
    confirmation: Confirmation | None = None
    study: Study | None = Field(default=None, exclude=True, repr=False)
    run: Run | None = Field(default=None, exclude=True, repr=False)
    workloads: tuple[Workload, ...] = Field(default=(), exclude=True, repr=False)
    requests: tuple[Path, ...] = Field(default=(), exclude=True, repr=False)

    def _line(self) -> str:
        said = [self.outcome, *filter(None, [self.winner])]
        if self.confirmation:
            gain = self.confirmation.gain
            said.append(
                f"{self.tried[0].statistic} changed by {with_interval(gain.value, gain.low, gain.high, limits=[0])}"
            )
        return ": ".join(said)

    def save(self, folder: str | Path) -> None:
        """Write `improvement.html` and `improvement.json` in a folder, with the winner's run and its report if any."""
        from validlens.revision.improve.files import write_page

        write_page(self, Path(folder))
        if self.run is not None:
            self.run.save(folder, beside=texts(self.run))
