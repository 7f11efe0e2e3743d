"""The `verify` command."""

import typer

from validlens.cli.console import say
from validlens.cli.options import Folder, StudyFile
from validlens.cli.study_file import own_code

_MOST = 25


def verify(run: Folder, study: StudyFile = None) -> None:
    """Compute a saved run's figures again and say what was altered. The exit status is 1 if anything was."""
    from validlens.study.saved.verify import verify as check

    folder = run.absolute()
    with own_code(study):
        result = check(folder)
    if result.intact:
        found = "Nothing was found altered, but not everything could be checked" if result.unchecked else "Intact"
        say(f"{found}. Every file matches its digest, and {result.recomputed:,} results came out the same again.")
    else:
        say("Altered.")
    for alteration in result.alterations[:_MOST]:
        say(f"  - {alteration}")
    if len(result.alterations) > _MOST:
        say(f"  - And {len(result.alterations) - _MOST:,} more.")
    for sentence in result.unchecked:
        say(f"Not checked: {sentence}")
    for note in result.notes:
        say(f"Note: {note}")
    if result.fingerprint:
        say(f"Fingerprint: {result.fingerprint}")
        for each in result.signatures:
            say(f"Signed by {each.sign_off.by} on {each.sign_off.signed}: {each.conclusion}. {each.summary}")
        if not result.signatures:
            say("Nobody has signed it.")
    if not result.intact:
        raise typer.Exit(1)
