"""What must hold for every statistic: invariances, honest intervals on degenerate samples, and reasons."""

import numpy as np
import pytest
from pytest import approx

from validlens import stats
from validlens.stats import Design

pytestmark = pytest.mark.filterwarnings("error")


def pairs(a, b):
    return np.tile(np.arange(len(a)), 2), np.r_[a, b]


def rated(a, b):
    units, values = pairs(a, b)
    return units, np.arange(2).repeat(len(a)), values


# Each takes two columns of positions from 0 to 3.
STATISTICS = {
    "proportion": lambda a, b, d: stats.proportion(a > 1, d),
    "mean": lambda a, b, d: stats.mean(a + 2, d, bounds=(2, 5)),
    "risk difference": lambda a, b, d: stats.difference(a > 1, b > 1, d),
    "difference": lambda a, b, d: stats.difference(a + 2, b > 1, d),
    "paired shares": lambda a, b, d: stats.paired_difference(a > 1, b > 1, d),
    "paired": lambda a, b, d: stats.paired_difference(a, b, d),
    "ratio": lambda a, b, d: stats.ratio_of_means(a + 1, b > 1, d),
    "delta": lambda a, b, d: stats.cliffs_delta(a, b > 1, d),
    "auc": lambda a, b, d: stats.auc(a, b > 1, d),
    "binary kappa": lambda a, b, d: stats.cohen_kappa(a > 1, b > 1, d, categories=2),
    "kappa": lambda a, b, d: stats.cohen_kappa(a, b, d, categories=4),
    "weighted kappa": lambda a, b, d: stats.cohen_kappa(a, b, d, weighting="quadratic"),
    "binary alpha": lambda a, b, d: stats.krippendorff_alpha(*pairs(a > 1, b > 1), d),
    "alpha": lambda a, b, d: stats.krippendorff_alpha(*pairs(a, b), d),
    "ordinal alpha": lambda a, b, d: stats.krippendorff_alpha(*pairs(a, b), d, level="ordinal"),
    "ratio alpha": lambda a, b, d: stats.krippendorff_alpha(*pairs(a, b), d, level="ratio"),
    "fleiss": lambda a, b, d: stats.fleiss_kappa(*pairs(a, b), d),
    "icc": lambda a, b, d: stats.icc(*rated(a, b), d),
    "concordance": stats.concordance,
    "pearson": stats.pearson,
    "spearman": stats.spearman,
    "kendall": stats.kendall_tau,
    "cramer": stats.cramers_v,
}
every = pytest.mark.parametrize("statistic", STATISTICS.values(), ids=STATISTICS)


def sample(n, seed=3):
    rng = np.random.default_rng(seed)
    a = rng.integers(4, size=n)
    return a, np.where(rng.random(n) < 0.6, a, rng.integers(4, size=n))


@every
def test_the_order_of_items_and_the_names_of_clusters_do_not_matter(statistic):
    a, b = sample(200)
    rng = np.random.default_rng(0)
    design = Design(clusters=rng.integers(40, size=200), weights=rng.choice([1.0, 4.0], 200))
    order, names = rng.permutation(200), rng.permutation(1000) - 500
    shuffled = Design(clusters=names[design.clusters][order], weights=7 * design.weights[order])
    before, after = statistic(a, b, design), statistic(a[order], b[order], shuffled)
    assert after.value == approx(before.value)
    assert after.interval() == approx(before.interval(), abs=1e-6)


@every
def test_copies_within_a_cluster_add_no_precision(statistic):
    a, b = sample(150)
    once = statistic(a, b, Design())
    copied = statistic(a.repeat(5), b.repeat(5), Design(clusters=np.arange(150).repeat(5)))
    assert copied.value == approx(once.value, abs=0.01)
    assert np.ptp(copied.interval()) == approx(np.ptp(once.interval()), rel=0.12)


@every
def test_four_times_the_clusters_halve_the_interval(statistic):
    a, b = sample(200)
    widths = [np.ptp(statistic(np.tile(a, k), np.tile(b, k), Design()).interval()) for k in (1, 4)]
    assert widths[1] == approx(widths[0] / 2, rel=0.15)


@every
def test_a_weight_counts_as_so_many_copies(statistic):
    a, b = sample(300)
    times = np.where(a > 1, 1, 3)
    weighted = statistic(a, b, Design(weights=times.astype(float)))
    assert weighted.value == approx(statistic(a.repeat(times), b.repeat(times), Design()).value, abs=0.003)


