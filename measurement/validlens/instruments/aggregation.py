"""Functions that combine values: over indicators, repeats, raters or the population."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat
from typing_extensions import override

from validlens.instruments.scales import Binary, Categorical, Interval, Nominal, Ratio, Scale, bounds_of
from validlens.spec import Kind, Text
from validlens.stats.estimate import Bools, Floats

Describe = Callable[[str], NDArray[Any]]
"""Gives a named attribute of the things combined, one entry a column of values."""


class Aggregation(Kind):
    """Combines several values into one. Subclass it and write `combine` to add your own."""

    @abstractmethod
    def combine(self, values: Floats, scale: Scale, describe: Describe) -> Floats:
        """Return one value for each row, or NaN where the known values do not settle it.

        Args:
            values: Codes, shaped (rows, things combined). NaN is a missing answer, which must not count as any value.
                Over the population there is one row, of the items that have a value.
            scale: The scale of the codes.
            describe: Over indicators, `describe("indicator")` gives their names. Over the population,
                `describe(column)` gives the items' cells in that column, as numbers if all of them are.
        """

    def result_scale(self, scale: Scale) -> Scale:
        """Return the scale of the result, given that of the values."""
        return Interval()

    def __str__(self) -> str:
        return f"the result of {type(self).__name__}"


class _Selection(Aggregation):
    """An aggregation whose result is one of its values, or lies midway between those that tie."""

    def result_scale(self, scale: Scale) -> Scale:
        return scale


class Max(_Selection):
    """The highest value. For yes and no: yes if any is yes, no if all are no, and otherwise unknown."""

    @override
    def combine(self, values: Floats, scale: Scale, describe: Describe) -> Floats:
        return _settled(lambda filled: filled.max(axis=1), values, scale)

    def __str__(self) -> str:
        return "the highest answer"


class Min(_Selection):
    """The lowest value. For yes and no: no if any is no, yes if all are yes, and otherwise unknown."""

    @override
    def combine(self, values: Floats, scale: Scale, describe: Describe) -> Floats:
        return _settled(lambda filled: filled.min(axis=1), values, scale)

    def __str__(self) -> str:
        return "the lowest answer"


class Median(_Selection):
    """The middle value, or midway between the two middle values."""

    @override
    def combine(self, values: Floats, scale: Scale, describe: Describe) -> Floats:
        with np.errstate(invalid="ignore"):  # Unknown values may lie at both open ends.
            return _settled(lambda filled: _middle_two(filled).mean(axis=1), values, scale)

    def __str__(self) -> str:
        return "the middle answer"


class Majority(_Selection):
    """The most common value. Unknown if the missing answers could have changed it.

    A tie is midway between the tied values, so one of yes and no is a half. Nominal answers have no midway: a tie
    has no value, and is shared equally among the tied options wherever they are counted.
    """

    @override
    def combine(self, values: Floats, scale: Scale, describe: Describe) -> Floats:
        if values.shape[1] == 1 or np.isnan(values).all():
            return values[:, 0]
        options, leaders = _leaders(values, scale)
        count = leaders.sum(axis=1)
        settled = count == 1 if isinstance(scale, Nominal) else count > 0
        return np.where(settled, leaders @ options / np.maximum(count, 1), np.nan)

    def __str__(self) -> str:
        return "the most common answer"


class Mean(Aggregation):
    """The average. For yes and no, the share of yes. Unknown if any value is."""

    @override
    def combine(self, values: Floats, scale: Scale, describe: Describe) -> Floats:
        values = np.sort(values, axis=1)  # Equal averages must be equal numbers, whoever gave which answer.
        return np.clip(_as_decimal(values.mean(axis=1), values), values[:, 0], values[:, -1])

    @override
    def result_scale(self, scale: Scale) -> Scale:
        return scale if isinstance(scale, Ratio) else Interval(low=scale.limits[0], high=scale.limits[1])

    def __str__(self) -> str:
        return "the average"


class Sum(Aggregation):
    """The total. Unknown if any value is."""

    @override
    def combine(self, values: Floats, scale: Scale, describe: Describe) -> Floats:
        return _as_decimal(np.sort(values, axis=1).sum(axis=1), values)

    @override
    def result_scale(self, scale: Scale) -> Scale:
        return Ratio() if isinstance(scale, Binary | Ratio) else Interval()

    def __str__(self) -> str:
        return "the total"


class WeightedSum(Aggregation):
    """The total of the indicators, each times its weight.

    Attributes:
        weights: A weight for every indicator.
        threshold: If given, the result is yes when the total reaches it, and no otherwise.
    """

    weights: dict[Text, PositiveFloat] = Field(min_length=1)
    threshold: float | None = None

    @override
    def combine(self, values: Floats, scale: Scale, describe: Describe) -> Floats:
        weights = np.array([self.weights[name] for name in describe("indicator")])
        if (threshold := self.threshold) is None:
            return np.asarray(values @ weights)
        return _settled(lambda filled: (np.round(filled @ weights, 9) >= threshold).astype(float), values, scale)

    @override
    def result_scale(self, scale: Scale) -> Scale:
        return Interval() if self.threshold is None else Binary()

    def __str__(self) -> str:
        return (
            "the weighted total" if self.threshold is None else f"whether the weighted total reaches {self.threshold:g}"
        )


def consensus(scale: Scale) -> Aggregation:
    """Return the usual way to combine several answers to one question on a scale."""
    usual: dict[str, Aggregation] = {"binary": Majority(), "nominal": Majority(), "ordinal": Median()}
    return usual.get(scale.level, Mean())


def tied_options(aggregation: Aggregation, values: Floats, scale: Categorical) -> Floats:
    """Return each row's share in each option if its result is a tie, and zeros if it is not."""
    if isinstance(aggregation, Majority):
        _, leaders = _leaders(values, scale)
        count = leaders.sum(axis=1, keepdims=True)
        return np.where(count > 1, leaders / np.maximum(count, 1), 0.0)
    if isinstance(aggregation, Median):
        lowest, highest = (_middle_two(np.nan_to_num(values, nan=end)) for end in scale.limits)
        tied = (lowest == highest).all(axis=1) & (lowest[:, 0] != lowest[:, 1])
        return np.where(tied[:, None], scale.shares(lowest).mean(axis=1), 0.0)
    return np.zeros((len(values), len(scale.options)))


