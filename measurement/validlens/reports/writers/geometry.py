"""Where things go in a chart. Positions are percentages, so a chart fits any width and its text keeps its size."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

from validlens.reports.document import Plot, Row
from validlens.validity.core.finding import Chart, Series
from validlens.wording import amount, ends

MOST_POINTS = 400
MOST_BARS = 40
_MARGIN = 5.0
_BRIEF = 12
_T = TypeVar("_T")


@dataclass(frozen=True)
class Axis:
    """Round numbers that take in some values. `factor` is 100 where shares are shown out of 100."""

    ticks: tuple[float, ...]
    factor: int = 1

    @classmethod
    def covering(cls, values: Iterable[float | None], factor: int = 1) -> Self:
        """Return the axis of at most five steps that covers the values."""
        known = [value for value in values if value is not None] or [0.0]
        low, high = min(known), max(known)
        alike = math.isclose(low, high, rel_tol=1e-6, abs_tol=1e-100)
        rough = (abs(high) if abs(high) > 1e-100 else 1.0) if alike else high / 4 - low / 4
        power = 10.0 ** math.floor(math.log10(rough))
        for step in (power * multiple for multiple in (1, 2, 2.5, 5, 10)):
            first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
            if last - first <= 5:
                break
        return cls(tuple(step * place for place in range(first, max(last, first + 1) + 1)), factor)

    def at(self, value: float) -> float:
        """Return a value's position, in percent."""
        along = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(_MARGIN + (100 - 2 * _MARGIN) * along, 1)

    def label(self, tick: float) -> str:
        """Return the number that stands at a tick."""
        return f"{tick * self.factor + 0:,.8g}".replace("-", "−")


def plot_axis(plot: Plot) -> Axis:
    """Return the axis that holds a plot's figures, its bars, and its scale or else zero, so that no gap is enlarged."""
    values = [value for row in plot.rows for value in (row.value, row.low, row.high)]
    values += [end for row in plot.rows if row.bar for end in (row.bar.low, row.bar.high)]
    return Axis.covering([*(plot.scale or [0.0]), *values], factor=1 if plot.unit == "number" else 100)


def has_brief_labels(plot: Plot) -> bool:
    """Return whether the labels are short enough to give some of their room to the ranges."""
    return all(len(row.label) <= _BRIEF and not row.verdict for row in plot.rows)


def chart_axes(chart: Chart) -> tuple[Axis, Axis]:
    """Return the horizontal and the vertical axis of a chart of lines or points."""
    xs = [float(x) for series in chart.series for x in series.x]
    ys = [y for series in chart.series for y in (*series.y, *(series.low or ()), *(series.high or ()))]
    return Axis.covering([*xs, chart.mark_x]), Axis.covering([*ys, chart.mark_y])


def points(series: Series) -> list[tuple[float | str, float, float | None, float | None]]:
    """Return a series as (x, y, low, high), thinned evenly if there are too many points to draw."""
    absent = [None] * len(series.y)
    return _thinned(list(zip(series.x, series.y, series.low or absent, series.high or absent, strict=False)))


def is_drawn(chart: Chart) -> bool:
    """Return whether a chart has numbers along both axes. Any other is set as a plot, with a row for each label."""
    return chart.kind != "bars" and not any(isinstance(x, str) for series in chart.series for x in series.x)


def as_plot(chart: Chart) -> Plot:
    """Return a chart of labelled values as a plot, whose labels can be as long as they need."""
    rows: dict[str, list[Row]] = {}
    for place, series in enumerate(chart.series):
        for x, y, low, high in points(series):
            label = x if isinstance(x, str) else f"{x:g}"
            detail = "" if low is None else ends(low, high, "number")
            value = f"{y:,.0f}" if y.is_integer() else amount(y, "number")
            rows.setdefault(label, []).append(Row(label, y, low, high, value, detail, series=place))
    rest = f" Only the first {MOST_BARS} are shown." if len(rows) > MOST_BARS else ""
    if chart.mark_y:
        rest += f" The value to compare with is {chart.mark_y:g}."
    return Plot(
        title=chart.title,
        heading=chart.x_label,
        unit="number",
        rows=[row for alike in list(rows.values())[:MOST_BARS] for row in alike],
        series=[series.name for series in chart.series] if len(chart.series) > 1 else (),
        caption=f"{chart.description} The scale shows: {chart.y_label}.{rest}",
    )


def _thinned(entries: Sequence[_T]) -> list[_T]:
    if len(entries) <= MOST_POINTS:
        return list(entries)
    return [entries[place * (len(entries) - 1) // (MOST_POINTS - 1)] for place in range(MOST_POINTS)]
