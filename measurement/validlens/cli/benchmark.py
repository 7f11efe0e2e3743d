"""The `benchmark` command."""

from pathlib import Path
from typing import Annotated, Any, cast

import typer

from validlens.cli import options as shared
from validlens.cli.console import publish
from validlens.errors import InputError
from validlens.files import check_folder


def _column(help: str) -> Any:
    return typer.Option(metavar="COLUMN", help=help)


def benchmark(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Tables of scores, or other tools' logs.")],
    concept: Annotated[str, typer.Option(metavar="TEXT", help="The ability that it claims to measure.")],
    out: shared.Out,
    system: Annotated[str | None, _column("The models. Alone: a wide table, with a column a question.")] = None,
    question: Annotated[str | None, _column("The questions. Alone: a wide table, with a column a model.")] = None,
    score: Annotated[str | None, _column("The scores of a long table, or the score's name in logs.")] = None,
    ignore: Annotated[str, typer.Option(metavar="COLUMN,...", help="A wide table's other columns.")] = "",
    limits: Annotated[str | None, typer.Option(metavar="LOW,HIGH", help="The scale's ends, unless 0 and 1.")] = None,
    graded_by: Annotated[
        str | None, typer.Option(metavar="WHO", help="rule (the default), people, or an AI model's name.")
    ] = None,
    wording: Annotated[str | None, _column("Which wording of the prompt was used.")] = None,
    grader: Annotated[str | None, _column("Which of several graders gave the score.")] = None,
    repeat: Annotated[str | None, _column("Numbers repeated runs.")] = None,
    baseline: Annotated[str, typer.Option(metavar="NAME,...", help="Models that cannot have the ability.")] = "",
    guess: Annotated[float | None, typer.Option(metavar="SCORE", help="What guessing scores, such as 0.25.")] = None,
    variant: Annotated[
        list[str] | None, typer.Option(metavar="NAME=NAME", help="A restyled model, and its original. Repeatable.")
    ] = None,
    gap: Annotated[float | None, typer.Option(metavar="SCORE", help="The smallest gap that matters.")] = None,
    other_benchmarks: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A row a model, and a column for each other benchmark.")
    ] = None,
    outcomes: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A row a model, and a column for each outcome in use.")
    ] = None,
    claim: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help='Such as "B over A", "over 0.9" or "highest". Repeatable.')
    ] = None,
    stakes: Annotated[shared.Stakes, typer.Option(help="Higher ones require more evidence.")] = shared.Stakes.low,
    require: shared.Require = None,
) -> None:
    """Audit a benchmark from its table of models by questions."""
    check_folder(out)
    variants = [typed.partition("=") for typed in variant or ()]
    if not all(name.strip() and original.strip() for name, _, original in variants):
        raise InputError('--variant takes two names, as in "gpt-verbose=gpt".')

    from validlens.drafting.from_benchmark import draft_benchmark

    study = draft_benchmark(
        files,
        concept=concept,
        system=system,
        question=question,
        score=score,
        ignore=shared.listed(ignore),
        limits=_limits(limits) if limits else None,
        graded_by=graded_by,
        wording=wording,
        grader=grader,
        repeat=repeat,
        baselines=shared.listed(baseline),
        guess=guess,
        variants={name: original for name, _, original in variants},
        gap=gap,
        other_benchmarks=other_benchmarks,
        outcomes=outcomes,
        claims=claim or (),
        stakes=cast("Any", stakes.value),
    )
    shared.enforce(publish(study.interrogate(), out), require)


def _limits(typed: str) -> tuple[float, float]:
    try:
        low, high = map(float, typed.split(","))
    except ValueError:
        raise InputError(f"--limits takes two numbers, as in 0,100, and not {typed!r}.") from None
    return low, high
