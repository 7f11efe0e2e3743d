"""Whether every meaning is decided, and every phenomenon has an indicator."""

from collections.abc import Iterator

from typing_extensions import override

from validlens.validity.core.check import Check
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.wording import quoted, series


class Coverage(Check):
    """Is every meaning of the background concept decided, and does every phenomenon have an indicator?"""

    lens = "content"

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        concept = evidence.plan.concept
        summary = f"Every listed meaning of {quoted(concept.name)} was adopted, or set aside with a reason."
        if concept.undecided:
            summary = f"The definition does not say whether {series(map(quoted, concept.undecided))} counts."
        yield Finding.exact(
            not concept.undecided,
            statistic="meanings_decided",
            subject="concept",
            question="Was each listed meaning either adopted or set aside?",
            summary=summary,
            n=len(concept.background.meanings),
            sufficient=False,
            remedy="Adopt each of these meanings, or set it aside and say why.",
        )
        reflected = {indicator.reflects for indicator in evidence.plan.indicators.values()}
        summary = "Every part of the definition has a question that looks for it."
        if unseen := [name for name in concept.phenomena if name not in reflected]:
            summary = f"Nothing looks for {series(map(quoted, unseen), 'or')}."
        yield Finding.exact(
            not unseen,
            statistic="phenomena_indicated",
            question="Is each part of the definition looked for?",
            summary=summary,
            n=len(concept.phenomena),
            sufficient=False,
            remedy="Add an indicator for each of these, or narrow the definition.",
        )
