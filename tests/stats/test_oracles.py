"""Each statistic against an independent implementation or a published example."""

import krippendorff
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats as scipy_stats
from sklearn import metrics
from statsmodels.stats import inter_rater, multitest
from statsmodels.stats import proportion as sm_proportion

from validlens import stats
from validlens.stats import Design


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def flags(hits, n):
    return np.arange(n) < hits


def long_form(table):
    """Turn a raters-by-units table with NaN for missing into (units, raters, values)."""
    raters, units = np.nonzero(~np.isnan(table))
    return units, raters, table[raters, units]


def near(interval, expected, share=0.08):
    """Whether two Monte Carlo intervals agree to within a share of their width."""
    return tuple(interval) == approx(tuple(expected), abs=share * (expected[1] - expected[0]))


@pytest.mark.parametrize(("hits", "n"), [(0, 20), (1, 29), (81, 263), (15, 15)])
def test_wilson(hits, n):
    expected = sm_proportion.proportion_confint(hits, n, 0.1, "wilson")
    assert stats.proportion(flags(hits, n)).interval(0.9) == approx(expected, abs=1e-12)


def test_a_clustered_share_holds_clopper_pearson_at_the_effective_size_and_little_more(rng):
    clusters = np.arange(400) // 10
    x = (rng.random(400) < rng.beta(1, 3, 40)[clusters]).astype(float)
    fit = sm.OLS(x, np.ones(400)).fit(cov_type="cluster", cov_kwds={"groups": clusters})
    p, t = x.mean(), scipy_stats.t
    size = p * (1 - p) / fit.bse[0] ** 2 * (t.ppf(0.975, 399) / t.ppf(0.975, 39)) ** 2
    expected = sm_proportion.proportion_confint(p * size, size, method="beta")
    low, high = stats.proportion(x, Design(clusters=clusters)).interval()
    # Half a cluster of unseen exceptions could move the share by no more than 1 in 80.
    assert expected[0] - 1 / 80 < low <= expected[0]
    assert expected[1] <= high < expected[1] + 1 / 80


@pytest.mark.parametrize("counts", [(56, 70, 48, 80), (9, 10, 3, 10), (0, 10, 0, 20), (10, 10, 0, 20)])
def test_newcombe(counts):
    a, n_a, b, n_b = counts
    estimate = stats.difference(np.r_[flags(a, n_a), flags(b, n_b)], flags(n_a, n_a + n_b))
    assert estimate.interval() == approx(sm_proportion.confint_proportions_2indep(*counts, method="newcomb"))


def test_paired_newcombe_by_hand():
    # 36 both, 12 only the first, 2 only the second, 0 neither. Phi is negative, and so is not corrected.
    a, b = flags(48, 50), np.r_[np.ones(36), np.zeros(12), np.ones(2)]
    (low_a, high_a), (low_b, high_b) = (sm_proportion.proportion_confint(k, 50, method="wilson") for k in (48, 38))
    phi = -12 * 2 / np.sqrt(48 * 2 * 38 * 12)
    margins = [
        np.sqrt(u**2 + v**2 - 2 * phi * u * v)
        for u, v in ((0.96 - low_a, high_b - 0.76), (high_a - 0.96, 0.76 - low_b))
    ]
    assert stats.paired_difference(a, b).interval() == approx((0.2 - margins[0], 0.2 + margins[1]))


def test_a_small_mean_has_students_interval(rng):
    x = rng.normal(5, 2, 12)
    estimate = stats.mean(x)
    assert estimate.interval() == approx(tuple(scipy_stats.ttest_1samp(x, 0).confidence_interval()))
    assert "only 12" in estimate.warning


