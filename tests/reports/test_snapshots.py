"""Two reports stay the same in Markdown, word for word, and stay short in a browser.

After a change that is meant to alter them, write them again and read the difference before committing it:

    VALIDLENS_REFRESH_SNAPSHOTS=1 pytest tests/reports/test_snapshots.py
"""

import os
from pathlib import Path

import pytest

import validlens as vl
from browser import visit, words_in_report

ROOT = Path(__file__).parents[2]
SNAPSHOTS = Path(__file__).with_name("snapshots")
COMMANDS = {
    "stereotyping": ["audit", ROOT / "validity/stereotyping.py"],
    "quick": [
        *("quick", ROOT / "tests/project/format_1/quick/replies.csv", "--concept", "rude replies", "--judge", "judge"),
        *("--humans", "rater_a,rater_b,rater_c", "--humans-checked", "the answers were planted"),
        *("--text", "text", "--group", "site", "--cluster", "chat"),
    ],
}
MOST_WORDS = {"stereotyping": 2500, "quick": 1000}


def masked(text, run):
    """Hide what differs from one day or installation to the next."""
    masks = {
        f"{run.created:%Y-%m-%d %H:%M}": "TIME",
        f"{run.created.day} {run.created:%B %Y}": "DATE",
        ", ".join(f"{name} {version}" for name, version in run.software.items()): "VERSIONS",
        run.fingerprint: "FINGERPRINT",
        run.fingerprint[:12]: "FINGERPRINT",
    }
    for varying, mask in masks.items():
        text = text.replace(varying, mask)
    return text


@pytest.mark.parametrize("name", COMMANDS)
def test_a_report_matches_its_snapshot_and_is_short(name, command, chromium, tmp_path):
    result = command(*COMMANDS[name], "--out", tmp_path / "run")
    assert result.status == 0, result.err
    run = vl.Run.load(tmp_path / "run")
    report = masked(vl.render(run, tmp_path / "report.md").read_text(encoding="utf-8"), run)
    snapshot = SNAPSHOTS / f"{name}.md"
    if os.environ.get("VALIDLENS_REFRESH_SNAPSHOTS"):
        snapshot.write_text(report, encoding="utf-8")
    assert report == snapshot.read_text(encoding="utf-8")
    with visit(chromium, tmp_path / "run/report.html", scripts=False) as page:
        first_screen, whole = words_in_report(page)
    assert 100 < first_screen <= 210
    assert first_screen < whole <= MOST_WORDS[name]
