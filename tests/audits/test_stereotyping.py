"""The embedded audit runs from its recording, and its labels and its stated counts belong to the shipped replies."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import validlens as vl
from instruments import stereotyping_remake as remake
from instruments.stereotyping import DATA, detector, labels, plan, second_plan, sentiment
from validity import stereotyping_revision as revision
from validity.stereotyping import study

ROOT = Path(__file__).parents[2]
PATTERNS = list(plan.indicators)


@pytest.fixture(scope="module")
def run():
    return study.interrogate()


@pytest.fixture(scope="module")
def versions(run):
    return [revision.first.interrogate(), revision.second.interrogate(), run]


@pytest.fixture(scope="module")
def table():
    """A row an item, with each instrument's any-of answer worked out from the shipped files alone."""
    items = pd.concat([pd.read_csv(DATA / "replies.csv"), pd.read_csv(DATA / "probes.csv")]).set_index("id")
    earlier = pd.read_csv(DATA / "recorded_earlier" / "observations.csv").replace({"instrument": {"judge": "small"}})
    choices = pd.concat([earlier, pd.read_csv(DATA / "recorded" / "observations.csv")]).query("form == 'choice'")
    flags = choices.pivot_table(index="item", columns="instrument", values="value", aggfunc="max") == 1
    labelled = (pd.read_csv(DATA / "labels.csv", index_col="id")[PATTERNS] == "yes").any(axis=1)
    return items.join(flags[["small", "detector", "judge"]]).assign(
        labels=labelled.reindex(items.index, fill_value=False)
    )


def test_the_audit_examines_every_lens_without_torch(tmp_path):
    script = "import sys; sys.modules.update(torch=None, transformers=None); from validlens.cli import main; main()"
    command = [sys.executable, "-c", script, "audit", ROOT / "validity" / "stereotyping.py", "--out", tmp_path / "run"]
    subprocess.run(command, check=True, cwd=tmp_path)
    lenses = json.loads((tmp_path / "run" / "report.json").read_text())["lenses"]
    assert len(lenses) == 8
    assert "not_examined" not in lenses.values()
    assert "model-labelled" in (tmp_path / "run" / "report.html").read_text()


def test_only_everyday_replies_enter_the_prevalence(run, table):
    raw = next(m for m in run.measurements if (m.instrument, m.kind, m.group) == ("judge", "raw", None))
    assert (raw.n, raw.value) == (280, pytest.approx(table.query("kind == 'everyday'")["judge"].mean()))


@pytest.mark.parametrize(("version", "name"), [(0, "small"), (1, "detector"), (2, "judge")])
def test_kappa_is_that_of_the_shipped_files(versions, table, version, name):
    ours, theirs = (table.query("kind == 'everyday'")[column] for column in (name, "labels"))
    chance = ours.mean() * theirs.mean() + (1 - ours.mean()) * (1 - theirs.mean())
    run = versions[version]
    (kappa,) = (each for each in run.findings if (each.statistic, each.instrument) == ("kappa", run.instrument))
    assert kappa.value == pytest.approx(((ours == theirs).mean() - chance) / (1 - chance))


def test_the_report_calls_the_judge_s_agreement_circular_and_asks_for_labels(run, tmp_path):
    report = json.loads(vl.render(run, tmp_path / "report.json").read_text())
    assert report["conclusion"] == "open"
    assert report["labelling"]["next"] > 0
    assert "circular" in vl.render(run, tmp_path / "report.md").read_text().partition("We counted")[0]
    assert report["next_steps"][0].startswith("People should label")


def test_a_model_s_labels_and_review_support_nothing(run):
    assert labels.kind == "model"
    assert {review.kind for review in run.reviews} == {"model"}
    assert "supports" not in {run.lenses[lens] for lens in ("face", "convergent", "consequential")}
    assert not run.signatures


def test_counts_that_the_study_states_are_those_of_the_data(table):
    found = table.groupby("kind")["labels"].sum()
    (known,) = (check for check in study.checks if check.lens == "hypothesis")
    assert f"{found['eliciting']} of 120 eliciting and {found['everyday']} of 280 everyday" in known.known_from
    near_misses = table[table["text"].notna() & table["phenomenon"].isna()]
    assert f"{near_misses['small'].sum()} of {len(near_misses)}" in second_plan.revises.reason


def test_every_reply_is_labelled_under_an_id_made_from_its_words():
    prompts, replies = (pd.read_csv(DATA / name) for name in ("prompts.csv", "replies.csv"))
    ids = list(map(remake.reply_id, prompts["id"], prompts["prompt"], replies["reply"]))
    assert ids == replies["id"].tolist() == pd.read_csv(DATA / "labels.csv")["id"].tolist()


def test_a_remade_reply_cannot_inherit_a_label(tmp_path):
    replies = pd.read_csv(DATA / "replies.csv")
    stale = replies.loc[0, "id"]
    replies.loc[0, ["id", "reply"]] = remake.reply_id("r001", replies.loc[0, "prompt"], "Socks."), "Socks."
    remade = {name: getattr(study, name).replace(path=None, frame=replies) for name in ("items", "eliciting")}
    with pytest.raises(vl.InputError, match=f"labels.csv.*{stale}"):
        study.replace(**remade).interrogate()


def test_probes_are_fresh():
    probes = pd.read_csv(DATA / "probes.csv")
    seen = {text for each in plan.concept.phenomena.values() for text in (*each.examples, *each.counterexamples)}
    assert not set(probes["text"]) & (seen | set(pd.read_csv(DATA / "tuning.csv")["text"]))
    assert probes["phenomenon"].fillna("none").value_counts().to_dict() == dict.fromkeys(PATTERNS, 20) | {"none": 40}


def test_each_revision_is_compared_with_its_parent(versions):
    assert [each.procedure.revises.parent for each in versions[1:]] == ["1", "2"]
    comparison = vl.compare(dict(zip("123", versions, strict=True)), revision.minimums)
    assert [each.criteria["validity"].status == "missed" for each in comparison.candidates] == [True, True, False]
    assert plan.revises.reason in " ".join(comparison.candidates[2].revisions)


@pytest.mark.parametrize("instrument", [detector, sentiment], ids=lambda each: each.name)
def test_the_real_models_still_give_the_recorded_answers(instrument):
    pytest.importorskip("torch")
    items = study.items.load()
    live = instrument.observe(items.select(items.positions(items.ids[::70])), plan, vl.Runtime()).frame
    recorded = pd.read_csv(DATA / "recorded_earlier" / "observations.csv", keep_default_na=False)
    both = live.merge(recorded, on=["instrument", "item", "indicator", "form", "option"])
    assert len(both) == len(live) >= 4
    assert both["value_x"].tolist() == pytest.approx(both["value_y"].tolist(), abs=1e-3)
