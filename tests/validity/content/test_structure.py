import pytest

import validlens as vl
from builders import finding, plan, study
from validlens import validity as v


@pytest.mark.parametrize(("per_item", "wrong"), [(vl.Max(), 0), (vl.Sum(), 4), (vl.Min(), 6), (vl.Majority(), 3)])
def test_the_truth_table_catches_the_wrong_aggregation(per_item, wrong):
    declared = study({"judge": [0]}, operationalization=plan("abc", per_item=per_item), checks=[v.content.Structure()])
    run = declared.interrogate()
    truth = finding(run, "truth_table")
    assert sum(len(exhibit.rows) for exhibit in truth.exhibits) == wrong
    assert truth.verdict == ("against" if wrong else "supports")
    assert run.lenses["content"] == ("against" if wrong else "inconclusive")  # A sound table shows little by itself.


def test_the_truth_table_is_sampled_when_it_is_huge():
    operationalization = plan([f"p{n}" for n in range(30)], per_item=vl.Sum())
    run = study({"judge": [0]}, operationalization=operationalization, checks=[v.content.Structure()]).interrogate()
    assert (run.findings[0].n, run.findings[0].verdict) == (4096, "against")
