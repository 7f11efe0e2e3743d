"""The `diff` command."""

from pathlib import Path
from typing import Annotated

import typer

from validlens.cli import redaction
from validlens.cli.console import say, say_next
from validlens.cli.next_command import after_run
from validlens.cli.options import StudyFile
from validlens.cli.study_file import own_code

_CHANGED = ["item", "before", "after"]


def diff(
    before: Annotated[Path, typer.Argument(metavar="BEFORE", help="The folder of the earlier run.")],
    after: Annotated[Path, typer.Argument(metavar="AFTER", help="The folder of the later run.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A page (.html, .md, .json), or the changed items (.csv, .xlsx)."),
    ] = None,
    study: StudyFile = None,
    redact: redaction.Redact = False,
    mask: redaction.Mask = None,
    withhold: redaction.Withhold = None,
) -> None:
    """Say in plain words what changed between two runs, and which judge is better."""
    import pandas as pd

    from validlens.files import check_replaceable
    from validlens.revision.diff import diff as changes_between
    from validlens.revision.page import ENDINGS, render_comparison
    from validlens.study.run import Run
    from validlens.tables.readers.table_file import read_table
    from validlens.tables.write import check_writable, write_table

    if out and out.suffix.lower() not in ENDINGS:
        check_writable(out)
        check_replaceable(out, lambda old: set(read_table(old).frame) - {"text"} == set(_CHANGED))
    first, second = Run.load(before), Run.load(after)
    with own_code(study):
        changes = changes_between(first, second, redact=redact, **redaction.further(mask, withhold))
    say(str(changes))
    redaction.say_kept(changes.kept)
    if out and out.suffix.lower() in ENDINGS:
        say(f"\nWrote {render_comparison(changes, out)}")
    elif out and changes.relabelling:
        table = pd.DataFrame([dict(each) for each in changes.relabelling.items], columns=_CHANGED)
        if changes.kept is None:
            table["text"] = second.items.texts[second.items.positions(table["item"].tolist())]
        write_table(table, out)
        say(f"\nWrote {out}")
    say_next(after_run(second, after, study))
