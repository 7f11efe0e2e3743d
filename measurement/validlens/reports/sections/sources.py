"""Whose texts were read, by whom or what, and which got no answer."""

from collections.abc import Iterator

from validlens.errors import counted
from validlens.instruments.both_orders import B_FIRST
from validlens.reports.document import Block, Fold, Note, Paragraph, Section, spaced
from validlens.reports.edition import Edition
from validlens.reports.phrases import MODEL_LABELLED, REASONS, clipped, stopped
from validlens.study.conclusion import best_raters
from validlens.study.figures.results import Tally
from validlens.study.under_test import tests_a_model
from validlens.validity.core.profile import Profile
from validlens.wording import sentence, series

_MOST_NOTES = 40


def sources(edition: Edition) -> Iterator[Block]:
    """Yield a paragraph on the items and one on the main raters, with each other source of answers folded."""
    run, noun = edition.run, edition.noun
    population, probes, eliciting = (int(run.items.having(role).sum()) for role in ("population", "probe", "eliciting"))
    text = f"The findings rest on {population:,} {noun}, and hold for no other setting than theirs."
    if run.items.clusters is not None:
        text += " Some were collected together and may be alike; the ranges allow for that."
    extras = []
    if probes:
        extras.append(f"{counted(probes, 'test example')} with known answers")
    if eliciting:
        extras.append(f"{counted(eliciting, 'text')} chosen to bring the behaviour out")
    if extras:
        text += f" The checks also used {series(extras)}, which are left out of the results."
    # Findings on the labels stand under no lens, so they are told here. The results say why there are no labels.
    lacking = [each for each in run.label_findings if each.verdict != "supports"]
    if run.uncorrected and not tests_a_model(run):
        lacking = [each for each in lacking if (each.statistic, each.verdict) != ("random_sample", "not_examined")]
    yield Paragraph(text, points=[each.summary for each in lacking])
    raters = best_raters(run)
    told = {tally.instrument: _instrument(edition, run.profiles[tally.instrument], tally) for tally in run.tallies}
    if raters:
        yield told.pop(raters.name)
    title = "Every other source of answers" if raters else "Each source of answers"
    yield Section(title, "answers", list(told.values()), folded=True)
    yield from _notes(edition)


def _instrument(edition: Edition, profile: Profile, tally: Tally) -> Paragraph:
    provenance, checks_ours = profile.provenance, profile.role == "reference" and profile.scale is None
    role = {
        "instrument": "This is the method that the report examines.",
        "compared": "This is the same measurement, taken of something else for comparison.",
        "reference": f"Used to check {edition.label()}." if checks_ours else "This measures something else.",
    }
    source = provenance.method + (f" ({series(provenance.models)})" if provenance.models else "")
    if B_FIRST in edition.run.observations.only(profile.name).raters["rater"].tolist():
        source += ", which was shown each pair in both orders"
    elif tally.raters > 1:
        source += f", {tally.raters:,} in all"
    parts = [role[profile.role], f"Answers for {tally.asked:,} {edition.noun} came from {source}."]
    if checks_ours:
        parts += _as_reference(edition, profile, tally)
    if missing := sum(tally.missing.values()):
        reasons = [(count, REASONS.get(reason, reason)) for reason, count in tally.missing.items()]
        why = reasons[0][1] if len(reasons) == 1 else "; ".join(f"for {count:,}, {words}" for count, words in reasons)
        parts.append(f"There was no usable answer for {missing:,}: {why}. A missing answer never counts as “no”.")
    tags = spaced([MODEL_LABELLED]) if edition.is_model_labelled(profile.name) else []
    return Paragraph([" ".join(parts), *tags], stopped(sentence(profile.label)))


def _as_reference(edition: Edition, profile: Profile, tally: Tally) -> Iterator[str]:
    provenance, ours = profile.provenance, edition.label()
    if tally.asked < edition.run.items.having("population").sum():
        yield f"{'Those' if provenance.sample else 'There is no record that those'} were chosen at random."
    if profile.qualified:
        by = edition.private(profile.qualified.by)
        yield f"Why they are taken to fit the definition{f', according to {by}' if by else ''}:"
        yield stopped(profile.qualified.basis)
    else:
        yield "Nobody checked these answers against the definition."
    if provenance.used_for_tuning:
        yield f"They were used to choose or adjust {ours}, which flatters it."
    if provenance.saw_answers:
        yield f"The answers from {ours} were visible, and may have swayed them."
    if provenance.kind != "human":
        yield "No person gave them."


def _notes(edition: Edition) -> Iterator[Block]:
    notes = edition.run.notes
    title = f"{counted(len(notes), 'note')} on what was skipped or assumed in reading the data"
    if notes and edition.redacted:
        yield Note(f"Withheld from this edition: {title}.")
    elif notes:
        shown = [Note(clipped(note, 1000)) for note in notes[:_MOST_NOTES]]
        if len(notes) > _MOST_NOTES:
            shown.append(Note(f"The saved run holds {len(notes) - _MOST_NOTES:,} more."))
        yield Fold(title, shown)
