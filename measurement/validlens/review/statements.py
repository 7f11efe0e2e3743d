"""A file taken apart into single answers, and which of two answers is the later."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from validlens.study.saved.submissions import Submission

Subject = tuple[str, ...]
"""What an answer is about: a topic, as in a form's keys, and whatever identifies the thing within it."""


class Statement(NamedTuple):
    """One answer in one file.

    Attributes:
        subject: What it is about. A later answer on the same subject replaces it.
        value: A comment, a harm, a rating or the like.
        file: Where it stands.
        is_blank: It is a rating that was left empty, which counts as missing and replaces nothing.
    """

    subject: Subject
    value: Any
    file: Submission
    is_blank: bool = False

    @property
    def time(self) -> datetime | None:
        """When it was given, if that is known."""
        return self.file.placed or self.file.times.get(time_key(self.subject)) or self.file.made

    @property
    def order(self) -> tuple[Any, ...]:
        """Sorts answers by time. Where that says nothing, it still does not depend on the files' names."""
        return (not self.is_blank, self.time or self.file.received, *_order(self.file))

    def precedes(self, other: "Statement") -> bool:
        """Return whether it is known to be the earlier of two answers."""
        mine, theirs = self.file, other.file
        if self.is_blank or other.is_blank:
            return self.is_blank
        if (self.time or mine.received) >= (other.time or theirs.received):
            return False
        if mine.batch == theirs.batch == 0:
            return True
        if mine.placed or theirs.placed:  # The team's word covers the files that were there when it was given.
            spoken_of = mine.placed and mine.batch >= theirs.batch, theirs.placed and theirs.batch >= mine.batch
            if any(spoken_of):
                return True
        # A file without a time was made before it was imported, though nobody recorded when validlens 0.1 did that.
        return theirs.made is not None and (self.time is not None or mine.batch > 0)


def time_key(subject: Subject) -> str:
    """Return the key in `Submission.times` for a subject, or for the key of a question about it."""
    return "use" if subject[0] == "use" else " ".join(subject[:2])


def in_order(files: Iterable[Submission]) -> list[Submission]:
    """Return files from the earliest to the latest."""
    return sorted(files, key=_order)


def _order(file: Submission) -> tuple[Any, ...]:
    return file.moment, file.same_as is not None, file.id


def statements(file: Submission) -> Iterator[Statement]:
    """Yield a review's answers in the order of its form."""
    if (review := file.review) is None:
        return
    for comment in review.comments:
        yield Statement(("clause", comment.clause), comment, file)
    # Another copy of the form starts empty, so its first harm is not the same as this one's.
    for place, harm in zip(file.harm_places, review.harms, strict=True):
        yield Statement(("harm", place, file.copy_id), harm, file)
    if review.use:
        yield Statement(("use",), review.use, file)
    for check in review.spot_checks:
        yield Statement(("spot", check.item), check, file)
    skipped = set(file.skipped)
    for topic, ratings in (("rating", review.ratings), ("keyed", review.keyed)):
        for rating in ratings:
            is_blank = rating.answer is None and rating.item not in skipped
            # A rating of other content is no answer to the same question, and counts again if the item changes back.
            yield Statement((topic, rating.item, rating.indicator, rating.digest or ""), rating, file, is_blank)


def by_subject(files: Iterable[Submission]) -> dict[Subject, list[Statement]]:
    """Return the answers on each subject, the one that counts last. Subjects are in the order of the fullest file."""
    found: dict[Subject, list[Statement]] = {}
    taken_apart = [(list(statements(file)), file.id) for file in files]
    for answers, _ in sorted(taken_apart, key=lambda each: (-len(each[0]), each[1])):
        for answer in answers:
            found.setdefault(answer.subject, []).append(answer)
    return {subject: sorted(answers, key=lambda each: each.order) for subject, answers in found.items()}
