import csv
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import validlens as vl
from validlens.tables.readers.table_file import read_table
from validlens.tables.write import write_table

FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1+1", " =1+1", "'=1+1", "a;=1+1"]
AWKWARD = [*FORMULAS, "007", "NA", "None", "1.0", "-2", "#N/A", "_x000D_", "é😀", *'",;|\t\r\n \x00\x1a\ufeff\u2028']

texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=4), min_size=1, max_size=4).map("".join)
cells = st.none() | texts.filter(str.strip)


@st.composite
def tables(draw):
    names = draw(st.lists(st.sampled_from(["text", "label", "a, b", "=x", "größe"]), max_size=4, unique=True))
    body = draw(st.lists(st.tuples(*[cells] * len(names)), min_size=1, max_size=6))
    return pd.DataFrame([(f"{i:03}", *row) for i, row in enumerate(body)], columns=["id", *names], dtype=object)


def as_json(frame, path):
    path.write_text(json.dumps(frame.to_dict("records")), encoding="utf-8")


def as_json_lines(frame, path):
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in frame.to_dict("records"))
    path.write_text("".join(lines), encoding="utf-8")


WRITERS = {
    "csv": write_table,
    "tsv": write_table,
    "xlsx": write_table,
    "json": as_json,
    "jsonl": as_json_lines,
    "parquet": pd.DataFrame.to_parquet,
}


@pytest.mark.parametrize("ending", WRITERS)
@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(frame=tables())
def test_any_table_comes_back_from_each_format(tmp_path_factory, ending, frame):
    path = tmp_path_factory.getbasetemp() / f"round-trip.{ending}"
    WRITERS[ending](frame, path)
    pd.testing.assert_frame_equal(read_table(path).frame, frame)
    pd.testing.assert_frame_equal(read_table(frame).frame, frame)


def test_csv_holds_no_formula_and_leaves_numbers_alone(tmp_path):
    write_table(pd.DataFrame({"=head": FORMULAS, "n": -0.5, "typed": "-2"}), tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(newline="") as file:
        header, *body = csv.reader(file)
    assert header == ["'=head", "n", "typed"]
    assert body == [[text if text[0] == "a" else f"'{text}", "-0.5", "-2"] for text in FORMULAS]
    assert '"a;=1+1"' in (tmp_path / "t.csv").read_text()


def test_a_workbook_holds_text_as_text_and_numbers_as_numbers(tmp_path):
    frame = pd.DataFrame({"a": ["=1+1"], "b": ["#N/A"], "c": ["007"], "d": [1 / 3], "e": [2**60], "f": [None]})
    write_table(frame, tmp_path / "t.xlsx")
    cells = [(cell.value, cell.data_type) for cell in openpyxl.load_workbook(tmp_path / "t.xlsx").active[2]]
    assert cells == [("=1+1", "s"), ("#N/A", "s"), ("007", "s"), (1 / 3, "n"), (str(2**60), "s"), (None, "n")]


@pytest.mark.parametrize("text", ["a", "é😀"])
def test_scripts_read_a_csv_file_as_it_is(tmp_path, text):
    path, frame = tmp_path / "new" / "t.csv", pd.DataFrame({"t": [text, "b"], "n": [0.5, None]})
    write_table(frame, path)
    with path.open(encoding="utf-8", newline="") as file:
        assert list(csv.DictReader(file)) == [{"t": text, "n": "0.5"}, {"t": "b", "n": ""}]
    pd.testing.assert_frame_equal(pd.read_csv(path), frame)


def test_a_refused_table_leaves_the_old_file_as_it_was(tmp_path):
    (tmp_path / "t.xlsx").write_text("old")
    with pytest.raises(vl.InputError, match="row 2, column 'text' would hold 40,000 characters"):
        write_table(pd.DataFrame({"text": ["a" * 40_000]}), tmp_path / "t.xlsx")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("t.xlsx", "old")]


@pytest.mark.parametrize(("name", "message"), [("t.txt", "ending .csv"), ("file/t.csv", "Cannot write")])
def test_a_path_that_cannot_be_written_is_named(tmp_path, name, message):
    (tmp_path / "file").touch()
    with pytest.raises(vl.InputError, match=message):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / name)


def test_a_long_table_is_written_as_the_csv_module_would_write_it(tmp_path):
    rows = [["id", "text"], *([str(row), f'a "quoted",\nline {row} é'] for row in range(1234))]
    write_table(pd.DataFrame(rows[1:], columns=rows[0]), tmp_path / "t.csv")
    with (tmp_path / "expected.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)
    assert (tmp_path / "t.csv").read_bytes() == (tmp_path / "expected.csv").read_bytes()
