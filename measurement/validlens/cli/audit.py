"""The `audit` command."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from validlens.cli import options
from validlens.cli.console import publish, say
from validlens.cli.study_file import has_own_code
from validlens.commands.study_file import open_study
from validlens.files import check_folder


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
    check_folder(out)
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
