import numpy as np
import pytest

from benchmarks.alternative_annotator import PUBLISHED, figures
from validlens.stats import Design
from validlens.stats.alt_test import alt_test


def run(table, judge, *args, **options):
    items, raters = np.nonzero(~np.isnan(table))
    return alt_test(items, raters, table[items, raters], judge, *args, **options)


def noisy(n, raters, error, seed=0):
    """Copies of alternating labels, each flipped with the given probability."""
    return ((np.arange(n)[:, None] + (np.random.default_rng(seed).random((n, raters)) < error)) % 2).astype(float)


@pytest.mark.usefixtures("data")
@pytest.mark.parametrize("task", PUBLISHED)
def test_the_published_figures(task):
    np.testing.assert_allclose(figures(task), PUBLISHED[task], rtol=0, atol=0.01)


def test_p_values_are_those_of_the_t_test_on_squared_error():
    from scipy.stats import ttest_1samp

    table = np.random.default_rng(0).integers(1, 6, (50, 5)).astype(float)
    own, others, judge = table[:, [0]], table[:, 1:4], table[:, [4]]
    lead = np.sign(((judge - others) ** 2).sum(axis=1) - ((own - others) ** 2).sum(axis=1))
    test = run(table[:, :4], judge[:, 0], numeric=True, margin=0.2)
    assert test.p_values[0] == pytest.approx(ttest_1samp(lead, 0.2, alternative="less").pvalue)


def test_copies_of_an_item_in_one_cluster_add_no_evidence():
    table, judge = noisy(40, 3, 0.2), noisy(40, 1, 0.2, seed=1)[:, 0]
    copies = run(table.repeat(5, axis=0), judge.repeat(5), Design(clusters=np.arange(40).repeat(5)))
    assert copies.p_values == pytest.approx(run(table, judge).p_values)


@pytest.mark.parametrize(("n", "error", "interval"), [(400, 0.02, (1, 1)), (400, 0.5, (0, 0)), (30, 0.2, (0, 1))])
def test_too_few_items_are_told_apart_from_a_poor_judge(n, error, interval):
    assert run(noisy(n, 4, 0.1), noisy(n, 1, error, seed=1)[:, 0]).winning_rate.interval(0.9) == interval


@pytest.mark.parametrize("judge", [np.zeros(29), np.full(29, np.nan)])
def test_nobody_is_tested_on_too_few_items(judge):
    test = run(noisy(29, 3, 0.1), judge)
    assert test.advantage_probability is None
    assert "30 items" in test.winning_rate.undefined
