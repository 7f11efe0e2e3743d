"""Imports the files that reviewers, raters and signers send back.

Each file is added to the folder's log as one person's word at one moment. `merging` works out what stands.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from validlens.errors import InputError, option
from validlens.instruments.base import Attestation
from validlens.review.answer_key import answer_keys
from validlens.review.batch import Batch
from validlens.review.kept_files import log_of, save_log
from validlens.review.receipts import Receipt
from validlens.review.update import numbered
from validlens.study.rounds.kept import record_for
from validlens.study.run import Run
from validlens.study.saved import run_folder
from validlens.study.saved.reviews import SavedReviews
from validlens.tables.cells import tidy


def import_reviews(
    folder: str | Path,
    files: Iterable[str | Path],
    *,
    model: str | None = None,
    qualified: Attestation | None = None,
    person: str | None = None,
    order: Literal["later", "earlier"] | None = None,
    same_audit: bool = False,
) -> tuple[Receipt, ...]:
    """Keep filled-in forms in a folder, where `with_reviews` finds them. A bad file is refused and the rest go in.

    A file is also refused, with a question, if it is unclear whose it is, which of two is later, or whether it belongs
    to this audit. The last three arguments answer those.

    Args:
        folder: A saved run, or the folder in which a concept's first run will be saved.
        files: Downloads and spreadsheets, or folders of them.
        model: The AI model that filled them in, if one did. They are then shown as model-made.
        qualified: Who checked these raters against the concept. Without it their ratings cannot support. It does not
            cover a rater who has taken an answer key and not passed: see `amend_reviewer`.
        person: Whose they are (`--from`): someone known, by any name that they have had, or else someone new.
        order: Whether they are `later` or `earlier` than all that their makers have sent before.
        same_audit: They are from an earlier stage of this audit, though made from another run.

    Example:
        >>> import validlens as vl
        >>> run.save("reviewed")
        >>> page = vl.export_review(run, "to-send", ratings=0, spot_checks=0).pages["concept"]
        >>> vl.import_reviews("reviewed", [page.with_suffix(".xlsx")])[0].message
        'concept.xlsx holds no answers. Ask whether it was saved after it was filled in.'
    """
    folder, given = Path(folder), [Path(file) for file in files]
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give the run's folder first, and then the reviewers' files.")
    if order not in (None, "later", "earlier"):
        raise InputError(f"The order is {order!r}. Give 'later' or 'earlier'.")
    if person is not None and (not tidy(person) or any(path.is_dir() for path in given)):
        raise InputError(f"{option('person', flag='from')} takes a name, and that person's files rather than a folder.")
    paths = list(_files(given))
    with run_folder.changing(folder):
        run = Run.load(folder) if run_folder.holds_run(folder) else None
        sent_in = numbered(SavedReviews.load(folder), folder)
        log = log_of(sent_in)
        batch = Batch(
            run,
            record_for(run, folder) if run else None,
            answer_keys(folder),
            log,
            model=model,
            qualified=qualified,
            person=person,
            order=order,
            same_audit=same_audit,
        )
        for path in paths:
            batch.read(path, named=path in given)
        if accepted := batch.accept():
            clauses = [key for each in accepted for key in batch.clause_keys[each.id]]
            sent_in = sent_in.replace(clause_keys=tuple(dict.fromkeys([*sent_in.clause_keys, *clauses])))
            save_log(folder, sent_in, [*log, *accepted])
    return batch.receipts_for(paths)


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
        elif found := list(_within(path)):
            yield from found
        else:
            raise InputError(f"{path} holds no files from reviewers.")


def _within(folder: Path) -> Iterator[Path]:
    """Yield the files at any depth, less the pages themselves, saved runs, and what other programs leave about."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$")) or path.name.lower() in ("__macosx", "thumbs.db", "desktop.ini"):
            continue
        if path.is_dir() and not path.is_symlink() and not run_folder.holds_run(path):
            yield from _within(path)
        elif path.is_file() and path.suffix.lower() != ".html":
            yield path
