"""The `init` command."""

from pathlib import Path
from typing import Annotated

import typer

from validlens.cli.console import say, say_next
from validlens.cli.next_command import Next
from validlens.commands.init import init as start_audit


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder for the new audit.")],
    run: Annotated[
        Path | None,
        typer.Option("--from", metavar="RUN", help="Write out the study that quick, import or benchmark drafted."),
    ] = None,
) -> None:
    """Start an audit: the four stage folders, holding a worked example or a drafted run's study to edit."""
    study = start_audit(folder, run=run)
    say(
        f"Started an audit in {folder}:\n\n"
        "  concepts/      what is measured\n"
        "  instruments/   how it is measured\n"
        "  validity/      the checks, and their bars\n"
        "  reports/       the results\n"
    )
    say_next(Next(["audit", study, "--out", folder / "reports" / study.stem]))
