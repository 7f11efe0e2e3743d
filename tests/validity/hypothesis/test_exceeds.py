import pandas as pd
import pytest

import validlens as vl
from builders import CONTEXT, finding, study
from planted.sources import COLOURS, source
from validlens import validity as v


def test_one_unordered_measurement_cannot_exceed_another():
    small = source("small", ["red"] * 10, kind="model")
    check = v.hypothesis.Exceeds(lower=small, known_from="It is smaller.")
    with pytest.raises(vl.InputError, match="no order"):
        study({"judge": ["blue"] * 10}, scale=COLOURS, compared=[small], checks=[check]).interrogate()


def test_exceeds_pairs_the_items():
    frame = pd.DataFrame({"id": range(100), "judge": [1] * 50 + [0] * 50, "small": [1] * 40 + [0] * 60})
    small = vl.Ratings(name="small", frame=frame, raters="small", kind="model")
    check = v.hypothesis.Exceeds(lower=small, known_from="It is smaller.")
    found = finding(study(frame, compared=[small], checks=[check]).interrogate(), "expected_gap")
    assert (found.value, found.verdict) == (pytest.approx(0.1), "supports")  # Unpaired, it would be inconclusive.


def test_a_measurement_does_not_exceed_its_equal():
    frame = pd.DataFrame({"id": range(100), "judge": [1, 0] * 50, "small": [0, 1] * 50})
    small = vl.Ratings(name="small", frame=frame, raters="small", kind="model")
    check, context = v.hypothesis.Exceeds(lower=small, known_from="Its size."), CONTEXT.replace(target="these items")
    found = finding(study(frame, compared=[small], checks=[check], context=context).interrogate(), "expected_gap")
    assert (found.value, found.verdict) == (0, "inconclusive")
