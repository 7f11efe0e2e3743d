"""Writes every form of a run, or of a concept alone, as a page and as a spreadsheet."""

from pathlib import Path
from typing import Any

import pandas as pd

from validlens.concepts import Context, SystematizedConcept
from validlens.concepts.clauses import clauses, concept_digest, numbered_keys
from validlens.errors import InputError
from validlens.files import written_whole
from validlens.instruments.sample import population_digest
from validlens.review.form_file import FormHeader
from validlens.review.forms.concept_review import concept_review
from validlens.review.forms.item_forms import rating, spot_check
from validlens.review.forms.layout import Form
from validlens.review.forms.page import to_page
from validlens.review.forms.sheet import is_filled_in, write_sheet
from validlens.review.forms.signing import signing
from validlens.review.items import to_rate, to_spot_check
from validlens.spec import Spec
from validlens.study.run import Run
from validlens.validity.reviews import context_digest


class Exported(Spec):
    """The forms that `export_review` wrote.

    Attributes:
        pages: Each page, under the name of its form. Its spreadsheet is beside it.
        notes: Why any form was left out.
    """

    pages: dict[str, Path]
    notes: tuple[str, ...]


def export_review(
    subject: Run | SystematizedConcept,
    folder: str | Path,
    *,
    context: Context | None = None,
    ratings: int = 50,
    spot_checks: int = 24,
) -> Exported:
    """Write forms that work offline from a file: `concept`, `spot-check`, `rate` and `sign-off`, as .html and .xlsx.

    Args:
        subject: A run, or a concept, which gets the concept review alone.
        folder: Where to write them.
        context: The intended use of a concept that has no run yet.
        ratings: How many items to draw for blind rating.
        spot_checks: How many other items to show with the instrument's answers.

    Raises:
        InputError: If a spreadsheet that would be replaced has answers in it.

    Example:
        >>> import validlens as vl
        >>> exported = vl.export_review(run, "forms", ratings=10, spot_checks=6)
        >>> [page.name for page in exported.pages.values()]
        ['concept.html', 'spot-check.html', 'rate.html', 'sign-off.html']
    """
    folder = Path(folder)
    if min(ratings, spot_checks) < 0:
        raise InputError("The numbers of items to rate and to spot-check cannot be negative.")
    if isinstance(subject, Run):
        forms, notes = _of_run(subject, ratings, spot_checks)
    else:
        header = FormHeader(form="concept", **_about(subject, (), context))
        forms, notes = [concept_review(header, clauses(subject), context)], []
    pages = {str(form.header.form): folder / f"{form.header.form}.html" for form in forms}
    for sheet in (page.with_suffix(".xlsx") for page in pages.values()):
        if is_filled_in(sheet):
            raise InputError(f"{sheet} has answers in it, which would be lost. Move it away, or choose another folder.")
    for form, page in zip(forms, pages.values(), strict=True):
        with written_whole(page) as draft:
            draft.write_text(to_page(form), encoding="utf-8")
        with written_whole(page.with_suffix(".xlsx")) as draft:
            write_sheet(form, draft)
    return Exported(pages=pages, notes=tuple(notes))


def _of_run(run: Run, ratings: int, spot_checks: int) -> tuple[list[Form], list[str]]:
    population = population_digest(run.items.ids[run.items.having("population")])
    about = _about(run.concept, run.clause_keys, run.context) | {"population": population}
    forms, notes = [concept_review(FormHeader(form="concept", **about), run.clauses, run.context)], []
    if pd.isna(run.items.texts).all() and pd.isna(run.items.cells("@conversation")).all():
        notes.append("The run holds no text to show, so there is nothing to rate or spot-check. Name the text column.")
    else:
        rated = to_rate(run, ratings, spot_checks)
        try:
            shown = to_spot_check(run, spot_checks, rated)
        except InputError as error:
            shown = []
            notes.append(f"There is no spot check. {error}")
        if shown:
            forms.append(spot_check(FormHeader(form="spot-check", **about), run, shown))
        elif spot_checks and not notes:
            notes.append("There is no spot check, as too few items have an answer from the instrument.")
        if rated:
            scales = {name: indicator.scale for name, indicator in run.procedure.indicators.items()}
            forms.append(rating(FormHeader(form="rate", scales=scales, **about), run, rated))
    return [*forms, signing(FormHeader(form="sign-off", fingerprints=run.signed_parts, **about), run)], notes


def _about(concept: SystematizedConcept, numbered: tuple[str, ...], context: Context | None) -> dict[str, Any]:
    return {
        "concept": concept.name,
        "version": concept.version,
        "wording": concept_digest(concept),
        "clause_keys": numbered_keys(concept, numbered),
        "context": context_digest(context) if context else "",
    }
