"""`TableFile` and `read_table`, which tell a file's format and read it. Every table of a user's goes through them."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import pandas as pd

from validlens.errors import InputError
from validlens.tables.readers.delimited import read_delimited, with_plain_line_ends
from validlens.tables.readers.grid import account_for_empty_rows
from validlens.tables.readers.raw import FENCED, as_utf8, read_bytes
from validlens.tables.readers.records import read_frame, read_json, read_parquet
from validlens.tables.readers.summary_rows import without_summary_rows
from validlens.tables.readers.workbook import Workbook
from validlens.tables.table import Table

__all__ = ["Table", "TableFile", "read_table"]

_STARTS_AS_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[{\]])')

Choice = Callable[[Sequence[str]], Table]
"""Picks, among the sheets or lists of a file, the table that has some columns."""


class TableFile:
    """A file that is read once, when it is first needed, for all who use it.

    Args:
        path: The file, which may be gzipped.
        columns: Every name that any of its users expects. Together they settle the header and the sheet.
    """

    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self.path = path.expanduser()
        self._columns = tuple(columns)
        self._stamp: tuple[int, int] | None = None
        self._finished: dict[Table, Table] = {}

    def table(self, columns: Sequence[str] = ()) -> Table:
        """Return the table. `columns` are one user's own, which matter only if another sheet has more of them."""
        found = self.as_written(columns)
        if found not in self._finished:
            self._finished[found] = account_for_empty_rows(without_summary_rows(found), keep=False)
        return self._finished[found]

    def as_written(self, columns: Sequence[str] = ()) -> Table:
        """Return the table with its summary rows."""
        return self._contents if isinstance(self._contents, Table) else self._contents(columns)

    def is_current(self) -> bool:
        """Return whether the file was read, and has not changed since."""
        return self._stamp is not None and self.path.exists() and self._stamp == _stamp(self.path)

    @cached_property
    def _contents(self) -> Table | Choice:
        contents = _read(self.path, self._columns)
        self._stamp = _stamp(self.path)
        return contents


def read_table(source: str | Path | pd.DataFrame, *, columns: Sequence[str] = (), keep_empty: bool = False) -> Table:
    """Read CSV, TSV, xlsx, JSON, JSON Lines, Parquet or a DataFrame, keeping every cell as text.

    The format, encoding and delimiter are told from the contents. Whatever is skipped or guessed is in the
    table's notes.

    Args:
        source: The file, which may be gzipped, or the DataFrame.
        columns: Names that the table is expected to have. They help to find its header and sheet; none is required.
        keep_empty: Keeps the empty rows and summary rows within the table, for output that must line up with it.

    Raises:
        InputError: If the file cannot be read, or could be read in two ways.
    """
    if isinstance(source, pd.DataFrame):
        return account_for_empty_rows(read_frame(source), keep=keep_empty)
    file = TableFile(Path(source), columns)
    return account_for_empty_rows(file.as_written(), keep=True) if keep_empty else file.table()


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size


def _read(path: Path, columns: Sequence[str]) -> Table | Choice:
    name, data = path.name, read_bytes(path)
    if data.startswith(b"PK\x03\x04"):
        return Workbook(name, data, columns).table
    if data.startswith(b"PAR1\x15"):
        return read_parquet(name, data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name} is an old Excel file, or has a password. Save it as xlsx or CSV, without one.")
    data, notes = as_utf8(name, data)
    start = data[: 2**16].decode("utf-8-sig", errors="ignore")
    if not start.strip() and not data[2**16 :].strip():
        raise InputError(f"{name} is empty.")
    if start.lstrip().startswith("```"):
        raise InputError(f"{name} seems pasted from a chat or a document. {FENCED}.")
    if start.startswith("version https://git-lfs"):
        raise InputError(f"{name} is a Git LFS pointer, not the data. Run git lfs pull.")
    if re.match(r"\s*<(!doctype|html|\?xml)", start, re.IGNORECASE):
        raise InputError(f"{name} is a web page or XML, not a table. Download the raw file, or save it as CSV.")
    if _STARTS_AS_JSON.match(start) or name.lower().removesuffix(".gz").endswith((".json", ".jsonl", ".ndjson")):
        return read_json(name, data, columns, notes)
    data = with_plain_line_ends(data)
    return read_delimited(name, data, columns, notes)
