"""The options that several commands share, and running a study under them."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from validlens.cli.console import print_batch, print_spending, print_workloads, running, say
from validlens.errors import InputError

if TYPE_CHECKING:
    from validlens.instruments.runtime import Runtime
    from validlens.study.run import Run
    from validlens.study.study import Study

_PANEL = "Running a judge"

Stakes = StrEnum("Stakes", ["low", "medium", "high"])

Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder for the run and its reports.")]
Device = Annotated[
    str | None,
    typer.Option(
        help="cpu, cuda, mps, or auto for every GPU. By default, the fastest present.", rich_help_panel=_PANEL
    ),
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


Trust = Annotated[
    list[str] | None,
    typer.Option(metavar="VARIABLE@URL", help="Let a server that RUN names have the items, and this key."),
]
Require = Annotated[
    str | None,
    typer.Option(
        metavar="fit|LENS,...",
        callback=_gate,
        help="Exit with 1 unless the conclusion is fit, or these lenses support.",
        rich_help_panel="In a script",
    ),
]
AnswerKeyFile = Annotated[
    Path | None,
    typer.Option("--key", metavar="FILE", help="Items with right answers, which raters get first to qualify."),
]
PassMark = Annotated[float, typer.Option(metavar="SHARE", help="How much of --key a rater must get right.")]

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


def enforce(run: "Run", require: str | None) -> None:
    """Exit with 1, and say what is lacking, unless a run passes `--require`."""
    from validlens.study.next_steps import shortfalls

    if require is not None and (lacking := shortfalls(run, _names(require))):
        say("\n".join([f"\nFailed the gate --require {require}.", *lacking]))
        raise typer.Exit(1)


def _names(listed: str) -> list[str]:
    return [name.strip().lower() for name in listed.split(",")]


@dataclass(frozen=True, kw_only=True)
class Running:
    """How models are run. A command takes these options as one parameter, under `with_running`."""

    dry_run: DryRun = False
    max_calls: MaxCalls = None
    max_tokens: MaxTokens = None
    max_cost: MaxCost = None
    batch: BatchFolder = None
    device: Device = None
    ray: RayAddress = None

    @contextmanager
    def runtime(self) -> Iterator["Runtime"]:
        """Yield a runtime that keeps to the caps and shows progress, and then print what it spent."""
        from validlens.instruments.backends.batch import Batch
        from validlens.instruments.runtime import Meter

        if self.batch and self.dry_run:
            raise InputError("--batch makes no call, and prints what its requests would cost. Leave out --dry-run.")
        meter = Meter(max_calls=self.max_calls, max_tokens=self.max_tokens, max_cost=self.max_cost)
        batch = Batch(self.batch) if self.batch else None
        with running(meter=meter, device=self.device, ray=self.ray, batch=batch) as runtime:
            try:
                yield runtime
            finally:
                print_spending(meter)

    def interrogate(self, study: "Study", *, live: bool = False) -> "Run":
        """Run a study. A dry run, or a batch with open requests, prints what is left and exits."""
        calls_models = live or not study.recorded
        with self.runtime() as runtime:
            if not self.dry_run:
                if runtime.batch and calls_models and (files := runtime.batch.write(study, runtime)):
                    print_batch(files, runtime.batch.cost)
                    raise typer.Exit
                return study.interrogate(runtime, live=live)
            workloads = study.dry_run(runtime) if calls_models else []
        print_workloads(workloads)
        raise typer.Exit


def with_running(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each field of `Running`, and hand them to it as its `running` parameter."""
    shared = inspect.signature(Running).parameters
    own = [each for each in inspect.signature(command).parameters.values() if each.name != "running"]

    @wraps(command)
    def expanded(**given: Any) -> None:
        settings = {name: given.pop(name) for name in shared}
        command(**given, running=Running(**settings))

    parameters = [*own, *shared.values()]
    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {each.name: each.annotation for each in parameters}
    return expanded
