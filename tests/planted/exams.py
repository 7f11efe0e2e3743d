"""Planted answers of many takers to a benchmark's questions."""

import numpy as np

from builders import study


def benchmark(correct, check):
    takers, questions = np.indices(correct.shape).reshape(2, -1)
    family = np.where(takers % 2, "open", "closed")
    columns = {"judge": correct.ravel(), "model": takers, "problem": questions, "family": family}
    return study(columns, checks=[check]).interrogate()


def answers(takers, questions, handicap=0):
    rng = np.random.default_rng(0)
    return rng.logistic(size=(takers, questions)) < rng.normal(0, 2, (takers, 1)) - handicap
