"""Reads the files of one import, and refuses those that raise a question."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from validlens.errors import InputError, counted
from validlens.instruments.base import Attestation
from validlens.review.answer_key import AnswerKey, mark
from validlens.review.belonging import check_audit, check_keyed, check_sign_off
from validlens.review.form_answers import BlankFormError, interpret
from validlens.review.form_file import NotAFormError, Returned, read_returned
from validlens.review.kept_files import after, current, next_batch
from validlens.review.merging import disputes
from validlens.review.people import attributed, doubt, known_names, people
from validlens.review.plain_ratings import read_plain
from validlens.review.receipts import Receipt, receipt_for
from validlens.review.statements import in_order
from validlens.review.stray_answers import check_strays
from validlens.review.submitting import submission_of
from validlens.study.rounds.record import Rounds
from validlens.study.run import Run
from validlens.study.saved.submissions import Submission
from validlens.study.sign_off import SignOff


class Batch:
    """The files of one import, on their way into the log."""

    def __init__(
        self,
        run: Run | None,
        rounds: Rounds | None,
        keys: Sequence[AnswerKey],
        log: Sequence[Submission],
        *,
        model: str | None,
        qualified: Attestation | None,
        person: str | None,
        order: str | None,
        same_audit: bool,
    ) -> None:
        self.run, self.known, self.number, self.now = run, current(log), next_batch(log), datetime.now(UTC)
        self.model, self.qualified, self.person, self.same_audit = model, qualified, person, same_audit
        earliest = min((time for each in log for time in (each.moment, *each.times.values())), default=self.now)
        self.placed = {"later": after(log), "earlier": earliest - timedelta(seconds=1)}.get(order or "")
        self.keys = keys
        self.shares: dict[str, set[str]] = {}
        for share in (share for each in rounds.rounds for shares in each.handed for share in shares) if rounds else ():
            self.shares.setdefault(share.rater, set()).update(share.items)
        self.drawn = rounds.drawn(len(rounds.rounds)).keys() if rounds else None
        self.arriving: dict[str, tuple[Path, Submission]] = {}
        self.clause_keys: dict[str, tuple[str, ...]] = {}
        self._receipts: dict[Path, Receipt] = {}
        self._copies: dict[Path, Path] = {}
        self._blank: list[Path] = []

    def read(self, path: Path, *, named: bool) -> None:
        """Read one file. A blank form is no fault if it was only found in a folder, and not `named`."""
        try:
            returned = self._returned(path)
            if self.run:
                check_strays(returned, self.run)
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
            receipt = receipt_for(path, new, current([*self.known, *accepted[:place]]), partial(mark, keys=self.keys))
            if self.run and new.review and not new.review.is_of(self.run.concept):
                earlier = f"It reviews an earlier wording (version {new.review.version}), and is marked so."
                receipt = receipt.replace(message=f"{receipt.message} {earlier}")
            if undrawn := self._undrawn(new):
                held = (
                    f"It rates {counted(undrawn, 'text')} that no round drew. Those count only if a round draws them."
                )
                receipt = receipt.replace(message=f"{receipt.message} {held}")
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

    def _undrawn(self, new: Submission) -> int:
        """Return how many of the items that a file rates lie outside the rounds' sample."""
        if self.drawn is None or new.review is None:
            return 0
        return len({each.item for each in new.review.ratings} - self.drawn)

    def _refuse(self, path: Path, message: str) -> None:
        self._receipts[path] = Receipt(file=path, outcome="refused", message=message)

    def _returned(self, path: Path) -> Returned:
        try:
            returned = read_returned(path)
        except NotAFormError:
            names = known_names(self.known)
            if self.run and (plain := read_plain(path, self.run, rater=self.person, shares=self.shares, known=names)):
                if not self.same_audit:
                    check_keyed(plain, {each.item.id for key in self.keys for each in key.items})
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
        return submission_of(returned, said, self.number, self.now)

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
