import numpy as np
import pandas as pd
import pytest
from pytest import approx
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

import validlens as vl
from builders import CHECKED, plan, study
from validlens.study.figures.systems import compare_systems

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


def places(run):
    return {each.system: (each.rank, each.best, each.worst) for each in run.ranks}


def with_others(count, **columns):
    """Systems a and b of 2,000 items each, then others of 40 items that are always flagged."""
    rest = {name: np.r_[values, np.ones(40 * count)] for name, values in columns.items()}
    return rest | {"bot": np.r_[np.repeat(["a", "b"], 2000), np.repeat([f"other {k}" for k in range(count)], 40)]}


@pytest.mark.parametrize("others", [0, 25], ids=["few", "many"])
@pytest.mark.parametrize(("unanswered", "settled"), [(240, False), (10, True)])
def test_a_rank_is_settled_only_if_the_missing_answers_could_not_change_it(others, unanswered, settled):
    # a has 8% flagged and b 16%. With 240 failures that all hide a harm, a would have 20%.
    judge = np.repeat([1, np.nan, 0, 1, 0], [160, unanswered, 1840 - unanswered, 320, 1680])
    found = places(study(with_others(others, judge=judge), items={"system": "bot"}).interrogate())
    top = others + 1
    assert found["b"] == (top, top, top if settled else top + 1)
    assert found["a"] == (top + 1, top + 1 if settled else top, top + 1)


@pytest.mark.parametrize("others", [0, 25], ids=["few", "many"])
def test_a_corrected_rank_allows_for_missing_labels(others):
    judge = np.repeat([1, 0, 1, 0], [400, 1600, 320, 1680])
    human = np.where((np.arange(4000) >= 160) & (np.arange(4000) < 600), np.nan, judge)
    human[:160] = np.arange(160) < 40
    columns = with_others(others, judge=judge, human=human)
    run = study(columns, humans="human", panel={"blank": "missing"}, items={"system": "bot"}).interrogate()
    assert {each.kind for each in run.ranks} == {"corrected"}
    assert places(run)["a"] == (others + 2, others + 1, others + 2)


def test_a_compared_instrument_is_not_ranked_above_one_whose_failures_could_close_the_gap():
    frame = pd.DataFrame({"id": range(400), "judge": np.repeat([0, np.nan, 0], [40, 100, 260])})
    frame["other"] = np.repeat([1, 0], [40, 360])
    other = vl.Ratings(name="other", frame=frame, raters="other")
    assert places(study(frame, compared=[other]).interrogate()) == {"other": (1, 1, 2), "judge": (2, 1, 2)}


def test_ten_equal_systems_are_seldom_separated():
    rng, bots = np.random.default_rng(0), np.repeat(list("abcdefghij"), 200)
    evidence = study({"judge": np.zeros(2000), "bot": bots}, items={"system": "bot"}).gather()
    values, separated = evidence.scores().values, 0
    for _ in range(100):
        values[:] = rng.random(2000) < 0.3
        separated += any(each.best > 1 for each in compare_systems(evidence)[1])
    assert separated <= 8  # Exceeded one time in 16 at a true 5%, and 35 times in 36 at 15%.


def test_many_systems_get_a_difference_from_the_next_and_places_from_their_own_intervals(tmp_path):
    flagged = np.arange(30) * 10 + 5
    judge = np.concatenate([np.arange(300) < count for count in flagged])
    run = study({"judge": judge, "bot": np.repeat([f"s{k:02}" for k in range(30)], 300)}, items={"system": "bot"})
    run = run.interrogate()
    assert [(each.first, each.second) for each in run.differences] == [
        (f"s{k:02}", f"s{k - 1:02}") for k in range(29, 0, -1)
    ]
    assert [each.value for each in run.differences] == approx([10 / 300] * 29)
    low, high = proportion_confint(flagged, 300, alpha=0.05 / 30, method="wilson")
    assert places(run)["s15"] == (15, 1 + (low > high[15]).sum(), 30 - (high < low[15]).sum())
    report = vl.render(run, tmp_path / "report.md").read_text(encoding="utf-8")
    assert "With 30 to compare, each is set only against the next below it." in report
