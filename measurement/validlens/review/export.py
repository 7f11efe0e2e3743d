"""Writes the forms of a run or of a concept alone, and each rater's share of items, as pages and spreadsheets."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from validlens.concepts import Context, SystematizedConcept
from validlens.concepts.clauses import clauses, concept_digest, numbered_keys
from validlens.errors import InputError
from validlens.files import check_replaceable, is_our_page, written_whole
from validlens.instruments.sample import population_digest
from validlens.review.answer_key import AnswerKey
from validlens.review.form_file import KEY_COLUMN, FormHeader
from validlens.review.forms.concept_review import concept_review
from validlens.review.forms.layout import Form
from validlens.review.forms.page import to_page
from validlens.review.forms.rating import rating_form, share_of
from validlens.review.forms.rating_page import to_rating_page
from validlens.review.forms.rating_table import is_blank_table, rating_table
from validlens.review.forms.sheet import is_filled_in, write_sheet
from validlens.review.forms.signing import signing
from validlens.review.forms.spot_check import spot_check
from validlens.review.items import to_rate, to_spot_check
from validlens.spec import Spec
from validlens.study.fingerprints import audit_id
from validlens.study.run import Run
from validlens.tables.items import Item
from validlens.tables.parts import can_be_judged
from validlens.tables.readers.table_file import read_table
from validlens.tables.write import write_table
from validlens.validity.reviews import context_digest

_FILE_NAME = re.compile(r'(?![.~\s])[^\x00-\x1f/\\:*?"<>|]{1,60}')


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
    key: AnswerKey | None = None,
) -> Exported:
    """Write forms that work offline from a file: `concept`, `spot-check`, `rate` and `sign-off`, as .html and .xlsx.

    The rating is also written as `rate.csv`.

    Args:
        subject: A run, or a concept, which gets the concept review alone.
        folder: Where to write them.
        context: The intended use of a concept that has no run yet.
        ratings: How many items to draw for blind rating.
        spot_checks: How many other items to show with the instrument's answers.
        key: Items from `keep_answer_key`, which raters get first and which decide whether they are qualified.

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
    rated: list[Item] = []
    if isinstance(subject, Run):
        if has_texts(subject) and subject.rounds is None:
            rated = to_rate(subject, ratings, spot_checks)
        forms, notes = _of_run(subject, rated, spot_checks)
    else:
        header = FormHeader(form="concept", **_about(subject, (), context))
        forms, notes = [concept_review(header, clauses(subject), context)], []
    pages = {str(form.header.form): folder / f"{form.header.form}.html" for form in forms}
    for page in pages.values():
        if is_filled_in(page.with_suffix(".xlsx")):
            raise _would_be_lost(page.with_suffix(".xlsx"))
        _check_ours(page)
    if isinstance(subject, Run) and rated:
        ids = [item.id for item in rated]
        pages["rate"] = write_share(subject, None, ids, folder, key=key, population=_population(subject))
    for form in forms:
        _write(to_page(form), form, pages[form.header.form])
    in_order = {name: pages[name] for name in ("concept", "spot-check", "rate", "sign-off") if name in pages}
    return Exported(pages=in_order, notes=tuple(notes))


def write_share(
    run: Run,
    rater: str | None,
    ids: Sequence[str],
    folder: Path,
    *,
    stem: str | None = None,
    key: AnswerKey | None = None,
    **header: Any,
) -> Path:
    """Write a rater's share of a run's items as NAME.html, NAME.xlsx and NAME.csv, and return the page's path.

    Args:
        run: The run that holds the items.
        rater: Whose share it is, or None if anyone may rate it.
        ids: The items, in the order in which to show them.
        folder: Where to write the files.
        stem: What to call the files. By default the rater's name, or else `rate`.
        key: Items to put first, to qualify the rater. Their right answers are not written.
        **header: Fields of the `FormHeader` that say how the items were drawn.

    Raises:
        InputError: If the name cannot be a file's, or answers would be overwritten.
    """
    stem = stem or rater or "rate"
    check_free(run, folder, stem)
    positions = run.items.positions(ids)
    if (positions < 0).any():
        raise InputError(f"The run has no item {ids[int(positions.argmin())]!r}.")
    scales = {name: indicator.scale for name, indicator in run.procedure.indicators.items()}
    about = _about(run.concept, run.clause_keys, run.context) | {"audit": audit_id(run), "rater": rater}
    keyed = [each.item for each in key.items] if key else []
    share = share_of(FormHeader(form="rate", scales=scales, **about | header), run, run.items.select(positions), keyed)
    form, page = rating_form(share), folder / f"{stem}.html"
    _write(to_rating_page(share, form, f"{stem}.xlsx"), form, page)
    write_table(rating_table(share), page.with_suffix(".csv"))
    return page


