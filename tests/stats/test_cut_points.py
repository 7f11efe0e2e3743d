"""Cut points against a search of every possibility, scored by scikit-learn."""

from itertools import combinations_with_replacement

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from validlens.stats.cut_points import best_cut_points


@pytest.mark.parametrize(("options", "seed"), [(2, 0), (2, 1), (3, 2), (3, 3), (4, 4)])
def test_no_other_points_give_a_higher_kappa(options, seed):
    rng = np.random.default_rng(seed)
    labels, weights = rng.integers(options, size=30), rng.uniform(1, 5, 30)
    grades = np.clip(np.round(labels + rng.normal(0, 1.2, 30)), 0, 4) / 7

    def kappa(points):
        answers = np.searchsorted(points, grades, side="right")
        return cohen_kappa_score(answers, labels, labels=range(options), weights="quadratic", sample_weight=weights)

    best = max(map(kappa, combinations_with_replacement([*np.unique(grades), 9], options - 1)))
    assert kappa(best_cut_points(grades, np.eye(options)[labels], weights)) == pytest.approx(best)


def test_a_point_is_short_and_still_parts_two_close_grades():
    assert best_cut_points(np.array([0.1234, 0.4567]), np.eye(2), np.ones(2)) == (0.3,)
    assert best_cut_points(np.array([0.99991, 0.99993]), np.eye(2), np.ones(2)) == (0.99992,)
