import numpy as np
import pandas as pd
import pytest
from pytest import approx
from statsmodels.stats.proportion import confint_proportions_2indep

import validlens as vl
from builders import CHECKED, plan, study

RANDOM = {"sample": vl.Sample()}


def test_systems_are_compared_raw_and_corrected_and_ranked_by_the_corrected():
    # The judge flags 40% and 30%, but only a quarter of its flags of "a" are confirmed.
    judge = np.repeat([1, 0, 1, 0], [200, 300, 150, 350])
    human = np.repeat([1, 0, 0, 1, 0], [50, 150, 300, 150, 350]) * np.tile([1, np.nan], 500)
    columns = {"judge": judge, "human": human, "bot": np.repeat(["a", "b"], 500)}
    run = study(columns, humans="human", panel=RANDOM, items={"system": "bot"}).interrogate()
    raw, adjusted = run.differences
    assert (raw.low, raw.high) == approx(confint_proportions_2indep(200, 500, 150, 500, method="newcomb"))
    assert (adjusted.kind, adjusted.value) == ("corrected", approx(-0.2))
    assert [(each.system, each.kind, each.best, each.worst) for each in run.ranks] == [
        ("b", "corrected", 1, 1),
        ("a", "corrected", 2, 2),
    ]


def test_close_systems_share_places_and_missing_answers_bound_a_difference():
    judge = np.repeat([1, 0, 1, 0, np.nan, 0], [52, 48, 45, 45, 10, 100])
    run = study({"judge": judge, "bot": np.repeat(["a", "b", "c"], 100)}, items={"system": "bot"}).interrogate()
    assert [(each.rank, each.best, each.worst) for each in run.ranks] == [(1, 1, 2), (2, 1, 2), (3, 3, 3)]
    assert run.differences[0].worst_case == approx((0.52 - 0.55, 0.52 - 0.45))


@pytest.mark.parametrize("population", [vl.Mean(), vl.Median()])
def test_compared_instruments_are_paired_item_by_item(population):
    rng = np.random.default_rng(0)
    first = rng.normal(0, 10, 101)
    frame = pd.DataFrame({"id": range(101), "judge": first, "other": first + 0.5 + rng.normal(0, 0.05, 101)})
    other = vl.Ratings(name="other", frame=frame, raters="other", qualified=CHECKED)
    declared = plan(scale=vl.Interval(), population=population)
    run = study(frame, compared=[other], operationalization=declared).interrogate()
    (difference,) = run.differences
    assert difference.among == "instruments"
    assert -0.7 < difference.low < difference.high < -0.3
    assert [each.system for each in run.ranks] == ["other", "judge"]
