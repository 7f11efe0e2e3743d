"""Takes an import back, or changes someone's name or consent at their request."""

from pathlib import Path

from validlens.errors import InputError, suggest
from validlens.review.kept_files import after, log_of, next_batch, save_log
from validlens.review.people import attributed, known_names
from validlens.review.update import numbered
from validlens.spec import fingerprint
from validlens.study.saved import run_folder
from validlens.study.saved.reviews import SavedReviews
from validlens.study.saved.submissions import Submission
from validlens.tables.cells import tidy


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


def amend_reviewer(folder: str | Path, name: str, *, call: str | None = None, withdraw_consent: bool = False) -> None:
    r"""Change a reviewer's or rater's name, or stop quoting them, without a new file. `with_reviews` takes it up.

    Args:
        folder: The folder into which their files were imported.
        name: Any name that they have had.
        call: A corrected name or a pseudonym. If it is someone else's, the two become one person.
        withdraw_consent: Leaves all their words out of later reports.

    Example:
        >>> import validlens as vl
        >>> from pathlib import Path
        >>> run.save("amended")
        >>> (indicator,) = run.procedure.indicators
        >>> _ = Path("ann.csv").write_text(f"id,{indicator}\n{run.items.ids[0]},yes\n")
        >>> _ = vl.import_reviews("amended", ["ann.csv"])
        >>> vl.amend_reviewer("amended", "ann", call="Kestrel")
        >>> vl.with_reviews(run, "amended").reviewers[-1].by
        'Kestrel'
    """
    folder, call = Path(folder), tidy(call or "") or None
    if not (call or withdraw_consent):
        raise InputError("Say what to change: the name (--call NAME), or the consent (--withdraw-consent).")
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
            received=now,
            made=now,
            placed=now,
        )
        if (amendment := attributed(amendment, name, log)).called:
            raise InputError(f"{folder} has nothing from {name!r}. {suggest(name, known_names(log))}")
        save_log(folder, sent_in, [*log, amendment])


def _nothing_to_undo(folder: Path) -> InputError:
    return InputError(f"{folder} has no import to take back. Those made with validlens 0.1 cannot be.")
