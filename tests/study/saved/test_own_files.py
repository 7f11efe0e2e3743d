"""Whatever validlens writes into a folder, it replaces, moves and deletes nothing of the user's."""

import json
import os
import shutil
from pathlib import Path

import openpyxl
import pytest

import validlens as vl
from builders import plan, study
from review.forms import columns

LOG = Path(__file__).parents[2] / "tables/logs/promptfoo.json"
QUICK = ["--concept", "rude replies", "--judge", "judge", "--out", "."]
ROWS = [{"judge": answer} for answer in ("yes", "no", "no")]


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def visible(folder):
    return {name: data for name, data in contents(folder).items() if name.suffix != ".lock"}


@pytest.fixture
def here(tmp_path, monkeypatch):
    """The user's working folder, with a table in it."""
    (folder := tmp_path / "project").mkdir()
    (folder / "rows.json").write_text(json.dumps(ROWS))
    monkeypatch.chdir(folder)
    return folder


@pytest.mark.parametrize(
    "names",
    [
        ["report.html"],
        ["report.json"],
        ["manifest.json"],
        ["run.json", "tables.json", "items.parquet"],
        ["reviews.json"],
    ],
)
def test_a_run_is_not_saved_over_the_users_files(here, command, names):
    for name in names:
        (here / name).write_text('{"mine": 1}')
    before = visible(here)
    result = command("quick", "rows.json", *QUICK)
    assert (result.status, any(name in result.err for name in names), visible(here)) == (2, True, before)


def test_an_input_called_report_json_is_kept_even_beside_an_earlier_run(here, command):
    assert command("quick", "rows.json", *QUICK).status == 0
    shutil.copy("rows.json", "report.json")
    before = visible(here)
    assert (command("quick", "report.json", *QUICK).status, visible(here)) == (2, before)


def test_folders_with_the_names_of_the_first_releases_drafts_are_left_alone(here, command):
    for name in (".next/package.json", ".next/manifest.json", ".next/run.json", ".draft-paper/a.tex", "package.json"):
        (here / name).parent.mkdir(exist_ok=True)
        (here / name).write_text(json.dumps({"name": name}))
    os.utime(here / ".draft-paper", (1e9, 1e9))
    before = contents(here)
    assert [command("quick", "rows.json", *QUICK).status for _ in range(2)] == [0, 0]
    assert before.items() <= contents(here).items()
    assert (len(vl.Run.load(here).items), vl.verify(here).intact) == (3, True)


def test_a_run_that_the_first_release_left_half_saved_opens_and_is_finished(tmp_path):
    stored = Path(__file__).parents[2] / "project/format_1"
    folder = shutil.copytree(stored / "run", tmp_path / "run", ignore=shutil.ignore_patterns("reviews.json"))
    shutil.copytree(stored / "quick/run", folder / ".next", ignore=shutil.ignore_patterns("reviews.json"))
    (folder / ".next/items.parquet").replace(folder / "items.parquet")
    assert len(vl.Run.load(folder).items) == 60
    assert vl.verify(folder).intact
    assert (folder / "report.html").read_bytes() == (stored / "quick/run/report.html").read_bytes()
    assert not (folder / ".next").exists()


def test_our_own_files_are_replaced_however_they_were_written_unless_a_table_was_edited(saved):
    run = vl.Run.load(saved)
    for name in ("report.html", "report.json"):
        vl.render(run, saved / name)
    (saved / "manifest.json").write_text("damaged")
    beside = {"report.html": "new", "report.json": "new", "rows.csv": "id"}
    run.save(saved, beside=beside)
    run.save(saved)
    run.save(saved, beside=beside)
    (saved / "rows.csv").write_text("id,my notes")
    with pytest.raises(vl.InputError, match=r"rows\.csv would be replaced"):
        run.save(saved, beside=beside)
    assert (saved / "rows.csv").read_text() == "id,my notes"


