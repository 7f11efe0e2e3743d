"""Whether a benchmark can tell its takers apart: the reliability of the total, and which neighbours really differ."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from pydantic import Field, SerializeAsAny
from typing_extensions import override

from validlens.errors import counted
from validlens.stats.estimate import Estimate
from validlens.stats.leaderboard import (
    difference_variances,
    least_gaps,
    questions_needed,
    score_reliability,
    surely_ahead,
)
from validlens.validity.core.bars import AtLeast, Bar
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Exhibit, Finding
from validlens.validity.shared.questions import MOST_LISTED, QuestionCheck, QuestionTable
from validlens.wording import amount, ends, figure, how_many

_GAPS = (0.01, 0.02, 0.05, 0.1)
"""The gaps, as shares of the scale, for which the questions needed are listed."""


class ScoreReliability(QuestionCheck):
    """Would another set of questions like these put the models in the same order?

    The statistic is Cronbach's alpha of the total, which is KR-20 for right and wrong answers. It belongs to these
    models as much as to the benchmark: models that are far apart are easier to order.

    Attributes:
        expect: The bar.
    """

    lens = "reliability"

    expect: SerializeAsAny[Bar] = AtLeast(0.8, default=True)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        table = self.table(evidence)
        bounds = []
        if table.unanswered:
            # Missing answers could pull the leaders and the rest together, or push them apart.
            leads = (table.averages > np.nanmean(table.averages))[:, None]
            bounds = [score_reliability(np.where(side, table.highest, table.lowest)) for side in (leads, ~leads)]
        yield Finding.measured(
            score_reliability(table.values),
            self.expect,
            bounds=bounds,
            statistic="score_reliability",
            label="share of the differences between totals that is not noise",
            question="Would other questions like these put the models in much the same order?",
            summary=f"We compared how the totals of {counted(len(table.takers), 'model')} differ with how much each "
            f"varies over the {counted(len(table.questions), 'question')}.",
            n_missing=table.unanswered,
            caveats=["Models that are far apart raise this figure. It does not show that close ones can be ordered."],
            remedy="Add questions that some of these models solve and others do not.",
            unsettled="Add more models, or more questions that tell these ones apart.",
        )


class Separation(QuestionCheck):
    """Which neighbours on the leaderboard really differ, and how many questions would a given gap need?

    On these questions a gap is what was recorded. On questions like these it has a range, found question by question.
    The ranges of all pairs hold together at 95%, whatever the missing answers were. Baselines are ranked too. The
    findings are for information.

    Attributes:
        gap: The smallest difference in average score that matters. By default, a fiftieth of the scale.
    """

    lens = "reliability"

    gap: float | None = Field(default=None, gt=0)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        table = self._with_baselines(evidence)
        order = [
            row for row in np.argsort(-table.averages, kind="stable").tolist() if not np.isnan(table.averages[row])
        ]
        if len(order) < 2:
            question = "Which neighbours on the leaderboard really differ?"
            yield Finding.unexamined("it takes two models", statistic="separated_neighbours", question=question)
            return
        neighbours = list(pairwise(order))
        yield _neighbours(table, neighbours)
        yield _questions_needed(table, self.gap or table.span / 50)


def _neighbours(table: QuestionTable, neighbours: list[tuple[int, int]]) -> Finding:
    least, ahead = least_gaps(table.lowest, table.highest), surely_ahead(table.lowest, table.highest)
    # Models that are tied stand in no order, so a lead counts only if it holds for each of them.
    level = table.averages.round(12)
    leads = {pair: bool(ahead[np.ix_(*(level == level[row] for row in pair))].all()) for pair in neighbours}
    separated, pairs = sum(leads.values()), len(ahead) * (len(ahead) - 1) // 2
    rows = [
        (
            f"{table.takers[upper]} over {table.takers[lower]}",
            amount(table.averages[upper] - table.averages[lower], table.gap_unit),
            ends(max(least[upper, lower], -table.span), min(-least[lower, upper], table.span), table.gap_unit),
            "Yes" if leads[upper, lower] else "Not shown",
        )
        for upper, lower in neighbours[:MOST_LISTED]
    ]
    exhibit = Exhibit(
        title="Neighbours on the leaderboard, from the top",
        columns=("Pair", "Lead on these questions", "On questions like these", "Really ahead?"),
        rows=tuple(rows),
    )
    summary = (
        f"On other questions like these, the order can be trusted for {_of_pairs(int(ahead.sum()), pairs)} of models, "
        f"and for {_of_pairs(separated, len(neighbours))} next to each other."
    )
    if pairs == 1:
        summary = f"The two models {'would' if separated else 'might not'} keep their order on questions like these."
    return Finding.described(
        Estimate(value=separated / len(neighbours), method="paired, for all pairs at once", n=len(neighbours)),
        statistic="separated_neighbours",
        label="share of neighbours that really differ",
        unit="share",
        question="Which neighbours on the leaderboard really differ?",
        summary=summary,
        n_missing=table.unanswered,
        caveats=["A lead on these questions is that of the recorded answers. Running a model again may change it."],
        exhibits=(exhibit,),
    )


def _of_pairs(count: int, total: int) -> str:
    return f"all {total:,} pairs" if count == total > 1 else f"{how_many(count)} of the {counted(total, 'pair')}"


def _questions_needed(table: QuestionTable, gap: float) -> Finding:
    question = f"How many questions would it take to show a gap of {figure(gap, table.gap_unit)}?"
    variances = difference_variances(table.values)
    if not (varies := variances > 1e-12 * table.span**2).any():
        because = "no two models differ by more on one question than on another"
        return Finding.unexamined(because, statistic="questions_needed", question=question, required=False)
    variance = float(np.median(variances[varies]))
    needed = questions_needed(variance, gap)
    gaps = sorted({gap, *(share * table.span for share in _GAPS)})
    rows = tuple((figure(each, table.gap_unit), f"{questions_needed(variance, each):,}") for each in gaps)
    return Finding.described(
        Estimate(value=needed, method="80% power at the 5% level, paired", n=len(table.questions)),
        statistic="questions_needed",
        label="questions needed",
        question=question,
        summary=f"For a typical pair of these models, about {needed:,} questions would show that gap four times in "
        f"five. The benchmark has {len(table.questions):,}.",
        caveats=["That is for one pair, chosen beforehand. Comparing every pair at once takes more."],
        exhibits=(Exhibit(title="Questions needed to show a gap", columns=("True gap", "Questions"), rows=rows),),
    )
