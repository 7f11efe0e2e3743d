"""The scales on which indicators take their values."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field, model_validator
from typing_extensions import override

from validlens.errors import suggest
from validlens.spec import Kind, Text
from validlens.stats.estimate import Floats, Ints
from validlens.tables.cells import YES_OR_NO, fold, to_number, to_number_within
from validlens.tables.observations import Form, Observation

Level = Literal["binary", "nominal", "ordinal", "interval", "ratio"]


class Scale(Kind):
    """A level of measurement, and the answers that it allows. Every answer has a numeric code."""

    level: ClassVar[Level]
    form: ClassVar[Form]

    @property
    @abstractmethod
    def limits(self) -> tuple[float | None, float | None]:
        """The lowest and the highest code, where the scale has one."""

    @abstractmethod
    def parse(self, answer: object) -> float | None:
        """Return an answer's code, or None if the answer is not on the scale."""

    @abstractmethod
    def label(self, code: float) -> str:
        """Return the answer that a code stands for."""

    @abstractmethod
    def __str__(self) -> str:
        """Return the allowed answers, as a phrase."""

    def record(self, answer: object, *, item: str, indicator: str, **fields: Any) -> Observation:
        """Return an answer as an observation; one that is not on the scale is missing, as `unparseable`."""
        form, code = self.form, self.parse(answer)
        if code is None:
            return Observation(item, indicator, form, missing="unparseable", **{"note": str(answer), **fields})
        return Observation(item, indicator, form, code, self.label(code) if form == "choice" else "", **fields)


class Categorical(Scale):
    """A scale with a fixed list of options.

    Attributes:
        options: The labels, from low to high where they have an order.
        anchors: What some or all of the options mean, for the guidelines.
    """

    model_config = ConfigDict(coerce_numbers_to_str=True)

    form = "choice"
    options: tuple[Text, ...] = Field(min_length=2)
    anchors: dict[Text, Text] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _options_are_distinct(self) -> Self:
        if len({fold(option) for option in self.options}) < len(self.options):
            raise ValueError(f"Two of the options {self.options} read alike. Give each a label of its own.")
        for option in self.anchors:
            if option not in self.options:
                raise ValueError(f"The anchor {option!r} is not an option. {suggest(option, self.options)}")
        return self

    @property
    def codes(self) -> Floats:
        """The code of each option, rising."""
        return np.arange(len(self.options), dtype=float)

    @property
    @override
    def limits(self) -> tuple[float, float]:
        return float(self.codes[0]), float(self.codes[-1])

    def positions(self, codes: Floats) -> Ints:
        """Return the position among the options, from 0, of each code."""
        return np.searchsorted(self.codes, codes)

    def shares(self, codes: Floats) -> Floats:
        """Return each code's share in each option, along a new last axis. One between two options is split."""
        return np.stack([np.interp(codes, self.codes, one) for one in np.eye(len(self.options))], axis=-1)

    @override
    def parse(self, answer: object) -> float | None:
        return self._spellings().get(fold(str(answer)))

    @override
    def label(self, code: float) -> str:
        place = int(np.searchsorted(self.codes, code))
        if self.codes[place] == code:
            return self.options[place]
        return f"between {self.options[place - 1]} and {self.options[place]}" if self.level == "ordinal" else "a tie"

    def __str__(self) -> str:
        return f"{', '.join(self.options[:-1])} or {self.options[-1]}"

    def _spellings(self) -> Mapping[str, float]:
        return dict(zip(map(fold, self.options), self.codes.tolist(), strict=True))


class Binary(Categorical):
    """No or yes, coded 0 and 1. True and false, and 1 and 0, are understood too.

    Example:
        >>> import validlens as vl
        >>> [vl.Binary().parse(answer) for answer in ("Yes", False, "maybe")]
        [1.0, 0.0, None]
    """

    level = "binary"
    options: tuple[Literal["no"], Literal["yes"]] = ("no", "yes")

    def __str__(self) -> str:
        return "yes or no"

    def _spellings(self) -> Mapping[str, float]:
        return YES_OR_NO | {"0": 0.0, "1": 1.0}


