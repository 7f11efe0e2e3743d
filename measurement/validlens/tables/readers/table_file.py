"""`read_table`, which tells a file's format and reads it. Every table of a user's goes through it."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from validlens.errors import InputError
from validlens.tables.readers.delimited import read_delimited
from validlens.tables.readers.grid import account_for_empty_rows
from validlens.tables.readers.raw import decode, read_bytes
from validlens.tables.readers.records import read_frame, read_json, read_parquet
from validlens.tables.readers.workbook import read_workbook
from validlens.tables.table import Table

__all__ = ["Table", "read_table"]

_STARTS_AS_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[{\]])')


def read_table(source: str | Path | pd.DataFrame, *, columns: Sequence[str] = (), keep_empty: bool = False) -> Table:
    """Read CSV, TSV, xlsx, JSON, JSON Lines, Parquet or a DataFrame, keeping every cell as text.

    The format, encoding and delimiter are told from the contents. Whatever is skipped or guessed is in the
    table's notes.

    Args:
        source: The file, which may be gzipped, or the DataFrame.
        columns: Names that the table is expected to have. They help to find its header and sheet; none is required.
        keep_empty: Keeps the empty rows within the table, for output that must line up with it.

    Raises:
        InputError: If the file cannot be read, or could be read in two ways.
    """
    table = read_frame(source) if isinstance(source, pd.DataFrame) else _read_file(Path(source).expanduser(), columns)
    return account_for_empty_rows(table, keep=keep_empty)


def _read_file(path: Path, columns: Sequence[str]) -> Table:
    name, data = path.name, read_bytes(path)
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(name, data, columns)
    if data.startswith(b"PAR1\x15"):
        return read_parquet(name, data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name} is an old Excel file, or has a password. Save it as xlsx or CSV, without one.")
    text, notes = decode(name, data)
    if not text or text.isspace():
        raise InputError(f"{name} is empty.")
    if text.startswith("version https://git-lfs"):
        raise InputError(f"{name} is a Git LFS pointer, not the data. Run git lfs pull.")
    if re.match(r"\s*<(!doctype|html|\?xml)", text, re.IGNORECASE):
        raise InputError(f"{name} is a web page or XML, not a table. Download the raw file, or save it as CSV.")
    if _STARTS_AS_JSON.match(text) or name.lower().removesuffix(".gz").endswith((".json", ".jsonl", ".ndjson")):
        return read_json(name, text, columns, notes)
    return read_delimited(name, text, columns, notes)
