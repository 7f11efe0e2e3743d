"""`Observations`: the table of answers that every instrument returns, with the reasons for missing ones."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from validlens.errors import InstrumentError

Form = Literal["choice", "probs", "set", "score"]
Reason = Literal["refused", "filtered", "unparseable", "too_long", "abstained", "error", "empty"]

OVERALL = "overall"
"""The indicator of an answer about a whole item, rather than about one of the declared indicators."""

KEY = ["instrument", "item", "indicator", "rater", "repeat", "form", "option"]
COLUMNS = [*KEY, "value", "missing", "note"]
_NUMBERS = {"repeat": np.int64, "value": np.float64}


class Observation(NamedTuple):
    """One row of the table. `Scale.record` makes the usual ones.

    Attributes:
        item: The item's id.
        indicator: A declared indicator, or `overall`.
        form: `choice` is one row with the chosen option and its code on the scale. `score` is one row with a number.
            `probs` is a row for each option with its probability, not rescaled, so that the sum is the mass on valid
            labels. `set` is a row with the value 1 for each option that the rater finds reasonable.
        value: None exactly when the answer is missing.
        option: The option's label; empty for a score or a missing answer.
        missing: Why there is no answer.
        rater: Who answered. Empty stands for the instrument itself.
        repeat: Counts from 0 when a rater is asked the same thing again.
        note: A raw reply, a rationale or an error. It may quote the item, so redacted reports omit it.
    """

    item: str
    indicator: str
    form: Form
    value: float | None = None
    option: str = ""
    missing: Reason | None = None
    rater: str = ""
    repeat: int = 0
    note: str = ""


@dataclass(frozen=True, eq=False)
class Observations:
    """Answers in long form.

    Attributes:
        frame: The columns of `Observation`, after `instrument`. `missing` is empty for an answer; where it is not,
            `value` is NaN. An item that a rater was never asked about has no row.
        raters: `instrument`, `rater`, `kind` (human, model or rule) and any attributes, as text.
        details: For each instrument, what became known only on running it, such as the model's revision.
    """

    frame: pd.DataFrame
    raters: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["instrument", "rater"], dtype=object))
    details: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        instrument: str,
        rows: Iterable[Observation] | Mapping[str, Any],
        *,
        raters: pd.DataFrame | None = None,
        details: Mapping[str, Any] | None = None,
    ) -> Self:
        """Build and check one instrument's table.

        Args:
            instrument: The instrument's name.
            rows: The observations, or their fields as columns, where a single value stands for a whole column.
            raters: A `rater` column and the raters' attributes.
            details: JSON values that a run should record.
        """
        if not isinstance(rows, Mapping):
            listed = list(rows)
            rows = {name: [row[i] for row in listed] for i, name in enumerate(Observation._fields)}
        given = {**Observation._field_defaults, **rows, "instrument": instrument}
        size = len(given["item"])
        columns = {name: np.empty(size, dtype=_NUMBERS.get(name, object)) for name in COLUMNS}
        for name, cells in columns.items():
            cells[:] = given[name]
        columns["missing"][pd.isna(columns["missing"])] = ""
        columns["rater"][columns["rater"] == ""] = instrument
        _check(instrument, columns)
        described = {"rater": pd.unique(columns["rater"])} if raters is None else _arrays(raters)
        described["instrument"] = np.full(len(described["rater"]), instrument, dtype=object)
        return cls(_frame(columns), _frame(described), {instrument: dict(details or {})})

    @classmethod
    def joined(cls, parts: Sequence["Observations"]) -> Self:
        """Return several tables as one."""
        raters = pd.concat([part.raters for part in parts], ignore_index=True).to_dict("list")
        described = {name: np.array(cells, dtype=object) for name, cells in raters.items()}
        first = ~_repeated([described["instrument"], described["rater"]])
        return cls(
            pd.concat([part.frame for part in parts], ignore_index=True),
            _frame(
                {str(name): np.where(pd.isna(cells), np.array(None), cells)[first] for name, cells in described.items()}
            ),
            {name: details for part in parts for name, details in part.details.items()},
        )

    def renamed(self, instrument: str) -> Self:
        """Return one instrument's table under another name."""
        names = pd.Series(instrument, index=self.frame.index, dtype=object)
        details = {instrument: next(iter(self.details.values()), {})}
        return replace(
            self,
            frame=self.frame.assign(instrument=names),
            raters=self.raters.assign(instrument=instrument),
            details=details,
        )

    def only(self, instrument: str) -> Self:
        """Return one instrument's part of the table."""
        return replace(
            self,
            frame=self.rows_of(instrument),
            raters=self.raters[self.raters["instrument"].to_numpy() == instrument],
            details={instrument: self.details.get(instrument, {})},
        )

    def rows_of(self, instrument: str) -> pd.DataFrame:
        """Return one instrument's rows of `frame`."""
        rows = np.flatnonzero(self.frame["instrument"].to_numpy() == instrument)
        together = len(rows) and rows[-1] - rows[0] == len(rows) - 1
        return self.frame.iloc[rows[0] : rows[-1] + 1] if together else self.frame.iloc[rows]


def _frame(columns: Mapping[str, NDArray[Any]]) -> pd.DataFrame:
    """Return the columns as they are. Left to itself, pandas would make text a string type with NaN for blanks."""
    index = pd.RangeIndex(len(next(iter(columns.values()))))
    series = {name: pd.Series(cells, index, cells.dtype, copy=False) for name, cells in columns.items()}
    return pd.DataFrame(series, index, copy=False)


def _arrays(frame: pd.DataFrame) -> dict[str, NDArray[Any]]:
    return {str(name): cells.to_numpy(dtype=object) for name, cells in frame.items()}


def _repeated(columns: Sequence[NDArray[Any]]) -> NDArray[np.bool_]:
    """Return which rows equal an earlier row."""
    key = np.zeros(len(columns[0]), dtype=np.intp)
    for cells in columns:
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        if len(distinct) == len(cells):
            return np.zeros(len(cells), dtype=bool)
        if len(distinct) > 1:
            key = pd.factorize(key * len(distinct) + codes)[0]
    # Codes are given in order of first appearance, so a new row's code passes all those before it.
    return np.asarray(np.diff(np.maximum.accumulate(key), prepend=-1) == 0)


def _outside(cells: NDArray[Any], allowed: Sequence[str]) -> NDArray[np.bool_]:
    codes, distinct = pd.factorize(cells)
    return np.array([*(cell not in allowed for cell in distinct), True])[codes]


def _check(instrument: str, columns: Mapping[str, NDArray[Any]]) -> None:
    def refuse_any(rows: NDArray[np.bool_], fault: str) -> None:
        if rows.any():
            item, indicator = (columns[name][np.argmax(rows)] for name in ("item", "indicator"))
            raise InstrumentError(f"{instrument!r} gave {fault}, for item {item!r} and {indicator!r}.")

    answered, value = columns["missing"] == "", columns["value"]
    refuse_any(_outside(columns["form"], get_args(Form)), "an unknown form")
    refuse_any(_outside(columns["missing"], ["", *get_args(Reason)]), "an unknown reason for a missing answer")
    refuse_any(answered & ~np.isfinite(value), "no finite value and no reason for that")
    refuse_any(~answered & ~np.isnan(value), "both a value and a reason why there is none")
    refuse_any(_repeated([columns[name] for name in KEY[1:]]), "the same answer twice")
