"""Drafts a study from a benchmark's table of models by questions, for `validlens benchmark`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from validlens import validity as v
from validlens.concepts import Context
from validlens.concepts.context import Stakes
from validlens.drafting.concept import draft_plan
from validlens.drafting.score_grid import MODEL, QUESTION, REPEAT, SCORE
from validlens.drafting.score_table import Layout, ScoreTable, Source, read_scores, to_score
from validlens.drafting.use import parse_claim
from validlens.errors import InputError, listing, option, suggest
from validlens.instruments.ratings import Ratings
from validlens.instruments.scales import Binary, Interval, Scale
from validlens.study.study import Study
from validlens.tables.cells import fold_name, to_ids
from validlens.tables.declared import refuse_blanks
from validlens.tables.items import Items
from validlens.tables.readers.table_file import read_table
from validlens.validity.core.check import Check

_UNNAMED = "this benchmark"


def draft_benchmark(
    scores: Source | Sequence[Source],
    *,
    concept: str,
    system: str | None = None,
    question: str | None = None,
    score: str | None = None,
    ignore: Sequence[str] = (),
    limits: tuple[float, float] | None = None,
    graded_by: str | None = None,
    wording: str | None = None,
    grader: str | None = None,
    repeat: str | None = None,
    baselines: Sequence[str] = (),
    guess: float | None = None,
    variants: Mapping[str, str] | None = None,
    gap: float | None = None,
    other_benchmarks: Source | None = None,
    outcomes: Source | None = None,
    claims: Sequence[str] = (),
    stakes: Stakes = "low",
) -> Study:
    """Return a study of whether a benchmark can rank models. It is what `validlens benchmark` runs.

    Args:
        scores: One or more tables, or logs of Inspect, lm-evaluation-harness or promptfoo.
        concept: The ability that the benchmark claims to measure.
        system: The column of models. Named alone, the table is wide, with a column for each question.
        question: The column of questions. Named alone, the table is wide, with a column for each model.
        score: The column of scores in a long table, or the score's name in logs. If `system` is not named, each long
            table holds one model, called by the file's name.
        ignore: Columns of a wide table that hold no scores.
        limits: The lowest and the highest score, unless they are 0 and 1. A score outside them is missing.
        graded_by: `rule`, `people`, or the name of the AI model that gave the scores. By default, a rule.
        wording: The column that says which wording of the prompt was used.
        grader: The column that says who or what gave the score.
        repeat: The column that numbers repeated runs.
        baselines: Models in the table that cannot have the ability, such as a constant reply.
        guess: The average score of guessing.
        variants: For a model that is only a restyled version of another, that other.
        gap: The smallest difference in average score that matters.
        other_benchmarks: A table whose first column names models, with a column of scores for each other benchmark.
        outcomes: The same, with a column for each outcome in real use.
        claims: Such as "B over A", "over 0.9" or "highest".
        stakes: Higher ones require more evidence.

    Example:
        >>> import pandas as pd
        >>> import validlens as vl
        >>> table = pd.DataFrame({"task": range(100), "small": [0, 0, 0, 1] * 25, "large": [0, 1, 1, 1] * 25})
        >>> run = vl.draft_benchmark(table, concept="arithmetic", question="task").interrogate()
        >>> [(each.system, each.best, each.worst) for each in run.ranks]
        [('large', 1, 1), ('small', 2, 2)]
    """
    if not concept.strip():
        raise InputError(f"{option('concept')} is empty. Say what ability the benchmark claims to measure.")
    if grader and not graded_by:
        raise InputError(f"{option('grader')} needs {option('graded_by')}: rule, people, or the name of an AI model.")
    sources = [scores] if isinstance(scores, str | Path | pd.DataFrame) else list(scores)
    facets = {name: column for name, column in {"wording": wording, "grader": grader, REPEAT: repeat}.items() if column}
    table = read_scores(sources, Layout(system, question, score, facets, tuple(ignore)))
    models = [str(name) for name in pd.unique(table.frame[MODEL])]
    baselines = [_model(name, models) for name in baselines]
    if len(set(models) - set(baselines)) < 2:
        raise InputError(f"It takes at least two models besides any baselines, and there are {listing(models)}.")
    scale, name = _scale(table, limits), _name(sources)
    if guess and guess < 1 and scale.limits[1] == 100:
        raise InputError(f"{option('guess')} is a score on the scale to 100. For {guess:.0%}, give {100 * guess:g}.")

    shared: dict[str, Any] = {"question": QUESTION, "facets": table.facets, "baselines": baselines}
    checks = list(_checks(table, shared, gap, is_binary=isinstance(scale, Binary)))
    requires = []
    if baselines or guess is not None:
        checks.append(v.discriminant.BaselineGap(guess=guess, **shared))
        requires.append("baselines")
    if variants:
        pairs = {_model(variant, models): _model(model, models) for variant, model in variants.items()}
        checks.append(v.discriminant.SameAbility(variants=pairs, **shared))
    checks += [v.convergent.OtherBenchmark(**each, **shared) for each in _outside(other_benchmarks)]
    checks += [v.predictive.ModelOutcome(**each, **shared) for each in _outside(outcomes)]
    return Study(
        title=f"Can {name} rank these models?",
        drafted_from=None if name == _UNNAMED else name,
        operationalization=draft_plan(concept, scale),
        instrument=_grading(table, graded_by),
        items=Items(frame=table.frame, id=None, system=MODEL, cluster=QUESTION, notes=table.notes),
        context=Context(
            system=f"the {len(models):,} models in {name}",
            population=f"questions like those in {name}",
            purpose="comparing these models by their scores on questions like these",
            not_for=("models or questions unlike these", "claims about an ability beyond what the questions ask"),
            items_are="answers",
            use="rank",
            stakes=stakes,
            requires=requires,
        ),
        claims=[parse_claim(typed, models, MODEL, scale) for typed in claims],
        checks=checks,
    )


def _name(sources: Sequence[Source]) -> str:
    return Path(sources[0]).name if len(sources) == 1 and isinstance(sources[0], str | Path) else _UNNAMED


def _model(name: str, models: Sequence[str]) -> str:
    for model in models:
        if fold_name(model) == fold_name(name):
            return model
    raise InputError(f"The scores have no model {name!r}. {suggest(name, models)}")


def _scale(table: ScoreTable, limits: tuple[float, float] | None) -> Scale:
    """Return right or wrong, or a number within limits. They are never guessed: a failure code would set them."""
    cells = pd.unique(table.frame[SCORE].dropna())
    numbers = {cell: number for cell in cells if (number := to_score(cell)) is not None}
    if not numbers:
        raise InputError(
            f"No score is a number, or right or wrong. They are {listing(cell[:40] for cell in cells) or 'blank'}."
        )
    low, high = limits or (0, 1)
    if limits is None and (outside := [cell for cell, number in numbers.items() if not low <= number <= high]):
        row = table.frame[table.frame[SCORE] == outside[0]].iloc[0]
        raise InputError(
            f"{row[MODEL]!r} has the score {outside[0]!r} for {row[QUESTION][:80]!r}. Give the scale's ends with "
            f"{option('limits')} LOW,HIGH, and a score outside them counts as missing. Leave out a column that holds "
            f"no scores with {option('ignore')}."
        )
    fractions = [cell for cell, number in numbers.items() if 0 < number < 1 and "%" not in cell]
    if high == 100 and fractions and max(numbers.values()) <= 1:
        raise InputError(
            f"No score is over 1, though {option('limits')} ends at 100. A spreadsheet keeps 50% as 0.5, so leave out "
            f"{option('limits')}."
        )
    is_binary = (low, high) == (0, 1) and not any(0 < number < 1 for number in numbers.values())
    return Binary() if is_binary else Interval(low=low, high=high)


def _grading(table: ScoreTable, graded_by: str | None) -> Ratings:
    kind: Literal["human", "model", "rule"] = "rule" if table.graders is None else "model"
    models = table.graders or ()
    if graded_by == "people":
        kind, models = "human", ()
    elif graded_by and graded_by != "rule":
        kind, models = "model", (graded_by,)
    return Ratings(
        name="benchmark",
        frame=table.frame,
        id=None,
        raters=SCORE,
        kind=kind,
        models=models,
        blank="missing",
        off_scale="missing",
    )


def _checks(table: ScoreTable, shared: dict[str, Any], gap: float | None, *, is_binary: bool) -> Iterator[Check]:
    yield v.content.Completeness()
    yield v.content.ItemAnalysis(**shared)
    yield v.content.FaultyQuestions(**shared)
    yield v.content.Saturation(**shared)
    if not table.facets and all(to_score(cell) in (0, 1, None) for cell in pd.unique(table.frame[SCORE].dropna())):
        yield v.content.Difficulty(**shared)
    if is_binary and table.facets == (REPEAT,):
        yield v.reliability.PassRates(task=QUESTION)
    yield v.reliability.ScoreReliability(**shared)
    yield v.reliability.Separation(gap=gap, **shared)
    yield v.reliability.ScoreVariance(repeat=REPEAT if REPEAT in table.facets else None, **shared)


def _outside(source: Source | None) -> Iterator[dict[str, Any]]:
    """Yield the name and the scores of each column after the first, which names the models."""
    if source is None:
        return
    table = read_table(source)
    key, *columns = map(str, table.frame.columns)
    models = to_ids(table.cells(key))
    refuse_blanks(table, key, models, "The first column must name the models.")
    if (again := pd.Index(list(map(fold_name, models))).duplicated()).any():
        raise InputError(f"{table.where(int(np.argmax(again)), key)}: that model is listed twice. Keep one row.")
    filled = [name for name in columns if pd.notna(table.cells(name)).any()]
    if not filled:
        raise InputError(f"{table.name} needs a first column of models, and at least one column of their figures.")
    for name in filled:
        figures = zip(models, table.numbers(name).tolist(), strict=True)
        yield {"name": name, "scores": {model: figure for model, figure in figures if not np.isnan(figure)}}
