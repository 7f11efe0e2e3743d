"""Tables whose cells have types: JSON, JSON Lines, Parquet and DataFrames."""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd

from validlens.errors import InputError, listing
from validlens.tables.cells import Cells, to_cell
from validlens.tables.readers import limits
from validlens.tables.readers.grid import assemble, best_fits
from validlens.tables.readers.raw import damaged, json_values
from validlens.tables.table import Table, header_key

_PARQUET_ROWS = 256
_BETWEEN_LINES = re.compile(rb'\}\r?\n(?=\{")')


def read_json(
    name: str, data: bytes, columns: Sequence[str], notes: Sequence[str]
) -> Table | Callable[[Sequence[str]], Table]:
    """Return the table in JSON Lines, or in JSON laid out by record or by column.

    For an object that holds several lists of records, return a function that picks the one with some columns.
    """
    is_lines = _BETWEEN_LINES.search(data, 0, 2**24)
    if is_lines and limits.count(data, b"\n") > limits.ROWS:
        limits.check_shape(name, rows=data.count(is_lines[0] + b'{"') + 1)
    limits.check_text(name, data, after_cell=b",{", after_row=b"\n" if is_lines else b"", escapes=True)
    values = _values(name, data)
    first = list(islice(values, 2))
    if len(first) != 1 or (isinstance(first[0][1], dict) and re.search(r"\.(jsonl|ndjson)\b", name.lower())):
        return _from_records(name, chain(first, values), "line", notes)
    document = first[0][1]
    lists = _lists(document, _outer_keys(columns))
    if not lists:
        records, more = _find_records(name, document, _outer_keys(columns))
        return _from_records(name, enumerate(records, start=1), "record", [*notes, *more])

    @cache
    def read(key: str) -> Table:
        note = f"{name}: the records were read from {key!r}."
        return _from_records(name, enumerate(document[key], start=1), "record", [*notes, note])

    def choose(own: Sequence[str]) -> Table:
        best = best_fits({key: document[key][0] for key in lists}, _outer_keys(own), _outer_keys(columns))
        if len(best) > 1:
            raise InputError(f"{name} holds several lists of records ({listing(best)}). Save one in a file of its own.")
        return read(best[0])

    return choose if len(lists) > 1 else read(lists[0])


def _values(name: str, data: bytes) -> Iterator[tuple[int, Any]]:
    """Yield each JSON value with its line. JSON Lines are decoded a piece at a time."""
    start, line = 0, 1
    while start < len(data):
        cut = _BETWEEN_LINES.search(data, start + 2**15)
        end = cut.end() if cut else len(data)
        yield from json_values(name, data[start:end].decode("utf-8-sig"), line)
        start, line = end, line + data.count(b"\n", start, end)


def _outer_keys(columns: Sequence[str]) -> set[str]:
    return {header_key(key) for column in columns for key in (column, column.partition(".")[0])}


def _lists(document: Any, expected: set[str]) -> list[str]:
    """Return the keys of an object that hold lists of records, unless its keys are themselves the columns."""
    if not isinstance(document, dict) or expected & set(map(header_key, document)):
        return []
    return [key for key, field in document.items() if isinstance(field, list) and field and isinstance(field[0], dict)]


def _find_records(name: str, document: Any, expected: set[str]) -> tuple[list[Any], list[str]]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document], []
    fields = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        names = list(map(str, document["columns"]))
        if all(isinstance(row, list) and len(row) == len(set(names)) == len(names) for row in document["data"]):
            return [dict(zip(names, row, strict=True)) for row in document["data"]], []
    has_columns = bool(expected & set(map(header_key, document)))
    if fields and all(isinstance(field, list) for field in fields):
        if len(lengths := {len(field) for field in fields}) > 1:
            raise InputError(
                f"{name} has columns of different lengths ({listing(sorted(lengths))}). Pad them with null."
            )
        return [dict(zip(document, row, strict=True)) for row in zip(*fields, strict=True)], []
    if fields and all(isinstance(field, dict) for field in fields):
        keys = dict.fromkeys(key for field in fields for key in field)
        limits.check_shape(name, cells=len(keys) * len(fields))
        if all(key.isdigit() for key in keys) or (has_columns and not expected & set(map(header_key, keys))):
            return [{column: cells.get(key) for column, cells in document.items()} for key in keys], []
        if "id" not in keys:
            return [{"id": key, **field} for key, field in document.items()], [f"{name}: its keys became column 'id'."]
        return fields, []
    return [document], []


