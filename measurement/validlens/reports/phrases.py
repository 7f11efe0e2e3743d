"""The words that every part of a report shares."""

from collections.abc import Sequence

from validlens.reports.document import Span, Standing
from validlens.validity.core.finding import Lens
from validlens.wording import VERDICTS, quoted, series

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

CUT = " […]"
MODEL_LABELLED = Span("tag", "Model-labelled")
MODEL_MADE = Span("tag", "Model-made review")
EXPLORATORY = Span("tag", "Exploratory")


def mark(standing: Standing, *, elsewhere: bool = False) -> Span:
    """Return a verdict, to be set with its shape. `elsewhere` says that only another study has evidence."""
    return Span("mark", VERDICTS[standing] + " here" * elsewhere, standing)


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
