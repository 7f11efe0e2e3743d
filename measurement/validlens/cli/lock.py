"""The `lock` command."""

from pathlib import Path
from typing import Annotated

import typer

from validlens.wording import moment


def lock(
    study: Annotated[Path, typer.Argument(metavar="STUDY.py", help="A Python file whose `study` has lock=FILE.")],
) -> None:
    """Freeze a study's checks and bars before the evidence is seen. Reports then list every later change."""
    from validlens.cli.console import say, say_next
    from validlens.cli.next_command import Next
    from validlens.commands.study_file import open_study

    with open_study(study) as declared:
        locked = declared.freeze()
    say(f"Locked the plan in {declared.lock}, at {moment(locked.locked)}.")
    say(f"Fingerprint: {locked.fingerprint}")
    say("Commit that file, and send the fingerprint to whoever will rely on the report.")
    say_next(Next(["audit", study, "--out", Path("runs", study.stem)]))
