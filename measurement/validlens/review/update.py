"""A run brought up to date with what people have sent in."""

from contextlib import suppress
from pathlib import Path

from validlens.concepts import SystematizedConcept
from validlens.concepts.clauses import numbering
from validlens.errors import InputError
from validlens.study.blind_ratings import checks_for, with_ratings
from validlens.study.figures.evaluate import evaluate
from validlens.study.run import Run
from validlens.study.saved import run_folder
from validlens.study.saved.rebuild import rebuild
from validlens.study.saved.reviews import Docket
from validlens.validity.reviews import Response
from validlens.validity.shared.objections import Objection, objection_keys, objections


def with_reviews(run: Run, folder: str | Path) -> Run:
    """Return a run with the reviews, responses and sign-offs that a folder keeps, and its figures computed again.

    Clauses and objections keep the numbers that they have had in that folder. The `audit` and `quick` commands do this
    with their `--out` folder. A check of your own whose class is not loaded keeps its findings.
    """
    docket = numbered(Docket.load(Path(folder)), Path(folder), run.concept)
    reviews = docket.joined(run.reviews)
    updated = run.replace(
        reviews=reviews,
        sign_offs=tuple({each.model_dump_json(): each for each in (*run.sign_offs, *docket.sign_offs)}.values()),
        clause_keys=numbering(run.concept, (*docket.clause_keys, *run.clause_keys)),
        objection_keys=objection_keys(reviews, (*docket.objection_keys, *run.objection_keys)),
    )
    if reviews == run.reviews:
        return updated
    rebuilt = rebuild(updated)
    evidence = with_ratings(rebuilt.evidence)
    return updated.replace(
        profiles=dict(evidence.profiles),
        observations=evidence.observations,
        **dict(evaluate(evidence, checks_for(evidence, rebuilt.checks))),
    )


def respond(folder: str | Path, number: int, response: Response) -> None:
    """Record the team's response to an objection, in place of any earlier one. `with_reviews` takes it up."""
    folder = Path(folder)
    docket = numbered(Docket.load(folder), folder)
    if not 1 <= number <= len(docket.objection_keys):
        raise InputError(f"{folder} has no objection {number}. `validlens review list {folder}` shows those it has.")
    docket.replace(responses=docket.responses | {docket.objection_keys[number - 1]: response}).save(folder)


def all_objections(folder: Path) -> list[tuple[Objection, bool]]:
    """Return a folder's objections for the team's eyes: with every reviewer's words, and whether they may be quoted."""
    docket = numbered(Docket.load(folder), folder)
    run = Run.load(folder) if run_folder.holds_run(folder) or not docket.reviews else None
    reviews = docket.joined(run.reviews if run else ())
    as_reported, in_full = (
        objections(listed, run.concept if run else None, docket.clause_keys, docket.objection_keys)
        for listed in (reviews, [review.replace(may_quote=True) for review in reviews])
    )
    return [(full, not reported.withheld) for full, reported in zip(in_full, as_reported, strict=True)]


def numbered(docket: Docket, folder: Path, concept: SystematizedConcept | None = None) -> Docket:
    """Return a docket that also holds the numbers given out by the run saved in a folder.

    A run of a concept other than `concept` gives none, nor does one that cannot be read and is about to be replaced.
    """
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = run_folder.record(folder)
        earlier = SystematizedConcept.model_validate(record["concept"])
        if concept is None or concept.name == earlier.name or docket.reviews:
            reviews = docket.joined(Docket(reviews=record["reviews"]).reviews)
            return docket.replace(
                clause_keys=numbering(earlier, (*docket.clause_keys, *record["clause_keys"])),
                objection_keys=objection_keys(reviews, (*docket.objection_keys, *record["objection_keys"])),
            )
    return docket
