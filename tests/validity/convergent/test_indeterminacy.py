import pandas as pd
import pytest

import validlens as vl
from builders import CHECKED, finding, study
from planted.panels import Probable, long, probable, rows, wide
from validlens import validity as v


def test_sets_alone_for_every_item_are_no_sample():
    sets = pd.DataFrame({"id": [f"i{row}" for row in range(40)], "value": None, "set": ["yes", "no"] * 20})
    panel = vl.Ratings(name="panel", frame=sets, sets="set", qualified=CHECKED)
    check = v.convergent.Indeterminacy(reference=panel)
    run = study({"judge": [1, 0] * 20}, references=[panel], checks=[check]).interrogate()
    consistency = finding(run, "decision_consistency")
    assert (consistency.value, consistency.verdict) == (1, "supports")


class TestIndeterminacy:
    check = v.convergent.Indeterminacy(reference="panel")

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
