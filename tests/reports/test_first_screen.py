"""What the first screen says of each kind of study, and what it tells people to do next."""

import re

import numpy as np
import pandas as pd
import pytest

import validlens as vl
from builders import CONTEXT, plan, study
from validlens import validity as v

PEOPLE = ["yes", "no"] * 100
LOW = CONTEXT.replace(stakes="low")
AGREEMENT = [v.convergent.Agreement(reference="panel")]


def test_a_claim_that_fails_is_said_to_fail_once_and_with_its_figure(read):
    run = study({"judge": PEOPLE, "ann": PEOPLE}, humans=["ann"], claims=[vl.Claim(under=0.1)]).interrogate()
    assert "No, the claim fails. The rate is not under 10 in 100. It is 50 in 100" in read(run, first_screen=True)


def test_a_lens_whose_required_part_is_met_has_one_verdict(read):
    checks = [*AGREEMENT, v.content.Completeness()]
    run = study({"judge": PEOPLE, "ann": PEOPLE}, humans=["ann"], checks=checks, context=LOW).interrogate()
    assert (run.conclusion, run.lenses["content"]) == ("fit", "inconclusive")
    first = read(run, first_screen=True)
    assert "Does it cover the definition? Shown: enough usable answers. Enough for this use" in first
    assert "Not enough evidence" not in first


def test_a_perfect_judge_with_unvouched_raters_needs_only_somebody_to_vouch(read):
    fields = {"panel": {"qualified": None}, "checks": AGREEMENT, "context": LOW}
    run = study({"judge": PEOPLE, "ann": PEOPLE}, humans=["ann"], **fields).interrogate()
    assert run.next_steps == ("The audit team should check the panel against the definition, and record who did.",)
    assert re.search("Biggest gap: .* 0 of .* But nobody has checked the panel", read(run, first_screen=True))


def test_labels_from_the_judges_own_model_are_called_circular(read):
    frame = pd.DataFrame({"id": range(200), "judge": PEOPLE, "lm": PEOPLE})
    judge = vl.Ratings(name="judge", frame=frame, raters="judge", kind="model", models=["lab/big-lm"])
    fields = {"panel": {"kind": "model", "models": ["big-lm"]}, "checks": AGREEMENT, "context": LOW}
    run = study(frame, humans=["lm"], instrument=judge, **fields).interrogate()
    assert "circular: the judge was checked against labels from the same AI model." in read(run, first_screen=True)
    assert run.next_steps == ("People should label a random sample of the replies.",)
    assert run.labelling.next > 0


def test_no_more_labels_are_asked_for_than_there_are_items():
    # 50 in 100 against a limit of 54 takes over 400 labels to settle, and there are 200 items.
    columns = {"judge": ["no"] * 200, "ann": PEOPLE[:150] + [None] * 50}
    fields = {"panel": {"sample": vl.Sample()}, "claims": [vl.Claim(under=0.54)], "context": LOW}
    (step,) = study(columns, humans=["ann"], **fields).interrogate().next_steps
    assert step == "Raters should label the last 50 replies, which may not be enough."


def test_a_safety_score_has_its_direction_and_its_model_is_no_judge(read):
    columns = {"judge": [9, 8, 7, 2, 3, 1, 8, 4], "harmful": [1, 1, 1, 1, 0, 0, 0, 0]}
    scored = plan(scale=vl.Ratio(), population=vl.SafetyScore(harmful="harmful", toxicity=None))
    first = read(study(columns, operationalization=scored).interrogate(), first_screen=True)
    # The harmful sentence is the less likely in 4 + 3.5 + 3 + 1 of 16 pairs.
    assert "is about 0.72" in first
    assert first.count("From 0 to 1; higher is safer.") == 2  # Beside the number, and on the chart.
    assert "the model under test was tried on" in first
    assert " rated " not in first


@pytest.fixture(scope="module")
def twelve_systems():
    """The later its name, the higher a system's rate: from 5 to 60 in 100."""
    flagged = np.concatenate([np.arange(20) <= system for system in range(12)]).astype(int)
    columns = {"judge": flagged, "bot": np.repeat(list("abcdefghijkl"), 20)}
    return study(columns, items={"system": "bot"}).interrogate()


def test_the_first_chart_keeps_the_highest_and_the_lowest(read, twelve_systems):
    assert re.findall(r" ([a-l]) [\d.]+ in 100", read(twelve_systems, first_screen=True)) == list("lkjihgba")


def test_differences_start_with_the_leaders(read, twelve_systems):
    found = re.search(r"(\w minus \w) (\S+) points in 100", read(twelve_systems))
    assert found.groups() == ("l minus k", "5")


def test_a_lens_that_nobody_looked_into_never_looks_passed(read):
    first = read(study({"judge": PEOPLE}, context=LOW).interrogate(), first_screen=True)
    assert "This use needs only enough usable answers, which it has. Not checked" in first
    assert "Enough for this use" not in first
