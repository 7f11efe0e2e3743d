"""`FromColumns`: an instrument whose answers are columns that the items already have."""

from collections.abc import Iterator
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from typing_extensions import override

from validlens.errors import InputError, listing, suggest
from validlens.instruments.base import Instrument, Provenance
from validlens.instruments.operationalization import Operationalization
from validlens.instruments.ratings.yes_or_no import yes_or_no_words
from validlens.instruments.runtime import Runtime
from validlens.instruments.scales import Binary, Scale
from validlens.spec import Text
from validlens.tables.cells import fold
from validlens.tables.items import ItemTable
from validlens.tables.observations import Observation, Observations


class FromColumns(Instrument):
    """Reads each indicator from a column of the items. The operationalization says how they combine.

    Attributes:
        columns: For each indicator, the column that holds it. A blank cell is a missing answer.
        at_least: For a yes-or-no indicator held as a number, the lowest value that is a yes.
        at_most: The highest value that is a yes.
        kind: Who or what filled in the columns.

    Example:
        A chat counts as slow if its column `turns` holds 8 or more:

        >>> import validlens as vl
        >>> target = vl.FromColumns(
        ...     name="target", columns={"escalated": "handed_over", "slow": "turns"}, at_least={"slow": 8}
        ... )
        >>> target.provenance().kind
        'rule'
    """

    columns: dict[Text, Text] = Field(min_length=1)
    at_least: dict[Text, float] = Field(default_factory=dict)
    at_most: dict[Text, float] = Field(default_factory=dict)
    kind: Literal["human", "model", "rule"] = "rule"

    @model_validator(mode="after")
    def _thresholds_have_columns(self) -> Self:
        for name in (*self.at_least, *self.at_most):
            if name not in self.columns:
                raise ValueError(f"{name!r} has a threshold and no column. {suggest(name, self.columns)}")
        for name, low in self.at_least.items():
            if low > self.at_most.get(name, low):
                raise ValueError(f"No value of {name!r} can be a yes: its at_least is above its at_most.")
        return self

    @override
    def provenance(self) -> Provenance:
        return Provenance(kind=self.kind, method="a rule applied to records that already existed")

    @override
    def observe(self, items: ItemTable, plan: Operationalization, runtime: Runtime) -> Observations:
        scales = self.scales(plan)
        if scales.keys() != self.columns.keys():
            raise InputError(
                f"{self.name!r} has columns for {listing(self.columns)}, but must answer {listing(scales)}. "
                "Give each indicator one column."
            )
        notes: list[str] = []
        rows = [row for indicator, scale in scales.items() for row in self._rows(items, indicator, scale, notes)]
        return Observations.of(self.name, rows, details={"notes": notes} if notes else None)

    def _rows(self, items: ItemTable, indicator: str, scale: Scale, notes: list[str]) -> Iterator[Observation]:
        column = self.columns[indicator]
        answers = items.cells(column)
        if indicator in self.at_least or indicator in self.at_most:
            if not isinstance(scale, Binary):
                raise InputError(
                    f"A threshold gives yes or no, and {indicator!r} takes {scale}. Remove one of the two."
                )
            values = items.numbers(column)
            inside = (values >= self.at_least.get(indicator, -np.inf)) & (values <= self.at_most.get(indicator, np.inf))
            answers = np.where(np.isnan(values), np.array(None), np.where(inside, "yes", "no"))
        elif isinstance(scale, Binary):
            words, direction = yes_or_no_words(filter(None, dict.fromkeys(answers)), may_fail=False)
            answers = np.array([answer and words.get(fold(answer), answer) for answer in answers], dtype=object)
            notes += direction
        for item, answer in zip(items.ids, answers, strict=True):
            if answer is None:
                yield Observation(item, indicator, scale.form, missing="empty")
            elif (row := scale.record(answer, item=item, indicator=indicator)).missing:
                raise InputError(
                    f"Item {item!r}, column {column!r}: {answer[:60]!r} is not {scale}. Mend the cell, or if the "
                    "column holds numbers give it a threshold with at_least= or at_most=."
                )
            else:
                yield row


def count_thresholds(declared: dict[str, Any]) -> int:
    """Return how many thresholds an instrument has, given its saved declaration. Only `FromColumns` has any."""
    return len(declared.get("at_least") or ()) + len(declared.get("at_most") or ())
