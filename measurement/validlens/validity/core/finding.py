"""The one result type of every check, with the exhibits that let a reader trace it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any, Literal, Self

from pydantic import PrivateAttr, SerializeAsAny

from validlens.notebook import Shown, about, based_on, with_interval
from validlens.spec import Spec
from validlens.stats.estimate import Estimate
from validlens.validity.core.bars import Bar, Verdict
from validlens.wording import Unit, region, why_undefined

Lens = Literal[
    "face", "content", "convergent", "discriminant", "predictive", "hypothesis", "consequential", "reliability"
]

LEVEL = 0.90
"""The level of the intervals behind verdicts: 5% on each side."""

MISSING_DECIDES = "Obtain the missing answers: the verdict depends on what they would have been."
_REMEDY = "Read the items behind this finding, mend the cause, and check again on fresh items."
_BARRED = "The figure clears the bar. Remove the limits noted here, and it can count as support."


class Exhibit(Spec):
    """A small table behind a finding, such as a confusion table. The first cell of a row heads it.

    Attributes:
        private: It holds item text or raters' names, and is left out of redacted reports.
    """

    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    private: bool = False


class Series(Spec):
    """Named points of a chart. `low` and `high` give each point an interval."""

    name: str
    x: tuple[float, ...] | tuple[str, ...]
    y: tuple[float, ...]
    low: tuple[float, ...] | None = None
    high: tuple[float, ...] | None = None


class Chart(Spec):
    """A chart behind a finding.

    Attributes:
        kind: `lines` and `points` take numbers for x; `bars` takes labels.
        description: What the chart shows, for a reader who cannot see it.
        mark_x: A value of x to mark with a line.
        mark_y: A value of y to mark with a line.
    """

    kind: Literal["lines", "points", "bars"]
    title: str
    description: str
    x_label: str
    y_label: str
    series: tuple[Series, ...]
    mark_x: float | None = None
    mark_y: float | None = None


class Case(Spec):
    """An item behind a finding. The note says why it is listed, and holds no item text."""

    item: str
    note: str


class Judgement(Spec):
    """A statement that a named source made. Redacted reports omit the name and the words."""

    by: str
    kind: Literal["human", "model"]
    text: str


class Finding(Shown, Spec):
    """What one check found about one statistic.

    Make one with `measured` (an estimate against a bar), `exact` (a plain yes or no), `described` (a figure for
    information) or `unexamined` (no evidence). Call the class itself for anything else.

    No sentence in a finding holds item text or a rater's name: those go in `cases`, `judgements` or a private exhibit.

    Attributes:
        statistic: A stable name, such as `kappa`.
        question: What was asked, for a lay reader.
        summary: What was seen, in a sentence or two that do not state the verdict.
        verdict: The interval compared with the bar.
        label: What the figure is, in plain words, such as "improvement in prediction, where 0 is none". It titles its
            chart.
        unit: How the figure reads.
        value: The statistic, or None where it is undefined or does not apply.
        low: The lower end of its 90% interval.
        high: The upper end.
        adjusted: The wider interval that had to lie outside the bar for `against`, given the lens's other findings.
        worst_case: The range of the statistic over whatever the missing answers might have been.
        bar: The acceptable region.
        method: How the interval was made.
        n: The number of items used.
        n_missing: The number that should have been used and had no answer.
        by: The column that `group` is a value of.
        group: The part of the items that the finding is about; None for all of them.
        indicator: The one indicator, of several, that it is about; None for the whole item.
        subject: Whether the concept or the instrument was examined.
        reference: The name of what the instrument was compared with.
        caveats: What limits the finding, in sentences.
        next_step: What to do about it, or what would settle it.
        sufficient: False if passing it shows too little for its lens to be supported by it alone.
        lens: Set by the study, as are the three below.
        check: The check's type.
        instrument: The instrument examined.
        required: Whether it counts towards the lens's verdict, or is exploratory.
    """

    statistic: str
    question: str
    summary: str
    verdict: Verdict
    label: str = ""
    unit: Unit = "number"
    value: float | None = None
    low: float | None = None
    high: float | None = None
    adjusted: tuple[float, float] | None = None
    worst_case: tuple[float, float] | None = None
    bar: SerializeAsAny[Bar] | None = None
    method: str | None = None
    n: int = 0
    n_missing: int = 0
    by: str | None = None
    group: str | None = None
    indicator: str | None = None
    subject: Literal["concept", "instrument"] = "instrument"
    reference: str | None = None
    caveats: tuple[str, ...] = ()
    next_step: str | None = None
    sufficient: bool = True
    exhibits: tuple[Exhibit, ...] = ()
    charts: tuple[Chart, ...] = ()
    cases: tuple[Case, ...] = ()
    judgements: tuple[Judgement, ...] = ()
    lens: Lens | None = None
    check: str | None = None
    instrument: str | None = None
    required: bool = True

    _test: "_Test | None" = PrivateAttr(default=None)

    def _line(self) -> str:
        ends = (self.bar.low, self.bar.high) if self.bar else (None, None)
        figure = None if self.value is None else with_interval(self.value, self.low, self.high, limits=ends)
        bar = f"bar {region(*ends)}" if ends != (None, None) else None
        verdict = self.verdict if self.required else f"{self.verdict} (exploratory)"
        if not self.required and self.bar is None and self.verdict == "inconclusive":
            verdict = "for information"
        found = about(verdict, figure, bar, based_on(self.n, self.n_missing))
        return f"{about(self.statistic, self.indicator, self.group)}: {found}"

    @classmethod
    def measured(
        cls,
        estimate: Estimate,
        bar: Bar,
        *,
        bounds: Sequence[Estimate] = (),
        cannot_support: Sequence[str] = (),
        remedy: str = _REMEDY,
        caveats: Sequence[str] = (),
        unsettled: str | None = None,
        inconclusive_because: str | None = None,
        **fields: Any,
    ) -> Self:
        """Return a finding whose verdict compares an estimate with a bar.

        Args:
            estimate: The statistic on the items that have answers.
            bar: The acceptable region.
            bounds: The same statistic with the missing answers filled in at their extremes. The verdict is
                inconclusive unless all of them lead to it.
            cannot_support: Sentences that say why this evidence cannot support, however good the figure.
            remedy: The next step if the verdict is `against`.
            caveats: Other limits of the finding.
            unsettled: The next step if the interval is missing or spans the bar. By default, how many more items
                would settle it.
            inconclusive_because: Makes the verdict inconclusive whatever the figure, with this as the next step.
            **fields: `statistic`, `question`, `summary`, `label` and any other field.

        Examples:
            >>> from validlens import AtLeast, Finding, stats
            >>> words = {"statistic": "recall", "question": "Were they caught?", "summary": "Nine in ten were."}
            >>> Finding.measured(stats.proportion([1] * 90 + [0] * 10), AtLeast(0.8), **words).verdict
            'supports'
            >>> Finding.measured(stats.proportion([1] * 9 + [0]), AtLeast(0.8), **words).verdict
            'inconclusive'
        """
        values = [each.value for each in (estimate, *bounds) if each.value is not None]
        finding = cls(
            verdict="inconclusive",
            worst_case=(min(values), max(values)) if bounds and values else None,
            bar=bar,
            **_figures(estimate, cannot_support, caveats),
            **{"n": estimate.n, **fields},
        )
        finding._test = _Test(estimate, bar, bounds, bool(cannot_support), remedy, unsettled, inconclusive_because)
        return finding.decided(LEVEL)

    @classmethod
    def exact(cls, passed: bool, *, remedy: str = _REMEDY, **fields: Any) -> Self:
        """Return the finding of a check that tried every case, and so has no sampling error.

        Args:
            passed: Whether all was as it should be.
            remedy: The next step if it was not.
            **fields: `statistic`, `question`, `summary`, `n` and any other field.
        """
        if passed:
            return cls(verdict="supports", method="exact", **fields)
        return cls(verdict="against", method="exact", next_step=remedy, **fields)

    @classmethod
    def described(cls, estimate: Estimate, *, caveats: Sequence[str] = (), **fields: Any) -> Self:
        """Return a finding that gives a figure for information, with no bar and no part in its lens's verdict.

        Args:
            estimate: The statistic.
            caveats: Limits of the finding.
            **fields: `statistic`, `question`, `summary`, `label` and any other field.
        """
        figures = _figures(estimate, (), caveats)
        return cls(verdict="inconclusive", required=False, **figures, **{"n": estimate.n, **fields})

    @classmethod
    def unexamined(cls, because: str, **fields: Any) -> Self:
        """Return the finding of a check for which the study holds no evidence.

        Args:
            because: The end of the sentence "This could not be checked, because ...", without its full stop.
            **fields: `statistic`, `question`, `next_step` and any other field.
        """
        return cls(verdict="not_examined", summary=f"This could not be checked, because {because}.", **fields)

    @property
    def is_test(self) -> bool:
        """Whether it holds an interval whose verdict still depends on the lens's other findings."""
        return self._test is not None and self.low is not None

    def decided(self, level: float, *, supports: float = LEVEL) -> Self:
        """Return the finding with `against` judged on an interval at a stricter level, and `supports` at its own."""
        if self._test is None:
            return self
        test = replace(self._test, supports=supports)
        verdict, next_step = test.decide(level)
        adjusted = test.estimate.interval(level) if level > supports else None
        update: dict[str, Any] = {"verdict": verdict, "next_step": next_step, "adjusted": adjusted}
        if supports != LEVEL and (interval := test.estimate.interval(supports)):
            update["low"], update["high"] = interval
        return self.model_copy(update=update)

    def settled(self) -> Self:
        """Return the finding with its verdict fixed, as a saved run holds it.

        A study does this last. A check that does it first takes the finding out of its lens's allowance for several
        tests, so use `unsettled=` or `inconclusive_because=` to change a next step or a verdict.
        """
        plain = self.model_copy()
        plain._test = None
        return plain


