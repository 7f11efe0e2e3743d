"""The words that the parts of a report share: each lens in plain words, tags, and ways to fit users' text in."""

from collections.abc import Sequence
from typing import NamedTuple

from validlens.reports.document import ShownVerdict, Span
from validlens.validity.core.finding import Lens
from validlens.wording import VERDICTS, quoted, series


class LensWords(NamedTuple):
    """How a report speaks of one lens.

    Attributes:
        question: What the lens asks, as a heading.
        how_to_check: What to do if nothing was checked.
    """

    question: str
    how_to_check: str


LENS_WORDS: dict[Lens, LensWords] = {
    "convergent": LensWords(
        "Do other methods agree?",
        "Have trained people rate a random sample of the texts, and compare their answers.",
    ),
    "content": LensWords(
        "Does it cover the definition?",
        "Try it on test examples of each part of the definition, and on near misses.",
    ),
    "consequential": LensWords(
        "Is its use fair to the people affected?",
        "Compare its mistakes between groups, and ask those who would be affected.",
    ),
    "discriminant": LensWords(
        "Does it count only what it should?",
        "Compare it with things that it should not follow, such as length or tone.",
    ),
    "reliability": LensWords(
        "Does it repeat its answers?",
        "Have the same texts rated more than once, and compare the answers.",
    ),
    "hypothesis": LensWords(
        "Does it find differences that we know exist?",
        "Try it on groups or pairs of texts that are known to differ.",
    ),
    "predictive": LensWords(
        "Does it anticipate real outcomes?",
        "Record something that the figure should foretell, and see whether it does.",
    ),
    "face": LensWords(
        "Does it look sensible?",
        "Ask people who know the subject to read the definition and a sample of the answers.",
    ),
}
"""Every lens, from those whose failure bears most directly on the figure. The first screen keeps this order."""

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


def mark(verdict: ShownVerdict, *, elsewhere: bool = False) -> Span:
    """Return a verdict, to be set with its shape. `elsewhere` says that only another study has evidence."""
    return Span("mark", f"{VERDICTS[verdict]} here" if elsewhere else VERDICTS[verdict], verdict)


def names(groups: Sequence[str], most: int = 8, conjunction: str = "and") -> str:
    """Return names in quotation marks as a list in a sentence, with a count of those that do not fit."""
    shown = groups if len(groups) <= most + 1 else groups[:most]
    listed = [quoted(clipped(group, 80)) for group in shown]
    if len(shown) < len(groups):
        listed.append(f"{len(groups) - len(shown):,} others")
    return series(listed, conjunction)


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
