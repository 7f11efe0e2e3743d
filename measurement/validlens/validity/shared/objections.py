"""Reviews as a report may show them: numbered objections, with no words that a reviewer asked to keep back."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Literal

from pydantic import Field

from validlens.concepts import Context, SystematizedConcept
from validlens.concepts.clauses import clauses
from validlens.errors import counted
from validlens.spec import Spec
from validlens.validity.reviews import Comment, Harm, Point, Response, Review, SpotCheck, latest_reviews
from validlens.wording import series

STANCES = {
    "too_broad": "is too broad",
    "too_narrow": "is too narrow",
    "unclear": "is unclear",
    "missing": "has something missing",
    None: "drew a comment",
}


class Objection(Spec):
    """One objection, and what came of it. Redacted reports omit `by`, `words`, `affects` and the response's text.

    Attributes:
        number: Lasts for as long as the run's folder or the order of the study's reviews does.
        about: A clause, how the definition treats an item, a harm, or the intended use.
        summary: The objection in a sentence from a template, with no name and no item text.
        status: The response's outcome; `open` without one; `withdrawn` if the reviewer's later file replaces it.
        by: Who raised it.
        kind: Whether that was a person or a model.
        words: The reviewer's own. None if there are none or they may not be quoted.
        withheld: There are words, and the reviewer did not agree to be quoted.
        version: The version of the concept that it was raised against.
        outdated: The concept has changed since.
        clause: The number of the clause, if it is about one.
        item: The id of the item, if it is about one.
        affects: Whom a harm would fall on, if that may be quoted.
        severity: How bad a harm would be.
        response: The team's answer.
        headed_summary: The summary with the clause's heading after its number.
        comment: The part of `words` that is not the example.
        example: The reviewer's counterexample, the other part. These last three are for display, and are not saved.
    """

    number: int
    about: Literal["clause", "item", "harm", "use"]
    summary: str
    status: Literal["open", "accepted", "resolved", "declined", "withdrawn"]
    by: str
    kind: Literal["human", "model"]
    words: str | None
    withheld: bool
    version: str
    outdated: bool
    clause: int | None = None
    item: str | None = None
    affects: str | None = None
    severity: Literal["low", "medium", "high"] | None = None
    response: Response | None
    headed_summary: str = Field(default="", exclude=True)
    comment: str | None = Field(default=None, exclude=True)
    example: str | None = Field(default=None, exclude=True)

    @property
    def is_open(self) -> bool:
        """Whether it belongs on a report's first screen."""
        return self.status in ("open", "accepted")


class Contribution(Spec):
    """Who reviewed what. Redacted reports omit `by` and `role`.

    Attributes:
        named: A name or a pseudonym was given.
        version: The version of the concept that was reviewed.
        outdated: The concept has changed since.
        elsewhere: It was made for another context, so its view of harms and of the use is not checked here.
        summary: What was done, such as "judged 7 clauses and named 1 harm".
    """

    by: str
    kind: Literal["human", "model"]
    named: bool
    role: str | None
    made: date | None
    version: str
    outdated: bool
    elsewhere: bool
    summary: str


def objection_keys(reviews: Iterable[Review], numbered: Iterable[str] = ()) -> tuple[str, ...]:
    """Return the key of every objection, from number 1. `numbered` lists those that already have a number."""
    raised = (review.key(point) for review in reviews for point in review.points if point.objects)
    return tuple(dict.fromkeys([*numbered, *raised]))


