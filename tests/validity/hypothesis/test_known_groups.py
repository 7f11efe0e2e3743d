import numpy as np
import pytest

import validlens as vl
from builders import study
from planted.confusion_tables import stacked
from validlens import validity as v

# Hypothesis


def test_known_groups_and_orderings():
    columns = stacked(
        **{name: {"judge": [1] * hits + [0] * (200 - hits)} for name, hits in {"a": 20, "b": 90, "c": 30}.items()}
    )
    known = {"column": "g", "known_from": "It was planted."}
    checks = [
        v.hypothesis.KnownGroups(higher="b", lower="a", **known),
        v.hypothesis.Ordering(order=list("abc"), **known),
    ]
    findings = study(columns, checks=checks).interrogate().findings
    assert [each.value for each in findings] == pytest.approx([0.35, 0.35, -0.3])
    assert [each.verdict for each in findings] == ["supports", "supports", "against"]
    with pytest.raises(vl.InputError, match="No item has 'bb'"):
        study(columns, checks=[checks[0].replace(higher="bb")]).interrogate()


def test_matched_pairs_are_matched_by_key_and_not_by_row():
    level = np.arange(40) * 100.0
    rise = 1 + np.sin(level)
    columns = stacked(
        hi={"judge": level + rise, "pair": range(40)}, lo={"judge": level[::-1], "pair": range(39, -1, -1)}
    )
    check = v.hypothesis.MatchedPairs(column="g", pair="pair", higher="hi", lower="lo", known_from="It was planted.")
    (found,) = study(columns, checks=[check], scale=vl.Interval()).interrogate().findings
    assert (found.value, found.n, found.verdict) == (pytest.approx(rise.mean()), 40, "supports")
    with pytest.raises(vl.InputError, match="The pair '0'"):
        study(columns[:-1], checks=[check], scale=vl.Interval()).interrogate()
