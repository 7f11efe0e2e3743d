"""Commands that run at once, are killed or lose their reader."""

import itertools
import json
import os
import shutil
import sys

import pytest

import validlens as vl
from review.forms import answers, fill, returned
from validlens.cli import main

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]

TOO_BROAD = ("Clause 1.", "make of it", "Too broad")
KILLED = 9


def start(*arguments, prepare=lambda: None):
    """Run a command in a process of its own, and return the process's id."""
    if child := os.fork():
        return child
    try:
        prepare()
        main([str(argument) for argument in arguments])
    except SystemExit as stop:
        os._exit(stop.code)
    finally:
        os._exit(70)


def status(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def die_at(step, folder):
    """End this process, with no cleaning up, just before its given change to the folder."""
    steps = itertools.count()

    def hook(event, arguments):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        changes = writes or event in ("os.mkdir", "os.rename", "os.remove", "os.rmdir")
        # The lock holds nothing, and is taken many times over.
        is_data = changes and str(arguments[0]).startswith(f"{folder}/") and not str(arguments[0]).endswith(".lock")
        if is_data and next(steps) == step:
            os._exit(KILLED)

    sys.addaudithook(hook)


def shown(folder):
    return [each["status"] for each in json.loads((folder / "report.json").read_text())["objections"]]


@pytest.fixture
def reviewed(saved, command):
    """A run and its reports, with Robin's objection."""
    assert command("review", "import", saved, returned(saved, "concept", answers(TOO_BROAD))).status == 0
    return saved


def sheet_by(name, folder):
    return fill(folder.parent / "forms/concept.xlsx", answers(TOO_BROAD, name=name), folder.parent / f"{name}.xlsx")


def test_eight_imports_at_once_all_reach_the_run_and_the_report(reviewed):
    names = ["Ann", "Bo", "Cyrus", "Dee", "Eli", "Fatima", "Gus", "Hyun"]
    sheets = [sheet_by(name, reviewed) for name in names]
    children = [start("review", "import", reviewed, sheet) for sheet in sheets]
    assert [status(child) for child in children] == [0] * 8
    objections = vl.Run.load(reviewed).objections
    assert sorted(each.by for each in objections) == [*names, "Robin"]
    assert [each.number for each in objections] == list(range(1, 10))
    assert all(f"Raised by: {name}" in (reviewed / "report.html").read_text() for name in names)
    assert vl.verify(reviewed).intact


@pytest.mark.parametrize("action", ["import", "respond"])
def test_a_kill_at_any_step_loses_nothing_and_the_next_command_finishes_the_job(reviewed, command, tmp_path, action):
    rest, done, words = {
        "import": ([sheet_by("Ann", reviewed)], ["open", "open"], "Raised by: Ann"),
        "respond": (["1", "--outcome", "declined", "--text", "It is meant.", "--by", "Us"], ["declined"], "is meant."),
    }[action]
    outcomes = []
    for step in itertools.count():
        folder = shutil.copytree(reviewed, tmp_path / str(step))
        before = (folder / "reviews.json").read_bytes()
        ended = status(start("review", action, folder, *rest, prepare=lambda: die_at(step, folder)))  # noqa: B023
        kept = (folder / "reviews.json").read_bytes() != before
        checked = vl.verify(folder)
        assert checked.alterations == ()
        assert checked.intact == ((words in (folder / "report.html").read_text()) == kept)
        assert command("review", "list", folder).status == 0
        assert (shown(folder), words in (folder / "report.html").read_text()) == (done if kept else ["open"], kept)
        assert not list(folder.glob(".validlens-*"))
        outcomes.append((kept, checked.intact))
        if ended != KILLED:
            break
    assert ended == 0
    assert [outcome for outcome, _ in itertools.groupby(outcomes)] == [(False, True), (True, False), (True, True)]


def test_a_closed_output_pipe_does_not_stop_an_import(reviewed):
    def close_the_pipe():
        reader, writer = os.pipe()
        os.close(reader)
        sys.stdout = os.fdopen(writer, "w")

    assert status(start("review", "import", reviewed, sheet_by("Ann", reviewed), prepare=close_the_pipe)) == 0
    assert shown(reviewed) == ["open", "open"]