def _from_records(name: str, records: Iterable[tuple[int, Any]], unit: str, notes: Sequence[str]) -> Table:
    rows: list[int] = []
    # For each key, the positions of the records that have it, and their cells. A record is let go once it is text.
    fields: dict[str, tuple[list[int], list[str | None]]] = defaultdict(lambda: ([], []))
    for position, (row, record) in enumerate(records):
        if not isinstance(record, dict):
            raise InputError(
                f'{name}, {unit} {row} is not an object. Write each row like {{"id": "1", "text": "..."}}.'
            )
        rows.append(row)
        for key, value in record.items():
            positions, cells = fields[key]
            positions.append(position)
            cells.append(to_cell(value))
        limits.check_shape(name, rows=len(rows), cells=len(rows) * len(fields))
    body = np.full((len(rows), len(fields)), None, dtype=object)
    names: list[str] = []
    twins: dict[str, tuple[int, list[int]]] = {}
    for key, (positions, cells) in fields.items():
        # Records that spell a key differently, but never both ways at once, mean one column.
        column, taken = twins.setdefault(header_key(key), (len(names), []))
        if taken and set(taken).isdisjoint(positions):
            taken += positions
        else:
            column = len(names)
            names.append(key)
            if not taken:
                taken += positions
        body[positions, column] = cells
    return assemble(name, names, body[:, : len(names)], np.array(rows, dtype=np.int64), unit=unit, notes=notes)


def read_parquet(name: str, data: bytes) -> Table:
    """Return the table in a Parquet file."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(io.BytesIO(data))
        meta = file.metadata
        limits.check_shape(name, rows=meta.num_rows, cells=meta.num_rows * meta.num_columns)
        groups = [meta.row_group(group) for group in range(meta.num_row_groups)]
        limits.check_size(name, sum(group.total_byte_size for group in groups), unpacked=True)
        names = [title for title in file.schema_arrow.names if not title.startswith("__index_level_")]
        # Parquet stores a repeated text once, so its real size shows only on unpacking. Nothing is kept meanwhile.
        size = 0
        for batch in file.iter_batches(_PARQUET_ROWS):
            size += batch.nbytes
            limits.check_size(name, size, unpacked=True)
        bodies = [np.empty((0, len(names)), dtype=object)]
        for batch in file.iter_batches(_PARQUET_ROWS):
            columns = [
                # Through text, a 32-bit 0.1 stays 0.1.
                (column.cast(pa.string()) if pa.types.is_float32(column.type) else column).to_pylist()
                for title, column in zip(batch.schema.names, batch.columns, strict=True)
                if not title.startswith("__index_level_")
            ]
            bodies.append(_as_text(name, names, columns, len(batch)))
    except (pa.ArrowException, OSError) as error:
        raise damaged(name, error) from error
    body = np.concatenate(bodies)
    return assemble(name, names, body, np.arange(1, len(body) + 1))


def read_frame(frame: pd.DataFrame) -> Table:
    """Return a DataFrame as a table. A named index counts as columns."""
    levels = {level: i for i, level in enumerate(frame.index.names) if level is not None and level not in frame.columns}
    series = [(level, frame.index.get_level_values(i)) for level, i in levels.items()] + list(frame.items())
    names = [column_name(title) for title, _ in series]
    columns = [_values_of(column) for _, column in series]
    name = "the DataFrame"
    return assemble(name, names, _as_text(name, names, columns, len(frame)), np.arange(1, len(frame) + 1))


def column_name(title: Hashable) -> str:
    """Return the name in a table of a DataFrame's column, which may be called by a number or a tuple."""
    return " ".join(map(str, title)) if isinstance(title, tuple) else str(title)


def _values_of(column: "pd.Series[Any] | pd.Index[Any]") -> list[Any]:
    if getattr(column.dtype, "numpy_dtype", column.dtype) == np.float32:  # As a Python float, its 0.1 would not be 0.1.
        return list(column.to_numpy(dtype=np.float32, na_value=np.nan))
    return column.tolist()


def _as_text(name: str, names: list[str], columns: list[list[Any]], rows: int) -> Cells:
    body = np.empty((rows, len(columns)), dtype=object)
    for position, values in enumerate(columns):
        try:
            is_text = set(map(type, values)) == {str} and all(map(str.strip, values))
            body[:, position] = values if is_text else [to_cell(value) for value in values]
        except RecursionError:
            raise limits.too_deep(f"{name}, column {names[position]!r}") from None
        except (TypeError, ValueError) as error:
            raise InputError(f"{name}, column {names[position]!r} cannot be made text ({error}). Drop it.") from error
    return body
