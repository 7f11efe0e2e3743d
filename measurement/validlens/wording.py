"""How figures, ranges, bars, verdicts, dates and lists are worded, in findings, reports and the terminal alike.

Everything here takes plain values. `figure` is for the sentences that a run saves, and keeps the keyboard's minus
sign. `amount` and `ends` are for display, and use the typographer's.
"""

from collections.abc import Iterable
from datetime import date, datetime
from decimal import Decimal
from typing import Literal

Unit = Literal["share", "gap", "number"]
"""How a figure reads: a share as "4 in 100", a gap between shares as "4 points in 100", or a plain number."""

UNITS: dict[Unit, str] = {"number": "", "share": " in 100", "gap": " points in 100"}
"""What follows a range or a bar of each unit."""

VERDICTS: dict[str, str] = {
    "against": "Problem found",
    "inconclusive": "Not enough evidence to tell",
    "not_examined": "Not checked",
    "supports": "Evidence supports this",
    "information": "For information",
}
"""Each verdict in words, in the order in which a report takes them up. The last is for a figure that has no bar."""

UNEVEN = "The labelled ones are not an exact cross-section"
"""Why counts of labelled items do not give a figure that is for all of the items."""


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
    """Return a figure as a lay reader should see it. A tiny number keeps two significant digits.

    >>> figure(0.042, "share"), figure(0.01, "gap"), figure(0.5, "number")
    ('4 in 100', '1 point in 100', '0.50')
    """
    if unit == "number":
        if 0 < abs(value) < 0.01:
            return f"{Decimal(f'{value:.2g}'):f}" if abs(value) >= 1e-8 else f"{value:.2g}"
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:z.2f}"
    count = in_100(value)
    if unit == "gap" and count in ("1", "-1"):
        return f"{count} point in 100"
    return count + UNITS[unit]


def amount(value: float | None, unit: Unit) -> str:
    """Return a figure with its unit for display, or "no figure"."""
    return "no figure" if value is None else _signed(figure(value, unit))


def amount_within(value: float | None, low: float | None, high: float | None, unit: Unit) -> str:
    """Return a figure to as many digits as its range, so that it lies within it and noise near zero reads as 0.00.

    >>> amount_within(0.5026, 0.501, 0.504, "number"), amount_within(0.004, -0.1, 0.1, "number")
    ('0.503', '0.00')
    """
    if value is None or low is None or high is None or (places := _places(low, high, unit)) is None:
        return amount(value, unit)
    return _signed(f"{_scaled(value, unit):z,.{places}f}") + UNITS[unit]


def ends(low: float | None, high: float | None, unit: Unit) -> str:
    """Return a range without its unit, or "no range". Its ends get more digits where they would read alike.

    >>> ends(0.02, 0.07, "share"), ends(0.501, 0.504, "number")
    ('2 to 7', '0.501 to 0.504')
    """
    if low is None or high is None:
        return "no range"
    return " to ".join(map(_signed, _both_ends(low, high, unit, _places(low, high, unit))))


def plausibly(low: float | None, high: float | None, unit: Unit) -> str:
    """Return what follows a figure to give its range, such as " (plausibly 2 to 7)". Without a range, nothing."""
    return "" if low is None or high is None or low == high else f" (plausibly {ends(low, high, unit)})"


def with_range(value: float | None, low: float | None, high: float | None, unit: Unit) -> str:
    """Return a figure and what follows it, such as "4 in 100 (plausibly 2 to 7)"."""
    return amount_within(value, low, high, unit) + plausibly(low, high, unit)


