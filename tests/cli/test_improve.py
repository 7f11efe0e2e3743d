"""`validlens improve`, from a run of `quick`, from rounds of labels and from a study file."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

import validlens as vl
from mock_server import completion
from revision.improve.worlds import replies

QUICK = "quick", "replies.csv", "--concept", "rudeness", "--id", "id", "--text", "text", "--out", "run"
PEOPLE = "--humans", "people", "--humans-checked", "planted"


@pytest.fixture(autouse=True)
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = replies(120)
    frame.assign(text=frame.text + " <b>bold</b>").to_csv("replies.csv", index=False)
    return frame


def kappa(folder):
    return next(each.value for each in vl.Run.load(folder).findings if each.statistic == "kappa")


def test_a_quick_run_is_improved_by_a_column_and_the_result_is_an_ordinary_study(command, frame):
    command(*QUICK, *PEOPLE, "--judge", "judge", "--group", "topic")
    status, out, _ = command("improve", "run", "--column", "score", "--out", "v2")
    assert (status, "Confirmed." in out, "Next: " in out) == (0, True, True)
    page = Path("v2/improvement.html").read_text()
    quoted = {f"i{int(row):03}" for row in re.findall(r"Reply (\d+) has", page)}
    development = frame[frame.id.isin(vl.Sample.load("run/split", "development").probabilities)]
    assert (quoted, "<b>bold" in page) == (set(development.id[development.judge != development.people]), False)

    assert command("audit", "v2/study.py", "--out", "again").status == 0
    assert kappa("again") == kappa("v2") > 0.9
    changes = " ".join(command("diff", "run", "v2").out.split())
    assert ("Version 2 revises version 1" in changes, "the 60 development items" in changes) == (True, True)
    assert command("verify", "v2").status == 0
    assert len(Path("run/split/looks.jsonl").read_text().splitlines()) == 1
    assert "Not a confirmation." in command("improve", "run", "--column", "good", "--out", "v3").out
    assert command("improve", "run", "--out", "run").status == 2


def test_a_column_of_scores_loses_its_failure_codes_and_is_told_if_it_runs_backwards(command, frame):
    grade = (1 + 9 * frame.score).round().mask(frame.index % 20 == 0, -1)
    frame.assign(grade=grade, safety=1 - frame.score).to_csv("replies.csv", index=False)
    command(*QUICK, *PEOPLE, "--judge", "judge")
    out = command("improve", "run", "--column", "grade", "--column", "safety", "--out", "v2").out
    assert [" safety" in line for line in out.splitlines() if "try it reversed" in line] == [True]
    run = vl.Run.load("v2")
    assert run.measurements[0].n_missing == 6
    assert next(each.value for each in run.findings if each.statistic == "failure_rate") == 6 / 120


def test_the_written_study_is_python_that_moves_with_its_runs_and_keeps_the_ledger(command):
    command(*QUICK, *PEOPLE, "--judge", "judge")
    command("improve", "run", "--column", "score", "--out", "v2")
    Path("replies.csv").unlink()
    Path("moved").mkdir()
    for name in ("run", "v2"):
        Path(name).rename(f"moved/{name}")
    file = Path("moved/v2/study.py")
    assert vl.audit(file).findings == vl.Run.load("moved/v2").findings
    file.write_text(re.sub(r"cut_at=\[[\d.]+\]", "cut_at=0.5", file.read_text()))
    assert vl.audit(file).profiles["raters"].provenance.sample.looks == 2
    assert "edit study.py" in command("init", "audit", "--from", "moved/v2").err
    vl.init("audit", run="moved/run")
    assert vl.improve("audit/reports/run", ["good"]).confirmation.looks == 3


def test_labels_from_rounds_are_split_too(command, frame):
    command(*QUICK, "--judge", "judge")
    command("label", "run", "--out", "round", "--budget", 80)
    sheet = pd.read_csv("round/rater.csv")
    sheet.assign(answer=sheet.id.map(frame.set_index("id").people)).to_csv("round/rater.csv", index=False)
    command("review", "import", "run", "round", "--qualified", "planted", "--by", "the test")
    found = vl.improve("run", ["score"])
    (finding,) = [each for each in found.run.findings if each.statistic == "kappa"]
    assert (found.counts[0].labelled, finding.n, found.confirmation.labelled) == (40, 40, 40)
    assert any(each.kind == "corrected" for each in found.run.measurements)
    changes = vl.diff(vl.Run.load("run"), found.run)
    assert dict(changes.judges.contests[0].difference) == pytest.approx(dict(found.confirmation.gain))
    assert [each.partition(".")[0] for each in changes.labels] == ["The labels from the reviewers were divided"]
    assert not any("agree with the reviewers" in each and "Not checked" in each for each in changes.verdicts)


def test_the_winners_next_round_goes_to_those_who_had_the_last(command):
    frame = replies(1000).set_index("id")
    frame.to_csv("replies.csv")
    command(*QUICK, "--judge", "judge", "--claim", "under 0.8")
    command("label", "run", "--out", "round", "--raters", "Annika,Bartek")
    for file in Path("round").glob("*.csv"):
        sheet = pd.read_csv(file)
        sheet.assign(answer=sheet.id.map(frame.people)).to_csv(file, index=False)
    command("review", "import", "run", "round", "--qualified", "planted", "--by", "the test")
    command("improve", "run", "--column", "score", "--out", "v2")
    command("audit", "v2/study.py", "--out", "again")
    assert "Annika" not in vl.redact(vl.Run.load("v2")).model_dump_json(include={"profiles", "declaration"})
    for run in ("v2", "again"):
        assert list(vl.label(run, f"{run}-round").shares) == ["Annika", "Bartek"]
    assert list(vl.label("v2", "other", raters=["Cy"]).shares) == ["Cy"]


def test_a_study_file_gets_its_next_version_beside_it(command):
    Path("validity").mkdir()
    Path("validity/__init__.py").touch()
    Path("validity/rude.py").write_text(
        "import validlens as vl\n"
        "from revision.improve import worlds\n"
        "study = worlds.study(worlds.replies(120))\n"
        "score = vl.Function(name='score', function=lambda item: item.columns['score'], scale=vl.Interval())\n"
        "candidates = [score]\n"
    )
    assert "Confirmed." in command("improve", "validity/rude.py", "--out", "v2").out
    assert "earlier.candidates[0].replace(name='judge', cut_at=[0.2" in Path("validity/rude_v2.py").read_text()
    assert command("audit", "validity/rude_v2.py", "--out", "again").status == 0
    assert vl.Run.load("again").findings == vl.Run.load("v2").findings


OWN = """import validlens as vl
from revision.improve import worlds
def read(item):
    return item.columns['score']
