"""A user's table as text, which knows where each of its cells came from."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validlens.errors import InputError, listing, suggest
from validlens.tables.cells import Cells, is_ambiguous_number, tidy, to_number
from validlens.tables.cells import header_key as header_key
from validlens.tables.nested import Nested


@dataclass(frozen=True, eq=False)
class Table:
    """The rows of a file or DataFrame, before any meaning is given to them.

    Attributes:
        name: The file's name, for messages.
        frame: The cells, each a string or None where it is blank. Columns have distinct names.
        rows: Each row's number in the file.
        unit: What those numbers count: a `row` as a spreadsheet shows it, a `line` or a `record`.
        notes: Sentences on whatever was skipped or guessed.
        faults: Why a column cannot be used. It is refused only if it is asked for.
        empty: The numbers of the empty rows that were left out.
    """

    name: str
    frame: pd.DataFrame
    rows: NDArray[np.int64]
    unit: str = "row"
    notes: tuple[str, ...] = ()
    faults: Mapping[str, str] = field(default_factory=dict)
    empty: tuple[int, ...] = ()

    def __len__(self) -> int:
        return len(self.frame)

    def has(self, name: str) -> bool:
        """Return whether a column has this name, whatever its letter case or spaces."""
        return bool(_matches(name, self.frame.columns)) or self._nested.cells(name) is not None

    def column(self, name: str) -> str:
        """Return the frame's name for a column, whatever its letter case or spaces. A dotted name stays as it is."""
        return find_column(name, list(self.frame.columns), self.faults, self._nested, owner=f"{self.name} has")

    def cells(self, name: str) -> Cells:
        """Return a column's cells: strings, and None for blanks."""
        column = self.column(name)
        return np.array(self.frame[column] if column in self.frame else self._nested.cells(column), dtype=object)

    def names_within(self, name: str) -> list[str]:
        """Return the dotted names of the columns inside a column of JSON objects."""
        return self._nested.names(name)

    def select(self, keep: NDArray[np.bool_]) -> Self:
        """Return the rows picked by a mask."""
        return replace(self, frame=self.frame[keep].reset_index(drop=True), rows=self.rows[keep])

    def numbers(self, name: str) -> NDArray[np.float64]:
        """Return a column as numbers, with NaN for blanks. Any other cell is refused."""
        return to_numbers(self.cells(name), lambda position: self.where(position, name))

    def where(self, position: int, column: str | None = None) -> str:
        """Return the place of a row, or of a cell, as its owner would look for it."""
        place = f"{self.name}, {self.unit} {self.rows[position]}"
        return place if column is None else f"{place}, column {[*_matches(column, self.frame.columns), column][0]!r}"

    @cached_property
    def _nested(self) -> Nested:
        return Nested(self.frame)


def _matches(name: str, columns: Iterable[str]) -> list[str]:
    if (exact := tidy(name)) in columns:
        return [exact]
    return [column for column in columns if header_key(column) == header_key(name)]


def find_column(name: str, columns: list[str], faults: Mapping[str, str], nested: Nested, *, owner: str) -> str:
    """Return the one usable column that a name stands for. `owner` starts an error, as in `panel.csv has`."""
    matches = _matches(name, columns)
    if not matches:
        if nested.cells(name) is not None:
            return name
        raise InputError(f"{owner} no column {name!r}. {suggest(name, [*columns, *nested.names(name)])}")
    if len(matches) > 1:
        raise InputError(f"{owner} several columns that could be {name!r}: {listing(matches)}. Name one exactly.")
    if matches[0] in faults:
        raise InputError(faults[matches[0]])
    return matches[0]


def to_numbers(
    cells: Cells, where: Callable[[int], str], parse: Callable[[str], float | None] = to_number
) -> NDArray[np.float64]:
    """Return cells as numbers, with NaN for blanks, or refuse the first that is no number, by its place."""
    codes, spellings = pd.factorize(cells)
    numbers = [parse(cell) for cell in spellings]
    if None in numbers:
        code = numbers.index(None)
        cell = spellings[code]
        fault = (
            f"could be {cell.replace(',', '.')} or {cell.replace(',', '')}. Write the one that is meant"
            if is_ambiguous_number(cell.strip())
            else "is not a number. Correct it, or leave the cell blank if the value is unknown"
        )
        raise InputError(f"{where(int(np.argmax(codes == code)))}: {cell[:80]!r} {fault}.")
    return np.array([*numbers, np.nan], dtype=np.float64)[codes]
