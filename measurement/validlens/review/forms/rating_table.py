"""Sets a rater's share as a plain table: a row for each item, and a blank column for each indicator."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from validlens.errors import InputError
from validlens.review.forms.rating import KEYED, Share
from validlens.tables.readers.table_file import read_table


def rating_table(share: Share) -> pd.DataFrame:
    """Return the table. A part that none of its items has gets no column."""
    items = share.items.values()
    parts: dict[str, list[Any]] = {
        "conversation": [item.conversation and json.dumps(item.conversation, ensure_ascii=False) for item in items],
        "prompt": [item.prompt for item in items],
        "text": [item.text for item in items],
    }
    shown = {name: cells for name, cells in parts.items() if any(cells)}
    ids = [f"key:{id_}" if topic == KEYED else id_ for topic, id_, _ in share.items]
    return pd.DataFrame({"id": ids} | shown | dict.fromkeys(share.questions), dtype=object)


def is_blank_table(path: Path, indicators: Iterable[str]) -> bool:
    """Return whether a file is such a table, with no answer in it."""
    try:
        table = read_table(path)
    except InputError:
        return False
    noted = table.has("note") and any(table.cells("note"))
    return not noted and all(table.has(name) and not any(table.cells(name)) for name in indicators)
