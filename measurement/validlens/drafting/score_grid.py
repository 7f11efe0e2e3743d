"""The answers that a benchmark's models owe: as many to each question, under every wording and grader."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from validlens.errors import InputError, counted
from validlens.stats.estimate import Ints
from validlens.tables.readers import limits

MODEL, QUESTION, SCORE, REPEAT = "model", "question", "score", "repeat"


def completed(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Add a blank for each answer that a model lacks, so that it is missing, and every question weighs the same."""
    (row, models), (column, questions) = (pd.factorize(frame[name].to_numpy()) for name in (MODEL, QUESTION))
    _check_size(len(models), len(questions), len(models) * len(questions))
    cell = row * len(questions) + column
    given = np.bincount(cell, minlength=len(models) * len(questions)).reshape(len(models), -1)
    usual = _usual(given)
    if len(extra := np.argwhere(given > usual[:, None])):
        model, question = extra[0]
        raise InputError(
            f"{models[model]!r} has {given[model, question]:,} scores for the question {questions[question][:80]!r}, "
            f"but {usual[model]:,} or fewer for most, so some questions would count for more than others. Add a row "
            "with a blank score for each answer that is lacking, or keep one row a question with its average score."
        )
    # A model may be run fewer times than another, but not on fewer wordings or graders.
    is_repeat = frame.drop(columns=[SCORE, REPEAT], errors="ignore").duplicated().to_numpy()
    met = _usual(np.bincount(cell[~is_repeat], minlength=given.size).reshape(given.shape))
    owed = usual * met.max() // met
    lacking = owed[:, None] - given
    if not lacking.any():
        return frame, []
    if (given == 0).mean() >= 0.5 and not given.all(axis=0).any():
        raise InputError(
            "The models share too few questions: no question has an answer from all of them. Check that each question "
            "has the same name for every model."
        )
    _check_size(len(models), len(questions), int(owed.sum()) * len(questions))
    row, column = np.divmod(np.repeat(np.arange(lacking.size), lacking.ravel()), len(questions))
    blanks = pd.DataFrame({MODEL: models[row], QUESTION: questions[column]}, dtype=object)
    numbers = blanks.groupby([MODEL, QUESTION]).cumcount() + 1
    for facet in frame.columns.drop([MODEL, QUESTION, SCORE]):
        blanks[facet] = "absent " + numbers.astype(str)
    whole = pd.concat([frame, blanks], ignore_index=True).astype(object)
    note = (
        f"{counted(len(row), 'answer')} that the files lack, such as one by {models[row[0]]!r} to "
        f"{questions[column[0]][:80]!r}, count as missing."
    )
    return whole.where(whole.notna(), None), [note]


def unshared(frame: pd.DataFrame) -> Iterator[str]:
    """Yield a note if a wording or a grader that some models met is one that another never did."""
    for facet in frame.columns.drop([MODEL, QUESTION, SCORE, REPEAT], errors="ignore"):
        model = frame.groupby(MODEL)[facet].nunique().idxmin()
        unmet = frame[facet][~frame[facet].isin(frame[facet][frame[MODEL] == model])]
        if len(unmet):
            yield (
                f"{model!r} never met the {facet} {unmet.iloc[0][:80]!r}, so its distance from other models may come "
                "from that."
            )


def _usual(counts: Ints) -> Ints:
    """Return each model's median count over the questions that it has."""
    return np.array([np.quantile(own[own > 0], 0.5, method="higher") for own in counts])


def _check_size(models: int, questions: int, answers: int) -> None:
    if answers > limits.ROWS:
        raise InputError(
            f"{models:,} models by {questions:,} questions make {answers:,} answers, and the limit is "
            f"{limits.ROWS:,}. Check that a question has one name for every model, or use a random sample of them."
        )
