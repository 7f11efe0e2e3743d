"""Tells the settings that a study chose from those that it left at their defaults."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel


def defaults_in(declared: Any, saved: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the path and saved value of each setting, at any depth, that equals its default.

    Args:
        declared: A spec, or a collection of them.
        saved: The same as JSON.
        path: Where it lies in the study, such as `/checks/0`.
    """
    for key, value in _children(declared, saved):
        if isinstance(declared, BaseModel) and is_default(declared, key):
            yield f"{path}/{key}", saved[key]
        else:
            yield from defaults_in(value, saved[key], f"{path}/{key}")


def without(defaults: Mapping[str, Any], saved: Any, path: str = "") -> Any:
    """Return a saved declaration less the settings that hold these defaults."""
    if isinstance(saved, list):
        return [without(defaults, value, f"{path}/{place}") for place, value in enumerate(saved)]
    if isinstance(saved, dict):
        return {
            name: without(defaults, value, f"{path}/{name}")
            for name, value in saved.items()
            if (f"{path}/{name}", value) not in defaults.items()
        }
    return saved


def added_since(earlier: Any, defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Return the defaults of settings that an earlier declaration does not have."""
    known = set(_paths(earlier))
    return {path: value for path, value in defaults.items() if path not in known}


def _paths(saved: Any, path: str = "") -> Iterator[str]:
    yield path
    for key, value in _children(saved, saved):
        yield from _paths(value, f"{path}/{key}")


def _children(declared: Any, saved: Any) -> list[tuple[Any, Any]]:
    if isinstance(declared, BaseModel | dict) and isinstance(saved, dict):
        return [(name, value) for name, value in dict(declared).items() if name in saved]
    if isinstance(declared, tuple | list) and isinstance(saved, list) and len(declared) == len(saved):
        return list(enumerate(declared))
    return []


def is_default(spec: BaseModel, name: str) -> bool:
    """Return whether one of a spec's fields holds its default."""
    field = type(spec).model_fields.get(name)
    if field is None or field.is_required():
        return False
    value, default = getattr(spec, name), field.get_default(call_default_factory=True, validated_data=dict(spec))
    # An array or a DataFrame answers == with a table of its own.
    return value is default or (not hasattr(value, "shape") and bool(value == default))
