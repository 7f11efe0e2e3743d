"""The first screen: the answer and its chart, what was counted, the uses, the worst problem and what comes next."""

from collections.abc import Iterator
from typing import NamedTuple

from validlens.concepts.systematized import is_drafted
from validlens.errors import counted
from validlens.instruments.scales import Binary
from validlens.reports.document import Block, Line, Note, Paragraph, Span, spaced
from validlens.reports.edition import Edition
from validlens.reports.phrases import MODEL_MADE, clipped, stopped
from validlens.reports.sections.claims import claim_plots
from validlens.reports.sections.criteria import judges_by_criteria
from validlens.reports.sections.glance import at_a_glance
from validlens.reports.sections.headline import headline_paragraph, is_unsound
from validlens.reports.sections.key_chart import key_chart
from validlens.reports.sections.periods import period_answer, period_chart, period_evidence
from validlens.reports.sections.review_record import signature_lines
from validlens.reports.sections.worst_problem import worst_problem
from validlens.study.conclusion import best_raters, misses_concept
from validlens.study.figures.results import Tally
from validlens.study.next_steps import next_steps
from validlens.study.run import Run
from validlens.study.under_test import tests_a_model
from validlens.validity.shared.objections import most_pressing_first
from validlens.wording import quoted

_MOST_STEPS = 3
_KINDS = {"human": "people", "model": "an AI program", "rule": "fixed rules"}


class Brief(NamedTuple):
    """The sentences of a first screen, for the page and the terminal alike. `document.plain` gives their words."""

    answer: Paragraph
    counted: Paragraph
    uses: Paragraph
    problem: Paragraph
    next: Paragraph | None


def brief(edition: Edition) -> Brief:
    """Return the five things that a first screen says."""
    run = edition.run
    if run.series:
        return Brief(period_answer(edition), _counted(edition), _uses(run), period_evidence(edition), _next(run))
    return Brief(headline_paragraph(edition), _counted(edition), _uses(run), worst_problem(edition), _next(run))


def summary(edition: Edition) -> Iterator[Block]:
    """Yield the first screen."""
    run, told = edition.run, brief(edition)
    yield told.answer
    if run.series:
        yield period_chart(edition)
        yield told.problem
        yield from claim_plots(edition)
        yield from (told.counted, told.uses)
    else:
        if run.claims:
            yield from claim_plots(edition)
        elif chart := key_chart(edition):
            yield chart
        yield from (told.counted, told.uses, told.problem)
    yield from _objections(edition)
    if run.lock and run.lock.changes:
        changes = Span("link", counted(len(run.lock.changes), "change"), "lock")
        yield Paragraph([changes, " made after the plan and its bars were locked."], "Changed along the way:")
    yield from signature_lines(edition)
    if told.next:
        yield told.next
    yield from at_a_glance(edition)
    yield Note("Neither “Not checked” nor “Not needed” means that all is well.")
    yield from judges_by_criteria(edition, others=False)


def _counted(edition: Edition) -> Paragraph:
    run, concept = edition.run, edition.run.concept
    definition, where = clipped(concept.definition.rstrip("."), 300), run.context.population.rstrip(".")
    # A draft's words were not written to follow "We counted".
    what = f"{quoted(definition)} (a draft definition)" if is_drafted(concept) else definition
    counts = all(isinstance(each.scale, Binary) for each in run.procedure.indicators.values())
    lead = "We counted" if counts else "We measured"
    if misses_concept(run):
        lead = "We meant to count" if counts else "We meant to measure"
    return Paragraph(f"{stopped(what)} In {where}, {_who_counted(edition)}", lead)


def _who_counted(edition: Edition) -> str:
    run, tallies = edition.run, {tally.instrument: tally for tally in edition.run.tallies}
    own, raters = run.profiles[run.instrument], best_raters(run)
    rated = f"{_rated(tallies[own.name])} {edition.noun}"
    if tests_a_model(run):
        return f"the model under test was tried on {rated}."
    text = f"{own.label} ({_KINDS[own.provenance.kind]}) rated {rated}"
    if raters:
        is_unchecked = raters.provenance.kind == "human" and raters.qualified is None
        unchecked = ", not checked against the definition" if is_unchecked else ""
        text += f"; {raters.label} ({_KINDS[raters.provenance.kind]}{unchecked}) rated {_rated(tallies[raters.name])}"
    people = [each for each in run.profiles.values() if each.provenance.kind == "human" and each.scale is None]
    reviewed = any(each.kind == "human" and (each.spot_checks or each.ratings) for each in run.reviews)
    if own.provenance.kind != "human" and not people and not reviewed:
        text += ". No person checked these answers"
    return f"{text}."


def _rated(tally: Tally) -> str:
    missing = sum(tally.missing.values())
    return f"{tally.asked - missing:,} of {tally.asked:,}" if missing else f"{tally.asked:,}"


def _uses(run: Run) -> Paragraph:
    context = run.context
    excluded = "; ".join(use.rstrip(".") for use in context.not_for) or "any other use"
    lead = "You may rely on this for"
    if run.conclusion != "fit":
        lead = "It was meant for" if is_unsound(run) else "It is meant for"
    waived = [f"Waived: {each.words}. {stopped(each.waived)}" for each in run.requirements if each.waived]
    text: Line = [f"{stopped(context.purpose)} ", Span("strong", "Not for"), f" {excluded}."]
    return Paragraph(text, lead, small_print=" ".join(waived))


def _objections(edition: Edition) -> Iterator[Paragraph]:
    """Yield the most pressing open objection, with a count of the rest."""
    if still_open := [each for each in most_pressing_first(edition.run.objections) if each.is_open]:
        first, lead = still_open[0], f"{counted(len(still_open), 'open objection')}."
        link = Span("link", f"No. {first.number}", f"objection-{first.number}")
        if all(each.kind == "model" for each in still_open):
            yield Paragraph(["Read ", link, " first. ", MODEL_MADE], lead)
            return
        words = edition.private(first.comment)
        said = f" {quoted(clipped(words.splitlines()[0], 120))}" if words else ""
        tags = spaced([MODEL_MADE]) if first.kind == "model" else []
        yield Paragraph([link, f": {first.headed_summary}{said}", *tags], lead)


def _next(run: Run) -> Paragraph | None:
    if not (steps := next_steps(run)[:_MOST_STEPS]):
        return None
    if len(steps) == 1:
        return Paragraph(str(steps[0]), "Next:")
    if len({step.who for step in steps}) == 1:
        return Paragraph(f"{steps[0].who} should", "Next:", [stopped(step.what) for step in steps], ordered=True)
    return Paragraph("", "Next:", [str(step) for step in steps], ordered=True)
