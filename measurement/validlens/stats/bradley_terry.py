"""Strengths of systems that were compared in pairs (Bradley and Terry 1952).

System a beats b with probability σ(β_a − β_b). The likeliest strengths depend on the results only through each
system's win rate, so corrected win rates give corrected strengths, and few labels need fall on any one match.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from validlens.stats.estimate import Estimate, Floats
from validlens.stats.intervals import normal_quantile

_FURTHEST = 20
"""Strengths that drift this far apart are on their way to infinity."""


@dataclass(frozen=True)
class Strengths:
    """A fitted model.

    Attributes:
        values: Each system's strength in log odds. They sum to zero.
        slopes: The change in each strength (rows) for a change in each win rate (columns).
    """

    values: Floats
    slopes: Floats

    @property
    def chances(self) -> Floats:
        """The chance that each system (rows) beats each other one."""
        return _chances(self.values)


def fit_strengths(games: Floats, rates: Floats) -> Strengths | None:
    """Return the likeliest strengths, or None if some systems never met the rest, or never lost to them.

    Args:
        games: How often each system met each other one, as a symmetric matrix.
        rates: The share of its games that each system won, with a tie as half.
    """
    count, played = len(rates), games.sum(axis=1)
    if np.linalg.matrix_rank(_laplacian(games)) < count - 1:
        return None
    # Rates that were estimated apart need not add up to one win a game. This takes the excess from all alike.
    balanced = (np.eye(count) - played[:, None] / played.sum()) * played
    surplus, values = balanced @ (rates - 0.5), np.zeros(count)
    for _ in range(200):
        chances = _chances(values)
        inverse = np.linalg.inv(_laplacian(games * chances * (1 - chances)) + 1 / count)
        step = inverse @ (surplus - (games * (chances - 0.5)).sum(axis=1))
        if np.abs(step).max() < 1e-9:
            return Strengths(values, inverse @ balanced)
        values = values + step / max(1.0, np.abs(step).max())
        if np.ptp(values) > _FURTHEST:
            break
    return None


def rate_covariance(games: Floats, rates: Sequence[Estimate], errors: Floats) -> Floats:
    """Return the covariance of the win rates, with each one's variance at least that which its interval implies.

    Args:
        games: As for `fit_strengths`.
        rates: Each system's win rate, with an interval.
        errors: Each cluster's share (columns) of the error that the sample shows in each rate (rows).
    """
    seen = errors @ errors.T
    margins = np.array([np.abs(np.subtract(rate.interval(0.95) or (0, 1), rate.value or 0)).max() for rate in rates])
    unseen = np.maximum((margins / normal_quantile(0.95)) ** 2 - np.diag(seen), 0)
    # An error that no label shows is still one system's gain and its rival's loss.
    scale = np.sqrt(unseen / games.sum(axis=1))
    return np.asarray(seen + _laplacian(games) * np.outer(scale, scale))


def _chances(values: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(values[None, :] - values[:, None])))


def _laplacian(weights: Floats) -> Floats:
    return np.asarray(np.diag(weights.sum(axis=1)) - weights)
