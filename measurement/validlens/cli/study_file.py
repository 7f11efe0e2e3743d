"""What `--study` does, and when a command needs it."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from validlens.commands.study_file import open_study

if TYPE_CHECKING:
    from validlens.study.study import Study


def own_code(study: Path | None) -> AbstractContextManager["Study | None"]:
    """Load the classes that a study file declares, for as long as the block lasts. It may change the directory."""
    return open_study(study) if study else nullcontext()


def has_own_code(study: "Study") -> bool:
    """Return whether later commands need the study's file, to load a class or a function that it declares."""
    return _holds_own_code([study.instrument, study.references, study.compared, study.checks, study.operationalization])


def _holds_own_code(value: object) -> bool:
    """Look at any depth, since a judge's model or a check's bar may be the user's own too."""
    from validlens.spec import Kind, Spec

    is_saved_by_name = isinstance(value, Kind) or callable(value)
    if is_saved_by_name and getattr(value, "__module__", "").partition(".")[0] != "validlens":
        return True
    if isinstance(value, Spec | dict):
        value = list(dict(value).values())
    return isinstance(value, list | tuple) and any(map(_holds_own_code, value))
