"""Writing a file whole, locking it against other processes, and reading the versioned JSON that validlens saves."""

import json
import os
import secrets
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from validlens.errors import InputError, option

_Built = TypeVar("_Built")


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a draft to write to, which takes the place of `path` only if the block ends without an error.

    Raises:
        InputError: If the file or its folder cannot be written.
    """
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def check_folder(folder: Path) -> None:
    """Refuse an output folder that cannot be made, before any costly work is done."""
    existing = next(path for path in (folder, *folder.resolve().parents) if path.exists())
    if not existing.is_dir():
        raise InputError(f"{existing} is a file. Give {option('out')} a folder.")


def check_replaceable(path: Path, recognise: Callable[[Path], bool]) -> None:
    """Refuse to let a file be written over, unless it is empty or `recognise` finds that validlens wrote it.

    Call it for each file before writing any.

    Raises:
        InputError: If something else is there.
    """
    if os.path.lexists(path) and not is_ours(path, lambda file: file.stat().st_size == 0 or recognise(file)):
        raise InputError(
            f"{path} would be replaced, and validlens did not write it as it now is. Write elsewhere, or move it away."
        )


def is_ours(path: Path, recognise: Callable[[Path], bool]) -> bool:
    """Return whether `recognise` finds that validlens wrote a file. One on which it fails is not ours."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError, zlib.error, InputError):
        return path.is_file() and recognise(path)
    return False


def is_our_page(path: Path) -> bool:
    """Return whether a file is a report or a form that validlens wrote as HTML."""
    with path.open("rb") as stream:
        start = stream.read(1_000_000)
    # The forms of release 0.1.0 have the second mark alone.
    return b'<meta name="generator" content="validlens">' in start or b' data-name="validlens-' in start


@contextmanager
def locked(path: Path, *, timeout: float = 600) -> Iterator[None]:
    """Keep other processes and threads that ask for the same path waiting until the block ends.

    Put it around reading, changing and writing a file, so that no change is lost. A thread may nest it. The lock is a
    hidden file beside `path`, and the operating system lets go of it if the process dies.

    Raises:
        InputError: If the folder cannot be written, or the lock is still held after `timeout` seconds.
    """
    from filelock import FileLock, Timeout

    try:
        lock = FileLock(lock_file(path).resolve(), is_singleton=True)
        held = lock.acquire(timeout=timeout)
    except Timeout:
        raise InputError(f"Another process is still changing {path}. Try again when it has finished.") from None
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    with held:
        yield


def lock_file(path: Path) -> Path:
    """Return the file that `locked` uses for a path."""
    return path.with_name(f".{path.name}.lock")


def read_versioned(
    path: Path, build: Callable[[Any], _Built], *, newest: int, advice: str, missing: str | None = None
) -> _Built:
    """Return what `build` makes of a JSON file that gives the number of its format under the key `format`.

    Args:
        path: The file.
        build: Takes the parsed object. If it fails on an absent or mistyped field, the file is called damaged.
        newest: The highest format that the caller can read. `build` never sees a higher one.
        advice: A sentence on what to do about a damaged file.
        missing: The whole message for a file that is not there, if `advice` does not suit that case.

    Raises:
        InputError: If the file is missing, unreadable, damaged or from a newer validlens.
    """
    try:
        fields = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(missing or f"{path} is missing. {advice}") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise _damaged(path, advice) from error
    return build_versioned(path, fields, build, newest=newest, advice=advice)


def build_versioned(
    source: str | Path, fields: Any, build: Callable[[Any], _Built], *, newest: int, advice: str
) -> _Built:
    """Do as `read_versioned` does for JSON that is already parsed, such as a form's header. Messages name `source`."""
    try:
        version = int(fields["format"])
        if version <= newest:
            return build(fields)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise _damaged(source, advice) from error
    raise InputError(f"{source} has format {version}, from a newer validlens. Upgrade validlens to open it.")


def _damaged(source: str | Path, advice: str) -> InputError:
    return InputError(f"{source} is damaged. {advice}")
