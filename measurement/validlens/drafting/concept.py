"""Drafts a concept from one phrase or sentence."""

from validlens.concepts import BackgroundConcept, Meaning, Phenomenon, SystematizedConcept
from validlens.concepts.systematized import DRAFT
from validlens.instruments.operationalization import Indicator, Operationalization
from validlens.instruments.scales import Scale


def draft_plan(text: str, scale: Scale, guidelines: str | None = None) -> Operationalization:
    """Return a concept whose definition is the text, with one indicator, `answer`, that follows any guidelines."""
    text = text.strip()
    concept = SystematizedConcept(
        background=BackgroundConcept(
            name=text if len(text.split()) <= 4 else "The concept", meanings={"as given": Meaning(text=text)}
        ),
        version=DRAFT,
        definition=text,
        adopts=("as given",),
        phenomena={"answer": Phenomenon(definition=text)},
    )
    indicator = Indicator(reflects="answer", scale=scale)
    plan = Operationalization(concept=concept, indicators={"answer": indicator})
    if not guidelines:
        return plan
    # The guidelines spell the concept out. The question stays the short one.
    return Operationalization(
        concept=concept.replace(phenomena={"answer": Phenomenon(definition=guidelines)}),
        indicators={"answer": indicator.replace(question=plan.question("answer"))},
    )
