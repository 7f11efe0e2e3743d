"""How results print, and a run's answers as one frame."""

import pandas as pd
import pytest

import validlens as vl
from validlens import stats

# The judge fails on the third item, and the raters split on the last.
TABLE = pd.DataFrame(
    {"judge": ["yes", "no", None, "yes"], "ann": ["yes", "yes", "no", "yes"], "bo": ["yes", None, "no", "no"]}
)


@pytest.fixture(scope="module")
def run():
    table = pd.DataFrame({"judge": [1] * 20 + [0] * 80, "ann": [1] * 10 + [0] * 90, "team": ["<b>a</b>", "b"] * 50})
    return vl.quick(table, concept="rudeness", judge="judge", humans="ann", group="team", claims="under 0.5")


def test_an_estimate_prints_its_interval():
    # Wilson's interval for 20 of 100 is 0.1334 to 0.2888.
    estimate = stats.proportion([1] * 20 + [0] * 80)
    assert repr(estimate) == "<Estimate 0.2 (95% interval 0.133 to 0.289), n=100: Wilson>"
    assert repr(stats.Estimate.because("nobody answered", n=0)) == "<Estimate no figure, n=0: nobody answered>"


def test_figures_print_on_one_line_with_their_intervals(run):
    precision = next(each for each in run.findings if each.statistic == "precision")
    assert str(run.measurements[0]) == "<Measurement judge, raw: 0.2 (95% interval 0.133 to 0.289), n=100>"
    for each in (precision, run.claims[0]):
        assert f"{each.value:.3g} (interval {each.low:.3g} to {each.high:.3g})" in repr(each)
        assert each.verdict in repr(each)
    assert [each for each in (run, *run.findings, *run.claims, *run.measurements) if len(repr(each)) > 140] == []


def test_answers_have_a_row_an_item_and_a_column_an_instrument():
    run = vl.quick(TABLE, concept="rudeness", judge="judge", humans=["ann", "bo"])
    expected = pd.DataFrame({"id": ["1", "2", "3", "4"], "judge": [1, 0, None, 1], "raters": [1, 1, 0, 0.5]})
    pd.testing.assert_frame_equal(run.to_frame("answers"), expected, check_dtype=False)
    with pytest.raises(vl.InputError, match="Did you mean 'answers'"):
        run.to_frame("anwsers")


def test_options_are_categories_in_the_order_of_their_scale():
    grades = TABLE.replace({"yes": "good", "no": "bad"})
    run = vl.quick(
        grades, concept="tone", judge="judge", humans=["ann", "bo"], scale="nominal", options=["good", "bad"]
    )
    answers = run.to_frame("answers")
    assert answers["raters"].tolist() == ["good", "good", "bad", "split"]
    assert (list(answers["judge"].cat.categories), answers["judge"].isna().sum()) == (["good", "bad"], 1)
