"""How results print, and a run's answers as one frame."""

import json
import re
from pathlib import Path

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


def test_results_and_charts_show_as_html_in_which_users_text_stays_text(run):
    by_team = [each for each in (*run.findings, *run.measurements) if each.group == "<b>a</b>"]
    charts = [each for each in vl.charts(run) if "&lt;b&gt;a" in each.html]
    assert by_team and charts
    for each in (*by_team, *charts):
        assert ("&lt;b&gt;a&lt;/b&gt;" in each._repr_html_(), "<b>a</b>" in each._repr_html_()) == (True, False)
    assert "0.2 (95% interval 0.133 to 0.289)" in stats.proportion([1] * 20 + [0] * 80)._repr_html_()
    assert f"{run.claims[0].low:.3g} to {run.claims[0].high:.3g}" in run.claims[0]._repr_html_()


def test_every_chart_of_the_report_is_offered(run, tmp_path):
    page = vl.render(run, tmp_path / "report.html").read_text(encoding="utf-8")
    assert len(vl.charts(run)) == len(re.findall('<figure class="(?:plot|drawing)', page)) > 2


def test_the_shipped_notebook_was_executed_and_still_runs(tmp_path, monkeypatch):
    text = (Path(__file__).parents[1] / "docs/notebook.ipynb").read_text(encoding="utf-8")
    cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
    assert [[each["output_type"] for each in cell["outputs"]] for cell in cells] == [["execute_result"]] * len(cells)
    assert not re.search(r"/(home|tmp|Users|work)/", text)
    monkeypatch.chdir(tmp_path)
    names = {}
    for cell in cells:
        exec("".join(cell["source"]), names)
    assert len(names["answers"]) == len(names["replies"])
