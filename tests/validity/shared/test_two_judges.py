import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from validlens.errors import InputError
from validlens.instruments.scales import Binary, Interval, Nominal, Ordinal
from validlens.stats.estimate import Design
from validlens.validity.core.answers import Scores
from validlens.validity.shared.two_judges import compare_judges

FOUR = ("a", "b", "c", "d")
SCALES = {"binary": Binary(), "nominal": Nominal(options=FOUR), "ordinal": Ordinal(options=FOUR), "number": Interval()}


def answers(kind, noises=(1.0, 0.3), count=400):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=count)
    values = np.array([*(truth + noise * rng.normal(size=count) for noise in noises), truth])
    if kind == "number":
        return values
    return SCALES[kind].codes[np.digitize(values, [0.5] if kind == "binary" else [-0.6, 0, 0.6])]


def paired(kind, values, *design, **options):
    return compare_judges(*(Scores(SCALES[kind], x, np.ones(len(x), dtype=bool)) for x in values), *design, **options)


def expected(kind, judge, labels, weights=None):
    if kind != "number":
        weighting = "quadratic" if kind == "ordinal" else None
        return cohen_kappa_score(judge, labels, weights=weighting, sample_weight=weights)
    spread = np.cov(judge, labels, ddof=0, aweights=weights)
    return 2 * spread[0, 1] / (spread.trace() + np.average(judge - labels, weights=weights) ** 2)


@pytest.mark.parametrize("kind", SCALES)
def test_each_agreement_is_weighted_and_counts_only_the_chosen_items(kind):
    values, chosen = answers(kind), np.arange(400) % 4 > 0
    weights = np.where(values[0] > 0, 1.0, 3.0)
    result = paired(kind, values, Design(weights=weights), among=chosen)
    first, second = (expected(kind, judge[chosen], values[2][chosen], weights[chosen]) for judge in values[:2])
    assert (result.first.value, result.second.value) == pytest.approx((first, second))
    assert result.difference.value == pytest.approx(second - first)
    assert result.better() == "second"
    assert not result.put_right[~chosen].any()


@pytest.mark.parametrize("kind", SCALES)
def test_the_interval_is_about_as_wide_as_the_jackknife_says(kind):
    values = answers(kind)
    rests = [values[:, np.arange(400) % 40 != part] for part in range(40)]
    gains = [expected(kind, second, labels) - expected(kind, first, labels) for first, second, labels in rests]
    low, high = paired(kind, values).interval()
    assert 0.8 < (high - low) / (2 * 1.96 * np.sqrt(39 * np.var(gains))) < 1.5


@pytest.mark.parametrize("kind", SCALES)
def test_failing_on_the_hard_items_does_not_make_a_judge_better(kind):
    judge, _, labels = answers(kind)
    hard = np.abs(judge - labels) > 0.9
    result = paired(kind, [judge, np.where(hard, np.nan, judge), labels])
    assert result.difference.value <= 1e-9
    assert result.failures == (0, hard.sum())
    assert not result.put_right.any()


def test_copies_within_a_cluster_add_no_certainty():
    values = answers("binary", count=100)
    once = np.ptp(paired("binary", values).interval())
    copies = paired("binary", values.repeat(4, axis=1), Design(clusters=np.arange(400) // 4))
    assert np.ptp(copies.interval()) >= 0.95 * once


def test_a_split_panel_counts_half_each_way():
    values = answers("binary")
    values[2, :40] = 0.5
    sides = np.concatenate([np.floor(values[2]), np.ceil(values[2])])
    result = paired("binary", values)
    assert result.second.value == pytest.approx(cohen_kappa_score(np.tile(values[1], 2), sides))
    assert not (result.put_right | result.gone_wrong)[:40].any()


def test_labels_that_are_missing_where_the_judges_differ_leave_it_open():
    values = answers("binary", noises=(0.5, 0.5))
    values[2, (values[0] == values[2]) & (values[1] != values[2])] = np.nan
    result = paired("binary", values)
    assert result.difference.value > 0.1
    assert result.better() is None


@pytest.mark.parametrize("order", [1, -1])
def test_the_gain_of_a_nearly_perfect_judge_is_covered_and_never_lies_at_a_limit(order):
    def kappa(caught, false_flags, rate=0.2):
        flagged = rate * caught + (1 - rate) * false_flags
        return 2 * rate * (1 - rate) * (caught - false_flags) / (flagged * (1 - rate) + rate * (1 - flagged))

    judges, rng, beyond = [(0.3, 0.03), (0.97, 0.005)][::order], np.random.default_rng(0), 0
    gain, everything, drawn = kappa(*judges[1]) - kappa(*judges[0]), np.ones(2000, dtype=bool), np.arange(2000) < 60
    for _ in range(200):
        truth = rng.random(2000) < 0.2
        given = [Scores(Binary(), 1.0 * (rng.random(2000) < np.where(truth, *each)), everything) for each in judges]
        result = compare_judges(*given, Scores(Binary(), np.where(drawn, truth, np.nan), drawn), whole=True)
        low, high = result.interval()
        assert low + 0.02 < result.difference.value < high - 0.02
        beyond += not low <= gain <= high
    assert beyond <= 0.05 * 200


def test_judges_on_different_scales_are_refused():
    one, other = (Scores(SCALES[kind], np.zeros(3), np.ones(3, dtype=bool)) for kind in ("binary", "ordinal"))
    with pytest.raises(InputError, match="one scale only"):
        compare_judges(one, other, one)
