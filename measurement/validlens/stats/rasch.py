"""The Rasch model: the chance of a right answer is the logistic function of ability less difficulty."""

from typing import NamedTuple

import numpy as np
from scipy import special

from validlens.stats.estimate import Bools, Floats

_PRIOR_PRECISION = 1 / 20**2
"""That of a normal prior, 20 logits wide, which keeps estimates finite where the answers are in perfect order."""
_MOST_TURNS, _TOLERANCE = 200, 1e-4


class Rasch(NamedTuple):
    """Estimates in logits, with the mean difficulty at zero. One that is all right or all wrong has none, and is NaN.

    Attributes:
        ability: One entry a taker.
        ability_error: Its standard error.
        difficulty: One entry a question.
        difficulty_error: Its standard error.
    """

    ability: Floats
    ability_error: Floats
    difficulty: Floats
    difficulty_error: Floats


def rasch(correct: Floats) -> Rasch:
    """Fit a table of zeros, ones and NaN, with a row a taker, by joint maximum likelihood.

    It assumes nothing about how abilities are spread, which suits a set of models. The difficulties are shrunk by
    (k - 1) / k for k questions, which removes most of the method's bias (Wright and Douglas 1977).
    """
    result = Rasch(*(np.full(size, np.nan) for size in np.repeat(correct.shape, 2)))
    takers, questions = np.arange(correct.shape[0]), np.arange(correct.shape[1])
    while True:
        rows, columns = _is_mixed(correct, axis=1), _is_mixed(correct, axis=0)
        if rows.all() and columns.all():
            break
        correct, takers, questions = correct[rows][:, columns], takers[rows], questions[columns]
    if not correct.size:
        return result

    known, right_by_taker, right_by_question = ~np.isnan(correct), *(np.nansum(correct, axis=axis) for axis in (1, 0))
    ability, difficulty = np.zeros(len(takers)), np.zeros(len(questions))
    for _ in range(_MOST_TURNS):
        step, ability_information = _newton_step(ability, -difficulty, known, right_by_taker)
        ability += step
        easier, difficulty_information = _newton_step(-difficulty, ability, known.T, right_by_question)
        difficulty -= easier
        # Moving both by one amount changes no chance, so only the prior settles it, and would do so slowly.
        shift = np.r_[ability, difficulty].mean()
        ability, difficulty = ability - shift, difficulty - shift
        if max(np.abs(step).max(), np.abs(easier).max()) < _TOLERANCE:
            break
    centre, shrink = difficulty.mean(), (len(questions) - 1) / len(questions)
    result.ability[takers], result.ability_error[takers] = ability - centre, ability_information**-0.5
    result.difficulty[questions] = (difficulty - centre) * shrink
    result.difficulty_error[questions] = difficulty_information**-0.5
    return result


def _is_mixed(correct: Floats, axis: int) -> Bools:
    return np.asarray((correct == 1).any(axis=axis) & (correct == 0).any(axis=axis))


def _newton_step(own: Floats, others: Floats, known: Bools, right: Floats) -> tuple[Floats, Floats]:
    """Return a step of at most one logit for each row's parameter, and the information about it."""
    chance = special.expit(own[:, None] + others) * known
    expected = chance.sum(axis=1)
    information = expected - np.einsum("ij,ij->i", chance, chance) + _PRIOR_PRECISION
    return np.clip((right - expected - _PRIOR_PRECISION * own) / information, -1, 1), information