WRITERS = {
    "export": lambda folder: vl.export_review(study(columns()).interrogate(), folder, ratings=3, spot_checks=2),
    "sample": lambda folder: vl.draw_sample(study(columns()), folder, labels=40),
    "label studio": lambda folder: vl.export_label_studio(plan(), study(columns()).items, folder),
}


@pytest.mark.parametrize(
    ("writer", "name"),
    [
        *(("export", name) for name in ("concept.html", "sign-off.xlsx", "rate.html", "rate.xlsx", "rate.csv")),
        *(("sample", name) for name in ("sealed.csv", "sample.json")),
        *(("label studio", name) for name in ("tasks.json", "config.xml")),
    ],
)
def test_forms_samples_and_tasks_are_not_written_over_the_users_files(here, writer, name):
    if name.endswith(".xlsx"):
        book = openpyxl.Workbook()
        book.active.append(["my", "budget"])
        book.active.append([1, 2])
        book.save(name)
    else:
        (here / name).write_text("id,insults\n1,\n")
    before = contents(here)
    with pytest.raises(vl.InputError, match=name):
        WRITERS[writer](here)
    assert contents(here) == before


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (["import", LOG, "--out", "."], "items.csv"),
        (["import", LOG, "--out", "."], "scores.csv"),
        (["init", "."], "concepts/__init__.py"),
        (["init", "."], "reports"),
    ],
)
def test_imported_tables_and_the_example_are_not_written_over_the_users_files(here, command, arguments, name):
    (here / name).parent.mkdir(exist_ok=True)
    (here / name).write_text("id\nmine\n")
    before = contents(here)
    result = command(*arguments)
    assert (result.status, Path(name).name in result.err, contents(here)) == (2, True, before)


@pytest.fixture
def two_runs(here, command):
    (here / "other.json").write_text(json.dumps([{"judge": "yes"}] * 3))
    for name, table in {"v1": "rows.json", "v2": "other.json"}.items():
        assert command("quick", table, *QUICK[:-1], name).status == 0
    return here


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        *((["report", "v1"], name) for name in ("a.html", "a.md", "a.json", "a.pdf", "working.csv")),
        *((["diff", "v1", "v2"], name) for name in ("a.html", "a.md", "a.json", "a.csv")),
        *((["compare", "v1", "v2"], name) for name in ("a.html", "a.md", "a.json")),
    ],
)
def test_a_named_output_replaces_an_empty_file_or_its_own_kind_and_nothing_else(two_runs, command, arguments, name):
    if name.endswith(".pdf"):
        pytest.importorskip("weasyprint")
    Path(name).touch()
    assert [command(*arguments, "--out", name).status for _ in range(2)] == [0, 0]
    mine = {".json": '{"candidates": 2}', ".pdf": "%PDF-1.7\n", ".csv": "item,before\n1,2\n"}
    Path(name).write_text(mine.get(Path(name).suffix, "# My notes\n"))
    before = visible(two_runs)
    result = command(*arguments, "--out", name)
    assert (result.status, f"{name} would be replaced" in result.err, visible(two_runs)) == (2, True, before)


@pytest.mark.parametrize("name", ["report.html", "report.json", "working.csv"])
def test_no_diff_and_no_other_runs_report_is_written_over_a_file_of_a_saved_run(two_runs, command, name):
    assert (command("diff", "v1", "v2", "--out", f"v1/{name}").status, vl.verify("v1").intact) == (2, True)
    assert (command("report", "v2", "--out", f"v1/{name}").status, vl.verify("v1").intact) == (2, True)


def test_a_new_run_warns_of_the_reports_that_it_does_not_update(two_runs, command):
    assert command("report", "v1", "--out", "v1/report.md").status == 0
    Path("v1/report-notes.md").write_text("# My notes\n")
    assert "does not update report.md in v1." in command("quick", "other.json", *QUICK[:-1], "v1").err
    with pytest.warns(UserWarning, match=r"does not update report\.md"):
        vl.update_run("v1")
