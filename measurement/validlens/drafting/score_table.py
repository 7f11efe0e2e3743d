"""Reads a benchmark's scores, from long or wide tables or from other tools' logs, as a row an answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from validlens.drafting.score_grid import MODEL, QUESTION, REPEAT, SCORE, completed, unshared
from validlens.errors import InputError, counted, listing, option
from validlens.instruments.scales import Binary
from validlens.tables.cells import Cells, repeated, to_cell, to_number, unify
from validlens.tables.declared import refuse_blanks
from validlens.tables.logs import read_log
from validlens.tables.logs.log import graders_of
from validlens.tables.readers.subtotals import is_summary_word
from validlens.tables.readers.summary_rows import without_summary_rows
from validlens.tables.readers.table_file import read_table
from validlens.tables.table import Table

Source = str | Path | pd.DataFrame


@dataclass(frozen=True)
class Layout:
    """Which of the user's columns hold what.

    Attributes:
        system: The models' names. With `question` and `score` the table is long, and alone it is wide, a row a model.
        question: The questions' names. Alone, the table is wide, with a row a question.
        score: The scores of a long table, or the name of the score in logs.
        facets: The column behind each of our facets, such as `repeat`.
        ignore: Columns of a wide table that hold no scores.
    """

    system: str | None
    question: str | None
    score: str | None
    facets: dict[str, str]
    ignore: tuple[str, ...]


@dataclass(frozen=True)
class ScoreTable:
    """A benchmark's answers.

    Attributes:
        frame: Text cells under `model`, `question`, any facets and `score`. A missing score is None.
        notes: Sentences on whatever was left out or taken to be missing.
        graders: The AI models that the logs name as having given the scores. None if no model gave them.
        task: The task that a log is of, if it says.
    """

    frame: pd.DataFrame
    notes: tuple[str, ...]
    graders: tuple[str, ...] | None = None
    task: str | None = None

    @property
    def facets(self) -> tuple[str, ...]:
        """The columns that tell apart several answers by one model to one question."""
        return tuple(name for name in self.frame.columns if name not in (MODEL, QUESTION, SCORE))


def read_scores(sources: Sequence[Source], layout: Layout) -> ScoreTable:
    """Return the answers in some files, with a blank row wherever a model lacks a question that another has."""
    system, question, score = map(option, ("system", "question", "score"))
    is_long = bool(layout.question and layout.score)
    if layout.facets and not is_long:
        raise InputError(f"Wordings, graders and repeats are columns of a long table. Name {question} and {score} too.")
    if not is_long and layout.system and (layout.question or layout.score):
        raise InputError(
            f"For a row an answer, name {system}, {question} and {score}. For a row a model, name {system} alone, and "
            f"for a row a question, {question} alone."
        )
    parts = []
    for source, name in zip(sources, _names(sources), strict=True):
        if is_long:
            parts.append(_long(source, name, layout))
        elif layout.system or layout.question:
            parts.append(_wide(source, layout))
        else:
            parts.append(_logged(source, name, layout.score))
    if from_logs := not (layout.system or layout.question):
        parts = _with_like_epochs(parts)
    frame = pd.concat(_with_tasks_apart(parts), ignore_index=True)
    for column in frame.columns.drop(SCORE):
        frame[column] = pd.Series(unify(frame[column].to_numpy(dtype=object)), dtype=object)
    if REPEAT in frame and frame[REPEAT].nunique() == 1:
        frame = frame.drop(columns=REPEAT)
    _refuse_repeated(frame, from_logs=from_logs)
    doubts = list(unshared(frame))
    frame, notes = completed(frame)
    graded = [part.graders for part in parts if part.graders is not None]
    graders = tuple(dict.fromkeys(name for each in graded for name in each)) if graded else None
    return ScoreTable(frame, (*(note for part in parts for note in part.notes), *notes, *doubts), graders)


def to_score(cell: str) -> float | None:
    """Return the number that a cell holds, with right and wrong as 1 and 0."""
    number = to_number(cell)
    return Binary().parse(cell) if number is None else number


def _names(sources: Sequence[Source]) -> list[str]:
    """Return what to call a model that a file does not name: the file's name or, where those clash, its folder's."""
    paths = [Path(f"table {at}" if isinstance(each, pd.DataFrame) else each) for at, each in enumerate(sources, 1)]
    stems = [path.stem for path in paths]
    return stems if len(set(stems)) == len(stems) else [path.resolve().parent.name for path in paths]


def _long(source: Source, name: str, layout: Layout) -> ScoreTable:
    named = {MODEL: layout.system, QUESTION: layout.question, **layout.facets}
    table = read_table(source, columns=[column for column in (*named.values(), layout.score) if column])
    columns = {ours: _labels(table, theirs) if theirs else repeated(name, len(table)) for ours, theirs in named.items()}
    return ScoreTable(pd.DataFrame(columns | {SCORE: table.cells(layout.score or "")}, dtype=object), table.notes)


def _wide(source: Source, layout: Layout) -> ScoreTable:
    down, across = (MODEL, QUESTION) if layout.system else (QUESTION, MODEL)
    key = layout.system or layout.question or ""
    table = read_table(source, columns=[key, *layout.ignore])
    if isinstance(source, pd.DataFrame):
        table = without_summary_rows(table)
    skipped = {table.column(name) for name in (key, *layout.ignore)}
    columns = np.array([table.column(name) for name in table.frame.columns if name not in skipped], dtype=object)
    rows, cells = _labels(table, key), table.frame[columns].to_numpy(dtype=object)
    codes, spellings = pd.factorize(cells.ravel())
    is_score = np.array([*(to_score(cell) is not None for cell in spellings), False])[codes].reshape(cells.shape)
    is_text = ~is_score.any(axis=0) & pd.notna(cells).any(axis=0)
    if is_text.all():
        raise InputError(
            f"{table.name} has no column of scores. For a long table, name {option('question')} and "
            f"{option('score')} too."
        )
    notes = list(table.notes)
    if is_text.any():
        notes.append(f"{table.name}: left out {listing(columns[is_text])}, with text and no scores.")
    # The rows of totals are gone. Turned on its side, the table loses its columns of totals too.
    places = np.flatnonzero(table.frame.columns.isin(columns[~is_text])) + 1
    turned = pd.DataFrame(np.c_[columns, cells.T][~is_text], dtype=object)
    kept = without_summary_rows(Table(table.name, turned, places, "column", tuple(notes)))
    columns, cells = kept.frame.to_numpy()[:, 0], kept.frame.to_numpy()[:, 1:]
    notes = list(kept.notes)
    for kind, names in (down, rows), (across, columns):
        if left := [name for name in names if is_summary_word(name)]:
            notes.append(
                f"{table.name}: {listing(left)} counted as {counted(len(left), kind)}, since arithmetic does not show "
                "a summary of the others. Delete any total or average from the table."
            )
    long = {down: np.tile(rows, len(columns)), across: np.repeat(columns, len(rows)), SCORE: cells.ravel()}
    return ScoreTable(pd.DataFrame(long, dtype=object)[[MODEL, QUESTION, SCORE]], tuple(notes))


def _logged(source: Source, name: str, score: str | None) -> ScoreTable:
    if isinstance(source, pd.DataFrame) or Path(source).suffix.lower() in (".csv", ".tsv", ".xlsx", ".parquet"):
        raise InputError(
            f"Name the table's columns: {option('system')}, {option('question')} and {option('score')}, or for a wide "
            "table one of the first two."
        )
    log = read_log(source)
    rows, outputs = log.select(log.main_score(score), people=False), log.outputs.set_index("id")
    has_systems = "system" in outputs and outputs["system"].nunique() > 1
    columns = {
        MODEL: rows["id"].map(outputs["system"]).fillna(name) if "system" in outputs else name,
        QUESTION: rows["id"].map(outputs["cluster"]) if has_systems else rows["id"],
        REPEAT: rows["repeat"].map(str),
        SCORE: pd.Series([to_cell(value) for value in rows["value"]], rows.index, dtype=object),
    }
    graders = graders_of(rows) if (rows["kind"] == "model").any() else None
    return ScoreTable(pd.DataFrame(columns, dtype=object), log.notes, graders, log.task)


def _with_tasks_apart(parts: Sequence[ScoreTable]) -> list[pd.DataFrame]:
    """Put the task's name before each question if there are logs of several, since each task numbers its own."""
    if len({part.task for part in parts if part.task}) < 2:
        return [part.frame for part in parts]
    return [
        part.frame.assign(**{QUESTION: f"{part.task}/" + part.frame[QUESTION]}) if part.task else part.frame
        for part in parts
    ]


