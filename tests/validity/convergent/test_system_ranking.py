import numpy as np
from pytest import approx
from scipy.stats import kendalltau

import validlens as vl
from builders import finding, study
from validlens import validity as v


def ranked(ours, theirs, n=60, failures=0):
    wobble = np.tile([-0.25, 0.25], n * len(ours) // 2)
    columns = {"bot": np.repeat(list("abcde")[: len(ours)], n), "ann": np.repeat(theirs, n) + wobble}
    columns["judge"] = np.repeat(ours, n) + wobble
    columns["judge"][:failures] = np.nan
    checks, scale = [v.convergent.SystemRanking(reference="panel")], vl.Interval(low=0, high=6)
    run = study(columns, humans=["ann"], checks=checks, scale=scale, items={"system": "bot"}).interrogate()
    return finding(run, "system_tau")


def test_tau_allows_for_ties_and_the_reversed_pair_is_named():
    ours, theirs = [1, 2, 4, 3, 5], [1, 1, 3, 4, 5]
    found = ranked(ours, theirs)
    assert found.value == approx(kendalltau(ours, theirs).statistic)
    assert found.exhibits[0].rows == (("c", "d", "+1.000", "-1.000", "yes"),)


def test_the_same_order_supports_only_if_the_systems_are_clearly_apart():
    assert ranked([1, 2, 3], [2, 3, 4]).verdict == "supports"
    close = ranked([3, 3.01, 3.02], [3, 3.01, 3.02])
    assert (close.value, close.verdict) == (1, "inconclusive")
    assert ranked([1, 2, 3], [3, 2, 1]).verdict == "against"


def test_missing_answers_that_could_reverse_a_pair_unsettle_it():
    found = ranked([1, 2, 5], [1, 2, 5], failures=30)
    assert (found.verdict, found.n_missing, found.worst_case) == ("inconclusive", 30, approx((1 / 3, 1)))
