"""A workbook's numbers, spelled as their cells show them wherever that changes what they mean."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

_LITERAL = re.compile(r'"[^"]*"|\\.')
_UNSEEN = re.compile(r"\[[^\]]*\]|[_*].")
"""Colours, conditions and padding."""


class _Format(NamedTuple):
    digits: int
    decimals: int
    is_percent: bool
    is_scaled: bool


def as_shown(number: float, number_format: str) -> str:
    """Return a number as the sheet's CSV file would have it, but never rounded, and without units or digit groups.

    So a score keeps its percent sign, the id `007` its zeros, and the version `3.10` its last digit.
    """
    shown, exact = _read(number_format), Decimal(repr(number))
    if shown.is_percent:
        return f"{exact.scaleb(2 if shown.is_scaled else 0).normalize():f}%"
    if exact == exact.to_integral_value():
        return f"{int(exact):0{shown.digits}}"
    return f"{exact:.{shown.decimals}f}" if round(number, shown.decimals) == number else repr(number)


@lru_cache(maxsize=256)
def _read(number_format: str) -> _Format:
    seen = _UNSEEN.sub("", number_format).partition(";")[0]
    bare = _LITERAL.sub("", seen)
    plain = re.fullmatch(r"(0+)(?:\.(0+))?", seen)
    digits, decimals = map(len, plain.groups("")) if plain else (1, 0)
    return _Format(digits, decimals, is_percent="%" in seen, is_scaled="%" in bare)
