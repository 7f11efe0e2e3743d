"""Takes an import back, or changes what is recorded of one person."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from validlens.errors import InputError, counted, option, suggest
from validlens.instruments.base import Attestation
from validlens.review.kept_files import after, current, log_of, marker, next_batch, save_log
from validlens.review.merging import reviews_of
from validlens.review.people import Person, attributed, known_names, maker_of, people
from validlens.review.update import numbered
from validlens.spec import fingerprint
from validlens.study.saved import run_folder
from validlens.study.saved.reviews import SavedReviews
from validlens.study.saved.submissions import Submission
from validlens.tables.cells import tidy
from validlens.wording import series


def undo_import(folder: str | Path) -> tuple[str, ...]:
    r"""Take back a folder's latest import or amendment, and return the names of its files. `with_reviews` takes it up.

    Call it again for the one before. Objections that go keep their numbers and responses, should they come back.

    Raises:
        InputError: If there is none. Imports made with validlens 0.1 cannot be taken back.

    Example:
        >>> import validlens as vl
        >>> from pathlib import Path
        >>> run.save("undone")
        >>> (indicator,) = run.procedure.indicators
        >>> _ = Path("ann.csv").write_text(f"id,{indicator}\n{run.items.ids[0]},yes\n")
        >>> _ = vl.import_reviews("undone", ["ann.csv"])
        >>> vl.undo_import("undone")
        ('ann.csv',)
    """
    folder = Path(folder)
    if not SavedReviews.load(folder).submissions:  # Asked before locking, which would make the folder.
        raise _nothing_to_undo(folder)
    with run_folder.changing(folder):
        sent_in = numbered(SavedReviews.load(folder), folder)
        if not (last := max((each.batch for each in sent_in.submissions), default=0)):
            raise _nothing_to_undo(folder)
        save_log(folder, sent_in, [each for each in sent_in.submissions if each.batch != last])
    return tuple(each.file for each in sent_in.submissions if each.batch == last)


def amend_reviewer(
    folder: str | Path,
    name: str,
    *,
    call: str | None = None,
    withdraw_consent: bool = False,
    qualified: Attestation | None = None,
    set_aside: bool = False,
) -> str:
    r"""Change what is recorded of a reviewer or rater, and return what that changed. `with_reviews` takes it up.

    Args:
        folder: The folder into which their files were imported.
        name: Any name that they have had.
        call: A corrected name or a pseudonym. If it is someone else's, the two become one person.
        withdraw_consent: Leaves all their words out of later reports.
        qualified: Vouches for this rater, even if they have not passed the answer key.
        set_aside: Leaves out the ratings of a rater who has not passed it, so that `label` hands their items out again.

    Example:
        >>> import validlens as vl
        >>> from pathlib import Path
        >>> run.save("amended")
        >>> (indicator,) = run.procedure.indicators
        >>> _ = Path("ann.csv").write_text(f"id,{indicator}\n{run.items.ids[0]},yes\n")
        >>> _ = vl.import_reviews("amended", ["ann.csv"])
        >>> vl.amend_reviewer("amended", "ann", call="Kestrel")
        'Reports now say Kestrel for ann.'
        >>> vl.with_reviews(run, "amended").reviewers[-1].by
        'Kestrel'
    """
    folder, call = Path(folder), tidy(call or "") or None
    if not (call or withdraw_consent or qualified or set_aside):
        raise InputError(
            f"Say what to change: {option('call')}, {option('withdraw_consent')}, {option('qualified')} or "
            f"{option('set_aside')}."
        )
    if qualified and set_aside:
        raise InputError(f"Give {option('qualified')} or {option('set_aside')}, not both.")
    with run_folder.changing(folder):
        sent_in = numbered(SavedReviews.load(folder), folder)
        log = log_of(sent_in)
        now = after(log)
        amendment = Submission(
            id=fingerprint(name, now.isoformat())[:20],
            file=f"the amendment for {name}",
            batch=next_batch(log),
            form="amendment",
            name=call,
            consent=False if withdraw_consent else None,
            qualified=qualified,
            set_aside=set_aside,
            received=now,
            made=now,
            placed=now,
        )
        if (amendment := attributed(amendment, name, log)).called:
            raise InputError(f"{folder} has nothing from {name!r}. {suggest(name, known_names(log))}")
        person = maker_of(amendment, current([*log, amendment]))
        changes = [*_renaming(person, current(log)), *_standing(folder, person, amendment)]
        save_log(folder, sent_in, [*log, amendment])
    return " ".join(changes) or f"{person.name} has that name already."


def _renaming(person: Person, log: Sequence[Submission]) -> Iterator[str]:
    before = [each for each in people(log) if person.has(each.files[0])]
    if former := [each.name for each in before if each.name and each.name != person.name]:
        yield f"Reports now say {person.name} for {series(former)}."
    if len(before) > 1:
        yield (
            "They are now one person, and where both answered a question only the later answer counts. "
            "`validlens review undo` parts them again."
        )


def _standing(folder: Path, person: Person, amendment: Submission) -> Iterator[str]:
    """Say what an amendment does to a person's words and ratings, or refuse one that cannot apply to them."""
    if amendment.consent is False:
        yield f"{person.name} is no longer quoted."
    rated = [each.reviews[-1] for each in reviews_of(person) if each.reviews[-1].ratings or each.reviews[-1].keyed]
    if amendment.qualified:
        if not rated:
            raise InputError(f"{person.name} has rated nothing, and {option('qualified')} is for raters.")
        yield f"{person.name} now counts as checked, by {amendment.qualified.by}."
    if amendment.set_aside:
        marked = marker(folder)
        failed = [review for review in rated if (result := marked(review)) and not result.passed]
        if not failed:
            raise InputError(
                f"{person.name} has not failed an answer key. Only such a rater can be set aside, since choosing "
                "raters by their other answers would bias the result."
            )
        count = counted(len({rating.item for review in failed for rating in review.ratings}), "text")
        yield f"The ratings that {person.name} gave {count} are left out."


def _nothing_to_undo(folder: Path) -> InputError:
    return InputError(f"{folder} has no import to take back. Those made with validlens 0.1 cannot be.")
