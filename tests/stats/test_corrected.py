import numpy as np
import pytest
from pytest import approx
from statsmodels.stats.proportion import proportion_confint

from validlens import stats
from validlens.stats import Design

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
NAN = np.nan


def strata(*rows):
    """Build items from (judge's answer, items, labelled, labelled yes)."""
    judge = np.concatenate([np.full(size, answer) for answer, size, _, _ in rows])
    labels = np.concatenate([np.repeat([1, 0, NAN], [yes, n - yes, size - n]) for _, size, n, yes in rows])
    return judge, labels


def test_stratified_jeffreys_by_hand():
    estimate = stats.corrected_mean(*strata((1, 100, 40, 31), (0, 900, 60, 1)))
    q, p1, p0 = 0.1, 31 / 40, 1 / 60
    flagged = np.array(proportion_confint(31, 40, method="jeffreys"))
    unflagged = np.array(proportion_confint(1, 60, alpha=0.1, method="beta"))  # Wider, for so few.
    between = 1.959964**2 * (p1 - p0) ** 2 * q * (1 - q) / 1000
    margins = np.sqrt((q * (flagged - p1)) ** 2 + ((1 - q) * (unflagged - p0)) ** 2 + between)
    margins[1] += (p1 - p0) * (1 - 2 * q) / 1000 * (2 * 1.959964**2 + 1) / 6  # Johnson's allowance for skew.
    assert estimate.value == approx(q * p1 + (1 - q) * p0)
    assert estimate.interval() == approx(tuple(estimate.value + margins * [-1, 1]))
    assert (estimate.method, estimate.n) == ("stratified Jeffreys", 1000)


def test_failures_are_a_stratum_of_their_own():
    estimate = stats.corrected_mean(*strata((1, 100, 20, 20), (0, 800, 50, 0), (NAN, 100, 10, 9)))
    assert estimate.value == approx(0.1 + 0.09)


@pytest.mark.parametrize("answers", [(1, 0), (0.9, 0.1)])
def test_failures_without_labels_may_hold_anything(answers):
    estimate = stats.corrected_mean(*strata((answers[0], 80, 20, 20), (answers[1], 720, 180, 0), (NAN, 200, 0, 0)))
    low, high = estimate.interval()
    assert low < 0.08
    assert high > 0.28
    assert "200 items" in estimate.warning


def test_weights_undo_oversampling_within_a_stratum():
    # Half the items are a group with 40% misses, labelled at one in five; the rest have none, at one in fifty.
    judge, labels = strata((0, 500, 100, 40), (0, 500, 10, 0))
    assert stats.corrected_mean(judge, labels, Design(weights=np.repeat([5.0, 50.0], 500))).value == approx(0.2)


def test_scores_match_ppi_py():
    from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

    rng = np.random.default_rng(2)
    truth = rng.normal(3, 1, 20_000)
    judge, held = truth + rng.normal(0.5, 0.6, 20_000), np.arange(20_000) < 1500
    estimate = stats.corrected_mean(judge, np.where(held, truth, NAN))
    arguments = truth[held], judge[held], judge[~held]
    assert estimate.value == approx(ppi_mean_pointestimate(*arguments).item(), abs=3e-3)
    assert estimate.interval() == approx(tuple(np.ravel(ppi_mean_ci(*arguments, alpha=0.05))), abs=5e-3)


