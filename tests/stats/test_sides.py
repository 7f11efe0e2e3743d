import numpy as np
import pytest

from validlens.stats.sides import POOLED, anonymous_groups, compare_groups, permutation_p, rater_residuals


def test_a_rater_who_shares_no_item_has_no_residual():
    residuals = rater_residuals(np.array([0.1, 0.3, 0.9]), np.array([0, 0, 1]), np.arange(3), 4)
    np.testing.assert_allclose(residuals, [-0.2, 0.2, np.nan, np.nan])


def test_small_groups_are_pooled_or_withheld():
    assert anonymous_groups([*"aaabbc", None], 3) == [*"aaa", POOLED, POOLED, POOLED, None]
    assert anonymous_groups([*"aaabb"], 3) == [*"aaa", None, None]


def test_withheld_raters_are_on_neither_side_of_a_comparison():
    (side,) = compare_groups(np.array([1.0] * 10 + [0.0] * 10 + [99.0]), {"x": [*"a" * 10, *"b" * 10, "c"]})
    assert (side.group, side.gap, side.others.sum()) == ("a", 1, 10)


def test_the_permutation_test_agrees_with_scipy():
    from scipy.stats import permutation_test

    residuals, group = np.random.default_rng(0).normal(size=16) + np.repeat([1, 0], 8), np.arange(16) < 8
    exact = permutation_test(
        (residuals[:8], residuals[8:]), lambda a, b, axis: a.mean(axis) - b.mean(axis), n_resamples=np.inf
    )
    assert permutation_p(residuals, group[None], permutations=9999) == pytest.approx([exact.pvalue], abs=0.01)


def test_a_gap_that_batches_explain_is_not_put_down_to_the_group():
    batch = np.repeat([0, 1], 20)
    group = np.array([[True] * 18 + [False] * 20 + [True] * 2])
    assert permutation_p(batch * 1.0, group)[0] < 0.01
    assert permutation_p(batch * 1.0, group, batch)[0] == 1


def test_shuffled_groups_rarely_fire():
    rng = np.random.default_rng(0)
    groups = np.repeat(list("abcd"), [25, 15, 10, 10])
    runs = [compare_groups(rng.exponential(size=60), {"x": groups.tolist()}, seed=seed) for seed in range(200)]
    assert np.mean([min(side.p_value for side in sides) <= 0.05 for sides in runs]) <= 0.08
