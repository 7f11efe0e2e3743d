import pytest

import validlens as vl
from builders import study
from validlens.instruments.runtime import Workload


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


class Paid(vl.Instrument):
    def observe(self, items, plan, runtime):
        raise AssertionError("A dry run observes nothing.")


class Quoted(Paid):
    def rehearse(self, items, plan, runtime):
        runtime.dry_run(Workload(task="", prompt="", calls=len(items), cached=0, input_tokens=0, max_output_tokens=0))


@pytest.mark.parametrize(("kind", "expected"), [(Paid, []), (Quoted, [("mine", 3)])])
def test_a_dry_run_hears_of_what_an_instrument_rehearses(kind, expected):
    told = study({"judge": [0, 1, 0]}, instrument=kind(name="mine")).dry_run()
    assert [(work.task, work.calls) for work in told] == expected
