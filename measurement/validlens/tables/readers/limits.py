"""Limits on what is read. A table within them gets through a whole `validlens quick` on a machine with 16 GB."""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from validlens.errors import InputError

FILE_BYTES = 2**30
UNPACKED_BYTES = 2**30
ROWS = 2_000_000
CELLS = 40_000_000
ANSWERS = 10_000_000
CELL_CHARACTERS = 10_000_000
LINE_BYTES = 100_000_000
NESTING = 100

_PIECE = 2**20


def check_size(name: str, size: int, *, unpacked: bool = False) -> None:
    """Refuse a file, or the contents of an archive, of too many bytes."""
    limit = UNPACKED_BYTES if unpacked else FILE_BYTES
    if size > limit:
        raise InputError(
            f"{name} {'unpacks to' if unpacked else 'takes'} {size:,} bytes, and the limit is {limit / 2**30:g} GiB. "
            "Split it, or leave out the columns that the study does not use."
        )


def check_shape(name: str, *, rows: int = 0, cells: int = 0) -> None:
    """Refuse a table of too many rows or cells, before it is laid out in memory."""
    if cells > CELLS:
        raise InputError(
            f"{name} spans {cells:,} cells or more, and the limit is {CELLS:,}. "
            "Delete the rows and columns that the study does not use."
        )
    if rows > ROWS + 1:  # One may be the header.
        raise InputError(f"{name} has more than {ROWS:,} rows, which is the limit. Use a random sample of them.")


def check_answers(name: str, answers: int) -> None:
    """Refuse ratings that would make too many observations."""
    if answers > ANSWERS:
        raise InputError(
            f"{name} holds {answers:,} answers, and the limit is {ANSWERS:,}. Use a random sample of the items."
        )


def check_text(name: str, data: bytes, *, after_cell: bytes, after_row: bytes, escapes: bool = False) -> None:
    """Refuse CSV or JSON of too many rows or cells without parsing it, which would take minutes and all the memory.

    Args:
        name: The file's name.
        data: Its text, as UTF-8.
        after_cell: The bytes that end a cell, where they are not between quotation marks.
        after_row: The byte that ends a row there.
        escapes: Whether a backslash makes a quotation mark part of the text.
    """
    if count(data, after_row) > ROWS:
        for rows in accumulate(_unquoted(data, after_row, escapes)):
            check_shape(name, rows=rows)
    if len(data) > CELLS and count(data, after_cell) > CELLS:
        for cells in accumulate(_unquoted(data, after_cell, escapes)):
            check_shape(name, cells=cells)


def count(data: bytes, marks: bytes) -> int:
    """Return how often any of some bytes occurs, three times as fast as `bytes.count`."""
    codes = np.frombuffer(data, np.uint8)
    pieces = (codes[start : start + _PIECE] for start in range(0, len(codes), _PIECE))
    return sum(int(np.count_nonzero(piece == mark)) for piece in pieces for mark in marks)


def _unquoted(data: bytes, marks: bytes, escapes: bool) -> Iterator[int]:
    """Yield, for one piece of a text after another, how often some bytes occur outside quotation marks."""
    start, quoted = 0, False
    while start < len(data):
        end = start + _PIECE
        while escapes and data[end - 1 : end] == b"\\":
            end += 1
        piece, start = data[start:end], end
        if escapes and b"\\" in piece:
            piece = piece.replace(b"\\\\", b"").replace(b'\\"', b"")
        codes = np.frombuffer(piece, np.uint8)
        quotes = np.flatnonzero(codes == ord('"'))
        for mark in set(marks):
            places = np.flatnonzero(codes == mark)
            # The marks before the first quotation mark, between it and the second, and so on.
            between = np.diff(np.searchsorted(places, quotes), prepend=0, append=len(places))
            yield int(between[int(quoted) :: 2].sum())
        quoted ^= len(quotes) % 2 == 1


def too_deep(where: str) -> InputError:
    """Return the error for lists or objects that are nested too deeply."""
    return InputError(f"{where} nests lists or objects more than {NESTING} levels deep. Flatten them.")
