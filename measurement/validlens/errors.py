"""The errors that validlens raises on purpose, and the phrases that their messages share."""

import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from importlib import import_module
from typing import Any

_IN_TERMINAL = ContextVar("in_terminal", default=False)


class ValidlensError(Exception):
    """A fault that the user can mend. The message names the cause, and needs no traceback."""


class InputError(ValidlensError, ValueError):
    """A file, a table or an argument cannot be used as it is."""


class ArrayError(InputError):
    """A statistic was given arrays that it would misread."""


class InstrumentError(ValidlensError):
    """An instrument cannot run at all. A failure on one item is a missing observation instead."""


@contextmanager
def in_terminal() -> Iterator[None]:
    """Have `option` name flags, for as long as the block lasts."""
    token = _IN_TERMINAL.set(True)
    try:
        yield
    finally:
        _IN_TERMINAL.reset(token)


def option(argument: str, value: str | None = None, *, flag: str | None = None) -> str:
    """Return an option as the reader of an error would type it: a flag in a terminal, and an argument in Python.

    It is not for the notes that a run saves, which must not depend on how the run was started.

    Args:
        argument: Its name in Python.
        value: A text to give it.
        flag: Its name in a terminal, if that differs by more than hyphens.
    """
    if _IN_TERMINAL.get():
        name = f"--{flag or argument.replace('_', '-')}"
        return name if value is None else f"{name} {shlex.quote(value)}"
    return f"{argument}=" if value is None else f"{argument}={value!r}"


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the closest known name, or else lists them."""
    by_folded = {choice.casefold(): choice for choice in known}
    if close := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[close[0]]!r}?"
    return f"Choose from {listing(by_folded.values(), most=12)}." if by_folded else "There are none to choose from."


def listing(names: Iterable[object], most: int = 5) -> str:
    """Return the first few names, quoted, and a count of the rest."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def counted(count: int, noun: str) -> str:
    """Return a count with a regular noun, such as `1 row` or `2 rows`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def require(module: str, *, extra: str) -> Any:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ValidlensError(
            f"This needs {module}, which could not be imported ({error}). Install validlens with its {extra!r} "
            f'extra: from a clone, pip install ".[{extra}]"'
        ) from error


def explain(error: Exception) -> str:
    """Return any error as one message. Of a mistaken declaration, it names each field and its fault."""
    from pydantic import ValidationError

    if not isinstance(error, ValidationError):
        return str(error) if isinstance(error, ValidlensError) else f"{type(error).__name__}: {error}"
    return " ".join(
        f"{'.'.join(map(str, (error.title, *fault['loc'])))}: {fault['msg'].removeprefix('Value error, ').rstrip('.')}"
        + ("" if fault["msg"].endswith("?") else ".")
        for fault in error.errors()
        if fault["type"] != "default_factory_not_called"
    )
