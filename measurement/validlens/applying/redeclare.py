"""A validated run's study, declared again for new items."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
from pydantic import ValidationError

from validlens.concepts import Claim, Context
from validlens.concepts.systematized import is_drafted
from validlens.errors import InputError, listing, option
from validlens.instruments.base import Instrument
from validlens.instruments.chatbot import Chatbot
from validlens.instruments.function import Function
from validlens.instruments.judge.declared import answer_in
from validlens.instruments.operationalization import Operationalization
from validlens.instruments.ratings import Ratings
from validlens.instruments.ratings.stray_values import range_without_strays
from validlens.instruments.sample import Sample
from validlens.instruments.scales import Ordinal
from validlens.review.stray_answers import known_answers, open_scale
from validlens.stats.estimate import Floats
from validlens.study.figures.claim_groups import check_claims
from validlens.study.rounds.figures import ON_LABELS
from validlens.study.run import Run
from validlens.study.saved.rebuild import first_error
from validlens.study.study import Study
from validlens.tables.cells import fold
from validlens.tables.declared import WITHOUT_DATA, Source, reading
from validlens.tables.items import Items
from validlens.tables.readers.table_file import Table, TableFile, read_table
from validlens.validity.content import Completeness
from validlens.validity.core.check import Check, InstrumentName

_S = TypeVar("_S")

_NO_PART_OF_IT = {"path", "frame", "notes", "label", "qualified"}
_CONNECTION = {"url", "key_env", "concurrency", "requests_per_minute", "retries", "timeout", "price"}
"""Settings that may change between periods. A server that answers otherwise is caught by the fixed set."""


def redeclared(
    run: Run,
    declared: dict[str, Any],
    data: Path | pd.DataFrame,
    name: str,
    *,
    own: Study | None,
    judge: str | None,
    random_labels: bool,
) -> Study:
    """Return the study of a new period: the same concept, instrument, use and claims, on other items.

    Args:
        run: The period before it.
        declared: The declaration of the run that was validated.
        data: The new items.
        name: What to call the period.
        own: The user's study, whose instrument is used if it is the one that was validated.
        judge: The column of the instrument's answers, if it is not the one declared.
        random_labels: Any labels among the new items are on a simple random sample of them.
    """
    source: dict[str, Any] = {"path": None, "frame": data} if isinstance(data, pd.DataFrame) else {"path": data}
    source = {"frame": None, "notes": ()} | source
    items = Items.model_validate(declared["items"] | source)
    if own is None:
        plan = _loaded(Operationalization.model_validate, declared["operationalization"])
        instrument = _loaded(Instrument.model_validate, _reading(declared["instrument"], source))
        chatbot = declared.get("chatbot") and _loaded(Chatbot.model_validate, declared["chatbot"])
    else:
        _check_same(declared, own)
        plan, chatbot = own.operationalization, own.chatbot
        instrument = own.instrument.replace(**source) if isinstance(own.instrument, Source) else own.instrument
    if judge:
        instrument = _in_column(instrument, judge, items)
    if isinstance(instrument, Ratings):
        instrument = instrument.replace(sample=None)
    expected = [
        column
        for each in (items, instrument)
        if isinstance(each, Source)
        for column in each._expected(list(plan.indicators))
    ]
    if isinstance(data, Path):
        items = reading(items, file := TableFile(data, expected))
    table = file.table() if isinstance(data, Path) else read_table(data)
    _check_columns(table, items, instrument, list(plan.indicators))
    references = list(_references(declared, source, table, own, random_labels=random_labels))
    if random_labels and not any(isinstance(each, Ratings) for each in references):
        raise InputError(f"{table.name} has no labels in the columns of the validated run's raters.")
    humans = [column for each in references if isinstance(each, Ratings) for column in each.raters]
    _refuse_new_grades(plan, instrument, table)
    plan = without_strays(plan, instrument, table, humans, known_answers(run))
    claims, items = _judgeable([Claim.model_validate(each) for each in declared.get("claims", ())], items)
    context = Context.model_validate(declared["context"])
    return Study(
        title=f"What changed in {name}?",
        operationalization=plan,
        instrument=instrument,
        references=references,
        items=items,
        chatbot=chatbot,
        context=context.replace(population=f"the {context.items_are} of {name}"),
        claims=claims,
        checks=_checks(declared, {each.name for each in references}),
        credits=run.credits,
        seed=run.seed,
    )


def without_strays(
    plan: Operationalization, instrument: Instrument, table: Table, humans: list[str], known: Floats
) -> Operationalization:
    """Return a plan whose open scale is closed to the failure codes and slips in a new table, as in `quick`."""
    scale = open_scale(plan.concept, plan.indicators)
    # A judge that is asked is told the scale, so another scale would make it another instrument.
    if scale is None or not isinstance(instrument, Ratings):
        return plan
    if not table.has(judge := _column_of(instrument)):
        return plan
    ends = range_without_strays(table, judge, humans, level=scale.level, parser=instrument.parser, known=known)
    scale = scale.replace(
        low=ends.low if scale.low is None else scale.low, high=ends.high if scale.high is None else scale.high
    )
    return plan.replace(indicators={name: each.replace(scale=scale) for name, each in plan.indicators.items()})


def _refuse_new_grades(plan: Operationalization, instrument: Instrument, table: Table) -> None:
    """Refuse the grades that a scale lacks only because its first file did, such as 1 and 2 beside 3 to 5."""
    scale = plan.indicator_scale
    if not (is_drafted(plan.concept) and isinstance(scale, Ordinal) and isinstance(instrument, Ratings)):
        return
    if not all(map(str.isdecimal, scale.options)) or not table.has(judge := _column_of(instrument)):
        return
    low, *_, high = sorted(map(int, scale.options))
    top = min((each for each in (5, 7, 10) if each >= high), default=0)
    unseen = {str(grade) for grade in range(1, top + 1) if not low <= grade <= high}
    for position, cell in enumerate(table.cells(judge)):
        if cell and (grade := fold(answer_in(cell, instrument.parser))) in unseen:
            raise InputError(
                f"{table.where(position, judge)}: {grade} is not on the validated run's scale, {low} to {high}. If it "
                f"is a real grade, make that run again with every grade in {option('options')}. If not, leave it blank."
            )


def _column_of(instrument: Ratings) -> str:
    return next(iter(instrument.raters), instrument.value or "value")


def _in_column(instrument: Instrument, column: str, items: Items) -> Ratings:
    """Return ratings that read one column of the items, whatever the layout of the table that was validated."""
    if not isinstance(instrument, Ratings):
        raise InputError(f"{option('judge')} is for a judge that is a column, and this one is not.")
    return instrument.replace(raters=[column], id=items.id, value=None, missing=None, note=None, blank="missing")


def _check_columns(table: Table, items: Items, instrument: Instrument, indicators: list[str]) -> None:
    needed = list(dict.fromkeys(items._expected(())))
    if lacking := [column for column in needed if not table.has(column)]:
        raise InputError(
            f"{table.name} has no column {lacking[0]!r}. New items need a table with the columns that the validated "
            f"run knows as {listing(needed)}, and this one has {listing(table.frame.columns)}."
        )
    if isinstance(instrument, Ratings) and len(indicators) == 1:
        columns = instrument.raters or [instrument.value or "value", *indicators]
        if not any(table.has(column) for column in columns):
            raise InputError(
                f"{table.name} has no column {columns[0]!r}. Name the one that holds the judge's answers with "
                f"{option('judge')}."
            )


def _judgeable(claims: list[Claim], items: Items) -> tuple[list[Claim], Items]:
    """Return the claims whose systems and groups the items have, and the items with a note on each other claim."""
    if not any(claim.by or claim.group or claim.rank for claim in claims):
        return claims, items
    loaded, kept, notes = items.load(), [], []
    for claim in claims:
        try:
            check_claims([claim], loaded)
            kept.append(claim)
        except InputError:
            notes.append(f"The claim {str(claim)!r} is not judged, as this period lacks a system or group for it.")
    return kept, items.replace(notes=notes)


def _loaded(load: Callable[[Any], _S], declared: dict[str, Any]) -> _S:
    try:
        return load(declared)
    except ValidationError as error:
        raise InputError(
            f"This run uses code of your own that is not loaded ({first_error(error)}). "
            f"Name its study with {option('study')}."
        ) from error


def _reading(declared: dict[str, Any], source: dict[str, Any]) -> dict[str, Any]:
    """Return an instrument's declaration with the new items as its table, if it reads one."""
    return declared | source if "frame" in declared else declared


