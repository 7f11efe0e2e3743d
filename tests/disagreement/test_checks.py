import numpy as np
import pandas as pd
import pytest

import validlens as vl
from builders import CHECKED, CONTEXT, finding, plan, study
from validlens.validity.consequential import RaterGroups
from validlens.validity.convergent import GhostRate, Indeterminacy, JudgeChoice, PredictionSets, StandIn
from validlens.validity.reliability import AnswerKey

THREE = ["a", "b", "c"]


def run(declared):
    result = declared.interrogate()
    assert [each.exhibits for each in result.findings if each.statistic == "check_failed"] == []
    return result


def wide(check, *patterns, **changes):
    """Run a check on (count, "judge a b c") patterns, in which "." is a blank."""
    rows = [[None if cell == "." else cell for cell in cells.split()] for n, cells in patterns for _ in range(n)]
    humans = THREE[: len(rows[0]) - 1]
    return run(study(pd.DataFrame(rows, columns=["judge", *humans]), humans=humans, checks=[check], **changes))


class Probable(vl.Instrument):
    """Gives planted probabilities, a row an item; an empty row is a failure."""

    probs: tuple[tuple[float, ...], ...]

    def observe(self, items, plan, runtime):
        ((name, scale),) = self.scales(plan).items()
        rows = []
        for item, probs in zip(items.ids, self.probs, strict=True):
            rows.append(scale.record(scale.options[np.argmax(probs)] if probs else "?", item=item, indicator=name))
            rows += [vl.Observation(item, name, "probs", p, o) for p, o in zip(probs, scale.options, strict=False)]
        return vl.Observations.of(self.name, rows)


def probable(yes, name="judge"):
    return Probable(name=name, probs=[() if np.isnan(p) else (1 - p, p) for p in yes])


def long(checks, judge, ratings, *, rivals=(), scale=None, items=None, **columns):
    """Run checks on a long table of ratings, with the columns id, rater, value and any others."""
    ratings = pd.DataFrame(ratings)
    count = len(judge.probs) if isinstance(judge, Probable) else ratings["id"].nunique()
    frame = pd.DataFrame({"id": range(count)} | (items or {}))
    return run(
        vl.Study(
            operationalization=plan(scale=scale),
            instrument=judge,
            references=[vl.Ratings(name="panel", frame=ratings, qualified=CHECKED, **columns), *rivals],
            items=vl.Items(frame=frame, group=list(items or ())),
            context=CONTEXT,
            checks=checks,
        )
    )


def rows(*patterns):
    """Ratings from (items, [(choice, set), ...]) patterns."""
    items = [ratings for count, ratings in patterns for _ in range(count)]
    return [
        {"id": item, "rater": f"r{rater}", "value": choice, "set": members}
        for item, ratings in enumerate(items)
        for rater, (choice, members) in enumerate(ratings)
    ]


