"""Labelling in rounds: when to look, how much wider looking makes an interval, and where the next labels should go."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import count, takewhile
from math import pi, sqrt
from typing import NamedTuple

import numpy as np
from scipy import special

from validlens.stats.allocation import allocate
from validlens.stats.estimate import Estimate, Floats, Ints

Looks = tuple[tuple[int, ...], ...]
"""The cumulative numbers of labels at which verdicts are taken: those first planned, and then each later addition."""

BUDGET = 1000
_SPENT = 0.8
"""The share of an error rate that the first looks spend. The rest absorbs discreteness and the aiming of labels."""
_PROPORTIONAL = 0.1
"""The share of the labels that is spread evenly, whatever is open."""


def plan_looks(budget: int, after: int = 0) -> tuple[int, ...]:
    """Return the looks beyond some number of labels, of which the last spends the budget.

    Example:
        >>> plan_looks(1000), plan_looks(2250, after=1000), plan_looks(210)
        ((100, 200, 300, 450, 675, 1000), (1500, 2250), (100, 210))
    """
    return (*(look for look in takewhile(lambda look: look * 1.1 < budget, _ladder()) if look > after * 1.1), budget)


def sequential_level(level: float, looks: Looks) -> float:
    """Return the level to use at each of the latest looks, so that all of them together err as one look at `level`.

    The looks share one boundary (Pocock 1977). Each addition to them spends half of the error rate that is left.

    Example:
        >>> round(sequential_level(0.9, (plan_looks(1000),)), 3)
        0.979
    """
    if not looks:
        return level
    return float(1 - 2 * special.ndtr(-_boundaries(round((1 - level) / 2, 12), looks)[-1]))


def adjusted(estimate: Estimate, looks: Looks) -> Estimate:
    """Return an estimate whose intervals hold at whichever look the labelling stops."""
    if not looks or (limits := estimate.limits) is None:
        return estimate
    method = f"{estimate.method}, widened for {sum(map(len, looks))} planned looks"
    return replace(estimate, method=method, limits=lambda level: limits(sequential_level(level, looks)))


class Aim(NamedTuple):
    """An open question, as the strata bear on it. Leading axes are those of several tables.

    Attributes:
        spread: For each stratum, the standard deviation of one label times the statistic's slope in their mean.
        distance: How far the statistic is from its bar. Zero where that is not known.
    """

    spread: Floats
    distance: Floats | float = 0.0


def deviation(labels: Floats, total: Floats, squares: Floats) -> Floats:
    """Return the standard deviation of each stratum's labels, which run from 0 to 1, with half a label at each end.

    Args:
        labels: How many there are.
        total: Their sum.
        squares: The sum of their squares.
    """
    return np.asarray(np.sqrt((squares + 0.5) / (labels + 1) - ((total + 0.5) / (labels + 1)) ** 2))


def top_up(sizes: Ints, drawn: Ints, aims: Sequence[Aim], total: int | Ints) -> Ints:
    """Return how many labels each stratum should have once there are `total`. None has fewer than were drawn.

    This is Neyman's allocation, with each question weighted by how near it is to its bar. Without a question to aim
    at, the labels follow the square root of each stratum's size.
    """
    need = np.zeros(np.shape(sizes))
    for spread, distance in aims:
        squares = np.nan_to_num(spread) ** 2
        variance = (squares / np.maximum(drawn, 1)).sum(axis=-1)
        need += squares / np.maximum(np.fmax(np.square(distance), variance), 1e-18)[..., None]
    aimed = _PROPORTIONAL * _shares(sizes) + (1 - _PROPORTIONAL) * _shares(np.sqrt(need))
    return allocate(sizes, np.where(need.any(axis=-1, keepdims=True), aimed, np.sqrt(sizes)), total, have=drawn)


def _shares(values: Floats | Ints) -> Floats:
    return np.asarray(values / np.maximum(values.sum(axis=-1, keepdims=True), 1e-300))


def _ladder() -> Iterator[int]:
    yield from (100, 200, 300, 450, 675)
    yield from (round(BUDGET * 1.5**power) for power in count())


@lru_cache(maxsize=256)
def _boundaries(error: float, looks: Looks) -> tuple[float, ...]:
    """Return the z beyond which each look gives a verdict, for a one-sided error rate."""
    from scipy.optimize import brentq

    earlier = _boundaries(error, looks[:-1]) if len(looks) > 1 else ()
    spent = error * (1 - (1 - _SPENT) / 2 ** (len(looks) - 1))
    sizes, added = [size for stage in looks for size in stage], len(looks[-1])
    found = brentq(lambda z: _crossing(sizes, [*earlier, *[z] * added]) - spent, -3, 9, xtol=1e-6)
    return (*earlier, *[float(found)] * added)


def _crossing(sizes: Sequence[int], boundaries: Sequence[float]) -> float:
    """Return the chance that a sum of standard normal labels passes a boundary at some look.

    The density of the paths that have not is carried from look to look (Armitage, McPherson and Rowe 1969).
    """
    points, mass, crossed = np.zeros(1), np.ones(1), 0.0
    steps = np.sqrt(np.diff([0, *sizes]))
    for size, z, step, ahead in zip(sizes, boundaries, steps, [*steps[1:], steps[-1]], strict=True):
        top, bottom = z * sqrt(size), -6 * sqrt(size)
        crossed += float(mass @ special.ndtr((points - top) / step))
        halves = int(np.clip(2 * (top - bottom) / min(step, ahead), 20, 1000))
        grid, width = np.linspace(bottom, top, 2 * halves + 1, retstep=True)
        simpson = np.array([1, *[4, 2] * (halves - 1), 4, 1]) * width / 3
        density = np.exp(-(((grid[:, None] - points) / step) ** 2) / 2) @ mass / (step * sqrt(2 * pi))
        points, mass = grid, density * simpson
    return crossed
