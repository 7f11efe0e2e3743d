import pytest

import validlens as vl
from builders import finding
from planted.panels import long, probable, rows
from validlens import validity as v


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
        check = v.convergent.JudgeChoice(reference="panel", rivals=b)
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


def test_checks_round_trip_through_json():
    check = v.convergent.JudgeChoice(reference="panel", rivals=["a", "b"], positive=[4, 5])
    assert vl.Check.model_validate_json(check.model_dump_json()) == check
