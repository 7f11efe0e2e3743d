"""Every public statistic gives the right value for an array, or refuses it by name."""

import inspect

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import validlens as vl
from builders import finding, study
from validlens import stats
from validlens import validity as v
from validlens.stats import Design

N = 60
ROW = np.arange(N)
CODE, FLAG, OTHER_FLAG, NUMBER = ROW % 3 * 1.0, ROW % 2 * 1.0, ROW // 7 % 2 * 1.0, np.sqrt(ROW)
TABLE = np.column_stack([FLAG, OTHER_FLAG, ROW < 20])
CALLS = {
    "auc": {"score": NUMBER, "positive": FLAG},
    "benjamini_hochberg": {"p": ROW / N},
    "cliffs_delta": {"x": NUMBER, "first": FLAG},
    "cohen_kappa": {"a": CODE, "b": FLAG},
    "concordance": {"a": NUMBER, "b": CODE},
    "confusion": {"a": CODE, "b": FLAG, "categories": 3},
    "corrected_difference": {"judge": FLAG, "labels": FLAG, "first": OTHER_FLAG},
    "corrected_mean": {"judge": FLAG, "labels": OTHER_FLAG},
    "cramers_v": {"a": CODE, "b": FLAG},
    "difference": {"x": NUMBER, "first": FLAG},
    "difference_among": {"x": FLAG, "among": OTHER_FLAG, "first": ROW < 30},
    "differential_functioning": {"correct": TABLE, "focal": FLAG},
    "fleiss_kappa": {"units": ROW // 2, "values": CODE},
    "heldout_gain": {"outcome": NUMBER, "score": CODE, "baseline": TABLE},
    "holm": {"p": ROW / N},
    "icc": {"units": ROW // 2, "raters": FLAG, "values": NUMBER},
    "item_analysis": {"scores": TABLE},
    "kendall_tau": {"a": NUMBER, "b": CODE},
    "krippendorff_alpha": {"units": ROW // 2, "values": CODE},
    "mean": {"x": NUMBER},
    "paired_difference": {"a": NUMBER, "b": CODE},
    "pearson": {"a": NUMBER, "b": CODE},
    "proportion": {"x": FLAG},
    "ratio_of_means": {"x": NUMBER, "first": FLAG},
    "share_among": {"x": FLAG, "among": OTHER_FLAG},
    "spearman": {"a": NUMBER, "b": CODE},
    "bootstrap": {"statistic": lambda rows: NUMBER[rows].mean(), "n": N},
}
ARRAYS = [(name, key) for name, call in CALLS.items() for key, value in call.items() if isinstance(value, np.ndarray)]
WITH_DESIGN = [name for name in CALLS if "design" in inspect.signature(getattr(stats, name)).parameters]


def call(name, **changes):
    return getattr(stats, name)(**CALLS[name] | changes)


def spoiled(values, value):
    values = np.array(values, dtype=object if isinstance(value, str) else float)
    values[3] = value
    return values


def test_every_public_function_is_tried():
    assert set(CALLS) == {name for name in stats.__all__ if inspect.isfunction(getattr(stats, name))}


@pytest.mark.parametrize(("name", "argument"), ARRAYS)
def test_what_is_not_a_finite_number_is_refused_by_name(name, argument):
    for value in (np.inf, "high") if argument in ("judge", "labels") else (np.inf, "high", np.nan):
        with pytest.raises(vl.InputError, match=f"^{argument} must hold"):
            call(name, **{argument: spoiled(CALLS[name][argument], value)})


@pytest.mark.parametrize(("name", "argument"), ARRAYS)
def test_unequal_lengths_and_other_shapes_are_refused(name, argument):
    with pytest.raises(vl.InputError, match="its shape is"):
        call(name, **{argument: CALLS[name][argument].reshape(N, 1, -1)})
    if sum(each == name for each, _ in ARRAYS) > 1:
        with pytest.raises(vl.InputError, match="They must be as many"):
            call(name, **{argument: CALLS[name][argument][:1]})


CODED = [
    (name, argument)
    for name, argument in ARRAYS
    if argument in ("first", "positive", "among", "focal", "units", "raters") or name in ("cohen_kappa", "confusion")
]


@pytest.mark.parametrize(("name", "argument"), CODED)
@pytest.mark.parametrize("value", [0.5, -1])
def test_a_code_is_never_truncated(name, argument, value):
    with pytest.raises(vl.InputError, match=rf"{argument}\[3\] is {value}"):
        call(name, **{argument: spoiled(CALLS[name][argument], value)})


@pytest.mark.parametrize("name", WITH_DESIGN)
def test_bad_weights_and_clusters_are_refused_and_lists_are_read(name):
    units = N // 2 if "units" in CALLS[name] else N
    weights, clusters = 1.0 + np.arange(units) % 4, np.arange(units) // 2
    for value in (0, -1, np.nan, np.inf):
        with pytest.raises(vl.InputError, match=r"weights\[3\]"):
            call(name, design=Design(weights=spoiled(weights, value)))
    for design in (
        Design(weights=weights[1:]),
        Design(clusters=clusters[1:]),
        Design(clusters=spoiled(clusters, np.nan)),
    ):
        with pytest.raises(vl.InputError, match=r"Give it one for each|clusters\[3\]"):
            call(name, design=design)
    typed = Design(weights=weights.tolist(), clusters=pd.Series(clusters, index=np.arange(units)[::-1]))
    assert (
        call(name, design=typed).interval() == call(name, design=Design(weights=weights, clusters=clusters)).interval()
    )


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: stats.proportion([0, 1, 2]), "from 0 to 1"),
        (lambda: stats.holm([0.2, 5]), "from 0 to 1"),
        (lambda: stats.mean([1, 7], bounds=(1, 5)), "7 lies outside"),
        (lambda: stats.mean([1, 2], bounds=(5, 1)), "low end"),
        (lambda: stats.cohen_kappa([1, 2], [1, 2], categories=2), "positions 0 to 1"),
        (lambda: stats.cohen_kappa([0, 1], [0, 1], weighting="squared"), "'quadratic'"),
        (lambda: stats.krippendorff_alpha([0, 0], [0, 1], level="ordered"), "'ordinal'"),
        (lambda: stats.confusion([0, 1], [0, 1], 2, np.array([1, -1])), r"weights\[1\]"),
        (lambda: stats.proportion([0, 1], np.ones(2)), "must be a Design"),
        (lambda: stats.proportion([0, 1]).interval(95), "such as 0.95"),
    ],
)
def test_other_mistakes_are_named(mistake, message):
    with pytest.raises(vl.InputError, match=message):
        mistake()