def named(attribute: str, names: Sequence[str]) -> Describe:
    """Return a description of things that have only a name."""
    return {attribute: np.array(names, dtype=object)}.__getitem__


def _middle_two(values: Floats) -> Floats:
    count = values.shape[1]
    return np.sort(values, axis=1)[:, [(count - 1) // 2, count // 2]]


def _leaders(values: Floats, scale: Scale) -> tuple[Floats, Bools]:
    """Return the values voted for, and which have the most votes in each row: none if an unknown vote could decide."""
    unknown = np.isnan(values)
    if isinstance(scale, Categorical):
        options, votes = scale.codes, np.nansum(scale.shares(values), axis=1)
    else:
        options = np.unique(values[~unknown])
        votes = np.stack([(values == option).sum(axis=1) for option in options], axis=1)
    ranked, lacking = np.sort(np.pad(votes, ((0, 0), (1, 0))), axis=1), unknown.sum(axis=1)
    settled = (lacking == 0) | (ranked[:, -1] > ranked[:, -2] + lacking)
    return options, (votes == ranked[:, -1:]) & settled[:, None]


def _as_decimal(results: Floats, values: Floats) -> Floats:
    """Return each row's result, or the short decimal that it misses only by floating-point error."""
    size = np.maximum(np.abs(values).max(axis=1), np.abs(results))
    unit = 10.0 ** np.clip(10 - np.floor(np.log10(np.where(size > 0, size, 1))), 0, 22)
    decimal = np.round(results * unit) / unit
    return np.where(np.abs(decimal - results) <= 1e-14 * size, decimal, results)


def _settled(rising: Callable[[Floats], Floats], values: Floats, scale: Scale) -> Floats:
    """Apply a function that rises with each value, keeping only the results that no missing value could change."""
    unknown = np.isnan(values)
    if not unknown.any():
        return rising(values)
    low, high = bounds_of(scale)
    least, most = rising(np.where(unknown, low, values)), rising(np.where(unknown, high, values))
    return np.where(least == most, least, np.nan)
