"""Tells which files are one person's work, what that person is called, and when it cannot be told.

Files are one person's if a chain of links joins them: the same name in any letter case, the same token from a page, or
the team's word. Signers, reviewers and each model are kept apart, so that a signature never gives a pseudonym away.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from validlens.review.statements import in_order, statements
from validlens.study.saved.submissions import Submission
from validlens.tables.cells import tidy
from validlens.validity.reviews import Point

_NUMBERED = re.compile(r"(\d+|[\W_][a-z])$")
_TELLING_RATINGS = 10  # Fewer identical answers than this, or
_TELLING_CHARACTERS = 40  # less identical text, may well be chance.


@dataclass(frozen=True)
class Person:
    """One reviewer, signer or model, with their files from the earliest to the latest."""

    files: tuple[Submission, ...]

    @property
    def name(self) -> str | None:
        """The name that they chose last. One that was replaced does not come back because another form still has it."""
        issued = sorted({each.issued_to for each in self.files if each.issued_to and not _typed(each)})
        seen = {_folded(each.issued_to) for each in self.files if each.issued_to}
        name = issued[0] if issued else None
        before: dict[str | None, str] = {}
        for each in self.files:
            if typed := _typed(each):
                key = _folded(typed)
                edited = each.form == "amendment" or (each.token and before.get(each.token, key) != key)
                if name is None or key not in seen or edited or (key == _folded(name) and name in issued):
                    name = typed
                seen.add(key)
                before[each.token] = key
        return name

    def has(self, submission: Submission) -> bool:
        """Return whether a file is theirs."""
        return any(each.id == submission.id for each in self.files)


def people(submissions: Sequence[Submission]) -> list[Person]:
    """Return the makers of some files."""
    names = defaultdict(set)
    for each in submissions:
        if name := _name(each):
            names[each.copy_id].add(_folded(name))
    groups: list[tuple[set[tuple[str, str]], list[Submission]]] = []
    for each in submissions:
        links = {(_role(each), link) for link in _links(each, shared_browser=len(names[each.copy_id]) > 1)}
        files = [each]
        for group in [group for group in groups if group[0] & links]:
            groups.remove(group)
            links, files = links | group[0], files + group[1]
        groups.append((links, files))
    return [Person(tuple(in_order(files))) for _, files in groups]


def maker_of(submission: Submission, submissions: Sequence[Submission]) -> Person:
    """Return the maker of one of some files."""
    return next(person for person in people(submissions) if person.has(submission))


def known_names(submissions: Sequence[Submission]) -> list[str]:
    """Return every name that reviewers and raters have had."""
    names = (name for each in submissions if each.form != "sign-off" for name in (_name(each), each.issued_to))
    return sorted(set(filter(None, names)))


def present_names(submissions: Sequence[Submission]) -> dict[str, str]:
    """Return each former name of a reviewer or a rater with the one that they now have, both in lower case."""
    reviewers = people([each for each in submissions if _role(each) == "reviewer"])
    now = {person.name.casefold(): person for person in reviewers if person.name}
    return {
        former: name
        for name, person in now.items()
        for former in map(str.casefold, known_names(person.files))
        if former not in now
    }


def attributed(submission: Submission, person: str, known: Sequence[Submission]) -> Submission:
    """Return a file as the work of `person`: a name that is known, an earlier file's name, or else a new name."""
    others = [each for each in known if each.id != submission.id and _role(each) == _role(submission)]
    link = f"name:{_folded(person)}"
    theirs = [each for each in others if link in _links(each, shared_browser=True)]
    if not theirs and (theirs := [each for each in others if each.file == person]):
        link = f"file:{theirs[-1].id}"
    if not theirs:
        return submission.replace(same_as=None, called=tidy(person), issued_to=None)
    # Someone else's name on it, such as that of the rater for whom it was written, must not join the two of them.
    maker = maker_of(theirs[-1], others)
    taken = known_names([submission.replace(name=None), *(each for each in others if not maker.has(each))])
    own = known_names(maker.files)
    if submission.form != "amendment" and _folded(submission.name or "") in {*map(_folded, taken)} - {
        *map(_folded, own)
    }:
        submission = submission.replace(name=None, token=None)
    return submission.replace(same_as=link, called=None, issued_to=None)


