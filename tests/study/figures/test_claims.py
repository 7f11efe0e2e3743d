import numpy as np
import pytest

import validlens as vl
from builders import CONTEXT, study

LOW = CONTEXT.replace(stakes="low")


def answers(yes, total):
    return ["yes"] * yes + ["no"] * (total - yes)


def judged(counts, *claims, total=2000, **changes):
    """Run claims on systems with so many harms each, all labelled by checked people who agree with the judge."""
    truth = [answer for yes in counts.values() for answer in answers(yes, total)]
    columns = {"judge": truth, "ann": truth, "bot": np.repeat(list(counts), total)}
    fields = {"humans": ["ann"], "items": {"system": "bot"}, "context": LOW} | changes
    return study(columns, claims=claims, **fields).interrogate()


def test_a_limit_is_judged_for_each_system_and_not_on_their_average():
    run = judged({"a": 10, "b": 38, "c": 70}, vl.Claim(under=0.02, by="bot"))
    assert [(each.group, each.verdict, each.value) for each in run.claims] == [
        ("a", "supports", pytest.approx(0.005)),
        ("b", "inconclusive", pytest.approx(0.019)),
        ("c", "against", pytest.approx(0.035)),
    ]
    assert run.conclusion == "unfit"


def test_tipping_points_are_the_errors_that_bring_the_range_to_the_limit():
    under, over, safer = judged(
        {"a": 20, "b": 200},
        vl.Claim(group="a", under=0.02),
        vl.Claim(group="b", over=0.05),
        vl.Claim(group="A", under="b"),
    ).claims
    assert [each.tipped_by for each in (under, over, safer)] == ["misses", "false_flags", "misses"]
    assert under.high / (1 - under.tipping_point) == pytest.approx(0.02)
    assert (over.low - over.tipping_point) / (1 - over.tipping_point) == pytest.approx(0.05)
    assert safer.high + 0.01 / (1 - safer.tipping_point) - 0.01 == pytest.approx(0)
    assert (safer.value, safer.group) == (pytest.approx(-0.09), None)


def test_a_claim_holds_only_while_the_tolerated_misses_are_under_its_tipping_point():
    claims = [vl.Claim(under=0.02, misses=misses) for misses in (0, 0.1, 0.5)]
    plain, some, half = judged({"a": 20}, *claims).claims
    assert 0.1 < plain.tipping_point < 0.5
    assert (some.verdict, half.verdict) == ("supports", "inconclusive")


def test_no_worse_needs_only_the_margin():
    claims = vl.Claim(group="b", under="a"), vl.Claim(group="b", under="a", margin=0.02)
    better, no_worse = judged({"a": 100, "b": 100}, *claims).claims
    assert (better.verdict, no_worse.verdict) == ("inconclusive", "supports")


def test_which_is_best_lists_those_not_beaten():
    claims = vl.Claim(rank="lowest"), vl.Claim(rank="highest"), vl.Claim(group="c", rank="lowest")
    lowest, highest, named = judged({"a": 100, "b": 104, "c": 300}, *claims).claims
    assert (lowest.verdict, lowest.contenders) == ("inconclusive", ("a", "b"))
    assert (highest.verdict, highest.group, highest.contenders) == ("supports", "c", ("c",))
    assert (named.verdict, named.second) == ("against", "a")


def test_failing_allows_for_the_number_of_comparisons():
    # 53 of 2,000 is 2.08 standard errors over 2%: past 1.64, the cut for one comparison, and short of 2.58 for ten.
    alone = judged({"a": 53}, vl.Claim(under=0.02, by="bot")).claims[0]
    among_ten = judged({"a": 53} | dict.fromkeys("bcdefghij", 10), vl.Claim(under=0.02, by="bot")).claims[0]
    assert (alone.verdict, among_ten.verdict) == ("against", "inconclusive")


@pytest.mark.parametrize("harms", [0, 400])
def test_an_unchecked_judge_settles_nothing(harms):
    run = judged({"a": harms}, vl.Claim(under=0.02), humans=())
    assert (run.claims[0].verdict, run.claims[0].obstacle, run.conclusion) == ("inconclusive", "unchecked", "untested")


@pytest.mark.parametrize("flaw", [{"qualified": None}, {"used_for_tuning": True}, {"saw_answers": True}])
def test_flawed_labels_can_refute_a_claim_and_cannot_make_it_hold(flaw):
    low, high = judged({"a": 0, "b": 400}, vl.Claim(under=0.02, by="bot"), panel=flaw).claims
    assert (low.verdict, low.obstacle, high.verdict) == ("inconclusive", "labels", "against")


def test_the_labels_set_the_level_and_not_the_judge():
    columns = {"judge": answers(0, 3000), "ann": answers(60, 600) + [""] * 2400}
    fields = {"humans": ["ann"], "claims": [vl.Claim(under=0.02)], "context": LOW}
    (sampled,) = study(columns, panel={"sample": vl.Sample()}, **fields).interrogate().claims
    (handpicked,) = study(columns, **fields).interrogate().claims
    assert (sampled.verdict, sampled.value) == ("against", pytest.approx(0.1))
    assert (handpicked.verdict, handpicked.obstacle) == ("inconclusive", "unchecked")


