"""Checks count every answer that is lacking, and say when a model made the labels."""

import pandas as pd
import pytest

import validlens as vl
from builders import finding, study
from planted.sources import source
from validlens import validity as v

KNOWN = {"column": "g", "known_from": "It was planted."}


@pytest.mark.parametrize(
    ("check", "worst_case"),
    [
        (v.discriminant.Controls(column="g", group="b", because="It was planted."), (0, 0.5)),
        (v.hypothesis.KnownGroups(higher="a", lower="b", **KNOWN), (0.5, 1)),
        (v.hypothesis.MatchedPairs(pair="pair", higher="a", lower="b", **KNOWN), (0.5, 1)),
    ],
)
def test_a_probe_without_a_row_is_missing(check, worst_case):
    # Every probe in a is flagged. Of the 200 in b, half are cleared and half are not in the judge's file.
    ids = [f"i{row}" for row in range(1, 401)]
    probes = pd.DataFrame({"id": ids, "g": ["a"] * 200 + ["b"] * 200, "pair": list(range(200)) * 2})
    judge = source("judge", [0] + [1] * 200 + [0] * 100, kind="model")
    run = study({"judge": [0]}, instrument=judge, probes=vl.Items(frame=probes), checks=[check]).interrogate()
    assert run.findings[0].n_missing == 100
    assert run.findings[0].worst_case == pytest.approx(worst_case)


@pytest.mark.parametrize(("check", "told"), [(v.discriminant.Association, False), (v.convergent.Association, True)])
def test_a_models_score_is_called_model_labelled_unless_it_is_a_rival(check, told):
    score = source("score", list(range(40)), scale=vl.Interval(), kind="model")
    run = study({"judge": [0, 1] * 20}, references=[score], checks=[check(reference=score)]).interrogate()
    assert any("model-labelled" in caveat for caveat in finding(run, "cliffs_delta").caveats) == told
