"""The guidelines: the one text that tells both a judge and a human rater what to look for."""

from collections.abc import Mapping
from typing import NamedTuple

from validlens.concepts import SystematizedConcept
from validlens.instruments.operationalization import Indicator, Operationalization
from validlens.instruments.scales import Categorical


class GuidelineSection(NamedTuple):
    """One paragraph of the guidelines: its opening words, and the points listed under them."""

    lead: str
    points: tuple[str, ...] = ()


def guidelines(plan: Operationalization) -> str:
    """Return the guidelines as plain text, in paragraphs and dashed lists."""
    # Caches and recordings are keyed by this text, so a change to it makes users pay for their answers again.
    sections = guideline_sections(plan.concept, plan.indicators)
    return "\n\n".join("\n- ".join([section.lead, *section.points]) for section in sections)


def guideline_sections(concept: SystematizedConcept, indicators: Mapping[str, Indicator]) -> list[GuidelineSection]:
    """Return the definition, any terms, any meanings that are set aside, and then a section for each indicator."""
    sections = [GuidelineSection(f"{concept.name}: {concept.definition}")]
    if concept.constituents:
        terms = tuple(f"{term}: {meaning}" for term, meaning in concept.constituents.items())
        sections.append(GuidelineSection("Terms:", terms))
    if concept.sets_aside:
        meanings = concept.background.meanings
        aside = tuple(f"{meanings[key].text} ({reason})" for key, reason in concept.sets_aside.items())
        sections.append(
            GuidelineSection("These meanings are set aside. Go by the definition above, not by them:", aside)
        )
    for name, indicator in indicators.items():
        phenomenon = concept.phenomena[indicator.reflects]
        anchors = indicator.scale.anchors if isinstance(indicator.scale, Categorical) else {}
        points = (
            f"Answer: {indicator.scale}.",
            *(f"{option} means: {meaning}" for option, meaning in anchors.items()),
            *(f'Counts: "{text}"' for text in phenomenon.examples),
            *(f'Does not count: "{text}"' for text in phenomenon.counterexamples),
        )
        sections.append(GuidelineSection(f"{name}: {phenomenon.definition}", points))
    return sections
