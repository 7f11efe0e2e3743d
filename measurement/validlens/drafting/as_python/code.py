"""Specs as the Python that declares them: defaults left out, laid out as ruff would, and every text a literal."""

import keyword
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module

from pydantic import BaseModel, TypeAdapter

from validlens.instruments.function import saved_name
from validlens.spec import Kind
from validlens.study.defaults import is_default
from validlens.validity.core.bars import AtLeast, AtMost, Between
from validlens.validity.core.check import Check

_WIDTH, _INDENT = 88, "    "
_BY_POSITION: dict[type, tuple[str, ...]] = {AtLeast: ("low",), AtMost: ("high",), Between: ("low", "high")}


@dataclass(frozen=True)
class Code:
    """Python that we wrote, such as a variable's name. It is never a user's text."""

    source: str


@dataclass(frozen=True)
class _Brackets:
    """A call, a list or a dictionary. Each entry is a value, after any `name=` or `key: `."""

    opening: str
    entries: Sequence[tuple[str, "_Node"]]
    closing: str


_Node = Code | _Brackets | str


def assignment(name: str, spec: BaseModel, written: Mapping[str, object] | None = None) -> str:
    """Return the statement that declares a spec under a name.

    Args:
        name: The variable.
        spec: What it holds.
        written: What to write for some fields, in place of their values.
    """
    return "\n".join(_lines(f"{name} = ", _call(spec, written or {}), "", ""))


def python_name(text: str, otherwise: str, taken: Sequence[str] = ()) -> str:
    """Return a name for a variable or a module that is like a text, or like another if the text gives none."""
    name = "_".join(re.findall("[a-z0-9]+", text.lower()))
    if not name.isidentifier() or keyword.iskeyword(name):
        name = f"{otherwise}_{name}".rstrip("_")
    while name in taken:
        name += "_"
    return name


def _call(spec: BaseModel, written: Mapping[str, object]) -> _Node:
    """Return a spec as a call of its class or, if that has no public name, as a dictionary of its fields."""
    kind = type(spec)
    fields = sorted(
        (field for field in kind.model_fields if not is_default(spec, field)), key=lambda field: _place(spec, field)
    )
    values = {field: written.get(field, getattr(spec, field)) for field in fields}
    if (name := _public_name(spec)) is None:
        return _node({"type": spec.type_name(), **values} if isinstance(spec, Kind) else values)
    entries = [("" if at in _BY_POSITION.get(kind, ()) else f"{at}=", _node(value)) for at, value in values.items()]
    return _Brackets(f"{name}(", entries, ")")


def _public_name(spec: BaseModel) -> str | None:
    prefix, home = "vl", import_module("validlens")
    if isinstance(spec, Check):
        prefix, home = f"v.{spec.lens}", getattr(home.validity, spec.lens, home)
    name = type(spec).__name__
    return f"{prefix}.{name}" if getattr(home, name, None) is type(spec) else None


def _place(spec: BaseModel, field: str) -> int:
    """Put names first, and a check's own settings before those that every check has."""
    if field in ("name", "label"):
        return 0
    return 2 if isinstance(spec, Check) and field in Check.model_fields else 1


def _node(value: object) -> _Node:
    match value:
        case Code() | str():
            return value
        case None | bool() | int():
            return Code(repr(value))
        case float():
            return Code(repr(float(value)).removesuffix(".0").replace("e+", "e"))
        case BaseModel():
            return _call(value, {})
        case _ if callable(value):
            return saved_name(value)
        case tuple() | list():
            return _Brackets("[", [("", _node(each)) for each in value], "]")
        case dict():
            return _Brackets("{", [(f"{_flat(_node(key))}: ", _node(each)) for key, each in value.items()], "}")
    return _node(TypeAdapter(object).dump_python(value, mode="json"))  # A path, a date or a set, as it is saved.


def _flat(node: _Node) -> str:
    if isinstance(node, Code):
        return node.source
    if isinstance(node, str):
        return literal(node)
    return node.opening + ", ".join(lead + _flat(each) for lead, each in node.entries) + node.closing


def _lines(lead: str, node: _Node, tail: str, indent: str) -> Iterator[str]:
    """Yield a value on one line if it fits, and otherwise with a line for each of its parts."""
    flat, inner = f"{indent}{lead}{_flat(node)}{tail}", indent + _INDENT
    if len(flat) <= _WIDTH or isinstance(node, Code):
        yield flat
    elif isinstance(node, str):
        pieces = _pieces(node, _WIDTH - len(inner))
        if len(pieces) == 1 and not lead:
            yield flat
        else:
            yield from (f"{indent}{lead}(", *(inner + literal(piece) for piece in pieces), f"{indent}){tail}")
    else:
        yield f"{indent}{lead}{node.opening}"
        for entry in node.entries:
            yield from _lines(*entry, ",", inner)
        yield f"{indent}{node.closing}{tail}"


def _pieces(text: str, width: int) -> list[str]:
    """Cut a text between words, and after its line breaks, into pieces whose literals fit a width."""
    if len(literal(text)) <= width:
        return [text]
    pieces = [""]
    for word in re.findall(r"\S+\s*|\s+", text):
        if pieces[-1] and (pieces[-1].endswith("\n") or len(literal(pieces[-1] + word)) > width):
            pieces.append("")
        pieces[-1] += word
    return pieces


def literal(text: str) -> str:
    """Return a text as a string literal, in double quotes unless single ones need fewer escapes."""
    quote = "'" if text.count('"') > text.count("'") else '"'
    return quote + "".join(f"\\{each}" if each == quote else repr(each)[1:-1] for each in text) + quote
