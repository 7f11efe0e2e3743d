"""The `report` command."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from validlens.cli import redaction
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
    redact: redaction.Redact = False,
    mask: redaction.Mask = None,
    withhold: redaction.Withhold = None,
) -> None:
    """Write a saved run's report as HTML, Markdown, PDF or JSON."""
    from validlens import reports
    from validlens.cli.console import say, say_next
    from validlens.cli.next_command import after_run
    from validlens.cli.review import catch_up
    from validlens.errors import InputError
    from validlens.study.run import Run
    from validlens.study.saved import run_folder

    catch_up(run)
    if run_folder.is_part_of_a_run(out) and not out.parent.samefile(run):
        raise InputError(f"{out} is part of a saved run, and not of {run}. Give the report another name.")
    saved = Run.load(run)
    if redact or mask or withhold:
        public = reports.redact(saved, **redaction.further(mask, withhold))
        written = reports.render(public, out, format=format)
        redaction.say_kept(public.kept)
    else:
        written = reports.render(saved, out, format=format)
    say(f"Wrote {written}")
    say_next(after_run(saved, run))
