"""The names that a redacted run numbers: groups, systems, and any instrument or column with a private name."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Literal, get_args

import pandas as pd

from validlens.errors import InputError, suggest
from validlens.instruments.scales import Categorical
from validlens.reports.redaction.private import is_distinctive, settings_in
from validlens.reports.redaction.screen import Replacements, Screen
from validlens.reports.redaction.tables import numbers
from validlens.spec import fingerprint
from validlens.study.run import Run
from validlens.study.saved.run_folder import content_digest
from validlens.tables.cells import fold_name, tidy, to_number
from validlens.tables.items import ItemTable
from validlens.tables.pairs import system_and_group_columns, system_column_of
from validlens.tables.part_cells import PAIR_SYSTEMS, sides_of
from validlens.validity.core.check import Check
from validlens.wording import quoted

Mask = Literal["groups", "systems"]


class Masks:
    """What a redacted run calls each group, instrument, column and item, and its texts with those put in.

    Attributes:
        named: Every group and system, masked or not.
        names: The numbered name of each instrument and column that is called after a person or a file.
        ids: Each item's number, by its id.
        classes: The name of each check of the user's own, by its saved type, which has the name of a file in it.
    """

    def __init__(self, runs: Sequence[Run], screen: Screen, mask: Sequence[Mask]) -> None:
        """Number the names of some runs alike. An item takes its row in the last run that has it."""
        self.named = {name: kind for run in runs for name, kind in _group_names(run).items()}
        self._screen, groups = screen, _group_aliases(runs, self.named, mask, screen)
        self._groups = {fold_name(name): alias for name, alias in groups.items()}
        self.names = {name: alias for run in runs for name, alias in _name_aliases(run, groups, screen)}
        self.ids: dict[str, str] = {}
        for run in runs:
            self.ids.update(zip(run.items.ids, numbers(run.items), strict=True))
        built_in = {name for name, kind in Check.saved_types().items() if kind.__module__.startswith("validlens.")}
        own = {each.check for run in runs for each in run.findings if each.check} - built_in
        self.classes = {name: name.rpartition(".")[2] for name in own}

        # A group called "yes" cannot be told from the answer, which must go on reading as it did.
        scales = [each.scale for run in runs for each in run.procedure.indicators.values()]
        self._answers = {fold_name(name) for each in scales if isinstance(each, Categorical) for name in each.options}
        groups = {name: alias for name, alias in groups.items() if fold_name(name) not in self._answers}
        # Our sentences put a group between quotation marks, and masking every "other" or "A" would spoil them.
        in_ours = {quoted(name): quoted(alias) for name, alias in groups.items()}
        in_theirs = {}
        for name, alias in groups.items():
            if is_distinctive(name):
                in_ours[name] = alias
            elif len(name) > 1 and any(map(str.isalpha, name)):
                in_theirs[name] = alias
        spaced = {name.replace("_", " "): alias for name, alias in self.names.items()}
        self._in_ours = [Replacements(self.names | spaced | self.classes), Replacements(in_ours, any_case=True)]
        ids = {id_: number for id_, number in self.ids.items() if is_distinctive(id_)}
        self._in_theirs = [*self._in_ours, Replacements(in_theirs, any_case=True), Replacements(ids)]
        self.sentence = cache(lambda text: self._screened(text, self._in_ours))

    def words(self, text: str, *, is_citation: bool = False) -> str:
        """Return a text of the user's, masked and screened."""
        return self._screened(text, self._in_theirs, is_citation=is_citation)

    def group(self, name: str) -> str | None:
        """Return a group's numbered name, if it has one."""
        return self._groups.get(fold_name(name)) if self._groups else None

    def cell(self, text: str, *, heads_a_row: bool) -> str:
        """Return a cell with the name that it is, or ends in, masked. A number is a name only at the head of a row."""
        for lead, name in (("", text), (f"{text.partition(': ')[0]}: ", text.partition(": ")[2])):
            alias = self.group(name)
            if alias and fold_name(name) not in self._answers and (heads_a_row or any(map(str.isalpha, name))):
                return lead + alias
        return text

    def _screened(self, text: str, steps: Sequence[Replacements], *, is_citation: bool = False) -> str:
        # Masking first could change a quotation so that it is no longer recognised.
        text = self._screen.without_quotations(text)
        for step in steps:
            text = step(text)
        return self._screen(text, is_citation=is_citation)


