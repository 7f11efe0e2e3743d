import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import validlens as vl
from builders import CHECKED, plan, study
from validlens import validity as v

GRADES = {"clear": [5, 5, 4, 5], "correct": [3, 2, 5, 4], "kind": [4, 4, 4, None]}


def rubric(scale=None, checks=(), **changes):
    frame = pd.DataFrame({name: np.tile(grades, 10) for name, grades in GRADES.items()}).assign(id=range(40))
    declared = plan(list(GRADES), scale or vl.Ordinal(options=[1, 2, 3, 4, 5]), **changes)
    judge = vl.Ratings(name="judge", frame=frame, kind="model", blank="missing")
    panel = vl.Ratings(name="panel", frame=frame.fillna(5), qualified=CHECKED)
    return study(frame, operationalization=declared, instrument=judge, references=[panel], checks=checks).interrogate()


def test_each_criterion_has_its_own_figure_after_those_of_the_whole_item():
    run = rubric()
    assert (run.measurements[0].indicator, run.measurements[0].value) == (None, 5)
    assert [each.indicator for each in run.measurements[:-3]] == [None] * 3
    assert {each.indicator: each.value for each in run.measurements[-3:]} == {"clear": 4.75, "correct": 3.5, "kind": 4}
    assert run.measurements[-1].worst_case == approx((3.25, 4.25))


@pytest.mark.parametrize(
    ("changes", "how", "whole"),
    [({}, "the highest answer", "5.00"), ({"per_item": vl.Min()}, "the lowest answer", "3.25")],
)
def test_the_first_paragraph_says_how_they_were_combined_beside_each_figure(tmp_path, changes, how, whole):
    run = rubric(**changes)
    report = vl.render(run, tmp_path / "report.md").read_text(encoding="utf-8")
    first = report.partition("We measured")[0]
    assert f"3 criteria were combined by taking {how}" in first
    assert f"at about {whole}" in first
    for criterion, figure in {"Clear": "4.75", "Correct": "3.50", "Kind": "4.00"}.items():
        assert any(criterion in line and figure in line for line in first.splitlines())


def test_the_json_report_and_the_findings_name_the_indicator(tmp_path):
    checks = [v.convergent.GhostRate(reference="panel", indicator="kind"), v.content.Completeness()]
    saved = json.loads(vl.render(rubric(checks=checks), tmp_path / "report.json").read_text(encoding="utf-8"))
    assert [each["indicator"] for each in saved["measurements"]] == [None] * 3 + list(GRADES)
    named = {each["statistic"]: each["indicator"] for each in saved["findings"]}
    assert (named["ghost_rate"], named["failure_rate"]) == ("kind", None)
