"""A split panel is evidence: it is never dropped, and never rounded to one side."""

import numpy as np
import pytest
from pytest import approx

import validlens as vl
from builders import finding, study
from validlens import validity as v

AGREEMENT = v.convergent.Agreement(reference="panel")


def corrected(run, option=None):
    return next(
        each for each in run.measurements if (each.kind, each.group, each.option) == ("corrected", None, option)
    )


def test_a_tie_of_yes_and_no_is_half_a_label():
    columns = {"judge": np.arange(100) < 10, "a": np.arange(100) < 14, "b": np.arange(100) < 8}
    run = study(columns, humans=["a", "b"], checks=[AGREEMENT]).interrogate()
    assert (corrected(run).value, corrected(run).n_missing) == (approx(0.11), 0)
    assert finding(run, "sensitivity").value == approx(9 / 11)
    assert [row[1:] for row in finding(run, "kappa").exhibits[0].rows] == [("88", "2"), ("1", "9")]


def test_reversing_an_ordinal_scale_mirrors_every_figure():
    rng = np.random.default_rng(0)
    truth = rng.integers(5, size=600)
    judge, a, b = (np.array(list("vwxyz"), object)[np.clip(truth + rng.integers(-1, 2, 600), 0, 4)] for _ in range(3))
    judge[::50], a[200:], b[200:] = None, None, None
    options = {"humans": ["a", "b"], "panel": {"sample": vl.Sample()}, "checks": [AGREEMENT]}
    up, down = (
        study({"judge": judge, "a": a, "b": b}, scale=vl.Ordinal(options=list(order)), **options).interrogate()
        for order in ("vwxyz", "zyxwv")
    )
    one, other = corrected(up), corrected(down)
    assert (one.value, one.low, one.high) == approx((6 - other.value, 6 - other.high, 6 - other.low))
    assert one.low < truth.mean() + 1 < one.high
    one, other = finding(up, "kappa"), finding(down, "kappa")
    assert (one.value, one.low, one.high, *one.worst_case) == approx(
        (other.value, other.low, other.high, *other.worst_case)
    )


@pytest.mark.parametrize("scale", [vl.Ordinal, vl.Nominal])
def test_a_table_shares_a_tie_between_the_answers_that_were_given(scale):
    columns = {"judge": list("xxyz"), "a": list("xxyz"), "b": list("zxyz")}
    run = study(columns, humans=["a", "b"], scale=scale(options=list("xyz")), checks=[AGREEMENT]).interrogate()
    assert finding(run, "kappa").exhibits[0].rows[0][1:] == ("1.5", "0", "0.5")
    assert corrected(run, "x" if scale is vl.Nominal else None).value == approx(1.5 / 4 if scale is vl.Nominal else 2)


def test_a_dissenting_rater_does_not_hide_a_gap_in_misses():
    # Each group has 200 plain harms, all caught. One also has 300 that the judge and one of two raters pass over.
    place, first = np.arange(4000) % 2000, np.arange(4000) < 2000
    columns = {"judge": place < 200, "a": place < np.where(first, 500, 200), "b": place < 200, "group": first}
    check = v.consequential.ErrorGaps(reference="panel")
    run = study(columns, humans=["a", "b"], items={"group": "group"}, checks=[check]).interrogate()
    (gap,) = [each for each in run.findings if each.statistic == "miss_gap"]
    assert (abs(gap.value), gap.verdict) == (approx(150 / 350), "against")