def limited(finding: Finding, cannot_support: Sequence[str], caveats: Sequence[str]) -> Finding:
    """Return a finding with more limits, each told once. Any reason in `cannot_support` keeps it from support."""
    if finding._test is None and finding.verdict != "supports":
        cannot_support = ()  # It was never going to.
    added = [note for note in (*cannot_support, *caveats) if note not in finding.caveats]
    finding = finding.model_copy(update={"caveats": (*finding.caveats, *added)})
    if not cannot_support:
        return finding
    if finding._test is not None:
        finding._test = replace(finding._test, barred=True)
    if finding.verdict == "supports":
        return finding.model_copy(update={"verdict": "inconclusive", "next_step": _BARRED})
    return finding


def _figures(estimate: Estimate, cannot_support: Sequence[str], caveats: Sequence[str]) -> dict[str, Any]:
    """Return the fields that an estimate fills in, with its own warnings among the caveats."""
    low, high = estimate.interval(LEVEL) or (None, None)
    undefined = [why_undefined(estimate.value, estimate.undefined)] if estimate.undefined else []
    warning = [estimate.warning] if estimate.warning else []
    notes = (*undefined, *cannot_support, *warning, *caveats)
    return {"value": estimate.value, "low": low, "high": high, "method": estimate.method, "caveats": notes}


