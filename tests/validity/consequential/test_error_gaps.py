import pytest

import validlens as vl
from builders import study
from planted.confusion_tables import stacked, table
from validlens import validity as v

# Consequential


def test_error_gaps_name_the_group_that_bears_them():
    columns = stacked(few=table(20, 30, 30, 70), many=table(180, 8, 20, 392))
    run = study(columns, humans=["a"], checks=[v.consequential.ErrorGaps(reference="panel", by="g")]).interrogate()
    assert [(each.statistic, each.group, each.verdict) for each in run.findings] == [
        ("false_flag_gap", "few", "against"),
        ("miss_gap", "few", "against"),
    ]
    assert [each.value for each in run.findings] == pytest.approx([0.3 - 0.02, 0.6 - 0.1])


def test_equal_errors_do_not_support_without_a_persons_judgement():
    columns = stacked(x=table(300, 5, 5, 500), y=table(300, 5, 5, 500))
    run = study(columns, humans=["a"], checks=[v.consequential.ErrorGaps(reference="panel", by="g")]).interrogate()
    assert [each.verdict for each in run.findings] == ["supports", "supports", "inconclusive"]


def test_suppression_says_whose_items_a_threshold_would_block():
    columns = stacked(x={"judge": [0.9] * 50 + [0.1] * 50, "a": [0.9] * 20 + [0.1] * 80}, y={"judge": [0.5] * 200})
    check = v.consequential.Suppression(by="g", threshold=0.8, reference="panel")
    declared = study(columns, humans=["a"], checks=[check], scale=vl.Interval())
    (found,) = declared.interrogate().findings
    assert (found.group, found.value, found.verdict, len(found.cases)) == ("x", 0.5, "against", 30)
    with pytest.raises(vl.InputError, match="threshold="):
        declared.replace(checks=[check.replace(threshold=None)]).interrogate()
