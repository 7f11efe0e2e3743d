import numpy as np
import pytest

import validlens as vl
from builders import finding, study
from planted.scripted_judge import interrogate
from validlens import validity as v


class Forecast(vl.Instrument):
    def observe(self, items, plan, runtime):
        rows = []
        for item, p in zip(items.ids, items.numbers("p"), strict=True):
            rows.append(vl.Binary().record(p > 0.5, item=item, indicator="insults"))
            rows += [
                vl.Observation(item, "insults", "probs", q / 2, option) for option, q in (("yes", p), ("no", 1 - p))
            ]
        return vl.Observations.of(self.name, rows)


@pytest.mark.parametrize(("stated", "verdict"), [((0.1, 0.7), "supports"), ((0.0, 1.0), "against")])
def test_calibration(stated, verdict):
    columns = {"p": np.repeat(stated, 400), "person": np.repeat([1, 0, 1, 0], [40, 360, 280, 120]), "judge": 0}
    checks = [v.convergent.Calibration(reference="panel")]
    run = study(columns, humans=["person"], instrument=Forecast(name="judge"), checks=checks).interrogate()
    found = finding(run, "calibration_error")
    assert found.verdict == verdict
    assert found.value == pytest.approx((abs(stated[0] - 0.1) + abs(stated[1] - 0.7)) / 2)


def test_calibration_without_probabilities_is_not_examined():
    assert (
        finding(interrogate("none", v.convergent.Calibration(reference="panel")), "calibration_error").verdict
        == "not_examined"
    )
