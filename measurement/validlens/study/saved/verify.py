"""Recomputes a saved run's figures from its observations, and says what was altered."""

import math
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from validlens.errors import InputError
from validlens.instruments.sample import Sample
from validlens.spec import Spec
from validlens.study.blind_ratings import REVIEWERS
from validlens.study.figures.evaluate import Figures, tables_of
from validlens.study.figures.substance import ABOUT, substance
from validlens.study.rounds.figures import figures_of, with_labels
from validlens.study.run import Run
from validlens.study.saved import run_folder
from validlens.study.saved.rebuild import Rebuilt, rebuild
from validlens.study.saved.reviews import FILE, SavedReviews, has_lost_reviews
from validlens.study.sign_off import Signature
from validlens.study.software import software
from validlens.validity.core.evidence import Evidence
from validlens.wording import quoted, series


class Verification(Spec):
    """What `verify` found. Each entry is a sentence.

    Attributes:
        alterations: Files that differ from the manifest, answers that no imported file gave, and figures that the
            software which made the run does not get from its observations.
        differences: Figures of an intact run that the installed software, being another version, computes differently.
        unchecked: What could not be computed again, and why.
        notes: Whatever else bears on the result.
        recomputed: How many measurements, differences, ranks, counts and findings were computed again.
        fingerprint: The run's fingerprint as its files now stand. None if they cannot be read.
        signatures: Each sign-off, and whether it holds for the files as they now stand.
        stale: Whether the folder's report lacks reviews, responses or sign-offs that the folder keeps, or a save was
            cut off and cannot be finished.
    """

    alterations: tuple[str, ...]
    differences: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    recomputed: int = 0
    fingerprint: str | None = None
    signatures: tuple[Signature, ...] = ()
    stale: bool = False

    @property
    def intact(self) -> bool:
        """Whether nothing was found altered or stale. See `unchecked` for what that does not cover."""
        return not self.alterations and not self.stale


def verify(folder: str | Path) -> Verification:
    """Check a saved run's files against their digests, and its figures against its observations.

    It runs no model and imports nothing. Your own checks and aggregations are computed again if their classes are
    already loaded, and are listed as unchecked if not. It changes nothing, except to finish a save that was cut off.

    Example:
        >>> run.save("checked")
        >>> verify("checked").intact
        True
    """
    folder = Path(folder)
    with run_folder.reading(folder):
        return _verify(folder)


def _verify(folder: Path) -> Verification:
    if os.access(folder, os.W_OK):
        run_folder.finish(folder)
    alterations = [f"{name} has changed or gone since the run was saved." for name in run_folder.altered(folder)]
    try:
        fields, items, observations = run_folder.read_unchecked(folder)
        run = Run(**fields, items=items, observations=observations)
        result = Verification(alterations=alterations, fingerprint=run.fingerprint, signatures=run.signatures)
    except Exception as error:  # An altered file can break its parser in any way.
        broken = f"The run's files can no longer be read as a run ({type(error).__name__})."
        return Verification(alterations=(*alterations, broken), unchecked=("No figure could be computed again.",))
    notes, stale = list(_notes(run, folder)), run_folder.is_half_saved(folder)
    try:
        sent_in = SavedReviews.load(folder)
        if edits := list(sent_in.edits()):
            result = result.replace(alterations=[*alterations, *edits])
            notes.append(f"Restore {FILE}, or move it away and import the reviewers' files again.")
        elif not sent_in.is_shown_in(run):
            stale = stale or any(folder.glob("report.*"))
            differing = series(sent_in.unlike(run)) or "the order of the reviews or the sign-offs"
            notes.append(
                f"The folder keeps reviews, responses or sign-offs that this run does not show. {FILE} and the run "
                f"differ in: {differing}. `validlens review list` brings it up to date."
            )
    except InputError as error:
        notes.append(str(error))
    return _with_figures_checked(result.replace(notes=notes, stale=stale), run)


