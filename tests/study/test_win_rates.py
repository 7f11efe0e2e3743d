"""Win rates, Bradley-Terry strengths, ranks and claims for the systems behind pairs."""

import choix
import numpy as np
import pandas as pd
import pytest
from pytest import approx

import validlens as vl
from planted.pairs import POINTS, STRENGTHS, pairs, study

NAMES = list(STRENGTHS)


def results(frame, points):
    """Return a row for each side of each pair."""
    sides = [("by_left", "by_right", points), ("by_right", "by_left", 1 - points)]
    return pd.concat(pd.DataFrame({"system": frame[a], "rival": frame[b], "won": won}) for a, b, won in sides)


@pytest.mark.parametrize("kind", ["raw", "corrected"])
def test_win_rates_are_counts_and_strengths_are_those_of_choix(kind):
    frame = pairs(bias="length")
    frame = frame[(frame["by_left"] != "ant") | (frame.index % 4 == 0)].copy()  # An uneven schedule.
    frame.loc[:50, "ann"] = "tie"
    columns = ["judge", "swapped"] if kind == "raw" else ["ann"]
    played, run = results(frame, frame[columns].map(POINTS.get).mean(axis=1)), study(frame).interrogate()
    rates = {each.group: each.value for each in run.measurements if each.group and each.kind == kind}
    assert rates == approx(played.groupby("system")["won"].mean().to_dict())
    wins = played.pivot_table("won", "system", "rival", aggfunc="sum", fill_value=0).to_numpy()
    expected = dict(zip(NAMES, choix.ilsr_pairwise_dense(wins, tol=1e-12), strict=True))
    found = [each for each in run.differences if each.kind == kind]
    assert len(found) == 6
    assert [each.value for each in found] == approx([expected[each.first] - expected[each.second] for each in found])


def test_a_sample_of_labels_corrects_the_ranking_of_a_judge_that_favours_one_system():
    frame = pairs(3000, bias="doe")
    frame.loc[900:, "ann"] = None
    assert study(frame, references=[]).interrogate().ranks[0].system == "doe"
    run = study(frame).interrogate()
    assert [(each.system, each.kind) for each in run.ranks] == [(name, "corrected") for name in NAMES]
    assert all(each.best == each.worst for each in run.ranks)
    for each in (each for each in run.differences if each.kind == "corrected"):
        assert each.value == approx(STRENGTHS[each.first] - STRENGTHS[each.second], abs=each.high - each.low)


def test_missing_answers_leave_places_open():
    frame = pairs(1500)
    assert study(frame, references=[]).interrogate().ranks[0].worst == 1
    frame.loc[:700, "judge"] = None
    assert study(frame, references=[]).interrogate().ranks[0].worst > 1


def test_a_system_that_never_lost_has_a_win_rate_and_no_strength():
    frame = pairs(100, bias="first")
    for side, answer in (("by_left", "A"), ("by_right", "B")):
        frame.loc[frame[side] == "ant", ["judge", "swapped"]] = answer
    run = study(frame, references=[]).interrogate()
    assert (next(each.value for each in run.measurements if each.group == "ant"), run.ranks) == (1, ())


def test_a_cycle_of_wins_is_noted():
    frame = pairs(600).query("by_left != 'doe' and by_right != 'doe'").copy()
    beats = frame["by_left"].map({"ant": "bee", "bee": "cow", "cow": "ant"}) == frame["by_right"]
    frame["judge"] = frame["swapped"] = np.where(beats, "A", "B")
    assert all(
        "One order does not" in each.caveats[0] for each in study(frame, references=[]).interrogate().differences
    )


def test_claims_are_about_win_rates_and_about_the_pairs_where_two_systems_met():
    frame = pairs(1200)
    claims = [
        vl.Claim(group="ant", over=0.6),
        vl.Claim(group="doe", over="bee"),
        vl.Claim(rank="highest"),
    ]
    rate, rivals, best = study(frame, claims=claims).interrogate().claims
    played = results(frame, frame["ann"].map(POINTS))
    assert (rate.verdict, rate.value) == ("supports", approx(played.query("system == 'ant'")["won"].mean()))
    met = played.query("system == 'doe' and rival == 'bee'")["won"]
    assert (rivals.verdict, rivals.value) == ("against", approx(2 * met.mean() - 1))
    assert (best.verdict, best.contenders) == ("supports", ("ant",))


def test_systems_that_win_equally_often_tie_for_first(tmp_path):
    wins = ["A", "B"] * 20
    frame = pairs(40).assign(by_left="ant", by_right="bee", judge=wins, swapped=wins, ann=wins)
    report = vl.render(study(frame).interrogate(), tmp_path / "report.md").read_text(encoding="utf-8")
    assert "“ant” and “bee” tie for first of 2 systems." in report
