"""Programs keep working. The other promise, that stored data keeps opening, is held by test_stored_data.py."""

import runpy
from pathlib import Path

from project.interface import PINNED, promises


def test_no_public_name_field_parameter_or_flag_has_gone():
    assert sorted(set(PINNED.read_text().splitlines()) - promises()) == []


def test_new_public_names_are_pinned():
    assert sorted(promises() - set(PINNED.read_text().splitlines())) == [], "run python tests/project/interface.py"


def test_the_study_in_the_readme_of_the_first_release_runs_unchanged(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = runpy.run_path(str(Path(__file__).with_name("format_1") / "readme_study.py"))["run"]
    # The rule flags two replies in four, and agrees with the people on two in four, as chance would.
    assert run.measurements[0].value == 0.5
    assert [each.value for each in run.findings if each.statistic == "kappa"] == [0]
    assert "Refusal" in (tmp_path / "report.html").read_text(encoding="utf-8")
