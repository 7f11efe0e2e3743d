"""Items that are pairs of replies: their two orders, and the systems on their two sides."""

import hashlib

from validlens.tables.items import Item, ItemTable, Mask
from validlens.tables.part_cells import PAIR_SYSTEMS, REPLY_A, REPLY_B, sides_of


def is_paired(items: ItemTable) -> bool:
    """Return whether the items are pairs."""
    return REPLY_A in items.frame


def system_column_of(items: ItemTable) -> str | None:
    """Return the column whose groups are the systems, whether each item has one system or two."""
    return PAIR_SYSTEMS if PAIR_SYSTEMS in items.frame else items.system_column


def system_and_group_columns(items: ItemTable, *more: str | None) -> list[str]:
    """Return the column of `system_column_of`, the groups' columns and then any `more`, each once."""
    return list(dict.fromkeys(filter(None, [system_column_of(items), *items.group_columns, *more])))


def wrote_b(items: ItemTable, system: str) -> Mask:
    """Return the pairs in which a system wrote reply B."""
    return sides_of(items.cells(PAIR_SYSTEMS))[1] == system  # type: ignore[no-any-return]


def swapped(item: Item) -> Item:
    """Return a pair with its replies in the other order."""
    return item._replace(columns={**item.columns, REPLY_A: item.columns[REPLY_B], REPLY_B: item.columns[REPLY_A]})


def is_swapped_for_raters(id_: str) -> bool:
    """Return whether raters are shown a pair's reply B first.

    The id alone seeds the toss, so a form can be read back without the run that made it. Forms that are out with
    raters depend on this, so it must never change.
    """
    return hashlib.sha256(f"side/{id_}".encode()).digest()[0] >= 128


def as_raters_see(item: Item) -> Item:
    """Return a pair in the order in which raters are shown it. Any other item is returned as it is."""
    return swapped(item) if REPLY_A in item.columns and is_swapped_for_raters(item.id) else item