def _with_figures_checked(result: Verification, run: Run) -> Verification:
    try:
        rebuilt = rebuild(run)
    except InputError as error:
        return result.replace(unchecked=[f"No figure could be computed again. {error}"])
    alterations = list(result.alterations)
    try:
        alterations += _inconsistencies(run, rebuilt)
        figures = figures_of(rebuilt.evidence, rebuilt.checks, run.rounds, run.series)
    except Exception as error:
        broken = f"The saved observations no longer give any figures ({type(error).__name__}: {error})."
        if _other_software(run):
            return result.replace(alterations=alterations, unchecked=[broken])
        return result.replace(alterations=[*alterations, broken])
    differences = list(_differences(run, figures, whole=not rebuilt.kept))
    if alterations or not _other_software(run):
        alterations, differences = alterations + differences, []
    kept = Counter(finding.check for finding in run.findings if finding.check in rebuilt.kept)
    return result.replace(
        alterations=alterations,
        differences=differences,
        unchecked=[
            f"Your own check {name} is not loaded, so its findings ({kept[name]}) were not computed again. "
            "Name the study file with --study."
            for name in rebuilt.kept
        ],
        recomputed=sum(len(rows) for rows in tables_of(figures).values()) - kept.total(),
    )


def _other_software(run: Run) -> list[str]:
    """Return each program, with its version, that computed a run and is not the one installed."""
    return [
        f"{name} {run.software[name]}"
        for name in ("validlens", "numpy", "scipy")
        if name in run.software and run.software[name] != software()[name]
    ]


def _notes(run: Run, folder: Path) -> Iterator[str]:
    if others := _other_software(run):
        yield f"The run was made with {series(others)}, and other versions checked it."
    if has_lost_reviews(folder, run):
        yield (
            f"The run has reviews or sign-offs that were imported, and the folder has no {FILE}. Restore it, or import "
            "their files again: the next audit into this folder would leave them out."
        )
    if strays := sorted({file.name for file in folder.glob("report.*")} - run_folder.listed(folder).keys()):
        yield f"Nothing here vouches for {series(strays)}, which the run was not saved with."


def _inconsistencies(run: Run, rebuilt: Rebuilt) -> Iterator[str]:
    """Compare what a run holds twice: once for the report to show, and once to compute from."""
    evidence = rebuilt.evidence
    if evidence.plan.concept != run.concept or evidence.plan.indicators != run.procedure.indicators:
        yield "The definition or the questions that the report shows are not those that the study declared."
    if type(run.context).model_validate(run.declaration["context"]) != run.context:
        yield "The context that the report shows is not the one that the study declared."
    labelled = with_labels(evidence, run.rounds)
    if run.rounds and _sample_of(evidence) != _sample_of(labelled):
        yield "The chances of being labelled are not those that follow from the record of the rounds."
    saved, again = (each.observations.only(REVIEWERS).frame for each in (evidence, labelled))
    if run_folder.content_digest(saved) != run_folder.content_digest(again):
        yield "The reviewers' ratings among the observations are not those in their reviews."


def _sample_of(evidence: Evidence) -> Sample | None:
    return evidence.profiles[REVIEWERS].provenance.sample if REVIEWERS in evidence.profiles else None


def _differences(run: Run, figures: Figures, *, whole: bool) -> Iterator[str]:
    for table, recomputed in tables_of(figures).items():
        saved, again = (_by_name(rows, whole=whole) for rows in (getattr(run, table), recomputed))
        for name in dict.fromkeys([*saved, *again]):
            what = f"In the {table}, {name[0]}"
            if name not in again:
                yield f"{what} is saved, but does not follow from the observations."
            elif name not in saved:
                yield f"{what} follows from the observations, but is missing."
            elif changes := list(_changes(saved[name], again[name])):
                yield f"{what}: {'; '.join(changes)}."


def _changes(saved: dict[str, Any], again: dict[str, Any]) -> Iterator[str]:
    for field in saved | again:
        if not _close(saved.get(field), again.get(field)):
            yield f"{field} is saved as {_shown(saved.get(field))} and comes out as {_shown(again.get(field))}"


def _by_name(rows: Sequence[Spec], *, whole: bool) -> dict[tuple[str, int], dict[str, Any]]:
    """Return rows under a name that says what each is about, and its place among those of that name."""
    named: dict[tuple[str, int], dict[str, Any]] = {}
    seen: Counter[str] = Counter()
    for row in rows:
        fields = substance(row)
        if not whole:  # The allowance for several tests depends on every check of a lens.
            fields.pop("adjusted", None)
        name = " / ".join(str(fields[field]) for field in ABOUT if field in fields)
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
    return "nothing" if value is None else f"{round(value, 12):z.7g}" if isinstance(value, float) else str(value)