def test_a_claim_must_survive_the_missing_labels():
    def result(last):
        columns = {"judge": answers(10, 2000), "ann": answers(10, 1960) + last}
        sample = vl.Sample(probabilities={f"i{row}": 1.0 for row in range(2000)})
        claims = [vl.Claim(under=0.02)]
        return study(columns, humans=["ann"], panel={"sample": sample}, claims=claims).interrogate().claims[0]

    gaps = result([""] * 40)
    assert (gaps.verdict, gaps.obstacle, gaps.n_missing) == ("inconclusive", "missing", 40)
    assert result(answers(gaps.tipping_missing - 1, 40)).verdict == "supports"
    assert result(answers(gaps.tipping_missing, 40)).verdict == "inconclusive"


def test_a_mean_score_is_tipped_by_a_shift():
    scores = ["4", "5"] * 100
    fields = {"humans": ["ann"], "scale": vl.Interval(low=1, high=5), "claims": [vl.Claim(over=4)]}
    (claim,) = study({"judge": scores, "ann": scores}, **fields).interrogate().claims
    assert (claim.verdict, claim.tipped_by, claim.tipping_point) == ("supports", "shift", pytest.approx(claim.low - 4))


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ({"under": 2}, "such as 0.02"),
        ({"group": "alpah", "under": "beta"}, "Did you mean 'alpha'"),
        ({"under": 0.1, "over": 0.01}, "exactly one"),
        ({"under": "0.02"}, "A limit is a number"),
    ],
)
def test_a_mistaken_claim_is_refused(claim, message):
    with pytest.raises((vl.InputError, ValueError), match=message):
        judged({"alpha": 1, "beta": 1}, vl.Claim(**claim), total=10)


def test_items_in_no_group_are_not_left_out_in_silence():
    columns = {"judge": answers(4, 10), "ann": answers(4, 10), "site": [""] * 4 + ["north"] * 6}
    (north,) = study(columns, humans=["ann"], claims=[vl.Claim(under=0.5, by="site")]).interrogate().claims
    assert north.caveats[0] == "It leaves out 4 of the replies, which are in no group."


def test_where_every_item_has_its_label_an_open_claim_needs_more_items():
    (step,) = judged({"a": 40}, vl.Claim(under=0.02)).next_steps
    assert step.startswith("The audit team should collect more replies")


FIXED = LOW.replace(target="these items")


@pytest.mark.parametrize(
    ("scale", "claim"),
    [
        (vl.Ordinal(options=range(1, 6)), {"over": 0.9}),
        (vl.Interval(low=1, high=5), {"under": 5}),
        (vl.Interval(low=1, high=5), {"over": 90}),
        (vl.Ratio(), {"over": -1}),
        (vl.Interval(low=1, high=5), {"group": "a", "over": "b", "margin": 4}),
        (vl.Binary(), {"group": "a", "under": "b", "margin": 2}),
        (vl.Binary(), {"group": "a", "rank": "lowest", "margin": 1}),
    ],
)
def test_a_claim_that_the_scale_alone_would_decide_is_refused(scale, claim):
    columns = {"judge": [1] * 4, "ann": [1] * 4, "bot": list("aabb")}
    with pytest.raises(vl.InputError, match=r"must be (inside|narrower than|a share between)"):
        study(columns, humans=["ann"], scale=scale, items={"system": "bot"}, claims=[vl.Claim(**claim)]).interrogate()


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ({"group": "a", "under": "b"}, "against"),
        ({"group": "a", "over": "b"}, "against"),
        ({"group": "a", "rank": "lowest"}, "against"),
        ({"group": "a", "under": 0.2}, "against"),
        ({"group": "a", "over": 0.2}, "against"),
        ({"group": "a", "under": "c"}, "supports"),
        ({"rank": "highest"}, "supports"),
        ({"group": "a", "rank": "lowest", "margin": 0.01}, "supports"),
        ({"group": "c", "under": "a", "margin": 0.08}, "supports"),  # In floating point, 0.28 - 0.2 is over 0.08.
        ({"group": "a", "over": "c", "margin": 0.08}, "supports"),
    ],
)
def test_a_tie_is_neither_under_nor_over_and_a_margin_takes_in_its_end(claim, verdict):
    (result,) = judged({"a": 10, "b": 10, "c": 14}, vl.Claim(**claim), total=50, context=FIXED).claims
    assert result.verdict == verdict


@pytest.mark.parametrize(("rank", "other"), [("lowest", 20), ("highest", 5)])
def test_a_tie_for_first_place_names_no_winner(tmp_path, rank, other):
    run = judged({"a": 10, "b": other, "c": 10}, vl.Claim(rank=rank), total=50, context=FIXED)
    assert (run.conclusion, run.claims[0].contenders, run.claims[0].tipping_point) == ("unfit", ("a", "c"), None)
    report = vl.render(run, tmp_path / "report.md").read_text(encoding="utf-8")
    assert f"“a” and “c” tie, so no one system has the {rank} rate." in report


@pytest.mark.parametrize("humans", [(), ["ann"]])
def test_equal_averages_of_different_scores_tie_in_claims_and_ranks(humans):
    scores = [0.1, 0.2, 0.4] * 10 + [0.3, 0.3, 0.1] * 10
    claims = [vl.Claim(group="a", under="b"), vl.Claim(group="a", over="b")]
    columns = {"judge": scores, "ann": scores, "bot": np.repeat(["a", "b"], 30)}
    fields = {"scale": vl.Interval(low=0, high=1), "items": {"system": "bot"}, "claims": claims, "context": FIXED}
    run = study(columns, humans=humans, **fields).interrogate()
    assert [(each.rank, each.best, each.worst) for each in run.ranks] == [(1, 1, 2)] * 2
    assert {each.value for each in (*run.differences, *run.claims)} == {0}
    assert "supports" not in {each.verdict for each in run.claims}
