"""Each command ends with the next one, which works when it is pasted into a shell."""

import shlex

import pandas as pd
import pytest

QUICK = ["quick", "my replies.csv", "--concept", "It's rude.", "--judge", "judge", "--text", "text"]


@pytest.fixture(autouse=True)
def _table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    judge = ["yes", "no", "no"] * 30
    table = pd.DataFrame(
        {"judge": judge, "text": [f"Reply {at}" for at in range(90)], "team": ["Red", "red", "Red"] * 30}
    )
    table.to_csv("my replies.csv", index=False)


def pasted(result):
    """Return the arguments that a shell would take from the last line."""
    assert result.status == 0, result.err
    lead, program, *arguments = shlex.split(result.out.splitlines()[-1])
    assert (lead, program) == ("Next:", "validlens")
    return arguments


def test_the_commands_lead_from_a_table_to_its_labels(command, tmp_path):
    (tmp_path / "round-1").mkdir()
    made = command(*QUICK, "--group", "team", "--out", "ann's run")
    assert len(made.out.splitlines()) <= 15
    assert "'red' was read as 'Red'" in made.err
    label = pasted(made)
    assert label == ["label", "ann's run", "--out", "round-1-2"]
    take_in = pasted(command(*label))
    sheet = pd.read_csv("round-1-2/rater.csv")
    sheet.assign(answer=(sheet["id"] % 3 == 1).map({True: "yes", False: "no"})).to_csv(
        "round-1-2/rater.csv", index=False
    )
    after_import = pasted(command(*take_in))
    assert after_import[:3] == ["review", "amend", "ann's run"]
    assert pasted(command("verify", "ann's run")) == after_import


def test_a_dry_run_leads_to_the_real_one(command):
    assert pasted(command(*QUICK, "--dry-run", "--out", "run")) == [*QUICK, "--out", "run"]


def test_init_quotes_its_folder(command):
    audit = pasted(command("init", "my audit"))
    assert audit == ["audit", "my audit/validity/stereotyping.py", "--out", "my audit/reports/stereotyping"]
