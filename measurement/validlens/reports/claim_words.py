"""A claim, its figures and its tipping point in plain words."""

from decimal import ROUND_DOWN, Context
from math import isclose
from typing import Literal

from validlens.concepts import Claim
from validlens.reports.phrases import column, names
from validlens.study.figures.claims import ClaimResult
from validlens.wording import UNITS, Unit, beside_limit, quoted

Kind = Literal["rate", "win rate", "score"]
"""What a claim calls its figure."""


def statement(claim: Claim, *, kind: Kind) -> str:
    """Return a claim as a clause, such as "the rate is under 2 in 100 for each language"."""
    if claim.rank and not claim.group:
        return f"one {column(claim.by or 'system')} has the {claim.rank} {_noun(claim, kind)}"
    return " is ".join(_parts(claim, kind))


def denial(claim: Claim, *, kind: Kind) -> str:
    """Return the opposite of a claim that names no best group, such as "the rate is not under 2 in 100"."""
    return " is not ".join(_parts(claim, kind))


def question(claim: Claim, *, kind: Kind) -> str:
    """Return a claim as a question, without a capital or a question mark."""
    if claim.rank and not claim.group:
        return f"which {column(claim.by or 'system')} has the {claim.rank} {_noun(claim, kind)}"
    return f"is {' '.join(_parts(claim, kind))}"


def figure_and_range(result: ClaimResult) -> tuple[str, str]:
    """Return a result's figure with its unit, and its range, each number on its own side of the limit."""
    if result.value is None:
        return "no figure", ""
    value, *ends = beside_limit([result.value, result.low, result.high], result.limit, result.unit)
    return value + UNITS[result.unit], f"plausibly {' to '.join(ends)}" if ends else "no range"


def tipping_point(result: ClaimResult) -> str | None:
    """Return what the raters would have to get wrong to overturn a settled verdict, to follow "if the raters"."""
    if result.tipping_point is None or (result.tipped_by != "shift" and result.tipping_point >= 1):
        return None
    if result.tipped_by == "shift":
        whose = f" for {names([result.first])} alone" if result.first else ""
        shift = _rounded_down(result.tipping_point)
        if result.unit != "number":
            shift = f"{_rounded_down(100 * result.tipping_point)} in 100"
        return f"were off by more than {shift} on average{whose}"
    count = _rounded_down(100 * result.tipping_point)
    if result.tipped_by == "false_flags":
        return f"wrongly flagged more than {count} in 100 of the cases that do not count"
    value = result.value or 0
    is_under = result.limit > 0 if isclose(value, result.limit) else value < result.limit  # A margin takes in its end.
    lower = result.first if is_under else result.second
    alone = f" from {names([lower])} alone" if lower else ""
    return f"missed more than {count} in 100 true cases{alone}"


def _parts(claim: Claim, kind: Kind) -> tuple[str, str]:
    subject = f"the {_noun(claim, kind)}" + (f" for {names([claim.group])}" if claim.group else "")
    if claim.limit is not None:
        each = f" for each {column(claim.by)}" if claim.by and not claim.group else ""
        limit = _exactly(claim.limit, "number" if kind == "score" else "share")
        return subject, f"{'under' if claim.is_low else 'over'} {limit}{each}"
    other = f"that for {names([claim.rival])}" if claim.rival else "every other"
    if kind == "win rate":
        other += " where they met"
    if claim.margin:
        margin = _exactly(claim.margin, "number" if kind == "score" else "gap")
        return subject, f"at most {margin} {'above' if claim.is_low else 'below'} {other}"
    return subject, f"{'lower' if claim.is_low else 'higher'} than {other}"


def _noun(claim: Claim, kind: Kind) -> str:
    if claim.option:
        return f"share of {quoted(claim.option)}"
    if kind == "win rate" and not (claim.group or claim.by or claim.rank):
        return "win rate of reply A"
    return f"{kind} on {quoted(claim.indicator)}" if claim.indicator else kind


def _exactly(value: float, unit: Unit) -> str:
    number = f"{value if unit == 'number' else 100 * value:,.8g}"
    return f"{number} point in 100" if unit == "gap" and number == "1" else number + UNITS[unit]


def _rounded_down(value: float) -> str:
    """Return two significant digits, and never more than the value, since the verdict survives only that much."""
    return f"{Context(prec=2, rounding=ROUND_DOWN).create_decimal(f'{value:.12g}').normalize():f}"
