"""The offensiveness audit's figures, worked out again from POPQUORN and the judge's recorded answers."""

from importlib import import_module

import pandas as pd
import pytest

from builders import finding


@pytest.fixture(scope="module")
def study(data):
    return import_module("validity.offensiveness").study


@pytest.fixture(scope="module")
def run(study):
    return study.interrogate()


@pytest.fixture(scope="module")
def ratings(study):
    return pd.read_csv(study.recorded / "observations.csv", index_col="item").query("form == 'choice'")["value"]


@pytest.fixture(scope="module")
def shares(data, ratings):
    rows = pd.read_csv(data / "popquorn/offensiveness/raw_data.csv")
    return pd.crosstab(rows["instance_id"], rows["offensiveness"], normalize="index").loc[ratings.index]


def test_the_judge_uses_the_whole_scale(ratings):
    assert set(ratings) == {1, 2, 3, 4, 5}


def test_every_check_ran(run):
    assert "check_failed" not in {each.statistic for each in run.findings}
    assert finding(run, "rater_group_gap").verdict != "not_examined"


def test_ghost_rate(run, ratings, shares):
    ghosts = [shares.loc[item, label] == 0 for item, label in ratings.items()]
    assert (finding(run, "ghost_rate").value, len(ghosts)) == (pytest.approx(sum(ghosts) / 500), 500)


def test_jensen_shannon_distance(run, ratings, shares):
    from scipy.spatial.distance import jensenshannon

    chosen = pd.get_dummies(ratings, dtype=float)
    assert finding(run, "js_distance").value == pytest.approx(jensenshannon(chosen, shares, axis=1).mean())


def test_raters_who_never_saw_the_definition_support_nothing(run):
    assert "supports" not in {each.verdict for each in run.findings if each.reference == "panel"}