@dataclass(frozen=True, eq=False)
class _Test:
    """The decision rule, kept with a finding until the number of findings in its lens is known."""

    estimate: Estimate
    bar: Bar
    bounds: Sequence[Estimate]
    barred: bool
    remedy: str
    unsettled: str | None
    inconclusive_because: str | None
    supports: float = LEVEL

    def decide(self, level: float) -> tuple[Verdict, str | None]:
        """Return the verdict and the next step, with `against` judged on an interval at this level."""
        if self.inconclusive_because:
            return "inconclusive", self.inconclusive_because
        verdict = self._compare(self.estimate, level)
        if verdict == "inconclusive":
            return verdict, self.unsettled or self._what_would_settle()
        if any(self._compare(bound, level) != verdict for bound in self.bounds):
            return "inconclusive", MISSING_DECIDES
        if verdict == "against":
            return verdict, self.remedy
        if self.barred:
            return "inconclusive", _BARRED
        return verdict, None

    def _compare(self, estimate: Estimate, level: float) -> Verdict:
        if (interval := estimate.interval(self.supports)) is None:
            return "inconclusive"
        if self.bar.contains(*interval):
            return "supports"
        against = self.bar.excludes(*interval) and self.bar.excludes(*(estimate.interval(level) or interval))
        return "against" if against else "inconclusive"

    def _what_would_settle(self) -> str:
        value, interval = self.estimate.value, self.estimate.interval(self.supports)
        if value is None or interval is None:
            return "Add more items, and more varied ones, so that the figure and its range can be worked out."
        if self.bar.excludes(*interval):
            return (
                "Taken alone this would be a problem, but among so many checks it could be chance. "
                "Check it again on fresh items."
            )
        # An interval shrinks with the square root of the sample: find the growth at which it clears the bar.
        ends = [end for end in (self.bar.low, self.bar.high) if end is not None and interval[0] <= end <= interval[1]]
        reach = [(interval[int(end > value)] - value) / (end - value) if end != value else inf for end in ends]
        growth = max(reach, default=1.0) ** 2
        if growth > 25:
            return "Only a much larger sample could settle which side of the bar it is on."
        needed = max(float(f"{self.estimate.n * growth * 1.1:.2g}"), self.estimate.n + 1)
        return f"If the figure holds, about {needed:,.0f} cases in place of {self.estimate.n:,} would settle it."
