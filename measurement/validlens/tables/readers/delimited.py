"""CSV and its relatives, as spreadsheets and scripts in any country write them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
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


class _BadQuotesError(InputError):
    """The quotation marks in delimited text do not pair up."""


def guard(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula. Reading takes it off again."""
    return f"'{cell}" if _FORMULA.match(cell) and to_number(cell) is None else cell


def with_plain_line_ends(data: bytes) -> bytes:
    """Undo a conversion to Windows or old Mac line ends, which also reaches the line breaks inside cells."""
    data = data.removesuffix(b"\x1a")
    if b"\r" not in data:
        return data
    for end in (b"\r\r\n", b"\r\n"):
        if data.endswith(end, 0, data.find(b"\n") + 1) and data.count(end) == data.count(b"\n"):
            return data.replace(end, b"\n")
    return data if b"\n" in data else data.replace(b"\r", b"\n")


def read_delimited(name: str, data: bytes, columns: Sequence[str], notes: Sequence[str]) -> Table:
    """Return the table in delimited text, given as UTF-8 with plain line ends."""
    # The limit belongs to the whole process, so it is only ever raised. Cells are measured later, by name.
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.CELL_CHARACTERS))
    sample = data[: 2**18].decode("utf-8-sig", errors="ignore")
    if declared := _DECLARED.match(sample):
        delimiter, sample = declared[1], sample[declared.end() :]
    else:
        # Of two that fit equally well, the earlier wins.
        candidates = ["\t", *_NAMES] if ".tsv" in name.lower() else list(_NAMES)
        delimiter = max(candidates, key=lambda candidate: _fit(sample, candidate, columns))
    _check_limits(name, data, delimiter)

    def lines(newline: str) -> Iterator[str]:
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline=newline)
        text.read(declared.end() if declared else 0)
        return text

    try:
        grid, widths = _parse(name, _rows(lines(""), sample, delimiter))
    except _BadQuotesError:
        if delimiter != "\t" or not data.endswith(b"\n"):
            raise
        # Quotation marks may mean nothing in tab-separated text. That shows if it makes every row as long.
        grid, widths = _parse(name, (line[:-1].split("\t") if line != "\n" else [] for line in lines("\n")))
        if len(np.unique(widths[widths > 0])) > 1:
            raise
    header = find_header(grid, columns)
    if header is None:
        raise InputError(f"{name} is empty.")
    notes = [*notes, *_check_widths(name, grid, widths, header.position, delimiter, data.endswith((b"\n", b"\r")))]
    if b"'" in data:
        notes += _unguard(name, grid)
    if b'"' in data:
        notes += _swallowed_rows(name, grid, delimiter)
    table = below_header(name, grid, np.arange(1, len(grid) + 1), header.position, columns, notes)
    may_have_decimal_commas = re.search(rb',\d+[\s\xc2\xa0]*"' if delimiter == "," else rb",\d", data)
    return settle_decimals(table, expect_commas=delimiter == ";") if may_have_decimal_commas else table


def _check_limits(name: str, data: bytes, delimiter: str) -> None:
    start = 0
    while len(data) - start > limits.LINE_BYTES:
        start = data.rfind(b"\n", start, start + limits.LINE_BYTES + 1) + 1
        if not start:
            raise InputError(f"{name} has a line of more than {limits.LINE_BYTES:,} bytes, the limit. Shorten it.")
    limits.check_text(name, data, after_cell=delimiter.encode()[-1:] + b"\n", after_row=b"\n")


def _rows(lines: Iterable[str], sample: str, delimiter: str, *, strict: bool = True) -> Iterator[list[str]]:
    # Spaces are skipped only where they were typed after every delimiter; elsewhere they belong to the text.
    bare = re.sub(r'"[^"]*("|$)', "x", sample[:4096])
    spaced = f"{delimiter} " in bare and not re.search(rf"{re.escape(delimiter)}[^ \r\n]", bare)
    return csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=spaced)


def _fit(sample: str, delimiter: str, columns: Sequence[str]) -> tuple[int, bool, float, int]:
    """Rank a delimiter by the expected names that it reveals, then by how even it makes the rows."""
    parsed = _rows(io.StringIO(sample, newline=""), sample, delimiter, strict=False)
    rows = list(islice(filter(None, parsed), 2 * HEADER_WITHIN))
    header = find_header(rows, columns)
    if header is None:
        return 0, True, 1, 0  # Nothing but this delimiter: an empty table.
    width = len(rows[header.position])
    even = sum(len(row) == width for row in rows) / len(rows)
    if width == 1:
        return header.found, False, float(delimiter == ","), 1
    return header.found, header.position == 0 or even >= 0.5, even, width


def _parse(name: str, rows: Iterable[list[str]]) -> tuple[Cells, NDArray[np.int64]]:
    cells: list[str] = []
    counts: list[int] = []
    try:
        for row in rows:
            cells += row
            counts.append(len(row))
            if len(cells) > limits.CELLS:
                break
    except csv.Error as error:
        if "field limit" in str(error):
            fault = (
                f"a cell holds more than {limits.CELL_CHARACTERS:,} characters, which is the limit. Shorten it, or "
                "close the quotation that it opens"
            )
        elif "end of data" in str(error):
            fault = (
                "a quotation mark opens a cell that never closes. If the file was cut off, copy or export it again; "
                "otherwise close the quotation"
            )
        else:
            fault = (
                "a quoted cell goes on after its closing quotation mark. Put the whole cell in quotation marks, "
                'and double each one inside it ("")'
            )
        raise _BadQuotesError(f"{name}, row {len(counts) + 1}: {fault}.") from None
    widths = np.array(counts, dtype=np.int64)
    return lay_out(name, [cell if cell and not cell.isspace() else None for cell in cells], widths), widths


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


def _swallowed_rows(name: str, grid: Cells, delimiter: str) -> list[str]:
    """Note a cell whose lines look like rows: two stray quotation marks make one cell of everything between them."""
    width = grid.shape[1]
    if width > 1:
        for i, cell in enumerate(grid.reshape(-1).tolist()):
            if cell and "\n" in cell:
                row, column = divmod(i, width)
                if cell.count(delimiter, 0, cell.index("\n")) != width - 1 - column:
                    continue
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