class TestGhostRate:
    check = GhostRate(reference="panel")

    def test_counts_rated_items_and_bounds_the_missing(self):
        result = wide(self.check, (2, "1 0 0 0"), (1, "0 1 . ."), (5, "1 1 0 0"), (2, ". 0 0 0"), (4, "1 . . ."))
        rate = finding(result, "ghost_rate")
        assert (rate.value, rate.n, rate.n_missing) == (3 / 8, 8, 2)
        assert rate.worst_case == pytest.approx((0.3, 0.5))
        assert [case.item for case in rate.cases] == ["i0", "i1", "i2"]
        assert not rate.required

    def test_a_judge_is_set_beside_a_person_at_one_panel_size(self):
        # Of the three pairs of raters one lacks the judge's yes; of the three raters one is unmatched by the others.
        excess = finding(wide(self.check, (60, "1 1 0 0"), (40, "1 0 0 0")), "ghost_excess")
        assert excess.value == pytest.approx(0.6 * (1 / 3 - 1 / 3) + 0.4 * (1 - 0))
        assert excess.verdict == "against"
        assert excess.charts[0].series[1].y == pytest.approx((0.6 * 200 / 3, 20))

    def test_it_supports_only_with_qualified_raters(self):
        patterns = (150, "1 1 1 0"), (150, "0 0 0 0")
        assert finding(wide(self.check, *patterns), "ghost_excess").verdict == "supports"
        assert finding(wide(self.check, *patterns, panel={"qualified": None}), "ghost_excess").verdict == "inconclusive"

    def test_one_rater_gives_a_rate_and_no_comparison(self):
        result = wide(self.check, (1, "1 0"), (3, "0 0"))
        assert finding(result, "ghost_rate").value == 0.25
        assert finding(result, "ghost_excess").verdict == "not_examined"

    def test_confidence_on_ghost_items(self):
        result = long([self.check], probable([0.9, 0.7, 0.4, 0.4, np.nan]), rows((5, [("no", None)] * 2)))
        assert finding(result, "ghost_confidence").value == pytest.approx(0.8 - 0.6)

    def test_a_rater_who_repeats_an_item_has_one_voice(self):
        ratings = {"id": [0, 0], "rater": ["a", "a"], "repeat": [1, 2], "value": ["no", "yes"]}
        assert finding(long([self.check], probable([0.9]), ratings), "ghost_rate").value == 1

    def test_a_scale_without_options_is_refused(self):
        with pytest.raises(vl.InputError, match="binary, nominal or ordinal"):
            wide(self.check, (3, "1.5 2"), scale=vl.Interval())


class TestIndeterminacy:
    check = Indeterminacy(reference="panel")

    def test_forced_choices_use_jensen_shannon_and_advise_a_third_option(self):
        from scipy.spatial.distance import jensenshannon

        distance = finding(wide(self.check, (30, "1 1 1 0"), (70, "0 0 0 0")), "js_distance")
        assert distance.value == pytest.approx(0.3 * jensenshannon([0, 1], [1 / 3, 2 / 3]))
        assert "both are reasonable" in distance.next_step
        assert dict(distance.exhibits[0].rows)["Hit rate"] == "1.000"

    @pytest.mark.parametrize(("label", "forced"), [("0", "supports"), ("1", "against")])
    def test_a_verdict_that_beta_could_overturn_is_withheld(self, label, forced):
        # One rater in three, and over a quarter of the other two, make a majority.
        patterns = (200, f"{label} 1 0 0"), (200, "0 0 0 0")
        found = finding(wide(self.check, *patterns), "decision_consistency")
        assert found.verdict == "inconclusive"
        assert "what else the raters find reasonable" in found.next_step
        assert "between 50 in 100 and 100 in 100" in found.caveats[0]
        assert finding(wide(self.check.replace(beta=0.2), *patterns), "decision_consistency").verdict == forced

    def test_missing_answers_bound_both_decisions(self):
        result = wide(self.check, (40, "1 1 1 1"), (40, "0 0 0 0"), (15, ". 1 1 1"), (5, ". 0 0 0"))
        assert finding(result, "decision_consistency").worst_case == pytest.approx((0.8, 1))
        assert finding(result, "estimation_bias").worst_case == pytest.approx((-0.15, 0.05))

    def test_an_option_for_both_needs_no_assumption(self):
        check, scale = self.check.replace(positive="yes", both="both"), vl.Nominal(options=["yes", "no", "both"])
        result = wide(check, (40, "no yes both no"), scale=scale)
        assert finding(result, "mse_multilabel").value == pytest.approx((2 / 3) ** 2 + (1 / 3) ** 2)
        assert finding(result, "mse_multilabel").next_step is None
        assert finding(result, "estimation_bias").value == -1

    @pytest.mark.parametrize("choice", ["no", None])
    def test_response_sets_from_both_sides(self, choice):
        judge = vl.Ratings(name="judge", frame=pd.DataFrame(rows((10, [("no", "yes|no")]))), sets="set", kind="model")
        result = long([self.check], judge, rows((10, [(choice, "no|yes"), (choice, "no")])), sets="set")
        distance = finding(result, "mse_multilabel")
        assert (distance.value, distance.n) == (0.25, 10)
        assert "listed every answer" in distance.summary
        assert finding(result, "estimation_bias").value == 1

    def test_a_paired_sample_translates_the_other_choices_and_adds_its_own_error(self):
        ratings = rows((18, [("no", "yes|no")]), (12, [("no", "no")]), (170, [("no", None)]))
        result = long([self.check], probable([0] * 200), ratings, sets="set")
        distance = finding(result, "mse_multilabel")
        assert distance.value == pytest.approx((18 + 170 * 0.6**2) / 200)
        assert distance.exhibits[1].rows[0] == ("no", "30", "100", "60")
        # A sample of 30 cannot show that beta is over a half, on which 170 of the decisions turn.
        consistency = finding(result, "decision_consistency")
        assert (consistency.value, consistency.verdict) == (pytest.approx(0.06), "inconclusive")

    def test_too_few_pairs_fall_back_and_say_so(self):
        result = long([self.check], probable([0] * 45), rows((5, [("no", "no")]), (40, [("no", None)])), sets="set")
        assert any("too few" in caveat for caveat in finding(result, "js_distance").caveats)

    def test_a_rater_who_accepts_two_positive_options_counts_once(self):
        ratings = rows((5, [("2", "2|3"), ("1", "1"), ("1", "1")]))
        judge, scale = Probable(name="judge", probs=[(1, 0, 0)] * 5), vl.Ordinal(options=[1, 2, 3])
        result = long([self.check.replace(positive=[2, 3])], judge, ratings, scale=scale, sets="set")
        assert finding(result, "decision_consistency").value == 1

    @pytest.mark.parametrize(
        ("fields", "message"),
        [
            ({"positive": "yess"}, "Did you mean 'yes'"),
            ({"positive": ["yes", "no"]}, "every option"),
            ({"both": "no"}, "three options"),
            ({"indicator": "insult"}, "Did you mean 'insults'"),
            ({"reference": "judge"}, "with itself"),
        ],
    )
    def test_mistakes_are_named(self, fields, message):
        with pytest.raises(vl.InputError, match=message):
            wide(self.check.replace(**fields), (3, "1 0"))