def beside_limit(values: Iterable[float | None], limit: float, unit: Unit) -> list[str]:
    """Return numbers without their unit, all to as many places as keep each on its own side of a limit, and off zero.

    Numbers that differ never all read alike.

    >>> beside_limit([0.017, 0.008, 0.0203], 0.02, "share"), beside_limit([0.4, 0.31, None], 0.2, "share")
    (['1.70', '0.80', '2.03'], ['40', '31'])
    """
    known, line = [_scaled(value, unit) for value in values if value is not None], round(_scaled(limit, unit), 9)

    def side(value: float) -> tuple[bool, bool, bool]:
        return value < line, value > line, value == 0

    def suffice(places: int) -> bool:
        shown, exact = ([round(value, digits) for value in known] for digits in (places, 9))
        return list(map(side, shown)) == list(map(side, exact)) and (len(set(shown)) > 1 or len(set(exact)) <= 1)

    fewest = 2 if unit == "number" else int(max(map(abs, known), default=0) < 10)
    places = next(filter(suffice, range(fewest, 7)), 7)
    return [_signed(f"{value:z,.{places}f}") for value in known]


def region(low: float | None, high: float | None, unit: Unit | None = None) -> str:
    """Return a bar in words: in a unit for a lay reader, or without one as it is written in a study.

    >>> region(0.625, None, "share"), region(-0.05, 0.05)
    ('at least 62.5 in 100', 'between -0.05 and 0.05')
    """

    def shown(end: float) -> str:
        return f"{end:g}" if unit is None else _signed(f"{_scaled(end, unit):,.8g}")

    if low is not None and high is not None:
        words = f"between {shown(low)} and {shown(high)}"
    elif low is not None:
        words = f"at least {shown(low)}"
    elif high is not None:
        words = f"at most {shown(high)}"
    else:
        raise ValueError("A bar needs an end.")
    return words + UNITS[unit or "number"]


def why_undefined(value: float | None, reason: str) -> str:
    """Return the sentence that says why an estimate has no range or, if `value` is None, no figure at all.

    >>> why_undefined(None, "no item has an answer")
    'There is no figure, because no item has an answer.'
    """
    return f"There is no {'figure' if value is None else 'range'}, because {reason}."


def day(when: date) -> str:
    """Return a date as it is written in a letter, such as "3 May 2026"."""
    return f"{when.day} {when:%B %Y}"


def moment(when: datetime) -> str:
    """Return a time in UTC to the minute, such as "2026-05-03 14:30 UTC"."""
    return f"{when:%Y-%m-%d %H:%M} UTC"


def series(words: Iterable[str], conjunction: str = "and") -> str:
    """Return words as a list in a sentence: "a, b and c"."""
    *rest, last = list(words) or [""]
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last


def how_many(count: int) -> str:
    """Return a count as a sentence gives it, where 0 reads badly.

    >>> how_many(0), how_many(1200)
    ('none', '1,200')
    """
    return f"{count:,}" if count else "none"


def sentence(text: str) -> str:
    """Return text with a capital first letter and its other letters untouched."""
    return text[:1].upper() + text[1:]


def quoted(name: str) -> str:
    """Return the name of a group, a column or a phenomenon, set off from the sentence around it."""
    return f"“{name}”"


def _scaled(value: float, unit: Unit) -> float:
    return value if unit == "number" else 100 * value


def _both_ends(low: float, high: float, unit: Unit, places: int | None) -> list[str]:
    if places is None:
        return [figure(end, unit) if unit == "number" else in_100(end) for end in (low, high)]
    return [f"{_scaled(end, unit):z,.{places}f}" for end in (low, high)]


def _places(low: float, high: float, unit: Unit) -> int | None:
    """Return the decimal places that both ends of a range are given to, or None if each reads as it does alone."""
    places = 2 if unit == "number" and 0.03 <= max(abs(low), abs(high)) < 100 else None
    words = _both_ends(low, high, unit, places)
    for more in range(len(words[0].partition(".")[2]) + 1, 7):
        if words[0] == words[1] and low != high:
            places, words = more, _both_ends(low, high, unit, more)
    return places


def _signed(number: str) -> str:
    return number.replace("-", "−", 1) if number.startswith("-") else number
