"""From a grid of cells to a table: finding the header, and accounting for every row that is left out."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validlens.errors import InputError, counted, listing
from validlens.tables.cells import Cells, tidy, to_number
from validlens.tables.readers import limits
from validlens.tables.readers.column_levels import best_names, header_in_levels, joined
from validlens.tables.table import Table, header_key

Row = Sequence[str | None]

_MOST_STRAYS = 5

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


def best_fits(tables: Mapping[str, Iterable[str | None]], own: set[str], shared: set[str]) -> list[str]:
    """Return the titles of the tables whose columns include most of one user's names, and then most of all users'."""
    keys = {title: {header_key(name[:200]) for name in names if name} for title, names in tables.items()}
    fits = {title: (len(own & names), len(shared & names)) for title, names in keys.items()}
    return [title for title, fit in fits.items() if fit == max(fits.values())]


def lay_out(name: str, cells: Sequence[str | None], widths: NDArray[np.int64]) -> Cells:
    """Return consecutive cells as a rectangle, with None after the end of each short row."""
    width = int(widths.max(initial=0))
    limits.check_shape(name, rows=len(widths), cells=len(widths) * width)
    grid = np.full((len(widths), width), None, dtype=object)
    grid[np.arange(width) < widths[:, None]] = np.fromiter(cells, dtype=object, count=len(cells))
    return grid


def below_header(
    name: str, grid: Cells, numbers: NDArray[np.int64], header: int, columns: Sequence[str], notes: Iterable[str] = ()
) -> Table:
    """Return the table under one row of a sheet, without the rows that repeat the header or stray from the table.

    Args:
        name: The file's name.
        grid: The sheet's cells. Empty rows may be left out.
        numbers: The number of each of its rows.
        header: The position of the row that names the columns.
        columns: The names that are expected, which show whether the header takes two rows.
        notes: What was skipped or guessed so far.
    """
    notes = list(notes)
    if levels := header_in_levels(grid, header, columns):
        top, header, names = levels
    else:
        top, header = _header_rows(grid, header, columns)
        names = np.where(grid[header].astype(bool), grid[header], grid[top])
        if top < header:
            names = best_names([names, _together(grid[top], grid[header])], columns)
    if top < header:
        span = f"{numbers[top]} {'and' if header == top + 1 else 'to'} {numbers[header]}"
        notes.append(f"{name}: rows {span} were read together as the header.")
    if titles := [i for i in range(top) if any(grid[i])]:
        first = next(cell for cell in grid[titles[0]] if cell)
        notes.append(
            f"{name}: row {numbers[top]} was read as the header, and {counted(len(titles), 'row')} above it "
            f"skipped, starting {first[:60]!r}."
        )
    body, rows = grid[header + 1 :], numbers[header + 1 :]
    if _starts_with_units(body):
        notes.append(f"{name}: skipped row {rows[0]}, which seems to give units ({listing(filter(None, body[0]))}).")
        body, rows, header = body[1:], rows[1:], header + 1
    end, strays = _end_of_table(names, body, rows)
    if len(strays):
        first = next(cell for cell in body[strays[0]] if cell)
        notes.append(f"{name}: skipped {_at(rows[strays], 'row')}, apart from the table, starting {first[:60]!r}.")
    body, rows = body[:end], rows[:end]
    left_out = np.setdiff1d(np.arange(numbers[header] + 1, rows.max(initial=0)), rows, assume_unique=True)
    named = np.flatnonzero(names.astype(bool))
    # In a single column, a value can equal the header by chance.
    if len(named) > 1:
        again = [i for i in np.flatnonzero(body[:, named[-1]] == names[named[-1]]) if _same(body[i], names)]
        if again:
            notes.append(f"{name}: skipped {counted(len(again), 'repeat')} of the header ({_at(rows[again], 'row')}).")
            body, rows = np.delete(body, again, axis=0), np.delete(rows, again)
    table = assemble(name, list(names), body, rows, notes=notes)
    return replace(table, empty=tuple(sorted([*table.empty, *left_out.tolist()])))


def _header_rows(grid: Cells, header: int, columns: Sequence[str]) -> tuple[int, int]:
    """Return the first and last row of the header. It has two where a heading spans columns that are named below it."""
    expected = {header_key(name) for name in columns}

    def found(cells: Iterable[str | None]) -> int:
        return len(expected & {header_key(cell[:200]) for cell in cells if cell})

    for top in (header, header - 1):
        if not 0 <= top < len(grid) - 2:
            continue
        upper, lower = grid[top], grid[top + 1]
        above, below = upper.astype(bool), lower.astype(bool)
        spanned = above[:-1] & ~above[1:] & below[:-1] & below[1:]
        is_names = all(to_number(cell) is None and len(cell) < 200 for cell in lower[below])
        by_lower = found(np.where(below, lower, upper))
        gain = by_lower - found(grid[header])
        # pandas repeats a heading over each of its columns, and their own names then look like a row of units.
        is_repeated = (above[1:] & (upper[1:] == upper[:-1])).any()
        if is_repeated and gain >= 0 and _starts_with_units(grid[top + 1 :]):
            return top, top + 1
        could_be_levels = is_repeated or spanned.any() or (is_names and (above & ~below).any())
        if could_be_levels and found(_together(upper, lower)) > max(by_lower, found(upper), found(lower)):
            return top, top + 1
        # Beside the heading, the other columns' names are merged downwards: repeated in a workbook, blank in CSV.
        first = int(np.argmax(above))
        beside = above.sum() > 1 and lower[first] in (None, upper[first]) and spanned.any()
        if is_names and ((beside and gain >= 0) or (gain > 0 and (above & ~below).any() and above.sum() > 1)):
            return top, top + 1
    return header, header


def _together(upper: Cells, lower: Cells) -> Cells:
    """Return the names that two rows give together. One that is merged downwards is said once."""
    return joined(np.array([upper, np.where(lower == upper, np.array(None), lower)]))


def _starts_with_units(body: Cells) -> bool:
    """Return whether the first row has only words above columns of numbers, and nothing above a column of text."""
    below = body[1:HEADER_WITHIN]
    if len(below) < 5 or not any(body[0]):
        return False
    has_text = np.array([any(cell and to_number(cell) is None for cell in column) for column in below.T])
    given, filled = body[0].astype(bool), below.astype(bool)
    is_words = all(to_number(cell) is None for cell in body[0][given])
    above_numbers = (~has_text & filled.any(axis=0))[given].all()
    return bool(is_words and above_numbers and (has_text & filled.all(axis=0)).any())


def _end_of_table(names: Cells, body: Cells, rows: NDArray[np.int64]) -> tuple[int, NDArray[np.intp]]:
    """Return where the table ends, and the positions of the footnotes and stray cells that lie apart below it."""
    filled = body.astype(bool)
    sizes = filled[:, names.astype(bool)].sum(axis=1)
    used = np.flatnonzero(filled.any(axis=1))
    whole = np.flatnonzero(sizes[used] > 1)
    if len(whole):
        last = whole[-1]
        gaps = np.diff(rows[used[last:]]) - 1
        # Where items have a single cell, or empty rows between them, only a long way down is apart.
        is_regular = len(whole) == last + 1 == rows[used[last]] - rows[used[0]] + 1
        apart = (gaps >= HEADER_WITHIN) | ((gaps > 0) & (is_regular | (sizes[used[last + 1 :]] == 0)))
        if apart.any() and len(strays := used[last + 1 + np.argmax(apart) :]) <= min(_MOST_STRAYS, last // 2):
            return int(used[-len(strays) - 1]) + 1, strays
    return int(used.max(initial=-1)) + 1, used[:0]


def _same(row: Cells, header: Cells) -> bool:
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