def test_a_check_that_passes_a_bad_array_does_not_cost_the_study_its_results():
    class Careless(vl.Check):
        lens = "content"

        def examine(self, evidence):
            yield vl.Finding.described(stats.mean(evidence.scores().values), statistic="s", question="?", summary=".")

    run = study({"judge": [1, 0, np.nan]}, checks=[Careless()]).interrogate()
    assert "x[2] is nan" in finding(run, "check_failed").exhibits[0].rows[0][0]


def test_raters_and_a_judge_who_all_give_one_number_do_not_disagree_through_rounding():
    columns = dict.fromkeys(["judge", "a", "b", "c"], np.full(50, 0.7))
    checks = [v.convergent.Agreement(reference="panel"), v.reliability.Raters(reference="panel")]
    run = study(columns, humans=["a", "b", "c"], scale=vl.Interval(), checks=checks).interrogate()
    assert {(each.verdict, each.value) for each in run.findings if each.bar} == {("inconclusive", None)}
    assert stats.concordance([0.7] * 9, [np.mean([0.7] * 3)] * 9).value is None
    assert stats.spearman([0.3, 0.1 + 0.2, 0.3], [1, 2, 3]).value is None


def test_equal_averages_are_equal_numbers():
    answers = np.array([[0.1, 0.2, 0.3], [0.3, 0.2, 0.1], [0.2, 0.2, 0.2], [0, 0, 1]])
    assert vl.Mean().combine(answers, vl.Interval(), None).tolist() == [0.2, 0.2, 0.2, approx(1 / 3, rel=1e-15)]
