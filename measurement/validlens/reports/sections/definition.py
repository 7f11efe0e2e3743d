"""Part 2: what counts, what does not, who decided, and how that becomes a number."""

from collections.abc import Iterator, Sequence

from validlens.concepts.clauses import Clause
from validlens.reports.document import Block, Diagram, Fold, Line, Paragraph, Quote, Span, spaced
from validlens.reports.edition import Edition
from validlens.reports.phrases import clipped, column, stopped
from validlens.wording import quoted, sentence


def definition(edition: Edition) -> Iterator[Block]:
    """Yield the definition, clause by clause."""
    concept = edition.run.concept
    decided = (
        f"They were decided by {stopped(concept.decided_by)}"
        if concept.decided_by
        else "Nobody is named as having decided them."
    )
    introduction = (
        "A word can mean different things to different people. This report goes only by the clauses below (version "
        f"{quoted(concept.version)}). {decided} Figures made under different definitions cannot be compared."
    )
    if concept.sets_aside:
        introduction += " A text that fits a meaning that was not used may still count under the others."
    yield Paragraph(introduction)
    for clause in edition.run.clauses:
        reason = [
            " ".join(stopped(line) for line in clause.text.splitlines() if line.strip()),
            *_held_by(edition, clause),
        ]
        yield Paragraph(" ".join(reason), f"Clause {clause.number}. {clause.heading}:")
        examples = [
            Quote("" if place else heading, edition.example(text))
            for heading, texts in (("Counts", clause.examples), ("Does not count", clause.counterexamples))
            for place, text in enumerate(texts)
        ]
        if examples:
            yield Fold("Examples. Content warning: they may offend.", examples, sensitive=True)
    yield _diagram(edition)


def _held_by(edition: Edition, clause: Clause) -> Iterator[str]:
    """Yield who holds a meaning, and who disputes it."""
    kind, _, key = clause.key.partition(":")
    if kind == "meaning":
        meaning = edition.run.concept.background.meanings[key]
        if meaning.source:
            yield f"Source: {stopped(meaning.source)}"
        if meaning.contested_by:
            yield f"Disputed by: {stopped('; '.join(each.rstrip('.') for each in meaning.contested_by))}"


def _diagram(edition: Edition) -> Diagram:
    concept, procedure = edition.run.concept, edition.run.procedure
    meanings: list[Line] = [clipped(concept.background.meanings[key].text, 110) for key in concept.adopts]
    if others := len(concept.background.meanings) - len(concept.adopts):
        meanings.append(Span("tag", f"{others} more not included"))
    asked = {indicator.reflects for indicator in procedure.indicators.values()}
    phenomena: list[Line] = [
        [sentence(column(name)), *spaced([] if name in asked else [Span("tag", "Not asked")])]
        for name in concept.phenomena
    ]
    indicators: list[Line] = [
        f"{clipped(each.question or sentence(column(name)), 110)} ({clipped(str(each.scale), 110)})"
        for name, each in procedure.indicators.items()
    ]
    steps = []
    if len(indicators) > 1:
        steps.append(f"For each text, {procedure.per_item}")
    if any(each.raters > 1 for each in edition.run.tallies):
        steps.append(f"Among raters, {procedure.across_raters}")
    steps.append(f"Over all the {edition.noun}, {procedure.population}")
    stages: list[tuple[str, Sequence[Line]]] = [
        ("The meanings", meanings),
        ("What to look for", phenomena),
        ("The questions asked", indicators),
        ("The number", steps),
    ]
    return Diagram("From meanings to a number", stages)
