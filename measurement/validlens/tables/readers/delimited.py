"""CSV and its relatives, as spreadsheets and scripts in any country write them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from validlens.errors import InputError, counted
from validlens.tables.cells import Cells, to_number
from validlens.tables.readers import limits
from validlens.tables.readers.decimals import settle_decimals
from validlens.tables.readers.grid import HEADER_WITHIN, below_header, find_header, lay_out
from validlens.tables.table import Table

_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
_DECLARED = re.compile(r'"?sep=([^\r\n"])"?[,;]*(\r\n|\r|\n)', re.IGNORECASE)
_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}


def guard(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula. Reading takes it off again."""
    return f"'{cell}" if _FORMULA.match(cell) and to_number(cell) is None else cell


def read_delimited(name: str, text: str, columns: Sequence[str], notes: Sequence[str]) -> Table:
    """Return the table in delimited text."""
    # The limit belongs to the whole process, so it is only ever raised. Cells are measured later, by name.
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
    text = _with_plain_line_ends(text).removesuffix("\x1a")
    if declared := _DECLARED.match(text):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        # Of two that fit equally well, the earlier wins.
        candidates = ["\t", *_NAMES] if ".tsv" in name.lower() else list(_NAMES)
        delimiter = max(candidates, key=lambda candidate: _fit(text[: 2**18], candidate, columns))
    grid, widths = _parse(name, text, delimiter)
    header = find_header(grid, columns)
    if header is None:
        raise InputError(f"{name} is empty.")
    notes = [*notes, *_check_widths(name, grid, widths, header.position, delimiter, text.endswith(("\n", "\r")))]
    if re.search(r"'\s*[=+\-@\t\r]", text):
        notes += _unguard(name, grid)
    notes += _swallowed_rows(name, text, grid, delimiter)
    table = below_header(name, grid, header.position, notes)
    may_have_decimal_commas = re.search(r',\d+\s*"' if delimiter == "," else r",\d", text)
    return settle_decimals(table, expect_commas=delimiter == ";") if may_have_decimal_commas else table


def _with_plain_line_ends(text: str) -> str:
    """Undo a conversion to Windows or old Mac line ends, which also reaches the line breaks inside cells."""
    for end in ("\r\r\n", "\r\n"):
        if 0 < text.count(end) == text.count("\n"):
            return text.replace(end, "\n")
    return text if "\n" in text else text.replace("\r", "\n")


def _rows(text: str, delimiter: str, *, strict: bool = True) -> Iterator[list[str]]:
    # Spaces are skipped only where they were typed after every delimiter; elsewhere they belong to the text.
    bare = re.sub(r'"[^"]*("|$)', "x", text[:4096])
    spaced = f"{delimiter} " in bare and not re.search(rf"{re.escape(delimiter)}[^ \r\n]", bare)
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=strict, skipinitialspace=spaced)


def _fit(sample: str, delimiter: str, columns: Sequence[str]) -> tuple[int, bool, float, int]:
    """Rank a delimiter by the expected names that it reveals, then by how even it makes the rows."""
    rows = list(islice((row for row in _rows(sample, delimiter, strict=False) if row), 2 * HEADER_WITHIN))
    header = find_header(rows, columns)
    if header is None:
        return 0, True, 1, 0  # Nothing but this delimiter: an empty table.
    width = len(rows[header.position])
    even = sum(len(row) == width for row in rows) / len(rows)
    if width == 1:
        return header.found, False, float(delimiter == ","), 1
    return header.found, header.position == 0 or even >= 0.5, even, width


def _parse(name: str, text: str, delimiter: str) -> tuple[Cells, NDArray[np.int64]]:
    cells: list[str] = []
    counts: list[int] = []
    try:
        for row in _rows(text, delimiter):
            cells += row
            counts.append(len(row))
    except csv.Error as error:
        if delimiter == "\t" and (plain := _unquoted_tabs(text)):
            cells, counts = plain
        else:
            fault = (
                "a quotation mark opens a cell that never closes. If the file was cut off, copy or export it again; "
                "otherwise close the quotation"
                if "end of data" in str(error)
                else "a quoted cell goes on after its closing quotation mark. Put the whole cell in quotation marks, "
                'and double each one inside it ("")'
            )
            raise InputError(f"{name}, row {len(counts) + 1}: {fault}.") from None
    limits.check_cells(name, len(cells))
    widths = np.array(counts, dtype=np.int64)
    return lay_out(name, [cell if cell and not cell.isspace() else None for cell in cells], widths), widths


