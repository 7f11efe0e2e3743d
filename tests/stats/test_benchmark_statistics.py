"""The statistics of a benchmark, against other implementations and in simulation."""

import girth
import numpy as np
import pandas as pd
import pingouin
import pytest
from statsmodels.formula.api import mixedlm, ols
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.power import NormalIndPower

from planted.benchmarks import answers
from validlens.stats.leaderboard import difference_variances, questions_needed, score_reliability, surely_ahead
from validlens.stats.rasch import rasch
from validlens.stats.variance_components import REPEAT, variance_components


def test_reliability_and_its_interval_are_pingouins():
    scores = answers(np.linspace(-1, 1, 25), 40)
    alpha, interval = pingouin.cronbach_alpha(pd.DataFrame(scores))
    estimate = score_reliability(scores)
    assert estimate.value == pytest.approx(alpha)
    assert estimate.interval(0.95) == pytest.approx(interval, abs=5e-4)


def test_reliability_with_missing_scores_is_the_ratio_of_mean_squares():
    scores = answers(np.linspace(-1, 1, 12), 15)
    scores[np.random.default_rng(1).random(scores.shape) < 0.1] = np.nan
    rows = pd.DataFrame(scores).stack().dropna().rename_axis(["m", "q"]).reset_index(name="y")
    squares = anova_lm(ols("y ~ C(q) + C(m)", rows).fit())["mean_sq"]
    assert score_reliability(scores).value == pytest.approx(1 - squares["Residual"] / squares["C(m)"])


@pytest.mark.parametrize("questions", [30, 164, 1000])
def test_ten_equal_models_are_seldom_separated(questions):
    tables = (answers(np.zeros(10), questions, seed) for seed in range(1000))
    assert np.mean([surely_ahead(each, each).any() for each in tables]) <= 0.06


def test_two_models_are_separated_as_mcnemars_test_would():
    # Of the questions on which they differ, 14 against 5 gives z = 2.06, and 13 against 5 gives 1.89.
    for wins, expected in ((14, True), (13, False)):
        scores = np.repeat([[1.0, 0, 1, 0], [0, 1, 1, 0]], [wins, 5, 40, 40], axis=1)
        assert surely_ahead(scores, scores).tolist() == [[False, expected], [False, False]]


def test_the_variance_of_a_difference_uses_the_questions_that_both_answered():
    scores = answers([0, 1], 30)
    scores[0, :5] = scores[1, -5:] = np.nan
    assert difference_variances(scores) == pytest.approx([np.var(scores[0, 5:-5] - scores[1, 5:-5], ddof=1)])


def test_questions_needed_are_those_of_a_power_analysis():
    size = NormalIndPower().solve_power(effect_size=0.02 / 0.2**0.5, alpha=0.05, power=0.8, ratio=0)
    assert questions_needed(0.2, 0.02) == pytest.approx(size, abs=1)


def test_rasch_difficulties_agree_with_girths():
    scores = answers(np.random.default_rng(2).normal(size=300), 30)
    fit = rasch(scores)
    for theirs in (girth.rasch_conditional, girth.rasch_mml):
        difficulty = theirs(scores.T.astype(int))["Difficulty"]
        assert fit.difficulty == pytest.approx(difficulty - difficulty.mean(), abs=0.06)
    ability = girth.ability_mle(scores.T.astype(int), fit.difficulty * 30 / 29, np.ones(30))
    assert fit.ability == pytest.approx(ability, abs=0.03, nan_ok=True)


def test_rasch_gives_no_estimate_where_all_is_right_or_wrong():
    scores = np.c_[np.r_[answers(np.zeros(20), 10), np.ones((1, 10))], np.r_[np.zeros(20), 1]]
    fit = rasch(scores)
    assert (np.isnan(fit.ability[-1]), np.isnan(fit.difficulty[-1]), np.isnan(fit.difficulty).sum()) == (True, True, 1)
    assert np.isnan(rasch(np.ones((3, 3))).ability).all()


def crossed(sizes, seed=0):
    rng = np.random.default_rng(seed)
    rows = pd.MultiIndex.from_product(map(range, sizes.values()), names=list(sizes)).to_frame(index=False)
    effects = {"m": 1.0, "q": 1.5, "w": 0.7, "mq": 0.8, "mw": 0.6, "qw": 0.5, "mqw": 0.6}
    parts = [
        rng.normal(0, sd, [sizes[name] for name in source])[*rows[list(source)].to_numpy().T]
        for source, sd in effects.items()
    ]
    return rows.assign(y=sum(parts) + rng.normal(0, 0.5, len(rows)))


def components(rows, names):
    found = variance_components(rows["y"].to_numpy(), {name: rows[name].to_numpy() for name in names})
    return found and {"".join(sorted(source)): variance for source, variance in found.items()}


def test_variance_components_agree_with_statsmodels_reml():
    rows = crossed({"m": 6, "q": 8, "w": 3})
    sources = {"m": "0 + C(m)", "q": "0 + C(q)", "w": "0 + C(w)"}
    sources |= {"mq": "0 + C(m):C(q)", "mw": "0 + C(m):C(w)", "qw": "0 + C(q):C(w)"}
    fit = mixedlm("y ~ 1", rows, groups=np.ones(len(rows)), vc_formula=sources).fit(method="bfgs", gtol=1e-7)
    expected = dict(zip(fit.model.exog_vc.names, fit.vcomp, strict=True)) | {"mqw": fit.scale}
    assert components(rows, "mqw") == pytest.approx(expected, rel=0.01)


def test_repeats_are_told_from_the_interaction_and_nested_factors_are_refused():
    rows = crossed({"m": 5, "q": 6, "w": 1, "r": 3})
    squares = anova_lm(ols("y ~ C(m) * C(q)", rows).fit())["mean_sq"]
    found = components(rows, "mq")
    assert found[f"{REPEAT}mq"] == pytest.approx(squares["Residual"])
    assert found["mq"] == pytest.approx((squares["C(m):C(q)"] - squares["Residual"]) / 3)
    assert components(rows.assign(w=rows["q"] % 2), "mqw") is None
