"""Whether the instrument answered for nearly every item."""

from collections.abc import Iterator
from typing import Any

from pydantic import SerializeAsAny
from typing_extensions import override

from validlens.instruments.scales import Binary
from validlens.validity.core.answers import Scores
from validlens.validity.core.bars import AtMost, Bar
from validlens.validity.core.check import Check
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Case, Finding
from validlens.validity.shared.comparisons import share
from validlens.wording import sentence


class Completeness(Check):
    """Did the instrument answer for nearly every item? Failures tend to fall on the worst items.

    Attributes:
        expect: The bar for the share of the population without an answer.
    """

    lens = "content"

    expect: SerializeAsAny[Bar] = AtMost(0.02, default=True)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        scores = evidence.scores()
        asked = evidence.population & scores.asked
        failed = asked & scores.missing
        fields: dict[str, Any] = {
            "statistic": "failure_rate",
            "question": f"Did {evidence.label()} give a usable result for nearly all of the {evidence.noun}?",
        }
        if not failed.any():
            summary = f"{sentence(evidence.label())} gave a usable result for all {int(asked.sum()):,} {evidence.noun}."
            yield Finding.exact(
                True, summary=summary, n=int(asked.sum()), value=0.0, unit="share", sufficient=False, **fields
            )
            return
        yield share(Scores(Binary(), failed.astype(float), asked), asked, evidence.design()).finding(
            self.expect,
            label="share without an answer",
            summary=f"{sentence(evidence.label())} gave no usable result for {int(failed.sum()):,} of "
            f"{int(asked.sum()):,} {evidence.noun}.",
            cases=tuple(Case(item=item, note="No answer.") for item in evidence.items.ids[failed]),
            sufficient=False,
            remedy="Find out why it failed, and have those items rated another way. They are rarely typical.",
            **fields,
        )