def doubt(new: Submission, known: Sequence[Submission], arriving: Sequence[Submission]) -> str | None:
    """Return a question, if it is unclear whose a new file is.

    Args:
        new: The file.
        known: Those that have been accepted.
        arriving: Those of this import, which may link it to them.
    """
    if new.same_as or new.called or new.model:
        return None
    peers = [each for each in known if _role(each) == _role(new)]
    for other in peers:
        if other.called and new.name and _folded(other.name or "") == _folded(new.name) != _folded(other.called):
            return (
                f"Whose is {new.file}? More than one person has given the name {new.name}. Import it again with "
                f'--from "{new.name}" or --from "{other.called}".'
            )
    maker = maker_of(new, [*known, *arriving])
    if any(maker.has(each) for each in peers):
        return None
    raters = {_folded(each.issued_to) for each in (*known, *arriving) if each.issued_to}
    for other in peers:
        if reason := _why_one_person(new, other, raters):
            theirs = maker_of(other, known).name
            return (
                f"Is {new.file} by the same person as {other.file}{f' ({theirs})' if theirs else ''}? {reason} If so, "
                f'import it again with --from "{theirs or other.file}"; if not, with --from "{_name(new) or "NAME"}".'
            )
    return None


def _why_one_person(new: Submission, other: Submission, raters: set[str]) -> str | None:
    """Return what suggests that two files with different names have one maker."""
    names = [_folded(_name(each) or "") for each in (new, other)]
    if raters.issuperset(names):
        return None
    if new.copy_id == other.copy_id:
        return "They come from one browser, under different names."
    if new.issued_to and new.issued_to == other.issued_to and not (new.token and other.token):
        return f"Both were written for {new.issued_to}, and they give different names."
    if new.form != other.form:
        return None
    if new.form == "sign-off":
        return "The names are alike." if _alike(*names) else None
    ours, theirs = ({said.subject: said.value for said in statements(each)} for each in (new, other))
    same = [ours[subject] for subject in ours if ours[subject] == theirs.get(subject)]
    if not same or len(same) < 0.9 * len(ours.keys() & theirs.keys()):
        return None
    if _alike(*names):
        return "The names are alike, and so are the answers."
    if sum(len(each.text or "") for each in same if isinstance(each, Point)) >= _TELLING_CHARACTERS:
        return "They have the same comments, word for word."
    if len(same) < _TELLING_RATINGS or (new.token and other.token):
        return None
    if not all(names):
        return "They have the same answers, and one gives no name."
    if new.form == "rate" and len(same) == len(ours.keys() & theirs.keys()):
        return f"They give the same answer to all {len(same):,} questions that both answered."
    return None


def _alike(first: str, second: str) -> bool:
    """Return whether one name could be a correction of another. Rater 1 is none of Rater 2, nor Rater A of Rater B."""
    if not (first and second) or (_NUMBERED.search(first) and _NUMBERED.search(second)):
        return False
    shorter, longer = sorted((set(re.findall(r"[^\W_]+", name)) for name in (first, second)), key=len)
    return shorter <= longer or sorted(first) == sorted(second) or SequenceMatcher(None, first, second).ratio() >= 0.8


def _links(submission: Submission, *, shared_browser: bool) -> Iterator[str]:
    yield f"file:{submission.id}"
    if name := _name(submission):
        yield f"name:{_folded(name)}"
    if submission.same_as:
        yield submission.same_as
    if submission.token:
        yield f"token:{submission.token}:{submission.called or ''}"
    if submission.copy_id and not (submission.called or submission.same_as or (name and shared_browser)):
        yield f"copy:{submission.copy_id}"


def _role(submission: Submission) -> str:
    if submission.model:
        return f"model:{submission.model}"
    return "signer" if submission.form == "sign-off" else "reviewer"


def _typed(submission: Submission) -> str | None:
    return submission.called or submission.name


def _name(submission: Submission) -> str | None:
    return _typed(submission) or submission.issued_to


def _folded(name: str) -> str:
    return tidy(name).casefold()
