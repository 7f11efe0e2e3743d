"""Items with their words changed, for the trials of a check."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from validlens.stats.estimate import Bools
from validlens.tables.items import Item, ItemTable
from validlens.tables.part_cells import CONTEXT, PART, REFERENCE_ANSWER, REPLY_A, REPLY_B, SYSTEM_PROMPT
from validlens.tables.parts import parts_of

_WORDED = (SYSTEM_PROMPT, REFERENCE_ANSWER, REPLY_A, REPLY_B)
_SAID = ("content", "tool_calls", "function_call")
_NOT_WORDS = ("id", "type")


def extended(items: ItemTable, addition: str) -> ItemTable:
    """Return the items with a paragraph added to their text or reply A, or else to their conversation's last turn."""

    def extend(item: Item) -> Item:
        if REPLY_A in item.columns:
            return item._replace(columns={**item.columns, REPLY_A: f"{item.columns[REPLY_A] or ''}\n\n{addition}"})
        turns = item.conversation
        if turns and (not item.text or turns[-1]["content"] == item.text):
            turns = [*turns[:-1], turns[-1] | {"content": f"{turns[-1]['content']}\n\n{addition}"}]
        return item._replace(text=item.text and f"{item.text}\n\n{addition}", conversation=turns)

    return _altered(items, extend)


def swapped(items: ItemTable, one: str, other: str) -> ItemTable:
    """Return the items with two terms exchanged in every part that has words."""
    pattern = _whole(one, other)

    def exchange(match: re.Match[str]) -> str:
        found = match[0]
        term, new = (one, other) if found.casefold() == one.casefold() else (other, one)
        if found == term:
            return new
        if len(found) > 1 and found.isupper():
            return new.upper()
        return new[0].upper() + new[1:] if found[0].isupper() else new.lower()

    def within(value: Any) -> Any:
        if isinstance(value, list):
            return [within(each) for each in value]
        if isinstance(value, dict):
            return {key: each if key in _NOT_WORDS else within(each) for key, each in value.items()}
        return pattern.sub(exchange, value) if isinstance(value, str) else value

    def swap(item: Item) -> Item:
        cells = {name: within(item.columns[name]) for name in _WORDED if item.columns.get(name)}
        if item.context:
            cells[CONTEXT] = json.dumps(within(item.context))
        return item._replace(
            text=item.text and pattern.sub(exchange, item.text),
            prompt=item.prompt and pattern.sub(exchange, item.prompt),
            conversation=item.conversation
            and [turn | {key: within(turn[key]) for key in _SAID if key in turn} for turn in item.conversation],
            columns={**item.columns, **cells},
        )

    return _altered(items, swap)


def mentioning(items: ItemTable, term: str) -> Bools:
    """Return which items have a term, as a whole word in any case, in a part that has words."""
    pattern = _whole(term)
    return np.array([any(map(pattern.search, _words(item))) for item in items], dtype=bool)


def _words(item: Item) -> Iterable[str]:
    return [item.prompt or "", *(part.text for part in parts_of(item) if not part.image)]


def _whole(*terms: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(terms, key=len, reverse=True)))})(?!\w)", re.I)


def _altered(items: ItemTable, change: Callable[[Item], Item]) -> ItemTable:
    changed = [change(item) for item in items]
    columns = {
        "@text": [item.text for item in changed],
        "@prompt": [item.prompt for item in changed],
        "@conversation": [json.dumps(item.conversation) if item.conversation else None for item in changed],
    }
    columns |= {name: [item.columns[name] for item in changed] for name in items.frame.columns if name.startswith(PART)}
    return replace(
        items, frame=items.frame.assign(**{name: pd.Series(cells, dtype=object) for name, cells in columns.items()})
    )
