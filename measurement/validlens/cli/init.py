"""The `init` command."""

from pathlib import Path
from typing import Annotated

import typer

from validlens.cli.console import say, say_next
from validlens.cli.next_command import Next
from validlens.commands.init import init as start_audit


def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder for the new audit.")]) -> None:
    """Start an audit: the four stage folders, holding a worked example to edit."""
    study = start_audit(folder)
    say(
        f"Started an audit in {folder}:\n\n"
        "  concepts/      what is measured\n"
        "  instruments/   how it is measured\n"
        "  validity/      the checks, and their bars\n"
        "  reports/       the results\n"
    )
    say_next(Next(["audit", study, "--out", folder / "reports" / "stereotyping"]))
