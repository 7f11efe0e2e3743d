"""A benchmark's answers as a table of takers by questions, and the base of the checks that read it."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from validlens.errors import InputError
from validlens.stats import proportion
from validlens.stats.estimate import Bools, Estimate, Floats, Ints
from validlens.validity.core.answers import Scores
from validlens.validity.core.check import Check, Column
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Exhibit

MOST_LISTED = 25
"""The most questions that a finding lists."""


class QuestionTable(NamedTuple):
    """Takers in rows, and in columns the questions that every one of them has an answer for."""

    values: Floats
    items: Ints
    questions: list[str]
    n_missing: int

    def extremes(self, faulty: Bools) -> list[Estimate]:
        """Return the share of faulty questions if none of those left out is, and if all are."""
        return [proportion(np.r_[faulty, np.full(self.n_missing, end)]) for end in (False, True) if self.n_missing]

    def caveats(self) -> list[str]:
        """Return the sentence on the questions that are left out, if any are."""
        if not self.n_missing:
            return []
        return [f"{self.n_missing:,} questions lack an answer from someone, and are left out."]


class QuestionCheck(Check):
    """A check whose items are each one taker's answer to one question.

    Attributes:
        question: The column that says which question an item answers.
        taker: The column that says which model, checkpoint or person answered. By default, the items' system.
    """

    question: Column
    taker: Column | None = None

    def _table(self, evidence: Evidence, scores: Scores) -> QuestionTable:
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
        return QuestionTable(values[:, whole], positions[:, whole], list(questions[whole]), int((~whole).sum()))


def question_list(title: str, columns: tuple[str, ...], rows: list[Any]) -> tuple[Exhibit, ...]:
    """Return a table of questions. It is private, since a question's name may be its text."""
    return (Exhibit(title=title, columns=columns, rows=tuple(rows), private=True),) if rows else ()
