"""The `init` command."""

import os
import shutil
from pathlib import Path
from typing import Annotated

import typer

from validlens.cli.console import say
from validlens.cli.options import check_folder
from validlens.cli.study_file import STAGES
from validlens.errors import InputError

_EXAMPLE = ("*/__init__.py", "*/stereotyping*.py", "instruments/data/stereotyping/**/*")


def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder for the new audit.")]) -> None:
    """Start an audit: the four stage folders, holding a worked example to edit."""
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
    say(
        f"Started an audit in {folder}:\n\n"
        "  concepts/      what is measured\n"
        "  instruments/   how it is measured\n"
        "  validity/      the checks, and their bars\n"
        "  reports/       the results\n\n"
        "Run the example with:\n\n"
        f"  validlens audit {folder / 'validity' / 'stereotyping.py'} --out {folder / 'reports' / 'stereotyping'}"
    )


def _example() -> Path:
    """Return the folder with the stereotyping audit: built into a wheel, and at the top of a checkout."""
    package = Path(__file__).parents[1]
    return package / "example" if (package / "example").is_dir() else package.parents[1]
