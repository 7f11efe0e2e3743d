"""Recomputes a saved run's figures from its observations, and says what was altered."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from validlens.errors import InputError
from validlens.spec import Spec
from validlens.study.blind_ratings import REVIEWERS, checks_for, with_ratings
from validlens.study.figures.evaluate import Figures, evaluate
from validlens.study.run import Run
from validlens.study.saved import run_folder
from validlens.study.saved.rebuild import Rebuilt, rebuild
from validlens.study.saved.reviews import Docket
from validlens.study.sign_off import Signature
from validlens.wording import quoted, series

# The fields that say what a row is about, and those whose saved and recomputed values are worth spelling out.
_ABOUT = ("lens", "check", "statistic", "instrument", "reference", "kind", "among", "system", "first", "second")
_NAMING = (*_ABOUT, "by", "group", "option")
_FIGURES = ("verdict", "required", "value", "low", "high", "worst_case", "n", "n_missing", "rank", "asked", "missing")


class Verification(Spec):
    """What `verify` found. Each entry is a sentence.

    Attributes:
        alterations: Files that differ from the manifest, and figures that differ from those computed again.
        unchecked: What could not be computed again, and why.
        notes: Whatever else bears on the result.
        recomputed: How many measurements, differences, ranks, counts and findings were computed again.
        fingerprint: The run's fingerprint as its files now stand. None if they cannot be read.
        signatures: Each sign-off, and whether it holds for the files as they now stand.
    """

    alterations: tuple[str, ...]
    unchecked: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    recomputed: int = 0
    fingerprint: str | None = None
    signatures: tuple[Signature, ...] = ()

    @property
    def intact(self) -> bool:
        """Whether nothing was found altered. See `unchecked` for what that does not cover."""
        return not self.alterations


def verify(folder: str | Path) -> Verification:
    """Check a saved run's files against their digests, and its figures against its observations.

    It runs no model and imports nothing. Your own checks and aggregations are computed again if their classes are
    already loaded, and are listed as unchecked if not.
    """
    folder = Path(folder)
    alterations = [f"{name} has changed or gone since the run was saved." for name in run_folder.altered(folder)]
    try:
        fields, items, observations = run_folder.read_unchecked(folder)
        run = Run(**fields, items=items, observations=observations)
        about: dict[str, Any] = {"fingerprint": run.fingerprint, "signatures": run.signatures}
    except Exception as error:  # An altered file can break its parser in any way.
        broken = f"The run's files can no longer be read as a run ({type(error).__name__})."
        return Verification(alterations=(*alterations, broken), unchecked=("No figure could be computed again.",))
    notes = list(_notes(run, folder))
    try:
        rebuilt = rebuild(run)
    except InputError as error:
        unchecked = (f"No figure could be computed again. {error}",)
        return Verification(alterations=tuple(alterations), unchecked=unchecked, notes=tuple(notes), **about)
    try:
        alterations += _inconsistencies(run, rebuilt)
        figures = evaluate(rebuilt.evidence, checks_for(rebuilt.evidence, rebuilt.checks))
    except Exception as error:
        broken = f"The saved observations no longer give any figures ({type(error).__name__}: {error})."
        return Verification(alterations=(*alterations, broken), notes=tuple(notes), **about)
    kept = Counter(finding.check for finding in run.findings if finding.check in rebuilt.kept)
    tables = [each for each in dict(figures).values() if isinstance(each, tuple)]
    return Verification(
        alterations=(*alterations, *_differences(run, figures, whole=not rebuilt.kept)),
        unchecked=tuple(
            f"Your own check {name} is not loaded, so its findings ({kept[name]}) were not computed again. "
            "Name the study file with --study."
            for name in rebuilt.kept
        ),
        notes=tuple(notes),
        recomputed=sum(map(len, tables)) - kept.total(),
        **about,
    )


def _notes(run: Run, folder: Path) -> Iterator[str]:
    now = {name: version(name) for name in ("validlens", "numpy", "scipy")}
    if others := [f"{name} {run.software.get(name)}" for name in now if run.software.get(name) != now[name]]:
        yield f"The run was made with {series(others)}, and other versions checked it. That can move a range slightly."
    if strays := sorted({file.name for file in folder.glob("report.*")} - run_folder.listed(folder).keys()):
        yield f"Nothing here vouches for {series(strays)}, which the run was not saved with."
    try:
        docket = Docket.load(folder)
    except InputError as error:
        yield str(error)
        return
    if docket.joined(run.reviews) != run.reviews or any(each not in run.sign_offs for each in docket.sign_offs):
        yield "The folder keeps reviews, responses or sign-offs that this run does not show. Run the audit again."


def _inconsistencies(run: Run, rebuilt: Rebuilt) -> Iterator[str]:
    """Compare what a run holds twice: once for the report to show, and once to compute from."""
    evidence = rebuilt.evidence
    if evidence.plan.concept != run.concept or evidence.plan.indicators != run.procedure.indicators:
        yield "The definition or the questions that the report shows are not those that the study declared."
    if type(run.context).model_validate(run.declaration["context"]) != run.context:
        yield "The context that the report shows is not the one that the study declared."
    saved, again = (each.observations.only(REVIEWERS).frame for each in (evidence, with_ratings(evidence)))
    if run_folder.content_digest(saved) != run_folder.content_digest(again):
        yield "The reviewers' ratings among the observations are not those in their reviews."


def _differences(run: Run, figures: Figures, *, whole: bool) -> Iterator[str]:
    # Another version of validlens may word a sentence differently, so then only figures and verdicts are compared.
    same_version = run.software.get("validlens") == version("validlens")
    for table, recomputed in figures:
        if not isinstance(recomputed, tuple):
            if same_version and recomputed != getattr(run, table):
                yield f"The run's {quoted(table)} is not what its observations give."
            continue
        saved, again = (_by_name(rows, whole=whole) for rows in (getattr(run, table), recomputed))
        for name in dict.fromkeys([*saved, *again]):
            what = f"In the {table}, {name[0]}"
            if name not in again:
                yield f"{what} is saved, but does not follow from the observations."
            elif name not in saved:
                yield f"{what} follows from the observations, but is missing."
            elif changed := [field for field in again[name] if not _close(saved[name].get(field), again[name][field])]:
                shown = [
                    f"{field} is saved as {_shown(saved[name][field])} and comes out as {_shown(again[name][field])}"
                    for field in changed
                    if field in _FIGURES
                ]
                if shown or same_version:
                    yield f"{what}: {'; '.join(shown) or f'the saved {series(changed)} does not come out the same'}."


def _by_name(rows: Sequence[Spec], *, whole: bool) -> dict[tuple[str, int], dict[str, Any]]:
    """Return rows under a name that says what each is about, and its place among those of that name."""
    named: dict[tuple[str, int], dict[str, Any]] = {}
    seen: Counter[str] = Counter()
    for row in rows:
        # The allowance for several tests depends on every check of a lens, so it needs the whole study.
        fields = row.model_dump(mode="json", exclude=None if whole else {"adjusted"})
        name = " / ".join(str(fields[field]) for field in _NAMING if fields.get(field) is not None)
        named[quoted(name), seen[name]] = fields
        seen[name] += 1
    return named


def _close(saved: Any, again: Any) -> bool:
    if isinstance(saved, float) and isinstance(again, float):
        return math.isclose(saved, again, rel_tol=1e-6, abs_tol=1e-9)
    if isinstance(saved, list) and isinstance(again, list):
        return len(saved) == len(again) and all(map(_close, saved, again))
    if isinstance(saved, dict) and isinstance(again, dict):
        return saved.keys() == again.keys() and all(_close(saved[key], again[key]) for key in saved)
    return bool(saved == again)


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return " to ".join(map(_shown, value))
    return "nothing" if value is None else f"{value:.7g}" if isinstance(value, float) else str(value)
