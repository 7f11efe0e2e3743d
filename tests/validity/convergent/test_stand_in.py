from builders import finding
from planted.panels import wide
from validlens import validity as v


class TestStandIn:
    check = v.convergent.StandIn(reference="panel")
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
