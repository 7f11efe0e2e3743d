import numpy as np
import pandas as pd
from pytest import approx

import validlens as vl
from builders import CHECKED, CONTEXT, finding, plan
from validlens import validity as v

CRITERIA = ["insults", "ignores", "mocks"]
PEOPLE = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (200, 3)), columns=CRITERIA)


def interrogated(judge, check):
    return vl.Study(
        operationalization=plan(CRITERIA, vl.Interval(low=1, high=5)),
        instrument=vl.Ratings(name="judge", frame=judge, id=None, kind="model", blank="missing"),
        references=[vl.Ratings(name="panel", frame=PEOPLE, id=None, qualified=CHECKED)],
        items=vl.Items(frame=PEOPLE, id=None),
        context=CONTEXT,
        checks=[check],
    ).interrogate()


def link(table):
    return table.corr("spearman").to_numpy()[np.triu_indices(3, 1)].mean()


def test_a_judge_that_follows_one_impression_is_caught_whichever_way_the_scale_runs():
    judge = PEOPLE.add(PEOPLE.sum(axis=1), axis=0) / 4
    for answers in (judge, 6 - judge):
        found = finding(interrogated(answers, v.discriminant.Halo(reference="panel")), "halo_excess")
        assert (found.value, found.verdict) == (approx(link(judge) - link(PEOPLE)), "against")


def test_a_judge_that_tells_the_criteria_apart_passes_and_its_failures_are_bounded():
    judge = PEOPLE.astype(float)
    judge.loc[:2, "mocks"] = np.nan
    found = finding(interrogated(judge, v.discriminant.Halo(reference="panel")), "halo_excess")
    assert (found.verdict, found.n_missing) == ("supports", 3)
    assert found.worst_case[0] <= 0 <= found.worst_case[1]


def test_without_people_copies_of_one_answer_are_caught():
    copies = pd.DataFrame(dict.fromkeys(CRITERIA, PEOPLE["insults"]))
    found = finding(interrogated(copies, v.discriminant.Halo()), "criteria_overlap")
    assert (found.value, found.verdict) == (approx(1), "against")
