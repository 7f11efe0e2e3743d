"""The plain table that raters fill in: a row for each item, and a blank column for each question."""

import json
from collections.abc import Iterable

import pandas as pd

from validlens.tables.items import Item
from validlens.tables.parts import PLAIN, Part, parts_of, transcript

_ORDER = ("system_prompt", "conversation", "prompt", "image", "context", "reference_answer", "text")


def rating_sheet(ids: Iterable[str], items: Iterable[Item], indicators: Iterable[str]) -> pd.DataFrame:
    """Return a row for each item, with its parts and a blank column for each indicator.

    A part that none of the items has gets no column.
    """
    items, indicators = list(items), list(indicators)
    parts = [parts_of(item) for item in items]
    is_plain = all(part.kind in PLAIN for each in parts for part in each)
    rows = list(map(_as_declared, items)) if is_plain else list(map(_by_column, parts))
    names = dict.fromkeys([*_ORDER, *(name for row in rows for name in row)])
    columns = {name: [row.get(name) for row in rows] for name in names}
    shown = {f"{name} to rate" if name in indicators else name: cells for name, cells in columns.items() if any(cells)}
    return pd.DataFrame({"id": list(ids)} | shown | dict.fromkeys(indicators), dtype=object)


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
