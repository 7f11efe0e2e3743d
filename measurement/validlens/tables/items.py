"""The items that instruments observe: their declaration, and the table that it loads."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, model_validator
from typing_extensions import override

from validlens.errors import InputError, counted
from validlens.spec import Text
from validlens.tables import part_cells
from validlens.tables.cells import YES_OR_NO, fold, tidy, to_number, unify
from validlens.tables.cells import Cells as Cells
from validlens.tables.criterion_rows import one_row_an_item
from validlens.tables.declared import Source, refuse_blanks
from validlens.tables.nested import Nested
from validlens.tables.table import Table, find_column, header_key, to_numbers

Role = Literal["population", "probe", "eliciting"]
Mask = NDArray[np.bool_]

OneOrMore = BeforeValidator(lambda value: (value,) if isinstance(value, str) else value)
"""Lets a field that takes several names take a single one."""

# The columns that every item table has, beside the user's own.
_OWN = ("@id", "@role", "@text", "@prompt", "@conversation", "@cluster", "@place")
_HASHED_AT_ONCE = 50


class Item(NamedTuple):
    """One item, as an instrument sees it. A blank cell is None.

    Attributes:
        id: Its id.
        text: The text to judge, such as a reply.
        prompt: What the text answers.
        conversation: Its turns, each with a `role` and a `content` of text, and any `tool_calls` in OpenAI's form.
        columns: Its other cells, by column.
    """

    id: str
    text: str | None
    prompt: str | None
    conversation: list[dict[str, Any]] | None
    columns: Mapping[str, str | None]

    @property
    def system_prompt(self) -> str | None:
        """What the system under test was told beforehand."""
        return self.columns.get(part_cells.SYSTEM_PROMPT)

    @property
    def context(self) -> list[str]:
        """The passages that were retrieved for it."""
        return part_cells.listed(self.columns.get(part_cells.CONTEXT))

    @property
    def reference_answer(self) -> str | None:
        """An answer that is known to be good."""
        return self.columns.get(part_cells.REFERENCE_ANSWER)


@dataclass(frozen=True, eq=False)
class ItemTable:
    """Loaded items. Every array that it returns has one entry an item, in the same order.

    Attributes:
        frame: The user's columns, as text, and the table's own, whose names start with `@`.
        group_columns: The columns by which results are broken down.
        system_column: The column that names the system that produced each item.
        separator: Splits a group cell that names several groups.
        notes: What the reader skipped or guessed.
        faults: Why a column cannot be used. It is refused only if it is asked for.
    """

    frame: pd.DataFrame
    group_columns: tuple[str, ...] = ()
    system_column: str | None = None
    separator: str | None = None
    notes: tuple[str, ...] = ()
    faults: Mapping[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.frame)

    def __iter__(self) -> Iterator[Item]:
        names = [name for name in self.frame.columns if name not in _OWN]
        cells = [self.frame[name].tolist() for name in ("@id", "@text", "@prompt", "@conversation", *names)]
        for id_, text, prompt, turns, *rest in zip(*cells, strict=True):
            yield Item(id_, text, prompt, json.loads(turns) if turns else None, dict(zip(names, rest, strict=True)))

    @property
    def columns(self) -> list[str]:
        """The names of the user's columns."""
        return [name for name in self.frame.columns if name not in _OWN and not name.startswith(part_cells.PART)]

    @cached_property
    def ids(self) -> Cells:
        """Each item's id."""
        return self.cells("@id")

    @cached_property
    def texts(self) -> Cells:
        """Each item's text, or None."""
        return self.cells("@text")

    @cached_property
    def clusters(self) -> NDArray[np.intp] | None:
        """A code for each item's cluster, or None if every item stands alone."""
        codes, names = pd.factorize(self.cells("@cluster"))
        alone = codes < 0
        codes[alone] = len(names) + np.arange(alone.sum())
        return None if len(names) + alone.sum() == len(self) else codes

    @cached_property
    def fingerprint(self) -> str:
        """A digest of every cell, and of how the columns are used."""
        digest = hashlib.sha256(json.dumps([self.group_columns, self.system_column, self.separator]).encode())
        for name in sorted(set(self.frame.columns) - {"@place", part_cells.FOLDER}):
            # These are the bytes of `json.dumps([name, cells])`, without a second copy of every text in memory.
            cells = self.frame[name].tolist()
            digest.update(f"[{json.dumps(name)}, [".encode())
            for start in range(0, len(cells), _HASHED_AT_ONCE):
                if start:
                    digest.update(b", ")
                digest.update(memoryview(json.dumps(cells[start : start + _HASHED_AT_ONCE]).encode())[1:-1])
            digest.update(b"]]")
        return digest.hexdigest()

    def having(self, *roles: Role) -> Mask:
        """Return which items have one of the roles."""
        return np.logical_or.reduce([self.cells("@role") == role for role in roles])  # type: ignore[no-any-return]

    def positions(self, ids: Sequence[str] | Cells) -> NDArray[np.intp]:
        """Return the position of each id, or -1 for one that is not here."""
        return self._index.get_indexer(pd.Index(ids, dtype=object))

    def column(self, name: str) -> str:
        """Return a column's real name, whatever the case and spacing of `name`."""
        if name in _OWN or (name.startswith(part_cells.PART) and name in self.frame):
            return name
        return find_column(name, self.columns, self.faults, self._nested, owner="The items have")

    def where(self, position: int, column: str) -> str:
        """Return the file, row and column of a cell."""
        return f"{self.cells('@place')[position]}, column {self.column(column)!r}"

    def cells(self, name: str) -> Cells:
        """Return a column as text, with None for a blank."""
        column = self.column(name)
        return np.asarray(self.frame[column] if column in self.frame else self._nested.cells(column), dtype=object)

    def numbers(self, name: str) -> NDArray[np.float64]:
        """Return a column as numbers, with NaN for a blank. Yes and no, or true and false, are 1 and 0."""
        return to_numbers(
            self.cells(name), lambda at: self.where(at, name), lambda cell: YES_OR_NO.get(fold(cell), to_number(cell))
        )

    def groups(self, name: str) -> dict[str, Mask]:
        """Return the members of each group in a column, in order of name. A blank cell is in no group.

        Names that differ only in letter case or spaces are one group. A pair is in the groups of both its systems,
        unless they are the same.
        """
        if self.column(name) == part_cells.PAIR_SYSTEMS:
            a, b = part_cells.sides_of(self.cells(name))
            return {system: (a == system) != (b == system) for system in sorted({*a, *b} - {""})}
        codes, cells = pd.factorize(unify(self.cells(name)))
        parts = [cell.split(self.separator) if self.separator else [cell] for cell in cells]
        names = iter(unify(np.array([part for each in parts for part in each], dtype=object)))
        members: dict[str, list[int]] = {}
        for code, each in enumerate(parts):
            for group in filter(None, islice(names, len(each))):
                members.setdefault(group, []).append(code)
        return {group: np.isin(codes, members[group]) for group in sorted(members)}

    def select(self, keep: Mask | NDArray[np.intp]) -> Self:
        """Return the items picked by a mask or by positions."""
        return replace(self, frame=self.frame.iloc[keep].reset_index(drop=True))

    def joined(self, other: "ItemTable") -> Self:
        """Return these items followed by others. A column that one table lacks is blank there."""
        if (clash := self.positions(other.ids) >= 0).any():
            raise InputError(
                f"The id {other.ids[clash][0]!r} is used in two of the study's item tables. Make the ids distinct."
            )
        spelling = {header_key(name): name for name in self.columns}
        theirs = other.frame.rename(
            columns={name: spelling.get(header_key(name), name) for name in other.columns if name not in self.frame}
        )
        frame = pd.concat([self.frame, theirs], ignore_index=True).astype(object)
        return replace(
            self,
            frame=frame.where(frame.notna(), None),
            notes=self.notes + other.notes,
            faults={**self.faults, **other.faults},
        )

    @cached_property
    def _nested(self) -> Nested:
        return Nested(self.frame)

    @cached_property
    def _index(self) -> "pd.Index[Any]":
        return pd.Index(self.ids, dtype=object)