def _check_same(declared: dict[str, Any], own: Study) -> None:
    """Refuse another instrument or plan. A setting that a later validlens added must be at its default."""
    for part in ("operationalization", "instrument"):
        whole, chosen = (
            getattr(own, part).model_dump(
                mode="json", context=WITHOUT_DATA, exclude={"frame"}, exclude_defaults=is_short
            )
            for is_short in (False, True)
        )
        if places := [*_lacking(declared[part], whole, part), *_lacking(chosen, declared[part], part)]:
            raise InputError(
                f"The study's {places[0]} is not what was validated, and evidence holds for one instrument only. "
                "Restore it, or audit the new one and apply that."
            )


def _lacking(one: Any, other: Any, place: str) -> Iterator[str]:
    """Yield each setting of one declaration that another does not share."""
    if isinstance(one, dict) and isinstance(other, dict):
        ignored = {"instrument": _NO_PART_OF_IT, "instrument.model": _CONNECTION}.get(place, set())
        for name in (name for name in one if name not in ignored):
            yield from _lacking(one[name], other.get(name), f"{place}.{name}")
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        for pair in zip(one, other, strict=True):
            yield from _lacking(pair[0], pair[1], place)
    elif one != other:
        yield place


def _references(
    declared: dict[str, Any], source: dict[str, Any], table: Table, own: Study | None, *, random_labels: bool
) -> Iterator[Instrument]:
    """Yield the raters whose columns hold labels of the new items, and any rival that costs nothing."""
    given = {each.name: each for each in (own.references if own else ())}
    for each in declared["references"]:
        if (each.get("sample") or {}).get("part") == "development":  # The sealed part has the same raters.
            continue
        if each["type"] == Ratings.type_name() and each["path"] == declared["items"]["path"]:
            columns = [name for name in each["raters"] if table.has(name) and any(table.cells(name))]
            if columns and each["scale"] is None:
                fresh = {"raters": columns, "sample": Sample() if random_labels else None, "used_for_tuning": False}
                yield _loaded(Ratings.model_validate, each | source | fresh)
        elif each["type"] == Function.type_name() and each["scale"] and not each["models"]:
            with suppress(ValidationError):
                yield given.get(each["name"]) or Function.model_validate(each)


def _checks(declared: dict[str, Any], references: set[str]) -> list[Check]:
    """Return the checks that this period's own answers and labels can face. The others' evidence is carried."""
    checks: list[Check] = []
    for each in declared["checks"]:
        with suppress(ValidationError):
            check = Check.model_validate(each)
            if isinstance(check, (Completeness, *ON_LABELS)) and set(check.names(InstrumentName)) <= references:
                checks.append(check)
    return checks if any(isinstance(each, Completeness) for each in checks) else [Completeness(), *checks]
