"""Figures and lists in the words that findings and reports share."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Literal

Unit = Literal["share", "gap", "number"]
"""How a figure reads: a share as "4 in 100", a gap between shares as "4 points in 100", or a plain number."""


def in_100(share: float) -> str:
    """Return a share as a count out of 100. A share that is not 0 or 1 is never rounded to either."""
    count = 100 * share
    for digits in (0, 1, 2):
        rounded = round(count, digits)
        if rounded == count or (abs(rounded) not in (0, 100) and (digits > 0 or 1 <= abs(count) <= 99)):
            return f"{rounded + 0:g}"
    return f"{count:.1g}" if abs(count) < 1 else f"{count:.6g}"


def coefficient(value: float) -> str:
    """Return a correlation. Its digits beyond the second are noise, so one near zero reads 0.00."""
    return f"{value:z.2f}"


def figure(value: float, unit: Unit) -> str:
    """Return a figure as a lay reader should see it. A tiny number keeps two significant digits."""
    if unit == "number":
        if 0 < abs(value) < 0.01:
            return f"{Decimal(f'{value:.2g}'):f}" if abs(value) >= 1e-8 else f"{value:.2g}"
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:z.2f}"
    count = in_100(value)
    return f"{count} in 100" if unit == "share" else f"{count} point{'s' * (count not in ('1', '-1'))} in 100"


def series(words: Iterable[str], conjunction: str = "and") -> str:
    """Return words as a list in a sentence: "a, b and c"."""
    *rest, last = list(words) or [""]
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last


def sentence(text: str) -> str:
    """Return text with a capital first letter and its other letters untouched."""
    return text[:1].upper() + text[1:]


def quoted(name: str) -> str:
    """Return the name of a group, a column or a phenomenon, set off from the sentence around it."""
    return f"“{name}”"
