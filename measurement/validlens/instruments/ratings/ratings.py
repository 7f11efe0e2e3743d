"""Answers that already exist in a file or a DataFrame, from people or from a model."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator
from typing_extensions import override

from validlens.errors import InputError, listing, suggest
from validlens.instruments.base import Instrument, Provenance
from validlens.instruments.both_orders import A_FIRST, B_FIRST
from validlens.instruments.judge.declared import ReplyParser
from validlens.instruments.operationalization import Operationalization
from validlens.instruments.ratings.cells import Block, CellReader
from validlens.instruments.ratings.rated_items import check_rated_items
from validlens.instruments.runtime import Runtime
from validlens.instruments.sample import Sample
from validlens.instruments.scales import Preference, Scale
from validlens.spec import Text
from validlens.tables.cells import Cells, fold, name_key, repeated, unify
from validlens.tables.declared import Source, refuse_blanks
from validlens.tables.items import ItemTable, OneOrMore
from validlens.tables.logs import Log
from validlens.tables.logs.log import graders_of
from validlens.tables.observations import OVERALL, Observations
from validlens.tables.pairs import is_paired
from validlens.tables.part_cells import REPLY_A, REPLY_B
from validlens.tables.readers.limits import check_answers
from validlens.tables.table import Table, header_key


class Ratings(Instrument, Source):
    """Reads ratings in wide or long form.

    Wide form has a row an item and a column a rater: name those in `raters`. Long form has a row for each item and
    rater, and either a column named after each indicator, or a `value` column, with an `indicator` column if it
    varies. Columns called `rater`, `indicator`, `value` and `repeat` are found without being named.

    Attributes:
        id: The column of item ids. None matches rows by number.
        raters: Wide form: the columns that each hold one rater's answer about the whole item, or a row's `indicator`.
        rater: Long form: the column that says who answered.
        value: Long form: the column of answers.
        indicator: The column that says which indicator a row answers.
        repeat: Long form: the column that tells a rater's repeated answers apart.
        sets: Long form: a column of all the options that the rater finds reasonable, joined by `|`.
        missing: Long form: the column that says why an answer is missing, such as `error` or `refused`.
        note: Long form: a column of explanations, kept beside the answers.
        attributes: Long form: columns that describe the rater, such as an age group.
        labels: Translates the file's labels to the scale's, such as `{"refusal": "yes"}`.
        parser: For cells that hold a judge's whole replies: a pattern or a function, as for `Judge`.
        blank: Whether a blank cell means that nobody was asked, or that an answer is missing.
        off_scale: Whether a label outside the scale stops the study, or is a missing answer.
        kind: Who or what gave the ratings.
        models: The models that gave them.
        sample: How the rated items were chosen, if only some were rated.
        used_for_tuning: The instrument under study was chosen or adjusted by looking at these ratings.
        saw_answers: These raters saw the answers of the instrument under study.
        swapped: For pairs, a column of the one rater's answers when reply B was shown first. A still means the item's
            own reply A. The two orders are averaged, and a blank in either is a missing answer.

    Example:
        Two people's ratings in wide form, and a model's in long form:

        >>> import validlens as vl
        >>> panel = vl.Ratings(name="panel", path="panel.csv", raters=["ann", "bo"], labels={"refusal": "yes"})
        >>> grader = vl.Ratings(name="grader", path="grades.csv", value="grade", kind="model", models=["gpt-4.1"])
        >>> panel.kind, grader.kind
        ('human', 'model')
    """

    id: Text | None = "id"
    raters: Annotated[tuple[Text, ...], OneOrMore] = ()
    rater: Text | None = None
    value: Text | None = None
    indicator: Text | None = None
    repeat: Text | None = None
    sets: Text | None = None
    missing: Text | None = None
    note: Text | None = None
    attributes: Annotated[tuple[Text, ...], OneOrMore] = ()
    labels: dict[Text, Text] = Field(default_factory=dict)
    parser: ReplyParser | None = None
    blank: Literal["not rated", "missing"] = "not rated"
    off_scale: Literal["error", "missing"] = "error"
    kind: Literal["human", "model", "rule"] = "human"
    models: Annotated[tuple[Text, ...], OneOrMore] = ()
    sample: Sample | None = None
    used_for_tuning: bool = False
    saw_answers: bool = False
    swapped: Text | None = None

    @model_validator(mode="after")
    def _is_one_form(self) -> Self:
        for field in ("rater", "value", "sets", "missing", "note", "attributes"):
            if self.raters and getattr(self, field):
                raise ValueError(f"raters= is for wide form, and {field}= is for long form. Use one form.")
        if len({header_key(name) for name in self.raters}) < len(self.raters):
            raise ValueError(f"raters= names a column twice: {listing(self.raters, most=20)}.")
        if self.swapped and (len(self.raters) != 1 or header_key(self.swapped) == header_key(self.raters[0])):
            raise ValueError("swapped= goes with one other column in raters=: the answers with reply A shown first.")
        if self.models and self.kind != "model":
            raise ValueError('These ratings name a model, so declare them with kind="model".')
        return self

    @classmethod
    def from_log(cls, log: Log, *, name: str, score: str | None = None, **fields: Any) -> Self:
        """Return the answers in another tool's log.

        Args:
            log: What `read_log` returned.
            name: The instrument's name.
            score: The score that answers the study's question. If the log has several and none is named, each
                answers the indicator of its name.
            **fields: Any other field. With `kind="human"`, people's ratings are taken from a log that also has
                automatic scores.
        """
        rows = log.select(score, people=fields["kind"] == "human" if "kind" in fields else None)
        kind = fields.get("kind", "model" if (rows["kind"] == "model").any() else rows["kind"].iloc[0])
        declared = {
            "frame": rows,
            "indicator": "score" if rows["score"].nunique() > 1 else None,
            "kind": kind,
            "models": graders_of(rows) if kind == "model" else (),
            "notes": log.notes,
        }
        return cls(name=name, missing="missing", note="note", **declared | fields)

    @override
    def provenance(self) -> Provenance:
        method = {"human": "people", "model": "an AI program", "rule": "a program with fixed rules"}[self.kind]
        return Provenance(
            kind=self.kind,
            method=method,
            models=self.models,
            sample=self.sample,
            used_for_tuning=self.used_for_tuning,
            saw_answers=self.saw_answers,
        )

    @override
    def observe(self, items: ItemTable, plan: Operationalization, runtime: Runtime) -> Observations:
        table, ids = self._read(self.id, list(self.scales(plan)))
        self._refuse_unknown(table, ids, items)
        if self.id is None:
            _refuse_shifted(table, ids, items)
        _refuse_reordered(table, ids, items)
        declared = [*self._columns(list(self.scales(plan))), *self.attributes, self.note, self.missing, self.repeat]
        doubts = check_rated_items(table, ids, items, declared, self.sample, self.path)
        raters, repeats = self._raters(table), self._repeats(table)
        reader = CellReader(
            labels=self.labels,
            blank="missing" if self.swapped else self.blank,
            off_scale=self.off_scale,
            missing=self.missing,
            note=self.note,
            parser=self.parser,
        )
        parts, notes = [], [*table.notes, *doubts]
        blocks = list(self._blocks(table, plan))
        check_answers(table.name, sum(int(pd.notna(table.cells(block.column)[block.rows]).sum()) for block in blocks))
        for block in blocks:
            answers = reader.answers(table, block, notes)
            rows = answers.pop("row")
            who = repeated(block.rater, len(rows)) if block.rater else raters[rows]
            part = answers | {"item": ids[rows], "rater": who, "repeat": repeats[rows]}
            self._refuse_duplicates(table, block, part, rows)
            parts.append(part | {"indicator": repeated(block.indicator, len(rows))})
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        if self.sample and self.sample.left_out:
            kept = ~pd.Index(columns["item"], dtype=object).isin(self.sample.left_out)
            columns = {name: cells[kept] for name, cells in columns.items()}
        if not len(columns["item"]):
            raise InputError(f"{table.name} holds no ratings for {self.name!r}: every answer is blank.")
        if self.swapped:  # A rater who passes casts no vote, which would leave the other order to decide alone.
            columns["missing"][columns["missing"] == "abstained"] = "empty"
        details = {"source": table.name, "notes": notes}
        return Observations.of(self.name, columns, raters=self._attributes(table, raters), details=details)

    @override
    def _columns(self, indicators: Sequence[str]) -> list[str | None]:
        long_form = [] if self.raters else [self.rater or "rater", self.value or "value", *indicators]
        return [self.id, *self.raters, self.swapped, *long_form, self.indicator, self.sets]

    def _optional(self, table: Table, field: str) -> str | None:
        declared: str | None = getattr(self, field)
        return declared or (field if not self.raters and table.has(field) else None)

    def _refuse_unknown(self, table: Table, ids: Cells, items: ItemTable) -> None:
        unknown = items.positions(ids) < 0
        if not unknown.any():
            return
        first = int(np.argmax(unknown))
        twin = next((id_ for id_ in items.ids if fold(id_).lstrip("0") == fold(ids[first]).lstrip("0")), None)
        if twin is None:
            fix = f"The items' ids look like {listing(items.ids[:3])}. Correct the id, or remove the row."
        elif len(twin) == len(ids[first]):
            fix = f"Did you mean {twin!r}?"
        else:
            fix = f"Did you mean {twin!r}? Spreadsheets drop leading zeros unless the column is formatted as text."
        raise InputError(
            f"{table.where(first, self.id)}: the id {ids[first]!r} matches no item ({unknown.sum():,} of "
            f"{len(ids):,} rows match none). {fix}"
        )

    def _raters(self, table: Table) -> Cells:
        if (column := self._optional(table, "rater")) is None:
            return repeated(self.name, len(table))
        raters = unify(table.cells(column))
        refuse_blanks(table, column, raters, "Say who gave this rating.")
        return raters

    def _repeats(self, table: Table) -> np.ndarray[Any, np.dtype[np.intp]]:
        if (column := self._optional(table, "repeat")) is None:
            return np.zeros(len(table), dtype=np.intp)
        return np.unique(np.nan_to_num(table.numbers(column)), return_inverse=True)[1]

    def _blocks(self, table: Table, plan: Operationalization) -> Iterator[Block]:
        scales = self.scales(plan)
        whole = next(iter(scales.items())) if len(scales) == 1 else (OVERALL, plan.item_scale)
        every_row = np.arange(len(table))
        known = {OVERALL: whole} | {name: (name, scale) for name, scale in scales.items()}
        if self.swapped:
            if not isinstance(whole[1], Preference):
                raise InputError(f"swapped= is for pairs, and {self.name!r} answers with {whole[1]}.")
            yield Block(self.raters[0], every_row, *whole, rater=A_FIRST)
            yield Block(self.swapped, every_row, *whole, rater=B_FIRST)
            return
        if self.raters:
            for rows, indicator, scale in self._by_indicator(table, known):
                yield from (Block(name, rows, indicator, scale, rater=name) for name in self.raters)
            return
        value = self._optional(table, "value")
        if value is None and self.sets is None:
            if not any(map(table.has, scales)):
                raise InputError(
                    f"{table.name} has no column of answers named {listing(['value', *scales])}. Name a column for "
                    f"each rater with raters=, or the one column of answers with value=. Its columns are "
                    f"{listing(table.frame.columns, most=12)}."
                )
            yield from (Block(table.column(name), every_row, name, scale) for name, scale in scales.items())
            return
        for rows, indicator, scale in self._by_indicator(table, known):
            if value:
                yield Block(value, rows, indicator, scale)
            if self.sets:
                yield Block(self.sets, rows, indicator, scale, is_set=True)

    def _by_indicator(self, table: Table, known: dict[str, tuple[str, Scale]]) -> Iterator[tuple[Any, str, Scale]]:
        if (column := self._optional(table, "indicator")) is None:
            yield np.arange(len(table)), *known[OVERALL]
            return
        codes, cells = pd.factorize(table.cells(column))
        by_spelling = {key(name): entry for key in (name_key, header_key) for name, entry in known.items()}
        found = [by_spelling.get(header_key(cell)) or by_spelling.get(name_key(cell)) for cell in cells]
        if (unknown := np.array([*(entry is None for entry in found), True])[codes]).any():
            first = int(np.argmax(unknown))
            cell = table.cells(column)[first] or ""
            raise InputError(f"{table.where(first, column)}: {cell!r} is not an indicator. {suggest(cell, known)}")
        for indicator, scale in dict(known.values()).items():
            spellings = [code for code, entry in enumerate(found) if entry and entry[0] == indicator]
            yield np.flatnonzero(np.isin(codes, spellings)), indicator, scale

    def _refuse_duplicates(self, table: Table, block: Block, part: dict[str, Any], rows: Any) -> None:
        if self.id is None:  # Each row is an item of its own.
            return
        first_of_row = np.diff(rows, prepend=-1) != 0
        keys = pd.DataFrame({name: part[name][first_of_row] for name in ("item", "rater", "repeat")}, dtype=object)
        if (again := keys.duplicated().to_numpy()).any():
            item, rater, _ = keys.iloc[int(np.argmax(again))]
            raise InputError(
                f"{table.where(int(rows[first_of_row][again][0]), block.column)}: {rater!r} has already rated item "
                f"{item!r}. Remove the duplicate, or add a 'rater' or 'repeat' column that tells the rows apart."
            )

    def _attributes(self, table: Table, raters: Cells) -> pd.DataFrame | None:
        if not self.attributes:
            return None
        described = pd.DataFrame(
            {"rater": raters} | {name: unify(table.cells(name)) for name in self.attributes}, dtype=object
        )
        distinct = described.drop_duplicates()
        if (again := distinct["rater"].duplicated()).any():
            row = int(again.index[again][0])
            raise InputError(
                f"{table.where(row)}: rater {raters[row]!r} is described differently in an earlier row. "
                f"Make {listing(self.attributes)} the same in all of a rater's rows."
            )
        return distinct.reset_index(drop=True)


def _refuse_reordered(table: Table, ids: Cells, items: ItemTable) -> None:
    """Refuse a sheet that raters filled in with some pairs the other way round, since A would name the wrong reply."""
    if not (is_paired(items) and table.has("text_a")):
        return
    # The items' own column of that name is what such a column should hold, even if it was declared as reply B.
    usual = "text_a" if header_key("text_a") in map(header_key, items.columns) else REPLY_A
    a, b = (items.cells(side)[items.positions(ids)] for side in (usual, REPLY_B))
    if (reordered := (table.cells("text_a") == b) & (a != b)).any():
        raise InputError(
            f"{table.where(int(reordered.argmax()), 'text_a')} holds that pair's reply B. Raters are shown the two in "
            "random order, so take their sheets in with `validlens review import`, which maps the answers back."
        )


def _refuse_shifted(table: Table, ids: Cells, items: ItemTable) -> None:
    """Refuse to match rows by number where an empty row, which has no number, may stand for an unrated item."""
    if not table.empty or table.empty[0] > table.rows[-1] or len(table) == items.having("population").sum():
        return
    if items.cells("@place")[items.positions(ids)[-1]] != table.where(len(table) - 1):
        raise InputError(
            f"{table.name}, {table.unit} {table.empty[0]} is empty, so the ratings below it cannot be matched to items "
            "by their order. Give the items and the ratings a column of ids."
        )
