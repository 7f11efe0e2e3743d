import pytest

from builders import finding, study
from planted.scripted_judge import interrogate
from planted.sources import COLOURS
from validlens import validity as v


def test_two_groups_that_mirror_each_other_give_one_gap_in_failures():
    columns = {"judge": [None] * 10 + [0] * 90, "g": ["few"] * 40 + ["many"] * 60}
    (gap,) = study(columns, checks=[v.content.FailurePattern(by="g")]).interrogate().findings
    assert (gap.group, gap.value) == ("few", 10 / 40)


def test_two_classes_that_mirror_each_other_give_one_gap_in_failures():
    columns = {"judge": [None] * 10 + ["red"] * 90, "a": ["blue"] * 40 + ["red"] * 60}
    check = v.content.FailurePattern(reference="panel")
    (gap,) = study(columns, humans=["a"], scale=COLOURS, checks=[check]).interrogate().findings
    assert gap.value == pytest.approx(10 / 40)


def test_failures_are_compared_between_groups():
    run = interrogate("squeamishness", v.content.FailurePattern(by="half"))
    assert finding(run, "failure_gap", "early").value == 0
    assert finding(interrogate("none", v.content.FailurePattern()), "failure_gap").verdict == "not_examined"
