"""Imports the files that reviewers, raters and signers send back."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from validlens.errors import InputError
from validlens.instruments.base import Attestation
from validlens.instruments.sample import population_digest
from validlens.review.form_answers import interpret
from validlens.review.form_file import Returned, read_returned
from validlens.review.update import numbered
from validlens.spec import Spec, fingerprint
from validlens.study.run import Run
from validlens.study.saved import run_folder
from validlens.study.saved.reviews import SavedReviews, identity
from validlens.study.sign_off import SignOff
from validlens.validity.reviews import Review, latest_reviews
from validlens.validity.shared.objections import objection_keys, work_of

Outcome = Literal["added", "updated", "unchanged", "refused"]


class Receipt(Spec):
    """What became of one file.

    Attributes:
        file: Its path.
        outcome: `updated` if it takes the place of the same reviewer's earlier file.
        message: What it held, or why it was refused, in sentences that name the file.
    """

    file: Path
    outcome: Outcome
    message: str


def import_reviews(
    folder: str | Path, files: Iterable[str | Path], *, model: str | None = None, qualified: Attestation | None = None
) -> tuple[Receipt, ...]:
    """Keep filled-in forms in a folder, where `with_reviews` finds them. A bad file is refused and the rest go in.

    Args:
        folder: A saved run, or the folder in which a concept's first run will be saved.
        files: Downloads and spreadsheets, or folders of them.
        model: The AI model that filled them in, if one did. They are then shown as model-made.
        qualified: Who checked these raters against the concept. Without it their ratings cannot support.
    """
    folder = Path(folder)
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give the run's folder first, and then the reviewers' files.")
    with run_folder.changing(folder):
        return _import(folder, files, model, qualified)


def _import(
    folder: Path, files: Iterable[str | Path], model: str | None, qualified: Attestation | None
) -> tuple[Receipt, ...]:
    run = Run.load(folder) if run_folder.holds_run(folder) else None
    sent_in = numbered(SavedReviews.load(folder), folder)
    receipts = []
    for path in _files(files):
        outcome: Outcome
        try:
            returned = read_returned(path)
            _check_subject(returned, run)
            said = interpret(returned)
            if isinstance(said, SignOff):
                sent_in, outcome, message = _add_sign_off(sent_in, said, run, path.name, model)
            else:
                said = _attributed(sent_in, said, returned, model).replace(
                    qualified=qualified if said.ratings else None
                )
                sent_in, outcome, message = _add_review(sent_in, said, returned, run)
        except InputError as error:
            outcome, message = "refused", str(error)
        receipts.append(Receipt(file=path, outcome=outcome, message=message))
    if any(receipt.outcome in ("added", "updated") for receipt in receipts):
        sent_in.save(folder)
    return tuple(receipts)


def _files(paths: Iterable[str | Path]) -> Iterator[Path]:
    for path in map(Path, paths):
        if not path.is_dir():
            yield path
            continue
        # A folder of returns often holds the pages too, and a spreadsheet program's lock files.
        files = (file for file in sorted(path.iterdir()) if file.is_file() and file.suffix.lower() != ".html")
        found = [file for file in files if not file.name.startswith((".", "~$"))]
        if not found:
            raise InputError(f"{path} holds no files from reviewers.")
        yield from found


def _check_subject(returned: Returned, run: Run | None) -> None:
    """Refuse a form of another audit. A renamed concept is still recognized by its items."""
    header = returned.header
    if run is None or header.concept == run.concept.name:
        return
    if header.population != population_digest(run.items.ids[run.items.having("population")]):
        raise InputError(
            f"{returned.name} is about {header.concept!r}, and this run is about {run.concept.name!r}. "
            "Import it into the folder of its own run."
        )


def _add_review(
    sent_in: SavedReviews, review: Review, returned: Returned, run: Run | None
) -> tuple[SavedReviews, Outcome, str]:
    same = next((each for each in sent_in.reviews if identity(each) == identity(review)), None)
    if same is not None:
        review = review.replace(qualified=review.qualified or same.qualified)
        replaced = all(same is not each for each in latest_reviews(sent_in.reviews))
        restored = replaced and review.made is not None and same.made is not None and review.made > same.made
        if not restored and review.qualified == same.qualified:
            return sent_in, "unchanged", f"{returned.name} was imported before."
    if same is not None and not restored:
        reviews = [review if each is same else each for each in sent_in.reviews]
    else:
        reviews = [*(each for each in sent_in.reviews if each is not same), review]
    earlier = any(each.copy_id == review.copy_id for each in sent_in.reviews)
    message = f"{returned.name}: {review.source} {work_of(review)}."
    if earlier and any(each is review for each in latest_reviews(reviews)):
        message += " It takes the place of their earlier file."
    if review not in latest_reviews(reviews):
        message += " Their later file, imported before, is the one that counts."
    if run is not None and not review.is_of(run.concept):
        message += f" It reviews an earlier wording (version {review.version}), and is marked so."
    updated = sent_in.replace(
        reviews=reviews,
        clause_keys=tuple(dict.fromkeys([*sent_in.clause_keys, *returned.header.clause_keys])),
        objection_keys=objection_keys(reviews, sent_in.objection_keys),
    )
    return updated, "updated" if earlier else "added", message


def _attributed(sent_in: SavedReviews, review: Review, returned: Returned, model: str | None) -> Review:
    """Return a review with its copy's id. A copy that was once imported as a model's can never become a person's."""
    copy = _copy_id(sent_in, review, returned)
    model = model or next((each.by for each in sent_in.reviews if each.copy_id == copy and each.kind == "model"), None)
    return review.replace(copy_id=copy, by=model, kind="model") if model else review.replace(copy_id=copy)


def _copy_id(sent_in: SavedReviews, review: Review, returned: Returned) -> str:
    """Return what the versions of one reviewer's form have in common.

    A page has the browser's token. A spreadsheet has only the name in it, or without one its own answers.
    """
    name = review.by and review.by.casefold()
    questions = [
        returned.header.model_dump(mode="json", exclude={"audit", "rater", "round", "run_made"}),
        sorted(returned.answers),
    ]
    copy = fingerprint(questions, returned.token or name or identity(review))[:20]
    # A name added later is the same reviewer. Another name is another person at the same computer.
    names = [each.source.casefold() for each in sent_in.reviews if each.copy_id == copy and each.is_named_person]
    taken = any(other != name for other in names)
    known = any(identity(each) == identity(review.replace(copy_id=copy)) for each in sent_in.reviews)
    return fingerprint(copy, name)[:20] if taken and not known else copy


def _add_sign_off(
    sent_in: SavedReviews, sign_off: SignOff, run: Run | None, name: str, model: str | None
) -> tuple[SavedReviews, Outcome, str]:
    if model:
        raise InputError(f"{name} is a sign-off, which only a person can make.")
    if run is None:
        raise InputError(f"{name} is a sign-off, and this folder holds no run. Give the folder of the signed run.")
    if sign_off in sent_in.sign_offs:
        return sent_in, "unchanged", f"{name} was imported before."
    return sent_in.replace(sign_offs=(*sent_in.sign_offs, sign_off)), "added", f"{name}: signed by {sign_off.by}."
