"""The header that pandas writes for columns with several levels: a row for each, and then one that names the index."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from validlens.tables.cells import Cells, header_key

_MOST_LEVELS = 4
_NEARBY = 100


def header_in_levels(grid: Cells, header: int, columns: Sequence[str]) -> tuple[int, int, Cells] | None:
    """Return the first and last row of such a header and the columns' names, or None if the header is not of that kind.

    Args:
        grid: The sheet's cells.
        header: The position of a row that holds names.
        columns: The names that are expected. They settle which level names the columns, or whether all do together.
    """
    expected = set(map(header_key, columns))

    def found(cells: Cells) -> int:
        return len(expected & {header_key(cell[:200]) for cell in cells if cell})

    filled = grid[: header + _NEARBY].astype(bool)
    for last in range(max(header, 2), min(header + _MOST_LEVELS + 1, len(filled) - 1)):
        width = int(filled[last].sum())  # Of the index.
        if not (0 < width < grid.shape[1] and filled[last, :width].all() and filled[last - 1, width]):
            continue
        top = last - 1
        while top > max(0, last - _MOST_LEVELS) and filled[top - 1, width]:
            top -= 1
        levels, index = grid[top:last, width:], grid[last, :width]
        if len(levels) < 2 or top > header or not all(_is_name(cell, expected) for cell in index):
            continue
        names = np.concatenate([index, best_names([*levels[::-1], joined(levels)], columns)])
        # Where the levels have names too, they fill the corner, and the rows look much like items with a blank.
        is_asked_for = found(index) + found(joined(levels)) > 0 and found(names) > max(map(found, grid[top:last]))
        has_named_levels = (
            filled[top:last, :width].any(axis=1).all()
            and found(levels[-1]) > max(map(found, levels[:-1]))
            and not found(grid[last - 1, :width])
            and filled[last + 1 :, width:].any(axis=1).all()
        )
        if is_asked_for or has_named_levels or not filled[top:last, :width].any():
            return top, last, names
    return None


def best_names(choices: Sequence[Cells], columns: Sequence[str]) -> Cells:
    """Return the first way to name the columns that best tells apart the expected ones, and then all the others."""
    expected = set(map(header_key, columns))

    def fit(names: Cells) -> tuple[int, int, int]:
        counts = Counter(header_key(name[:200]) for name in names if name)
        return sum(counts[key] == 1 for key in expected), len(expected & set(counts)), len(counts)

    return max(choices, key=fit)


def _is_name(cell: str, expected: set[str]) -> bool:
    """Return whether a cell names a column, and is not the id or the text of an item that nobody answered."""
    return header_key(cell[:200]) in expected or re.fullmatch(r"[^\W\d]+( [^\W\d]+)?", cell[:200]) is not None


def joined(levels: Cells) -> Cells:
    """Return the names that the DataFrame's columns have here. A workbook gives a heading once for all it spans."""
    names, above = [], levels[:, 0]
    for cells in levels.T:
        first = int(np.argmax(cells.astype(bool)))
        above = np.concatenate([above[:first], cells[first:]])
        names.append(" ".join(filter(None, above)) or None)
    return np.array(names, dtype=object)
