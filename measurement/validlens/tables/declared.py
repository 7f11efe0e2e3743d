"""`Source`, the base of `Items` and `Ratings`: the file or DataFrame to read, and which rows to keep."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import (
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    PrivateAttr,
    SerializationInfo,
    field_serializer,
    model_validator,
)
from typing_extensions import override

from validlens.errors import InputError, suggest
from validlens.spec import Spec, Text
from validlens.tables.cells import Cells, fold, fold_name, to_ids, unify
from validlens.tables.readers.table_file import Table, TableFile, read_table

_AS_DECLARED = "As declared, the study"
"""Opens a note that is only for the record. Saved runs hold notes as plain strings, so these words must stay."""

WITHOUT_DATA = {"without_data": True}
"""A serialization context that leaves out folders and rows, for records that hold the data elsewhere."""


def is_warning(note: str) -> bool:
    """Return whether a note tells of something skipped or guessed, and not of what the user asked for."""
    return not note.startswith(_AS_DECLARED)


def _as_cells(value: Any) -> pd.DataFrame:
    if isinstance(value, dict):
        value = pd.DataFrame(value, dtype=object)
    if not isinstance(value, pd.DataFrame):
        raise ValueError(f"Expected a pandas DataFrame, not {type(value).__name__}. For a file, use path=.")
    return value.copy()


def _as_columns(frame: pd.DataFrame, info: SerializationInfo) -> dict[str, list[str | None]]:
    if info.context == WITHOUT_DATA:
        return {}
    return {str(name): cells.tolist() for name, cells in read_table(frame).frame.items()}


def portable(path: Path | None, info: SerializationInfo) -> str | None:
    """Serialize a path, without its folder when the context is `WITHOUT_DATA`."""
    if path is None:
        return None
    return path.name if info.context == WITHOUT_DATA else str(path)


class Source(Spec):
    """The base of specs that read a table.

    Attributes:
        path: A CSV, TSV, xlsx, JSON, JSON Lines or Parquet file.
        frame: A DataFrame, in place of `path`.
        where: Keeps only the rows whose cells equal these values.
        notes: Warnings about how the table was made, which a run shows with the reader's own.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True, coerce_numbers_to_str=True)

    path: Path | None = None
    frame: Annotated[pd.DataFrame, PlainValidator(_as_cells), PlainSerializer(_as_columns)] | None = None
    where: dict[Text, Text] = Field(default_factory=dict)
    notes: tuple[Text, ...] = ()

    _file: TableFile | None = PrivateAttr(default=None)
    _portable_path = field_serializer("path")(staticmethod(portable))

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.path is None) == (self.frame is None):
            raise ValueError(f"{type(self).__name__} needs either path= (a file) or frame= (a DataFrame), not both.")
        return self

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and isinstance(other, Source) and self.model_dump() == other.model_dump()

    @override
    def replace(self, **changes: Any) -> Self:
        changed = super().replace(**changes)
        return reading(changed, self._file) if self._file and changed.path == self.path else changed

    def _columns(self, indicators: Sequence[str]) -> list[str | None]:
        """Return the columns that the fields name or imply, in a study with these indicators."""
        return []

    def _expected(self, indicators: Sequence[str]) -> list[str]:
        return [name for name in (*self._columns(indicators), *self.where) if name]

    def _read(self, id: str | None, indicators: Sequence[str] = ()) -> tuple[Table, Cells]:
        """Return the rows that `where` keeps, and their ids. Without a column of ids, rows are numbered from 1."""
        source = self.path if self.path is not None else self.frame
        assert source is not None
        expected = self._expected(indicators)
        table = self._file.table(expected) if self._file else read_table(source, columns=expected)
        table = replace(table, notes=(*self.notes, *table.notes))
        ids = to_ids(table.cells(id)) if id else np.array(list(map(str, range(1, len(table) + 1))), dtype=object)
        if self.where:
            notes = list(table.notes)
            keep = np.logical_and.reduce([_equals(table, name, value, notes) for name, value in self.where.items()])
            condition = " and ".join(f"{name} is {value!r}" for name, value in self.where.items())
            if not keep.any():
                raise InputError(f"{table.name} has no rows where {condition}.")
            note = f"{_AS_DECLARED} used the {keep.sum():,} of {len(keep):,} rows of {table.name} where {condition}."
            if not keep.all():
                notes.append(note)
            table, ids = replace(table.select(keep), notes=tuple(notes)), ids[keep]
        refuse_blanks(table, id, ids, "Give every row the id of its item, or delete the row.")
        return table, ids


S = TypeVar("S")


def reading(source: S, file: TableFile) -> S:
    """Return a copy of a source that takes its rows from a file that others use too."""
    assert isinstance(source, Source)
    copy = source.model_copy()
    copy._file = file
    return copy


def sharing(specs: Iterable[object], indicators: Sequence[str]) -> Callable[[S], S]:
    """Return a function that makes each source among some specs share its file with the others that name it.

    Each file is read afresh, unless one of the sources already holds it as it stands. Other specs pass unchanged.
    """
    users: dict[str, list[Source]] = {}
    for spec in specs:
        if isinstance(spec, Source) and spec.path is not None:
            users.setdefault(_real(spec.path), []).append(spec)
    files = {}
    for real, sources in users.items():
        held = [source._file for source in sources if source._file and source._file.is_current()]
        expected = [name for source in sources for name in source._expected(indicators)]
        files[real] = held[0] if held else TableFile(sources[0].path or Path(real), expected)

    def shared(spec: S) -> S:
        return reading(spec, files[_real(spec.path)]) if isinstance(spec, Source) and spec.path else spec

    return shared


def _real(path: Path) -> str:
    return os.path.realpath(path.expanduser())


def _equals(table: Table, column: str, value: str, notes: list[str]) -> NDArray[np.bool_]:
    codes, names = pd.factorize(unify(table.cells(column)))
    matches = [fold_name(name) == fold_name(value) for name in names]
    if not any(matches) and len(alike := [name for name in names if fold(name) == fold(value)]) == 1:
        notes.append(f"{table.name} has no rows where {column} is {value!r}, so those with {alike[0]!r} were used.")
        matches = [name == alike[0] for name in names]
    if not any(matches):
        raise InputError(f"{table.name} has no rows where {column} is {value!r}. {suggest(value, names)}")
    return np.array([*matches, False])[codes]


def refuse_blanks(table: Table, column: str | None, cells: Cells, fix: str) -> None:
    """Refuse the first blank among a column's cells."""
    if (blank := pd.isna(cells)).any():
        raise InputError(f"{table.where(int(np.argmax(blank)), column)}: the cell is blank. {fix}")
