"""A concept as numbered clauses, which reviewers can cite across its revisions."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from validlens.spec import Spec, fingerprint

if TYPE_CHECKING:
    from validlens.concepts.systematized import SystematizedConcept

DEFINITION = "definition"
"""The key of the clause that holds the definition itself."""


class Clause(Spec):
    """One statement of a concept that can be agreed with or objected to.

    Attributes:
        key: `definition`, `relation`, or `term:`, `meaning:` or `phenomenon:` followed by its name in the concept.
        number: Stays with the key through revisions, and is never given to another.
        heading: What kind of statement it is, for a lay reader.
        text: The statement.
        examples: Texts that count.
        counterexamples: Texts that do not.
    """

    key: str
    number: int
    heading: str
    text: str
    examples: tuple[str, ...] = ()
    counterexamples: tuple[str, ...] = ()


def clauses(concept: "SystematizedConcept", numbered: Iterable[str] = ()) -> tuple[Clause, ...]:
    """Return a concept's clauses in reading order. `numbered` lists, from number 1, keys that already have one."""
    order = numbered_keys(concept, numbered)
    return tuple(Clause(key=key, number=order.index(key) + 1, **fields) for key, fields in _statements(concept).items())


def numbered_keys(concept: "SystematizedConcept", numbered: Iterable[str] = ()) -> tuple[str, ...]:
    """Return the key of every clause that the concept or an ancestor has had, from number 1."""
    inherited = concept.revises.clauses if concept.revises else ()
    return tuple(dict.fromkeys([*numbered, *inherited, *_statements(concept)]))


def concept_digest(concept: "SystematizedConcept") -> str:
    """Return a digest of all that a concept says, which notices an edit made without a new version."""
    # Reviews keep this digest for ever, so it rests on the user's words alone and on none of our headings.
    meanings = {key: meaning.text for key, meaning in concept.background.meanings.items()}
    phenomena = {key: [each.definition, each.examples, each.counterexamples] for key, each in concept.phenomena.items()}
    choices = [sorted(concept.adopts), concept.sets_aside, concept.relation.model_dump(exclude_defaults=True)]
    return fingerprint(concept.name, concept.definition, concept.constituents, meanings, phenomena, choices)


def _statements(concept: "SystematizedConcept") -> dict[str, dict[str, str | tuple[str, ...]]]:
    found: dict[str, dict[str, str | tuple[str, ...]]] = {
        DEFINITION: {"heading": "What counts", "text": concept.definition}
    }
    for term, text in concept.constituents.items():
        found[f"term:{term}"] = {"heading": f"The term “{term}”", "text": text}
    for key, meaning in concept.background.meanings.items():
        choice = "included" if key in concept.adopts else "not used" if key in concept.sets_aside else "not yet decided"
        reason = f"\nThe reason: {concept.sets_aside[key]}" if key in concept.sets_aside else ""
        found[f"meaning:{key}"] = {"heading": f"A meaning that is {choice}", "text": meaning.text + reason}
    for name, phenomenon in concept.phenomena.items():
        found[f"phenomenon:{name}"] = {
            "heading": f"What to look for: “{name}”",
            "text": phenomenon.definition,
            "examples": phenomenon.examples,
            "counterexamples": phenomenon.counterexamples,
        }
    if len(concept.phenomena) > 1:
        found["relation"] = {"heading": "How the things to look for add up", "text": str(concept.relation)}
    return found
