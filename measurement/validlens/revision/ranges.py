"""A figure with its interval, as a comparison or an improvement saves it and shows it."""

from typing import Self

from validlens.reports.document import Row
from validlens.spec import Spec
from validlens.stats.estimate import Estimate
from validlens.wording import amount_within, ends, plausibly

LEVEL = 0.95


class Range(Spec):
    """A figure and its interval. Each is None where it is undefined."""

    value: float | None
    low: float | None
    high: float | None

    @classmethod
    def of(cls, estimate: Estimate, level: float = LEVEL) -> Self:
        """Return an estimate's value, and its interval at a level, without floating-point error around zero."""
        figures = estimate.value, *(estimate.interval(level) or (None, None))
        value, low, high = (0.0 if each is not None and abs(each) < 1e-12 else each for each in figures)
        return cls(value=value, low=low, high=high)


def value_of(figure: Range) -> str:
    """Return a coefficient in words, without its interval."""
    return amount_within(figure.value, figure.low, figure.high, "number")


def with_range(figure: Range) -> str:
    """Return a coefficient and its interval in words."""
    return value_of(figure) + plausibly(figure.low, figure.high, "number")


def range_row(label: str, figure: Range, more: str = "") -> Row:
    """Return a coefficient as the row of a plot. `more` follows its interval."""
    detail = ends(figure.low, figure.high, "number") + more
    return Row(label, figure.value, figure.low, figure.high, value_of(figure), detail)
