"""Agreement with a panel when more than one answer can be reasonable (Guerdan et al., arXiv 2503.05965)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import SerializeAsAny
from typing_extensions import override

from validlens.stats import Estimate, bootstrap
from validlens.stats.estimate import Bools, Floats, Ints
from validlens.stats.indeterminacy import Bounds, Translation, exceeds
from validlens.stats.intervals import weights_of
from validlens.stats.selection import Answers as AnswerShares
from validlens.stats.selection import agreement_metrics, item_metrics
from validlens.validity.core.bars import AtLeast, Bar, Between
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import LEVEL, MISSING_DECIDES, Chart, Exhibit, Finding, Series
from validlens.validity.shared.panel import nothing_shared
from validlens.validity.shared.response_sets import (
    METRIC_NAMES,
    SWEEP,
    Reasonable,
    ReasonableCheck,
    flag_or_not,
    known,
)
from validlens.wording import figure, in_100, quoted, sentence, series


@dataclass(frozen=True)
class _PanelAndJudge:
    """The panel and the instrument, over the items that both answered."""

    source: Reasonable
    people: AnswerShares
    judge: AnswerShares
    threshold: float

    @cached_property
    def used(self) -> Bools:
        return known(self.people) & known(self.judge)

    @cached_property
    def missing(self) -> Bools:
        return known(self.people) & ~known(self.judge) | self.source.panel.incomplete

    def average(self, values: Floats | Bools) -> float:
        return float(np.average(values[self.used], weights=self.source.panel.design.subset(self.used).weights))

    def flags(self, answers: AnswerShares) -> Bools:
        return exceeds(flag_or_not(answers)[:, 0], self.threshold)

    def pushed(self, values: Floats, metric: str, judge: AnswerShares, unsure: Bools, up: bool) -> Floats:
        """Return each item's value of a metric, at its highest or lowest where the judge or the raters are unknown."""
        if metric != "bias":
            return np.where(known(judge) & ~unsure, values, float(up))
        flagged = self.flags(judge).astype(float)
        return np.where(known(judge), flagged, up) - np.where(unsure, not up, flagged - values)

    def estimate(self, metric: str, limits: tuple[float, float], fill: bool | None = None) -> Estimate:
        """Estimate a metric. With `fill`, the missing answers push it up if true, and down if false."""
        panel, keep = self.source.panel, self.used if fill is None else self.used | self.missing

        def values(people: AnswerShares, judge: AnswerShares, unsure: Bools) -> Floats:
            each = item_metrics(people, judge, threshold=self.threshold)[metric]
            return each if fill is None else self.pushed(each, metric, judge, unsure, fill)

        fixed = panel.mean(values(self.people, self.judge, panel.incomplete), keep, limits)[0]
        if self.source.basis != "pairs" or fixed.limits is None:
            return fixed
        # The translation is an estimate too, so it is made afresh from each resample of the rated items.
        rated, kept = np.flatnonzero(known(self.people) | keep), np.flatnonzero(keep)
        judge, unsure = self.judge.subset(keep), panel.incomplete[keep]
        design, times = panel.design.subset(rated), np.zeros(len(keep))
        weights = weights_of(design, len(rated))

        def resampled(positions: Ints) -> float:
            times[rated] = np.bincount(positions, minlength=len(rated)) * weights
            total = times[kept].sum()
            each = values(self.source.people(times, kept), judge, unsure)
            return float(each @ times[kept] / total) if total else np.nan

        return _envelope(fixed, bootstrap(resampled, len(rated), design))


def _envelope(fixed: Estimate, resampled: Estimate) -> Estimate:
    """Widen an interval to hold the bootstrap's, which alone is too narrow for a share near zero or one."""

    def limits(level: float) -> tuple[float, float]:
        ends = [end for each in (fixed, resampled) for end in each.interval(level) or ()]
        return min(ends), max(ends)

    method = f"{fixed.method}, widened by a bootstrap of the paired sample"
    return Estimate(value=fixed.value, method=method, n=fixed.n, limits=limits, warning=fixed.warning)


