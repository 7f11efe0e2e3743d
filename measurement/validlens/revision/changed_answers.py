"""The items whose answer differs between two runs."""

from collections import Counter

import numpy as np
import pandas as pd

from validlens.instruments.scales import Categorical
from validlens.spec import Spec
from validlens.stats.estimate import Bools, Ints
from validlens.tables.cells import to_number
from validlens.tables.items import Cells, ItemTable, breakdown_columns
from validlens.tables.pairs import system_column_of
from validlens.tables.part_cells import FOLDER, PART
from validlens.validity.core.answers import Scores
from validlens.validity.core.evidence import Evidence

NO_ANSWER = "no answer"


class Relabelled(Spec):
    """One item's answer in each of two runs."""

    item: str
    before: str
    after: str


class GroupChange(Spec):
    """How many of a group's items in both runs changed their answer."""

    by: str
    group: str
    changed: int
    shared: int


class Relabelling(Spec):
    """How the instrument's answers differ between two runs, over the population items that both hold.

    Attributes:
        shared: The number of items with the same id and the same text in both.
        rewritten: The number with the same id and another text, which are left out.
        items: Those whose answer changed.
        groups: The same counts for each group of the later run.
    """

    shared: int
    rewritten: int
    items: tuple[Relabelled, ...]
    groups: tuple[GroupChange, ...]

    @property
    def moves(self) -> list[tuple[str, str, int]]:
        """Each change of answer as (before, after, count), the most common first."""
        return [
            (*move, count) for move, count in Counter((each.before, each.after) for each in self.items).most_common()
        ]


def columns_to_compare(items: ItemTable) -> list[str]:
    """Return the columns by which answers are compared: those of any breakdown, and the systems of pairs.

    A pair counts for both its systems. That suits a count of mistakes, and not an average or a draw.
    """
    return list(dict.fromkeys(filter(None, [system_column_of(items), *breakdown_columns(items)])))


def same_items(before: Evidence, after: Evidence) -> Bools:
    """Return which of the later run's items are in both populations, with the same id and the same texts."""
    earlier = before.items.positions(after.items.ids)
    shared = after.population & (earlier >= 0) & before.population[earlier]
    further = {name for name in before.items.frame.columns if name.startswith(PART) and name in after.items.frame}
    for column in {"@text", "@prompt", "@conversation", *further} - {FOLDER}:
        was, now = before.items.cells(column), after.items.cells(column)
        if was.any() and now.any():  # A run may have been told of a part that the other was not.
            shared &= was[earlier] == now
    for column in set(before.items.columns) & set(after.items.columns):
        shared &= ~_has_moved(before.items.cells(column), after.items.cells(column), earlier)
    return shared


def _has_moved(was: Cells, now: Cells, earlier: Ints) -> Bools:
    """Return which rows hold a text that another id had before, if each row has its own: the table was re-sorted."""
    index = pd.Index(was, dtype=object)
    if not (index.is_unique and all(cell and to_number(cell) is None for cell in was)):
        return np.zeros(len(now), dtype=bool)
    places = index.get_indexer(pd.Index(now, dtype=object))
    return np.asarray((places >= 0) & (places != earlier))


def rewritten(before: Evidence, after: Evidence) -> Bools:
    """Return which of the later run's items have the id of an item in the earlier population, and another text."""
    earlier = before.items.positions(after.items.ids)
    return np.asarray(after.population & (earlier >= 0) & before.population[earlier] & ~same_items(before, after))


def relabelling(before: Evidence, after: Evidence) -> Relabelling:
    """Return the changes in the answers of each run's own instrument."""
    items, shared = after.items, same_items(before, after)
    earlier = before.items.positions(items.ids)
    old, new = answer_names(before.scores())[earlier], answer_names(after.scores())
    changed = shared & (old != new)
    return Relabelling(
        shared=int(shared.sum()),
        rewritten=int(rewritten(before, after).sum()),
        items=tuple(Relabelled(item=items.ids[at], before=old[at], after=new[at]) for at in np.flatnonzero(changed)),
        groups=tuple(
            GroupChange(
                by=by, group=group, changed=int((changed & members).sum()), shared=int((shared & members).sum())
            )
            for by in columns_to_compare(items)
            for group, members in items.groups(by).items()
            if (shared & members).any()
        ),
    )


def answer_names(scores: Scores) -> Cells:
    """Return each item's answer in words."""
    label = scores.scale.label if isinstance(scores.scale, Categorical) else "{:.6g}".format
    codes, places = np.unique(scores.values, return_inverse=True)
    names = np.array([NO_ANSWER if np.isnan(code) else label(code) for code in codes.tolist()], dtype=object)
    return np.where(scores.tied & ~scores.known, "a tie", names[places])
