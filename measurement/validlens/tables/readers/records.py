"""Tables whose cells have types: JSON, JSON Lines, Parquet and DataFrames."""

import io
import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from validlens.errors import InputError, listing
from validlens.tables.cells import to_cell
from validlens.tables.readers import limits
from validlens.tables.readers.grid import assemble
from validlens.tables.readers.raw import damaged, json_values
from validlens.tables.table import Table, header_key


def read_json(name: str, text: str, columns: Sequence[str], notes: Sequence[str]) -> Table:
    """Return the table in JSON Lines, or in JSON laid out by record or by column."""
    lines, values = [], []
    for line, value in json_values(name, text):
        lines.append(line)
        values.append(value)
    if len(values) != 1 or (isinstance(values[0], dict) and re.search(r"\.(jsonl|ndjson)\b", name.lower())):
        return _from_records(name, values, lines, "line", notes)
    records, more = _find_records(name, values[0], columns)
    return _from_records(name, records, range(1, len(records) + 1), "record", [*notes, *more])


def _find_records(name: str, document: Any, columns: Sequence[str]) -> tuple[list[Any], list[str]]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document], []
    fields = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        names = list(map(str, document["columns"]))
        if all(isinstance(row, list) and len(row) == len(set(names)) == len(names) for row in document["data"]):
            return [dict(zip(names, row, strict=True)) for row in document["data"]], []
    expected = {header_key(column) for column in columns}
    has_columns = bool(expected & set(map(header_key, document)))
    lists = [key for key, field in document.items() if isinstance(field, list) and field and isinstance(field[0], dict)]
    if lists and not has_columns:
        lists = [key for key in lists if expected & set(map(header_key, document[key][0]))] or lists
        if len(lists) > 1:
            raise InputError(
                f"{name} holds several lists of records ({listing(lists)}). Save one in a file of its own."
            )
        return document[lists[0]], [f"{name}: the records were read from {lists[0]!r}."]
    if fields and all(isinstance(field, list) for field in fields):
        if len(lengths := {len(field) for field in fields}) > 1:
            raise InputError(
                f"{name} has columns of different lengths ({listing(sorted(lengths))}). Pad them with null."
            )
        return [dict(zip(document, row, strict=True)) for row in zip(*fields, strict=True)], []
    if fields and all(isinstance(field, dict) for field in fields):
        keys = dict.fromkeys(key for field in fields for key in field)
        if all(key.isdigit() for key in keys) or (has_columns and not expected & set(map(header_key, keys))):
            return [{column: cells.get(key) for column, cells in document.items()} for key in keys], []
        if "id" not in keys:
            return [{"id": key, **field} for key, field in document.items()], [f"{name}: its keys became column 'id'."]
        return fields, []
    return [document], []


def _from_records(name: str, records: list[Any], rows: Sequence[int], unit: str, notes: Sequence[str]) -> Table:
    for row, record in zip(rows, records, strict=True):
        if not isinstance(record, dict):
            raise InputError(
                f'{name}, {unit} {row} is not an object. Write each row like {{"id": "1", "text": "..."}}.'
            )
    keys = list(dict.fromkeys(chain.from_iterable(records)))
    limits.check_cells(name, len(records) * len(keys))
    fields: dict[str, list[Any]] = {}
    for key in keys:
        values = [record.get(key) for record in records]
        # Records that spell a key differently, but never both ways at once, mean one column.
        twin = next((other for other in fields if header_key(other) == header_key(key)), None)
        if twin is not None and not any(key in record and twin in record for record in records):
            fields[twin] = [old if new is None else new for old, new in zip(fields[twin], values, strict=True)]
        else:
            fields[key] = values
    return _from_columns(name, list(fields), list(fields.values()), rows, unit, notes)


def read_parquet(name: str, data: bytes) -> Table:
    """Return the table in a Parquet file."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(io.BytesIO(data))
        meta = file.metadata
        limits.check_cells(name, meta.num_rows * meta.num_columns)
        size = sum(meta.row_group(group).total_byte_size for group in range(meta.num_row_groups))
        limits.check_size(name, size, unpacked=True)
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise damaged(name, error) from error
    names, columns = [], []
    for title, column in zip(table.column_names, table.columns, strict=True):
        if not title.startswith("__index_level_"):
            names.append(title)
            # Through text, a 32-bit 0.1 stays 0.1.
            columns.append((column.cast(pa.string()) if pa.types.is_float32(column.type) else column).to_pylist())
    return _from_columns(name, names, columns, range(1, table.num_rows + 1), "row")


def read_frame(frame: pd.DataFrame) -> Table:
    """Return a DataFrame as a table. A named index counts as columns."""
    levels = {level: i for i, level in enumerate(frame.index.names) if level is not None and level not in frame.columns}
    series = [(level, frame.index.get_level_values(i)) for level, i in levels.items()] + list(frame.items())
    names = [" ".join(map(str, title)) if isinstance(title, tuple) else str(title) for title, _ in series]
    columns = [list(column.to_numpy()) if column.dtype == np.float32 else column.tolist() for _, column in series]
    return _from_columns("the DataFrame", names, columns, range(1, len(frame) + 1), "row")


def _from_columns(
    name: str, names: list[str], columns: list[list[Any]], rows: Sequence[int], unit: str, notes: Sequence[str] = ()
) -> Table:
    body = np.empty((len(rows), len(columns)), dtype=object)
    for position, values in enumerate(columns):
        try:
            body[:, position] = [to_cell(value) for value in values]
        except RecursionError:
            raise limits.too_deep(f"{name}, column {names[position]!r}") from None
        except (TypeError, ValueError) as error:
            raise InputError(f"{name}, column {names[position]!r} cannot be made text ({error}). Drop it.") from error
    return assemble(name, names, body, np.array(rows, dtype=np.int64), unit=unit, notes=notes)
