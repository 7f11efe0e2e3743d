"""`init`, which starts an audit from the worked example or from a drafted run."""

import os
import shutil
from pathlib import Path, PurePath

from validlens.commands.study_file import STAGES
from validlens.errors import InputError
from validlens.files import check_folder

_EXAMPLE = ("*/__init__.py", "*/stereotyping*.py", "instruments/data/stereotyping/**/*")


def init(folder: str | Path, *, run: str | Path | None = None) -> Path:
    """Start an audit in the four stage folders, and return its study file, for `audit`.

    Args:
        folder: The audit's folder.
        run: The folder of a run that `quick`, `import` or `benchmark` drafted. Its study is written out as Python,
            with a copy of its data and, under `reports/`, of its labels and reviews. By default the audit holds a
            worked example.

    Raises:
        InputError: If a file would be replaced, or the run cannot be written out. Nothing is then written.

    Example:
        >>> import validlens as vl
        >>> vl.init("my-audit").as_posix()
        'my-audit/validity/stereotyping.py'
    """
    folder = Path(folder)
    check_folder(folder)
    for name in (*STAGES, "reports"):
        check_folder(folder / name)
    if run is not None:
        return _from_run(folder, Path(run))
    source = _example()
    found = (file.relative_to(source) for pattern in _EXAMPLE for file in source.glob(pattern) if file.is_file())
    _write(folder, {file: (source / file).read_bytes() for file in sorted(found) if file.parts[0] in STAGES})
    (folder / "reports").mkdir(exist_ok=True)
    return folder / "validity" / "stereotyping.py"


def _from_run(folder: Path, source: Path) -> Path:
    from validlens.drafting.as_python.code import python_name
    from validlens.drafting.as_python.stages import stage_files
    from validlens.review import answer_key
    from validlens.revision.improve.steps import SPLIT
    from validlens.study.rounds import record
    from validlens.study.run import Run
    from validlens.study.saved import reviews, run_folder

    name = python_name(source.resolve().name, "study")
    reports = folder / "reports" / name
    with run_folder.reading(source):
        run = Run.load(source)
        files = stage_files(run, name)
        # A package that is there already may be another audit's, which this one then joins.
        packages = (PurePath(stage, "__init__.py") for stage in STAGES)
        files |= {file: (_example() / file).read_bytes() for file in packages if not (folder / file).exists()}
        is_elsewhere = reports.resolve() != source.resolve()
        if is_elsewhere:
            _refuse_existing(reports)
        _write(folder, files)
        if is_elsewhere:
            run.save(reports)
            for kept in (reviews.FILE, record.FILE, answer_key.FILE):
                if (source / kept).is_file():
                    shutil.copyfile(source / kept, reports / kept)
            if (source / SPLIT).is_dir():  # Without its ledger, sealed items that were opened would pass for fresh.
                shutil.copytree(source / SPLIT, reports / SPLIT)
    return folder / "validity" / f"{name}.py"


def _write(folder: Path, files: dict[PurePath, bytes]) -> None:
    for file in files:
        _refuse_existing(folder / file)
        check_folder((folder / file).parent)
    for file, content in files.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_bytes(content)


def _refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists already, so nothing was written. Choose an empty folder.")


def _example() -> Path:
    """Return the folder with the stereotyping audit: built into a wheel, and at the top of a checkout."""
    package = Path(__file__).parents[1]
    return package / "example" if (package / "example").is_dir() else package.parents[1]