def check_free(run: Run, folder: Path, stem: str) -> None:
    """Refuse a name that a share's files cannot have, or whose spreadsheets already hold answers."""
    if not _FILE_NAME.fullmatch(stem):
        raise InputError(
            f"{stem!r} cannot be the name of a rater's files. Use up to 60 characters, starting with a letter or a "
            'digit, and none of / \\ : * ? " < > |.'
        )
    workbook, table = folder / f"{stem}.xlsx", folder / f"{stem}.csv"
    if is_filled_in(workbook):
        raise _would_be_lost(workbook)
    if table.is_file() and not is_blank_table(table, run.procedure.indicators):
        raise _would_be_lost(table)
    _check_ours(folder / f"{stem}.html")
    check_replaceable(table, lambda _: (folder / f"{stem}.html").exists() or workbook.exists())


def _check_ours(page: Path) -> None:
    check_replaceable(page, is_our_page)
    check_replaceable(page.with_suffix(".xlsx"), lambda path: read_table(path, columns=[KEY_COLUMN]).has(KEY_COLUMN))


def _would_be_lost(sheet: Path) -> InputError:
    return InputError(f"{sheet} has answers in it, which would be lost. Move it away, or choose another folder.")


def _write(html: str, form: Form, page: Path) -> None:
    with written_whole(page) as draft:
        draft.write_text(html, encoding="utf-8")
    with written_whole(page.with_suffix(".xlsx")) as draft:
        write_sheet(form, draft)


def _of_run(run: Run, rated: list[Item], spot_checks: int) -> tuple[list[Form], list[str]]:
    """Return a run's forms other than the rating, and why any was left out."""
    about = _about(run.concept, run.clause_keys, run.context) | {"population": _population(run), "audit": audit_id(run)}
    forms, notes = [concept_review(FormHeader(form="concept", **about), run.clauses, run.context)], []
    if not has_texts(run):
        notes.append("The run holds no text to show, so there is nothing to rate or spot-check. Name the text column.")
    else:
        try:
            shown = to_spot_check(run, spot_checks, rated)
        except InputError as error:
            shown = []
            notes.append(f"There is no spot check. {error}")
        if shown:
            forms.append(spot_check(FormHeader(form="spot-check", **about), run, shown))
        elif spot_checks and not notes:
            free = ", and were not drawn for labelling" if run.rounds else ""
            notes.append(f"There is no spot check, as too few items have an answer from the instrument{free}.")
    if run.rounds:
        notes.append("There is no rating form, as this run is labelled in rounds. `validlens label` writes the next.")
    signed = FormHeader(form="sign-off", fingerprints=run.signed_parts, run_made=run.created.date(), **about)
    return [*forms, signing(signed, run)], notes


def has_texts(run: Run) -> bool:
    """Return whether a run holds anything for people to read."""
    return any(run.items.texts) or any(map(can_be_judged, run.items))


def _population(run: Run) -> str:
    return population_digest(run.items.ids[run.items.having("population")])


def _about(concept: SystematizedConcept, numbered: tuple[str, ...], context: Context | None) -> dict[str, Any]:
    return {
        "concept": concept.name,
        "version": concept.version,
        "wording": concept_digest(concept),
        "clause_keys": numbered_keys(concept, numbered),
        "context": context_digest(context) if context else "",
    }
