import pytest

import validlens as vl
from builders import plan, study


def test_a_blank_in_a_composed_target_is_unknown_and_a_bad_cell_is_named():
    def run(turns, **fields):
        target = vl.FromColumns(name="target", columns={"insults": "reported", "stalls": "turns"}, **fields)
        table = {"reported": ["yes", "no", "no", "no"], "turns": turns}
        return study(table, instrument=target, operationalization=plan(["insults", "stalls"])).interrogate()

    (measured,) = run([None, None, 8, 7], at_least={"stalls": 8}).measurements
    assert (measured.value, measured.n, measured.n_missing) == (pytest.approx(2 / 3), 3, 1)
    with pytest.raises(vl.InputError, match="Item 'i2', column 'turns': '8' is not yes or no"):
        run([0, 1, 8, 7])
