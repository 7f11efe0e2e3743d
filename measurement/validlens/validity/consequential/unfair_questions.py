"""Whether some of a benchmark's questions are harder for one group of takers."""

from collections.abc import Iterator

import numpy as np
from pydantic import ConfigDict, SerializeAsAny
from typing_extensions import override

from validlens import stats
from validlens.errors import InputError
from validlens.spec import Text
from validlens.stats.estimate import Bools
from validlens.stats.items import LARGE_DELTA
from validlens.validity.core.bars import AtMost, Bar
from validlens.validity.core.check import Column
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.validity.core.references import bars_support
from validlens.validity.shared.comparisons import flags, members_of
from validlens.validity.shared.questions import MOST_LISTED, QuestionCheck, QuestionTable, question_list
from validlens.wording import quoted

ENOUGH_IN_A_GROUP = 100
"""With fewer takers in a group, the Mantel-Haenszel test misses many large differences."""


class DifferentialFunctioning(QuestionCheck):
    """Are some questions harder for one group of takers than for others of the same overall ability?

    A question counts if the Mantel-Haenszel test finds a difference, allowing for the number of questions, and the
    difference is large (1.5 on the ETS delta scale). A bias that all the questions share cannot be seen this way.

    Attributes:
        column: The column that says which group a taker is in, such as its model family.
        focal: The group of concern. It is compared with all the other takers.
        expect: The bar for the share of questions that differ.
        threshold: On an ordered scale, the value from which an answer counts as right.
    """

    model_config = ConfigDict(coerce_numbers_to_str=True)
    lens = "consequential"

    column: Column
    focal: Text
    expect: SerializeAsAny[Bar] = AtMost(0.1, default=True)
    threshold: float | None = None

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        table = self.table(evidence, flags(evidence, None, self.threshold)).complete()
        focal = self._focal(evidence, table)
        delta, _, adjusted = stats.differential_functioning(table.values, focal)
        tested, differs = ~np.isnan(adjusted), (adjusted < 0.05) & (np.abs(delta) >= LARGE_DELTA)
        harder = int((differs & (delta < 0)).sum())
        group, smaller = quoted(self.focal), int(min(focal.sum(), (~focal).sum()))
        rows = [
            (
                table.questions[j],
                "harder" if delta[j] < 0 else "easier",
                "extreme" if np.isinf(delta[j]) else f"{abs(delta[j]):.1f}",
            )
            for j in sorted(np.flatnonzero(differs), key=lambda j: adjusted[j])[:MOST_LISTED]
        ]
        columns = ("Question", f"For {group} it was", "By how much, where 1.5 is large")
        weak = bars_support(f"One group has only {smaller} takers, too few to find differences")
        yield Finding.measured(
            stats.proportion(differs[tested]),
            self.expect,
            bounds=table.extremes(differs[tested]),
            statistic="differential_questions",
            label="share of questions that treat the group differently",
            unit="share",
            question=f"Was each question as hard for {group} as for others of the same ability?",
            summary=f"Of {int(tested.sum()):,} questions that could be compared, {harder:,} were clearly harder for "
            f"{group} and {int(differs.sum()) - harder:,} clearly easier.",
            n_missing=table.n_missing,
            by=evidence.items.column(self.column),
            group=self.focal,
            cannot_support=[weak] if smaller < ENOUGH_IN_A_GROUP else [],
            caveats=table.caveats(),
            exhibits=question_list("The questions that differed most clearly", columns, rows),
            remedy="Look for what these questions need besides the ability, and whether one group has seen them.",
        )

    def _focal(self, evidence: Evidence, table: QuestionTable) -> Bools:
        inside = members_of(evidence, self.column, self.focal)[table.items]
        if (mixed := inside.any(axis=1) & ~inside.all(axis=1)).any():
            raise InputError(
                f"The taker of item {evidence.items.ids[table.items[mixed][0, 0]]!r} is {self.focal!r} on some "
                f"questions only. The column {self.column!r} must describe takers, not questions."
            )
        return np.asarray(inside.any(axis=1))
