"""A run's items and observations with their ids numbered, and without texts, replies or raters' names."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from validlens.instruments.both_orders import A_FIRST, B_FIRST
from validlens.reports.redaction.screen import WITHHELD
from validlens.tables.items import Cells, ItemTable
from validlens.tables.observations import Observations
from validlens.tables.part_cells import PAIR_SYSTEMS, REPLY_A, REPLY_B

Rename = Callable[[str], str]


def numbers(items: ItemTable) -> Cells:
    """Return what a redacted run calls each item: its row, from #1."""
    return np.array([f"#{row}" for row in range(1, len(items) + 1)], dtype=object)


def redacted_items(items: ItemTable, grouping: Sequence[str], column: Rename, group: Rename) -> ItemTable:
    """Return the items with only the columns that group them. A text says no more than that there was one."""

    def groups(cell: str) -> str:
        return items.separator.join(map(group, cell.split(items.separator))) if items.separator else group(cell)

    def systems(cell: str) -> str:
        return json.dumps(list(map(group, json.loads(cell))))

    columns: dict[str, Any] = {"@id": numbers(items), "@role": items.cells("@role"), "@place": None}
    columns["@cluster"] = None if items.clusters is None else items.clusters.astype(str).astype(object)
    for name in (name for name in ("@text", "@prompt", REPLY_A, REPLY_B) if name in items.frame):
        columns[name] = _mapped(items.cells(name), lambda _: WITHHELD)
    conversation = json.dumps([{"role": "user", "content": WITHHELD}])
    columns["@conversation"] = _mapped(items.cells("@conversation"), lambda _: conversation)
    for name in grouping:
        columns[column(name)] = _mapped(items.cells(name), systems if name == PAIR_SYSTEMS else groups)
    return ItemTable(
        frame=pd.DataFrame(columns, dtype=object),
        group_columns=tuple(map(column, items.group_columns)),
        system_column=items.system_column and column(items.system_column),
        separator=items.separator,
    )


def redacted_observations(observations: Observations, items: ItemTable, instrument: Rename) -> Observations:
    """Return every answer, with its item and its rater numbered, and without its note."""
    frame, described = observations.frame, observations.raters
    raters = {name: f"Rater {place}" for place, name in enumerate(pd.unique(frame["rater"]), start=1)}
    raters |= {name: name for name in (A_FIRST, B_FIRST)}

    def renamed(table: pd.DataFrame) -> dict[str, Cells]:
        return {
            "instrument": _mapped(table["instrument"].to_numpy(), instrument),
            "rater": _mapped(table["rater"].to_numpy(), lambda name: raters.get(name, WITHHELD)),
        }

    texts = renamed(frame) | {"item": numbers(items)[items.positions(frame["item"].to_numpy())]}
    texts["note"] = np.full(len(frame), "", dtype=object)
    return Observations(
        frame.assign(**{name: pd.Series(cells, frame.index, dtype=object) for name, cells in texts.items()}),
        pd.DataFrame(renamed(described) | {"kind": described["kind"].to_numpy()}, dtype=object),
    )


def _mapped(cells: Cells, change: Rename) -> Cells:
    codes, distinct = pd.factorize(cells)
    return np.array([*map(change, distinct), None], dtype=object)[codes]
