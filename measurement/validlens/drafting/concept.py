"""Drafts a concept from one phrase or sentence."""

from collections.abc import Sequence

from validlens.concepts import BackgroundConcept, Meaning, Phenomenon, Rubric, SystematizedConcept
from validlens.concepts.background import UNNAMED
from validlens.concepts.systematized import DRAFT
from validlens.instruments.aggregation import consensus
from validlens.instruments.operationalization import Indicator, Operationalization
from validlens.instruments.scales import Binary, Scale
from validlens.wording import quoted


def draft_plan(text: str, scale: Scale, guidelines: str | None = None) -> Operationalization:
    """Return a concept whose definition is the text, with one indicator, `answer`, that follows any guidelines."""
    text = text.strip()
    concept = SystematizedConcept(
        background=BackgroundConcept(
            name=text if len(text.split()) <= 4 else UNNAMED, meanings={"as given": Meaning(text=text)}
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


def draft_rubric(text: str, criteria: Sequence[str], scale: Scale, guidelines: str | None = None) -> Operationalization:
    """Return a rubric whose definition is the text, with an indicator for each criterion. They share any guidelines."""
    concept = draft_plan(text, scale).concept.replace(
        phenomena={name: Phenomenon(definition=f"The criterion {quoted(name)}.") for name in criteria},
        constituents={"The criteria": guidelines} if guidelines else {},
        relation=Rubric(),
    )
    ask = "Does {} apply?" if isinstance(scale, Binary) else "How does it rate on {}?"
    indicators = {name: Indicator(reflects=name, scale=scale, question=ask.format(quoted(name))) for name in criteria}
    plan = Operationalization(concept=concept, indicators=indicators)
    if isinstance(scale, Binary):
        return plan
    # Each criterion then gets the figures that a study of it alone would give.
    return plan.replace(across_repeats=consensus(scale), across_raters=consensus(scale))
