"""Each single answer about an item, before any are combined, in words."""

from typing import NamedTuple

import pandas as pd

from validlens.tables.items import Cells


class Given(NamedTuple):
    """One answer.

    Attributes:
        source: What tells it from its instrument's other answers: the rater, the indicator or the repeat.
        answer: The option or the number, or why there is none.
        note: The raw reply, the rationale or the error.
    """

    source: str
    answer: str
    note: str

    def headed(self, words: str) -> str:
        """Return some words after the answer's source, if it has one."""
        return f"{self.source}: {words}" if self.source else words


def answers_by_item(rows: pd.DataFrame, ids: Cells) -> list[list[Given]]:
    """Return the answers about each of some items, from one instrument's observations."""
    rows = rows[rows["form"].isin(["choice", "score"])]
    varies = {name: rows[name].nunique() > 1 for name in ("rater", "indicator", "repeat")}
    found: dict[str, list[Given]] = {item: [] for item in ids}
    chosen = rows[rows["item"].isin(ids)]
    fields = ("item", "rater", "indicator", "repeat", "option", "value", "missing", "note")
    for item, rater, indicator, repeat, option, value, missing, note in zip(
        *(chosen[name].tolist() for name in fields), strict=True
    ):
        about = {"rater": rater, "indicator": indicator, "repeat": f"try {repeat + 1}"}
        source = " / ".join(words for name, words in about.items() if varies[name])
        answer = f"no answer ({missing.replace('_', ' ')})" if missing else option or f"{value:.6g}"
        # A reply that only repeats the answer gives no reason.
        reason = "" if not note or note.strip(" .\n").casefold() == answer.casefold() else note
        found[item].append(Given(source, answer, reason))
    return list(found.values())
