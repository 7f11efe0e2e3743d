"""Whether each harm that reviewers named is answered, and the use is found acceptable."""

from collections.abc import Iterator

from pydantic import PositiveInt
from typing_extensions import override

from validlens.validity.core.check import Check
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.validity.reviews import Harm, latest_reviews
from validlens.validity.shared.objections import summary_of
from validlens.validity.shared.review_verdicts import (
    ASK,
    Said,
    decide,
    fate,
    judgement,
    people,
    review_caveats,
    who,
)
from validlens.wording import sentence


class Harms(Check):
    """Is every harm in the register answered, and does a named person find the intended use acceptable?

    The register is the harms of all reviews; the team adds its own with a review of its own. There is a problem while a
    serious harm, or a refusal of the use, is open. It cannot support the lens without a check of the instrument.

    Attributes:
        reviewers: How many named people must find this use, of the present definition, acceptable.
    """

    lens = "consequential"

    reviewers: PositiveInt = 1

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        question = "Who could be harmed by this use, and has each harm been answered?"
        reviews = [review for review in latest_reviews(evidence.reviews) if review.harms or review.use]
        if not reviews:
            summary = "Nobody has yet considered whom this use could harm."
            yield Finding(statistic="harms", question=question, summary=summary, verdict="not_examined", next_step=ASK)
            return
        harms: list[Said] = [(review, harm) for review in reviews for harm in review.harms]
        doubts: list[Said] = [(review, review.use) for review in reviews if review.use and review.use.objects]
        here = [review for review in reviews if review.use and review.is_for(evidence.context)]
        refusing = [review for review in here if review.use and review.use.acceptable == "no"]
        accepting = [
            review
            for review in here
            if review.use and review.use.acceptable == "yes" and review.is_of(evidence.plan.concept)
        ]
        serious = any(isinstance(harm, Harm) and harm.severity == "high" and harm.is_open for _, harm in harms)
        refused = any(review.use and review.use.is_open for review in refusing)
        verdict, next_step = decide(
            serious or refused, [*harms, *doubts], people(accepting) >= self.reviewers, self.reviewers
        )
        views = [
            f" {sentence(who(group))} found the use {view}."
            for group, view in ((accepting, "acceptable"), (refusing, "not acceptable"))
            if group
        ]
        caveats = review_caveats(evidence, reviews)
        if not all(review.is_for(evidence.context) for review in reviews):
            caveats.append("Some of these judgements were made without this use in view, so they are not checked here.")
        yield Finding(
            statistic="harms",
            question=question,
            summary=f"{sentence(who(reviews))} considered harms. {fate(harms, 'possible harm')}{''.join(views)}",
            verdict=verdict,
            subject="concept",
            next_step=next_step,
            n=len(reviews),
            sufficient=False,
            caveats=tuple(caveats),
            judgements=(
                *(judgement(review, "The intended use is acceptable.", review.use) for review in accepting),
                *(judgement(review, summary_of(point, ""), point) for review, point in (*doubts, *harms)),
            ),
        )