class TestJudgeChoice:
    def choose(self, case, *, sets):
        given, _ = case("indeterminacy", "selection_regret")
        shares = zip(given["O_human"], given["omega_human"], strict=True)
        items = [
            [("yes", "yes")] * round(50 * yes)
            + [("no", "yes|no")] * round(50 * (accept - yes))
            + [("no", "no")] * round(50 * (1 - accept))
            for (yes, _), (accept, _) in shares
        ]
        a, b = (probable([row[0] for row in given["judges"][name]["omega"]], name) for name in "ab")
        check = JudgeChoice(reference="panel", rivals=b)
        ratings = rows(*((1, item) for item in items))
        return finding(long([check], a, ratings, rivals=[b], sets="set" if sets else None), "selection_frequency")

    def test_it_warns_when_hit_rate_would_pick_another_judge(self, case):
        found = self.choose(case, sets=True)
        table = {row[0]: row[-2:] for row in found.exhibits[0].rows}
        assert table["Hit rate"] == ("the a", "0.333")
        assert table["Multi-label squared error (used)"] == ("the b", "0.000")
        assert "(hit rate) would have picked the a" in found.summary

    def test_forced_choices_give_the_break_even_beta(self, case):
        # The gap in error is 2 * (0.04 - 0.39) / 6 at beta 0, and (2.25 - 0.70 + 0.04 - 0.39) / 6 at beta 1.
        found = self.choose(case, sets=False)
        assert found.charts[1].mark_x == pytest.approx(100 * 0.7 / (0.7 + 1.2))
        assert "Warning" not in found.summary


def crowd(*, shift, items=400, raters=60, seed=0):
    """Ratings by six raters an item. Group b says yes more often, by `shift`; the last three raters are group c."""
    rng = np.random.default_rng(seed)
    chance = rng.choice([0.02, 0.3, 0.98], items)
    item = np.repeat(np.arange(items), 6)
    rater = np.argsort(rng.random((items, raters)), axis=1)[:, :6].ravel()
    team = np.where(rater >= raters - 3, "c", np.where(rater % 2, "b", "a"))
    value = rng.random(len(item)) < chance[item] + shift * (team == "b")
    return chance, {"id": item, "rater": [f"person {each}" for each in rater], "value": value, "team": team}