@pytest.mark.parametrize("scores", [False, True])
def test_copies_within_a_cluster_add_no_precision(scores):
    judge, labels = strata((1, 100, 40, 31), (0, 900, 160, 0))
    judge = judge * 0.8 + 0.1 if scores else judge
    copied = stats.corrected_mean(judge.repeat(4), labels.repeat(4), Design(clusters=np.arange(4000) // 4))
    assert copied.interval() == approx(stats.corrected_mean(judge, labels).interval(), abs=5e-4)


def test_a_judge_that_is_never_seen_to_err_may_still_err():
    judge = np.tile([1.0, 2, 3, 4, 5], 20_000)
    low, high = stats.corrected_mean(judge, np.where(np.arange(100_000) < 50, judge, NAN)).interval()
    assert low < 2.9
    assert high > 3.1


def test_a_difference_is_corrected_for_each_system_and_gains_from_shared_prompts():
    # The judge flags a quarter of both, but only half its flags of the second system are right.
    one, other = strata((1, 100, 90, 90), (0, 300, 270, 0)), strata((1, 100, 90, 45), (0, 300, 270, 0))
    arguments = np.r_[one[0], other[0]], np.r_[one[1], other[1]], np.arange(800) < 400
    apart = stats.corrected_difference(*arguments)
    paired = stats.corrected_difference(*arguments, Design(clusters=np.arange(800) % 400))
    assert apart.value == paired.value == approx(0.125)
    assert np.ptp(paired.interval()) < 0.8 * np.ptp(apart.interval())


@pytest.mark.parametrize("kind", ["flags", "scores"])
def test_a_difference_covers(kind):
    rng, first, covered = np.random.default_rng(5), np.arange(600) < 300, 0
    for _ in range(300):
        truth = np.tile(rng.random(300), 2) < np.where(first, 0.3, 0.2)
        judge = rng.random(600) < np.where(truth, np.where(first, 0.9, 0.7), 0.05)
        judge = judge + (rng.normal(0, 0.2, 600) if kind == "scores" else 0.0)
        chance = np.where(judge > 0.5, 0.6, 0.2)
        labels = np.where(rng.random(600) < chance, truth, NAN)
        design = Design(clusters=np.arange(600) % 300, weights=1 / chance)
        low, high = stats.corrected_difference(judge, labels, first, design).interval()
        covered += low <= 0.1 <= high
    assert covered / 300 > 0.92


def test_degenerate_samples_give_an_interval_of_some_width_or_a_reason():
    rng = np.random.default_rng(0)
    for _ in range(600):
        n = int(rng.choice([1, 2, 4, 10, 40]))
        judge, labels = (
            rng.choice([0, 1, rng.choice([1, 0.3, 4]), NAN], n, p=rng.dirichlet(np.full(4, 0.4))) for _ in range(2)
        )
        clusters = rng.integers(n, size=n) if rng.random() < 0.5 else None
        design = Design(clusters=clusters, weights=rng.uniform(1, 9, n))
        for estimate in (
            stats.corrected_mean(judge, labels, design),
            stats.corrected_difference(judge, labels, np.arange(n) % 2, design),
        ):
            if estimate.limits is None:
                assert estimate.undefined
            else:
                low, high = estimate.interval()
                assert low - 1e-9 <= estimate.value <= high + 1e-9
                assert 1e-6 < high - low < np.inf


def test_oversampled_flags_do_not_make_a_judge_look_sensitive():
    # 60 of 80 flags are confirmed, each standing for 2 items. None of 120 others is a miss, but each stands for 80.
    judge, truth = np.arange(200) < 80, np.arange(200) < 60
    design = Design(weights=np.where(judge, 2.0, 80.0))
    estimate = stats.share_among(judge, truth, design)
    assert (estimate.value, estimate.n) == (1, 60)
    # With no event seen, the exact upper limit at 3% is 3.5 events.
    assert estimate.interval()[0] == approx(120 / (120 + 3.5 * 80), abs=0.01)
    assert stats.difference_among(~judge, truth, np.arange(200) % 2, design).interval()[1] > 0.5
    assert stats.share_among(judge, truth).interval() == stats.proportion(np.ones(60)).interval()


@pytest.mark.parametrize("statistic", ["kappa", "alpha"])
def test_perfect_agreement_on_copies_is_no_surer_than_on_the_originals(statistic):
    def low(a, design):
        if statistic == "kappa":
            return stats.cohen_kappa(a, a, design).interval(0.9)[0]
        return stats.krippendorff_alpha(np.tile(np.arange(len(a)), 2), np.r_[a, a], design).interval(0.9)[0]

    a = (np.arange(30) < 2).astype(int)
    assert low(a.repeat(10), Design(clusters=np.arange(300) // 10)) < low(a, Design()) + 0.03 < 0.6


def test_ordinal_kappa_allows_for_a_severe_miss_that_would_weigh_much():
    # Three misses among the 70 labels for the 97% scored zero would take kappa to about 0.4.
    judge = np.repeat([0, 1, 2, 3], [70, 12, 10, 8])
    design = Design(weights=(np.array([0.97, 0.015, 0.01, 0.005]) / np.bincount(judge))[judge])
    assert stats.cohen_kappa(judge, judge, design, weighting="quadratic").interval(0.9)[0] < 0.5


def test_a_rare_severe_score_may_be_missing_from_a_sample():
    # A score of 4 on 1.5% of items is absent from one sample of 100 in five, and adds 0.06 to the mean.
    scores = np.repeat([1.0, 0.0], [5, 95])
    assert stats.mean(scores, bounds=(0, 4)).interval()[1] > 0.11
    judge = np.tile(scores, 50)
    assert stats.corrected_mean(judge, np.where(np.arange(5000) < 100, judge, NAN), bounds=(0, 4)).interval()[1] > 0.11


def test_a_rare_clustered_share_allows_for_a_cluster_full_of_cases():
    scattered = stats.proportion(np.arange(1000) % 200 == 0, Design(clusters=np.arange(1000) // 20))
    assert scattered.interval()[1] > 0.005 + 1 / 50
