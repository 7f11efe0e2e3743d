"""Imports the files that reviewers, raters and signers send back, and takes an import back.

Each file is added to the folder's log as one person's word at one moment. `merging` works out what stands.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Literal

from validlens.errors import InputError, counted, suggest
from validlens.instruments.base import Attestation
from validlens.review.belonging import check_audit, check_sign_off
from validlens.review.form_answers import BlankFormError, interpret
from validlens.review.form_file import NotAFormError, Returned, read_returned
from validlens.review.kept_files import current, log_of, with_log
from validlens.review.merging import disputes
from validlens.review.people import attributed, doubt, known_names, people
from validlens.review.plain_ratings import read_plain
from validlens.review.receipts import Receipt, receipt_for
from validlens.review.statements import in_order, time_key
from validlens.review.update import numbered
from validlens.spec import fingerprint
from validlens.study.rounds.record import Rounds
from validlens.study.run import Run
from validlens.study.saved import run_folder
from validlens.study.saved.reviews import SavedReviews, identity
from validlens.study.saved.submissions import Submission
from validlens.study.sign_off import SignOff
from validlens.tables.cells import fold, tidy
from validlens.validity.reviews import Review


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
        qualified: Who checked these raters against the concept. Without it their ratings cannot support.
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
        raise InputError("--from takes a name, and that person's files rather than a folder.")
    paths = list(_files(given))
    with run_folder.changing(folder):
        run = Run.load(folder) if run_folder.holds_run(folder) else None
        sent_in = numbered(SavedReviews.load(folder), folder)
        log = log_of(sent_in)
        batch = _Batch(
            run,
            Rounds.load(folder),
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
            with_log(sent_in, [*log, *accepted]).save(folder)
    return batch.receipts_for(paths)


def undo_import(folder: str | Path) -> tuple[str, ...]:
    """Take back a folder's latest import or amendment, and return the names of its files. `with_reviews` takes it up.

    Call it again for the one before. Objections that go keep their numbers and responses, should they come back.

    Raises:
        InputError: If there is none. Imports made with validlens 0.1 cannot be taken back.
    """
    folder = Path(folder)
    if not SavedReviews.load(folder).submissions:  # Asked before locking, which would make the folder.
        raise _nothing_to_undo(folder)
    with run_folder.changing(folder):
        sent_in = numbered(SavedReviews.load(folder), folder)
        if not (last := max((each.batch for each in sent_in.submissions), default=0)):
            raise _nothing_to_undo(folder)
        with_log(sent_in, [each for each in sent_in.submissions if each.batch != last]).save(folder)
    return tuple(each.file for each in sent_in.submissions if each.batch == last)


def amend_reviewer(folder: str | Path, name: str, *, call: str | None = None, withdraw_consent: bool = False) -> None:
    """Change a reviewer's or rater's name, or stop quoting them, without a new file. `with_reviews` takes it up.

    Args:
        folder: The folder into which their files were imported.
        name: Any name that they have had.
        call: A corrected name or a pseudonym. If it is someone else's, the two become one person.
        withdraw_consent: Leaves all their words out of later reports.
    """
    folder, call = Path(folder), tidy(call or "") or None
    if not (call or withdraw_consent):
        raise InputError("Say what to change: the name (--call NAME), or the consent (--withdraw-consent).")
    with run_folder.changing(folder):
        sent_in = numbered(SavedReviews.load(folder), folder)
        log = log_of(sent_in)
        now = _after(log)
        amendment = Submission(
            id=fingerprint(name, now.isoformat())[:20],
            file=f"the amendment for {name}",
            batch=_next_batch(log),
            form="amendment",
            name=call,
            consent=False if withdraw_consent else None,
            received=now,
            made=now,
            placed=now,
        )
        if (amendment := attributed(amendment, name, log)).called:
            raise InputError(f"{folder} has nothing from {name!r}. {suggest(name, known_names(log))}")
        with_log(sent_in, [*log, amendment]).save(folder)


class _Batch:
    """The files of one import, on their way into the log."""

    def __init__(
        self,
        run: Run | None,
        rounds: Rounds | None,
        log: Sequence[Submission],
        *,
        model: str | None,
        qualified: Attestation | None,
        person: str | None,
        order: str | None,
        same_audit: bool,
    ) -> None:
        self.run, self.known, self.number, self.now = run, current(log), _next_batch(log), datetime.now(UTC)
        self.model, self.qualified, self.person, self.same_audit = model, qualified, person, same_audit
        earliest = min((time for each in log for time in (each.moment, *each.times.values())), default=self.now)
        self.placed = {"later": _after(log), "earlier": earliest - timedelta(seconds=1)}.get(order or "")
        self.shares: dict[str, set[str]] = {}
        for share in (share for each in rounds.rounds for shares in each.handed for share in shares) if rounds else ():
            self.shares.setdefault(share.rater, set()).update(share.items)
        self.arriving: dict[str, tuple[Path, Submission]] = {}
        self.clause_keys: dict[str, tuple[str, ...]] = {}
        self._receipts: dict[Path, Receipt] = {}
        self._copies: dict[Path, Path] = {}
        self._blank: list[Path] = []

    def read(self, path: Path, *, named: bool) -> None:
        """Read one file. A blank form is no fault if it was only found in a folder, and not `named`."""
        try:
            returned = self._returned(path)
            new = self._as_told(self._submission(returned))
        except InputError as error:
            self._refuse(path, str(error))
            if isinstance(error, BlankFormError) and not named:
                self._blank.append(path)
            return
        if new.id in self.arriving:
            self._copies[path] = self.arriving[new.id][0]
        elif any(new.replace(file=each.file, batch=each.batch, received=each.received) == each for each in self.known):
            self._receipts[path] = Receipt(file=path, outcome="unchanged", message=f"{path.name} was imported before.")
        else:
            self.arriving[new.id], self.clause_keys[new.id] = (path, new), returned.header.clause_keys

    def accept(self) -> list[Submission]:
        """Refuse the files that raise a question, and return the others."""
        fresh = in_order(new for _, new in self.arriving.values())
        accepted: list[Submission] = []
        for new in fresh:
            if question := doubt(new, current([*self.known, *accepted]), fresh):
                self._refuse(self.arriving[new.id][0], question)
            else:
                accepted.append(new)
        while questions := self._which_is_later(accepted):
            for id_, question in questions.items():
                self._refuse(self.arriving[id_][0], question)
            accepted = [each for each in accepted if each.id not in questions]
        for place, new in enumerate(accepted):
            path = self.arriving[new.id][0]
            receipt = receipt_for(path, new, current([*self.known, *accepted[:place]]))
            if self.run and new.review and not new.review.is_of(self.run.concept):
                earlier = f"It reviews an earlier wording (version {new.review.version}), and is marked so."
                receipt = receipt.replace(message=f"{receipt.message} {earlier}")
            self._receipts[path] = receipt
        return accepted

    def receipts_for(self, paths: Sequence[Path]) -> tuple[Receipt, ...]:
        """Return a receipt for each file, in the order given."""
        receipts, seen = [], set()
        for path in paths:
            receipt = self._receipts[self._copies.get(path, path)]
            if path in self._blank and len(self._blank) < len(paths):
                receipt = receipt.replace(outcome="unchanged", message=f"{path.name} is blank, and was passed over.")
            elif path in seen or path != receipt.file:
                outcome = "refused" if receipt.outcome == "refused" else "unchanged"
                receipt = Receipt(file=path, outcome=outcome, message=f"{path.name} repeats {receipt.file.name}.")
            seen.add(path)
            receipts.append(receipt)
        return tuple(receipts)

    def _refuse(self, path: Path, message: str) -> None:
        self._receipts[path] = Receipt(file=path, outcome="refused", message=message)

    def _returned(self, path: Path) -> Returned:
        try:
            returned = read_returned(path)
        except NotAFormError:
            names = known_names(self.known)
            if self.run and (plain := read_plain(path, self.run, rater=self.person, shares=self.shares, known=names)):
                return plain
            raise
        if self.run and not self.same_audit:
            check_audit(returned, self.run)
        return returned

    def _submission(self, returned: Returned) -> Submission:
        """Return what a file says by itself."""
        said = interpret(returned)
        if isinstance(said, SignOff):
            if self.model:
                raise InputError(f"{returned.name} is a sign-off, which only a person can make.")
            if self.run is None:
                raise InputError(
                    f"{returned.name} is a sign-off, and this folder holds no run. Give the folder of the signed run."
                )
            check_sign_off(said, returned, self.run)
        answered = {key: answer for key, (answer, _) in returned.answers.items() if answer}
        times: dict[str, datetime] = {}
        for key, time in sorted((returned.times or {}).items(), key=lambda each: each[1]):
            times[time_key(key)] = time
        fields: dict[str, Any] = {
            "form": returned.header.form,
            "sign_off" if isinstance(said, SignOff) else "review": said,
            "skipped": [key[1] for key, answer in answered.items() if key[3:] == ("skip",) and fold(answer) == "yes"],
            "harm_places": [key[1] for key in dict.fromkeys(key[:2] for key in returned.answers) if key[0] == "harm"],
            "consent": said.may_quote
            if isinstance(said, Review) and ("you", "may_quote") in returned.answers
            else None,
            "name": said.by,
            "issued_to": returned.header.rater,
            "copy_id": _copy_id(returned, said),
            "token": None if returned.times is None else returned.token,
            "made": returned.made,
            "times": times,
        }
        harms = {key[1] for key in answered if key[0] == "harm"}
        fields["harm_places"] = [place for place in fields["harm_places"] if place in harms]
        new = Submission(id="", file="", batch=0, received=datetime.min.replace(tzinfo=UTC), **fields)
        return new.replace(id=fingerprint(new)[:20], file=returned.name, batch=self.number, received=self.now)

    def _as_told(self, new: Submission) -> Submission:
        """Add what the team says of a file now, to what it has said of that file or of the same copy of the form."""
        for each in self.known:
            if each.id == new.id:
                new = each.replace(file=new.file, batch=new.batch)
                break
        for each in self.known:
            if each.model and each.copy_id == new.copy_id:  # A model's copy can never become a person's.
                new = new.replace(model=each.model)
            if each.called and new.token and (each.token, each.name) == (new.token, new.name):
                new = new.replace(called=each.called, issued_to=None)
        new = new.replace(
            model=self.model or new.model,
            qualified=(self.qualified or new.qualified) if new.form == "rate" else None,
            placed=self.placed or new.placed,
        )
        return attributed(new, self.person, self.known) if self.person else new

    def _which_is_later(self, accepted: Sequence[Submission]) -> dict[str, str]:
        """Return a question for each new file that disagrees with another of its maker's, and may be the older."""
        ids = {each.id for each in accepted}
        clashes: dict[str, dict[str, list[Submission]]] = {}
        for person in people(current([*self.known, *accepted])):
            if any(each.id in ids for each in person.files):
                for first, second in disputes(person):
                    for new, other in ((first.file, second.file), (second.file, first.file)):
                        if new.id in ids:
                            clashes.setdefault(new.id, {}).setdefault(other.id, []).append(other)
        questions = {}
        for id_, others in clashes.items():
            differing = max(others.values(), key=len)
            other, name = differing[0], self.arriving[id_][1].file
            if other.id in ids:
                what, how = other.file, "Import the earlier one alone, and then the other with --later."
            else:
                what, how = f"{other.file}, which is already in", "Import it again with --later or --earlier."
            questions[id_] = (
                f"Is {name} later than {what}? They are one person's and differ in "
                f"{counted(len(differing), 'answer')}, and the files do not say which is later. {how}"
            )
        return questions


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


def _copy_id(returned: Returned, said: Review | SignOff) -> str:
    """Return what the versions of one copy of a form have in common. For its own forms, validlens 0.1 saved the same.

    A page has its token. A spreadsheet has only the name in it, or without one its own answers.
    """
    header, name = returned.header, said.by or returned.header.rater
    own = returned.token or (name and name.casefold()) or (identity(said) if isinstance(said, Review) else None)
    if returned.times is not None:  # Such a file lists only the questions that were answered.
        return fingerprint(header.form, header.wording, own)[:20]
    shown = header.model_dump(mode="json", exclude={"audit", "rater", "round", "run_made"})
    return fingerprint([shown, sorted(returned.answers)], own)[:20]


def _after(log: Sequence[Submission]) -> datetime:
    """Return the present, or just after the log's latest file if someone's clock runs ahead."""
    return max([datetime.now(UTC), *(each.moment + timedelta(microseconds=1) for each in log)])


def _next_batch(log: Sequence[Submission]) -> int:
    return max((each.batch for each in log), default=0) + 1


def _nothing_to_undo(folder: Path) -> InputError:
    return InputError(f"{folder} has no import to take back. Those made with validlens 0.1 cannot be.")
