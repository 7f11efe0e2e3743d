"""Columns inside JSON objects, which are named with dots: `grade.score`, or `choices.0.text` within a list."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from validlens.tables.cells import Cells, header_key, to_cell

_ABSENT = object()


class Nested:
    """Finds dotted names in the cells of a frame, which hold lists and objects as JSON text."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame
        self._found: dict[str, Cells | None] = {}

    def cells(self, name: str) -> Cells | None:
        """Return the cells that a dotted name stands for, or None if no row has it."""
        if name not in self._found:
            self._found[name] = self._find(name)
        return self._found[name]

    def names(self, name: str) -> list[str]:
        """Return the dotted names within the column that `name` starts with, going by its first rows."""
        outer = header_key(name.partition(".")[0])
        columns = [str(column) for column in self._frame if header_key(str(column)) == outer]
        cells = ((column, cell) for column in columns for cell in self._frame[column].iloc[:20])
        return list(dict.fromkeys(found for column, cell in cells for found in _names(column, _parsed(cell))))

    def _find(self, name: str) -> Cells | None:
        parts = [header_key(part) for part in name.split(".")]
        columns = {header_key(str(column)): column for column in self._frame}
        for cut in range(1, len(parts)):
            if (column := columns.get(".".join(parts[:cut]))) is not None:
                values = [_within(_parsed(cell), parts[cut:]) for cell in self._frame[column]]
                if any(value is not _ABSENT for value in values):
                    return np.array([None if value is _ABSENT else to_cell(value) for value in values], dtype=object)
        return None


def _parsed(cell: str | None) -> Any:
    try:
        return json.loads(cell or "null")
    except (ValueError, RecursionError):
        return None


def _within(value: Any, parts: list[str]) -> Any:
    if not parts:
        return value
    if isinstance(value, list):
        value = {str(position): each for position, each in enumerate(value)}
    if isinstance(value, dict):
        for cut in range(1, len(parts) + 1):  # A key may have dots of its own, as `gpt-4.1` does.
            wanted = ".".join(parts[:cut])
            key = wanted if wanted in value else next((key for key in value if header_key(key) == wanted), None)
            if key is not None and (found := _within(value[key], parts[cut:])) is not _ABSENT:
                return found
    return _ABSENT


def _names(prefix: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield f"{prefix}.{key}"
            yield from _names(f"{prefix}.{key}", each)
