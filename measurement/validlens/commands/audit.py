"""Running a study, and keeping its folder and its report up to date."""

import warnings
from contextlib import nullcontext
from pathlib import Path

from validlens.commands.study_file import open_study
from validlens.errors import InputError, option
from validlens.files import check_folder
from validlens.instruments.runtime import Runtime
from validlens.reports.targets import outdated_reports
from validlens.review.update import save_with_reports
from validlens.study.run import Run
from validlens.study.saved import run_folder
from validlens.study.study import Study
from validlens.tables.declared import is_warning


def audit(
    study: Study | str | Path, *, out: str | Path | None = None, live: bool = False, runtime: Runtime | None = None
) -> Run:
    """Run a study, and save it with its report. Whatever was skipped or guessed in its input is a `UserWarning`.

    Args:
        study: A study, or a Python file that declares `study`.
        out: The folder for the run and its reports. The reviews and labels that it keeps are taken up. By default,
            nothing is saved.
        live: Runs the models, even if the study has recorded answers.
        runtime: The cache, the device and the caps on calls.

    Example:
        >>> import validlens as vl
        >>> vl.audit(study, out="first").lenses["convergent"]
        'against'
        >>> vl.verify("first").intact
        True
    """
    if out is not None:
        check_folder(Path(out))
    with nullcontext(study) if isinstance(study, Study) else open_study(Path(study)) as declared:
        run = declared.interrogate(runtime, live=live)
    return finished(run, out)


def update_run(folder: str | Path) -> Run:
    """Bring a saved run and its report up to date with the labels, reviews and responses in its folder, and return it.

    The `review` commands end with this. In Python, call it after `import_reviews`, `undo_import`, `amend_reviewer` or
    `respond`.

    Example:
        >>> import validlens as vl
        >>> run.save("kept")
        >>> vl.update_run("kept").lenses == run.lenses
        True
    """
    folder = Path(folder)
    if not run_folder.holds_run(folder):
        raise InputError(f"{folder} holds no saved run. Give the folder that was given as {option('out')}.")
    with run_folder.changing(folder):
        run_folder.finish(folder)
        run = save_with_reports(Run.load(folder), folder)
    if outdated := outdated_reports(folder):
        warnings.warn(outdated, stacklevel=2)
    return run


def finished(run: Run, out: str | Path | None) -> Run:
    """Save a new run if it has a folder, and warn the caller of a twin of what was skipped or guessed."""
    if out is not None:
        run = save_with_reports(run, Path(out))
        if outdated := outdated_reports(Path(out)):
            warnings.warn(outdated, stacklevel=3)
    for note in filter(is_warning, run.notes):
        warnings.warn(note, stacklevel=3)
    return run