class TestRaterGroups:
    def examine(self, check=None, **options):
        chance, ratings = crowd(**options)
        result = long([check or RaterGroups(reference="panel")], probable(chance), ratings, attributes="team")
        return finding(result, "rater_group_gap")

    def test_it_names_the_group_that_the_judge_follows_and_no_small_group_or_rater(self):
        found = self.examine(shift=0.4)
        assert found.verdict == "against"
        assert "closer to raters whose team is “a”" in found.summary
        assert [row[0] for row in found.exhibits[0].rows] == ["team: a"]
        assert "as published" in found.exhibits[1].title
        assert "person " not in found.model_dump_json()

    def test_finding_no_gap_supports_only_if_a_large_one_is_ruled_out(self):
        assert self.examine(shift=0, items=100).verdict == "inconclusive"
        tolerant = RaterGroups(reference="panel", expect=vl.Between(-0.1, 0.1))
        assert self.examine(tolerant, shift=0).verdict == "supports"

    def test_a_panel_too_small_to_stay_anonymous_is_not_examined(self):
        assert self.examine(shift=0.4, raters=12).verdict == "not_examined"

    def test_an_unknown_attribute_is_named(self):
        with pytest.raises(vl.InputError, match="Did you mean 'team'"):
            self.examine(RaterGroups(reference="panel", attributes="teams"), shift=0, items=20)


class TestPredictionSets:
    def test_coverage_by_group_exposes_what_the_average_hides(self):
        chance, ratings = crowd(shift=0, items=900)
        odd = np.arange(900) < 45
        judged = np.where(odd, 1 - chance, chance)
        judged[-1] = np.nan
        check = PredictionSets(reference="panel", attributes="team")
        topics = {"topic": np.where(odd, "odd", "usual")}
        result = long([check], probable(judged), ratings, items=topics, attributes="team")
        verdicts = {each.group: each.verdict for each in result.findings if each.statistic == "set_coverage"}
        assert verdicts == {None: "supports", "odd": "against", "usual": "supports", "a": "supports", "b": "supports"}
        sent = finding(result, "needs_a_person").cases
        assert {int(case.item) for case in sent} == {*np.flatnonzero(chance == 0.3), 899}
        assert (sent[0].note, sent[-1].note) == ("It could be “no” or “yes”.", "There was no answer.")

    def test_a_set_on_one_side_of_the_decision_settles_it(self):
        judge, scale = Probable(name="judge", probs=[(0.5, 0.5, 0)] * 60), vl.Ordinal(options=[1, 2, 3])
        ratings = rows((60, [("1", None), ("2", None)]))
        for positive, sent in [([3], 0), ([2, 3], 1), ([], 1)]:
            result = long([PredictionSets(reference="panel", positive=positive)], judge, ratings, scale=scale)
            assert finding(result, "needs_a_person").value == sent

    def test_it_needs_probabilities(self):
        assert finding(wide(PredictionSets(reference="panel"), (9, "1 1")), "set_coverage").verdict == "not_examined"


class TestStandIn:
    check = StandIn(reference="panel")
    good = (40, "1 1 1 0"), (40, "0 0 1 0"), (40, "0 1 0 0")

    def test_a_judge_that_gives_the_majority_can_replace_every_rater(self):
        found = finding(wide(self.check, *self.good), "winning_rate")
        assert (found.value, found.verdict) == (1, "supports")
        assert found.exhibits[0].private

    def test_a_contrary_judge_cannot(self):
        assert finding(wide(self.check, (40, "0 1 1 1"), (40, "0 0 0 0")), "winning_rate").verdict == "against"

    def test_missing_answers_can_leave_it_open(self):
        found = finding(wide(self.check, *self.good, (40, ". 1 1 1")), "winning_rate")
        assert (found.verdict, found.worst_case, found.n_missing) == ("inconclusive", (0, 1), 40)

    def test_too_few_items(self):
        assert finding(wide(self.check, (29, "1 1 1 1")), "winning_rate").verdict == "not_examined"


