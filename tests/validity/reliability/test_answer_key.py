import pytest

import validlens as vl
from planted.panels import wide
from validlens import validity as v


class TestAnswerKey:
    def examine(self, *patterns, **changes):
        result = wide(
            v.reliability.AnswerKey(reference="panel", key="judge", **changes.pop("fields", {})), *patterns, **changes
        )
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
