"""Attributed judgements of a concept, of its use and of an instrument's answers."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AwareDatetime, BeforeValidator, model_validator

from validlens.concepts import Context, SystematizedConcept
from validlens.concepts.clauses import concept_digest
from validlens.instruments.base import Attestation
from validlens.spec import Spec, Text, fingerprint
from validlens.tables.items import Item
from validlens.tables.parts import contents_of


def _as_word(said: Any) -> Any:
    if isinstance(said, bool):
        return "yes" if said else "no"
    return said


Stance = Literal["agree", "too_broad", "too_narrow", "unclear", "missing"]
YesNo = Annotated[
    Literal["yes", "no", "unsure"],
    BeforeValidator(_as_word),
]


class Response(Spec):
    """The team's answer to an objection.

    Attributes:
        by: Who answers.
        outcome: `resolved` if something was changed to meet it, `declined` if the team disagrees, and `accepted` if the
            team agrees and has not yet mended it, which keeps it open.
        text: What was done, or why nothing was.
    """

    by: Text
    outcome: Literal["resolved", "declined", "accepted"]
    text: Text


class Point(Spec):
    """Something that a reviewer says, which may be an objection.

    Attributes:
        text: The reviewer's own words.
        response: The team's answer, if it is an objection.
    """

    text: Text | None = None
    response: Response | None = None

    @property
    def objects(self) -> bool:
        """Whether it is an objection."""
        return True

    @property
    def is_open(self) -> bool:
        """Whether it is an objection that has been neither resolved nor declined."""
        return self.objects and (self.response is None or self.response.outcome == "accepted")


class Comment(Point):
    """A judgement of one clause of the concept.

    Attributes:
        clause: `definition`, `relation`, or `term:`, `meaning:` or `phenomenon:` followed by its name in the concept.
        stance: `missing` means that something is missing from it. None is a remark without a stance.
        counterexample: A text that the clause gets wrong.
    """

    clause: Text
    stance: Stance | None
    counterexample: Text | None = None

    @property
    def objects(self) -> bool:
        """Whether it names a fault or gives a counterexample. A bare remark is one only once the team has answered."""
        if self.stance is None:
            return self.counterexample is not None or self.response is not None
        return self.stance != "agree"


class Harm(Point):
    """A harm that using the measurement could do. Its response says what guards against it.

    Attributes:
        affects: Who would bear it.
        severity: How bad it would be. One that is `high` counts against the use while it is open.
    """

    text: Text
    affects: Text | None = None
    severity: Literal["low", "medium", "high"] | None = None


class UseJudgement(Point):
    """Whether it is acceptable to use the measurement for the context's purpose, given whom it could harm."""

    acceptable: YesNo | None

    @property
    def objects(self) -> bool:
        """Whether it refuses the use, or gives a doubt in words."""
        if self.acceptable is None:
            return self.response is not None
        return self.acceptable == "no" or (self.acceptable == "unsure" and self.text is not None)


class SpotCheck(Point):
    """A judgement of one item beside the instrument's answer. It is checked again in every later run.

    On a yes-or-no scale both questions are about the item. On any other they are about the answer shown: does it fit
    the definition, and is it the answer that the item should get?

    Attributes:
        item: The item's id.
        digest: Identifies the text that was read, so that the judgement lapses if the text changes.
        shown: The instrument's answer at the time, as its scale labels it.
        fits: Does this fit the definition? It tests the instrument.
        should_count: Should it count, whatever the definition says? Where the two differ, the definition is at issue.
    """

    item: Text
    digest: str | None = None
    shown: Text
    fits: YesNo | None = None
    should_count: YesNo | None = None

    @property
    def objects(self) -> bool:
        """Whether the reviewer finds that the definition and the right answer part ways on this item."""
        return {self.fits, self.should_count} == {"yes", "no"}


class Rating(Spec):
    """A blind answer to one indicator.

    Attributes:
        item: The item's id.
        digest: Identifies the text that was read.
        indicator: The question answered.
        answer: An option or a number. None if the item was skipped.
        also_reasonable: Other options that the rater could accept.
        note: The rater's own words about the item.
    """

    item: Text
    digest: str | None = None
    indicator: Text
    answer: Text | None
    also_reasonable: tuple[Text, ...] = ()
    note: Text | None = None


