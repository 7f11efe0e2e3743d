"""Which of a benchmark's questions are at fault, and whether it still has room at the top."""

from collections.abc import Iterator

import numpy as np
from pydantic import SerializeAsAny
from typing_extensions import override

from validlens import stats
from validlens.errors import counted
from validlens.stats.estimate import Estimate, Floats, Ints
from validlens.validity.core.bars import AtMost, Bar
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Exhibit, Finding
from validlens.validity.shared.questions import (
    FEW_TAKERS,
    MOST_LISTED,
    QuestionCheck,
    QuestionTable,
    best_of,
    question_list,
)
from validlens.wording import amount, coefficient, quoted, series

_COUNTED = {"unsolved": "nobody solved", "trivial": "everybody solved", "backwards": "the stronger models did worse on"}
_FAULTS = {"backwards": "Stronger models do worse", "unsolved": "Nobody solved it", "trivial": "Everybody solved it"}


class FaultyQuestions(QuestionCheck):
    """Which questions did nobody solve, did everybody solve, or ran backwards, and does the ranking rest on them?

    An unsolved or backwards question often has a wrong key. The finding lists them for someone to read, and is for
    information: `ItemAnalysis` holds the share of backwards ones to a bar. A run with this check saves every
    question's flag in `questions.csv`.
    """

    lens = "content"

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        table = self.table(evidence)
        counts = {flag: int((table.flags == flag).sum()) for flag in _FAULTS}
        moves = _moves(table)
        moved = (
            f"{counted(len(moves), 'model')} would change place, by at most {abs(int(moves[0][1]) - int(moves[0][2]))}"
            if moves
            else "the ranking would be the same"
        )
        found = [f"{words} {counts[flag]:,}" for flag, words in _COUNTED.items() if counts[flag]]
        seen = f"{series(found)}. Without them, {moved}" if found else "none was unsolved, trivial or backwards"
        caveats = []
        if len(table.takers) < FEW_TAKERS:
            caveats.append(
                f"With only {counted(len(table.takers), 'model')}, many sound questions are listed by chance."
            )
        title = "The largest moves in the ranking without those questions"
        yield Finding.described(
            stats.proportion(table.flags != ""),
            statistic="faulty_questions",
            label="share of questions that are unsolved, trivial or backwards",
            unit="share",
            question="Which questions should someone read again?",
            summary=f"Of {counted(len(table.questions), 'question')}, {seen}.",
            n_missing=table.unanswered,
            caveats=caveats,
            next_step="Read the flagged questions and their keys. questions.csv has them all."
            if any(counts.values())
            else None,
            exhibits=(
                *_listed(table),
                *(
                    [Exhibit(title=title, columns=("Model", "Place", "Without"), rows=moves[:MOST_LISTED])]
                    if moves
                    else []
                ),
            ),
        )


class Saturation(QuestionCheck):
    """Is there room left above the best model? Near the top of the scale, what remains is mostly faulty questions.

    Attributes:
        expect: The bar for the best model's average, as a share of the scale.
    """

    lens = "content"

    expect: SerializeAsAny[Bar] = AtMost(0.95, default=True)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        table, question = self.table(evidence), "Is there room left above the best model?"
        if None in table.scores.scale.limits or np.isnan(table.averages).all():
            because = "it takes scores on a scale with two ends"
            yield Finding.unexamined(because, statistic="top_score", question=question, required=False)
            return
        best, low = int(np.nanargmax(table.averages)), table.scores.extremes[0]

        def top(values: Floats) -> Estimate:
            shares = (values - low) / table.span
            return best_of(shares, (0.0, 1.0))

        solved = table.flags != "unsolved"
        among = ""
        if solved.any() and not solved.all():
            among = (
                f", or {amount(np.nanmean(table.values[best, solved]), table.unit)} on the questions that anyone solved"
            )
        yield Finding.measured(
            top(table.values),
            self.expect,
            bounds=[top(table.lowest), top(table.highest)] if table.unanswered else [],
            statistic="top_score",
            label="the best score, as a share of the scale",
            unit="share",
            question=question,
            summary=f"The best model, {quoted(table.takers[best])}, scored {amount(table.averages[best], table.unit)}"
            f"{among}.",
            n_missing=table.unanswered,
            sufficient=False,
            remedy="Add harder questions, or stop using it to compare the strongest models.",
        )


def _listed(table: QuestionTable) -> tuple[Exhibit, ...]:
    """Return the first of each kind of faulty question, the backwards ones from the worst."""
    order = np.argsort(table.discrimination, kind="stable")
    rows = [
        (table.questions[j], words, coefficient(table.discrimination[j]) if flag == "backwards" else "")
        for flag, words in _FAULTS.items()
        for j in order[table.flags[order] == flag][:MOST_LISTED]
    ]
    return question_list("Questions to read again", ("Question", "Why", "Link with the other questions"), rows)


def _moves(table: QuestionTable) -> list[tuple[str, str, str]]:
    """Return each taker whose place changes without the faulty questions, with both places, the largest move first."""
    sound = table.of_questions(table.flags == "")
    ranked = np.flatnonzero(~np.isnan(sound.averages))
    before, after = (_places(each.averages[ranked]) for each in (table, sound))
    order = np.argsort(-np.abs(after - before), kind="stable")
    return [(table.takers[ranked[i]], f"{before[i]:.0f}", f"{after[i]:.0f}") for i in order if before[i] != after[i]]


def _places(averages: Floats) -> Ints:
    averages = averages.round(12)
    return 1 + len(averages) - np.searchsorted(np.sort(averages), averages, side="right")
