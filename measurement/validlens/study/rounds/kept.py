"""The records of rounds that a run's folder keeps.

When a change makes every label lapse, the rounds begin again. The earlier record stays in the file for as long as its
labels do, and is the run's record again once the change is undone.
"""

import json
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from validlens.files import read_versioned, written_whole
from validlens.study.rounds.record import FILE, FORMAT, Rounds
from validlens.study.rounds.returns import Returns

if TYPE_CHECKING:
    from validlens.study.run import Run


def record_for(run: "Run", folder: Path) -> Rounds | None:
    """Return the record that was drawn for a run as it now is, or else that with most of its labels, or the latest."""
    records = _load(folder)
    if len(records) < 2:
        return next(iter(records), None)

    def fit(record: Rounds) -> tuple[bool, int]:
        returns = Returns.of(record, run.reviews, run.items, run.concept)
        return record.is_for(run.concept, run.items), record.spent - len(returns.unanswered)

    return max(records, key=fit)


def keep(record: Rounds, folder: Path, rated: Collection[str]) -> None:
    """Write a record, whole or not at all, beside the earlier ones. `rated` are the items that anyone has ever rated.

    Only a record that this one continues is replaced, or a first round of which nothing came back.
    """
    earlier = [
        each.model_dump(mode="json")
        for each in _load(folder)
        if not record.continues(each) and (len(each.rounds) > 1 or any(item in rated for item in each.rounds[0].items))
    ]
    saved = record.model_dump(mode="json") | ({"earlier": earlier} if earlier else {})
    with written_whole(folder / FILE) as draft:
        draft.write_text(json.dumps(saved, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def _load(folder: Path) -> list[Rounds]:
    """Return a folder's records, the latest first."""

    def parse(saved: dict[str, Any]) -> list[Rounds]:
        earlier = saved.pop("earlier", [])
        return [Rounds.model_validate(each) for each in (saved, *earlier)]

    if not (folder / FILE).is_file():
        return []
    advice = "It says how the labelled items were drawn, and their labels cannot support without it. Restore it."
    return read_versioned(folder / FILE, parse, newest=FORMAT, advice=advice)
