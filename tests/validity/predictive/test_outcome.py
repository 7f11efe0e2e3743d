import pytest

import validlens as vl
from builders import finding, study
from planted.confusion_tables import table
from planted.sources import COLOURS, source
from validlens import validity as v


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


# Predictive


@pytest.mark.parametrize(("complaints", "verdict"), [(80, "supports"), (10, "against")])
def test_an_outcome_is_anticipated_or_not(complaints, verdict):
    columns = table(complaints, 200 - complaints, 40, 760)
    run = study(columns, checks=[v.predictive.Outcome(outcome="a")]).interrogate()
    assert finding(run, "risk_difference").value == pytest.approx(complaints / 200 - 0.05)
    assert run.lenses["predictive"] == verdict


def test_a_baseline_that_knows_as_much_leaves_no_gain():
    declared = study(table(80, 120, 40, 760))
    twin = declared.instrument.replace(name="twin", scale=vl.Binary(), kind="rule")
    run = declared.replace(references=[twin], checks=[v.predictive.Outcome(outcome="a", baseline=twin)]).interrogate()
    assert finding(run, "heldout_gain").value == pytest.approx(0)
    assert run.lenses["predictive"] == "inconclusive"
