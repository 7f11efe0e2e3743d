"""The boundary for several looks, and the aiming of labels."""

import numpy as np
import pytest
from scipy import stats as scipy_stats

from validlens.stats.allocation import places_in_strata
from validlens.stats.sequential import Aim, plan_looks, sequential_level, top_up


def z_of(level, looks):
    return scipy_stats.norm.ppf((1 + sequential_level(level, looks)) / 2)


def chance_of_crossing(sizes, boundaries):
    sizes = np.array(sizes, dtype=float)
    correlation = np.sqrt(np.minimum.outer(sizes, sizes) / np.maximum.outer(sizes, sizes))
    return 1 - scipy_stats.multivariate_normal(cov=correlation, seed=0).cdf(boundaries)


@pytest.mark.parametrize(("looks", "pocock"), [(2, 2.178), (3, 2.289), (5, 2.413)])
def test_equal_steps_give_pococks_constants(looks, pocock):
    # Four fifths of 3.125% is the 2.5% a side of Pocock's table.
    assert z_of(1 - 2 * 0.03125, (tuple(range(100, 100 * looks + 1, 100)),)) == pytest.approx(pocock, abs=1e-3)


@pytest.mark.parametrize("sizes", [plan_looks(1000), (5000, 5100, 5200, 5300), (60,)])
def test_all_the_looks_together_spend_four_percent(sizes):
    assert chance_of_crossing(sizes, [z_of(0.9, (sizes,))] * len(sizes)) == pytest.approx(0.04, abs=3e-4)


def test_added_looks_spend_half_of_what_is_left():
    first, added = (100, 200), (300, 450)
    boundaries = [z_of(0.9, (first,))] * 2 + [z_of(0.9, (first, added))] * 2
    assert chance_of_crossing(first + added, boundaries) == pytest.approx(0.045, abs=3e-4)


def test_labels_follow_neyman_and_none_is_taken_back():
    sizes, aim = np.array([5000, 5000]), Aim(np.array([3.0, 1.0]), 0.1)
    # A tenth is spread evenly, and the rest goes three to one.
    assert top_up(sizes, np.array([10, 10]), [aim], 200).tolist() == [145, 55]
    assert top_up(sizes, np.array([10, 90]), [aim], 200).tolist() == [110, 90]
    assert top_up(np.array([900, 100]), np.array([0, 0]), [], 100).tolist() == [75, 25]


def test_spreading_across_clusters_leaves_every_item_the_same_chance():
    clusters = np.repeat(np.arange(12), [20] * 2 + [2] * 10)
    strata, rng = np.zeros(60, dtype=np.intp), np.random.default_rng(0)
    taken = np.array([places_in_strata(strata, rng, clusters) < 12 for _ in range(3000)])
    assert taken.mean(axis=0) == pytest.approx(0.2, abs=0.03)
    assert set(taken[:, :20].sum(axis=1)) <= {3, 4, 5}
    assert not (taken[:, 40] & taken[:, 41]).any()
