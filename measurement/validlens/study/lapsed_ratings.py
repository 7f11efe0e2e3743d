"""Which of the reviewers' ratings hold for a run as it now is, and why the others have lapsed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from validlens.concepts import SystematizedConcept
from validlens.errors import counted
from validlens.instruments.operationalization import Indicator
from validlens.tables.items import ItemTable
from validlens.validity.reviews import Rating, Review, latest_reviews
from validlens.validity.shared.spot_checks import digests

DEFINITION = "The definition is not the one that the raters had, in its name, its words or its version"
_GONE = "The rated item is no longer there"
_CONTENT = "The rated item shows something else now: a part was edited, added or taken away, or rows without ids moved"
_QUESTION = "The question or its scale has changed"

_Key = tuple[str, str, str]


@dataclass(frozen=True)
class Held:
    """The latest answer of each rater to each question about each item, by those three.

    Attributes:
        usable: Those that hold, each with its review.
        lapsed: Those that do not, and that their rater has not given anew, each with the reason.
    """

    usable: dict[_Key, tuple[Review, Rating]]
    lapsed: dict[_Key, tuple[str, Rating]]

    @classmethod
    def of(
        cls,
        reviews: Sequence[Review],
        items: ItemTable,
        concept: SystematizedConcept,
        indicators: Mapping[str, Indicator],
    ) -> Self:
        """Return how some reviews' ratings stand."""
        raters = [review for review in latest_reviews(reviews) if review.ratings]
        found = digests(items, [rating.item for review in raters for rating in review.ratings])
        # One name is one rater, whose latest answer counts: two devices must not pass for two people who agree.
        names: dict[str, str] = {}
        usable: dict[_Key, tuple[Review, Rating]] = {}
        lapsed: dict[_Key, tuple[str, Rating]] = {}
        for place, review in enumerate(raters, start=1):
            name = review.by or f"unnamed {place}"
            name, is_current = names.setdefault(name.casefold(), name), review.is_of(concept)
            for rating in review.ratings:
                key = name, rating.item, rating.indicator
                if reason := _why_lapsed(rating, found, indicators) if is_current else DEFINITION:
                    if is_current or key not in lapsed:
                        lapsed[key] = reason, rating
                else:
                    usable[key] = review, rating
        return cls(usable, {key: each for key, each in lapsed.items() if key not in usable})

    @property
    def lost(self) -> int:
        """How many items have an answer that has lapsed."""
        return len({rating.item for _, rating in self.lapsed.values() if rating.answer is not None})

    @property
    def note(self) -> str | None:
        """How many answers have lapsed and why, in sentences, if any have."""
        reasons = Counter(reason for reason, rating in self.lapsed.values() if rating.answer is not None)
        if not reasons:
            return None
        why = " ".join(
            f"{reason} ({count:,})." if len(reasons) > 1 else f"{reason}." for reason, count in reasons.items()
        )
        return (
            f"{counted(reasons.total(), 'rating')} of {counted(self.lost, 'item')} lapsed. "
            f"{why} Lapsed ratings enter no figure. They are kept, and count again if the change is undone."
        )


def _why_lapsed(
    rating: Rating, found: Mapping[str, tuple[int, str]], indicators: Mapping[str, Indicator]
) -> str | None:
    if rating.item not in found:
        return _GONE
    if rating.digest not in (None, found[rating.item][1]):
        return _CONTENT
    answers, asked = filter(None, [rating.answer, *rating.also_reasonable]), indicators.get(rating.indicator)
    if asked is None or any(asked.scale.parse(each) is None for each in answers):
        return _QUESTION
    return None
