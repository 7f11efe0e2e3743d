"""Agreement with the ratings that reviewers gave without seeing the instrument's answers."""

from collections.abc import Iterator
from typing import Literal

from typing_extensions import override

from validlens.validity.convergent.agreement import Agreement
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.validity.shared.review_verdicts import (
    ASK,
)


class BlindRatings(Agreement):
    """Does the instrument agree with the ratings that reviewers gave without seeing its answers?"""

    reference: Literal["reviewers"] = "reviewers"

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        if self.reference in evidence.profiles:
            yield from super().examine(evidence)
            return
        yield Finding(
            statistic="blind_ratings",
            question=f"Did {evidence.label()} agree with the reviewers?",
            summary=f"Nobody has rated these {evidence.noun} under the present definition.",
            verdict="not_examined",
            next_step=ASK,
        )
