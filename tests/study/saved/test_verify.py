import hashlib
import json

import pandas as pd
import pytest

import validlens as vl
from builders import plan, study
from review.forms import SIGNED, answers, columns, returned, taken_in
from validlens import validity as v


def reseal(folder):
    """Make the manifest match the files, as somebody would who edited them with care."""
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["sha256"] = {name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in manifest["sha256"]}
    (folder / "manifest.json").write_text(json.dumps(manifest))


def edit(folder, change):
    record = json.loads((folder / "run.json").read_text())
    change(record)
    (folder / "run.json").write_text(json.dumps(record))
    reseal(folder)


@pytest.fixture
def signed(saved):
    taken_in(saved, returned(saved, "sign-off", answers(*SIGNED), ratings=0, spot_checks=0))
    return saved


def test_verify_finds_an_edited_figure_though_the_manifest_was_made_to_match(signed, command):
    assert command("verify", signed).status == 0
    edit(signed, lambda record: record["measurements"][0].update(value=0.1))
    result = vl.verify(signed)
    assert result.alterations == (
        "In the measurements, “judge / raw”: value is saved as 0.1 and comes out as 0.3333333.",
    )
    assert [each.status for each in result.signatures] == ["void"]
    assert command("verify", signed).status == 1


def test_verify_finds_edited_answers_a_dropped_finding_and_a_reworded_definition(tmp_path):
    run = study(
        columns() | {"ann": ["yes", "no"] * 45}, humans=["ann"], checks=[v.convergent.Agreement(reference="panel")]
    )
    run = run.interrogate()
    run.save(tmp_path, beside={"report.html": "A problem was found."})
    assert (vl.verify(tmp_path).alterations, vl.verify(tmp_path).fingerprint) == ((), run.fingerprint)

    (tmp_path / "report.html").write_text("All is well.")
    assert vl.verify(tmp_path).alterations == ("report.html has changed or gone since the run was saved.",)
    edit(tmp_path, lambda record: (record["findings"].pop(0), record["concept"].update(definition="anything")))
    found = " ".join(vl.verify(tmp_path).alterations)
    assert "kappa / judge / panel” follows from the observations, but is missing" in found
    assert "The definition" in found

    run.save(tmp_path)
    assert "Nothing here vouches for report.html" in vl.verify(tmp_path).notes[0]
    rows = pd.read_parquet(tmp_path / "observations.parquet")
    rows.loc[0, ["option", "value"]] = "no", 0.0
    rows.to_parquet(tmp_path / "observations.parquet")
    assert f"value is saved as 0.3333333 and comes out as {29 / 90:.7g}" in " ".join(vl.verify(tmp_path).alterations)
    with pytest.raises(vl.InputError, match=r"observations\.parquet has changed"):
        vl.Run.load(tmp_path)
    (tmp_path / "items.parquet").write_bytes(b"cut")
    assert vl.verify(tmp_path).unchecked == ("No figure could be computed again.",)


class Flags(vl.Check):
    lens = "convergent"

    def examine(self, evidence):
        from validlens import stats

        share = stats.proportion(evidence.scores().values)
        yield vl.Finding.measured(share, vl.AtLeast(0.9), statistic="flags", question="Many?", summary="Some.")


class Largest(vl.Aggregation):
    def combine(self, values, scale, describe):
        return values.max(axis=1)


def unload(folder, name):
    """Leave a run as it is seen from a process that has not imported one of its classes."""
    (folder / "run.json").write_text((folder / "run.json").read_text().replace(f".{name}", ".Elsewhere"))
    reseal(folder)


def test_verify_says_which_of_a_users_own_code_it_could_not_run(tmp_path):
    checks = [Flags(), v.convergent.Agreement(reference="panel")]
    study(columns() | {"ann": ["yes", "no"] * 45}, humans=["ann"], checks=checks).interrogate().save(tmp_path / "a")
    whole = vl.verify(tmp_path / "a")
    unload(tmp_path / "a", "Flags")
    part = vl.verify(tmp_path / "a")
    assert (whole.unchecked, part.alterations, part.recomputed) == ((), (), whole.recomputed - 1)
    assert "Elsewhere is not loaded" in part.unchecked[0]
    sheet = returned(tmp_path / "a", "concept", answers(("", "make of it", "Agree")))
    assert [each.verdict for each in taken_in(tmp_path / "a", sheet).findings if each.statistic == "flags"] == [
        "against"
    ]

    study(columns(), operationalization=plan(population=Largest())).interrogate().save(tmp_path / "b")
    unload(tmp_path / "b", "Largest")
    nothing = vl.verify(tmp_path / "b")
    assert (nothing.recomputed, "No figure could be computed again" in nothing.unchecked[0]) == (0, True)