class Indeterminacy(ReasonableCheck):
    """Compares the instrument with all that the raters find reasonable, using the best evidence that the study has.

    In order of preference: an option that means "both are reasonable", response sets, a paired sample of choices and
    sets, or forced choices alone. With those alone, a verdict stands only if it holds for every beta up to `beta`.

    Attributes:
        expect: The bar for decision consistency, the share of items that both sides flag or both leave.
        expect_bias: The bar for estimation bias, the share that the instrument flags less the share that the raters do.
    """

    lens = "convergent"

    expect: SerializeAsAny[Bar] = AtLeast(0.8, default=True)
    expect_bias: SerializeAsAny[Bar] = Between(-0.05, 0.05, default=True)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        source = self._reasonable(self._panel(evidence))
        both = _PanelAndJudge(source, source.people(), source.judge(), self.threshold)
        question = f"How close did {evidence.label()} come to the spread of people's views?"
        if not both.used.any():
            yield nothing_shared(source.panel, source.metric, question, both.missing)
            return
        yield self._distance(both, question)
        if source.positive:
            yield from self._decisions(both)

    def _distance(self, both: _PanelAndJudge, question: str) -> Finding:
        source, design = both.source, both.source.panel.design.subset(both.used)
        people, judge = both.people.subset(both.used), both.judge.subset(both.used)
        metrics = agreement_metrics(people, judge, design, threshold=self.threshold, smoothing=self.smoothing)
        widest = float(np.sqrt(np.log(2)) if people.multilabel is None else people.multilabel.shape[1])
        estimate = both.estimate(source.metric, (0, widest))
        compared = (
            "how often each answer was chosen" if people.multilabel is None else "what each side found reasonable"
        )
        rows = [(title, metrics[name]) for name, title in METRIC_NAMES.items() if name in metrics]
        table = Exhibit(
            title=f"Every measure of agreement. The one used is {METRIC_NAMES[source.metric]}",
            columns=("Measure", "Value"),
            rows=tuple((title, "undefined" if value is None else f"{value:z.3f}") for title, value in rows),
        )
        return Finding.described(
            estimate,
            statistic=source.metric,
            question=question,
            summary=f"{source.explanation()} Comparing {compared}, the distance was "
            f"{figure(estimate.value or 0, 'number')}, where 0 is identical and {widest:.2g} is the furthest possible.",
            label=f"distance from the raters ({METRIC_NAMES[source.metric]})",
            reference=self.reference,
            n_missing=int(both.missing.sum()),
            caveats=source.caveats(),
            next_step=source.advice(),
            exhibits=[table, *([_translation_table(source)] if source.basis == "pairs" else [])],
        )

    def _decisions(self, both: _PanelAndJudge) -> Iterator[Finding]:
        evidence = both.source.panel.evidence
        ours, noun = evidence.label(), evidence.noun
        flagged, theirs = both.flags(both.judge), both.flags(both.people)
        answer = series((quoted(both.source.panel.scale.options[each]) for each in both.source.positive), "or")
        verb = f"chose {answer}" if both.source.basis == "choices" else f"found {answer} reasonable"
        rule = f"The raters were taken to flag {noun} where more than {in_100(self.threshold)} in 100 of them {verb}."
        matched, usual = both.average(flagged == theirs), both.average(theirs)
        yield self._tested(
            both,
            "consistency",
            self.expect,
            statistic="decision_consistency",
            question=f"Did {ours} flag the same {noun} as people would?",
            summary=f"{rule} {sentence(ours)} made the same decision on {in_100(matched)} in 100 {noun}. Flagging "
            f"{'everything' if usual > 0.5 else 'nothing'} would have matched on {in_100(max(usual, 1 - usual))}.",
            label="decisions that match the raters'",
            unit="share",
        )
        yield self._tested(
            both,
            "bias",
            self.expect_bias,
            statistic="estimation_bias",
            question=f"Did {ours} flag as many {noun} as people would?",
            summary=f"{sentence(ours)} flagged {in_100(both.average(flagged))} in 100 {noun}, and the raters "
            f"{in_100(usual)} in 100.",
            label="extra flags, beyond the raters'",
            unit="gap",
        )

    def _tested(self, both: _PanelAndJudge, metric: str, bar: Bar, **fields: Any) -> Finding:
        source, limits = both.source, (-1.0 if metric == "bias" else 0.0, 1.0)
        estimate = both.estimate(metric, limits)
        fields |= source.panel.evidence.limits(self.reference) | {
            "n_missing": int(both.missing.sum()),
            "sufficient": False,
        }
        bounds = [both.estimate(metric, limits, fill) for fill in (False, True)] if both.missing.any() else []
        if source.basis != "choices":
            fields["caveats"] = source.caveats()
            return Finding.measured(estimate, bar, bounds=bounds, **fields)
        flagged = both.flags(both.judge)
        box = Bounds.from_choices(flag_or_not(both.people), cap=self.beta)
        corners = (
            [flagged.astype(float) - theirs for theirs in reversed(box.flags(0, self.threshold))]
            if metric == "bias"
            else [matches.astype(float) for matches in box.matches(flagged, 0, self.threshold)]
        )
        ends = [source.panel.mean(corner, both.used, limits)[0] for corner in corners]
        furthest = []
        if both.missing.any():  # What else the raters accept, and what is missing, can push the same way.
            for corner, up in zip(corners, (False, True), strict=True):
                values = both.pushed(corner, metric, both.judge, source.panel.incomplete, up)
                furthest.append(source.panel.mean(values, both.used | both.missing, limits)[0])
        low, high = (figure(end.value or 0, fields["unit"]) for end in ends)
        chart, crossing = self._sweep(both, metric, bar, fields["label"])
        fields["caveats"] += [
            f"If up to {in_100(self.beta)} in 100 of the raters who did not flag would find flagging reasonable too, "
            + (f"the figure is still {low}." if low == high else f"the figure lies between {low} and {high}."),
            *([f"It crosses the bar once about {in_100(crossing)} in 100 of them would."] if crossing else []),
        ]
        if len({_side_of(bar, each) for each in (estimate, *ends)}) > 1:
            step = f"The verdict depends on what else the raters find reasonable. {source.advice()}"
            fields["inconclusive_because"] = step
        elif any(_side_of(bar, each) != _side_of(bar, estimate) != "across" for each in furthest):
            fields["inconclusive_because"] = MISSING_DECIDES
        return Finding.measured(estimate, bar, bounds=bounds, charts=[chart], **fields)

    def _sweep(self, both: _PanelAndJudge, metric: str, bar: Bar, label: str) -> tuple[Chart, float | None]:
        """Return the figure at each beta, and the first beta at which it is on the bar's other side."""
        flagged, choices = both.flags(both.judge), flag_or_not(both.people)
        theirs = [exceeds(Translation.from_beta(beta).multilabel(choices)[:, 0], self.threshold) for beta in SWEEP]
        values = [both.average(flagged * 1.0 - each if metric == "bias" else flagged == each) for each in theirs]
        inside = [bar.contains(value, value) for value in values]
        crossing = next((float(beta) for beta, each in zip(SWEEP, inside, strict=True) if each != inside[0]), None)
        return Chart(
            kind="lines",
            title="If raters who did not flag would accept a flag too",
            description=f"The figure went from {in_100(values[0])} in 100 if none of them would, to "
            f"{in_100(values[-1])} if {in_100(SWEEP[-1])} in 100 would. The dashed lines mark the bar, and the "
            "largest share that the verdict allows for.",
            x_label="In 100 of those raters",
            y_label=f"{sentence(label)}, in 100",
            series=(Series(name=sentence(label), x=tuple(100 * SWEEP), y=tuple(100 * np.array(values))),),
            mark_x=100 * self.beta,
            mark_y=100 * next(end for end in (bar.low, bar.high) if end is not None),
        ), crossing


def _side_of(bar: Bar, estimate: Estimate) -> str:
    interval = estimate.interval(LEVEL)
    if interval is None or not (bar.contains(*interval) or bar.excludes(*interval)):
        return "across"
    if bar.contains(*interval):
        return "inside"
    return "below" if bar.low is not None and interval[1] < bar.low else "above"


def _translation_table(source: Reasonable) -> Exhibit:
    options = source.panel.scale.options
    translation = source.translation(source.panel.design.weights)
    pairs = source.translation().counts.sum(axis=1)
    beta = translation.beta(source.positive) if source.positive else None
    flags = series((options[option] for option in source.positive), "or")
    return Exhibit(
        title="Of 100 raters who chose each answer, how many found each answer reasonable"
        + ("" if beta is None else f". Of those who did not flag, {in_100(beta)} accepted {flags}"),
        columns=("Chose", "Ratings", *options),
        rows=tuple(
            (option, f"{count:,.0f}", *map(in_100, rates))
            for option, count, rates in zip(options, pairs, translation.multilabel(np.eye(len(options))), strict=True)
        ),
    )
