"""Folds a table with a row for each item and criterion into one with a row for each item."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from validlens.errors import InputError
from validlens.tables.cells import Cells, unify
from validlens.tables.table import Table


def one_row_an_item(table: Table, ids: Cells, needed: Sequence[str]) -> tuple[Table, Cells]:
    """Return a row for each id, with the columns that have one value an item. It may stand in any of its rows.

    Raises:
        InputError: If a needed column has two values for one item.
    """
    item, distinct = pd.factorize(ids)
    first = np.unique(item, return_index=True)[1]
    required = [table.column(name) for name in needed]
    columns = {}
    for name in dict.fromkeys([*map(str, table.frame.columns), *required]):
        cells = np.array(table.frame[name], dtype=object) if name in table.frame else table.cells(name)
        filled = np.flatnonzero(pd.notna(cells))
        answered, place = np.unique(item[filled], return_index=True)
        source = first.copy()
        source[answered] = filled[place]
        clashes = filled[cells[filled] != cells[source[item[filled]]]]
        if len(clashes) and name in required:
            spelt = unify(cells)
            clashes = clashes[spelt[clashes] != spelt[source[item[clashes]]]]
        if not len(clashes):
            columns[name] = cells[source]
        elif name in required:
            row = int(clashes[0])
            raise InputError(
                f"{table.where(row, name)}: the item {ids[row]!r} has another value at {table.unit} "
                f"{table.rows[source[item[row]]]}. An id must name one item, such as one system's reply to one prompt."
            )
    return replace(table, frame=pd.DataFrame(columns, dtype=object), rows=table.rows[first]), np.asarray(distinct)
