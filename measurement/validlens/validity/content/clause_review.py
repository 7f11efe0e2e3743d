"""Whether reviewers accept each clause of the concept."""

from collections.abc import Iterator

from pydantic import PositiveInt
from typing_extensions import override

from validlens.concepts.clauses import DEFINITION
from validlens.validity.core.check import Check
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.validity.shared.review_verdicts import (
    judge_clauses,
)


class ClauseReview(Check):
    """Do reviewers accept the concept's terms, meanings and phenomena, and find nothing missing?

    The rules are those of `face.Definition`, for each clause. It examines the concept, so it cannot support the lens
    without a check of the instrument.

    Attributes:
        reviewers: How many named people must agree with each clause as it now reads.
    """

    lens = "content"

    reviewers: PositiveInt = 1

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        yield judge_clauses(
            evidence,
            lambda key: key != DEFINITION,
            self.reviewers,
            "the parts of the definition",
            statistic="clause_review",
            question="Did reviewers accept what the definition takes in and leaves out?",
            sufficient=False,
        )
