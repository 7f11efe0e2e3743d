"""A benchmark's answers as a table of takers by questions, and the base of the checks that read it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validlens import stats
from validlens.errors import InputError, suggest
from validlens.instruments.scales import Binary, Nominal
from validlens.spec import Text
from validlens.stats.estimate import Bools, Estimate, Floats, Ints
from validlens.stats.intervals import Span
from validlens.stats.leaderboard import additive_fit
from validlens.stats.multiplicity import simultaneous_interval
from validlens.tables.cells import fold_name
from validlens.validity.core.answers import Scores
from validlens.validity.core.check import Check, Column, Columns
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Exhibit
from validlens.wording import Unit

MOST_LISTED = 25
"""The most questions, or takers, that a finding lists."""
FEW_TAKERS = 30
"""With fewer takers than this, many sound questions run backwards by chance."""
_CONTENDERS = 5
_TABLES = ("values", "lowest", "highest", "items")


@dataclass(frozen=True)
class QuestionTable:
    """Scores with a row a taker and a column a question. Several answers in one cell are averaged.

    Attributes:
        values: NaN where a taker has no score.
        lowest: The scores with every missing answer at the bottom of the scale.
        highest: The same with every one at the top.
        items: The position among the study's items of an answer in each cell, or -1.
        takers: The rows' names.
        questions: The columns' names.
        scores: What the table was made from.
        n_missing: The number of questions that `complete` left out.
    """

    values: Floats
    lowest: Floats
    highest: Floats
    items: Ints
    takers: list[str]
    questions: list[str]
    scores: Scores
    n_missing: int = 0

    @property
    def unit(self) -> Unit:
        """How a taker's average reads."""
        return "share" if isinstance(self.scores.scale, Binary) else "number"

    @property
    def gap_unit(self) -> Unit:
        """How a difference between two averages reads."""
        return "gap" if isinstance(self.scores.scale, Binary) else "number"

    @property
    def span(self) -> float:
        """The length of the scale or, where it has no ends, of the scores seen."""
        low, high = self.scores.extremes
        return high - low or 1.0

    @cached_property
    def averages(self) -> Floats:
        """Each taker's average over the questions that it has scores for. NaN if it has none."""
        return _average(self.values, axis=1)

    @property
    def unanswered(self) -> int:
        """The number of cells that lack an answer."""
        return int((np.isnan(self.values) | (self.lowest != self.highest)).sum())

    def row(self, taker: str) -> int:
        """Return a taker's row, whatever the case and spacing of its name."""
        for place, name in enumerate(self.takers):
            if fold_name(name) == fold_name(taker):
                return place
        raise InputError(f"{taker!r} answered none of the questions. {suggest(taker, self.takers)}")

    def of_takers(self, keep: Bools) -> "QuestionTable":
        """Return the rows picked by a mask."""
        takers = [name for name, kept in zip(self.takers, keep, strict=True) if kept]
        return replace(self, takers=takers, **{name: getattr(self, name)[keep] for name in _TABLES})

    def of_questions(self, keep: Bools) -> "QuestionTable":
        """Return the columns picked by a mask."""
        questions = [name for name, kept in zip(self.questions, keep, strict=True) if kept]
        return replace(self, questions=questions, **{name: getattr(self, name)[:, keep] for name in _TABLES})

    def complete(self) -> "QuestionTable":
        """Return the questions that every taker has an answer for."""
        whole = np.asarray(~np.isnan(self.values).any(axis=0))
        return replace(self.of_questions(whole), n_missing=int((~whole).sum()))

    def extremes(self, faulty: Bools) -> list[Estimate]:
        """Return the share of faulty questions if none of those left out is, and if all are."""
        if not self.n_missing:
            return []
        return [stats.proportion(np.r_[faulty, np.full(self.n_missing, end)]) for end in (False, True)]

    def caveats(self) -> list[str]:
        """Return the sentence on the questions that are left out, if any are."""
        if not self.n_missing:
            return []
        return [f"{self.n_missing:,} questions lack an answer from someone, and are left out."]

    @cached_property
    def ease(self) -> Floats:
        """Each question's average score. NaN if nobody has one."""
        return _average(self.values, axis=0)

    @cached_property
    def discrimination(self) -> Floats:
        """Each question's correlation with the total of the others. NaN if it tells nobody apart.

        A missing score is taken to be what its taker and its question would lead one to expect.
        """
        known = ~np.isnan(self.values)
        varies = np.where(known, self.values, -np.inf).max(axis=0) > np.where(known, self.values, np.inf).min(axis=0)
        expected = self.values if known.all() else np.where(known, self.values, additive_fit(self.values))
        return np.where(varies, stats.item_analysis(expected).discrimination, np.nan)

    @cached_property
    def flags(self) -> NDArray[np.str_]:
        """Each question's fault: `unsolved`, `trivial`, `backwards`, or an empty string."""
        low, high = self.scores.extremes
        faults = [self.ease == low, self.ease == high, self.discrimination < -1e-12]
        return np.select(faults, ["unsolved", "trivial", "backwards"], "")


