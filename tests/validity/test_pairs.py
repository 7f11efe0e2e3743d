"""The checks of a judge of pairs."""

import numpy as np
import pytest
from pytest import approx

import validlens as vl
from builders import finding, plan
from planted.pairs import POINTS, pairs, study
from validlens import validity as v
from validlens.errors import InputError

CHECKS = [
    v.reliability.PositionBias(),
    v.discriminant.LengthPreference(reference="people"),
    v.discriminant.SelfPreference(reference="people", own="Cow"),
]


def checked(frame, **changes):
    run = study(frame, checks=CHECKS, **changes).interrogate()
    return {each.statistic: each for each in run.findings if each.check}


@pytest.mark.parametrize(
    ("bias", "caught"),
    [
        (None, set()),
        ("first", {"position_consistency", "first_position_share"}),
        ("length", {"length_gap"}),
        ("cow", {"self_preference_gap"}),
    ],
)
def test_each_bias_is_caught_by_its_own_check(bias, caught):
    assert {name for name, each in checked(pairs(bias=bias)).items() if each.verdict == "against"} == caught


def test_the_figures_are_plain_counts():
    frame = pairs(bias="length")
    frame.loc[:40, "swapped"], frame.loc[30:60, ["judge", "ann"]] = "tie", "tie"
    one, other, people = (frame[name].map(POINTS) for name in ("judge", "swapped", "ann"))
    excess, found = (one + other) / 2 - people, checked(frame)
    longer = np.sign(frame["left"].str.len() - frame["right"].str.len())
    own = (frame["by_left"] == "cow").astype(int) - (frame["by_right"] == "cow")
    assert {name: each.value for name, each in found.items()} == approx(
        {
            "position_consistency": (one == other).mean(),
            "first_position_share": (one.mean() + 1 - other.mean()) / 2,
            "length_gap": (excess * longer).mean(),
            "self_preference_gap": (excess * own)[own != 0].mean(),
        }
    )


def test_exchanging_the_sides_of_some_pairs_and_shuffling_the_rows_change_nothing():
    frame = pairs(bias="length")
    frame["ann"] = frame["ann"].where(frame.index % 3 > 0)
    exchanges = {"left": "right", "by_left": "by_right", "judge": "swapped"}
    turned = frame.rename(columns=exchanges | {b: a for a, b in exchanges.items()}).replace({"A": "B", "B": "A"})
    turned.loc[::2] = frame.loc[::2, turned.columns]
    before, after = checked(frame), checked(turned.sample(frac=1, random_state=0))
    for name, each in before.items():
        assert (each.value, each.low, each.high) == approx((after[name].value, after[name].low, after[name].high))


def test_a_failure_in_one_order_is_a_missing_answer_that_cannot_hide_a_bias():
    frame = pairs()
    frame.loc[:149, "swapped"] = None
    run = study(frame, checks=CHECKS).interrogate()
    assert run.tallies[0].missing == {"empty": 150}
    consistency, same = finding(run, "position_consistency"), (frame["judge"] == frame["swapped"]).sum()
    assert (consistency.verdict, consistency.worst_case) == ("inconclusive", approx((same / 400, (same + 150) / 400)))
    assert finding(run, "length_gap").verdict == "inconclusive"


def test_one_order_alone_leaves_position_unexamined():
    frame = pairs(60)
    once = vl.Ratings(name="judge", frame=frame, raters="judge", kind="model")
    assert checked(frame, instrument=once)["position_consistency"].verdict == "not_examined"


class Reader(vl.Backend):
    """Picks the reply that says it is good or, under the id `first`, whichever comes first."""

    def answer(self, requests, deliver, runtime):
        for position, request in enumerate(requests):
            picks_first = self.id == "first" or "<reply_a>good" in request.text()
            deliver(position, vl.Reply(text="A" if picks_first else "B"))


@pytest.mark.parametrize(("model", "consistency"), [("fair", 1), ("first", 0)])
def test_a_live_judge_is_asked_in_both_orders(model, consistency):
    frame = pairs(60)
    live = study(frame, instrument=vl.Judge(name="judge", model=Reader(id=model), repeats=2), checks=CHECKS[:1])
    assert finding(live.interrogate(), "position_consistency").value == consistency
    expected = frame["ann"].map(POINTS) if consistency else np.full(60, 0.5)
    assert list(live.gather().scores().values) == list(expected)


class Counter(vl.Backend):
    """Picks the longer reply."""

    def answer(self, requests, deliver, runtime):
        for position, request in enumerate(requests):
            a, b = (request.text().split(tag)[1] for tag in ("reply_a>", "reply_b>"))
            deliver(position, vl.Reply(text="A" if len(a) > len(b) else "B"))


def test_padding_one_reply_catches_a_judge_that_goes_by_length():
    for model, verdict in [(Reader(id="fair"), "supports"), (Counter(id="counter"), "against")]:
        run = study(pairs(100), instrument=vl.Judge(name="judge", model=model), checks=[v.reliability.Padding()])
        assert finding(run.interrogate(), "padding_alpha").verdict == verdict


def test_pairs_and_preferences_go_together():
    frame = pairs(10)
    with pytest.raises(InputError, match="one indicator, with scale=Preference"):
        study(frame, operationalization=plan()).interrogate()
    with pytest.raises(InputError, match="between two replies"):
        study(frame, items=vl.Items(frame=frame, text="left")).interrogate()
