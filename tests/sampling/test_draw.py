import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import validlens as vl
from builders import finding, study
from planted.samples import COLUMNS, ITEMS, TRUTH, N, labelled


@pytest.fixture
def folder(tmp_path):
    vl.draw_sample(study(COLUMNS, items=ITEMS), tmp_path / "sample", labels=400)
    return tmp_path / "sample"


def test_the_draw_favours_flags_and_rare_groups_and_splits_whole_clusters(folder):
    record = json.loads((folder / "sample.json").read_text())
    chance = {(row["answer"], row["group"]): row["probability"] for row in record["strata"]}
    assert chance["yes", "common"] > 1.5 * chance["no", "common"]
    assert chance["no", "rare"] > 2 * chance["no", "common"]
    assert chance["no answer", "common"] > 0
    sealed, development = ({int(item[1:]) for item in part} for part in record["parts"].values())
    assert len(sealed) + len(development) == 400
    assert not {i // 4 for i in sealed} & {i // 4 for i in development}
    for part in record["parts"].values():
        assert sum(1 / p for p in part.values()) == approx(N, rel=0.2)


def test_raters_see_no_answer_and_no_formula(folder):
    sheet = pd.read_csv(folder / "sealed.csv")
    assert list(sheet) == ["id", "text", "insults"]
    assert sheet["insults"].isna().all()
    assert not sheet["text"].str.startswith("=").any()


def test_the_draw_does_not_depend_on_the_order_of_rows(folder, tmp_path):
    frame = pd.DataFrame(COLUMNS).assign(id=[f"i{i}" for i in range(N)])
    vl.draw_sample(study(frame[::-1], items=ITEMS), tmp_path / "again", labels=400)
    assert (tmp_path / "again" / "sealed.csv").read_bytes() == (folder / "sealed.csv").read_bytes()


def test_a_sample_does_not_stand_for_items_added_later(folder):
    more = {name: np.r_[cells, cells[:50]] for name, cells in COLUMNS.items()}
    run = labelled(folder, columns=more).interrogate()
    assert "replies have changed since" in run.uncorrected
    assert finding(run, "kappa").verdict == "inconclusive"


@pytest.mark.parametrize(
    ("options", "message"), [({"labels": 3}, "too few"), ({"labels": 50, "development": 1}, "development share")]
)
def test_an_impossible_draw_writes_nothing(tmp_path, options, message):
    with pytest.raises(vl.InputError, match=message):
        vl.draw_sample(study(COLUMNS), tmp_path / "sample", **options)
    assert not (tmp_path / "sample").exists()


def test_a_text_too_long_for_a_workbook_is_drawn_whole(tmp_path):
    columns = {"judge": [True, False] * 10, "text": "long " * 7000}
    drawn = vl.draw_sample(study(columns), tmp_path, labels=20, development=0)
    assert set(pd.read_csv(drawn.sheets["sealed"])["text"].str.len()) == {35_000}
    assert "sealed.csv has no workbook beside it" in drawn.notes[0]


def test_a_sample_is_never_replaced(folder):
    with pytest.raises(vl.InputError, match="already there"):
        vl.draw_sample(study(COLUMNS), folder, labels=50)


def test_scores_are_drawn_from_every_quarter(tmp_path):
    drawn = vl.draw_sample(study({"judge": np.arange(200)}, scale=vl.Ratio()), tmp_path, labels=40, development=0)
    assert drawn.strata["drawn"].tolist() == [10] * 4
    assert drawn.sizes == {"sealed": 40}


def test_a_sample_survives_being_saved_on_windows(folder):
    labelled(folder).gather()
    for file in (folder / "sample.json", folder / "looks.jsonl"):
        file.write_text(file.read_text().rstrip(), encoding="utf-8-sig", newline="\r\n")
    labelled(folder, columns=COLUMNS | {"judge": ~TRUTH}).gather()
    assert labelled(folder).gather().profile("panel").provenance.sample.versions == 2
