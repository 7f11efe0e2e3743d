import pandas as pd
import pytest

import validlens as vl
from builders import study
from validlens import validity as v


def test_a_later_change_to_a_dataframe_does_not_reach_the_study():
    frame = pd.DataFrame({"id": ["a", "b"]})
    items = vl.Items(frame=frame)
    frame.loc[0, "id"] = "changed"
    assert list(items.load().ids) == ["a", "b"]


def test_a_misspelt_column_is_found_before_any_instrument_runs():
    calls = []
    declared = study({"judge": [0], "length": [1]}, checks=[v.discriminant.Association(column="lenght")])
    with pytest.raises(vl.InputError, match="Did you mean 'length'"):
        declared.replace(instrument=vl.Function(name="judge", function=calls.append)).interrogate()
    assert calls == []
