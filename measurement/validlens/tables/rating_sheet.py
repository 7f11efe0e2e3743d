"""The plain table that raters fill in: a row for each item, and a blank column for each question.

It is written from the items, and set against them again when it comes back.
"""

import json
from collections.abc import Collection, Iterable
from contextlib import suppress

import pandas as pd

from validlens.tables import part_cells
from validlens.tables.conversations import has_text_turns, read_turns
from validlens.tables.copied_text import bare, is_copy
from validlens.tables.items import Item, ItemTable
from validlens.tables.parts import PLAIN, Part, parts_of, transcript
from validlens.tables.table import Table, header_key

_HELD_IN = {
    "system_prompt": [part_cells.SYSTEM_PROMPT],
    "conversation": ["@conversation"],
    "prompt": ["@prompt"],
    "image": [part_cells.IMAGE, part_cells.JUDGED_IMAGE],
    "context": [part_cells.CONTEXT],
    "reference_answer": [part_cells.REFERENCE_ANSWER],
    "text": ["@text"],
    "text_a": [part_cells.REPLY_A],
    "text_b": [part_cells.REPLY_B],
}
"""A sheet's columns of parts, in order, each with the columns of an item table that can hold that part."""


def rating_sheet(ids: Iterable[str], items: Iterable[Item], indicators: Iterable[str]) -> pd.DataFrame:
    """Return a row for each item, with its parts and a blank column for each indicator.

    A part that none of the items has gets no column.
    """
    items, indicators = list(items), list(indicators)
    parts = [parts_of(item) for item in items]
    is_plain = all(part.kind in PLAIN for each in parts for part in each)
    rows = list(map(_as_declared, items)) if is_plain else list(map(_by_column, parts))
    columns = {name: [row.get(name) for row in rows] for name in _HELD_IN}
    shown = {f"{name} to rate" if name in indicators else name: cells for name, cells in columns.items() if any(cells)}
    return pd.DataFrame({"id": list(ids)} | shown | dict.fromkeys(indicators), dtype=object)


def part_columns(table: Table, items: ItemTable, answers: Iterable[str | None]) -> dict[str, str]:
    """Return a table's column for each part that the items have. `answers` are columns known to hold something else."""
    taken = {header_key(name) for name in answers if name}
    usable = {header_key(name): name for name in table.frame.columns if name not in table.faults}
    columns = {}
    for part, held_in in _HELD_IN.items():
        column = usable.get(header_key(f"{part} to rate" if header_key(part) in taken else part))
        if column and any(name in items.frame and any(items.cells(name)) for name in held_in):
            columns[part] = column
    return columns


def shows(cell: str | None, item: Item, part: str) -> bool:
    """Return whether a cell of a sheet that has come back shows a part of an item. A blank says nothing against it."""
    if cell is None:
        return True
    return any(is_copy(cell, text) or is_copy(_respelled(cell, part), text) for text in _spellings(item, part))


def shown_by_any(cells: Collection[str], items: Iterable[Item], part: str) -> set[str]:
    """Return those of some cells that show a part of any item at all."""
    known = {bare(text) for item in items for text in _spellings(item, part)}
    return {cell for cell in cells if bare(_respelled(cell, part)) in known}


def _spellings(item: Item, part: str) -> list[str]:
    """Return each way in which a table may hold a part of an item."""
    cells = [_as_declared(item).get(part), _by_column(parts_of(item)).get(part), *map(item.columns.get, _HELD_IN[part])]
    return list(dict.fromkeys(text for cell in cells if cell for text in (cell, _respelled(cell, part))))


def _respelled(cell: str, part: str) -> str:
    """Return a conversation in one of the many ways to write its JSON, and any other cell as it is."""
    if part == "conversation":
        with suppress(ValueError, RecursionError):
            turns = json.loads(cell)
            return json.dumps(turns if has_text_turns(turns) else read_turns(turns), ensure_ascii=False, sort_keys=True)
    return cell


def _as_declared(item: Item) -> dict[str, str | None]:
    """Return the cells of a plain chat, from which `Items` can read it again."""
    turns = json.dumps(item.conversation, ensure_ascii=False) if item.conversation else None
    return {"conversation": turns, "prompt": item.prompt, "text": item.text}


def _by_column(parts: Iterable[Part]) -> dict[str, str | None]:
    """Return an item's cells. A conversation's parts, and any others that share a cell, stand after their labels."""
    shared: dict[str, list[Part]] = {}
    for part in parts:
        shared.setdefault(part.column, []).append(part)
    return {
        name: transcript(each) if len(each) > 1 or name == "conversation" else each[0].text
        for name, each in shared.items()
    }