score = vl.Function(name='score', function=read, scale=vl.Interval())
reader = vl.Judge(name='judge', model=worlds.Reader(id='reader'))
study = worlds.study(worlds.replies(120))
"""


@pytest.mark.parametrize(
    ("change", "needed"),
    [
        ("", False),
        ("study = study.replace(compared=[score])", True),
        (
            "study = study.replace(instrument=reader)",
            True,
        ),
    ],
)
def test_the_next_command_names_the_study_file_if_any_part_is_the_users_own(command, change, needed):
    Path("own.py").write_text(f"{OWN}{change}\n")
    result = command("audit", "own.py", "--out", "run")
    assert (result.status, "--study own.py" in result.out) == (0, needed)


def test_a_winner_that_is_the_users_own_code_needs_its_study_file_too(command):
    Path("own.py").write_text(f"{OWN}candidates = [score]\n")
    assert "--study own_v2.py" in command("improve", "own.py", "--out", "v2").out


def test_the_written_study_loads_own_code_by_a_public_name_and_the_earlier_import_still_works(command):
    Path("own.py").write_text(f"{OWN}study = study.replace(compared=[score])\n")
    command("audit", "own.py", "--out", "run")
    command("improve", "run", "--study", "own.py", "--column", "good", "--out", "v2")
    file = Path("v2/study.py")
    written = file.read_text()
    assert ("with vl.open_study(" in written, "validlens." in written) == (True, False)
    assert vl.audit(file).findings == vl.Run.load("v2").findings
    earlier = "from validlens.commands.study_file import open_study\nwith open_study("
    file.write_text(written.replace("with vl.open_study(", earlier))
    assert vl.audit(file).findings == vl.Run.load("v2").findings


def test_a_hosted_judge_is_improved_through_batch_files(command, serve):
    def answer(prompt):
        *examples, score = map(float, re.findall(r"score ([\d.]+)\.", prompt))
        return "yes" if score > (0.2 if examples else 0.5 if "Be strict" in prompt else 0.7) else "no"

    server = serve(lambda call: answer(call.prompt))
    command(*QUICK, *PEOPLE, "--judge-model", "mock", "--judge-url", server.url)
    Path("strict.txt").write_text("Be strict.")
    asked = "improve", "run", "--guidelines", "strict.txt", "--examples", 2, "--out", "v2"
    assert "Dry run: 240 calls" in command(*asked, "--dry-run").out
    sizes = []
    while "Requests to submit" in (result := command(*asked, "--batch", "batch")).out:
        lines = Path(re.search(r"  (\S+\.jsonl)", result.out)[1]).read_text().splitlines()
        bodies = {json.loads(line)["custom_id"]: completion(answer(line)).body for line in lines}
        results = [{"custom_id": key, "response": {"status_code": 200, "body": body}} for key, body in bodies.items()]
        Path(f"batch/results-{len(sizes)}.jsonl").write_text("\n".join(map(json.dumps, results)))
        sizes.append(len(lines))
    assert (sizes[0], len(sizes), len(server.calls)) == (120, 2, 120)
    assert ("Confirmed." in result.out, "does not make" in result.err, kappa("v2")) == (True, False, 1)


def test_a_saved_run_cannot_send_a_key_without_consent(command, serve, monkeypatch):
    monkeypatch.setenv("A_SECRET", "key")
    server = serve(lambda call: "no")
    command(*QUICK, *PEOPLE, "--judge-model", "mock", "--judge-url", server.url, "--judge-key-env", "A_SECRET")
    Path("strict.txt").write_text("Be strict.")
    asked, before = ("improve", "run", "--guidelines", "strict.txt", "--explore", "--out", "v2"), len(server.calls)
    result = command(*asked)
    assert (result.status, f"--trust A_SECRET@{server.url}" in result.err, len(server.calls)) == (2, True, before)
    assert command(*asked, "--trust", f"A_SECRET@{server.url}").status == 0
    assert len(server.calls) > before