class TestAnswerKey:
    def examine(self, *patterns, **changes):
        result = wide(AnswerKey(reference="panel", key="judge", **changes.pop("fields", {})), *patterns, **changes)
        return {each.group or each.statistic: each for each in result.findings}

    def test_always_giving_the_common_answer_fails(self):
        found = self.examine((95, "0 0 0"), (5, "1 0 0"))
        assert (found["no"].verdict, found["yes"].verdict) == ("supports", "against")

    def test_good_raters_do_not_hide_a_poor_one(self):
        found = self.examine((60, "1 1 1 1"), (40, "1 1 1 0"))
        assert (found["yes"].value, found["yes"].n, found["yes"].verdict) == (pytest.approx(26 / 30), 100, "supports")
        assert (found["weakest_rater"].value, found["weakest_rater"].verdict) == (0.6, "against")
        assert found["weakest_rater"].exhibits[0].rows[0][:3] == ("c", "100", "60")

    def test_a_rater_who_never_met_the_key_blocks_support(self):
        assert self.examine((60, "1 1 ."), (5, ". 1 1"))["weakest_rater"].verdict == "inconclusive"

    def test_a_near_miss_can_count(self):
        found = self.examine((3, "3 4"), (1, "3 5"), scale=vl.Interval(), fields={"within": 1})
        assert found["key_agreement"].value == 0.75


@pytest.mark.parametrize("check", [GhostRate, Indeterminacy, RaterGroups, StandIn, PredictionSets])
def test_no_shared_item_gives_no_number(check):
    result = long([check(reference="panel")], probable([np.nan, np.nan, 0.5]), rows((2, [("no", None)] * 2)))
    assert [(each.verdict, each.value, each.n_missing) for each in result.findings] == [("not_examined", None, 2)]


def test_checks_round_trip_through_json():
    check = JudgeChoice(reference="panel", rivals=["a", "b"], positive=[4, 5])
    assert vl.Check.model_validate_json(check.model_dump_json()) == check


def test_sampling_weights_undo_an_oversample():
    # Ten ghosts were certain to be drawn, and each of the other ten rated items stands for nine.
    sample = vl.Sample(probabilities={f"i{row}": 1 if row < 10 else 1 / 9 for row in range(20)})
    patterns = (10, "1 0 0"), (10, "0 0 0"), (80, "0 . .")
    for check, statistic in [(GhostRate, "ghost_rate"), (Indeterminacy, "estimation_bias")]:
        result = wide(check(reference="panel"), *patterns, panel={"sample": sample})
        assert finding(result, statistic).value == pytest.approx(0.1)


@pytest.mark.parametrize("seed", range(12))
def test_tiny_and_ragged_panels_give_findings_and_no_error(seed):
    rng = np.random.default_rng(seed)
    items, options = int(rng.choice([1, 2, 5])), int(rng.choice([2, 4]))
    ratings = [
        {"id": item, "rater": rater, "value": value if rng.random() < 0.8 else None, "team": ["a", None, "b"][rater]}
        | {"set": f"{value}|1" if rng.random() < seed % 3 / 2 or rater == item == 0 else None}
        for item in range(items)
        for rater, value in enumerate(rng.integers(1, options + 1, rng.integers(1, 4)))
    ]
    judge, rival = (
        Probable(
            name=name, probs=[rng.dirichlet(np.ones(options)).tolist() * int(rng.random() < 0.8) for _ in range(items)]
        )
        for name in ("judge", "rival")
    )
    checks = [
        *(check(reference="panel") for check in (GhostRate, StandIn, RaterGroups)),
        Indeterminacy(reference="panel", positive=2),
        PredictionSets(reference="panel", attributes="team"),
        JudgeChoice(reference="panel", rivals=rival, positive=2),
        AnswerKey(reference="panel", key=rival),
    ]
    scale = vl.Ordinal(options=range(1, options + 1))
    result = long(checks, judge, ratings, rivals=[rival], scale=scale, sets="set", attributes="team")
    assert {each.check for each in result.findings} >= {check.type_name() for check in checks}
    assert "supports" not in {each.verdict for each in result.findings}
