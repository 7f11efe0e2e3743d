import numpy as np
import pytest
from pytest import approx
from scipy.stats import beta, binom
from sklearn.metrics import cohen_kappa_score

from validlens.stats import Design
from validlens.stats.labelled import Labelled
from validlens.stats.table import Table
from validlens.stats.table_statistics import Flags, rate

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
COUNTS = {"sizes": [900, 100], "labels": [60, 40], "positives": [1, 31]}
FLAGS = Flags([0, 1])


@pytest.mark.parametrize("fixed", [False, True])
def test_a_rate_by_hand(fixed):
    estimate = Table.from_counts(**COUNTS, fixed=fixed).estimate(rate())
    p0, p1 = 1 / 60, 31 / 40
    # With one miss, the exact limits at 5% are wider than Jeffreys' at 2.5%.
    d0 = 0.9 * (np.array([beta(1, 60).ppf(0.05), beta(2, 59).ppf(0.95)]) - p0)
    d1 = 0.1 * (beta(31.5, 9.5).ppf([0.025, 0.975]) - p1)
    if fixed:
        margins = np.sqrt(d0**2 * (1 - 60 / 900) + d1**2 * (1 - 40 / 100))
    else:
        margins = np.sqrt(d0**2 + d1**2 + 1.959964**2 * (p1 - p0) ** 2 * 0.1 * 0.9 / 1000)
        margins[1] += (p1 - p0) * (1 - 2 * 0.1) / 1000 * (2 * 1.959964**2 + 1) / 6  # The skew of a 10% share.
    assert estimate.value == approx(0.9 * p0 + 0.1 * p1)
    assert estimate.interval() == approx(tuple(estimate.value + margins * [-1, 1]))


def test_the_statistics_are_those_of_the_weighted_table():
    # 15 misses, 885 cleared, 77.5 hits and 22.5 false flags.
    table = Table.from_counts(**COUNTS)
    assert table.value(FLAGS.sensitivity()) == approx(77.5 / 92.5)
    assert table.value(FLAGS.precision()) == approx(0.775)
    assert table.value(FLAGS.false_flag_rate()) == approx(22.5 / 907.5)
    assert table.value(FLAGS.excess()) == approx(0.0075)
    kappa = cohen_kappa_score([0, 0, 1, 1], [1, 0, 1, 0], sample_weight=[15, 885, 77.5, 22.5])
    assert table.value(FLAGS.kappa()) == approx(kappa)
    assert table.gradient(FLAGS.sensitivity()) == approx(np.array([-900 * 77.5, 100 * 15]) / 92.5**2)


def test_no_exception_seen_has_the_exact_limit_at_six_percent():
    table = Table.from_counts(sizes=[9500, 500], labels=[70, 100], positives=[0, 100])
    assert table.estimate(FLAGS.excess()).interval(0.9)[0] == approx(-0.95 * (1 - 0.05 ** (1 / 70)), abs=1e-5)


def test_a_stratum_without_labels_adds_its_worst_case():
    table = Table.from_counts(sizes=[80, 20], labels=[80, 0], positives=[8, 0], fixed=True)
    assert table.estimate(rate()).interval() == approx((0.08, 0.28))


def test_pooling_weighs_strata_by_their_sizes():
    table = Table.from_counts(sizes=[300, 600, 100], labels=[30, 20, 40], positives=[3, 1, 31]).pooled([0, 0, 1])
    assert table.rates == approx([(30 + 30) / 900, 31 / 40])
    assert table.labels == approx([900**2 / (300**2 / 30 + 600**2 / 20), 40])


def test_many_tables_at_once_are_each_as_alone():
    positives = [[1, 31], [0, 40], [0, 0]]
    low, high = Table.from_counts(**COUNTS | {"positives": positives}).limits(FLAGS.sensitivity(), 0.9)
    for row in (0, 1):
        alone = Table.from_counts(**COUNTS | {"positives": positives[row]}).estimate(FLAGS.sensitivity())
        assert (low[row], high[row]) == approx(alone.interval(0.9))
    assert np.isnan(low[2])


def test_items_give_the_interval_of_their_counts():
    judge = np.repeat([0.0, 1.0], [900, 100])
    labels = np.repeat([1, 0.5, 0, np.nan, 1, 0, np.nan], [1, 4, 55, 840, 31, 9, 60])
    counted = Table.from_counts(**COUNTS, ties=[4, 0]).estimate(FLAGS.kappa())
    assert Labelled(judge, labels, Design()).estimate(FLAGS.kappa()).interval() == approx(counted.interval())


def test_a_judge_that_flags_nothing_here_may_flag_something_elsewhere():
    sample = Labelled(np.zeros(30), np.zeros(30), Design()).with_both_answers()
    unseen = -np.log(0.03)  # The Poisson limit for a count of none.
    assert sample.estimate(Flags(sample.answers).false_flag_rate()).interval() == approx((0, unseen / (30 + unseen)))


def test_one_miss_and_no_hit_leave_sensitivity_open():
    # Two labelled flags were false and one of 148 other labels is a miss. Most flags may be hits, and misses rare.
    table = Table.from_counts(sizes=[7900, 100], labels=[148, 2], positives=[1, 0])
    hits, misses = 100 * (1 - 0.03**0.5), 7900 * (1 - 0.97 ** (1 / 148))
    assert table.estimate(FLAGS.sensitivity()).interval(0.95) == approx((0, hits / (hits + misses)), abs=1e-3)


def test_a_gap_in_misses_stays_open_where_one_group_has_no_hit():
    # The first group is that of the last test. In the second, every item is labelled and a tenth of positives missed.
    table = Table.from_counts(sizes=[7900, 100, 1e8, 1e8], labels=[148, 2, 1e8, 1e8], positives=[1, 0, 1e7, 9e7])
    one, other = (Flags([0, 1, 0, 1], among).miss_rate() for among in ([1, 1, 0, 0], [0, 0, 1, 1]))
    hits, misses = 100 * (1 - 0.03**0.5), 7900 * (1 - 0.97 ** (1 / 148))
    lowest = misses / (hits + misses) - 0.1
    assert table.estimate(one - other).interval() == approx((lowest, 0.9), abs=1e-3)
    assert table.estimate(other - one).interval() == approx((-0.9, -lowest), abs=1e-3)


@pytest.mark.parametrize("n", [10, 28, 33, 80])
def test_precision_covers_every_true_share(n):
    hits, shares = np.arange(n + 1), np.linspace(0.001, 0.999, 999)[:, None]
    table = Table.from_counts(sizes=[9000, 1000], labels=[100, n], positives=np.column_stack([0 * hits, hits]))
    low, high = table.limits(FLAGS.precision(), 0.95)
    assert (binom.pmf(hits, n, shares) * ((low <= shares) & (shares <= high))).sum(axis=1).min() >= 0.94
