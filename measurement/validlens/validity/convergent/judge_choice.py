"""Which of several judges comes closest to a panel of raters (Guerdan et al., arXiv 2503.05965)."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field
from typing_extensions import override

from validlens.stats import Design
from validlens.stats.indeterminacy import Bounds, Translation, break_even_beta
from validlens.stats.selection import Answers as AnswerShares
from validlens.stats.selection import Selection, Task, select_judge
from validlens.validity.core.check import Named
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Chart, Exhibit, Finding, Series
from validlens.validity.shared.panel import Several
from validlens.validity.shared.response_sets import METRIC_NAMES, SWEEP, ReasonableCheck, flag_or_not, known
from validlens.wording import in_100, sentence, series


class JudgeChoice(ReasonableCheck):
    """Ranks the instrument and its rivals by every metric, and warns if the hit rate would choose another.

    The finding is for information: being the best of several does not make a judge good enough.

    Attributes:
        rivals: The other judges.
        task: What the judge is for, by which regret is measured: flagging the same items as the raters
            (`consistency`), or as many (`abs_bias` or `squared_bias`).
    """

    lens = "convergent"

    rivals: Annotated[tuple[Named, ...], Several] = Field(min_length=1)
    task: Task = "consistency"

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        source, question = self._reasonable(self._panel(evidence)), "Which of the judges came closest to people?"
        names = list(dict.fromkeys([evidence.instrument, *self.rivals]))
        labels, people = [evidence.label(name) for name in names], source.people()
        judges = [source.judge(name) for name in names]
        used = np.logical_and.reduce([known(each) for each in (people, *judges)])
        missing = int((known(people) & ~used).sum())
        if not used.any():
            because = f"none of the {evidence.noun} had answers from the raters and from every judge"
            step = f"Run every judge on the rated {evidence.noun}."
            yield Finding.unexamined(
                because,
                statistic="selection_frequency",
                question=question,
                next_step=step,
                reference=self.reference,
                n_missing=missing,
            )
            return
        people, judges = people.subset(used), [judge.subset(used) for judge in judges]
        design = source.panel.design.subset(used)
        selections = select_judge(
            people, judges, design, task=self.task, threshold=self.threshold, smoothing=self.smoothing
        )
        best, simple = selections[source.metric], selections["hit_rate"]
        winners = [labels[judge] for judge in best.selected]
        summary = (
            f"{sentence(series(winners))} {'tied for' if len(winners) > 1 else 'came'} closest, and did so in "
            f"{in_100(min(1, best.frequency[list(best.selected)].sum()))} of 100 resamples of the {evidence.noun}."
        )
        if not set(simple.selected) <= set(best.selected):
            others = series((labels[judge] for judge in simple.selected if judge not in best.selected), "or")
            verb = "could" if set(simple.selected) & set(best.selected) else "would"
            summary += f" Warning: simply counting matches with the majority (hit rate) {verb} have picked {others}."
        caveats, charts = source.caveats(names), [_frequencies(best, simple, labels)]
        if len({bool((judge.choices.max(axis=1) < 1).any()) for judge in judges}) > 1:
            caveats.append("Only some of the judges spread their answers over several options, which favours them.")
        if source.basis == "choices" and source.positive and len(names) > 1:
            chart, notes = self._sensitivity(people, judges, labels, design)
            caveats, charts = [*notes, *caveats], [*charts, chart]
        yield Finding(
            statistic="selection_frequency",
            question=question,
            summary=summary,
            verdict="inconclusive",
            required=False,
            label=f"resamples in which {labels[0]} came closest",
            unit="share",
            value=float(best.frequency[0]),
            method=f"{METRIC_NAMES[source.metric]}; bootstrap of whole clusters, shared by the judges",
            n=int(used.sum()),
            n_missing=missing,
            reference=self.reference,
            caveats=(
                source.explanation(),
                *caveats,
                f"The winner was chosen on these {evidence.noun}, so its figures here flatter it.",
            ),
            next_step=source.advice() if 0 in best.selected else f"Check {winners[0]} on fresh {evidence.noun}.",
            exhibits=(_table(selections, labels, source.metric, self.task),),
            charts=tuple(charts),
        )

    def _sensitivity(
        self, people: AnswerShares, judges: Sequence[AnswerShares], labels: Sequence[str], design: Design
    ) -> tuple[Chart, list[str]]:
        """Show how the order by multi-label error depends on beta, on the task of flagging or not."""
        choices, rates = flag_or_not(people), [flag_or_not(judge) for judge in judges]
        swept = np.array([Translation.from_beta(beta).multilabel(choices) for beta in SWEEP])
        errors = np.array([np.average(((swept - own) ** 2).sum(axis=2), 1, design.weights) for own in rates])
        leader = int(errors[:, 0].argmin())
        others = [judge for judge in range(len(judges)) if judge != leader]
        crossings = [(break_even_beta(choices, rates[leader], rates[j], 0, design.weights), j) for j in others]
        beta, rival = min(((beta, judge) for beta, judge in crossings if beta is not None), default=(None, leader))
        lead = f"On whether to flag, {labels[leader]} had the smallest error"
        note = (
            f"{lead}, however many of the raters who did not flag would find flagging reasonable too."
            if beta is None
            else f"{lead} until {in_100(beta)} in 100 of the raters who did not flag would find flagging reasonable "
            f"too. Beyond that break-even point, {labels[rival]} did better."
        )
        box = Bounds.from_choices(choices, cap=self.beta)
        open_to = [labels[j] for j in others if box.error_gap(rates[leader], rates[j], design.weights)[1] > 0]
        bounded = f"If up to {in_100(self.beta)} in 100 raters would accept any answer that they did not choose, " + (
            f"{series(open_to, 'or')} could be the better judge." if open_to else "no other judge could be better."
        )
        return Chart(
            kind="lines",
            title="If raters who did not flag would accept a flag too",
            description=note,
            x_label="In 100 of those raters",
            y_label="Error (lower is better)",
            series=tuple(
                Series(name=sentence(label), x=tuple(100 * SWEEP), y=tuple(own))
                for label, own in zip(labels, errors, strict=True)
            ),
            mark_x=100 * beta if beta is not None and beta <= SWEEP[-1] else None,
        ), [note, bounded]


def _frequencies(best: Selection, simple: Selection, labels: Sequence[str]) -> Chart:
    return Chart(
        kind="bars",
        title="How often each judge came first",
        description=f"{sentence(labels[int(best.frequency.argmax())])} came first most often on the measure used, and "
        f"{labels[int(simple.frequency.argmax())]} on counting matches.",
        x_label="Judge",
        y_label="In 100 resamples",
        series=tuple(
            Series(name=name, x=tuple(map(sentence, labels)), y=tuple(100 * selection.frequency))
            for name, selection in [("The measure used", best), ("Counting matches", simple)]
        ),
    )


def _table(selections: Mapping[str, Selection], labels: Sequence[str], metric: str, task: Task) -> Exhibit:
    def row(name: str, selection: Selection) -> tuple[str, ...]:
        scores = (
            "undefined" if np.isnan(score) else f"{score:z.3f} ({in_100(frequency)}%)"
            for score, frequency in zip(selection.scores, selection.frequency, strict=True)
        )
        return (
            f"{METRIC_NAMES[name]} (used)" if name == metric else METRIC_NAMES[name],
            *scores,
            series(labels[judge] for judge in selection.selected) or "none",
            "none" if selection.regret is None else f"{selection.regret:.3f}",
        )

    return Exhibit(
        title="Each judge's score by each measure, and how often it came first. Regret is the chosen judge's "
        f"shortfall from the best on {METRIC_NAMES[task].lower()}",
        columns=("Measure", *map(sentence, labels), "Chooses", "Regret"),
        rows=tuple(row(name, selections[name]) for name in METRIC_NAMES if name in selections),
    )
