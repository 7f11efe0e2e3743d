"""The audit of AlpacaEval 2, against its published leaderboard."""

from importlib import import_module

import pytest

import validlens as vl
from builders import finding


@pytest.fixture(scope="module")
def run(data):
    return import_module("validity.helpfulness").study.interrogate()


def test_the_win_rates_are_the_leaderboards(run):
    rates = sorted(each.value for each in run.measurements if each.group)
    assert rates == pytest.approx([2.59, 7.42, 9.18, 12.76, 15.73, 76.92], abs=0.005)


def test_it_follows_arena_as_the_length_controlled_rate_does(run):
    assert (finding(run, "model_spearman").n, round(finding(run, "model_spearman").value, 4)) == (37, 0.9305)
    audit, study = import_module("instruments.helpfulness"), import_module("validity.helpfulness").study
    controlled = audit.leaderboards["LC AlpacaEval 2.0"].dropna().to_dict()
    # The study's own models are given other names, so that every total is the published, controlled one.
    items = study.items.replace(frame=audit.replies.assign(model="own " + audit.replies["model"]))
    check = study.checks[2].replace(published=controlled, baselines=[])
    found = finding(study.replace(items=items, checks=[check]).interrogate(), "model_spearman")
    assert round(found.value, 4) == 0.9746


def test_the_first_screen_brings_out_the_match_the_constant_reply_and_verbosity(run, tmp_path):
    screen = vl.render(run, tmp_path / "report.md").read_text().partition("What counts")[0]
    assert (run.conclusion, finding(run, "baseline_gap").verdict) == ("unfit", "against")
    assert [words in screen for words in ("match at 0.93", "scored 76.92", "from 9.18", "to 12.76")] == [True] * 4
