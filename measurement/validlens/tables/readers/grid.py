"""From a grid of cells to a table: finding the header, and accounting for every row that is left out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validlens.errors import InputError, counted, listing
from validlens.tables.cells import Cells, fold, tidy, to_number
from validlens.tables.readers import limits
from validlens.tables.table import Table, header_key

Row = Sequence[str | None]

_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average"}

HEADER_WITHIN = 100
"""How many rows that hold something are searched for the header."""


@dataclass(frozen=True)
class HeaderRow:
    """Which row holds the names of the columns, and how many of the expected names it has."""

    position: int
    found: int


def find_header(rows: Iterable[Row], columns: Sequence[str]) -> HeaderRow | None:
    """Return the row with the expected names, or else the first that is no title. None if all rows are empty."""
    filled = ((i, {j: cell for j, cell in enumerate(row) if cell and cell.strip()}) for i, row in enumerate(rows))
    top = dict(islice(((i, cells) for i, cells in filled if cells), HEADER_WITHIN))
    if not top:
        return None
    width = sorted(max(cells) + 1 for cells in top.values())[len(top) * 2 // 3]

    def is_title(i: int) -> bool:
        stands_apart = i + 1 not in top and i < max(top)
        return max(top[i]) + 1 < width and (2 * len(top[i]) <= width or stands_apart or top[i].get(0, "")[:1] == "#")

    expected = {header_key(name) for name in columns}
    found = {i: len(expected & {header_key(cell[:200]) for cell in cells.values()}) for i, cells in top.items()}
    by_shape = next(i for i in top if not is_title(i))
    by_name = max(top, key=found.__getitem__)
    # Further down, one expected name among several is more likely a value that happens to match.
    convincing = found[by_name] > found[by_shape] and (by_name < by_shape or found[by_name] >= min(2, len(expected)))
    position = by_name if convincing else by_shape
    return HeaderRow(position, found[position])


def lay_out(name: str, cells: Sequence[str | None], widths: NDArray[np.int64]) -> Cells:
    """Return consecutive cells as a rectangle, with None after the end of each short row."""
    width = int(widths.max(initial=0))
    limits.check_cells(name, len(widths) * width)
    grid = np.full((len(widths), width), None, dtype=object)
    grid[np.arange(width) < widths[:, None]] = np.fromiter(cells, dtype=object, count=len(cells))
    return grid


def below_header(name: str, grid: Cells, header: int, notes: Iterable[str] = ()) -> Table:
    """Return the table under one row of a sheet, without the rows that repeat the header."""
    notes = list(notes)
    if titles := [i for i in range(header) if any(grid[i])]:
        first = next(cell for cell in grid[titles[0]] if cell)
        notes.append(
            f"{name}: row {header + 1} was read as the header, and {counted(len(titles), 'row')} above it "
            f"skipped, starting {first[:60]!r}."
        )
    end = next(i for i in range(len(grid), 0, -1) if any(grid[i - 1]))  # What lies below the last cell is no row.
    names, body, rows = grid[header], grid[header + 1 : end], np.arange(header + 2, end + 1)
    named = np.flatnonzero(names.astype(bool))
    # In a single column, a value can equal the header by chance.
    if len(named) > 1:
        again = [i for i in np.flatnonzero(body[:, named[-1]] == names[named[-1]]) if _same(body[i], names)]
        if again:
            notes.append(f"{name}: skipped {counted(len(again), 'repeat')} of the header ({_at(rows[again], 'row')}).")
            body, rows = np.delete(body, again, axis=0), np.delete(rows, again)
    table = assemble(name, list(names), body, rows, notes=notes)
    label, *figures = filter(None, table.frame.iloc[-1])
    if figures and fold(label).rstrip(":") in _SUMMARIES and None not in map(to_number, figures):
        raise InputError(
            f"{table.where(len(table) - 1)} starts with {label!r}, and seems to sum up the rows above it. Delete it, "
            "or move it up if it is data."
        )
    return table


def _same(row: Row, header: Row) -> bool:
    return all(tidy(a or "") == tidy(b or "") for a, b in zip(row, header, strict=True))


def assemble(
    name: str, names: Row, body: Cells, rows: NDArray[np.int64], *, unit: str = "row", notes: Iterable[str] = ()
) -> Table:
    """Return a table without its empty rows, or the empty columns that have no name."""
    filled = body.astype(bool)
    used = filled.any(axis=1)
    if not used.any():
        raise InputError(f"{name} has no rows of data{' below its header' if any(names) else ''}.")
    kept = [j for j, title in enumerate(names) if tidy(title or "") or filled[:, j].any()]
    headers = [tidy(names[j] or "") or f"column {j + 1}" for j in kept]
    frame = pd.DataFrame(body[np.ix_(np.flatnonzero(used), np.array(kept))], columns=_distinct(headers), dtype=object)
    faults = {
        header: f"{name} has {count} columns named {header!r} (columns "
        f"{listing(j + 1 for j, other in zip(kept, headers, strict=True) if other == header)}). Rename all but one."
        for header, count in Counter(headers).items()
        if count > 1
    }
    table = Table(name, frame, rows[used], unit, tuple(notes), faults, tuple(rows[~used].tolist()))
    _check_lengths(table)
    return table


def account_for_empty_rows(table: Table, *, keep: bool) -> Table:
    """Put a table's empty rows back, or note that they were skipped."""
    if not table.empty:
        return table
    empty = np.array(table.empty)
    if not keep:
        note = f"{table.name}: skipped {counted(len(empty), f'empty {table.unit}')} ({_at(empty, table.unit)})."
        return replace(table, notes=(*table.notes, note))
    rows = np.union1d(table.rows, empty)
    cells = np.full((len(rows), table.frame.shape[1]), None, dtype=object)
    cells[np.searchsorted(rows, table.rows)] = table.frame.to_numpy()
    return replace(table, frame=pd.DataFrame(cells, columns=table.frame.columns, dtype=object), rows=rows, empty=())


def _distinct(headers: Sequence[str]) -> list[str]:
    taken, names = set(headers), dict[str, None]()
    for position, header in enumerate(headers, start=1):
        name = header
        while name in names or (name != header and name in taken):
            name = f"{name} ({position})"
        names[name] = None
    return list(names)


def _check_lengths(table: Table) -> None:
    for name, column in table.frame.items():
        cells = column.tolist()
        if max(map(len, filter(None, cells)), default=0) > limits.CELL_CHARACTERS:
            position = next(i for i, cell in enumerate(cells) if len(cell or "") > limits.CELL_CHARACTERS)
            raise InputError(
                f"{table.where(position, str(name))} holds {len(cells[position]):,} characters, and the limit is "
                f"{limits.CELL_CHARACTERS:,}. Shorten it."
            )


def _at(rows: NDArray[np.int64], unit: str) -> str:
    return f"{unit}{'' if len(rows) == 1 else 's'} {listing(rows.tolist())}"
