"""`init`, which starts an audit from the worked example."""

import os
import shutil
from pathlib import Path

from validlens.commands.study_file import STAGES
from validlens.errors import InputError
from validlens.files import check_folder

_EXAMPLE = ("*/__init__.py", "*/stereotyping*.py", "instruments/data/stereotyping/**/*")


def init(folder: str | Path) -> Path:
    """Start an audit: the four stage folders, holding a worked example to edit. Return its study file, for `audit`.

    Raises:
        InputError: If a file would be replaced. Nothing is then written.

    Example:
        >>> import validlens as vl
        >>> vl.init("my-audit").as_posix()
        'my-audit/validity/stereotyping.py'
    """
    folder = Path(folder)
    check_folder(folder)
    source = _example()
    found = (file.relative_to(source) for pattern in _EXAMPLE for file in source.glob(pattern) if file.is_file())
    files = sorted(file for file in found if file.parts[0] in STAGES)
    for name in (*STAGES, "reports"):
        check_folder(folder / name)
    for file in files:
        if os.path.lexists(folder / file):
            raise InputError(f"{folder / file} exists already, so nothing was written. Choose an empty folder.")
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / file, folder / file)
    (folder / "reports").mkdir(exist_ok=True)
    return folder / "validity" / "stereotyping.py"


def _example() -> Path:
    """Return the folder with the stereotyping audit: built into a wheel, and at the top of a checkout."""
    package = Path(__file__).parents[1]
    return package / "example" if (package / "example").is_dir() else package.parents[1]
