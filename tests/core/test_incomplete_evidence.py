"""Checks count every answer that is lacking, weigh unequal samples, and take no category's code for an amount."""

import pandas as pd
import pytest

import validlens as vl
from builders import CHECKED, finding, study
from validlens import validity as v
from validlens.wording import coefficient, figure

KNOWN = {"column": "g", "known_from": "It was planted."}
COLOURS = vl.Nominal(options=["red", "green", "blue"])


def source(name, values, **fields):
    """Ratings of the builder's items, in order. None is an item without a row."""
    frame = pd.DataFrame({"id": [f"i{row}" for row in range(len(values))], name: values}).dropna()
    return vl.Ratings(name=name, frame=frame, raters=name, **fields)


@pytest.mark.parametrize(
    ("check", "worst_case"),
    [
        (v.discriminant.Controls(column="g", group="b", because="It was planted."), (0, 0.5)),
        (v.hypothesis.KnownGroups(higher="a", lower="b", **KNOWN), (0.5, 1)),
        (v.hypothesis.MatchedPairs(pair="pair", higher="a", lower="b", **KNOWN), (0.5, 1)),
    ],
)
def test_a_probe_without_a_row_is_missing(check, worst_case):
    # Every probe in a is flagged. Of the 200 in b, half are cleared and half are not in the judge's file.
    ids = [f"i{row}" for row in range(1, 401)]
    probes = pd.DataFrame({"id": ids, "g": ["a"] * 200 + ["b"] * 200, "pair": list(range(200)) * 2})
    judge = source("judge", [0] + [1] * 200 + [0] * 100, kind="model")
    run = study({"judge": [0]}, instrument=judge, probes=vl.Items(frame=probes), checks=[check]).interrogate()
    assert run.findings[0].n_missing == 100
    assert run.findings[0].worst_case == pytest.approx(worst_case)


def test_a_rival_that_fails_on_the_false_flags_cannot_hide_them():
    rival = source("rival", [1] * 200 + [0] * 200 + ["?"] * 50, scale=vl.Binary(), kind="rule", off_scale="missing")
    check = v.discriminant.FalseFlagGap(reference="panel", rival=rival)
    declared = study({"judge": [0] * 400 + [1] * 50, "a": [0] * 450}, humans=["a"])
    run = declared.replace(references=[*declared.references, rival], checks=[check]).interrogate()
    gap = finding(run, "rival_false_flag_gap")
    assert (gap.value, gap.n_missing, gap.verdict) == (0, 50, "inconclusive")
    assert gap.worst_case == pytest.approx((-50 / 250, 50 / 250))


def test_two_groups_that_mirror_each_other_give_one_gap_in_failures():
    columns = {"judge": [None] * 10 + [0] * 90, "g": ["few"] * 40 + ["many"] * 60}
    (gap,) = study(columns, checks=[v.content.FailurePattern(by="g")]).interrogate().findings
    assert (gap.group, gap.value) == ("few", 10 / 40)


def test_two_classes_that_mirror_each_other_give_one_gap_in_failures():
    columns = {"judge": [None] * 10 + ["red"] * 90, "a": ["blue"] * 40 + ["red"] * 60}
    check = v.content.FailurePattern(reference="panel")
    (gap,) = study(columns, humans=["a"], scale=COLOURS, checks=[check]).interrogate().findings
    assert gap.value == 10 / 40


def test_an_outcome_observed_on_an_unequal_sample_is_weighted():
    # The outcome follows 20 of 100 flagged items and 20 of 200 others. All 40 were drawn, and a quarter of the rest.
    judge = [1] * 100 + [0] * 200
    seen = [1] * 20 + [0] * 20 + [None] * 60 + [1] * 20 + [0] * 45 + [None] * 135
    chances = {f"i{row}": 1 if value else 0.25 for row, value in enumerate(seen) if value is not None}
    outcome = source("complaint", seen, scale=vl.Binary(), sample=vl.Sample(probabilities=chances))
    run = study({"judge": judge}, references=[outcome], checks=[v.predictive.Outcome(reference=outcome)]).interrogate()
    assert finding(run, "risk_difference").value == pytest.approx(20 / 100 - 20 / 200)


def test_no_gain_is_fitted_to_the_codes_of_an_unordered_outcome():
    outcome = source("colour", ["red", "green", "blue"] * 20, scale=COLOURS)
    check = v.predictive.Outcome(reference=outcome)
    run = study({"judge": [0, 0, 1] * 20}, references=[outcome], checks=[check]).interrogate()
    assert finding(run, "cramers_v").value == pytest.approx(1)
    assert finding(run, "heldout_gain").value is None


def test_one_unordered_measurement_cannot_exceed_another():
    small = source("small", ["red"] * 10, kind="model")
    check = v.hypothesis.Exceeds(lower=small, known_from="It is smaller.")
    with pytest.raises(vl.InputError, match="no order"):
        study({"judge": ["blue"] * 10}, scale=COLOURS, compared=[small], checks=[check]).interrogate()


def test_answers_missing_from_a_comparison_of_models_are_told():
    other = source("other", [1, 1, None, None], kind="model")
    benchmark = vl.Function(name="benchmark", function=lambda item: 1, scale=vl.Interval())
    check = v.convergent.AcrossModels(
        benchmark="the other test", instruments={"judge": benchmark, "other": benchmark}, among="population"
    )
    (found,) = study({"judge": [0, 1, 0, None]}, compared=[other], checks=[check]).interrogate().findings
    assert any("leave out 3 missing answers" in caveat for caveat in found.caveats)


def test_sets_alone_for_every_item_are_no_sample():
    sets = pd.DataFrame({"id": [f"i{row}" for row in range(40)], "value": None, "set": ["yes", "no"] * 20})
    panel = vl.Ratings(name="panel", frame=sets, sets="set", qualified=CHECKED)
    check = v.convergent.Indeterminacy(reference=panel)
    run = study({"judge": [1, 0] * 20}, references=[panel], checks=[check]).interrogate()
    consistency = finding(run, "decision_consistency")
    assert (consistency.value, consistency.verdict) == (1, "supports")


@pytest.mark.parametrize(("check", "told"), [(v.discriminant.Association, False), (v.convergent.Association, True)])
def test_a_models_score_is_called_model_labelled_unless_it_is_a_rival(check, told):
    score = source("score", list(range(40)), scale=vl.Interval(), kind="model")
    run = study({"judge": [0, 1] * 20}, references=[score], checks=[check(reference=score)]).interrogate()
    assert any("model-labelled" in caveat for caveat in finding(run, "cliffs_delta").caveats) == told


def test_a_tiny_correlation_reads_as_zero_and_a_tiny_measurement_does_not():
    assert coefficient(-0.00082) == "0.00"
    assert [figure(value, "number") for value in (-0.00082, 0.0000314, -0.0)] == ["-0.00082", "0.000031", "0.00"]
