"""Checks on the questions of a benchmark that many models, or people, have taken."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import ConfigDict, SerializeAsAny

from validlens import stats
from validlens.errors import InputError
from validlens.instruments.scales import Nominal
from validlens.spec import Text
from validlens.stats.estimate import Bools, Floats, Ints
from validlens.stats.items import LARGE_DELTA
from validlens.validity.core.answers import Scores
from validlens.validity.core.bars import AtMost, Bar
from validlens.validity.core.check import Check, Column
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Exhibit, Finding
from validlens.validity.shared.comparisons import flags, members_of
from validlens.wording import coefficient, figure, quoted

FEW_TAKERS = 30
ENOUGH_IN_A_GROUP = 100
"""With fewer takers in a group, the Mantel-Haenszel test misses many large differences."""

_MOST_LISTED = 25


class _Table(NamedTuple):
    """Takers in rows, and in columns the questions that every one of them has an answer for."""

    values: Floats
    items: Ints
    questions: list[str]
    n_missing: int

    def caveats(self) -> list[str]:
        return [f"{self.n_missing:,} questions lack an answer from someone, and are left out."] * bool(self.n_missing)


class _OnQuestions(Check):
    """A check whose items are each one taker's answer to one question.

    Attributes:
        question: The column that says which question an item answers.
        taker: The column that says which model, checkpoint or person answered. By default, the items' system.
    """

    question: Column
    taker: Column | None = None

    def _table(self, evidence: Evidence, scores: Scores) -> _Table:
        items, taker = evidence.items, self.taker or evidence.items.system_column
        if taker is None:
            raise InputError(f"{self.type_name()} needs to know who answered. Give it taker=, or Items(system=...).")
        members = np.flatnonzero(evidence.population)
        (row, takers), (column, questions) = (
            pd.factorize(items.cells(name)[members], sort=True) for name in (taker, self.question)
        )
        faulty = (row < 0) | (column < 0) | pd.Index(row * len(questions) + column).duplicated()
        if faulty.any():
            raise InputError(
                f"Item {items.ids[members[faulty][0]]!r} has a blank {taker!r} or {self.question!r}, or repeats "
                f"another item's. {self.type_name()} needs one item for each taker and question."
            )
        positions = np.full((len(takers), len(questions)), -1)
        positions[row, column] = members
        values = np.append(scores.values, np.nan)[positions]
        whole = ~np.isnan(values).any(axis=0)
        return _Table(values[:, whole], positions[:, whole], list(questions[whole]), int((~whole).sum()))


class ItemAnalysis(_OnQuestions):
    """Do a benchmark's questions rank its takers the same way as the rest of it does?

    A question runs backwards if takers who do better on the other questions do worse on it, which often means a
    wrong answer key. This suits questions that reflect one ability, and not indicators that define a concept.
    With fewer than 30 takers the finding is for information only.

    Attributes:
        expect: The bar for the share that run backwards, among the questions that tell any takers apart.
    """

    lens = "content"

    expect: SerializeAsAny[Bar] = AtMost(0.1, default=True)

    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        if isinstance(evidence.scores().scale, Nominal):
            raise InputError("content.ItemAnalysis needs answers that have an order, such as right and wrong.")
        table = self._table(evidence, evidence.scores())
        takers, total = table.values.shape
        ease, discrimination = stats.item_analysis(table.values)
        telling, backwards = ~np.isnan(discrimination), discrimination < 0
        worst = np.argsort(discrimination)[: min(int(backwards.sum()), _MOST_LISTED)]
        rows = [(table.questions[j], figure(ease[j], "number"), coefficient(discrimination[j])) for j in worst]
        columns = ("Question", "Average score", "Link with the other questions")
        fields: dict[str, Any] = {
            "statistic": "backward_questions",
            "label": "share of questions that run backwards",
            "unit": "share",
            "question": "Did those who did better overall also do better on each question?",
            "summary": f"Of {total:,} questions, {total - int(telling.sum()):,} told none of the {takers:,} takers "
            f"apart. On {int(backwards.sum()):,} of the rest, those who did better overall did worse.",
            "n_missing": table.n_missing,
            "sufficient": False,
            "exhibits": _listing("The questions that ran furthest backwards", columns, rows),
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
            yield Finding.measured(share, self.expect, caveats=table.caveats(), remedy=remedy, **fields)


class DifferentialFunctioning(_OnQuestions):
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

    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        table = self._table(evidence, flags(evidence, None, self.threshold))
        focal = self._focal(evidence, table)
        delta, _, adjusted = stats.differential_functioning(table.values, focal)
        tested, differs = ~np.isnan(adjusted), (adjusted < 0.05) & (np.abs(delta) >= LARGE_DELTA)
        harder = int((differs & (delta < 0)).sum())
        group, smaller = quoted(self.focal), int(min(focal.sum(), (~focal).sum()))
        rows = [
            (
                table.questions[j],
                "harder" if delta[j] < 0 else "easier",
                f"{abs(delta[j]):.1f}".replace("inf", "extreme"),
            )
            for j in sorted(np.flatnonzero(differs), key=lambda j: adjusted[j])[:_MOST_LISTED]
        ]
        columns = ("Question", f"For {group} it was", "By how much, where 1.5 is large")
        weak = f"One group has only {smaller} takers, too few to find differences, so this cannot count as support."
        yield Finding.measured(
            stats.proportion(differs[tested]),
            self.expect,
            statistic="differential_questions",
            label="share of questions that treat the group differently",
            unit="share",
            question=f"Was each question as hard for {group} as for others of the same ability?",
            summary=f"Of {int(tested.sum()):,} questions that could be compared, {harder:,} were clearly harder for "
            f"{group} and {int(differs.sum()) - harder:,} clearly easier.",
            n_missing=table.n_missing,
            by=evidence.items.column(self.column),
            group=self.focal,
            cannot_support=[weak] * (smaller < ENOUGH_IN_A_GROUP),
            caveats=table.caveats(),
            exhibits=_listing("The questions that differed most clearly", columns, rows),
            remedy="Look for what these questions need besides the ability, and whether one group has seen them.",
        )

    def _focal(self, evidence: Evidence, table: _Table) -> Bools:
        inside = members_of(evidence, self.column, self.focal)[table.items]
        if (mixed := inside.any(axis=1) & ~inside.all(axis=1)).any():
            raise InputError(
                f"The taker of item {evidence.items.ids[table.items[mixed][0, 0]]!r} is {self.focal!r} on some "
                f"questions only. The column {self.column!r} must describe takers, not questions."
            )
        return np.asarray(inside.any(axis=1))


def _listing(title: str, columns: tuple[str, ...], rows: list[Any]) -> tuple[Exhibit, ...]:
    """Return a table of questions. It is private, since a question's name may be its text."""
    return (Exhibit(title=title, columns=columns, rows=tuple(rows), private=True),) if rows else ()
