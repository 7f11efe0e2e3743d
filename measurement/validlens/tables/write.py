"""Writes a table as CSV, TSV or xlsx, so that a spreadsheet runs none of its text as a formula, or as Parquet."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from validlens.errors import InputError
from validlens.files import written_whole
from validlens.tables.cells import to_cell
from validlens.tables.readers.delimited import guard

_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_XLSX_ROWS, _XLSX_COLUMNS, _XLSX_CHARACTERS = 1_048_576, 16_384, 32_767
_GROUP_CHARACTERS = 2**22
_ROWS_AT_ONCE = 500


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write a DataFrame, without its index, as CSV, TSV or xlsx according to the file's ending.

    Text such as `=1+1` stays text in a spreadsheet, and `read_table` gets the original back. The file appears whole
    or not at all.

    Raises:
        InputError: If the ending is none of those, the table does not fit in a workbook, or the file cannot be written.
    """
    path = Path(path)
    check_writable(path)
    with written_whole(path) as draft:
        if path.suffix.lower() == ".xlsx":
            _write_workbook(_rows(frame), draft, path.name)
        else:
            text = to_delimited(frame, "\t" if path.suffix.lower() == ".tsv" else ",")
            # No byte-order mark: Python's csv module would make it part of the first column's name.
            draft.write_text(text, encoding="utf-8", newline="")


def write_texts(frame: pd.DataFrame, path: Path) -> None:
    """Write a frame of strings and None as Parquet, a group of rows at a time, so that the texts are not held twice."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    columns = {str(name): cells.to_numpy(dtype=object) for name, cells in frame.items()}
    characters = sum(sum(map(len, filter(None, cells))) for cells in columns.values())
    step = max(1, len(frame) // (1 + characters // _GROUP_CHARACTERS))
    schema = pa.schema([(name, pa.string()) for name in columns])

    def to_arrow(cells: list[str | None]) -> Any:
        # Given a string beyond ASCII, Arrow makes Python keep a UTF-8 copy of it for good.
        return pa.array([cell and cell.encode() for cell in cells], pa.binary()).view(pa.string())

    with pq.ParquetWriter(path, schema, write_statistics=False) as writer:
        for start in range(0, len(frame), step):
            # The items hold a column of texts twice: under the user's name for it, and under ours.
            parts = [cells[start : start + step].tolist() for cells in columns.values()]
            firsts = [parts.index(part) for part in parts]
            arrays = {first: to_arrow(parts[first]) for first in set(firsts)}
            group = [arrays[first] for first in firsts]
            writer.write_table(pa.table(group, schema=schema))


def check_writable(path: Path) -> None:
    """Refuse a path that `write_table` would refuse, so that long work can be refused before it starts."""
    if path.suffix.lower() not in {".csv", ".tsv", ".xlsx"}:
        raise InputError(f"Cannot write a table to {path.name}. Give it the ending .csv, .tsv or .xlsx.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")


def to_delimited(frame: pd.DataFrame, delimiter: str = ",") -> str:
    """Return a DataFrame as the text of a CSV file, in which text stays text."""
    rows = _rows(frame)
    starts = range(0, len(rows), _ROWS_AT_ONCE)
    return "".join(_lines(rows[start : start + _ROWS_AT_ONCE], delimiter) for start in starts)


def _lines(rows: Sequence[Sequence[Any]], delimiter: str) -> str:
    import pyarrow as pa
    import pyarrow.csv

    columns = [
        pa.array([guard(to_cell(value) or "").encode(errors="replace") for value in column], pa.string())
        for column in zip(*rows, strict=True)
    ]
    table, data = pa.table(columns, names=[""] * len(columns)), io.BytesIO()
    # Arrow quotes every text, or a spreadsheet set to another delimiter would split `a;=1+1` and run the second half.
    pyarrow.csv.write_csv(table, data, pyarrow.csv.WriteOptions(include_header=False, delimiter=delimiter))
    return data.getvalue().decode()


def _rows(frame: pd.DataFrame) -> list[list[Any]]:
    return [[str(name) for name in frame.columns], *frame.astype(object).to_numpy().tolist()]


def _write_workbook(rows: Sequence[Sequence[Any]], path: Path, name: str) -> None:
    import openpyxl
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    if len(rows) > _XLSX_ROWS or len(rows[0]) > _XLSX_COLUMNS:
        raise InputError(f"{name} would have more rows or columns than a workbook holds. Write it as CSV.")
    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.freeze_panes = "A2"
    wrapped, bold = Alignment(wrap_text=True, vertical="top"), Font(bold=True)
    for j, column in enumerate(zip(*rows, strict=True), start=1):
        longest = 0
        for i, value in enumerate(column, start=1):
            text = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", to_cell(value) or "")
            if len(text) > _XLSX_CHARACTERS:
                raise InputError(
                    f"{name}, row {i}, column {column[0]!r} would hold {len(text):,} characters, and a workbook's "
                    f"limit is {_XLSX_CHARACTERS:,}. Write it as CSV."
                )
            longest = max(longest, len(text))
            cell = sheet.cell(i, j, text or None)
            cell.alignment = wrapped
            if text:
                cell.data_type = "n" if _is_number(value) else "s"
        sheet.cell(1, j).font = bold
        sheet.column_dimensions[get_column_letter(j)].width = min(max(longest + 2, 12), 70)
    book.save(path)


def _is_number(value: Any) -> bool:
    """Return whether a value is a number that a spreadsheet can show without losing digits."""
    is_number = isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool)
    return is_number and bool(-1e15 < value < 1e15)
