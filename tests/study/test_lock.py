import pytest

import validlens as vl
from builders import plan, study
from validlens import validity as v

COLUMNS = {"judge": [0, 1, 0, 0] * 10, "human": [0, 1, 0, 1] * 10}
AGREEMENT, COMPLETE = v.convergent.Agreement(reference="panel"), v.content.Completeness()


@pytest.fixture
def locked(tmp_path):
    declared = study(COLUMNS, humans="human", checks=[AGREEMENT, COMPLETE], lock=tmp_path / "plan.json")
    declared.freeze()
    return declared


def changes(declared, **fields):
    return [change.summary for change in declared.replace(**fields).interrogate().lock.changes]


def test_reordering_checks_and_rewording_a_reason_are_no_change(locked):
    assert changes(locked, checks=[COMPLETE, AGREEMENT.replace(expect=vl.AtLeast(0.6, why="Usual."))]) == []


def test_every_change_is_listed_and_reaches_the_report(locked, tmp_path):
    moved = AGREEMENT.replace(expect=vl.AtLeast(0.4), sensitivity=None, required=False)
    run = locked.replace(checks=[moved, v.content.Coverage()], operationalization=plan(version="2")).interrogate()
    prefix = "In the check convergent.Agreement (with panel), "
    assert [change.summary.removeprefix(prefix) for change in run.lock.changes] == [
        "required was yes and is now no.",
        "expect was at least 0.6 and is now at least 0.4.",
        "sensitivity was at least 0.7 and is now not set.",
        "The check content.Completeness was removed.",
        "The check content.Coverage was added.",
        "There has been a change to the definition, the questions or the way that answers are combined.",
    ]
    run.save(tmp_path / "run")
    vl.render(vl.Run.load(tmp_path / "run"), tmp_path / "report.html")
    assert "was at least 0.6 and is now at least 0.4" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_an_edited_or_absent_lock_is_refused(locked):
    locked.lock.write_text(locked.lock.read_text().replace("0.6", "0.4"))
    with pytest.raises(vl.InputError, match="edited since it was locked"):
        locked.interrogate()
    locked.lock.unlink()
    with pytest.raises(vl.InputError, match="is not there"):
        locked.interrogate()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_lock_survives_being_saved_on_windows(locked, encoding):
    locked.lock.write_text(locked.lock.read_text(), encoding=encoding, newline="\r\n")
    assert changes(locked) == []
