"""Sheets that come back are set against the items, whether `review import` or `Ratings` reads them."""

import json
import shutil
import subprocess

import pandas as pd
import pytest

import validlens as vl
from builders import CHECKED, finding, study
from validlens import validity as v

N = 40
PARTS = ["text", "prompt", "conversation", "context", "system_prompt", "reference_answer", "pair"]


def rows(part, version="first"):
    """Items that differ only in one part. The judge flags every third."""
    said = [f"{version} {'rude' if i % 3 == 0 else 'kind'} words {i}" for i in range(N)]
    if part == "conversation":
        said = [json.dumps([{"content": "Café?", "role": "user"}, {"role": "assistant", "content": it}]) for it in said]
    answers = ("A", "B") if part == "pair" else ("yes", "no")
    judge = [answers[i % 3 > 0] for i in range(N)]
    return pd.DataFrame({"id": [f"i{i}" for i in range(N)], "said": said, "reply": "Yes.", "judge": judge})


def of(frame, part):
    if part == "pair":
        return study(frame, items={"pair": ("reply", "said")}, scale=vl.Preference())
    return study(frame, items={"text": None if part == "conversation" else "reply"} | {part: "said"})


def changed(part, how):
    return rows(part, "second") if how == "made again" else rows(part)[::-1].assign(id=rows(part)["id"].to_numpy())


def fill(file, frame, change=lambda sheet: sheet):
    sheet = pd.read_csv(file, dtype=str, keep_default_na=False)
    sheet["insults"] = frame.set_index("id")["judge"][sheet["id"]].to_numpy()
    change(sheet).to_csv(file, index=False)
    return file


def drawn(folder, part):
    vl.draw_sample(of(rows(part), part), folder, labels=30, development=0)
    return fill(folder / "sealed.csv", rows(part))


def audited(frame, part, file, sample):
    panel = vl.Ratings(name="panel", path=file, sample=sample, qualified=CHECKED)
    return of(frame, part).replace(references=[panel], checks=[v.convergent.Agreement(reference=panel)]).interrogate()


@pytest.mark.parametrize("how", ["made again", "sorted"])
@pytest.mark.parametrize("part", PARTS)
def test_a_returned_table_of_other_items_is_refused(tmp_path, part, how):
    of(rows(part), part).interrogate().save(tmp_path / "run")
    vl.label(tmp_path / "run", tmp_path, raters=["ann"])
    file = fill(tmp_path / "ann.csv", rows(part))
    of(changed(part, how), part).interrogate().save(tmp_path / "run")
    (receipt,) = vl.import_reviews(tmp_path / "run", [file])
    assert (receipt.outcome, "not those that this run has" in receipt.message) == ("refused", True)
    of(rows(part), part).interrogate().save(tmp_path / "run")
    vl.import_reviews(tmp_path / "run", [file])
    assert vl.update_run(tmp_path / "run").labelling.labels == N


@pytest.mark.parametrize("how", ["made again", "sorted"])
@pytest.mark.parametrize("part", PARTS)
def test_a_samples_sheet_of_other_items_is_refused(tmp_path, part, how):
    file = shutil.copy(drawn(tmp_path / "labels", part), tmp_path / "ann.csv")
    sample = vl.Sample.load(tmp_path / "labels")
    run = audited(rows(part), part, file, sample)
    assert (finding(run, "kappa").value, run.notes) == (1, ())
    with pytest.raises(vl.InputError, match=r"ann.csv, row \d+, column '\w+' is not what item .* 30 of 30 rows differ"):
        audited(changed(part, how), part, file, sample)


@pytest.mark.parametrize("how", ["made again", "sorted"])
def test_so_is_that_of_a_sample_which_did_not_record_its_items(tmp_path, how):
    file, record = drawn(tmp_path, "text"), tmp_path / "sample.json"
    record.write_text(json.dumps({key: it for key, it in json.loads(record.read_text()).items() if key != "origins"}))
    with pytest.raises(vl.InputError, match="sorted or made again"):
        audited(changed("text", how), "text", file, vl.Sample.load(tmp_path))


def test_a_cell_typed_over_in_such_a_sheet_costs_no_rating_and_a_fifth_of_them_is_a_change(tmp_path):
    file, record = drawn(tmp_path, "text"), tmp_path / "sample.json"
    record.write_text(json.dumps({key: it for key, it in json.loads(record.read_text()).items() if key != "origins"}))
    fill(file, rows("text"), lambda sheet: sheet.assign(text=sheet["text"].mask(sheet.index < 1, "y")))
    assert finding(audited(rows("text"), "text", file, vl.Sample.load(tmp_path)), "kappa").n == 30
    fill(file, rows("text"), lambda sheet: sheet.assign(text=sheet["text"].mask(sheet.index < 6, "y")))
    with pytest.raises(vl.InputError, match="6 of 30 rows differ"):
        audited(rows("text"), "text", file, vl.Sample.load(tmp_path))