def _unquoted_tabs(text: str) -> tuple[list[str], list[int]] | None:
    """Read tab-separated text in which quotation marks mean nothing, if that makes every row as long."""
    rows = [line.split("\t") if line else [] for line in text.removesuffix("\n").split("\n")]
    if len({len(row) for row in rows if row}) > 1 or not text.endswith("\n"):
        return None
    return [cell for row in rows for cell in row], [len(row) for row in rows]


def _check_widths(
    name: str, grid: Cells, widths: NDArray[np.int64], header: int, delimiter: str, ends_in_line_break: bool
) -> list[str]:
    """Refuse rows whose cells may have slipped into other columns, and note those that only lack their end."""
    filled = grid.astype(bool)
    rows = np.flatnonzero(filled.any(axis=1))
    rows = rows[rows > header]
    if not len(rows):
        return []
    width, named = widths[header], int(np.flatnonzero(filled[header])[-1]) + 1
    mark = _NAMES.get(delimiter, repr(delimiter))

    def refuse(row: int, fix: str) -> InputError:
        return InputError(
            f"{name}, row {row + 1} has {counted(widths[row], 'cell')}, but the header has {width}. {fix}"
        )

    usual = max(width, widths[rows].min())
    long = rows[(widths[rows] > usual) | filled[rows, width:].any(axis=1)]
    if len(long):
        raise refuse(long[0], f"If a cell holds a {mark}, put that cell in quotation marks; otherwise name the column.")
    short = rows[widths[rows] < named]
    if not len(short):
        return []
    if short[-1] == rows[-1] and (len(short) == 1 or not ends_in_line_break):
        raise refuse(
            short[-1],
            f"The file seems cut off: copy or export it again. If the row is whole, give it a {mark} for each blank "
            "cell; if it is no data, delete it.",
        )
    halves = (np.diff(short) == 1) & (widths[short[:-1]] + widths[short[1:]] == width + 1)
    split_in_two = len(short) % 2 == 0 and halves[::2].all()
    # A writer that leaves out the blank cells at the end of a row does so in every row.
    trims = filled[rows, widths[rows] - 1].all()
    broken = short[(widths[short] == 1) | split_in_two | ~trims]
    if len(broken):
        raise refuse(
            broken[0],
            f"If a cell holds a line break, put that cell in quotation marks; otherwise add the missing {mark}s.",
        )
    return [
        f"{name}: {counted(len(short), 'row')} ended before the last column, first row {short[0] + 1}. "
        "The cells left out were read as blank."
    ]


def _swallowed_rows(name: str, text: str, grid: Cells, delimiter: str) -> list[str]:
    """Note a cell whose lines look like rows: two stray quotation marks make one cell of everything between them."""
    width = grid.shape[1]
    if width > 1 and text.rstrip("\n").count("\n") >= len(grid):
        for i, cell in enumerate(grid.reshape(-1).tolist()):
            if cell and "\n" in cell:
                row, column = divmod(i, width)
                counts = [line.count(delimiter) for line in cell.split("\n")]
                if counts == [width - 1 - column, *[width - 1] * (len(counts) - 2), column]:
                    return [
                        f"{name}, row {row + 1}: one quoted cell holds {len(counts)} lines that each look like a row. "
                        "If they are rows, delete the stray quotation marks around them."
                    ]
    return []


def _unguard(name: str, grid: Cells) -> list[str]:
    cells = grid.reshape(-1)
    guarded = [i for i, cell in enumerate(cells.tolist()) if cell and cell[0] == "'" and guard(cell[1:]) == cell]
    cells[guarded] = [cell[1:] for cell in cells[guarded]]
    note = f"{name}: took off the apostrophe that keeps text from running as a formula, in"
    return [f"{note} {counted(len(guarded), 'cell')}."] if guarded else []
