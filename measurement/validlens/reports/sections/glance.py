"""The lenses at a glance: how each question stands for the declared use."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from validlens.reports.document import Line, Span, Table, spaced
from validlens.reports.edition import Edition
from validlens.reports.phrases import LENS_WORDS, mark, stopped
from validlens.reports.sections.topics import provenance_tags, urgency
from validlens.study.conclusion import Requirement, standard
from validlens.validity.core.finding import Lens
from validlens.wording import series

NOT_CHECKED = "not-checked"
"""The anchor of the part that lists the lenses with no finding."""


class Standing(NamedTuple):
    """How one question stands for a run's use.

    Attributes:
        question: What is asked, so that a yes is good news.
        lens: None for the question about the labels.
        required: Whether the use requires any evidence on it.
        verdict: A mark, whose `target` is the verdict. Where the use requires evidence and no problem was found, it is
            the verdict on that evidence, which may differ from the lens's own.
        needs: The required evidence, or the part of it that is lacking, in words.
        tags: What limits the verdict, such as "Model-labelled".
    """

    question: str
    lens: Lens | None
    required: bool
    verdict: Span
    needs: str
    tags: Sequence[Span]


def standings(edition: Edition) -> list[Standing]:
    """Return each lens, and the labels if the use requires anything of them. Required ones and problems come first."""
    required = [each for each in edition.run.requirements if each.waived is None]
    found = [_of_lens(edition, lens, [each for each in required if each.lens == lens]) for lens in LENS_WORDS]
    if parts := [each for each in required if each.lens is None]:
        tags = provenance_tags(edition, [finding for each in parts for finding in each.findings])
        verdict = min((each.verdict for each in parts), key=urgency)
        found.insert(0, Standing("Can the labels be trusted?", None, True, mark(verdict), _needs(parts), tags))
    return sorted(found, key=lambda each: (not each.required, each.verdict.target != "against"))


def at_a_glance(edition: Edition) -> Iterator[Table]:
    """Yield a table of the questions that the use requires, and one of the rest."""
    every, examined = standings(edition), lenses_with_a_section(edition)
    for required, title in ((True, f"Required for {use_in_words(edition)}"), (False, "Not needed for this use")):
        rows: list[list[Line]] = []
        for each in (each for each in every if each.required == required):
            anchor = "sources" if each.lens is None else each.lens if each.lens in examined else NOT_CHECKED
            needs = [Span("aside", each.needs)] if each.needs else []
            rows.append([[Span("link", each.question, anchor), *spaced([*each.tags, *needs])], each.verdict])
        if not required and any(not each.required and each.verdict.target == "against" for each in every):
            title += ", though a problem always counts"
        if rows:
            yield Table(title, ["Question", "Verdict"], rows, "lenses")


def lenses_with_a_section(edition: Edition) -> set[Lens | None]:
    """Return the lenses that have any finding, here or in another study."""
    run = edition.run
    return {each.lens for each in run.findings} | {lens for carried in run.carried for lens in carried.lenses}


def use_in_words(edition: Edition) -> str:
    """Return the use and the stakes that a run is held to, to follow "for"."""
    held_to = standard(edition.run)
    uses = {
        "estimate": "a corrected estimate",
        "track": "tracking scores",
        "rank": "ranking models",
        "act": f"acting on single {edition.noun}",
    }
    return f"{uses[held_to.use]} at {held_to.stakes} stakes{'' if held_to.declared else ' (the study names no use)'}"


def _of_lens(edition: Edition, lens: Lens, parts: Sequence[Requirement]) -> Standing:
    run, own = edition.run, edition.run.lenses[lens]
    elsewhere = own == "not_examined" and any(lens in carried.lenses for carried in run.carried)
    verdict, needs, tags = mark(own, elsewhere=elsewhere), _needs(parts), _tags(edition, lens)
    if own == "against":  # A problem counts whatever the use.
        needs = ""
    elif parts:
        for_use = min((each.verdict for each in parts), key=urgency)
        if for_use == "supports" and own == "not_examined":  # No green mark stands where nobody looked.
            needs = f"This use needs only {series(each.words for each in parts)}, which it has."
        elif for_use == "supports" and own != "supports":
            verdict = Span("mark", "Enough for this use", "supports")
        elif for_use != own:
            is_begun = for_use == "not_examined" and any(each.verdict == "supports" for each in parts)
            verdict, tags = mark("inconclusive" if is_begun else for_use), provenance_tags(edition, parts[0].findings)
    if any(each.is_carried for each in parts):
        tags = [*tags, Span("tag", "From an earlier period")]
    return Standing(LENS_WORDS[lens].question, lens, bool(parts), verdict, needs, tags)


def _needs(parts: Sequence[Requirement]) -> str:
    named = [each for each in parts if each.name != each.lens]  # A whole lens is named by its question.
    if lacking := [each.words for each in named if each.verdict != "supports"]:
        return stopped(f"To be shown: {series(lacking)}")
    return stopped(f"Shown: {series(each.words for each in named)}") if named else ""


def _tags(edition: Edition, lens: Lens) -> list[Span]:
    run = edition.run
    deciding = [each for each in run.findings if each.lens == lens and each.required]
    limits = provenance_tags(edition, deciding)
    limits = [Span("tag", "Model-made labels and review")] if len(limits) > 1 else limits
    about = {each.reference for each in deciding if each.value is not None}
    if lens == "reliability" and about and not about & {None, run.instrument}:
        limits.append(Span("tag", "The raters only"))
    return limits
