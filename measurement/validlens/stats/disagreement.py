"""The disagreement between an answer and a label, in the one form that serves both kappa and Lin's concordance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from validlens.stats.estimate import Floats


@dataclass(frozen=True)
class Disagreement:
    """Answers as rows of numbers, such that an answer `a` and a label `b` disagree by `a @ matrix @ b`.

    Attributes:
        matrix: The disagreement between each two of a row's entries.
        possible: The rows of the labels that an item could get.
        step: The disagreement between neighbouring labels on an ordered scale. None if they have no order.
    """

    matrix: Floats
    possible: Floats
    step: float | None

    @classmethod
    def of_options(cls, count: int, *, ordered: bool) -> Self:
        """Return kappa's disagreement, for rows of shares in some options. It is quadratic if they are ordered."""
        steps = np.subtract.outer(np.arange(count), np.arange(count)).astype(float)
        return cls(steps**2, np.eye(count), 1.0) if ordered else cls(np.abs(np.sign(steps)), np.eye(count), None)

    @classmethod
    def of_numbers(cls) -> Self:
        """Return the squared distance of Lin's concordance, for the `powers` of numbers from 0 to 1."""
        return cls(np.array([[0.0, 0, 1], [0, -2, 0], [1, 0, 0]]), powers(np.linspace(0, 1, 17)), 1 / 16**2)

    def between(self, answers: Floats, labels: Floats) -> Floats:
        """Return each item's disagreement. Either side may be one row for all of them."""
        return np.asarray(((answers @ self.matrix) * labels).sum(axis=-1))

    def at_worst(self, answers: Floats, labels: Floats) -> Floats:
        """Return answers with each failure replaced by the one furthest from its label, where there is a label."""
        furthest = self.possible[np.argmax(np.nan_to_num(labels) @ self.matrix @ self.possible.T, axis=-1)]
        return np.where(np.isnan(answers) & ~np.isnan(labels), furthest, answers)


def powers(values: Floats) -> Floats:
    """Return each number as a row of its powers 0, 1 and 2. A row is NaN throughout if the number is."""
    return np.column_stack([values * 0 + 1, values, values**2])