def objections(
    reviews: Sequence[Review], concept: SystematizedConcept | None, clause_keys: Sequence[str], numbered: Iterable[str]
) -> tuple[Objection, ...]:
    """Return the objections in order of number. There is no concept where no run has been made yet."""
    numbers = {key: number for number, key in enumerate(objection_keys(reviews, numbered), start=1)}
    headings = {clause.key: clause.heading for clause in clauses(concept)} if concept else {}
    latest = latest_reviews(reviews)
    successors = {review.copy_id: review for review in latest if review.copy_id}
    # A reviewer's last word on their name and on being quoted holds for what they have withdrawn too.
    replaced = [
        review.replace(by=successor.by, may_quote=successor.may_quote)
        for review in reviews
        if (successor := successors.get(review.copy_id or "", review)) is not review
    ]
    found = {}
    for withdrawn, group in ((True, replaced), (False, latest)):
        for review in group:
            outdated = concept is not None and not review.is_of(concept)
            for point in (point for point in review.points if point.objects):
                key, words = point.clause if isinstance(point, Comment) else None, words_of(point)
                clause = clause_keys.index(key) + 1 if key in clause_keys else None
                called = f"Clause {clause}" if clause else "A clause that has since been removed"
                number = numbers[review.key(point)]
                found[number] = Objection(
                    number=number,
                    about=_about(point),
                    summary=summary_of(point, called),
                    status="withdrawn" if withdrawn else point.response.outcome if point.response else "open",
                    by=review.source,
                    kind=review.kind,
                    words=words if review.may_quote else None,
                    withheld=words is not None and not review.may_quote,
                    version=review.version,
                    outdated=outdated,
                    clause=clause,
                    item=point.item if isinstance(point, SpotCheck) else None,
                    affects=point.affects if isinstance(point, Harm) and review.may_quote else None,
                    severity=point.severity if isinstance(point, Harm) else None,
                    response=point.response,
                    headed_summary=summary_of(point, called, headings.get(key) if key and clause else None),
                    comment=point.text if review.may_quote else None,
                    example=point.counterexample if isinstance(point, Comment) and review.may_quote else None,
                )
    return tuple(found[number] for number in sorted(found))


def most_pressing_first(raised: Iterable[Objection]) -> list[Objection]:
    """Return open objections before closed ones, serious harms before the rest, and people's before models'."""
    return sorted(raised, key=lambda each: (not each.is_open, each.severity != "high", each.kind == "model"))


def contributions(reviews: Sequence[Review], concept: SystematizedConcept, context: Context) -> list[Contribution]:
    """Return what each review that still stands consists of."""
    return [
        Contribution(
            by=review.source,
            kind=review.kind,
            named=review.by is not None,
            role=review.role,
            made=review.made.date() if review.made else None,
            version=review.version,
            outdated=not review.is_of(concept),
            elsewhere=bool(review.context) and not review.is_for(context),
            summary=work_of(review),
        )
        for review in latest_reviews(reviews)
    ]


def work_of(review: Review) -> str:
    """Return what a reviewer did, as a phrase in the past tense."""
    rated = {rating.item for rating in review.ratings if rating.answer is not None}
    done = [
        ("judged", len({comment.clause for comment in review.comments}), "clause"),
        ("named", len(review.harms), "harm"),
        ("spot-checked", len(review.spot_checks), "answer"),
        ("rated", len(rated), "text"),
        ("answered", len({rating.item for rating in review.keyed if rating.answer is not None}), "keyed text"),
    ]
    phrases = [f"{verb} {counted(count, noun)}" for verb, count, noun in done if count]
    if review.use:
        phrases.append("judged the intended use")
    return series(phrases) or "gave no answers"


def summary_of(point: Point, clause: str, heading: str | None = None) -> str:
    """Return an objection as a sentence that quotes nobody.

    Args:
        point: The objection.
        clause: What to call the clause, if it is about one.
        heading: The clause's heading, to follow in brackets.
    """
    if isinstance(point, Comment):
        if heading:
            clause += f" ({heading[:1].lower()}{heading[1:]})"
        return f"{clause} {STANCES[point.stance]}."
    if isinstance(point, SpotCheck):
        if point.shown not in ("yes", "no"):
            return "The definition leads to the wrong answer for one of the texts."
        if point.fits == "yes":
            return "The definition takes in a text that should not count."
        return "The definition leaves out a text that should count."
    if isinstance(point, Harm):
        harm = "serious harm" if point.severity == "high" else "harm"
        return f"Using this measurement could do {harm}."
    refused = getattr(point, "acceptable", None) == "no"
    return "The intended use is not acceptable." if refused else "The intended use is in doubt."


def words_of(point: Point) -> str | None:
    """Return all that a reviewer wrote on a point."""
    example = f"For example: “{point.counterexample}”" if isinstance(point, Comment) and point.counterexample else None
    return "\n".join(filter(None, [point.text, example])) or None


def _about(point: Point) -> Literal["clause", "item", "harm", "use"]:
    if isinstance(point, Comment):
        return "clause"
    if isinstance(point, SpotCheck):
        return "item"
    return "harm" if isinstance(point, Harm) else "use"
