"""Keeps a table's ratings from being attached to other items than those that it shows."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from validlens.errors import InputError
from validlens.instruments.sample import Sample, contents_digest
from validlens.stats.estimate import Ints
from validlens.tables.cells import Cells
from validlens.tables.items import ItemTable
from validlens.tables.rating_sheet import part_columns, shown_by_any, shows
from validlens.tables.table import Table, header_key


def check_rated_items(
    table: Table, ids: Cells, items: ItemTable, declared: Iterable[str | None], sample: Sample | None, path: Path | None
) -> list[str]:
    """Refuse a table that shows other content than the items have, and return a note wherever that is in doubt.

    A column with a part's name may hold something else, such as a rater's comment. So it takes more than a differing
    cell to refuse: the column holds other items' parts, or the items are not as they were drawn.

    Args:
        table: The ratings.
        ids: Each row's item.
        items: The items as they are now.
        declared: The columns that are known to hold no part of an item.
        sample: How the rated items were drawn.
        path: The table's file.
    """
    has_changed = _has_changed(sample, items)
    is_drawn_sheet = bool(
        sample and sample.folder and path and path.with_suffix("") == sample.folder / str(sample.part)
    )
    notes = []
    for part, column in part_columns(table, items, declared).items():
        cells = table.cells(column)
        rows = _differing(cells, items, items.positions(ids), part, column)
        if not len(rows):
            continue
        said = (
            f"{table.where(int(rows[0]), column)} is not what item {ids[rows[0]]!r} has, and {len(rows):,} of "
            f"{len(cells):,} rows differ in this way."
        )
        filled = set(filter(None, cells))
        known = shown_by_any(filled, items, part)
        holds_parts = len(known) > len(filled) / 2
        is_misplaced = holds_parts and not known.isdisjoint(cells[rows])
        # A rater may have typed over a cell or two of a sheet.
        is_outdated = is_drawn_sheet and len(rows) > len(cells) / 10 if has_changed is None else has_changed
        if is_misplaced or is_outdated:
            raise InputError(
                f"{said} Have the items been sorted or made again since they were rated, or was one column sorted "
                "without the others? Restore them, or delete those rows. If the ratings hold all the same, rename "
                "the column."
            )
        if holds_parts or has_changed is None:
            notes.append(
                f"{said} The ratings were used, but are of other items if those have changed since they were rated. "
                "If the column holds something else, rename it."
            )
    if has_changed:
        notes.append(
            f"The items that {table.name} rates have changed since they were drawn. Its ratings were used, and "
            "hold only if the raters saw the items as they are now."
        )
    return notes


def _has_changed(sample: Sample | None, items: ItemTable) -> bool | None:
    """Return whether a sample's items show anything else than when they were drawn, or None if there is no record."""
    if sample is None or sample.origin is None or sample.origin.contents is None:
        return None
    return contents_digest(items, sample.probabilities or ()) != sample.origin.contents


def _differing(cells: Cells, items: ItemTable, positions: Ints, part: str, column: str) -> Ints:
    """Return the rows that show neither their item's part, nor its own column of the same name."""
    unsure = pd.notna(cells)
    for own in items.frame.columns:  # Whole columns are compared first, which is quick and settles most rows.
        if own == f"@{part}" or header_key(own) == header_key(column):
            unsure &= cells != items.frame[own].to_numpy()[positions]
    rows = np.flatnonzero(unsure)
    their_items = items.select(positions[rows])
    return rows[[not shows(cell, item, part) for cell, item in zip(cells[rows], their_items, strict=True)]]
