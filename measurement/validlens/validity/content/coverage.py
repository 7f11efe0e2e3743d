"""Whether every meaning is decided, and every phenomenon has an indicator."""

from collections.abc import Iterator

from validlens.validity.content.exact import exact
from validlens.validity.core.check import Check
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.wording import quoted, series


class Coverage(Check):
    """Is every meaning of the background concept decided, and does every phenomenon have an indicator?"""

    lens = "content"

    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        concept = evidence.plan.concept
        meanings, undecided = len(concept.background.meanings), concept.undecided
        yield exact(
            meanings,
            faults=len(undecided),
            statistic="meanings_decided",
            subject="concept",
            question="Was each listed meaning either adopted or set aside?",
            sound=f"Every listed meaning of {quoted(concept.name)} was adopted, or set aside with a reason.",
            faulty=f"The definition does not say whether {series(map(quoted, undecided))} counts.",
            remedy="Adopt each of these meanings, or set it aside and say why.",
        )
        reflected = {indicator.reflects for indicator in evidence.plan.indicators.values()}
        unseen = [name for name in concept.phenomena if name not in reflected]
        yield exact(
            len(concept.phenomena),
            faults=len(unseen),
            statistic="phenomena_indicated",
            question="Is each part of the definition looked for?",
            sound="Every part of the definition has a question that looks for it.",
            faulty=f"Nothing looks for {series(map(quoted, unseen), 'or')}.",
            remedy="Add an indicator for each of these, or narrow the definition.",
        )
