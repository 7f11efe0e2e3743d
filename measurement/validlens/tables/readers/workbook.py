"""Excel workbooks, read as their owner sees them."""

import io
import re
import warnings
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from validlens.errors import InputError, listing
from validlens.tables.cells import Cells, to_cell
from validlens.tables.readers import limits
from validlens.tables.readers.decimals import settle_decimals
from validlens.tables.readers.grid import below_header, find_header, lay_out
from validlens.tables.readers.raw import damaged, open_archive
from validlens.tables.table import Table

_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_UNCALCULATED = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f\b[^>]*?(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


def read_workbook(name: str, data: bytes, columns: Sequence[str]) -> Table:
    """Return the table on the visible sheet that has the expected columns, or else on the first."""
    grids, uncalculated = _sheets(name, data)
    headers = {title: header for title, grid in grids.items() if (header := find_header(grid, columns))}
    if not headers:
        raise InputError(f"{name} is empty.")
    most = max(header.found for header in headers.values())
    best = [title for title, header in headers.items() if header.found == most]
    if most and len(best) > 1:
        raise InputError(
            f"{name} has these columns on several sheets ({listing(best)}). Put all the rows on one sheet, or hide "
            "the sheets that are not meant."
        )
    # With no names to go by, a sheet of one column is more likely a cover note than the data.
    title = next((title for title in best if grids[title].shape[1] > 1), best[0])
    if title in uncalculated:
        raise InputError(
            f"{name}, cell {uncalculated[title]} holds a formula that was never calculated. Open the file in a "
            "spreadsheet program and save it."
        )
    others = [other for other in headers if other != title]
    notes = [f"{name}: sheet {title!r} was read, and not {listing(others)}."] if others else []
    return settle_decimals(below_header(name, grids[title], headers[title].position, notes))


@lru_cache(maxsize=1)  # A study often reads its items and its ratings from one workbook.
def _sheets(name: str, data: bytes) -> tuple[dict[str, Cells], dict[str, str]]:
    """Return the cells of each visible sheet, and the first formula in each that has no value."""
    import openpyxl

    archive = open_archive(name, data)
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError(f"{name} is an archive, but no Excel workbook. Unpack it, or save it as xlsx or CSV.")
    grids, uncalculated = {}, {}
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of styles and features that we ignore.
            book: Any = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    # The streaming reader reports neither merged cells nor formulas without a value.
                    xml = archive.read(sheet._worksheet_path)
                    grids[sheet.title] = _fill_merged(_grid(name, sheet), _MERGED.findall(xml))
                    if b"<f" in xml and (formula := _UNCALCULATED.search(xml)):
                        uncalculated[sheet.title] = formula[1].decode()
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML parsers raise.
        raise damaged(name, error) from error
    return grids, uncalculated


def _grid(name: str, sheet: Any) -> Cells:
    sheet.reset_dimensions()  # Some writers declare a smaller sheet than they fill.
    cells: list[str | None] = []
    widths = []
    for row in sheet.iter_rows():
        texts = [_text(cell) for cell in row]
        while texts and texts[-1] is None:
            texts.pop()
        cells += texts
        widths.append(len(texts))
        limits.check_cells(name, len(cells) + len(widths))
    return lay_out(name, cells, np.trim_zeros(np.array(widths, dtype=np.int64), "b"))


def _text(cell: Any) -> str | None:
    value = cell.value
    if isinstance(value, str) and "_x" in value:
        value = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), value)
    elif type(value) is int and cell.has_style and set(cell.number_format) == {"0"}:
        value = f"{value:0{len(cell.number_format)}}"  # An id that is shown as 007.
    return to_cell(value)


def _fill_merged(grid: Cells, ranges: list[bytes]) -> Cells:
    """Give each row of a cell that is merged downwards the value that it shows."""
    from openpyxl.worksheet.cell_range import CellRange

    for merged in (CellRange(reference.decode()) for reference in ranges):
        if merged.min_col == merged.max_col <= grid.shape[1] and merged.min_row <= len(grid):
            grid[merged.min_row : merged.max_row, merged.min_col - 1] = grid[merged.min_row - 1, merged.min_col - 1]
    return grid
