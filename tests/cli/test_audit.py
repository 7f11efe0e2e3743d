"""`validlens audit`, `init` and `report`."""

import json
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import validlens as vl

STUDY = """\
import validlens as vl
from builders import CONTEXT, plan
from validlens import validity as v

study = vl.Study(
    operationalization=plan("ab", per_item=vl.{per_item}()),
    instrument=vl.Ratings(name="judge", path="data.csv", raters="judge"),
    items=vl.Items(path="data.csv"),
    context=CONTEXT,
    checks=[v.content.Structure()],
)
"""

BROKEN_INSTRUMENT = """\
import validlens as vl
from builders import study as declared

class BrokenWhenRun(vl.Instrument):
    def observe(self, items, plan, runtime):
        return {}["score"]

study = declared({"judge": [1, 0]}, instrument=BrokenWhenRun(name="judge"))
"""


@pytest.fixture
def audit(command, tmp_path):
    (tmp_path / "validity").mkdir()
    (tmp_path / "data.csv").write_text("id,judge\n1,1\n2,0\n3,0\n")

    def run(source, *options):
        (tmp_path / "validity/mine.py").write_text(source)
        return command("audit", tmp_path / "validity/mine.py", "--out", tmp_path / "out", *options)

    return run


@pytest.mark.parametrize(
    ("per_item", "options", "status"),
    [
        ("Sum", [], 0),
        ("Sum", ["--fail-on", "against"], 1),
        ("Max", ["--fail-on", "against"], 0),
        ("Max", ["--fail-on", "inconclusive"], 1),
    ],
)
def test_the_gate_sets_the_status_and_the_run_is_saved_either_way(audit, tmp_path, per_item, options, status):
    assert audit(STUDY.format(per_item=per_item), *options).status == status
    assert json.loads((tmp_path / "out/report.json").read_text())["measurements"][0]["value"] == pytest.approx(1 / 3)


def test_a_saved_run_renders_again_without_its_study_or_data(audit, command, tmp_path):
    audit(STUDY.format(per_item="Sum"))
    (tmp_path / "data.csv").unlink()
    (tmp_path / "validity/mine.py").unlink()
    assert command("report", tmp_path / "out", "--out", tmp_path / "again.html").status == 0
    assert (tmp_path / "again.html").read_text() == (tmp_path / "out/report.html").read_text()
    assert "Problem found" in vl.Run.load(tmp_path / "out")._repr_html_()
    assert str(tmp_path) not in (tmp_path / "out/run.json").read_text()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            "import validlens as vl\nvl.Meaning(txt='x')",
            "validity/mine.py, line 2: Meaning: Meaning has no field 'txt'",
        ),
        ("x = (", "validity/mine.py, line 1: SyntaxError"),
        ("\n\n1 / 0", "validity/mine.py, line 3: ZeroDivisionError"),
        ("study = 3", "declares no study"),
        (BROKEN_INSTRUMENT, "validity/mine.py, line 6: KeyError: 'score'"),
        (STUDY.format(per_item="Max").replace("data.csv", "gone.csv"), "gone.csv"),
    ],
)
def test_a_faulty_study_gets_one_message(audit, tmp_path, source, message):
    result = audit(source)
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert message in result.err
    assert not (tmp_path / "out").exists()


def test_a_failure_in_rendering_leaves_the_earlier_run_whole(audit, tmp_path, monkeypatch):
    audit(STUDY.format(per_item="Max"))
    before = {file.name: file.read_bytes() for file in (tmp_path / "out").iterdir()}

    def disk_full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("pandas.DataFrame.to_parquet", disk_full)
    assert audit(STUDY.format(per_item="Sum")).status == 2
    assert {file.name: file.read_bytes() for file in (tmp_path / "out").iterdir()} == before


def test_a_run_that_has_lost_its_manifest_can_be_made_again(audit, tmp_path):
    audit(STUDY.format(per_item="Max"))
    (tmp_path / "out/manifest.json").unlink()
    assert audit(STUDY.format(per_item="Max")).status == 0


def test_import_spares_a_table_of_the_users_own(command, tmp_path):
    log = Path(__file__).parents[1] / "tables/logs/inspect.eval"
    (tmp_path / "scores.csv").write_text("pupil,mark\nAnn,7\n")
    assert "would lose ('pupil', 'mark')" in command("import", log, "--out", tmp_path).err
    assert (tmp_path / "scores.csv").read_text() == "pupil,mark\nAnn,7\n"
    (tmp_path / "scores.csv").unlink()
    assert [command("import", log, "--out", tmp_path).status for _ in range(2)] == [0, 0]


def test_init_never_overwrites(command, tmp_path):
    assert command("init", tmp_path).status == 0
    assert {"concepts", "instruments", "validity", "reports"} <= {path.name for path in tmp_path.iterdir()}
    (tmp_path / "concepts/stereotyping.py").write_text("mine")
    assert command("init", tmp_path).status == 2
    assert (tmp_path / "concepts/stereotyping.py").read_text() == "mine"


def test_the_version_is_printed(command):
    assert command("--version").out == f"validlens {version('validlens')}\n"


def test_help_imports_nothing_heavy():
    code = (
        "import sys; from validlens.cli import app; print({'numpy', 'pandas', 'pydantic', 'torch'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"
