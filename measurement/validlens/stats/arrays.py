"""Refuses the arrays that a statistic would misread, and names the entry at fault."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np

from validlens.errors import ArrayError
from validlens.stats.estimate import Bools, Design, Floats

_P = ParamSpec("_P")
_R = TypeVar("_R")


@dataclass(frozen=True)
class Holding:
    """What an argument must hold.

    Attributes:
        what: Its entries, in words.
        allows: Says which entries are acceptable.
        dimensions: The numbers of dimensions that it may have. Its first runs over the units.
    """

    what: str
    allows: Callable[[Floats], Bools]
    dimensions: tuple[int, ...] = (1,)


NUMBERS = Holding("finite numbers", np.isfinite)
NUMBERS_OR_NAN = Holding("finite numbers, or NaN where there is no answer", lambda x: ~np.isinf(x))
SHARES = Holding("numbers from 0 to 1", lambda x: (x >= 0) & (x <= 1))
FLAGS = Holding("true and false, or 1 and 0", lambda x: (x == 0) | (x == 1))
CODES = Holding("whole numbers from 0, such as 0, 1, 2", lambda x: np.isfinite(x) & (x >= 0) & (x == np.floor(x)))
COLUMNS = Holding(NUMBERS.what, NUMBERS.allows, (1, 2))
TABLE = Holding(NUMBERS.what, NUMBERS.allows, (2,))
TABLE_OF_SHARES = Holding(SHARES.what, SHARES.allows, (2,))
WEIGHTS = Holding("positive numbers, each one over a chance of selection", lambda x: np.isfinite(x) & (x > 0))


def checked(**holdings: Holding) -> Callable[[Callable[_P, _R]], Callable[_P, _R]]:
    """Make a statistic check its arrays, that they are of one length, and any `design` and `bounds` against them.

    The design has an entry for each unit. That is a code in `units` if there is such an argument, and otherwise an
    entry of the arrays. If there are `labels`, weights are read, and bounds apply, only where they are not NaN.
    """

    def decorate(function: Callable[_P, _R]) -> Callable[_P, _R]:
        signature = inspect.signature(function)

        @wraps(function)
        def wrapper(*args: _P.args, **kwargs: _P.kwargs) -> _R:
            given = signature.bind(*args, **kwargs).arguments
            arrays = {name: require(name, given[name], each) for name, each in holdings.items() if name in given}
            _check_lengths(arrays)
            if "design" in given:
                _check_design_of(arrays, given["design"])
            if given.get("bounds") is not None:
                _check_bounds(arrays.get("labels", next(iter(arrays.values()))), given["bounds"])
            if given.get("categories") is not None:
                _check_categories(arrays, given["categories"])
            return function(*args, **kwargs)

        return wrapper

    return decorate


def require(name: str, values: Any, holding: Holding, *, where: Bools | bool = True) -> Floats:
    """Return an argument as numbers, or refuse it. Only the entries picked by `where` are examined."""
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ArrayError(f"{name} must hold {holding.what} ({error}).") from None
    if array.ndim not in holding.dimensions:
        shape = "a list" if holding.dimensions[0] == 1 else "a table with a row for each taker"
        raise ArrayError(f"{name} must be {shape}, but its shape is {array.shape}.")
    if (faulty := ~holding.allows(array) & where).any():
        place = tuple(np.argwhere(faulty)[0].tolist())
        advice = " Leave out the units that lack an answer." if np.isnan(array[place]) else ""
        raise ArrayError(f"{name} must hold {holding.what}, but {name}{list(place)} is {array[place]:g}.{advice}")
    return array


def check_design(design: Design, n: int, *, weighed: Bools | bool = True) -> None:
    """Refuse a design that does not have a cluster for each of `n` units, and a weight for each that is `weighed`."""
    if not isinstance(design, Design):
        raise ArrayError(f"design must be a Design, such as Design(weights=...), and not {type(design).__name__}.")
    for name, values in (("clusters", design.clusters), ("weights", design.weights)):
        if values is not None and np.shape(values) != (n,):
            raise ArrayError(f"The design has {np.size(values):,} {name} for {n:,} units. Give it one for each.")
    if design.clusters is not None and np.asarray(design.clusters).dtype.kind == "f":
        require("clusters", design.clusters, NUMBERS)
    if design.weights is not None:
        require("weights", design.weights, WEIGHTS, where=weighed)


def _check_lengths(arrays: dict[str, Floats]) -> None:
    (first, one), *others = arrays.items()
    for name, other in others:
        if len(other) != len(one):
            raise ArrayError(f"{first} has {len(one):,} entries and {name} has {len(other):,}. They must be as many.")


def _check_design_of(arrays: dict[str, Floats], design: Design) -> None:
    if "labels" in arrays:
        check_design(design, len(arrays["labels"]), weighed=~np.isnan(arrays["labels"]))
    elif "units" not in arrays:
        check_design(design, len(next(iter(arrays.values()))))
    else:
        # The design may cover more units than were rated.
        units = arrays["units"].astype(np.intp)
        sizes = [np.size(each) for name in ("clusters", "weights") if (each := getattr(design, name, None)) is not None]
        count = max([int(units.max(initial=-1)) + 1, *sizes])
        check_design(design, count, weighed=np.bincount(units, minlength=count) > 1)


def _check_bounds(values: Floats, bounds: tuple[float, float]) -> None:
    low, high = bounds
    if not low < high:
        raise ArrayError(f"bounds must be the low end of the scale and then its high end, not {bounds}.")
    slack = 1e-9 * np.abs(values)
    if (outside := (values + slack < low) | (values - slack > high)).any():
        raise ArrayError(f"The value {values[outside][0]:g} lies outside the bounds, {low:g} to {high:g}.")


def _check_categories(arrays: dict[str, Floats], categories: int) -> None:
    for name, codes in arrays.items():
        if (highest := codes.max(initial=-1)) >= categories:
            raise ArrayError(
                f"{categories} categories have the positions 0 to {categories - 1}, but {name} holds {highest:g}."
            )
