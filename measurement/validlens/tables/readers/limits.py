"""Limits on what is read. They lie far above real use, and stop a wrong or damaged file from exhausting memory."""

from validlens.errors import InputError

FILE_BYTES = 2 * 2**30
UNPACKED_BYTES = 4 * 2**30
CELLS = 200_000_000
CELL_CHARACTERS = 10_000_000
NESTING = 100


def check_size(name: str, size: int, *, unpacked: bool = False) -> None:
    """Refuse a file, or the contents of an archive, of too many bytes."""
    limit = UNPACKED_BYTES if unpacked else FILE_BYTES
    if size > limit:
        raise InputError(
            f"{name} {'unpacks to' if unpacked else 'takes'} {size:,} bytes, and the limit is {limit / 2**30:g} GiB. "
            "Split it, or leave out the columns that the study does not use."
        )


def check_cells(name: str, cells: int) -> None:
    """Refuse a table of too many cells, before it is laid out in memory."""
    if cells > CELLS:
        raise InputError(
            f"{name} spans {cells:,} cells or more, and the limit is {CELLS:,}. "
            "Delete the rows and columns that the study does not use."
        )


def too_deep(where: str) -> InputError:
    """Return the error for lists or objects that are nested too deeply."""
    return InputError(f"{where} nests lists or objects more than {NESTING} levels deep. Flatten them.")
