"""The user's own candidates, as instruments that could take the present one's place."""

from collections.abc import Mapping, Sequence

from validlens.errors import InputError
from validlens.instruments.base import Instrument
from validlens.instruments.judge.declared import answer_in
from validlens.instruments.ratings import Ratings
from validlens.instruments.ratings.stray_values import range_without_strays
from validlens.instruments.scales import Categorical, Interval
from validlens.study.study import Study
from validlens.tables.cells import fold, to_number
from validlens.tables.items import ItemTable
from validlens.tables.table import header_key

Candidates = Mapping[str, Instrument | str] | Sequence[Instrument | str]
"""Instruments, or the names of a study's other instruments or of its items' columns. A mapping names each one."""


def by_name(given: Candidates) -> dict[str, Instrument | str]:
    """Return candidates under their names."""
    if isinstance(given, Mapping):
        return dict(given)
    named: dict[str, Instrument | str] = {}
    for each in [given] if isinstance(given, str | Instrument) else given:
        if (name := each if isinstance(each, str) else each.name) in named:
            raise InputError(
                f"Two candidates are named {name!r}. Give them in a mapping, each under a name of its own."
            )
        named[name] = each
    return named


def named_candidates(study: Study, items: ItemTable, given: Candidates, reference: str) -> dict[str, Instrument]:
    """Return each candidate under its name, as it would stand in the study."""
    others = {each.name: each for each in (*study.compared, *study.references)}
    named: dict[str, Instrument] = {}
    for name, each in by_name(given).items():
        instrument = (others.get(each) or _column(study, items, each)) if isinstance(each, str) else each
        if instrument.provenance().kind == "human" or instrument.name == reference:
            raise InputError(f"{name!r} holds the labels that a candidate must agree with, so it cannot be one.")
        # Whoever checked it as a reference did not check it in this place.
        named[name] = instrument.replace(name=study.instrument.name, qualified=None)
    return named


def _column(study: Study, items: ItemTable, name: str) -> Ratings:
    """Return a column of answers, read as the present one is, or else of scores that need cut points."""
    column, source, present = items.column(name), study.items, study.instrument
    for reference in study.references:
        is_people = isinstance(reference, Ratings) and reference.kind == "human"
        if is_people and header_key(column) in map(header_key, getattr(reference, "raters", ())):
            raise InputError(f"The column {column!r} holds people's labels, so it cannot be a candidate.")
    labels, parser = (present.labels, present.parser) if isinstance(present, Ratings) else ({}, None)
    cells = [cell for cell in items.cells(column) if cell]
    if parser is not None and not any(answer_in(cell, parser) for cell in cells):
        parser = None
    said = [fold(answer_in(cell, parser)) for cell in cells]
    scale, translated = study.operationalization.item_scale, set(map(fold, labels))
    numbers = [each for each in said if to_number(each) is not None]
    is_score = 2 * len(numbers) > len(said) and isinstance(scale, Categorical)
    if is_score and 20 * sum(scale.parse(each) is None and each not in translated for each in numbers) < len(numbers):
        is_score = False  # A few stray numbers among the scale's own are missing answers.
    own_scale = None
    if is_score:
        table, _ = source._read(source.id)
        ends = range_without_strays(table, column, (), level="interval", parser=parser)
        own_scale = Interval(low=ends.low, high=ends.high)
    return Ratings(
        name=present.name,
        path=source.path,
        frame=source.frame,
        where=source.where,
        id=source.id,
        raters=(column,),
        indicator=source.criterion,
        scale=own_scale,
        labels={} if is_score or translated.isdisjoint(said) else labels,
        parser=parser,
        kind="model",
        blank="missing",
        off_scale="missing",
    )
