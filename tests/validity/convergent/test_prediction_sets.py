import numpy as np

import validlens as vl
from builders import finding
from planted.panels import Probable, crowd, long, probable, rows, wide
from validlens import validity as v


class TestPredictionSets:
    def test_coverage_by_group_exposes_what_the_average_hides(self):
        chance, ratings = crowd(shift=0, items=900)
        odd = np.arange(900) < 45
        judged = np.where(odd, 1 - chance, chance)
        judged[-1] = np.nan
        check = v.convergent.PredictionSets(reference="panel", attributes="team")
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
            result = long(
                [v.convergent.PredictionSets(reference="panel", positive=positive)], judge, ratings, scale=scale
            )
            assert finding(result, "needs_a_person").value == sent

    def test_it_needs_probabilities(self):
        assert (
            finding(wide(v.convergent.PredictionSets(reference="panel"), (9, "1 1")), "set_coverage").verdict
            == "not_examined"
        )