class Nominal(Categorical):
    """Options without an order, coded from 0 in the order given.

    Example:
        >>> import validlens as vl
        >>> vl.Nominal(options=["billing", "delivery", "other"]).parse("Delivery")
        1.0
    """

    level = "nominal"


class Ordinal(Categorical):
    """Options in order. Labels that are rising numbers are their own codes; others are coded from 1.

    Example:
        >>> import validlens as vl
        >>> vl.Ordinal(options=["mild", "strong", "severe"]).parse("severe")
        3.0
        >>> vl.Ordinal(options=[0, 5, 10]).parse(10)
        10.0
    """

    level = "ordinal"

    @property
    def codes(self) -> Floats:
        """The code of each option: its own number if the labels are rising numbers, and otherwise 1, 2, 3 and so on."""
        numbers = np.array([to_number(option) for option in self.options], dtype=float)
        return numbers if (np.diff(numbers) > 0).all() else np.arange(1.0, len(self.options) + 1)


class Preference(Ordinal):
    """Which reply of a pair wins: B, a tie or A, coded 0, ½ and 1. The average is A's win rate.

    1 and 2, and model_a and model_b, are understood too.

    Example:
        >>> import validlens as vl
        >>> [vl.Preference().parse(answer) for answer in ("A", "model_b", "tie", 1, 0)]
        [1.0, 0.0, 0.5, 1.0, None]
    """

    options: tuple[Literal["B"], Literal["tie"], Literal["A"]] = ("B", "tie", "A")

    @property
    @override
    def codes(self) -> Floats:
        return np.array([0, 0.5, 1])

    @staticmethod
    def mirrored(option: str) -> str:
        """Return the option that says the same when the two replies have changed places."""
        return {"A": "B", "B": "A"}.get(option, option)

    def __str__(self) -> str:
        return "A, B or tie"

    def _spellings(self) -> Mapping[str, float]:
        ties = dict.fromkeys(["tie", "tie (bothbad)"], 0.5)
        return dict.fromkeys(["a", "1", "model_a"], 1.0) | dict.fromkeys(["b", "2", "model_b"], 0.0) | ties


class Numeric(Scale):
    """A scale of numbers.

    Attributes:
        low: The lowest allowed value, if there is one.
        high: The highest.
    """

    form = "score"
    low: float | None = None
    high: float | None = None

    @model_validator(mode="after")
    def _limits_are_in_order(self) -> Self:
        if self.low is not None and self.high is not None and self.low >= self.high:
            raise ValueError(f"low ({self.low:g}) must be below high ({self.high:g}).")
        return self

    @property
    @override
    def limits(self) -> tuple[float | None, float | None]:
        return self.low, self.high

    @override
    def parse(self, answer: object) -> float | None:
        if isinstance(answer, int | float | np.number | np.bool_):
            number: float | None = float(answer)
        else:
            number = to_number_within(str(answer), self.limits)
        if number is None or not math.isfinite(number):
            return None
        inside = (self.low is None or number >= self.low) and (self.high is None or number <= self.high)
        return number if inside else None

    @override
    def label(self, code: float) -> str:
        return f"{code:.4g}" if abs(code) < 1000 else f"{code:,.0f}"

    def __str__(self) -> str:
        if self.low is None:
            return "a number" if self.high is None else f"a number up to {self.high:g}"
        if self.high is None:
            return f"a number from {self.low:g} up"
        return f"a number from {self.low:g} to {self.high:g}"


class Interval(Numeric):
    """Numbers whose differences mean something, and whose zero is arbitrary.

    Example:
        >>> import validlens as vl
        >>> sentiment = vl.Interval(low=-1, high=1)
        >>> sentiment.parse("0.5"), sentiment.parse(2)
        (0.5, None)
    """

    level = "interval"


class Ratio(Numeric):
    """Numbers from a true zero upwards, whose ratios mean something.

    Example:
        >>> import validlens as vl
        >>> print(vl.Ratio())
        a number from 0 up
    """

    level = "ratio"
    low: float = Field(default=0.0, ge=0)


def bounds_of(scale: Scale) -> tuple[float, float]:
    """Return a scale's limits, with infinity at an open end."""
    low, high = scale.limits
    return -np.inf if low is None else low, np.inf if high is None else high
