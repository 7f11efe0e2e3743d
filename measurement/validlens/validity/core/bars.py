"""The acceptable region that a check declares before it sees the evidence."""

from math import isclose
from typing import Any, Literal, Self

from pydantic import model_validator

from validlens.spec import Kind, Text

Verdict = Literal["supports", "against", "inconclusive", "not_examined"]


class Bar(Kind):
    """An acceptable region for a statistic.

    Attributes:
        low: Its lower end, if it has one.
        high: Its upper end.
        why: Why the bar is where it is.
        by: Who set it.
        default: It is the toolkit's own, and nobody chose it for this study.
    """

    low: float | None = None
    high: float | None = None
    why: Text | None = None
    by: Text | None = None
    default: bool = False

    @model_validator(mode="after")
    def _is_a_region(self) -> Self:
        if self.low is None and self.high is None:
            raise ValueError("A bar needs an end. Use AtLeast, AtMost or Between.")
        if self.low is not None and self.high is not None and self.low >= self.high:
            raise ValueError(f"The bar's low end ({self.low:g}) must be below its high end ({self.high:g}).")
        return self

    def contains(self, low: float, high: float) -> bool:
        """Return whether an interval lies wholly inside the region."""
        return (self.low is None or _reaches(low, self.low)) and (self.high is None or _reaches(self.high, high))

    def excludes(self, low: float, high: float) -> bool:
        """Return whether an interval lies wholly outside the region."""
        is_below = self.low is not None and high < self.low and not _reaches(high, self.low)
        return is_below or (self.high is not None and low > self.high and not _reaches(self.high, low))


def _reaches(value: float, mark: float) -> bool:
    """Return whether a value is at or over a mark, as it is if only floating-point error sets them apart."""
    return value >= mark or isclose(value, mark, rel_tol=1e-12)


class AtLeast(Bar):
    """The statistic should reach a value.

    Examples:
        >>> from validlens import AtLeast
        >>> bar = AtLeast(0.6, why="Our raters reach 0.65 with each other.")
        >>> bar.contains(0.62, 0.75), bar.contains(0.55, 0.75), bar.excludes(0.31, 0.58)
        (True, False, True)
    """

    def __init__(self, low: float, **fields: Any) -> None:
        super().__init__(low=low, **fields)


class AtMost(Bar):
    """The statistic should not pass a value."""

    def __init__(self, high: float, **fields: Any) -> None:
        super().__init__(high=high, **fields)


class Between(Bar):
    """The statistic should lie in a band. Support then amounts to an equivalence test (two one-sided tests)."""

    def __init__(self, low: float, high: float, **fields: Any) -> None:
        super().__init__(low=low, high=high, **fields)
