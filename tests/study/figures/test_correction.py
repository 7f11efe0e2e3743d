"""Measurements that a sample of labels corrects."""

import numpy as np
import pytest
from pytest import approx

import validlens as vl
from builders import finding, plan, study
from validlens import validity as v

# 100 flagged items, of which 20 are labelled and 15 confirmed; 400 others, of which 80 are labelled and 4 were missed.
JUDGE = np.repeat([1, 0], [100, 400])

HUMAN = np.repeat([1, 0, np.nan, 1, 0, np.nan], [15, 5, 80, 4, 76, 320])
RANDOM = {"sample": vl.Sample()}


def corrected(run):
    return {(each.group, each.option): each for each in run.measurements if each.kind == "corrected"}


def test_a_random_sample_corrects_the_measurement_overall_and_by_group():
    columns = {"judge": JUDGE, "human": HUMAN, "half": ["even", "odd"] * 250}
    run = study(columns, humans="human", panel=RANDOM, items={"group": "half"}).interrogate()
    overall = corrected(run)[None, None]
    assert overall.value == approx(0.2 * 15 / 20 + 0.8 * 4 / 80)
    assert (overall.n, overall.n_labelled, overall.reference, run.uncorrected) == (500, 100, "panel", None)
    assert corrected(run)["even", None].value == approx(0.2 * 8 / 10 + 0.8 * 2 / 40)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({}, "no people"),
        ({"humans": "human"}, "no record that the replies given to the panel were chosen at random"),
        ({"humans": "human", "panel": RANDOM | {"kind": "rule", "qualified": None}}, "no other checked source"),
        ({"humans": "human", "panel": RANDOM, "operationalization": plan(population=vl.Max())}, "only an average"),
    ],
)
def test_a_run_says_why_nothing_is_corrected(changes, reason):
    run = study({"judge": JUDGE, "human": HUMAN}, **changes).interrogate()
    assert not corrected(run)
    assert reason in run.uncorrected


def test_unchecked_raters_correct_with_a_caveat():
    run = study({"judge": JUDGE, "human": HUMAN}, humans="human", panel=RANDOM | {"qualified": None}).interrogate()
    assert "nobody checked" in corrected(run)[None, None].caveats[0]


def oversampled(human):
    chances = {f"i{i}": 0.5 for i in range(50)} | {f"i{i}": 0.125 for i in range(100, 150)}
    sample, checks = vl.Sample(probabilities=chances), [v.convergent.Agreement(reference="panel")]
    return study({"judge": JUDGE, "human": human}, humans="human", panel={"sample": sample}, checks=checks)


def test_error_rates_are_weighted_by_the_sample():
    run = oversampled(np.repeat([1, 0, np.nan, 1, 0, np.nan], [40, 10, 50, 5, 45, 350])).interrogate()
    assert finding(run, "sensitivity").value == approx(40 * 2 / (40 * 2 + 5 * 8))
    assert corrected(run)[None, None].value == approx((40 * 2 + 5 * 8) / 500)


def test_items_drawn_and_left_unlabelled_are_missing_and_bounded():
    run = oversampled(np.repeat([1, np.nan, 0, np.nan], [40, 60, 50, 350])).interrogate()
    overall = corrected(run)[None, None]
    assert (overall.n_missing, overall.worst_case) == (10, approx((0.16, 0.2)))
    assert finding(run, "kappa").n_missing == 10
    assert {each.instrument: each.missing for each in run.tallies}["panel"] == {"not_rated": 10}


def test_a_lopsided_sample_that_is_called_random_cannot_support():
    human = np.where(np.arange(500) < 160, JUDGE, np.nan)
    checks = [v.convergent.Agreement(reference="panel")]
    kappa = finding(study({"judge": JUDGE, "h": human}, humans="h", panel=RANDOM, checks=checks).interrogate(), "kappa")
    assert (kappa.value, kappa.verdict) == (1, "inconclusive")
    assert "said to be a simple random sample" in kappa.caveats[0]


def test_each_option_of_a_nominal_scale_is_corrected():
    judge = np.repeat(["a", "b", "c"], 100)
    human = np.repeat(["a", None, "b", "a", None, "c", None], [20, 80, 10, 10, 80, 20, 80])
    scale = vl.Nominal(options=["a", "b", "c"])
    run = study({"judge": judge, "human": human}, humans="human", panel=RANDOM, scale=scale).interrogate()
    assert corrected(run)[None, "c"].value == approx(1 / 3)
    assert sum(each.value for each in corrected(run).values()) == approx(1)


