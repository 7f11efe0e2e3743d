"""What `--study` does, and when a command needs it."""

from contextlib import AbstractContextManager, nullcontext
from inspect import isfunction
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
    from validlens.spec import Kind

    parts = [study.instrument, *study.references, *study.checks, *dict(study.operationalization).values()]
    declared = [each for each in parts if isinstance(each, Kind)]
    functions = [value for each in declared for _, value in each if isfunction(value)]
    return any(each.__module__.partition(".")[0] != "validlens" for each in (*map(type, declared), *functions))