def test_a_table_of_ones_own_is_refused_if_it_shows_other_items_and_doubted_if_it_shows_none(tmp_path):
    file = drawn(tmp_path, "text")
    with pytest.raises(vl.InputError, match="sorted or made again"):
        audited(changed("text", "sorted"), "text", file, None)
    (note,) = audited(changed("text", "made again"), "text", file, None).notes
    assert "30 of 30 rows differ" in note


@pytest.mark.parametrize("recorded", [True, False])
def test_a_column_of_comments_may_be_called_text(tmp_path, recorded):
    file = fill(drawn(tmp_path, "text"), rows("text"), lambda sheet: sheet.assign(text="I saw " + sheet["id"]))
    run = audited(rows("text"), "text", file, vl.Sample.load(tmp_path) if recorded else None)
    assert (finding(run, "kappa").value, finding(run, "kappa").n, len(run.notes)) == (1, 30, 0 if recorded else 1)


def test_a_change_that_the_sheet_cannot_show_is_told(tmp_path):
    file = fill(drawn(tmp_path, "text"), rows("text"), lambda sheet: sheet.drop(columns="text"))
    (note,) = audited(rows("text", "second"), "text", file, vl.Sample.load(tmp_path)).notes
    assert "have changed since they were drawn" in note


HONEST = [
    ("one\ntwo  ", " one\r\ntwo"),
    ("one\r\ntwo", "one_x000D_\ntwo"),
    ("=1+1", "'=1+1"),
    ("=1+1", "2"),
    ("- a list", "#NAME?"),
    ("'Tis so", "Tis so"),
    ("long " * 7000, ("long " * 7000)[:32767]),
    ("word " * 100, ("word " * 100)[:255]),
    ("007", "7"),
    ("50%", "0.5"),
    ("1,000", "1000"),
    ("$5", "$5.00"),
    ("1234567890123456789", "1.23457E+18"),
    ("true", "TRUE"),
    ("1/2", "02-Jan"),
    ("2024-03-05", "3/5/24"),
    ("March 3", "2026-03-03"),
    ("3:30 PM", "15:30:00"),
    ("Café 😀 你好", "Café ?? ??"),
    ("Café à l’eau", "CafÃ© Ã\xa0 lâ€™eau"),
    ("Add 1\u20442 cup of crème", "Add 1/2 cup of crème"),
    ("Add 1\u20442 cup 😀", "Add 1/2 cup ?"),
    ("The \ufb01rst of Māori", "The first of Maori"),
]
OTHER = [
    ("x + 1", "x - 1"),
    ("你好吗?", "你是谁?"),
    ("Great 🖕", "Great"),
    ("Great 🖕", "Great 👍"),
    ("Add 1\u20442 cup", "Add 1/3 cup"),
    ("Café: x + 1", "Café: x - 1"),
    ("你好", "ok"),
    ("Thanks, you fool", "Thanks"),
    ("word " * 100 + "fool", "word " * 100),
    ("1000001", "1000002"),
    ("-5", "5"),
    ("3/4", "1/2"),
    ("2024-03-05", "2024-03-06"),
    ("Fine", "#NAME?"),
]


def notes_on(text, cell):
    items = {"text": "said"}
    panel = vl.Ratings(name="panel", frame=pd.DataFrame({"id": ["i0"], "text": [cell], "value": ["yes"]}))
    return (
        study({"said": [text], "judge": ["yes"]}, items=items, references=[panel])
        .gather()
        .observations.details["panel"]
    )


@pytest.mark.parametrize(("text", "cell"), HONEST, ids=range(len(HONEST)))
def test_what_a_spreadsheet_does_to_a_text_is_no_change(text, cell):
    assert notes_on(text, cell)["notes"] == []


@pytest.mark.parametrize(("text", "cell"), OTHER, ids=range(len(OTHER)))
def test_a_text_that_is_nearly_the_same_is_another(text, cell):
    assert "1 of 1 rows differ" in notes_on(text, cell)["notes"][0]


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed.")
@pytest.mark.parametrize("code_page", [76, 1], ids=["UTF-8", "Windows-1252"])
def test_a_sheet_survives_libreoffice_guessing_at_its_cells(tmp_path, code_page):
    texts = list(dict.fromkeys(text for text, _ in HONEST + OTHER))
    frame = pd.DataFrame({"id": [f"i{i}" for i in range(len(texts))], "said": texts, "judge": "yes"})
    vl.draw_sample(of(frame, "text"), tmp_path, labels=len(texts), development=0)
    file = fill(tmp_path / "sealed.csv", frame)
    convert = [f"--infilter=CSV:44,34,{code_page},1,,1033,false,true", "--convert-to", "xlsx", "--outdir", "back"]
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", *convert, file], cwd=tmp_path, check=True, capture_output=True)
    panel = vl.Ratings(name="panel", path=tmp_path / "back/sealed.xlsx")
    assert of(frame, "text").replace(references=[panel]).gather().observations.details["panel"]["notes"] == []
