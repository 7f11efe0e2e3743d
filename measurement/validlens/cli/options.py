"""The options that several commands share, and running a study under them."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from validlens.cli.console import print_batch, print_spending, print_workloads, running, say
from validlens.errors import InputError

if TYPE_CHECKING:
    from validlens.study.run import Run
    from validlens.study.study import Study

Stakes = StrEnum("Stakes", ["low", "medium", "high"])

Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder for the run and its reports.")]
Device = Annotated[
    str | None, typer.Option(help="cpu, cuda, mps, or auto for every GPU. By default, the fastest present.")
]
Folder = Annotated[Path, typer.Argument(metavar="RUN", help="The folder in which audit or quick saved the run.")]
StudyFile = Annotated[
    Path | None,
    typer.Option(metavar="STUDY.py", help="Runs this study file first, to load your own checks and aggregations."),
]


def _gate(names: str | None) -> str | None:
    """Refuse a mistyped `--require` before any costly work is done."""
    if names is not None:
        from validlens.study.conclusion import check_gate

        check_gate(_names(names))
    return names


Require = Annotated[
    str | None,
    typer.Option(
        metavar="fit|LENS,...",
        callback=_gate,
        help="Exit with 1 unless the conclusion is fit, or these lenses support.",
    ),
]
AnswerKeyFile = Annotated[
    Path | None,
    typer.Option("--key", metavar="FILE", help="Items with right answers, which raters get first to qualify."),
]
PassMark = Annotated[float, typer.Option(metavar="SHARE", help="How much of --key a rater must get right.")]

_PANEL = "Running a judge"

DryRun = Annotated[
    bool,
    typer.Option(
        "--dry-run", help="Show the prompt and count the calls, tokens and cost, and stop.", rich_help_panel=_PANEL
    ),
]
MaxCalls = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="Stop after this many calls.", rich_help_panel=_PANEL)
]
MaxTokens = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="Stop after this many tokens in all.", rich_help_panel=_PANEL)
]
RayAddress = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run models on this Ray cluster; 'local' starts one.", rich_help_panel=_PANEL),
]
MaxCost = Annotated[
    float | None,
    typer.Option(min=0, metavar="DOLLARS", help="Stop at this cost in US dollars.", rich_help_panel=_PANEL),
]
BatchFolder = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="Call no hosted model: read batch results from this folder, and write there the requests still open.",
        rich_help_panel=_PANEL,
    ),
]


def listed(values: str) -> tuple[str, ...]:
    """Return the names in an option that takes several, separated by commas."""
    return tuple(value.strip() for value in values.split(",") if value.strip())


def check_folder(folder: Path) -> None:
    """Refuse an output folder that cannot be made, before any costly work is done."""
    existing = next(path for path in (folder, *folder.resolve().parents) if path.exists())
    if not existing.is_dir():
        raise InputError(f"{existing} is a file. Give --out a folder.")


def enforce(run: "Run", require: str | None) -> None:
    """Exit with 1, and say what is lacking, unless a run passes `--require`."""
    from validlens.study.next_steps import shortfalls

    if require is not None and (lacking := shortfalls(run, _names(require))):
        say("\n".join([f"\nFailed the gate --require {require}.", *lacking]))
        raise typer.Exit(1)


def _names(listed: str) -> list[str]:
    return [name.strip().lower() for name in listed.split(",")]


def interrogate(
    study: "Study",
    *,
    live: bool = False,
    dry_run: bool,
    max_calls: int | None,
    max_tokens: int | None,
    device: str | None,
    ray: str | None,
    max_cost: float | None = None,
    batch: Path | None = None,
) -> "Run":
    """Run a study under the options above. A dry run, or a batch with open requests, prints what is left and exits."""
    from validlens.instruments.backends.batch import Batch
    from validlens.instruments.runtime import Meter

    if batch and dry_run:
        raise InputError("--batch makes no call, and prints what its requests would cost. Leave out --dry-run.")
    meter = Meter(max_calls=max_calls, max_tokens=max_tokens, max_cost=max_cost)
    with running(meter=meter, device=device, ray=ray, batch=Batch(batch) if batch else None) as runtime:
        if not dry_run:
            try:
                if runtime.batch and (live or not study.recorded) and (files := runtime.batch.write(study, runtime)):
                    print_batch(files, runtime.batch.cost)
                    raise typer.Exit
                return study.interrogate(runtime, live=live)
            finally:
                print_spending(meter)
        workloads = study.dry_run(runtime) if live or not study.recorded else []
    print_workloads(workloads)
    raise typer.Exit