class Review(Spec):
    """What one source made of the concept, of its use and of the instrument's answers.

    Any review can raise objections and problems. Only that of a person who gives a name or a pseudonym can support.

    Attributes:
        by: A name or a pseudonym; for a model, the model's name. None if the reviewer gave none.
        kind: Whether a person or a model made it.
        role: How the reviewer knows the subject, in their own words.
        made: When.
        may_quote: Whether reports may print the reviewer's words. Without it they say only what kind of point was made.
        version: The version of the concept that was reviewed.
        wording: A digest of that concept's words, where a form recorded it.
        context: A digest of the context that a form showed; empty if it showed none. None stands for the study's own.
        comments: Judgements of the concept's clauses.
        harms: Entries for the register of harms.
        use: A judgement of the intended use.
        spot_checks: Judgements of items beside the instrument's answers.
        ratings: Blind answers. Those of all reviews make up the reference called `reviewers`.
        drawn_at_random: Whether the items of the spot checks and ratings were a random draw.
        population: A digest of the ids that they were drawn from, where a form recorded it.
        qualified: Who checked this rater against the concept.
        copy_id: Tells apart the forms that reviewers filled in. A later review with the same one replaces the earlier.
        keyed: Answers to items whose right answers are known. They test the rater, and enter no measurement.
    """

    by: Text | None
    kind: Literal["human", "model"]
    role: Text | None = None
    made: AwareDatetime | None = None
    may_quote: bool = False
    version: Text
    wording: str | None = None
    context: str | None = None
    comments: tuple[Comment, ...] = ()
    harms: tuple[Harm, ...] = ()
    use: UseJudgement | None = None
    spot_checks: tuple[SpotCheck, ...] = ()
    ratings: tuple[Rating, ...] = ()
    drawn_at_random: bool = False
    population: str | None = None
    qualified: Attestation | None = None
    copy_id: str | None = None
    keyed: tuple[Rating, ...] = ()

    @model_validator(mode="after")
    def _says_each_thing_once(self) -> Self:
        _refuse_repeats("spot check of item", [each.item for each in self.spot_checks])
        _refuse_repeats("rating of", [(it.item, it.indicator, *filter(None, [it.digest])) for it in self.ratings])
        return self

    @property
    def is_named_person(self) -> bool:
        """Whether its judgements can count as support."""
        return self.kind == "human" and self.by is not None

    @property
    def source(self) -> str:
        """What a report calls the reviewer."""
        return self.by or ("An unnamed AI model" if self.kind == "model" else "An unnamed reviewer")

    @property
    def points(self) -> tuple[Point, ...]:
        """Everything in it that could be an objection."""
        return (*self.comments, *self.spot_checks, *self.harms, *([self.use] if self.use else []))

    def is_of(self, concept: SystematizedConcept) -> bool:
        """Return whether it reviewed a concept as that now reads."""
        return self.version == concept.version and self.wording in (None, concept_digest(concept))

    def is_for(self, context: Context) -> bool:
        """Return whether it was made with this use in view."""
        return self.context in (None, context_digest(context))

    def key(self, point: Point) -> str:
        """Return what identifies one of its points for good, whatever the team answers."""
        said = point.model_dump(exclude={"response"}, exclude_defaults=True)
        return fingerprint(self.copy_id or self.by, self.version, said)[:20]


def _refuse_repeats(what: str, subjects: list[Any]) -> None:
    if repeated := [subject for subject, count in Counter(subjects).items() if count > 1]:
        raise ValueError(f"This review holds more than one {what} {repeated[0]!r}. Keep one.")


def latest_reviews(reviews: Iterable[Review]) -> list[Review]:
    """Return the reviews that no later one has replaced."""
    listed = list(reviews)
    in_time = sorted(listed, key=lambda review: review.made or datetime.min.replace(tzinfo=UTC))
    latest = {review.copy_id: review for review in in_time}
    return [review for review in listed if review.copy_id is None or latest[review.copy_id] is review]


standing = latest_reviews
"""The name that release 0.1.0 gave `latest_reviews`."""


def context_digest(context: Context) -> str:
    """Return a digest of what a context says about the use."""
    said = [context.system, context.population, context.purpose, context.stakes, context.not_for]
    if context.use:  # Forms from validlens 0.1, which had no such field, hold the digest without it.
        said.append(context.use)
    if context.target != "population":
        said.append(context.target)
    return fingerprint(*said)[:20]


def item_digest(item: Item) -> str:
    """Return a digest of what a reviewer reads of an item."""
    return fingerprint(*contents_of(item))[:12]
