"""Tells a mended objection from a new one."""

from difflib import SequenceMatcher

from validlens.validity.reviews import Harm, Point
from validlens.validity.shared.objections import words_of

_WORDS = {"text", "counterexample", "affects", "response"}


def is_reworded(first: Point, second: Point) -> bool:
    """Return whether two points are one objection, with its words mended, added to or cut. It keeps its number."""
    ours, theirs = (each.model_dump(exclude={*_WORDS, "severity"}) for each in (first, second))
    shorter, longer = sorted((words_of(each) or "" for each in (first, second)), key=len)
    return ours == theirs and (shorter in longer or _nearly(shorter, longer))


def adds_nothing(old: Point, new: Point) -> bool:
    """Return whether a reworded objection says no more than it did, so that a response to it still answers it."""
    if isinstance(old, Harm) and isinstance(new, Harm) and old.severity != new.severity:
        return False
    before, after = words_of(old) or "", words_of(new) or ""
    return after in before or _nearly(before, after)


def _nearly(first: str, second: str) -> bool:
    """Return whether two texts differ by a few slips. Long ones are compared word by word, which is much quicker."""
    if max(len(first), len(second)) > 400:
        return SequenceMatcher(None, first.split(), second.split()).ratio() >= 0.9
    return SequenceMatcher(None, first.casefold(), second.casefold(), autojunk=False).ratio() >= 0.85
