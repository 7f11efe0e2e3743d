"""Other words for yes and no, such as Y and N or pass and fail."""

from collections.abc import Iterable

from validlens.errors import listing
from validlens.tables.cells import YES_OR_NO, fold, tidy

_SPELLINGS = dict.fromkeys(
    ["y", "ja", "oui", "sí", "si", "sì", "sim", "wahr", "vrai", "verdadero", "是", "はい", "да"], "yes"
) | dict.fromkeys(["n", "nein", "nee", "non", "não", "falsch", "faux", "falso", "否", "いいえ", "нет"], "no")
"""Words that say yes or no wherever they stand."""

_PAIRS = [
    ("t", "f"),
    ("pass", "fail"),
    ("passed", "failed"),
    ("correct", "incorrect"),
    ("right", "wrong"),
    ("success", "failure"),
    ("accept", "reject"),
    ("accepted", "rejected"),
    ("met", "unmet"),
    ("present", "absent"),
    ("positive", "negative"),
    ("✓", "✗"),
    ("✔", "✘"),
    ("✅", "❌"),
]
"""Words that do so only as a pair. Safe and unsafe are not here, since studies count either."""


def yes_or_no_words(cells: Iterable[str], *, may_fail: bool) -> tuple[dict[str, str], list[str]]:
    """Return the answer that a column's other words for yes and no stand for, and a note that states the direction.

    Args:
        cells: The column's distinct cells.
        may_fail: Whether a cell may be a report of failure. If so, `failed` means no only beside `passed`.
    """
    spellings = {fold(cell): tidy(cell) for cell in cells if len(cell) < 80}
    words = {word: _SPELLINGS[word] for word in spellings if word in _SPELLINGS}
    if not words and spellings.keys().isdisjoint(YES_OR_NO):
        negated = [(word, f"{no}{word}") for word in spellings for no in ("not ", "not_", "non-", "non_")]
        pairs = [pair for pair in _PAIRS if pair[0] in spellings] + [pair for pair in negated if pair[1] in spellings]
        if not may_fail and len(spellings) == 1:
            pairs += [pair for pair in _PAIRS if pair[1] in spellings]
        # A third verdict, such as `left` beside `right`, shows that the words mean something else.
        whole = [pair for pair in pairs if pair[1] in spellings or len(spellings) == 1]
        words = {word: to for pair in whole for word, to in zip(pair, ("yes", "no"), strict=True) if word in spellings}
    if not words:
        return {}, []
    readings = [
        f"{listing(found)} as {answer}"
        for answer in ("yes", "no")
        if (found := sorted(spellings[word] for word, to in words.items() if to == answer))
    ]
    note = f"Read {' and '.join(readings)}, where yes is what the study counts."
    return words, [f"{note} To reverse that, give --positive and --negative, or labels= to Ratings."]
