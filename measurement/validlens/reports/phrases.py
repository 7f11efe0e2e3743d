"""The words that every part of a report shares."""

from collections.abc import Sequence
from datetime import date

from validlens.reports.document import Span, Standing
from validlens.validity.core.bars import Bar
from validlens.validity.core.finding import Lens
from validlens.wording import Unit, figure, in_100, quoted, series

VERDICTS: dict[Standing, str] = {
    "against": "Problem found",
    "inconclusive": "Not enough evidence to tell",
    "not_examined": "Not checked",
    "supports": "Evidence supports this",
    "information": "For information",
}
"""Each verdict in words, in the order in which a report takes them up."""

QUESTIONS: dict[Lens, str] = {
    "face": "Does it look sensible?",
    "content": "Does it cover the definition?",
    "convergent": "Do other methods agree?",
    "discriminant": "Is it counting something else?",
    "predictive": "Does it anticipate real outcomes?",
    "hypothesis": "Does it find differences that we know exist?",
    "consequential": "Who could its use harm?",
    "reliability": "Does it repeat its answers?",
}

REASONS = {
    "refused": "it declined to answer",
    "filtered": "a content filter stopped it",
    "unparseable": "its answer could not be read",
    "too_long": "the text was too long",
    "abstained": "it passed",
    "error": "a technical fault",
    "empty": "the text or the answer was blank",
    "undecided": "the answers were tied",
    "not_rated": "they were chosen for rating, but not rated",
}
"""Why an answer is missing."""

UNITS: dict[Unit, str] = {"number": "", "share": " in 100", "gap": " points in 100"}

CUT = " […]"
MODEL_LABELLED = Span("tag", "Model-labelled")
MODEL_MADE = Span("tag", "Model-made review")
EXPLORATORY = Span("tag", "Exploratory")


def mark(standing: Standing, *, elsewhere: bool = False) -> Span:
    """Return a verdict, to be set with its shape. `elsewhere` says that only another study has evidence."""
    return Span("mark", VERDICTS[standing] + " here" * elsewhere, standing)


def amount(value: float | None, unit: Unit) -> str:
    """Return a figure with its unit."""
    return "no figure" if value is None else _signed(figure(value, unit))


def amount_within(value: float | None, low: float | None, high: float | None, unit: Unit) -> str:
    """Return a figure with no more digits than its range is given to, so that noise near zero reads as 0.00."""
    if value is not None and low is not None and high is not None and _takes_two_places(low, high, unit):
        return _signed(f"{value:z.2f}")
    return amount(value, unit)


def ends(low: float | None, high: float | None, unit: Unit) -> str:
    """Return a range, such as "2 to 7". Its ends get more digits where they would otherwise read alike."""
    if low is None or high is None:
        return "no range"
    words = [figure(end, unit) if unit == "number" else in_100(end) for end in (low, high)]
    if _takes_two_places(low, high, unit):
        words = [f"{end:z.2f}" for end in (low, high)]
    for digits in range(len(words[0].partition(".")[2]) + 1, 7):
        if words[0] == words[1] and low != high:
            words = [f"{end * (1 if unit == 'number' else 100):,.{digits}f}" for end in (low, high)]
    return " to ".join(map(_signed, words))


def region(bar: Bar, unit: Unit) -> str:
    """Return a bar exactly as it was set, such as "at least 62.5 in 100"."""
    low, high = (
        None if end is None else _signed(f"{end * (1 if unit == 'number' else 100):,.8g}")
        for end in (bar.low, bar.high)
    )
    words = f"at most {high}" if low is None else f"at least {low}" if high is None else f"between {low} and {high}"
    return words + UNITS[unit]


def names(groups: Sequence[str], most: int = 8) -> str:
    """Return names in quotation marks as a list in a sentence, with a count of those that do not fit."""
    shown = groups if len(groups) <= most + 1 else groups[:most]
    rest = [f"{len(groups) - len(shown):,} others"] * (len(shown) < len(groups))
    return series([*(quoted(clipped(group, 80)) for group in shown), *rest])


def column(name: str) -> str:
    """Return the name of a column as words."""
    return name.replace("_", " ")


def stopped(text: str) -> str:
    """Return a user's phrase so that it ends a sentence."""
    return text if text.rstrip("”\"')").endswith((".", "?", "!", "…")) else f"{text}."


def clipped(text: str, most: int) -> str:
    """Return text of at most about `most` characters, marked where it was cut."""
    if len(text) <= most:
        return text
    return f"{text[: max(text.rfind(' ', 0, most), most // 2)].rstrip()}{CUT}"


def day(when: date) -> str:
    """Return a date as it is written in a letter."""
    return f"{when.day} {when:%B %Y}"


def _takes_two_places(low: float, high: float, unit: Unit) -> bool:
    return unit == "number" and 0.03 <= max(abs(low), abs(high)) < 100


def _signed(number: str) -> str:
    return number.replace("-", "−", 1) if number.startswith("-") else number
