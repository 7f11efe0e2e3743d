"""Finds what is private in a run: its people, its files and servers, and its items' texts."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from validlens.reports.redaction.screen import A_FILE, SHORTEST_QUOTATION, WITHHELD, Replacements, Screen, host_of
from validlens.study.run import Run
from validlens.tables.part_cells import PART
from validlens.tables.parts import parts_of
from validlens.wording import quoted

_OF_PEOPLE, _OF_FILES = {"by", "decided_by", "rater"}, {"path", "folder", "source"}


def screen_for(runs: Sequence[Run], texts: set[str], withhold: str | Sequence[str]) -> Screen:
    """Return the screen that takes out some runs' private names, some texts, and any phrases that the user gave."""
    quotations = dict.fromkeys((text for text in texts if len(text) >= SHORTEST_QUOTATION), WITHHELD)
    # Examples stand between quotation marks, in the guidelines and in a list of changes, however short they are.
    clauses = [clause for run in runs for clause in run.clauses]
    for text in texts.intersection(text for each in clauses for text in (*each.examples, *each.counterexamples)):
        quotations |= {f'"{text}"': f'"{WITHHELD}"', quoted(text): quoted(WITHHELD)}
    # A model is no person, though it may have set a bar or answered an objection.
    models = [name for run in runs for each in run.profiles.values() for name in each.provenance.models]
    public = {name.casefold() for name in (*models, *(each.by for run in runs for each in run.sign_offs))}
    people = [name for run in runs for name in _people(run) if is_distinctive(name) and name.casefold() not in public]
    phrases = [withhold] if isinstance(withhold, str) else withhold
    return Screen(
        without_quotations=Replacements(quotations),
        places=Replacements({name: word for run in runs for name, word in _places(run)}),
        asked=Replacements({phrase.strip(): WITHHELD for phrase in phrases}, any_case=True),
        people=Replacements(dict.fromkeys(people, WITHHELD)),
    )


def texts_of(run: Run) -> set[str]:
    """Return every part of every item, and every reply of the instruments."""

    def cells() -> Iterator[str | None]:
        items = run.items.frame
        yield from (*items["@text"].tolist(), *items["@prompt"].tolist())
        yield from run.observations.frame["note"].unique().tolist()
        if any(items["@conversation"]) or any(name.startswith(PART) for name in items.columns):
            yield from (part.text for item in run.items for part in parts_of(item))

    return {cell.strip() for cell in cells() if cell}


def settings_in(saved: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Yield each text in a record or its JSON, at any depth, after the name of the field that holds it."""
    if isinstance(saved, str):
        yield key, saved
    elif isinstance(saved, BaseModel):
        for name in type(saved).model_fields:
            yield from settings_in(getattr(saved, name), name)
    elif isinstance(saved, dict):
        for name, value in saved.items():
            yield from settings_in(value, name)
    elif isinstance(saved, list | tuple):
        for value in saved:
            yield from settings_in(value, key)


def _places(run: Run) -> Iterator[tuple[str, str]]:
    """Yield each file and server that the study names, with what stands for it."""
    if run.series:  # A period is named after its file, unless the user named it.
        names = [run.series.name, *(each.name for each in run.series.earlier)]
        yield from ((name, A_FILE) for name in names if Path(name).suffix[1:].isalpha())
    declared = {name: part for name, part in run.declaration.items() if name != "operationalization"}
    for key, value in settings_in([declared, run.observations.details]):
        if key == "drafted_from" or (key in _OF_FILES and is_distinctive(value)):
            yield value, A_FILE
        elif key == "url":
            yield from ((name, WITHHELD) for name in (value, host_of(value)) if is_distinctive(name))


def _people(run: Run) -> Iterable[str]:
    """Return whoever rated, reviewed, vouched, decided or set a bar."""
    raters = run.observations.raters
    people = [name for name, profile in run.profiles.items() if profile.provenance.kind == "human"]
    yield from raters["rater"][raters["instrument"].isin(people) & (raters["rater"] != raters["instrument"])]
    bars = [finding.bar for finding in (*run.findings, *run.label_findings)]
    vouched = [profile.qualified for profile in run.profiles.values()]
    reviews = [review for review in run.reviews if review.kind == "human"]
    answers = [point.response for review in run.reviews for point in review.points]
    for key, value in settings_in([run.concept, bars, vouched, reviews, answers]):
        if key in _OF_PEOPLE:
            yield from value.split("; ")


def is_distinctive(name: str) -> bool:
    """Return whether a name would not turn up by chance, as a column called `human` or `A` would."""
    is_plain_words = name.islower() and name.replace(" ", "").isalpha()
    return len(name) >= 3 and any(map(str.isalpha, name)) and not is_plain_words
