"""Notices a table with a row for each item and rater, where a row for each item was expected."""

import pandas as pd

from validlens.drafting.spreadsheet import Spreadsheet
from validlens.errors import InputError, option
from validlens.tables.table import Table, header_key

_ITEM_WORDS = {"id", "item", "key", "uid", "uuid"}
_RATER_WORDS = {"rater", "annotator", "labeler", "labeller", "reviewer", "worker", "coder", "grader", "evaluator"}
_MOST_RATERS = 20


def refuse_long_form(table: Table, sheet: Spreadsheet) -> None:
    """Refuse a table whose rows repeat an item once for each rater, since every repeat would count as an item."""
    named = {table.column(name) for name in sheet.named_columns}
    answers = {table.column(name) for name in sheet.humans}
    if len(answers) > 1:
        return
    judge = table.column(sheet.judge) if sheet.judge else None
    cluster = table.column(sheet.cluster) if sheet.cluster else None
    others = [str(name) for name in table.frame if name not in named]
    keys = [name for name in others if _words(name) & _ITEM_WORDS and not _words(name) & _RATER_WORDS]
    for key in [sheet.id] if sheet.id else keys or filter(None, [sheet.text]):
        items = pd.Series(pd.factorize(table.cells(key))[0])
        if (items < 0).any() or items.is_unique or _is_constant(items, table, cluster):
            continue
        if not all(_is_constant(items, table, name) for name in named - answers - {judge}):
            continue  # The rows of one key differ in their text, system or group, so they are different items.
        is_copied = judge is None or _is_constant(items, table, judge)
        # In any language: the judge's answer is copied down each item's rows, far more often than chance would have it.
        copies = pd.Series(table.cells(judge or key))[items.duplicated()].value_counts()
        is_plain = is_copied and bool(answers) and len(copies) > 1 and copies.iloc[1:].sum() >= 5
        for rater in sorted(others, key=lambda name: not _words(name) & _RATER_WORDS):
            raters = pd.Series(table.cells(rater))
            is_named = bool(_words(rater) & _RATER_WORDS) and (is_copied or not answers)
            if not (is_named or (is_plain and raters.nunique() <= _MOST_RATERS)) or raters.isna().any():
                continue
            if not raters.is_unique and not pd.concat([items, raters], axis=1).duplicated().any():
                raise InputError(
                    f"{table.name} seems to be in long form: its {len(table):,} rows are {items.nunique():,} items "
                    f"(column {key!r}), with a row for each rater (column {rater!r}). Give it a row for each item "
                    "and a column for each rater, or read it with vl.Ratings in a study. If each row is an item of "
                    f"its own, give {option('cluster', key)} and no {option('id')}."
                )


def _words(column: str) -> set[str]:
    return set(header_key(column).removesuffix("id").split()) | set(header_key(column).split())


def _is_constant(items: "pd.Series[int]", table: Table, column: str | None) -> bool:
    """Return whether a column has one value in all the rows of each item."""
    if column is None:
        return False
    return bool(pd.Series(pd.factorize(table.cells(column))[0]).groupby(items).nunique().max() == 1)
