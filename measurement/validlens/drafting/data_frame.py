"""A DataFrame given to `quick`, made to read as the file that it would be saved to."""

from typing import NamedTuple

import pandas as pd

from validlens.drafting.spreadsheet import Spreadsheet
from validlens.tables.cells import header_key
from validlens.tables.readers.records import column_name, read_frame
from validlens.tables.readers.summary_rows import without_summary_rows


class Frame(NamedTuple):
    """The rows that are items, and notes on those that are not."""

    rows: pd.DataFrame
    notes: tuple[str, ...]


def as_its_file(sheet: Spreadsheet) -> Frame:
    """Return a DataFrame without its rows of totals, and with its index named if the ids are to come from it."""
    frame = sheet.frame
    assert frame is not None
    if sheet.id == "index" and frame.index.nlevels == 1 and "index" not in frame.columns:
        frame = frame.rename_axis("index") if frame.index.name is None else frame.assign(index=frame.index)
    whole = read_frame(frame)
    kept = without_summary_rows(whole)
    if len(kept) < len(whole):
        frame = frame.iloc[kept.rows - 1]
    return Frame(frame, kept.notes)


def index_name(sheet: Spreadsheet) -> str | None:
    """Return the name of a DataFrame's index, unless it has none or is given some other meaning."""
    if sheet.frame is None or sheet.frame.index.name is None:
        return None
    name = column_name(sheet.frame.index.name)
    return None if header_key(name) in map(header_key, sheet.named_columns) else name
