"""The plain table that raters fill in: a row for each item, and a blank column for each question."""

import json
from collections.abc import Collection, Sequence
from typing import Any

import pandas as pd

from validlens.tables.items import Item


def rating_sheet(ids: Sequence[str], items: Collection[Item], questions: Collection[str]) -> pd.DataFrame:
    """Return the table. A part that none of the items has gets no column."""
    parts: dict[str, list[Any]] = {
        "conversation": [item.conversation and json.dumps(item.conversation, ensure_ascii=False) for item in items],
        "prompt": [item.prompt for item in items],
        "text": [item.text for item in items],
    }
    shown = {f"{name} to rate" if name in questions else name: cells for name, cells in parts.items() if any(cells)}
    return pd.DataFrame({"id": ids} | shown | dict.fromkeys(questions), dtype=object)
