"""The `verify` command."""

from collections.abc import Sequence

import typer

from validlens.cli.console import say, say_next
from validlens.cli.next_command import Next, study_flag
from validlens.cli.options import Folder, StudyFile
from validlens.cli.review import say_what_follows
from validlens.cli.study_file import own_code

_MOST = 25


def verify(run: Folder, study: StudyFile = None) -> None:
    """Compute a saved run's figures again and say what was altered. The exit status is 1 if anything was."""
    from validlens.study.saved.verify import verify as check

    folder = run.absolute()
    with own_code(study):
        result = check(folder)
    if result.alterations:
        say("Altered.")
        _list(result.alterations)
    elif result.stale:
        say("Out of date. Do not publish the report as it is.")
    elif result.differences:
        say(
            "Intact. Every file matches its digest. The run was made with other versions, and this validlens computes "
            f"{len(result.differences):,} of its results differently."
        )
        _list(result.differences)
        if any(each.status == "valid" for each in result.signatures):
            say(
                "The saved figures are those that were signed. A new audit gives today's figures, which must be signed "
                "again: give it another --out folder, or copy this one first."
            )
        else:
            say(
                "Figures that were edited along with the manifest would look the same, so compare the fingerprint with "
                "a copy kept elsewhere. A new audit gives today's figures."
            )
    else:
        found = "Nothing was found altered, but not everything could be checked" if result.unchecked else "Intact"
        say(f"{found}. Every file matches its digest, and {result.recomputed:,} results came out the same again.")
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
    if result.stale and not result.alterations:
        say_next(Next(["review", "list", run, *study_flag(study)]))
    if not result.intact:
        raise typer.Exit(1)
    say_what_follows(run, study)


def _list(sentences: Sequence[str]) -> None:
    for sentence in sentences[:_MOST]:
        say(f"  - {sentence}")
    if len(sentences) > _MOST:
        say(f"  - And {len(sentences) - _MOST:,} more, which `validlens.verify` lists in Python.")
