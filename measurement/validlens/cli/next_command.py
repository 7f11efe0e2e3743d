"""The command to run next, written so that it can be pasted into a shell."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from validlens.study.rounds.progress import Labelling
    from validlens.study.run import Run

TYPED: ContextVar[Sequence[str]] = ContextVar("typed", default=())
"""The arguments of the command that is running."""

_MAKE_A_RUN = ("quick", "import", "benchmark", "audit")
_AGREEMENT = ("kappa", "concordance", "sensitivity", "precision")
_ENOUGH = 40


class Next(NamedTuple):
    """The arguments of a command, and what must happen before it is run."""

    arguments: Sequence[str | Path]
    before: str = ""


def typed(*arguments: str | Path) -> str:
    """Return a command as it is typed in this system's shell."""
    words = ["validlens", *(nearby(each) if isinstance(each, Path) else each for each in arguments)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def nearby(path: Path) -> str:
    """Return a path from the working directory if it is within that, and never one that reads as an option."""
    text = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    return f"{os.curdir}{os.sep}{text}" if text.startswith("-") else text


def unused(name: str | Path) -> Path:
    """Return a name for a new folder, with a number after it if it is taken."""
    names = (Path(f"{name}-{number}" if number > 1 else name) for number in count(1))
    return next(path for path in names if not os.path.lexists(path))


def study_flag(study: Path | None) -> list[str | Path]:
    """Return the arguments that pass on a file of the user's own code, if there is one."""
    return ["--study", study] if study else []


def again(before: str = "", *, without: str | None = None) -> Next:
    """Return the command that is running, less a flag."""
    return Next([each for each in TYPED.get() if each != without], before)


def after_run(run: "Run", folder: Path, study: Path | None = None) -> Next:
    """Return what to run on a saved run. `study` is the file of any classes of the user's own that it needs."""
    from validlens.study.next_steps import next_steps

    code = study_flag(study)
    if for_labels := after_labelling(run.labelling, folder, study):
        return for_labels
    if any(each.is_open for each in run.objections) and list(TYPED.get()[:2]) != ["review", "list"]:
        return Next(["review", "list", folder, *code])
    is_signed = any(each.status == "valid" for each in run.signatures)
    is_in_use = run.series is not None and run.conclusion != "unfit"
    if is_in_use or (is_signed and run.conclusion == "fit" and list(TYPED.get()[:1]) == ["report"]):
        arguments = ["apply", folder, "FILE", "--out", unused(f"{_name(folder)}-next"), *code]
        return Next(arguments, "When there are new items, put their table in place of FILE.")
    if is_signed and list(TYPED.get()[:1]) != ["report"]:
        return Next(["report", folder, "--redact", "--out", Path(f"{_name(folder)}-public.html")])
    if _disagrees(run) and list(TYPED.get()[:1]) != ["improve"]:
        return Next(["improve", folder, "--explore", "--out", unused(f"{_name(folder)}-improved"), *code])
    needs_review = any(step.work == "review" for step in next_steps(run))
    if not needs_review and TYPED.get() and TYPED.get()[0] in _MAKE_A_RUN:
        return again("When those changes are made, run it again.")
    return Next(["review", "export", folder, "--out", unused("forms"), *code])


def after_labelling(labelling: "Labelling", folder: Path, study: Path | None = None) -> Next | None:
    """Return what gets a run the labels that it needs, or None if no command would."""
    code = study_flag(study)
    label: list[str | Path] = ["label", folder, "--out", unused(f"round-{labelling.round}"), *code]
    if labelling.state == "waiting":
        take_in = typed("review", "import", folder, "FILES")
        return Next(label, f"Take in the rest with `{take_in}`, or hand it out afresh.")
    if labelling.state == "spent":
        more = labelling.expected or labelling.labels
        return Next([*label, "--budget", str(_spent(folder) + more)], "More labels need a larger budget.")
    if labelling.state == "unvouched":
        set_aside = typed("review", "amend", folder, "RATER", "--set-aside")
        return Next(
            ["review", "amend", folder, "RATER", "--qualified", "HOW THEY WERE CHECKED", "--by", "NAME", *code],
            f"Fill in the capitals below. For a rater who has not passed an answer key, use `{set_aside}`.",
        )
    return Next(label) if labelling.next else None


def _disagrees(run: "Run") -> bool:
    """Return whether the instrument misses its bar for agreement, on labels that are enough to divide."""
    return any(
        each.verdict == "against" and each.required and each.statistic in _AGREEMENT and (each.n or 0) >= _ENOUGH
        for each in run.findings
        if each.lens == "convergent"
    )


def _spent(folder: Path) -> int:
    from validlens.study.rounds.kept import record_for
    from validlens.study.run import Run

    rounds = record_for(Run.load(folder), folder)
    return rounds.budget if rounds else 0


def _name(folder: Path) -> str:
    return folder.resolve().name