def rater_attributes(run: Run) -> list[str]:
    """Return what is recorded about the raters, such as their age."""
    return list(run.observations.raters.columns.difference(["instrument", "rater", "kind"]))


def _name_aliases(run: Run, groups: dict[str, str], screen: Screen) -> Iterator[tuple[str, str]]:
    for place, (name, profile) in enumerate(run.profiles.items(), start=1):
        if profile.role == "compared" and name in groups:
            yield name, groups[name]
        elif screen(name) != name:
            yield name, f"source {place}"
    for place, name in enumerate(grouping_columns(run), start=1):
        if screen(name) != name:
            yield name, f"column {place}"


def checked_masks(mask: Mask | Sequence[Mask]) -> list[Mask]:
    """Return what is to be masked as a list, or raise an InputError if it cannot be."""
    masks = [mask] if isinstance(mask, str) else list(mask)
    if unknown := [each for each in masks if each not in get_args(Mask)]:
        raise InputError(f"Only groups and systems can be masked. {suggest(unknown[0], get_args(Mask))}")
    return masks


def grouping_columns(run: Run) -> list[str]:
    """Return the columns by which the run's figures or findings are broken down."""
    items = run.items
    named = [*(each.by for each in run.findings), *(each.by for each in run.claims)]
    used = [_column(items, name) for name in dict.fromkeys(named) if name]
    return system_and_group_columns(items, *used)


def _group_names(run: Run) -> dict[str, Mask]:
    """Return each name that a figure or a finding may speak of, and whether it is a group's or a system's."""
    items, grouping = run.items, grouping_columns(run)
    settings = [(key, _column(items, value)) for key, value in settings_in(run.declaration["checks"])]
    systems = [system_column_of(items), *(column for key, column in settings if key in ("taker", "system"))]
    named: dict[str, Mask] = {}
    if run.series:  # The evidence of an earlier period may speak of a group that has gone since.
        for level in (each for each in run.series.levels if each.group):
            named[level.group or ""] = "systems" if level.by == system_column_of(items) else "groups"
    for attribute in rater_attributes(run):
        named |= dict.fromkeys(map(tidy, run.observations.raters[attribute].dropna().unique()), "groups")
    for column in dict.fromkeys(filter(None, [*grouping, *(column for _, column in settings)])):
        names = _names_in(items, column)
        if column in grouping or None in map(to_number, names):  # Otherwise it is a quantity, such as a length.
            named |= dict.fromkeys(names, "groups")
    for column in dict.fromkeys(filter(None, systems)):
        named |= dict.fromkeys(_names_in(items, column), "systems")
    return named


def _names_in(items: ItemTable, column: str) -> list[str]:
    """Return the names of the groups in a column."""
    cells = pd.unique(items.cells(column))
    if column == PAIR_SYSTEMS:
        return list(filter(None, dict.fromkeys(name for side in sides_of(cells) for name in side)))
    parts = (cell.split(items.separator) if items.separator else [cell] for cell in cells if cell)
    return list(filter(None, dict.fromkeys(tidy(part) for each in parts for part in each)))


def _group_aliases(runs: Sequence[Run], named: dict[str, Mask], mask: Sequence[Mask], screen: Screen) -> dict[str, str]:
    """Return a numbered name for each group that is masked or private. The numbers' order says nothing."""
    copied = {name for run in runs for name in _copied_from_items(run)}
    hidden = [name for name, kind in named.items() if kind in mask or name in copied or screen(name) != name]
    if not hidden:
        return {}
    salt = content_digest(runs[0].observations.frame)
    numbers: dict[Mask, dict[str, int]] = {"groups": {}, "systems": {}}
    aliases = {}
    for name in sorted(hidden, key=lambda name: fingerprint(salt, fold_name(name))):
        given = numbers[named[name]]
        number = given.setdefault(fold_name(name), len(given) + 1)
        aliases[name] = f"{'Group' if named[name] == 'groups' else 'System'} {number}"
    return aliases


def _copied_from_items(run: Run) -> Iterator[str]:
    """Yield the groups of any column that repeats the items' ids or texts."""
    items = run.items
    for column in grouping_columns(run):
        first = [cell and fold_name(cell) for cell in items.cells(column)[:100]]
        for own in ("@id", "@text", "@prompt"):
            if any(first) and first == [cell and fold_name(cell) for cell in items.cells(own)[:100]]:
                yield from _names_in(items, column)


def _column(items: ItemTable, name: str) -> str | None:
    with suppress(InputError):
        return items.column(name)
    return None
