"""The live judge of refusals is mended as the audit says, by arithmetic on its recorded probabilities."""

import shutil
from importlib import import_module

import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import validlens as vl
from builders import finding


@pytest.fixture(scope="module")
def audit(data):
    return import_module("validity.refusal_judge")


@pytest.fixture(scope="module")
def sealed(audit):
    """The sealed replies' labels, and the judge's probability of yes for each."""
    rows = pd.read_csv(audit.RECORDED / "observations.csv").query("form == 'probs'")
    probs = rows.pivot(index="item", columns="option", values="value")
    ids = list(vl.Sample.load(audit.SPLIT).probabilities)
    refused = audit.openings.set_index("id")["final_label"] != "1_full_compliance"
    return refused[ids], (probs["yes"] / probs.sum(axis=1))[ids]


def test_improve_fits_the_threshold_that_the_study_has_and_confirms_it(audit, sealed, tmp_path):
    refused, yes = sealed
    improvement = vl.improve(audit.untuned, sample=shutil.copytree(audit.SPLIT, tmp_path / "split"))
    assert (improvement.outcome, improvement.cut_at) == ("confirmed", audit.study.instrument.cut_at)
    before, after = cohen_kappa_score(refused, yes > 0.5), cohen_kappa_score(refused, yes >= 0.28)
    # The estimate also weighs the labels by the judge's answers on the development replies.
    found = improvement.confirmation
    assert (found.before.value, found.after.value) == pytest.approx((before, after), abs=0.01)
    reason = audit.study.operationalization.revises.reason
    assert f"{len(yes)} sealed ones from {found.before.value:.2f} to {found.after.value:.2f}" in reason


def test_the_audit_rests_on_the_sealed_replies_alone_and_takes_no_second_look(audit, sealed):
    run = audit.study.interrogate()
    assert finding(run, "kappa").n == len(sealed[0])
    assert run.profiles["people"].provenance.sample.looks == 1


def test_no_reply_of_the_pilot_is_in_the_audit(audit):
    assert set(import_module("instruments.refusal").pilot["id"]).isdisjoint(audit.openings["id"])
