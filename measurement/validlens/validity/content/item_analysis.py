"""Whether each of a benchmark's questions ranks its takers as the others do."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import SerializeAsAny
from typing_extensions import override

from validlens import stats
from validlens.validity.core.bars import AtMost, Bar
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.validity.shared.questions import FEW_TAKERS, MOST_LISTED, QuestionCheck, question_list
from validlens.wording import coefficient, figure, how_many


class ItemAnalysis(QuestionCheck):
    """Do a benchmark's questions rank its takers the same way as the rest of it does?

    A question runs backwards if takers who do better on the other questions do worse on it, which often means a
    wrong answer key. This suits questions that reflect one ability, and not indicators that define a concept.
    With fewer than 30 takers the finding is for information only.

    Attributes:
        expect: The bar for the share that run backwards, among the questions that tell any takers apart.
    """

    lens = "content"

    expect: SerializeAsAny[Bar] = AtMost(0.1, default=True)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        table = self.table(evidence).complete()
        takers, total = table.values.shape
        ease, discrimination = stats.item_analysis(table.values)
        telling, backwards = ~np.isnan(discrimination), discrimination < 0
        worst = np.argsort(discrimination)[: min(int(backwards.sum()), MOST_LISTED)]
        rows = [(table.questions[j], figure(ease[j], "number"), coefficient(discrimination[j])) for j in worst]
        columns = ("Question", "Average score", "Link with the other questions")
        fields: dict[str, Any] = {
            "statistic": "backward_questions",
            "label": "share of questions that run backwards",
            "unit": "share",
            "question": "Did those who did better overall also do better on each question?",
            "summary": f"Of {total:,} questions, {how_many(total - int(telling.sum()))} failed to tell the {takers:,} "
            f"takers apart. Those who did better overall did worse on {how_many(int(backwards.sum()))} of the rest.",
            "n_missing": table.n_missing,
            "sufficient": False,
            "exhibits": question_list("The questions that ran furthest backwards", columns, rows),
        }
        share = stats.proportion(backwards[telling])
        if takers < FEW_TAKERS:
            chance = f"With only {takers} takers, many questions run backwards by chance, so this decides nothing."
            caveats = (chance, *table.caveats())
            yield Finding(
                verdict="inconclusive", required=False, value=share.value, n=share.n, caveats=caveats, **fields
            )
        else:
            remedy = "Check the answer key and the wording of the questions that run backwards."
            bounds = table.extremes(backwards[telling])
            yield Finding.measured(share, self.expect, bounds=bounds, caveats=table.caveats(), remedy=remedy, **fields)