@every
def test_one_cluster_gives_a_value_and_a_reason_but_no_interval(statistic):
    estimate = statistic(*sample(50), Design(clusters=np.zeros(50, dtype=int)))
    assert estimate.value is not None
    assert estimate.interval() is None
    assert "single cluster" in estimate.undefined


@every
def test_perfect_agreement_still_has_an_interval(statistic):
    a, _ = sample(60)
    estimate = statistic(a, a, Design())
    low, high = estimate.interval()
    assert low <= estimate.value <= high
    assert high - low > 0.02


@every
def test_no_items_is_undefined(statistic):
    nothing = np.array([], dtype=int)
    estimate = statistic(nothing, nothing, Design(clusters=nothing, weights=np.array([])))
    assert (estimate.value, estimate.interval(), estimate.n) == (None, None, 0)
    assert estimate.undefined


@every
def test_tiny_and_lopsided_samples_give_an_interval_of_some_width_or_a_reason(statistic):
    rng = np.random.default_rng(1)
    for _ in range(60):
        n = int(rng.choice([1, 2, 3, 5, 12, 40]))
        a, b = rng.choice(4, (2, n), p=rng.dirichlet(np.full(4, 0.3)))
        clusters = rng.integers(rng.integers(1, 2 * n + 1), size=n) if rng.random() < 0.5 else None
        estimate = statistic(
            a, b, Design(clusters=clusters, weights=rng.uniform(1, 9, n) if rng.random() < 0.3 else None)
        )
        if estimate.limits is None:
            assert estimate.undefined
            continue
        (low, high), (inner_low, inner_high) = estimate.interval(0.99), estimate.interval(0.9)
        assert low - 1e-9 <= inner_low <= estimate.value + 1e-9
        assert estimate.value - 1e-9 <= inner_high <= high + 1e-9
        assert 1e-6 < inner_high - inner_low < np.inf


@pytest.mark.parametrize("name", ["kappa", "alpha", "fleiss", "cramer"])
def test_nominal_statistics_ignore_which_category_is_which(name):
    a, b = sample(200)
    renamed = np.array([2, 0, 3, 1])
    before, after = STATISTICS[name](a, b, Design()), STATISTICS[name](renamed[a], renamed[b], Design())
    assert after.value == approx(before.value)
    assert after.interval() == approx(before.interval(), abs=1e-6)


def test_agreement_on_one_class_is_undefined_and_a_constant_judge_scores_zero():
    never, labels = np.zeros(100), np.arange(100) < 20
    assert "every rating is the same" in stats.cohen_kappa(never, never).undefined
    assert "every rating is the same" in stats.krippendorff_alpha(*pairs(never, never)).undefined
    estimate = stats.cohen_kappa(never, labels)
    assert estimate.value == 0
    assert estimate.interval()[1] < 0.3
    assert "same answer" in estimate.warning


def test_a_constant_sample_has_an_interval_only_on_a_scale_with_ends():
    assert stats.mean(np.full(40, 0.1)).interval() is None
    unseen = -np.log(0.05) / 40  # The Poisson limit for a count of none.
    assert stats.mean(np.full(40, 5), bounds=(1, 5)).interval() == approx((5 - 4 * unseen, 5), abs=1e-4)


def test_a_share_of_zero_counts_each_cluster_once():
    estimate = stats.proportion(np.zeros(500), Design(clusters=np.arange(500) // 10))
    assert estimate.interval() == approx((0, 1 - 0.025 ** (1 / 50)))


def test_the_bootstrap_waits_until_an_interval_is_wanted():
    x, calls = np.arange(50.0), []

    def total(positions):
        calls.append(positions)
        return x[positions].sum()

    estimate = stats.bootstrap(total, 50, Design(clusters=np.arange(50) % 35))
    assert (estimate.value, len(calls)) == (1225, 2)
    assert np.bincount(calls[1], minlength=50)[:15].tolist() == np.bincount(calls[1], minlength=50)[35:].tolist()


def test_a_median_of_few_values_has_an_interval_of_some_width():
    x = np.repeat([1.0, 2, 3], [14, 32, 14])
    assert np.ptp(stats.bootstrap(lambda positions: np.median(x[positions]), 60).interval(0.9)) > 0
    assert stats.bootstrap(lambda positions: 1.0, 60).interval() is None
    assert stats.bootstrap(lambda positions: np.nan, 60).value is None
