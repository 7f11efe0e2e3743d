"""Sign-offs, locks and `verify` under a later validlens: a copy of this one, edited as its maintainers would."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import validlens as vl
from review.forms import SIGNED, answers, columns, returned

STUDY = """
from pathlib import Path

import pandas as pd

from builders import study
from validlens import validity as v

here = Path(__file__).parent
study = study(
    pd.read_csv(here / "replies.csv", dtype=str),
    humans=["ann"],
    checks=[v.convergent.Agreement(reference="panel")],
    lock=here / "plan.lock",
)
"""
UPKEEP = [
    ("validity/convergent/agreement.py", r"confirm what", "bear out what"),
    ("validity/core/check.py", r"\n    required: bool = True", r"\g<0>\n    patience: int = 3"),
    ("concepts/context.py", r'\n    items_are: Text = "items"', r'\g<0>\n    language: str = "en"'),
    ("study/study.py", r"\n    seed: int = .*", r"\g<0>\n    thorough: bool = False"),
    ("study/figures/results.py", r"\n    asked: int", r"\g<0>\n    tidy: bool = True"),
]
CORRECTION = [("validity/core/finding.py", r"\nLEVEL = 0.90", r"\nLEVEL = 0.95")]


def later(root, edits):
    """Return a function that runs the command line of version 9.0: this package with some edits."""
    package = shutil.copytree(Path(vl.__file__).parent, root / "site/validlens")
    for file, pattern, new in edits:
        text, count = re.subn(pattern, new, (package / file).read_text(encoding="utf-8"))
        assert count, f"{file} no longer holds {pattern!r}"
        (package / file).write_text(text, encoding="utf-8")
    (root / "site/validlens-9.0.dist-info").mkdir()
    (root / "site/validlens-9.0.dist-info/METADATA").write_text("Name: validlens\nVersion: 9.0\n")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [root / "site", Path(__file__).parents[1]]))}

    def run(*arguments, program=("-m", "validlens")):
        call = [sys.executable, *program, *map(str, arguments)]
        return subprocess.run(call, env=environment, capture_output=True, text=True, check=False)

    return run


@pytest.fixture
def signed(tmp_path, command):
    """The folder of a locked study whose run is signed. The rater agrees with the judge on all but the first reply."""
    replies = pd.DataFrame(columns())
    replies.assign(ann=["no", *replies["judge"][1:]]).to_csv(tmp_path / "replies.csv", index=False)
    (tmp_path / "study.py").write_text(STUDY)
    assert command("lock", tmp_path / "study.py").status == 0
    assert command("audit", tmp_path / "study.py", "--out", tmp_path / "run").status == 0
    form = returned(tmp_path / "run", "sign-off", answers(*SIGNED), ratings=0, spot_checks=0)
    assert command("review", "import", tmp_path / "run", form).status == 0
    return tmp_path


def test_a_sign_off_outlasts_new_words_and_new_defaults_but_not_a_changed_label(signed):
    validlens = later(signed, UPKEEP)
    assert validlens("audit", signed / "study.py", "--out", signed / "run").returncode == 0
    record = (signed / "run/run.json").read_text(encoding="utf-8")
    assert [words in record for words in ("bear out what", "patience", "language", "thorough", "tidy")] == [True] * 5
    assert '"changes": []' in record
    verified = validlens("verify", signed / "run")
    assert (verified.returncode, "Holds until 31 December 2999" in verified.stdout) == (0, True)

    replies = pd.read_csv(signed / "replies.csv", dtype=str)
    replies.loc[1, "ann"] = "yes"
    replies.to_csv(signed / "replies.csv", index=False)
    assert validlens("audit", signed / "study.py", "--out", signed / "run").returncode == 0
    assert re.search("Void: .*the answers", validlens("verify", signed / "run").stdout)


def test_verify_tells_a_corrected_figure_from_an_altered_file(signed):
    validlens = later(signed, CORRECTION)
    verified = validlens("verify", signed / "run")
    assert (verified.returncode, verified.stdout.startswith("Intact.")) == (0, True)
    assert re.search(r"kappa / judge / panel”: low is saved as 0\.\d+ and comes out as 0\.\d+", verified.stdout)
    assert "Holds until 31 December 2999" in verified.stdout

    (signed / "run/report.html").write_text("All is well.")
    verified = validlens("verify", signed / "run")
    assert (verified.returncode, verified.stdout.startswith("Altered.")) == (1, True)

    (signed / "run/report.html").unlink()
    assert validlens("audit", signed / "study.py", "--out", signed / "run").returncode == 0
    assert "Void: the figures or verdicts changed" in validlens("verify", signed / "run").stdout


def test_upkeep_leaves_all_that_the_first_release_signed_but_its_corrected_figures(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format_1") / "audit", tmp_path / "audit")
    validlens = later(tmp_path, UPKEEP)
    for _ in range(2):
        assert validlens("audit", folder / "study.py", "--out", folder / "run").returncode == 0
    assert "Void: the figures or verdicts changed after signing." in validlens("verify", folder / "run").stdout
    # That sentence would not name a change to the study's other declarations.
    compare = (
        "run = vl.Run.load(sys.argv[1]); "
        "print({part for old in run.earlier_parts.values() for part in old if old[part] != run.signed_parts[part]})"
    )
    assert (
        validlens(folder / "run", program=("-c", f"import sys, validlens as vl; {compare}")).stdout == "{'figures'}\n"
    )
