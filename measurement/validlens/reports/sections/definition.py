"""What counts, what does not, who decided, and how that becomes a number."""

from collections.abc import Iterator, Sequence

from validlens.concepts.clauses import Clause
from validlens.concepts.systematized import is_drafted
from validlens.reports.document import Block, Diagram, Fold, Line, Paragraph, Quote, Section, Span, spaced
from validlens.reports.edition import Edition
from validlens.reports.phrases import clipped, column, stopped
from validlens.wording import quoted, sentence


def definition(edition: Edition) -> Iterator[Block]:
    """Yield the definition, clause by clause. A draft of one line, which the first screen gives whole, is left out."""
    run, concept = edition.run, edition.run.concept
    clauses = [block for clause in run.clauses for block in _clause(edition, clause)]
    if is_drafted(concept):
        if run.objections or any(clause.text != concept.definition for clause in run.clauses):
            yield Section("The draft definition, clause by clause", "clauses", clauses, folded=True)
        return
    decided = f"decided by {stopped(concept.decided_by)}" if concept.decided_by else "for which nobody is named."
    yield Paragraph(f"This report goes only by version {quoted(concept.version)} of these clauses, {decided}")
    yield from clauses
    yield Fold("From meanings to a number", [_diagram(edition)])


def _clause(edition: Edition, clause: Clause) -> Iterator[Block]:
    text = " ".join(stopped(line) for line in clause.text.splitlines() if line.strip())
    yield Paragraph(text, f"Clause {clause.number}. {clause.heading}:", small_print=" ".join(_held_by(edition, clause)))
    examples = [
        Quote("" if place else heading, text)
        for heading, texts in (("Counts", clause.examples), ("Does not count", clause.counterexamples))
        for place, text in enumerate(texts)
    ]
    if examples:
        yield Fold("Examples. Content warning: they may offend.", examples, sensitive=True)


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
