"""A run brought up to date with what people have sent in."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from validlens.concepts import SystematizedConcept
from validlens.concepts.clauses import numbered_keys
from validlens.errors import InputError
from validlens.reports.rendering import texts
from validlens.review.kept_files import current
from validlens.review.people import present_names
from validlens.study.fingerprints import audit_id, audit_id_in_0_1, restated
from validlens.study.rounds.figures import figures_of, with_labels
from validlens.study.rounds.kept import record_for
from validlens.study.run import Run
from validlens.study.saved import run_folder
from validlens.study.saved.rebuild import rebuild
from validlens.study.saved.reviews import SavedReviews
from validlens.study.software import software
from validlens.validity.reviews import Response
from validlens.validity.shared.objections import Objection, objection_keys, objections
from validlens.validity.shared.remarks import Remark, remarks


def with_reviews(run: Run, folder: str | Path) -> Run:
    """Return a run with the reviews, responses, sign-offs and rounds that a folder keeps, and its figures up to date.

    Clauses and objections keep the numbers that they have had in that folder. The `audit` and `quick` commands do this
    with their `--out` folder. A check of your own whose class is not loaded keeps its findings.
    """
    sent_in = numbered(SavedReviews.load(Path(folder)), Path(folder), run.concept)
    reviews = sent_in.joined(run.reviews)
    rounds = record_for(run.replace(reviews=reviews), Path(folder))
    updated = run.replace(
        reviews=reviews,
        rounds=rounds.replace(renamed=present_names(current(sent_in.submissions))) if rounds else run.rounds,
        sign_offs=sent_in.joined_sign_offs(run.sign_offs),
        clause_keys=numbered_keys(run.concept, (*sent_in.clause_keys, *run.clause_keys)),
        objection_keys=objection_keys(reviews, _continued(sent_in, run.objection_keys)),
        earlier_parts=run.earlier_parts | _earlier_parts(run, Path(folder)),
        audit_ids=tuple(dict.fromkeys([*_earlier_ids(Path(folder)), *run.audit_ids, audit_id(run)])),
    )
    if reviews == run.reviews and (updated.rounds == run.rounds or not reviews):
        return updated
    return recomputed(updated)


def recomputed(run: Run) -> Run:
    """Return a run with the figures that follow from its present reviews and rounds."""
    rebuilt = rebuild(run)
    evidence = with_labels(rebuilt.evidence, run.rounds)
    return run.replace(
        software=software(),
        profiles=dict(evidence.profiles),
        observations=evidence.observations,
        **dict(figures_of(evidence, rebuilt.checks, run.rounds, run.series)),
    )


def save_with_reports(run: Run, folder: Path) -> Run:
    """Add a folder's reviews to a run, save it there with its reports, and return it. No import can come in between."""
    with run_folder.changing(folder):
        run = with_reviews(run, folder)
        run.save(folder, beside=texts(run))
    return run


def is_behind(folder: Path) -> bool:
    """Finish any save that was cut off, and return whether the folder keeps reviews that its run has not taken up."""
    run_folder.finish(folder)
    sent_in = SavedReviews.load(folder)
    return sent_in != SavedReviews() and run_folder.holds_run(folder) and not sent_in.is_shown_in(Run.load(folder))


def respond(folder: str | Path, number: int, response: Response) -> None:
    """Record the team's response to an objection, in place of any earlier one. `update_run` takes it up."""
    folder = Path(folder)
    with run_folder.changing(folder):
        sent_in = numbered(SavedReviews.load(folder), folder)
        if number not in [objection.number for objection, _ in all_objections(folder)]:
            raise InputError(
                f"{folder} has no objection {number}. `validlens review list {folder}` shows those it has."
            )
        sent_in.replace(responses=sent_in.responses | {sent_in.objection_keys[number - 1]: response}).save(folder)


def all_objections(folder: Path) -> list[tuple[Objection, bool]]:
    """Return a folder's objections for the team's eyes: with every reviewer's words, and whether they may be quoted."""
    sent_in = numbered(SavedReviews.load(folder), folder)
    run = Run.load(folder) if run_folder.holds_run(folder) or not sent_in.reviews else None
    reviews = sent_in.joined(run.reviews if run else ())
    as_reported, in_full = (
        objections(listed, run.concept if run else None, sent_in.clause_keys, sent_in.objection_keys)
        for listed in (reviews, [review.replace(may_quote=True) for review in reviews])
    )
    return [(full, not reported.withheld) for full, reported in zip(in_full, as_reported, strict=True)]


def all_remarks(folder: Path) -> list[Remark]:
    """Return all else that a folder's reviewers have said."""
    sent_in = numbered(SavedReviews.load(folder), folder)
    declared = Run.load(folder).reviews if run_folder.holds_run(folder) else ()
    return remarks(sent_in.joined(declared), sent_in.clause_keys)


def numbered(sent_in: SavedReviews, folder: Path, concept: SystematizedConcept | None = None) -> SavedReviews:
    """Add the clause and objection numbers of a folder's saved run to its reviews, so that no number is reused.

    A run of a concept other than `concept` gives none, nor does one that cannot be read and is about to be replaced.
    """
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = run_folder.record(folder)
        earlier = SystematizedConcept.model_validate(record["concept"])
        if concept is None or concept.name == earlier.name or sent_in.reviews:
            reviews = sent_in.joined(SavedReviews(reviews=record["reviews"]).reviews)
            return sent_in.replace(
                clause_keys=numbered_keys(earlier, (*sent_in.clause_keys, *record["clause_keys"])),
                objection_keys=objection_keys(reviews, _continued(sent_in, record["objection_keys"])),
            )
    return sent_in


def _continued(sent_in: SavedReviews, keys: Sequence[str]) -> tuple[str, ...]:
    """Return a folder's objection keys, then a run's for later numbers. The run may hold a reworded one's old key."""
    return (*sent_in.objection_keys, *keys[len(sent_in.objection_keys) :])


def _earlier_ids(folder: Path) -> list[str]:
    """Return the ids of the runs that a folder has held. One that cannot be read is about to be replaced."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError, InputError):
        if ids := run_folder.record(folder).get("audit_ids"):
            return list(ids)
        earlier = Run.load(folder)
        return [audit_id_in_0_1(earlier), audit_id(earlier)]
    return []


def _earlier_parts(run: Run, folder: Path) -> dict[str, dict[str, str]]:
    """Return what keeps sign-offs valid that were made of a run of validlens 0.1 in this folder."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        record = run_folder.record(folder)
        if record.get("defaults") is None and run.defaults is not None:
            return restated(Run.load(folder), run.defaults)
        return dict(record["earlier_parts"])
    return {}
