"""Telling decimal commas from digit groups, by the other numbers in a column or a file."""

import re
from dataclasses import replace

import pandas as pd

from validlens.tables.cells import has_decimal_comma, is_ambiguous_number, to_number, with_decimal_point
from validlens.tables.table import Table

_GROUPED_BY_POINTS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}", re.ASCII)


def settle_decimals(table: Table, *, expect_commas: bool = False) -> Table:
    """Give decimal points to the columns of numbers that have decimal commas.

    Args:
        table: The table as its file spells it.
        expect_commas: Whether the file is of a kind that has decimal commas, as semicolons suggest. If not, a column
            is respelled only where `0,5` in one cell settles `1,234` in another.
    """
    columns = {str(name): column.tolist() for name, column in table.frame.items()}
    respelled = {name: new for name, cells in columns.items() if (new := _with_points(cells, expect_commas))}
    if not respelled:
        return table
    notes, faults = list(table.notes), dict(table.faults)
    for name, cells in columns.items():
        pointed = {cell for cell in cells if cell and "." in cell}
        if name in respelled:
            columns[name] = [respelled[name].get(cell, cell) for cell in cells]
            notes.append(f"{table.name}: commas in column {name!r} were read as decimal points.")
        elif pointed and all(map(_GROUPED_BY_POINTS.fullmatch, pointed)):
            position, cell = next((i, cell) for i, cell in enumerate(cells) if cell in pointed)
            faults[name] = (
                f"{table.where(position, name)}: other columns have decimal commas, so {cell!r} could be "
                f"{cell.replace('.', '')} or {cell.replace('.', ',')}. Write the one that is meant."
            )
    return replace(table, frame=pd.DataFrame(columns, dtype=object), notes=tuple(notes), faults=faults)


def _with_points(cells: list[str | None], expect_commas: bool) -> dict[str, str]:
    """Return the new spelling of each cell with a decimal comma, or nothing if the column is to stay as it is."""
    commas = {cell for cell in cells if cell and "," in cell and has_decimal_comma(cell.strip())}
    ambiguous = sum(is_ambiguous_number(cell.strip()) for cell in commas)
    if not commas or not (expect_commas or 0 < ambiguous < len(commas)):
        return {}
    others = set(filter(None, cells)) - commas
    numbers = {cell for cell in others if to_number(cell) is not None}
    is_text = len(others - numbers) > len(numbers) + len(commas)
    if is_text or any("." in cell and not _GROUPED_BY_POINTS.fullmatch(cell) for cell in numbers):
        return {}
    # A lone 1.234 among decimal commas is as likely pasted in as it is 1234.
    if any("." in cell for cell in numbers) and not any("." in cell for cell in commas):
        return {}
    return {cell: with_decimal_point(cell.strip()) for cell in commas | numbers}
