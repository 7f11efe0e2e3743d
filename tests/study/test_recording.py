import pandas as pd
import pytest

import validlens as vl
from builders import concept, plan, study


class Counted(vl.Instrument):
    runs_model = True

    def observe(self, items, plan, runtime):
        runtime.notify("ran")
        rows = [vl.Binary().record(item.text, item=item.id, indicator="insults") for item in items]
        return vl.Observations.of(self.name, rows, details={"revision": "abc"})


def test_recorded_answers_stand_in_for_a_model_until_the_question_changes(tmp_path):
    columns = {"id": ["007", "NA", "x"], "judge": [0] * 3, "text": ["yes", "no", "=1+1"]}
    declared, calls = study(columns, instrument=Counted(name="judge"), recorded=tmp_path / "answers"), []
    runtime = vl.Runtime(notify=calls.append)
    declared.record(runtime)
    replayed, live = declared.interrogate(runtime), declared.interrogate(runtime, live=True)
    assert calls == ["ran", "ran"]
    pd.testing.assert_frame_equal(replayed.to_frame("observations"), live.to_frame("observations"))
    assert replayed.observations.details["judge"] == {"revision": "abc"}
    reworded = plan(concept=concept(definition="something else"))
    with pytest.raises(vl.InputError, match="--live"):
        declared.replace(operationalization=reworded).interrogate()


def test_a_recording_replaces_an_earlier_one_and_no_table_of_the_users(tmp_path):
    declared = study({"judge": [0], "text": ["yes"]}, instrument=Counted(name="judge"), recorded=tmp_path)
    declared.record()
    declared.record()
    (tmp_path / "recording.json").unlink()
    (tmp_path / "observations.csv").write_text("mine")
    with pytest.raises(vl.InputError, match=r"observations\.csv would be replaced"):
        declared.record()
    assert (tmp_path / "observations.csv").read_text() == "mine"
