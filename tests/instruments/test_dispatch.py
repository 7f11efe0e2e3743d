import pytest

import validlens as vl
from builders import study


class Broken(vl.Instrument):
    row: tuple

    def observe(self, items, plan, runtime):
        return vl.Observations.of(self.name, [vl.Observation(*self.row)])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("i0", "insults", "choice"), "no finite value and no reason"),
        (("i0", "insults", "choice", 0.0, "no", "error"), "both a value and a reason"),
        (("zz", "insults", "choice", 1.0, "yes"), "not one of the items"),
        (("i0", "insult", "choice", 1.0, "yes"), "Did you mean 'insults'"),
        (("i0", "insults", "choice", 7.0, "yes"), "not on the scale"),
    ],
)
def test_a_faulty_instrument_is_refused(row, message):
    with pytest.raises(vl.InstrumentError, match=message):
        study({"judge": [0]}, instrument=Broken(name="mine", row=row)).interrogate()