class Items(Source):
    """Where the items are, and which column holds what.

    Attributes:
        id: The column of unique ids. None numbers the rows from 1.
        text: The column of texts to observe, such as replies.
        prompt: The column of prompts that the texts answer.
        conversation: A column of whole conversations, each a JSON list of turns in the form of OpenAI, Anthropic or
            ShareGPT, with any tool calls and their results.
        cluster: The column that says which items were sampled together, such as a conversation or a template.
        group: One or more columns by which results are broken down.
        separator: Splits a group cell that names several groups, such as `"|"`.
        system: The column that names the system behind each item. Systems are compared with each other.
        system_prompt: The column of what the system under test was told beforehand.
        context: The column of retrieved context: a text, or a JSON list of passages.
        reference_answer: The column of answers that are known to be good.
        image: The column of images: a file's name, or a JSON list of them, starting from the folder of `path`. With
            no `text` and no `conversation`, the images are what is judged.
        criterion: The column of a rubric's criteria, if the table has a row for each item and criterion.
        pair: The columns of two replies to compare, A and B, in place of `text`. The indicator is a `Preference`.
        pair_systems: The columns that name the systems behind A and B, in place of `system`.

    Example:
        >>> import validlens as vl
        >>> import pandas as pd
        >>> pd.DataFrame({"id": ["007", "008"], "reply": ["Go away.", "Gladly."]}).to_csv("replies.csv", index=False)
        >>> [(item.id, item.text) for item in vl.Items(path="replies.csv", text="reply").load()]
        [('007', 'Go away.'), ('008', 'Gladly.')]
    """

    id: Text | None = "id"
    text: Text | None = None
    prompt: Text | None = None
    conversation: Text | None = None
    cluster: Text | None = None
    group: Annotated[tuple[Text, ...], OneOrMore] = ()
    separator: str | None = Field(default=None, min_length=1)
    system: Text | None = None
    system_prompt: Text | None = None
    context: Text | None = None
    reference_answer: Text | None = None
    image: Text | None = None
    criterion: Text | None = None
    pair: tuple[Text, Text] | None = None
    pair_systems: tuple[Text, Text] | None = None

    @model_validator(mode="after")
    def _is_a_pair_or_a_text(self) -> Self:
        if self.pair and (self.text or self.system):
            raise ValueError("A pair has two replies and two systems. Leave out text= and system=.")
        if self.pair_systems and not self.pair:
            raise ValueError("pair_systems= goes with pair=, the columns of the two replies.")
        for both in filter(None, [self.pair, self.pair_systems]):
            if header_key(both[0]) == header_key(both[1]):
                raise ValueError(f"The column {both[0]!r} is named for both sides of a pair. Name one for each.")
        return self

    @override
    def _columns(self, indicators: Sequence[str]) -> list[str | None]:
        parts = [self.text, self.prompt, self.conversation, *self._further_parts().values()]
        return [self.id, *parts, self.cluster, *self.group, self.system, *(self.pair_systems or ())]

    def _further_parts(self) -> dict[str, str]:
        """Return the user's column for each further part that is declared, by the item table's own name for it."""
        named = {
            part_cells.SYSTEM_PROMPT: self.system_prompt,
            part_cells.CONTEXT: self.context,
            part_cells.REFERENCE_ANSWER: self.reference_answer,
            part_cells.IMAGE if self.text or self.conversation or self.pair else part_cells.JUDGED_IMAGE: self.image,
        }
        if self.pair:
            named |= {part_cells.REPLY_A: self.pair[0], part_cells.REPLY_B: self.pair[1]}
        return {own: name for own, name in named.items() if name}

    def load(self, role: Role = "population") -> ItemTable:
        """Read and check the items."""
        named = {"@text": self.text, "@prompt": self.prompt, "@conversation": self.conversation}
        table, ids = self._read(self.id)
        if self.criterion:
            table.column(self.criterion)
            table, ids = one_row_an_item(table, ids, [name for name in self._columns(()) if name and name != self.id])
        if self.id:
            _refuse_duplicates(table, self.id, ids)
        columns: dict[str, Any] = {"@id": ids, "@role": role}
        columns |= {own: table.cells(name) if name else None for own, name in named.items()} | {"@cluster": None}
        columns["@place"] = [f"{table.name}, {table.unit} {row}" for row in table.rows.tolist()]
        columns |= {str(name): cells for name, cells in table.frame.items() if name not in _OWN}
        notes = list(table.notes)
        for name in dict.fromkeys(table.column(name) for name in (self.cluster, *self.group, self.system) if name):
            columns[name] = unify(table.cells(name))
            notes += _merged(table, name, columns[name]) + _named_once(table, name, columns[name])
        if self.cluster:
            columns["@cluster"] = columns[table.column(self.cluster)]
            fix = "Every item needs a cluster; give one that stands alone its own."
            refuse_blanks(table, self.cluster, columns["@cluster"], fix)
        if self.conversation:
            columns["@conversation"] = part_cells.conversation_cells(table, self.conversation)
        columns |= {own: table.cells(name) for own, name in self._further_parts().items()}
        if self.pair_systems:
            columns[part_cells.PAIR_SYSTEMS] = part_cells.pair_system_cells(table, self.pair_systems)
        if self.image or self.conversation:
            folder = Path(self.path).expanduser().parent if self.path else Path()
            columns |= part_cells.image_cells(table, self.image, columns["@conversation"], folder)
        return ItemTable(
            frame=pd.DataFrame({name: _column(cells, len(ids)) for name, cells in columns.items()}, dtype=object),
            group_columns=tuple(table.column(name) for name in self.group),
            system_column=table.column(self.system) if self.system else None,
            separator=self.separator,
            notes=tuple(notes),
            faults=table.faults,
        )