def test_few_clusters_get_a_t_interval_on_their_means(rng):
    x = rng.normal(size=(8, 1)) + rng.normal(size=(8, 25))
    estimate = stats.mean(x.ravel(), Design(clusters=np.arange(200) // 25))
    assert estimate.interval() == approx(tuple(scipy_stats.ttest_1samp(x.mean(axis=1), 0).confidence_interval()))
    assert "8 independent clusters" in estimate.warning


@pytest.mark.parametrize("n", [60, 900])
def test_bca_matches_scipy_on_skewed_data(rng, n):
    x = rng.lognormal(size=n)
    expected = scipy_stats.bootstrap((x,), np.mean, n_resamples=5000, random_state=rng).confidence_interval
    assert near(stats.mean(x).interval(), expected)
    assert near(stats.bootstrap(lambda positions: x[positions].mean(), n).interval(), expected, 0.12)


def test_contrasts_of_means_match_scipy(rng):
    a, b = rng.gamma(4, 1.3, 80), rng.gamma(4, 1, 120)
    for ours, combine in ((stats.difference, np.subtract), (stats.ratio_of_means, np.divide)):
        expected = scipy_stats.bootstrap(
            (a, b), lambda u, v, axis, f=combine: f(u.mean(axis), v.mean(axis)), n_resamples=4000, random_state=rng
        )
        estimate = ours(np.r_[a, b], flags(80, 200))
        assert estimate.value == approx(combine(a.mean(), b.mean()))
        assert near(estimate.interval(), expected.confidence_interval)


@pytest.mark.parametrize("weighting", [None, "linear", "quadratic"])
@pytest.mark.parametrize("categories", [2, 5])
def test_kappa(rng, weighting, categories):
    a = rng.integers(categories, size=600)
    b = np.where(rng.random(600) < 0.6, a, rng.integers(categories, size=600))
    weights = rng.uniform(1, 5, 600)
    weighted = stats.cohen_kappa(a, b, Design(weights=weights), weighting=weighting)
    assert weighted.value == approx(metrics.cohen_kappa_score(a, b, weights=weighting, sample_weight=weights))
    table = metrics.confusion_matrix(a, b)
    assert (stats.confusion(a, b, categories) == table).all()
    large_sample = inter_rater.cohens_kappa(table, wt=weighting)
    assert near(
        stats.cohen_kappa(a, b, weighting=weighting).interval(), (large_sample.kappa_low, large_sample.kappa_upp)
    )


def test_binary_kappa_is_a_little_wider_than_draws_from_the_smoothed_table(rng):
    counts = [90, 0, 3, 7]
    draws = rng.dirichlet(np.add(counts, 0.5), 40_000).reshape(-1, 2, 2)
    chance = (draws.sum(axis=1) * draws.sum(axis=2)).sum(axis=1)
    kappas = (np.trace(draws, axis1=1, axis2=2) - chance) / (1 - chance)
    estimate = stats.cohen_kappa(np.repeat([0, 0, 1, 1], counts), np.repeat([0, 1, 0, 1], counts))
    (low, high), drawn = estimate.interval(), np.quantile(kappas, [0.025, 0.975])
    assert low < drawn[0] < drawn[1] < high < low + 1.2 * np.ptp(drawn)  # Exact limits are wider, for so few.


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval", "ratio"])
@pytest.mark.parametrize("top", [1, 6])
def test_alpha_with_missing_ratings(rng, level, top):
    table = np.clip(rng.integers(top + 1, size=70) + rng.integers(-1, 2, (5, 70)), 0, top).astype(float)
    table[rng.random(table.shape) < 0.45] = np.nan
    units, _, values = long_form(table)
    estimate = stats.krippendorff_alpha(units, values, level=level)
    assert estimate.value == approx(krippendorff.alpha(table, level_of_measurement=level))
    assert estimate.n == ((~np.isnan(table)).sum(axis=0) >= 2).sum()


def test_alphas_interval_matches_recomputing_it_on_each_resample(rng):
    table = np.clip(rng.integers(4, size=120) + rng.integers(-1, 2, (3, 120)), 0, 3).astype(float)
    units, _, values = long_form(table)
    slow = stats.bootstrap(lambda kept: krippendorff.alpha(table[:, kept], level_of_measurement="ordinal"), 120)
    assert near(stats.krippendorff_alpha(units, values, level="ordinal").interval(), slow.interval(), 0.12)


def test_ratio_alpha_of_many_distinct_values(rng):
    table = rng.lognormal(size=900) * rng.lognormal(0, 0.4, (2, 900))
    table[0, :5] = 0
    units, _, values = long_form(table)
    with np.errstate(invalid="ignore"):
        chance = np.nansum((np.subtract.outer(values, values) / np.add.outer(values, values)) ** 2) / (1800 * 1799)
    observed = np.mean(((table[0] - table[1]) / table.sum(axis=0)) ** 2)
    assert stats.krippendorff_alpha(units, values, level="ratio").value == approx(1 - observed / chance, abs=1e-5)


@pytest.mark.parametrize("categories", [2, 4])
def test_fleiss(rng, categories):
    table = np.where(rng.random((6, 50)) < 0.5, np.arange(50) % categories, rng.integers(categories, size=(6, 50)))
    units, _, values = long_form(table.astype(float))
    expected = inter_rater.fleiss_kappa(inter_rater.aggregate_raters(table.T)[0])
    assert stats.fleiss_kappa(units, values).value == approx(expected)


def test_icc_is_the_two_way_analysis_of_variance(rng):
    table = rng.normal(size=40) + rng.normal(size=(4, 1)) + rng.normal(0, 0.7, (4, 40))
    units, raters, values = long_form(table)
    frame = pd.DataFrame({"unit": units, "rater": raters, "value": values})
    squares = sm.stats.anova_lm(sm.OLS.from_formula("value ~ C(unit) + C(rater)", frame).fit())["mean_sq"]
    unit, rater, error = squares
    assert stats.icc(units, raters, values).value == approx((unit - error) / (unit + 3 * error + (rater - error) / 10))


def test_icc_of_shrout_and_fleiss():
    table = np.array([[9, 6, 8, 7, 10, 6], [2, 1, 4, 1, 5, 2], [5, 3, 6, 2, 6, 4], [8, 2, 8, 6, 9, 7]], dtype=float)
    assert stats.icc(*long_form(table)).value == approx(0.29, abs=0.005)


def test_icc_recovers_the_variance_share_from_a_sparse_table(rng):
    table = rng.normal(0, 2, 3000) + rng.normal(0, 1, (300, 1)) + rng.normal(0, 1, (300, 3000))
    table[rng.random(table.shape) > 0.01] = np.nan
    assert stats.icc(*long_form(table)).value == approx(4 / 6, abs=0.03)


def test_concordance(rng):
    a = rng.normal(size=80)
    b = 0.5 + 1.3 * a + rng.normal(size=80)
    expected = 2 * np.cov(a, b, bias=True)[0, 1] / (a.var() + b.var() + (a.mean() - b.mean()) ** 2)
    assert stats.concordance(a + 1e8, b + 1e8).value == approx(expected)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (stats.pearson, scipy_stats.pearsonr),
        (stats.spearman, scipy_stats.spearmanr),
        (stats.kendall_tau, scipy_stats.kendalltau),
    ],
)
@pytest.mark.parametrize("digits", [0, 6])
def test_correlations_and_their_standard_errors(rng, ours, theirs, digits):
    a = rng.normal(size=150)
    a, b = a.round(digits), (a + rng.normal(size=150)).round(digits)
    estimate = ours(a, b)
    assert estimate.value == approx(theirs(a, b).statistic)
    jackknife = [theirs(np.delete(a, i), np.delete(b, i)).statistic for i in range(150)]
    r, variance, t = estimate.value, 149 * np.var(jackknife), scipy_stats.t(149).ppf(0.975)
    smoothed = r * 150 / 152  # With two more items, on which the correlation is 0.
    low = np.tanh(np.arctanh(smoothed) - t * np.sqrt(variance + 2 * (r / 152) ** 2) / (1 - smoothed**2))
    high = np.tanh(np.arctanh(r) + t * np.sqrt(variance) / (1 - r**2))
    assert near(estimate.interval(), (low, high), 0.02)


