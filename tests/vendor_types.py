"""Checks JSON against the types of the `openai` and `anthropic` packages."""

from collections.abc import Iterator
from functools import cache

from pydantic import TypeAdapter


def check(kind, value):
    """Fail unless a value has a vendor's TypedDict type, with no field that the type lacks."""
    assert _in_full(_adapter(kind).validate_python(value)) == value


@cache
def _adapter(kind):
    return TypeAdapter(kind)


def _in_full(value):
    """Pydantic validates an `Iterable` only as it is read, and drops unknown fields."""
    if isinstance(value, dict):
        return {name: _in_full(each) for name, each in value.items()}
    return [_in_full(each) for each in value] if isinstance(value, list | Iterator) else value
