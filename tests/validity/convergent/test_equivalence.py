import numpy as np
import pytest
from pytest import approx

import validlens as vl
from builders import finding, study
from validlens import validity as v


@pytest.mark.parametrize(
    ("n", "extra_flags", "verdict"), [(1000, 10, "supports"), (20, 0, "inconclusive"), (1000, 100, "against")]
)
def test_equivalence_needs_evidence_of_sameness(n, extra_flags, verdict):
    columns = {"judge": np.arange(n) < n // 5 + extra_flags, "human": np.arange(n) < n // 5}
    run = study(columns, humans="human", checks=[v.convergent.Equivalence(reference="panel")]).interrogate()
    assert (finding(run, "mean_gap").value, finding(run, "mean_gap").verdict) == (approx(extra_flags / n), verdict)
    assert run.lenses["convergent"] != "supports"


def test_equivalence_of_numbers_needs_a_margin():
    checks = [v.convergent.Equivalence(reference="panel")]
    with pytest.raises(vl.InputError, match="needs a margin"):
        study({"judge": [1, 2], "h": [1, 3]}, humans="h", scale=vl.Interval(), checks=checks).interrogate()
