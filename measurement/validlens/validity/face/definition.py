"""Whether the definition looks sensible to those who read it."""

from collections.abc import Iterator

from pydantic import PositiveInt
from typing_extensions import override

from validlens.concepts.clauses import DEFINITION
from validlens.validity.core.check import Check
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.validity.reviews import latest_reviews
from validlens.validity.shared.review_verdicts import judge_clauses


class Definition(Check):
    """Does the definition look sensible to those who read it, and to those who saw what it makes of real items?

    There is a problem if more reviewers have an open objection than agree, or if the team has accepted an objection
    and not yet mended the definition. Any other open objection keeps it from support.

    Attributes:
        reviewers: How many named people must agree with the present wording.
    """

    lens = "face"

    reviewers: PositiveInt = 1

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        yield judge_clauses(
            evidence,
            lambda key: key == DEFINITION,
            self.reviewers,
            "the definition",
            also=[
                (review, each)
                for review in latest_reviews(evidence.reviews)
                for each in review.spot_checks
                if each.objects
            ],
            statistic="definition_review",
            question="Did the definition look sensible to those who read it?",
        )
