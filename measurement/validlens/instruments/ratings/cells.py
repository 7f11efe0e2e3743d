"""Reading the cells of a table of ratings as answers on a scale, or as reasons why there are none."""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validlens.errors import InputError, listing, suggest
from validlens.instruments.judge.declared import ReplyParser, answer_in
from validlens.instruments.ratings.yes_or_no import yes_or_no_words
from validlens.instruments.scales import Binary, Categorical, Scale
from validlens.tables.cells import (
    YES_OR_NO,
    Cells,
    fold,
    fold_name,
    is_ambiguous_number,
    repeated,
    to_number,
    to_number_within,
)
from validlens.tables.observations import Reason
from validlens.tables.table import Table

_SET_SEPARATOR = "|"


@dataclass(frozen=True)
class Block:
    """Some rows of one column, which hold answers to one indicator."""

    column: str
    rows: NDArray[np.intp]
    indicator: str
    scale: Scale
    rater: str | None = None
    is_set: bool = False


@dataclass(frozen=True, kw_only=True)
class CellReader:
    """Reads blocks of answers. Its fields are those of `Ratings`."""

    labels: Mapping[str, str]
    blank: str
    off_scale: str
    missing: str | None
    note: str | None
    parser: ReplyParser | None = None

    def answers(self, table: Table, block: Block, notes: list[str]) -> dict[str, Any]:
        """Return the block's observations as columns, with the table's row behind each."""
        codes, cells = pd.factorize(table.cells(block.column)[block.rows])
        said = [answer_in(cell, self.parser) for cell in cells]
        labels = self._translation(block.scale)
        if isinstance(block.scale, Binary) and not labels:
            labels, direction = yes_or_no_words(filter(None, said), may_fail=self.off_scale == "missing")
            notes += direction
        scale, form = block.scale, "set" if block.is_set else block.scale.form
        # What each distinct cell stands for: (option, value, missing, note), several times over for a set.
        readings: list[list[tuple[str, float, str, str]]] = []
        for cell, label in zip(cells, said, strict=True):
            parts = label.split(_SET_SEPARATOR) if block.is_set else [label]
            parsed = [code_of(part, scale, labels) for part in parts]
            found = sorted({code for code in parsed if code is not None})
            options = [scale.label(code) if isinstance(scale, Categorical) else "" for code in found]
            answer = [
                (option, 1.0 if block.is_set else code, "", "") for option, code in zip(options, found, strict=True)
            ]
            readings.append([("", np.nan, "unparseable", cell)] if None in parsed else answer)
        off_scale = np.array([*(reading[0][2] != "" for reading in readings), False])[codes]
        if off_scale.any():
            notes.append(self._off_scale(table, block, block.rows[off_scale]))
        reasons, known = pd.factorize(self._reasons(table, block)[block.rows])
        codes = np.where(reasons < 0, codes, len(readings) + reasons)
        readings += [[("", np.nan, reason, "")] for reason in known]
        readings.append([("", np.nan, "abstained", "")] if self.blank == "missing" and not block.is_set else [])
        sizes = np.array([len(reading) for reading in readings])
        flat = np.array([entry for reading in readings for entry in reading], dtype=object).reshape(-1, 4)
        counts = sizes[codes]
        within = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        option, value, missing, note = flat[np.repeat((sizes.cumsum() - sizes)[codes], counts) + within].T
        rows = np.repeat(block.rows, counts)
        if self.note:
            given = table.cells(self.note)[rows]
            note = np.where(pd.isna(given) | (note != ""), note, given)
        forms = repeated(form, len(option))
        answers = {"option": option, "value": value.astype(float), "missing": missing, "note": note, "form": forms}
        return answers | {"row": rows}

    def _translation(self, scale: Scale) -> dict[str, str]:
        labels = {fold(theirs): ours for theirs, ours in self.labels.items()}
        if not isinstance(scale, Binary):
            return labels
        # Where 4 and 5 mean yes, 1 does not: a declared label switches off the built-in ones of its sort.
        switched_off: list[str] = []
        if any(to_number(label) is not None for label in labels):
            switched_off += ["0", "1"]
        if any(label in YES_OR_NO for label in labels):
            switched_off += YES_OR_NO
        return dict.fromkeys(switched_off, "") | labels

    def _off_scale(self, table: Table, block: Block, rows: Any) -> str:
        """Refuse labels outside the scale, or return the note that says they are missing."""
        cells = table.cells(block.column)[rows]
        allowed = f"one of the labels {listing(self.labels, most=12)}" if self.labels else str(block.scale)
        if self.off_scale == "error":
            raise InputError(
                f"{table.where(int(rows[0]), block.column)}: {cells[0][:60]!r} is not {allowed}. "
                f"{_likely_fix(cells[0], block.scale)}"
            )
        missing = (
            f"{len(rows):,} of the answers in column {block.column!r} are not {allowed}, and count as missing: "
            f"{listing(cell[:40] for cell in dict.fromkeys(cells))}."
        )
        if to_number(cells[0]) is None or isinstance(block.scale, Binary):
            return f"{missing} The first is at {table.where(int(rows[0]))}."
        return (
            f"{table.where(int(rows[0]), block.column)}: {cells[0][:40]} looks like a failure code or a slip. "
            f"{missing} To keep them, declare a scale that holds them (in `quick`, with --options)."
        )

    def _reasons(self, table: Table, block: Block) -> Cells:
        """Return why each row's answer is missing, or None where the table gives no reason."""
        if self.missing is None or block.is_set:
            return np.full(len(table), None, dtype=object)
        codes, cells = pd.factorize(table.cells(self.missing))
        reasons = np.array([*map(fold, cells), None], dtype=object)[codes]
        unknown = np.flatnonzero(~pd.Series(reasons, dtype=object).isin([*get_args(Reason), None]))
        if len(unknown):
            row = unknown[0]
            raise InputError(
                f"{table.where(row, self.missing)}: {reasons[row][:60]!r} is no reason for a missing answer. "
                f"{suggest(reasons[row], get_args(Reason))}"
            )
        both = np.flatnonzero(pd.notna(reasons) & pd.notna(table.cells(block.column)))
        if len(both):
            raise InputError(f"{table.where(both[0])} has both an answer and a reason why there is none. Delete one.")
        return reasons


def code_of(cell: str, scale: Scale, labels: Mapping[str, str] = {}) -> float | None:
    """Return the code of the answer in a cell, or None. `labels` translates folded labels first.

    A label may have a closing full stop. A numbered step may be spelled `4E+00` or, if they end at 1 or 100, `50%`.
    """
    code = scale.parse(labels.get(fold(cell), cell))
    if code is not None or not isinstance(scale, Categorical):
        return code
    number = None if scale.level == "nominal" else to_number_within(cell, scale.limits)
    if number is not None and "%" in fold(cell) and scale.limits[1] not in (1, 100):
        return None
    plain = fold_name(cell) if number is None else f"{number:.12g}"
    return scale.parse(labels.get(plain, plain))


def _likely_fix(cell: str, scale: Scale) -> str:
    options = {fold(option): option for option in scale.options} if isinstance(scale, Categorical) else {}
    if fold(cell) in {"na", "n/a", "#n/a", "nan", "none", "null", "-", "?"}:
        return "Leave the cell blank if the item was not rated."
    if not options and is_ambiguous_number(cell.strip()):
        return "Its comma could mark decimals or thousands: write the number without one."
    if scale.parse(cell) is None and (close := get_close_matches(fold(cell), options, n=1)):
        return f"Did you mean {options[close[0]]!r}?"
    return "Mend the cell, or declare which answer that label stands for."
