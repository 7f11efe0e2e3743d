"""How results print, as text and in a notebook, although their pages are written by a higher layer."""

from collections.abc import Iterable
from functools import singledispatch


@singledispatch
def as_html(result: object) -> str | None:
    """Return a result as HTML for a notebook's cell. `validlens.reports` registers a page for each type."""
    return None


class Shown:
    """A result that prints as one line, and as HTML in a notebook."""

    def _line(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._line()}>"

    __str__ = __repr__

    def _repr_html_(self) -> str | None:
        return as_html(self)


def with_interval(
    value: float | None, low: float | None, high: float | None, *, level: str = "", limits: Iterable[float | None] = ()
) -> str:
    """Return a figure and its interval, to as many digits as keep each on its own side of some limits.

    >>> with_interval(0.017, 0.0081, 0.020004, limits=[0.02]), with_interval(0.5, None, None)
    ('0.017 (interval 0.0081 to 0.020004)', '0.5 (no interval)')
    """
    lines = [limit for limit in limits if limit is not None]

    def shown(number: float) -> str:
        number = round(number, 12)
        for digits in range(max(3, len(f"{abs(number):.0f}")), 13):
            rounded = float(f"{number:.{digits}g}")
            if all((rounded < line, rounded > line) == (number < line, number > line) for line in lines):
                return f"{rounded:z.12g}"
        return str(number)

    if value is None:
        return "no figure"
    if low is None or high is None:
        return f"{shown(value)} (no interval)"
    return f"{shown(value)} ({f'{level} interval'.strip()} {shown(low)} to {shown(high)})"


def based_on(n: int, missing: int = 0, labelled: int | None = None) -> str:
    """Return how many items a figure rests on."""
    counts = [f"n={n:,}"]
    if labelled:
        counts.append(f"{labelled:,} labelled")
    if missing:
        counts.append(f"{missing:,} missing")
    return ", ".join(counts)


def about(*parts: str | None) -> str:
    """Return those of some names that are given, as what a figure is about."""
    return ", ".join(filter(None, parts))