def _with_like_epochs(parts: Sequence[ScoreTable]) -> list[ScoreTable]:
    """Cut each model's logs to the fewest epochs that any has, so that no task counts for more by being repeated."""
    epochs = [(part.frame[MODEL].iloc[0], part.frame[REPEAT].astype(int)) for part in parts]
    kept = []
    for part, (model, own) in zip(parts, epochs, strict=True):
        fewest = min(numbers.max() for other, numbers in epochs if other == model)
        if fewest < own.max():
            note = f"{model!r} has {own.max()} epochs of one task and {fewest} of another. Later epochs are left out."
            part = replace(part, frame=part.frame[own <= fewest], notes=(*part.notes, note))
        kept.append(part)
    return kept


def _labels(table: Table, column: str) -> Cells:
    cells = unify(table.cells(column))
    refuse_blanks(table, column, cells, "Fill it in, or delete the row.")
    return cells


def _refuse_repeated(frame: pd.DataFrame, *, from_logs: bool) -> None:
    if (again := frame.duplicated(frame.columns.drop(SCORE))).any():
        row = frame[again].iloc[0]
        fix = (
            "Give each model and each question a name of its own, or name the column that tells them apart: "
            f"{option('repeat')}, {option('wording')} or {option('grader')}."
        )
        if from_logs:
            fix = "Give one log for each model and task."
        raise InputError(f"{row[MODEL]!r} has more than one score for the question {row[QUESTION][:80]!r}. {fix}")
