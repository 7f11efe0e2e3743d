"""What `--study` does."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from validlens.commands.study_file import open_study


def own_code(study: Path | None) -> AbstractContextManager[object]:
    """Load the classes that a study file declares, for as long as the block lasts. It may change the directory."""
    return open_study(study) if study else nullcontext()