def test_auc_and_cliffs_delta(rng):
    positive = rng.random(200) < 0.3
    score, weights = (positive + rng.normal(size=200)).round(1), rng.uniform(1, 4, 200)
    expected = metrics.roc_auc_score(positive, score, sample_weight=weights)
    assert stats.auc(score, positive, Design(weights=weights)).value == approx(expected)
    signs = np.sign(np.subtract.outer(score[positive], score[~positive]))
    delta = stats.cliffs_delta(score, positive)
    assert delta.value == approx(signs.mean())
    delong = np.sqrt(signs.mean(axis=1).var(ddof=1) / len(signs) + signs.mean(axis=0).var(ddof=1) / signs.shape[1])
    assert np.ptp(delta.interval()) == approx(2 * 1.96 * delong, rel=0.03)


def test_cramers_v(rng):
    a = rng.integers(3, size=300)
    b = np.where(rng.random(300) < 0.4, a, rng.integers(4, size=300))
    estimate = stats.cramers_v(a, b)
    assert estimate.value == approx(scipy_stats.contingency.association(pd.crosstab(a, b).to_numpy()))
    tails = [scipy_stats.ncx2.cdf(600 * estimate.value**2, 6, 600 * limit**2) for limit in estimate.interval()]
    assert tails == approx([0.975, 0.025], abs=1e-5)


def test_heldout_gain_recovers_known_gains(rng):
    length, score = rng.normal(size=(2, 6000))
    outcome = length + score + rng.normal(0, np.sqrt(2), 6000)
    assert stats.heldout_gain(outcome, score, length[:, None]).value == approx(0.25, abs=0.03)
    assert stats.heldout_gain(outcome, length, length[:, None]).value == approx(0, abs=1e-9)
    harmed = outcome > 1
    expected = metrics.roc_auc_score(harmed, length + score) - metrics.roc_auc_score(harmed, length)
    assert stats.heldout_gain(harmed, score, length[:, None]).value == approx(expected, abs=0.01)
    alone = stats.heldout_gain(harmed, score > 0, np.empty((6000, 0)))
    assert alone.value == approx(metrics.roc_auc_score(harmed, score > 0) - 0.5, abs=0.005)


def test_multiplicity(rng):
    p = rng.random(15) ** 3
    assert stats.holm(p) == approx(multitest.multipletests(p, method="holm")[1])
    assert stats.benjamini_hochberg(p) == approx(multitest.multipletests(p, method="fdr_bh")[1])
    assert len(stats.holm([])) == len(stats.benjamini_hochberg([])) == 0
