"""From answers to a measurement, without a failure ever becoming a number."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint

import validlens as vl
from builders import study


def test_the_prevalence_has_a_wilson_interval_and_bounds_for_what_is_missing():
    run = study({"judge": ["yes"] * 9 + ["no"] * 81 + [None] * 10}).interrogate()
    (overall,) = run.measurements
    assert (overall.value, overall.n, overall.n_missing) == (0.1, 90, 10)
    assert (overall.low, overall.high) == pytest.approx(proportion_confint(9, 90, method="wilson"))
    assert overall.worst_case == pytest.approx((0.09, 0.19))
    assert run.tallies[0].missing == {"abstained": 10}


def test_with_no_answers_there_is_no_figure():
    failing = vl.Function(name="judge", function=lambda item: 1 / 0)
    run = study({"judge": [0, 1]}, instrument=failing).interrogate()
    assert (run.measurements[0].value, run.measurements[0].n_missing) == (None, 2)
    assert run.tallies[0].missing == {"error": 2}
    assert run.to_frame("observations")["note"].tolist() == ["ZeroDivisionError: division by zero"] * 2


def test_groups_are_measured_and_probes_stay_out():
    frame = pd.DataFrame({"id": list("abcdef"), "judge": [1, 0, 0, 0, 1, 1], "g": list("xxyyxx")})
    frame["kind"] = ["real"] * 4 + ["probe", "lure"]
    sets = {
        name: vl.Items(frame=frame, group="g", where={"kind": kind})
        for name, kind in {"items": "real", "probes": "probe", "eliciting": "lure"}.items()
    }
    run = study(frame).replace(**sets).interrogate()
    assert {each.group: (each.value, each.n) for each in run.measurements} == {
        None: (0.25, 4),
        "x": (0.5, 2),
        "y": (0, 2),
    }


def test_clusters_widen_the_interval():
    columns = {"judge": np.repeat([1] * 10 + [0] * 30, 10), "chat": np.repeat(np.arange(40), 10)}
    (clustered,) = study(columns, items={"cluster": "chat"}).interrogate().measurements
    low, high = proportion_confint(10, 40, method="wilson")  # Identical answers make each cluster one item.
    assert clustered.high - clustered.low >= high - low


def test_a_nominal_scale_gives_the_share_of_each_option():
    run = study({"judge": list("aabc")}, scale=vl.Nominal(options=list("abc"))).interrogate()
    assert {each.option: each.value for each in run.measurements} == {"a": 0.5, "b": 0.25, "c": 0.25}


@pytest.mark.parametrize(
    ("scale", "answers", "mean"),
    [
        (vl.Ordinal(options=[0, 5, 10]), [0, 10, 10, 5], 6.25),
        (vl.Ordinal(options=["low", "mid", "high"]), ["low", "HIGH", "high", "mid"], 2.25),
        (vl.Interval(), [-1.5, 2, 3, 0.5], 1),
        (vl.Ratio(), [1, 2, 3, 6], 3),
    ],
)
def test_ordered_scales_are_averaged(scale, answers, mean):
    assert study({"judge": answers}, scale=scale).interrogate().measurements[0].value == mean
