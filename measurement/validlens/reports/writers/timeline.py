"""Where things go in the chart of a series' periods. Positions are percentages, as in `geometry`."""

from math import ceil
from typing import NamedTuple

from validlens.reports.document import Timeline
from validlens.reports.writers.geometry import Axis, plot_axis

_MOST_NAMES, _ROOM = 4, 40
"""On the narrowest screen, the axis has room for so many names, and for so many characters in all."""


class Point(NamedTuple):
    """A figure and its range, from the left and from the top."""

    x: float
    y: float
    low: float
    high: float


class Layout(NamedTuple):
    """A timeline, ready to draw.

    Attributes:
        axis: The vertical axis.
        lines: The points of each series.
        names: The periods that are named under the axis, each with its position.
        alarms: The position of each period that raised an alarm, and the alarm in words.
        width: That of one period.
    """

    axis: Axis
    lines: list[list[Point]]
    names: list[tuple[float, str]]
    alarms: list[tuple[float, str]]
    width: float


def layout(timeline: Timeline) -> Layout:
    """Return where a timeline's parts go."""
    axis, count = plot_axis(timeline), len(timeline.periods)
    width = 100 / count

    def across(place: float) -> float:
        return round((place + 0.5) * width, 2)

    lines: list[list[Point]] = [[] for _ in timeline.series]
    for row, place in zip(timeline.rows, timeline.places, strict=True):
        if row.value is not None:
            # Two figures of one period stand side by side, so that neither range hides the other.
            aside = (row.series - 0.5) * min(0.3, count / 50) if len(lines) > 1 else 0
            heights = (100 - axis.at(row.value if each is None else each) for each in (row.value, row.low, row.high))
            lines[row.series].append(Point(across(place + aside), *(round(each, 1) for each in heights)))
    usual = sorted(map(len, timeline.periods))[count // 2]
    step = ceil(count / max(_MOST_NAMES, _ROOM // (usual + 1)))
    room = max(_ROOM * step // count + 2, 4)
    names = [
        (across(place), name if len(name) <= room else f"{name[: room - 1]}…")
        for place, name in enumerate(timeline.periods)
        if (count - 1 - place) % step == 0
    ]
    alarms = [(across(place), words) for place, words in enumerate(timeline.alarms) if words]
    return Layout(axis, lines, names, alarms, round(width, 2))
