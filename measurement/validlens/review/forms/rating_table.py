"""Sets a rater's share as a plain table: a row for each item, and a blank column for each indicator."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from validlens.errors import InputError
from validlens.review.forms.rating import KEYED, Share
from validlens.tables.rating_sheet import rating_sheet
from validlens.tables.readers.table_file import read_table


def rating_table(share: Share) -> pd.DataFrame:
    """Return the table, with any keyed items marked in their ids."""
    ids = [f"key:{id_}" if topic == KEYED else id_ for topic, id_, _ in share.items]
    return rating_sheet(ids, share.items.values(), share.questions)


def is_blank_table(path: Path, indicators: Iterable[str]) -> bool:
    """Return whether a file is such a table, with no answer in it."""
    try:
        table = read_table(path)
    except InputError:
        return False
    noted = table.has("note") and any(table.cells("note"))
    return not noted and all(table.has(name) and not any(table.cells(name)) for name in indicators)