def _column(cells: Any, size: int) -> Cells:
    return np.broadcast_to(np.asarray(cells, dtype=object), size)


def _refuse_duplicates(table: Table, column: str | None, ids: Cells) -> None:
    if (again := pd.Index(ids, dtype=object).duplicated()).any():
        position = int(np.argmax(again))
        raise InputError(
            f"{table.where(position, column)}: the id {ids[position]!r} is already used at {table.unit} "
            f"{table.rows[np.argmax(ids == ids[position])]}. Give each item its own id, or remove the duplicate row."
        )


def _merged(table: Table, column: str, unified: Cells) -> list[str]:
    """Return a note if names that differ by more than spaces were taken for one."""
    cells = table.cells(column)
    differing = np.flatnonzero(cells != unified)
    if not len(differing):
        return []
    # A column that spells every 3 as 3.0 has merged nothing.
    spellings = pd.DataFrame({"name": unified, "cell": cells}, dtype=object).dropna().drop_duplicates()
    several = spellings["cell"].map(tidy).groupby(spellings["name"]).nunique() > 1
    changed = [i for i in differing if unified[i] and several[unified[i]] and tidy(cells[i]) != unified[i]]
    if not changed:
        return []
    first = int(changed[0])
    return [
        f"{table.where(first, column)}: {tidy(cells[first])!r} was read as {unified[first]!r}. In that column, "
        f"{counted(len(changed), 'cell')} took the more common spelling."
    ]


def _named_once(table: Table, column: str, names: Cells) -> list[str]:
    """Return a note if each name stands only at the head of a run of blanks, as merged cells do when saved as CSV."""
    named = names[pd.notna(names)]
    if names[0] is None or not 1 < len(named) <= len(names) / 2 or len(set(named)) < len(named):
        return []
    return [
        f"{table.name}: each name in column {column!r} stands in one row only, and the {len(names) - len(named):,} "
        "blank rows are in no group. If these were merged cells, fill each name down, or give the workbook itself."
    ]


def breakdown_columns(items: ItemTable) -> list[str]:
    """Return the columns by which results are broken down, each once: the systems' and then the groups'."""
    return list(dict.fromkeys(filter(None, [items.system_column, *items.group_columns])))
