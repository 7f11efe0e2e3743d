"""The `diff` command."""

from pathlib import Path
from typing import Annotated

import typer

from validlens.cli.console import say
from validlens.cli.options import StudyFile
from validlens.cli.study_file import own_code


def diff(
    before: Annotated[Path, typer.Argument(metavar="BEFORE", help="The folder of the earlier run.")],
    after: Annotated[Path, typer.Argument(metavar="AFTER", help="The folder of the later run.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .csv or .xlsx for the items whose answer changed.")
    ] = None,
    study: StudyFile = None,
) -> None:
    """Say in plain words what changed between two runs."""
    import pandas as pd

    from validlens.revision.diff import diff as changes_between
    from validlens.study.run import Run
    from validlens.tables.write import check_writable, write_table

    if out:
        check_writable(out)
    first, second = Run.load(before), Run.load(after)
    with own_code(study):
        changes = changes_between(first, second)
    say(str(changes))
    if out and changes.relabelling:
        table = pd.DataFrame([dict(each) for each in changes.relabelling.items], columns=["item", "before", "after"])
        write_table(table.assign(text=second.items.texts[second.items.positions(table["item"].tolist())]), out)
        say(f"\nWrote {out}")
