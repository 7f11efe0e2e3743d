import numpy as np
import pytest
from pytest import approx

from validlens import stats
from validlens.stats.allocation import allocate, best_split, draw_within_strata, expected_width, rates_by_flag


def test_the_expected_width_is_the_mean_width_of_real_intervals():
    rng, widths = np.random.default_rng(0), []
    for _ in range(400):
        truth = rng.random(1000) < 0.1
        judge = rng.random(1000) < np.where(truth, 0.9, 0.02)
        drawn, _ = draw_within_strata(judge.astype(int), np.array([120, 30]), rng)
        widths.append(np.ptp(stats.corrected_mean(judge, np.where(drawn, truth, np.nan)).interval()))
    flagged, *rates = rates_by_flag(0.1, 0.9, 0.98)
    assert (flagged, *rates) == approx((0.108, 0.09 / 0.108, 0.01 / 0.892))
    assert expected_width([flagged, 1 - flagged], rates, [30, 120], 1000) == approx(np.mean(widths), rel=0.02)


def test_with_many_labels_the_best_split_is_neymans():
    flagged, *rates = rates_by_flag(0.2, 0.8, 0.9)
    spreads = np.array([flagged, 1 - flagged]) * np.sqrt(np.multiply(rates, np.subtract(1, rates)))
    assert best_split(flagged, rates, 2000, 10**6) / 2000 == approx(spreads[0] / spreads.sum(), abs=0.02)


@pytest.mark.parametrize(
    ("sizes", "priorities", "budget", "expected"),
    [
        ([500, 500], [3, 1], 100, [75, 25]),
        ([10, 500, 1], [5, 1, 1], 100, [10, 89, 1]),
        ([500, 500], [1000, 1], 50, [48, 2]),
        ([5, 6], [1, 1], 100, [5, 6]),
        ([50, 50, 50], [1, 1, 1], 10, [4, 3, 3]),
    ],
)
def test_allocation(sizes, priorities, budget, expected):
    assert allocate(sizes, priorities, budget).tolist() == expected


def test_items_are_drawn_as_often_as_their_recorded_chance():
    rng, strata = np.random.default_rng(0), np.array([1, 0, 0, 1, 0, 0, 0, 2])
    draws = [draw_within_strata(strata, np.array([2, 1, 1]), rng) for _ in range(3000)]
    assert draws[0][1].tolist() == [0.5, 0.4, 0.4, 0.5, 0.4, 0.4, 0.4, 1]
    assert np.mean([drawn for drawn, _ in draws], axis=0) == approx(draws[0][1], abs=0.03)
