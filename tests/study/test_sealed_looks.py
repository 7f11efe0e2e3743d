import numpy as np
import pytest
from pytest import approx

import validlens as vl
from builders import finding, study
from planted.samples import COLUMNS, ITEMS, TRUTH, N, labelled


@pytest.fixture
def folder(tmp_path):
    vl.draw_sample(study(COLUMNS, items=ITEMS), tmp_path / "sample", labels=400)
    return tmp_path / "sample"


def test_sealed_items_support_one_version_only(folder, tmp_path):
    for _ in range(2):
        run = labelled(folder).interrogate()
        assert finding(run, "kappa").verdict == "supports"
    assert next(each.value for each in run.measurements if each.kind == "corrected") == approx(0.1, abs=0.005)
    run.save(tmp_path / "run")
    assert vl.Run.load(tmp_path / "run").profiles["panel"].provenance.sample.looks == 1
    assert str(folder) not in (tmp_path / "run" / "run.json").read_text()

    labelled(folder, columns=COLUMNS | {"judge": TRUTH & (np.arange(N) > 200)}).interrogate()
    kappa = finding(labelled(folder).interrogate(), "kappa")
    assert kappa.verdict == "inconclusive"
    assert "2 versions of the judge have been tried" in kappa.caveats[0]


def test_development_items_cannot_support_and_are_not_a_look(folder):
    kappa = finding(labelled(folder, "development").interrogate(), "kappa")
    assert "used to choose or adjust" in kappa.caveats[0]
    assert (folder / "looks.jsonl").read_text() == ""


def test_a_deleted_count_of_looks_is_an_error(folder):
    (folder / "looks.jsonl").unlink()
    with pytest.raises(vl.InputError, match="counts the looks"):
        labelled(folder).interrogate()
