"""`Design`, which says how units were sampled, and `Estimate`, which every statistic returns."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from validlens.errors import ArrayError
from validlens.notebook import Shown, based_on, with_interval

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]


@dataclass(frozen=True, kw_only=True, repr=False)
class Estimate(Shown):
    """A statistic, with an interval that can be asked for at any level.

    Attributes:
        value: The point estimate, or None where it is undefined.
        method: How the interval was made, in a few words.
        n: The number of units used.
        limits: Gives the two-sided interval at a level such as 0.95. None where there is no honest interval.
        undefined: Why there is no value or no interval, as a lower-case clause that can follow "because".
        warning: A sentence that a reader needs in order to weigh the interval.
    """

    value: float | None
    method: str
    n: int
    limits: Callable[[float], tuple[float, float]] | None = field(default=None, repr=False, compare=False)
    undefined: str | None = None
    warning: str | None = None

    @classmethod
    def because(cls, reason: str, *, n: int) -> Self:
        """Return an estimate that is undefined for the given reason."""
        return cls(value=None, method="undefined", n=n, undefined=reason)

    def interval(self, level: float = 0.95) -> tuple[float, float] | None:
        """Return the two-sided interval at a level, or None if there is none."""
        if not 0 < level < 1:
            raise ArrayError(f"A level lies between 0 and 1, such as 0.95, and cannot be {level:g}.")
        if self.limits is None:
            return None
        low, high = self.limits(level)
        return float(low), float(high)

    def _line(self) -> str:
        figure = with_interval(self.value, *(self.interval() or (None, None)), level="95%")
        line = f"{figure}, {based_on(self.n)}: {self.undefined or self.method}"
        return f"{line}. {self.warning}" if self.warning else line


@dataclass(frozen=True, kw_only=True)
class Design:
    """How the units were sampled. Each array has one entry a unit.

    Attributes:
        clusters: Integer codes, in any order and with gaps, of what was sampled independently. None if each unit was.
        weights: One over each unit's probability of selection. None if they are equal.
        seed: Seeds every random draw made for an interval.
        strata: Integer codes of the answers by which labels were drawn, such as those of an earlier version of the
            judge. None if they are not known. Only corrected estimates read them.
    """

    clusters: Ints | None = None
    weights: Floats | None = None
    seed: int = 0
    strata: Ints | None = None

    def __post_init__(self) -> None:
        for name in ("clusters", "weights"):  # A list or a Series is read by position.
            if (values := getattr(self, name)) is not None:
                object.__setattr__(self, name, np.asarray(values))

    @cached_property
    def codes(self) -> Ints | None:
        """The clusters numbered from zero without gaps. None if no two units share one."""
        if self.clusters is None:
            return None
        distinct, codes = np.unique(self.clusters, return_inverse=True)
        return None if len(distinct) == len(codes) else codes

    @property
    def is_weighted(self) -> bool:
        """Whether some units were more likely to be chosen than others."""
        return self.weights is not None and bool((self.weights != self.weights[:1]).any())

    @property
    def is_simple(self) -> bool:
        """Whether the units are independent and equally likely to be chosen."""
        return self.codes is None and not self.is_weighted

    def subset(self, keep: Bools | Ints) -> Self:
        """Return the design of the units picked by a mask or by positions."""
        return replace(
            self,
            clusters=None if self.clusters is None else self.clusters[keep],
            weights=None if self.weights is None else self.weights[keep],
            strata=None if self.strata is None else self.strata[keep],
        )


SIMPLE = Design()
"""Independent units, equally likely to be chosen."""
