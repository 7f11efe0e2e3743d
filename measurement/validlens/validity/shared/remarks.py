"""What reviewers said that is no objection: comments beside an agreement, doubts, and notes on items."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from validlens.errors import counted
from validlens.validity.reviews import Comment, Point, Review, SpotCheck, latest_reviews
from validlens.validity.shared.objections import words_of


class Remark(NamedTuple):
    """One remark. It needs no response, and has no number.

    Attributes:
        by: Who made it.
        kind: Whether that was a person or a model.
        summary: What kind of remark it is, in a sentence with no name and no item text.
        items: The ids of the items that it is about.
        words: The reviewer's own, whether or not they may be quoted.
        may_quote: Whether a report may print them.
    """

    by: str
    kind: Literal["human", "model"]
    summary: str
    items: tuple[str, ...]
    words: str | None
    may_quote: bool


def remarks(reviews: Sequence[Review], clause_keys: Sequence[str]) -> list[Remark]:
    """Return the remarks in the reviews that stand."""
    return [
        Remark(review.source, review.kind, summary, items, words, review.may_quote)
        for review in latest_reviews(reviews)
        for summary, items, words in _of(review, clause_keys)
    ]


def _of(review: Review, clause_keys: Sequence[str]) -> Iterator[tuple[str, tuple[str, ...], str | None]]:
    for point in review.points:
        if not point.objects and (words := words_of(point)):
            yield _summary(point, clause_keys), (point.item,) if isinstance(point, SpotCheck) else (), words
    if review.use and review.use.acceptable == "unsure" and not review.use.objects:
        yield "Was not sure that the intended use is acceptable.", (), None
    if unsure := tuple(each.item for each in review.spot_checks if "unsure" in (each.fits, each.should_count)):
        yield f"Was not sure about {len(unsure):,} of the instrument's answers.", unsure, None
    if several := tuple(dict.fromkeys(each.item for each in review.ratings if each.also_reasonable)):
        yield f"Found more than one answer reasonable for {counted(len(several), 'text')}.", several, None
    for rating in review.ratings:
        if rating.note:
            yield "Left a note on a text.", (rating.item,), rating.note
    for rating in review.keyed:
        if rating.note:
            yield "Left a note on a text that tests the raters.", (), rating.note


def _summary(point: Point, clause_keys: Sequence[str]) -> str:
    if isinstance(point, Comment):
        known = point.clause in clause_keys
        clause = f"clause {clause_keys.index(point.clause) + 1}" if known else "a clause that has since been removed"
        return f"Agreed with {clause}, with a comment." if point.stance == "agree" else f"Commented on {clause}."
    if isinstance(point, SpotCheck):
        return "Commented on one of the instrument's answers."
    return "Commented on the intended use."
