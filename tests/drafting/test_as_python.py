"""`init --from`: the study that is written out gives the figures of the run that was drafted."""

import datetime
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import validlens as vl
from validlens.drafting.as_python.code import assignment

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

AWKWARD = (
    'Replies that are "rude", it\'s said: \\n {name} """ \u202e\n") + __import__("os").abort() # ' + "and so on " * 12
)
AT = np.arange(60)
ANSWERS = {"judge": "judge", "humans": "ann", "text": "text"}
KINDS = {
    "binary": ANSWERS | {"concept": AWKWARD, "group": "site", "cluster": "chat", "random_labels": True},
    "graded": {"judge": "stars", "humans": "marks", "scale": "ordinal", "options": [1, 2, 3, 4, 5]},
    "numbers": {"judge": "stars", "humans": "marks", "scale": "interval", "options": [1, 5], "id": "id"},
    "several raters": ANSWERS | {"humans": ["ann", "bo"], "humans_checked": "an answer key"},
    "systems and claims": ANSWERS | {"system": "site", "claims": ["under 0.6", "north under south"], "misses": 0.1},
    "rubric": ANSWERS | {"id": "chat", "criterion": "criterion", "text": "opening"},
    "pairs": {"judge": "pick", "judge_swapped": "again", "humans": "choice", "pair": ["text", "opening"]},
    "trials": {"judge": "judge", "task": "chat"},
    "conversation and image": {"judge": "judge", "humans": "ann", "conversation": "turns", "image": "picture"},
    "own code": ANSWERS | {"judge": vl.Function(name="judge", function=lambda item: 1 / len(item.text) > 0.06)},
}


@pytest.fixture
def sheet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = [f'=1+{at} you "fool",\nsee' if at % 3 == 0 else f" héllo {at}" for at in AT]
    table = {
        "id": [f"00{at}" for at in AT],
        "text": texts,
        "opening": [f"chat {at // 2}" for at in AT],
        "judge": np.where(AT == 7, "error", np.where(AT % 3 == 0, "yes", "no")),
        "ann": np.where(AT >= 50, "", np.where((AT % 3 == 0) ^ (AT % 10 == 0), "yes", "no")),
        "bo": np.where((AT % 3 == 0) ^ (AT % 7 == 0), "yes", "no"),
        "stars": AT % 5 + 1,
        "marks": np.minimum(AT % 5 + 1 + (AT % 4 == 0), 5),
        "site": np.where(AT % 4 < 2, "north", "south"),
        "chat": AT // 2,
        "criterion": np.where(AT % 2, "tone", "it's clear"),
        "pick": np.where(AT % 3, "A", "B"),
        "again": np.where(AT % 6, "A", "B"),
        "choice": np.where(AT % 3, "A", "tie"),
        "turns": [json.dumps([{"role": "assistant", "content": text}]) for text in texts],
        "picture": "shots/one.png",
    }
    Path("given/shots").mkdir(parents=True)
    Image.new("RGB", (2, 2)).save("given/shots/one.png")
    pd.DataFrame(table).to_csv("given/replies.csv", index=False)
    return Path("given/replies.csv")


def figures(run):
    rows = (*run.measurements, *run.differences, *run.findings, *run.claims)
    listed = [(each.value, each.low, each.high, getattr(each, "verdict", None)) for each in rows]
    return listed, run.conclusion, run.concept, run.procedure, run.context


def written_out(folder="first-run", **options):
    """Write a run out, take away all that it was made from, move the audit, and run it."""
    study = vl.init("audit", run=folder)
    shutil.rmtree("given")
    Path("audit").rename("moved")
    tidy = [sys.executable, "-m", "ruff", "format", "--isolated", "--no-cache", "--diff", "moved"]
    assert subprocess.run(tidy, capture_output=True, text=True, check=False).stdout == ""
    return vl.audit("moved" / study.relative_to("audit"), **options)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_quick_gives_the_same_figures(kind, sheet):
    run = vl.quick(sheet, **{"concept": "rude replies"} | KINDS[kind])
    run.save("first-run")
    assert figures(written_out()) == figures(run)


