"""What has come back of the items that the rounds handed out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from validlens.concepts import SystematizedConcept
from validlens.study.rounds.record import Rounds
from validlens.tables.items import ItemTable
from validlens.validity.reviews import Review, latest_reviews
from validlens.validity.shared.spot_checks import digests

NEARLY_ALL = 0.9
"""The share of a round that must be back for it to count. Verdicts are taken at the planned looks, and not between."""


@dataclass(frozen=True)
class Returns:
    """The ratings that hold for a concept and its items, set against the rounds.

    Attributes:
        record: The rounds.
        seen_by: For each item that was answered or skipped, every name of those who did so, in lower case.
        answered: The items that somebody answered.
    """

    record: Rounds
    seen_by: dict[str, set[str]]
    answered: set[str]

    @classmethod
    def of(cls, record: Rounds, reviews: Sequence[Review], items: ItemTable, concept: SystematizedConcept) -> Self:
        """Return what some reviews hold of the rounds."""
        current = [review for review in latest_reviews(reviews) if review.is_of(concept)]
        found = digests(items, [rating.item for review in current for rating in review.ratings if rating.digest])
        seen_by: dict[str, set[str]] = {}
        answered = set()
        for review in current:
            name = review.source.casefold()
            names = {name, *(former for former, present in record.renamed.items() if present == name)}
            for rating in review.ratings:
                if rating.digest is None or (rating.item in found and rating.digest == found[rating.item][1]):
                    seen_by.setdefault(rating.item, set()).update(names)
                    if rating.answer is not None:
                        answered.add(rating.item)
        return cls(record, seen_by, answered)

    @property
    def rounds_in(self) -> int:
        """How many rounds count: all but the last, and that one too once it is nearly all back."""
        if not self.is_begun:
            return 0
        drawn, size = len(self.record.rounds), len(self.record.rounds[-1].items)
        return drawn if (size - len(self.awaited)) / size >= NEARLY_ALL else drawn - 1

    @property
    def is_waiting(self) -> bool:
        """Whether the last round is still out."""
        return self.rounds_in < len(self.record.rounds)

    @property
    def is_begun(self) -> bool:
        """Whether anything has come back."""
        return any(item in self.seen_by for each in self.record.rounds for item in each.items)

    @property
    def awaited(self) -> list[str]:
        """The items of the last round that nobody has answered or skipped."""
        return [item for each in self.record.rounds[-1:] for item in each.items if item not in self.seen_by]

    @property
    def unanswered(self) -> list[str]:
        """The items of any round that have no answer, skipped ones among them."""
        return [item for each in self.record.rounds for item in each.items if item not in self.answered]

    def owed(self, raters: Sequence[str]) -> list[str]:
        """Return the items without an answer that one of some raters has not yet skipped."""
        names = {name.casefold() for name in raters}
        return [item for item in self.unanswered if names - self.seen_by.get(item, set())]