class QuestionCheck(Check):
    """A check whose items are each one taker's answer to one question.

    Attributes:
        question: The column that says which question an item answers.
        taker: The column that says which model, checkpoint or person answered. By default, the items' system.
        facets: The columns that tell apart several answers by one taker to one question, such as the prompt's wording,
            the grader or the repeat. Those answers are averaged.
        baselines: Takers that cannot have the ability, such as a constant reply. Questions are judged without them.
    """

    question: Column
    taker: Column | None = None
    facets: Columns = ()
    baselines: tuple[Text, ...] = ()

    def table(self, evidence: Evidence, scores: Scores | None = None) -> QuestionTable:
        """Return the scores of every taker but the baselines. `scores` are the instrument's by default."""
        table = self._with_baselines(evidence, scores)
        if not self.baselines:
            return table
        rows = [table.row(name) for name in self.baselines]
        return table.of_takers(~np.isin(np.arange(len(table.takers)), rows))

    def _with_baselines(self, evidence: Evidence, scores: Scores | None = None) -> QuestionTable:
        if isinstance((scores or evidence.scores()).scale, Nominal):
            raise InputError(f"{self.type_name()} needs answers that have an order, such as right and wrong.")
        columns = (self._taker_column(evidence), self.question, *self.facets)
        if (item := evidence._once(("ambiguous item", columns), lambda: _ambiguous(evidence, columns))) is not None:
            raise InputError(
                f"Item {item!r} has a blank {columns[0]!r} or {self.question!r}, or repeats another item's. "
                f"{self.type_name()} needs one item for each taker and question, or facets= to tell them apart."
            )
        if scores is not None:
            return tabulate(evidence, scores, *columns[:2])
        key = ("questions", evidence.instrument, columns[:2])
        return evidence._once(key, lambda: tabulate(evidence, evidence.scores(), *columns[:2]))

    def _taker_column(self, evidence: Evidence) -> str:
        if (taker := self.taker or evidence.items.system_column) is None:
            raise InputError(f"{self.type_name()} needs to know who answered. Give it taker=, or Items(system=...).")
        return taker


def tabulate(evidence: Evidence, scores: Scores, taker: str, question: str) -> QuestionTable:
    """Return the population's scores by the values of two columns. An item that is blank in either is left out."""
    (row, takers), (column, questions) = (
        pd.factorize(np.where(evidence.population, evidence.items.cells(name), np.array(None)), sort=True)
        for name in (taker, question)
    )
    members = np.flatnonzero((row >= 0) & (column >= 0))
    cell, shape = (row * len(questions) + column)[members], (len(takers), len(questions))

    def averaged(values: Floats, empty: float) -> Floats:
        known, size = ~np.isnan(values[members]), shape[0] * shape[1]
        total, count = (np.bincount(cell[known], each, size) for each in (values[members][known], None))
        return np.reshape(np.divide(total, count, out=np.full(size, empty), where=count > 0), shape)

    values = lowest = highest = averaged(scores.values, np.nan)
    if np.isnan(values).any() or scores.missing[members].any():
        low, high = scores.extremes
        lowest, highest = averaged(scores.filled(False), low), averaged(scores.filled(True), high)
    positions = np.full(shape, -1)
    positions.flat[cell] = members
    return QuestionTable(values, lowest, highest, positions, list(takers), list(questions), scores)


def _ambiguous(evidence: Evidence, columns: tuple[str, ...]) -> str | None:
    """Return the id of an item that has no taker or no question, or that repeats another item in all the columns."""
    keys = pd.DataFrame(dict(enumerate(map(evidence.items.cells, columns))), dtype=object)[evidence.population]
    faulty = keys[[0, 1]].isna().any(axis=1) | keys.duplicated()
    return str(evidence.items.ids[evidence.population][faulty.argmax()]) if faulty.any() else None


def best_of(values: Floats, bounds: Span) -> Estimate:
    """Return the highest of the rows' averages. Its lower limit allows for the best of several having been picked."""
    averages = _average(values, axis=1)
    rows = np.argsort(-averages, kind="stable")[: int((~np.isnan(averages)).sum())]
    if not len(rows):
        return Estimate.because("no question has the answers to compare", n=0)
    # A row further down could hardly set either limit.
    contenders = rows[averages[rows] >= averages[rows[:_CONTENDERS][-1]] - 1e-12]
    estimates = [stats.mean(values[row][~np.isnan(values[row])], bounds=bounds) for row in contenders]
    if estimates[0].limits is None:
        return estimates[0]

    def limits(level: float) -> Span:
        lows = (simultaneous_interval(each, len(rows), level)[0] for each in estimates)
        return max(*lows, bounds[0]), max((each.interval(level) or bounds)[1] for each in estimates)

    return replace(estimates[0], limits=limits)


def question_list(title: str, columns: tuple[str, ...], rows: list[Any]) -> tuple[Exhibit, ...]:
    """Return a table of questions. It is private, since a question's name may be its text."""
    return (Exhibit(title=title, columns=columns, rows=tuple(rows), private=True),) if rows else ()


def _average(values: Floats, axis: int) -> Floats:
    count = (~np.isnan(values)).sum(axis=axis)
    return np.where(count > 0, np.nansum(values, axis=axis) / np.maximum(count, 1), np.nan)
