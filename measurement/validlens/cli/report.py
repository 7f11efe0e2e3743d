"""The `report` command."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from validlens.cli.options import Folder


class Format(StrEnum):
    """What a report can be written as."""

    HTML = "html"
    MARKDOWN = "md"
    PDF = "pdf"
    JSON = "json"


def report(
    run: Folder,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")],
    format: Annotated[Format | None, typer.Option(help="By default, the ending of FILE decides.")] = None,
    redact: Annotated[bool, typer.Option("--redact", help="Leave out item text and raters' names.")] = False,
) -> None:
    """Write a saved run's report as HTML, Markdown, PDF or JSON."""
    from validlens.cli.console import say
    from validlens.cli.review import catch_up
    from validlens.reports import render
    from validlens.study.run import Run

    catch_up(run)
    say(f"Wrote {render(Run.load(run), out, format=format, redact=redact)}")
