import numpy as np
from pytest import approx
from scipy import stats as scipy_stats

from validlens import stats


def answers(rng, ability, difficulty):
    return rng.logistic(size=(len(ability), np.shape(difficulty)[-1])) < ability[:, None] - difficulty


def test_item_analysis():
    rng = np.random.default_rng(1)
    correct = answers(rng, rng.normal(0, 1.5, 80), rng.normal(size=20))
    correct[:, 0], correct[:, 1] = True, ~correct[:, 1]
    ease, discrimination = stats.item_analysis(correct)
    assert ease[0] == 1
    assert np.isnan(discrimination[0])
    expected = [scipy_stats.pointbiserialr(correct[:, j], np.delete(correct, j, 1).sum(1))[0] for j in range(1, 20)]
    assert discrimination[1:] == approx(expected)
    assert np.nanargmin(discrimination) == 1


def test_differential_functioning_finds_the_unfair_question_and_not_a_gap_in_ability():
    rng, focal = np.random.default_rng(2), np.arange(1200) < 600
    difficulty = np.tile(rng.normal(0, 0.7, 30), (1200, 1))
    difficulty[focal, 3] += 1.2
    correct = answers(rng, rng.normal(size=1200) - 0.8 * focal, difficulty)
    correct[:, 0] = True
    delta, _, adjusted = stats.differential_functioning(correct, focal)
    assert np.flatnonzero((adjusted < 0.05) & (np.abs(delta) >= 1.5)).tolist() == [3]
    assert delta[3] == approx(-2.35 * 1.2, abs=0.7)
    assert np.isnan(delta[0])


def test_groups_that_never_match_in_ability_cannot_be_compared():
    correct = np.repeat([[1, 1, 1, 0], [0, 0, 0, 1]], 10, axis=0)
    assert np.isnan(stats.differential_functioning(correct, np.arange(20) < 10).adjusted).all()