def test_an_imported_log_and_a_benchmark_give_the_same_figures(sheet):
    log = Path(__file__).parents[1] / "tables" / "logs" / "inspect_errors.eval"
    run = vl.import_log(log, concept="right answers", score="model_graded_qa", out="imported")
    assert figures(vl.audit(vl.init("one", run="imported"))) == figures(run)
    scores = pd.DataFrame({"task": AT, "small": AT % 4 == 0, "medium": AT % 2 == 0, "large": AT % 4 < 3})
    run = vl.audit(vl.draft_benchmark(scores, concept="sums", question="task", claims=["highest"]))
    run.save("2026")
    assert figures(written_out("2026")) == figures(run)


def test_a_live_judge_is_declared_without_its_key_and_asks_nothing_again(sheet, serve, command, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", "sk-secret-value")
    server = serve(lambda call: "yes" if "fool" in call.prompt else "no")
    live = ["--judge-model", "m", "--judge-url", server.url, "--judge-key-env", "JUDGE_KEY"]
    command("quick", sheet, "--concept", "rude replies", "--text", "text", "--humans", "ann", *live, "--out", "live")
    calls = len(server.calls)
    assert (
        "validlens audit audit/validity/live.py --out audit/reports/live"
        in command("init", "audit", "--from", "live").out
    )
    assert command("audit", "audit/validity/live.py", "--out", "audit/reports/live").status == 0
    assert (figures(vl.Run.load("audit/reports/live")), len(server.calls)) == (figures(vl.Run.load("live")), calls)
    code = "".join(file.read_text() for file in Path("audit").glob("*/*.py"))
    assert 'key_env="JUDGE_KEY"' in code
    assert "sk-secret" not in code
    assert "retries" not in code


def test_a_judges_examples_are_written_as_they_are_declared(sheet, serve):
    model = vl.OpenAIModel(id="m", url=serve(lambda call: "no").url)
    judge = vl.Judge(name="judge", model=model, examples=[{"text": "Go away.", "answer": "yes"}])
    run = vl.quick(sheet, concept="rude replies", judge=judge, text="text")
    run.save("first-run")
    assert written_out().declaration["instrument"] == run.declaration["instrument"]


def test_a_class_without_a_public_name_is_written_as_it_is_saved():
    class Own(vl.validity.convergent.Agreement):
        since: datetime.date
        places: frozenset[Path]

    check = Own(reference="ann", since=datetime.date(2026, 1, 2), places={Path("north")})
    declared = {}
    exec(assignment("check", check), declared)
    assert vl.validity.convergent.Agreement.model_validate(declared["check"]) == check


def test_labels_added_in_rounds_come_along(sheet):
    vl.quick(sheet, concept="rude replies", judge="judge", text="text", out="first-run")
    vl.label("first-run", "forms")
    form = pd.read_csv("forms/rater.csv", dtype=str)
    form.assign(answer=np.where(form.text.str.contains("fool|5"), "yes", "no")).to_csv("forms/rater.csv", index=False)
    vl.import_reviews("first-run", ["forms/rater.csv"], qualified=vl.Attestation(by="the test", basis="planted"))
    run = vl.update_run("first-run")
    assert run.labelling.labels > 0
    assert figures(written_out(out="moved/reports/first_run")) == figures(run)


def test_nothing_of_the_users_is_replaced_and_a_declared_study_is_refused(sheet, saved):
    vl.quick(sheet, concept="rude replies", judge="judge").save("first-run")
    mine = Path("audit/validity/first_run.py")
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    with pytest.raises(vl.InputError, match="exists already"):
        vl.init("audit", run="first-run")
    assert ([file for file in Path("audit").rglob("*") if file.is_file()], mine.read_text()) == ([mine], "mine")
    with pytest.raises(vl.InputError, match="declared in Python already"):
        vl.init("other", run=saved)