def test_a_biased_score_is_corrected():
    rng = np.random.default_rng(0)
    truth = rng.normal(5, 2, 1000)
    columns = {"judge": truth + 1 + rng.normal(0, 0.3, 1000), "human": np.where(np.arange(1000) < 100, truth, np.nan)}
    overall = corrected(study(columns, humans="human", panel=RANDOM, scale=vl.Interval()).interrogate())[None, None]
    assert overall.value == approx(truth.mean(), abs=0.1)
    assert overall.method == "stratified beta"


def test_oversampling_flags_does_not_hide_misses():
    # All 200 flags are confirmed. None of 50 labels among 5,000 other items is a miss, which proves little.
    judge, labelled = np.arange(5200) < 200, np.arange(5200) < 250
    sample = vl.Sample(probabilities={f"i{i}": 1 if i < 200 else 0.01 for i in range(250)})
    columns = {"judge": judge, "human": np.where(labelled, judge, np.nan), "half": ["even", "odd"] * 2600}
    checks = [v.convergent.Agreement(reference="panel"), v.consequential.ErrorGaps(reference="panel", by="half")]
    run = study(columns, humans="human", panel={"sample": sample}, checks=checks).interrogate()
    assert finding(run, "sensitivity").verdict == finding(run, "miss_gap", "even").verdict == "inconclusive"


@pytest.mark.parametrize(
    ("population", "scale", "values"),
    [
        (vl.Mean(), vl.Ratio(), [0, 0, 0, 0, 2, 40]),
        (vl.Median(), vl.Ratio(), [0, 0, 1, 30, 40, 50]),
        (vl.Median(), vl.Interval(low=0, high=50), [0, 0, 1, 30, 40, 50]),
    ],
)
def test_an_interval_stops_at_the_end_of_the_scale(population, scale, values):
    declared = plan(scale=scale, population=population)
    (measurement,) = study({"judge": values}, operationalization=declared).interrogate().measurements
    assert measurement.low == 0
    assert measurement.value < measurement.high <= (scale.limits[1] or np.inf)


def with_a_sampled_panel(checks, population=None):
    """The panel rates all 100 flagged items and confirms 80, and one in ten of 900 others, of which it flags 9."""
    judge = np.repeat([1, 0], [100, 900])
    human = np.repeat([1, 0, 1, 0, np.nan], [80, 20, 9, 81, 810])
    sample = vl.Sample(probabilities={f"i{i}": 1 if i < 100 else 0.1 for i in range(190)})
    columns = {"judge": judge, "human": human, "part": np.where(np.arange(1000) < 10, "first", "rest")}
    declared = plan(population=population or vl.Mean())
    return study(columns, humans="human", panel={"sample": sample}, checks=checks, operationalization=declared)


def test_a_sampled_reference_is_weighted_wherever_it_stands():
    groups = {"column": "part", "higher": "first", "lower": "rest", "known_from": "It was planted."}
    checks = [
        v.hypothesis.Exceeds(lower="panel", known_from="It was planted."),
        v.hypothesis.KnownGroups(instrument="panel", **groups),
        v.convergent.Agreement(instrument="panel", reference="judge"),
    ]
    run = with_a_sampled_panel(checks).interrogate()
    exceeds = finding(run, "expected_gap")
    assert exceeds.value == approx((100 - 170) / 1000)  # Unweighted, the judge would seem to find more.
    assert "gave 10" in exceeds.summary and "gave 17" in exceeds.summary
    assert finding(run, "risk_difference").value == approx(1 - 160 / 990)
    chance = 0.1 * 0.17 + 0.9 * 0.83
    assert finding(run, "kappa").value == approx((0.89 - chance) / (1 - chance))


def test_an_aggregation_that_cannot_be_weighted_refuses_a_weighted_sample():
    check = v.hypothesis.Exceeds(lower="panel", known_from="It was planted.")
    with pytest.raises(vl.InputError, match="more likely to be drawn"):
        with_a_sampled_panel([check], vl.Median()).interrogate()
