"""Excel workbooks, read as their owner sees them."""

import io
import re
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from validlens.errors import InputError, listing
from validlens.tables.cells import Cells, to_cell
from validlens.tables.readers import limits
from validlens.tables.readers.decimals import settle_decimals
from validlens.tables.readers.grid import below_header, best_fits, find_header, lay_out
from validlens.tables.readers.number_formats import as_shown
from validlens.tables.readers.raw import damaged, open_archive
from validlens.tables.table import Table, header_key

_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_UNCALCULATED = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f\b[^>]*?(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


class _Sheet(NamedTuple):
    """A sheet's cells with one row for each run of empty ones, the rows' numbers, and a formula that has no value."""

    grid: Cells
    numbers: NDArray[np.int64]
    uncalculated: str | None


class Workbook:
    """The visible sheets of a workbook, each with its header found by the names that are expected."""

    def __init__(self, name: str, data: bytes, columns: Sequence[str]) -> None:
        self._name, self._columns = name, columns
        self._sheets = _sheets(name, data)
        headers = {title: find_header(sheet.grid, columns) for title, sheet in self._sheets.items()}
        self._headers = {title: header for title, header in headers.items() if header}
        self._tables: dict[str, Table] = {}
        if not self._headers:
            raise InputError(f"{name} is empty.")

    def table(self, own: Sequence[str]) -> Table:
        """Return the table on the sheet that has these columns and the expected ones, or else on the first."""
        names = {title: self._sheets[title].grid[header.position] for title, header in self._headers.items()}
        best = best_fits(names, set(map(header_key, own)), set(map(header_key, self._columns)))
        if self._headers[best[0]].found and len(best) > 1:
            raise InputError(
                f"{self._name} has these columns on several sheets ({listing(best)}). Put all the rows on one sheet, "
                "or hide the sheets that are not meant."
            )
        # With no names to go by, a sheet of one column is more likely a cover note than the data.
        title = next((title for title in best if len(names[title]) > 1), best[0])
        if title not in self._tables:
            self._tables[title] = self._read(title)
        return self._tables[title]

    def _read(self, title: str) -> Table:
        name, sheet = self._name, self._sheets[title]
        if sheet.uncalculated:
            raise InputError(
                f"{name}, cell {sheet.uncalculated} holds a formula that was never calculated. Open the file in a "
                "spreadsheet program and save it."
            )
        others = [other for other in self._headers if other != title]
        notes = [f"{name}: sheet {title!r} was read, and not {listing(others)}."] if others else []
        header = self._headers[title].position
        return settle_decimals(below_header(name, sheet.grid, sheet.numbers, header, self._columns, notes))


def _sheets(name: str, data: bytes) -> dict[str, _Sheet]:
    import openpyxl

    archive = open_archive(name, data)
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError(f"{name} is an archive, but no Excel workbook. Unpack it, or save it as xlsx or CSV.")
    sheets = {}
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of styles and features that we ignore.
            book: Any = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    sheets[sheet.title] = _sheet(name, sheet, archive.read(sheet._worksheet_path))
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML parsers raise.
        raise damaged(name, error) from error
    return sheets


def _sheet(name: str, sheet: Any, xml: bytes) -> _Sheet:
    # The streaming reader reports neither merged cells nor formulas without a value.
    formula = _UNCALCULATED.search(xml) if b"<f" in xml else None
    merged = [range_.decode() for range_ in _MERGED.findall(xml, max(0, xml.find(b"mergeCell") - 20))]
    sheet.reset_dimensions()  # Some writers declare a smaller sheet than they fill.
    cells: list[str | None] = []
    widths, numbers, widest = [0], [0], 0
    for number, row in enumerate(sheet.iter_rows(), start=1):
        texts = [_text(cell) for cell in row]
        while texts and texts[-1] is None:
            texts.pop()
        if texts or widths[-1]:
            cells += texts
            widths.append(len(texts))
            numbers.append(number)
            widest = max(widest, len(texts))
            limits.check_shape(name, cells=(len(widths) - 1) * widest)
    grid, rows = lay_out(name, cells, np.array(widths[1:], dtype=np.int64)), np.array(numbers[1:], dtype=np.int64)
    _fill_merged(grid, rows, merged)
    return _Sheet(grid, rows, formula[1].decode() if formula else None)


def _text(cell: Any) -> str | None:
    value = cell.value
    if isinstance(value, str) and "_x" in value:
        value = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), value)
    elif type(value) in (int, float) and cell.has_style and abs(value) < 1e15:
        value = as_shown(value, cell.number_format)
    return to_cell(value)


def _fill_merged(grid: Cells, numbers: NDArray[np.int64], ranges: list[str]) -> None:
    """Give each row of a merged cell the value that it shows, in the first of its columns."""
    from openpyxl.worksheet.cell_range import CellRange

    for merged in map(CellRange, ranges):
        first, end = np.searchsorted(numbers, [merged.min_row, merged.max_row + 1])
        if merged.min_col <= grid.shape[1] and first < end and numbers[first] == merged.min_row:
            # A title or a footnote may be merged over empty rows, which stay empty.
            rows = first + np.flatnonzero(grid[first:end].astype(bool).any(axis=1))
            grid[rows, merged.min_col - 1] = grid[first, merged.min_col - 1]
