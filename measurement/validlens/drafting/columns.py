"""What a spreadsheet's columns turn out to hold: the items, the scale and the judge's failures."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from validlens.drafting.data_frame import Frame, as_its_file, index_name
from validlens.drafting.guidelines_file import Guidelines, read_guidelines
from validlens.drafting.long_form import refuse_long_form
from validlens.drafting.spreadsheet import Spreadsheet
from validlens.errors import InputError, listing, option
from validlens.instruments.judge.declared import answer_in
from validlens.instruments.ratings.cells import Block, CellReader
from validlens.instruments.ratings.stray_values import Range, range_without_strays
from validlens.instruments.scales import Binary, Interval, Nominal, Ordinal, Preference, Ratio, Scale
from validlens.stats.estimate import Bools
from validlens.tables.cells import fold, fold_name, name_key, tidy, to_number, unify
from validlens.tables.declared import reading, refuse_blanks
from validlens.tables.items import Items
from validlens.tables.observations import OVERALL
from validlens.tables.readers.limits import check_answers
from validlens.tables.readers.table_file import Table, TableFile, read_table

_MOST_OPTIONS, _MOST_CRITERIA = 30, 30


@dataclass(frozen=True)
class Columns:
    """The table behind a spreadsheet, and all that is inferred from its cells."""

    sheet: Spreadsheet

    @cached_property
    def table(self) -> Table:
        """The rows of the file or the DataFrame."""
        return self._file.table() if self._file else read_table(self._frame.rows)

    @property
    def source(self) -> dict[str, Any]:
        """The field by which the items and the ratings are told where the table is."""
        return {"path": self.sheet.path} if self._file else {"frame": self._frame.rows}

    def check(self) -> None:
        """Refuse a column that is named twice, ratings in long form, and a judge's column that holds no answer."""
        sheet = self.sheet
        columns = [self.table.column(name) for name in filter(None, [sheet.judge, sheet.judge_swapped, *sheet.humans])]
        if len(set(columns)) < len(columns):
            raise InputError(
                f"{option('judge')} and {option('humans')} name a column twice ({listing(columns)}). Name each once."
            )
        # Reading the ratings would refuse too many as well, but only after the items had been read.
        check_answers(self.table.name, sum(int(self.table.cells(name).astype(bool).sum()) for name in sheet.humans))
        if not sheet.criterion:
            refuse_long_form(self.table, sheet)
        if sheet.judge and sheet.judge_parser and not self.labels(sheet.judge):
            raise InputError(f"{self.table.name}, column {sheet.judge!r}: the pattern or parser finds no answer in it.")
        if sheet.judge and self.unanswered.all():
            if inside := self.table.names_within(sheet.judge):
                raise InputError(
                    f"{self.table.name}, column {sheet.judge!r} holds JSON objects. Name a part: {listing(inside)}."
                )
            fix = (
                f"Give {option('positive')} and {option('negative')}, or {option('scale')}."
                if sheet.level == "binary"
                else f"Check {option('scale')} and {option('options')}."
            )
            if sheet.pair:
                fix = "The answers 1 and 2, or model_a and model_b, are understood too."
            raise InputError(
                f"{self.table.name}, column {sheet.judge!r}: no cell is {self.scale}. It holds "
                f"{listing(label[:40] for label in self.labels(sheet.judge)) or 'only blanks'}. {fix}"
            )

    @cached_property
    def id(self) -> str | None:
        """The column of ids: the one given, or else one called `id` or a DataFrame's named index, if it can serve."""
        if self.sheet.id:
            return self.sheet.id
        name = "id" if self.table.has("id") else index_name(self.sheet)
        if name is None:
            return None
        cells = self.table.cells(name)
        return name if len({tidy(cell) for cell in cells if cell}) == len(cells) else None

    @cached_property
    def items(self) -> Items:
        """The declaration of the items. It holds the table, so that the study does not read the file again."""
        sheet = self.sheet
        note = (
            f"The id column of {self.table.name} has a blank or repeats a value, so every row was counted as an item "
            "of its own. Give --id id to see where, or --cluster id if such rows belong together."
        )
        notes = (note,) if self.id is None and self.table.has("id") and fold(sheet.cluster or "") != "id" else ()
        items = Items(
            **self.source,
            id=self.id,
            text=sheet.text,
            prompt=sheet.prompt,
            conversation=sheet.conversation,
            system_prompt=sheet.system_prompt,
            context=sheet.context,
            reference_answer=sheet.reference_answer,
            image=sheet.image,
            criterion=sheet.criterion,
            pair=sheet.pair or None,
            pair_systems=sheet.pair_systems or None,
            cluster=sheet.cluster or self._shared_prompts(),
            system=sheet.system,
            group=sheet.group,
            notes=(*notes, *(() if self._file else self._frame.notes), *self._range.notes, *self._if_graded()),
        )
        return reading(items, self._file) if self._file else items

    @cached_property
    def criteria(self) -> list[str]:
        """The criteria of a rubric, each in its most common spelling. Without `--criterion` there are none."""
        if not (column := self.sheet.criterion):
            return []
        cells, names = unify(self.table.cells(column)), dict[str, str]()
        refuse_blanks(self.table, column, cells, "Name the criterion that this row rates.")
        for cell in pd.unique(cells):
            # In lower case, that word stands for an answer about the whole item.
            names.setdefault(name_key(cell), OVERALL.capitalize() if tidy(cell) == OVERALL else tidy(cell))
        if not 2 <= len(names) <= _MOST_CRITERIA:
            raise InputError(
                f"{self.table.name}, column {column!r}: a rubric has 2 to {_MOST_CRITERIA} criteria, the same for "
                f"every item, and this has {len(names):,} ({listing(name[:40] for name in names.values())}). Without "
                f"{option('criterion')}, each row is an item of its own."
            )
        return list(names.values())

    @cached_property
    def translation(self) -> dict[str, str]:
        """The scale's label for each of the file's labels that needs one."""
        positive, negative = self.sheet.positive, self.sheet.negative
        if both := {fold(label) for label in positive} & {fold(label) for label in negative}:
            raise InputError(
                f"{listing(sorted(both))} is in both {option('positive')} and {option('negative')}. Remove it from one."
            )
        return dict.fromkeys(positive, "yes") | dict.fromkeys(negative, "no")

    @cached_property
    def guidelines(self) -> Guidelines:
        """The guidelines and anchors that were given, if any."""
        return read_guidelines(self.sheet.guidelines) if self.sheet.guidelines else Guidelines()

    @cached_property
    def scale(self) -> Scale:
        """The scale of the answers, with its anchors."""
        return self.guidelines.anchored(self._bare_scale())

    def _shared_prompts(self) -> str | None:
        """Return the column of prompts, if several pairs answer one prompt and so were not sampled apart."""
        if not (self.sheet.pair and self.sheet.prompt):
            return None
        prompts = self.table.cells(self.sheet.prompt)
        return self.sheet.prompt if all(prompts) and len(set(prompts)) < len(prompts) else None

    def _bare_scale(self) -> Scale:
        if self.sheet.pair:
            return Preference()
        if self.sheet.level == "nominal":
            return Nominal(options=self.sheet.options or self._named_options())
        if self.sheet.level == "ordinal":
            return Ordinal(options=self.sheet.options or self._numbered_options())
        if self.sheet.level == "binary":
            return Binary()
        low, high = self._ends() if self.sheet.options else (self._range.low, self._range.high)
        return Interval(low=low, high=high) if self.sheet.level == "interval" else Ratio(low=low or 0.0, high=high)

    @cached_property
    def unanswered(self) -> Bools:
        """Which cells of the judge's column hold no answer."""
        assert self.sheet.judge is not None
        reader = CellReader(
            labels=self.translation,
            blank="missing",
            off_scale="missing",
            missing=None,
            note=None,
            parser=self.sheet.judge_parser,
        )
        block = Block(self.sheet.judge, np.arange(len(self.table)), OVERALL, self.scale)
        return np.asarray(reader.answers(self.table, block, [])["missing"] != "")

    def labels(self, *columns: str | None) -> list[str]:
        """Return the distinct labels in some columns, each in its first spelling."""
        distinct: dict[str, str] = {}
        for name in filter(None, columns):
            parser = self.sheet.judge_parser if name in (self.sheet.judge, self.sheet.judge_swapped) else None
            for cell in filter(None, pd.unique(self.table.cells(name))):
                if label := answer_in(cell, parser):
                    distinct.setdefault(fold(label), tidy(label))
        return list(distinct.values())

    @cached_property
    def _file(self) -> TableFile | None:
        return TableFile(self.sheet.path, self.sheet.named_columns) if self.sheet.path else None

    @cached_property
    def _frame(self) -> Frame:
        return as_its_file(self.sheet)

    @cached_property
    def _range(self) -> Range:
        sheet = self.sheet
        if sheet.options or sheet.pair or sheet.level in ("binary", "nominal"):
            return Range()
        return range_without_strays(self.table, sheet.judge, sheet.humans, level=sheet.level, parser=sheet.judge_parser)

    def _if_graded(self) -> tuple[str, ...]:
        """Return a note if a column of grades is about to be read as yes or no, where its 1 would count as yes."""
        if self.sheet.level != "binary" or self.sheet.pair or self.translation:
            return ()
        if sum((to_number(label) or 0) > 1 for label in self.labels(self.sheet.judge)) < 2:
            return ()
        return (
            f"Column {self.sheet.judge!r} seems to hold grades, but is read as yes or no, with 1 as yes. For grades, "
            "give --scale ordinal.",
        )

    def _ends(self) -> list[float | None]:
        ends = [to_number(option) for option in self.sheet.options]
        if len(ends) != 2 or None in ends:
            raise InputError(
                f"With {option('scale', self.sheet.level)}, {option('options')} is the lowest and highest value: "
                "LOW,HIGH."
            )
        return ends

    def _named_options(self) -> tuple[str, ...]:
        # A label that only the judge used may be an error message, so the people's labels make the scale.
        labels = [*self.guidelines.anchors, *self.labels(*self.sheet.humans or [self.sheet.judge])]
        options = {fold(label): label for label in labels}
        # With a closing full stop, a label is still the same one.
        labels = [label for key, label in options.items() if fold_name(key) == key or fold_name(key) not in options]
        return self._enough(sorted(labels, key=fold))

    def _numbered_options(self) -> tuple[str, ...]:
        if words := [label for label in self.labels(*self.sheet.humans) if to_number(label) is None]:
            raise InputError(
                f"{self.table.name}: the order of labels such as {listing(words)} is unknown. "
                f"List all the labels with {option('options')}, from low to high."
            )
        found = {to_number(label) for label in self.labels(self.sheet.judge, *self.sheet.humans)}
        found = {number for number in found if number is not None and self._range.holds(number)}
        found |= {to_number(answer) for answer in self.guidelines.anchors}
        numbers = sorted(number for number in found if number is not None)
        if numbers and all(number.is_integer() for number in numbers) and numbers[-1] - numbers[0] <= 1000:
            numbers = list(range(int(numbers[0]), int(numbers[-1]) + 1))  # A step that nobody chose is still a step.
        return self._enough([f"{number:.12g}" for number in numbers])

    def _enough(self, options: list[str]) -> tuple[str, ...]:
        if not 2 <= len(options) <= _MOST_OPTIONS:
            raise InputError(
                f"{self.table.name}: the answers suggest a scale of {len(options):,} options"
                f"{f' ({listing(options)})' if options else ''}. List the real ones with {option('options')}, or "
                f"choose another {option('scale')}."
            )
        return tuple(options)
