"""The `audit` command."""

from enum import StrEnum
from inspect import isfunction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from validlens.cli import options
from validlens.cli.console import publish, say
from validlens.commands.study_file import open_study

if TYPE_CHECKING:
    from validlens.study.study import Study


class Gate(StrEnum):
    """The mildest verdict that fails the command."""

    against = "against"
    inconclusive = "inconclusive"


@options.with_running
def audit(
    study_file: Annotated[Path, typer.Argument(metavar="STUDY.py", help="A Python file that declares `study`.")],
    out: options.Out,
    fail_on: Annotated[
        Gate | None,
        typer.Option(help="Exit with 1 if a lens has this verdict, or a worse one.", rich_help_panel="In a script"),
    ] = None,
    require: options.Require = None,
    live: Annotated[
        bool, typer.Option("--live", help="Run the models, even if the study has recorded answers.")
    ] = False,
    *,
    running: options.Running,
) -> None:
    """Run a study, and save it with its report."""
    options.check_folder(out)
    with open_study(study_file) as study:
        run = running.interrogate(study, live=live)
    run = publish(run, out, study_file if has_own_code(study) else None)
    if fail_on and (failed := [lens for lens, verdict in run.lenses.items() if verdict in ("against", fail_on)]):
        say(f"Failed the gate --fail-on {fail_on}: {', '.join(failed)}.")
        raise typer.Exit(1)
    if fail_on == "inconclusive" and "supports" not in run.lenses.values():
        say("Failed the gate --fail-on inconclusive: no lens was examined.")
        raise typer.Exit(1)
    options.enforce(run, require)


def has_own_code(study: "Study") -> bool:
    """Return whether later commands need the study's file, to load a class or a function that it declares."""
    from validlens.spec import Kind

    parts = [study.instrument, *study.references, *study.checks, *dict(study.operationalization).values()]
    declared = [each for each in parts if isinstance(each, Kind)]
    functions = [value for each in declared for _, value in each if isfunction(value)]
    return any(each.__module__.partition(".")[0] != "validlens" for each in (*map(type, declared), *functions))
