import datetime
import gzip
import io
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import validlens as vl
from validlens.tables.readers import limits
from validlens.tables.readers.table_file import read_table


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name, **options)

    return read


def rows(table):
    return [list(table.frame.columns), *table.frame.to_numpy().tolist()]


def workbook(edit=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, content in sheets.items():
        sheet = book.create_sheet(title)
        for row in content:
            sheet.append(row)
    if edit:
        edit(book)
    book.save(file := io.BytesIO())
    return file.getvalue()


CLEAN = [["id", "text", "label"], ["007", "NA", "yes"], ["8", "None", None]]


@pytest.mark.parametrize("columns", [(), ("id", "label")])
@pytest.mark.parametrize(
    "content",
    [
        "id,text,label\n007,NA,yes\n8,None,",
        "id,text,label\r007,NA,yes\r8,None,\r",
        "id,text,label\r\r\n007,NA,yes\r\r\n8,None,\r\r\n",
        "id,text,label\r\n007,NA,yes\n8,None,\r\n",
        "id|text|label\n007|NA|yes\n8|None|\n",
        "sep=;\nid;text;label\n007;NA;yes\n8;None;\n",
        "id, text, label\n007, NA, yes\n8, None, \n",
        '"id", "text", "label"\n"007", "NA", "yes"\n"8", "None", ""\n',
        "id,text,label\n007,NA,yes,\n8,None,,\n",
        ",,,\n,id,text,label\n,007,NA,yes\n,8,None,\n",
        "# Exported on Monday, by a script\n# Version 2\nid,text,label\n007,NA,yes\n8,None,\n",
        "Ratings, first round\n\nid;text;label\n007;NA;yes\n8;None;\n",
        "id,text,label\n007,NA,yes\n\ufeffid,text,label\n8,None,\n",
        "id,text,label\n007,NA,yes\n8,None,\n".encode("utf-16-le"),
        "id,text,label\n007,NA,yes\n8,None,\n".encode("utf-16-be"),
        "id,text,label\n007,NA,yes\n8,None,\n".encode("utf-32"),
        gzip.compress(b"id,text,label\n007,NA,yes\n8,None,\n", mtime=0),
        '[{"id": "007", "text": "NA", "label": "yes"}, {"id": 8.0, "text": "None", "label": NaN}]',
        '{"id": "007", "text": "NA", "label": "yes"}\n\n{"ID": 8, "text": "None"}\n',
        '{"version": 1, "rows": [{"id": "007", "text": "NA", "label": "yes"}, {"id": 8, "text": "None"}]}',
        '{"id": ["007", 8], "text": ["NA", "None"], "label": ["yes", null]}',
        '{"id": {"0": "007", "1": 8}, "text": {"0": "NA", "1": "None"}, "label": {"0": "yes", "1": null}}',
        '{"columns": ["id", "text", "label"], "data": [["007", "NA", "yes"], [8, "None", null]]}',
        '{"007": {"text": "NA", "label": "yes"}, "8": {"text": "None"}}',
    ],
)
def test_every_layout_gives_the_same_cells(read, content, columns):
    assert rows(read(content, columns=columns)) == CLEAN


def test_whatever_is_skipped_is_counted_and_rows_keep_their_numbers(read):
    table = read('Round 1,\n\nid,text\n1,"two\nlines"\n,\n\nid,text\n2,b\n')
    assert table.notes == (
        "t.csv: row 3 was read as the header, and 1 row above it skipped, starting 'Round 1'.",
        "t.csv: skipped 1 repeat of the header (row 7).",
        "t.csv: skipped 2 empty rows (rows 5, 6).",
    )
    assert table.where(1, " TEXT") == "t.csv, row 8, column 'text'"


def test_a_title_with_a_comma_does_not_cost_texts_their_spaces(read):
    assert read("Ratings, round 1\n\nid,text,label\n1, a,yes\n").cells("text").tolist() == [" a"]


def test_one_line_of_json_lines_is_one_row(read):
    assert rows(read('{"turns": [{"a": 1}, {"a": 2}]}', "t.jsonl")) == [["turns"], ['[{"a": 1}, {"a": 2}]']]


def test_empty_rows_can_be_kept(read):
    table = read('text\n""\na\n\nb\n', keep_empty=True)
    assert (table.cells("text").tolist(), table.rows.tolist(), table.notes) == (
        [None, "a", None, "b"],
        [2, 3, 4, 5],
        (),
    )


def test_a_clean_file_has_no_notes(read):
    assert read("id,text\n1,a\n2,b\n\n").notes == ()


def test_a_value_that_equals_an_expected_name_is_not_the_header(read):
    assert rows(read("id,kind\n1,text\n2,b\n", columns=["text", "label"]))[0] == ["id", "kind"]


def test_one_column_of_text_keeps_its_punctuation(read):
    assert read('text\na; b\n"c, d"\ne | f\ntext\n').cells("text").tolist() == ["a; b", "c, d", "e | f", "text"]


def test_a_column_without_a_name_keeps_its_cells(read):
    assert rows(read(",text\n0,a\n1,b\n")) == [["column 1", "text"], ["0", "a"], ["1", "b"]]


def test_the_ending_decides_between_delimiters_that_both_fit(read):
    assert rows(read("id\ta, b\n1\tc, d\n", "t.tsv")) == [["id", "a, b"], ["1", "c, d"]]


def test_control_characters_do_not_make_a_small_file_binary(read):
    assert read("id,text\n1,\0\0\0\0\0\0\0\0\n").cells("text").tolist() == ["\0" * 8]


def test_tabs_may_go_without_quoting(read):
    assert read('id\ttext\n1\t"Well," she said\n2\tno\n').cells("text")[0] == '"Well," she said'


def test_rows_that_leave_out_their_blank_ends_are_noted(read):
    table = read("id,a,b,c\n1,x,y\n2,x,y,z\n3,x,y\n")
    assert table.cells("c").tolist() == [None, "z", None]
    assert "2 rows ended before the last column" in table.notes[0]


def test_rows_between_stray_quotation_marks_are_noted(read):
    table = read('id\ttext\tlabel\n1\t"Go on\tyes\n2\tb\tno\n3\tto 5"\tno\n4\td\tno\n')
    assert "row 2: one quoted cell holds 3 lines that each look like a row" in table.notes[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "t.csv is empty"),
        (",,\n,,\n", "t.csv is empty"),
        ("id,text\n", "no rows of data below its header"),
        ("id,text,label\n1,a,yes\n2,b", "row 3 has 2 cells, but the header has 3. The file seems cut off"),
        ('id,text\n1,a\n2,"b\nc', "row 3: a quotation mark opens a cell that never closes"),
        ("id,text,label\n1,a,yes\n2,b, c,no\n3,d,no\n", "row 3 has 4 cells.*If a cell holds a comma"),
        ("id,text,label\n1,a,yes\n2,b, c,\n3,d,no\n", "row 3 has 4 cells"),
        ("id,text,label\n1,a\nb,yes\n2,c,no\n", "row 2 has 2 cells.*line break"),
        ("id,text,label\n1,a\nb,yes\n2,c\nd,no\n3,e,no\n", "row 2 has 2 cells.*line break"),
        ("id,text,label\n1,yes\n2,b,\n3,c,no\n", "row 2 has 2 cells"),
        ('id,text\n1,"a" b\n', "row 2: a quoted cell goes on"),
        ("id,score\n1,2\n2,3\nTotal,5\n", "row 4 starts with 'Total'"),
        ("id,text\n1,é\n".encode() + "2,é\n3,a\n".encode("cp1252"), "line 3: the text is in an unknown encoding"),
        ("id,text\n1,é\n2,é".encode()[:-1], "line 3: the file is cut off within a character"),
        ('{"id": 1}\n{"id": 2, "text": "ab', "line 2, character 19.*cut off"),
        ('{"id": 1}\n{"id": 2,}\n', "line 2, character 10.*Delete the comma"),
        ('{"id": 1}\n[2]\n', "line 2 is not an object"),
        ('{"id": 1, "id": 2}', "gives 'id' two different values"),
        ('{"train": [{"id": 1}], "test": [{"id": 2}]}', "several lists of records"),
        ('{"id": [1, 2], "text": ["a"]}', "columns of different lengths"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "is not text"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "old Excel file"),
        (b"PK\x03\x04 and no more", "damaged or cut off"),
        (b"PAR1\x15 and no more", "damaged or cut off"),
        (gzip.compress(b"id\n1\n", mtime=0)[:-6], "damaged or cut off"),
        ("<!DOCTYPE html><title>Sign in</title>", "web page"),
        ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
)
def test_what_cannot_be_read_in_one_way_is_refused(read, content, message):
    with pytest.raises(vl.InputError, match=message):
        read(content)


def test_a_missing_file_names_its_neighbour(tmp_path):
    (tmp_path / "panel.csv").touch()
    with pytest.raises(vl.InputError, match=r"Did you mean 'panel\.csv'"):
        read_table(tmp_path / "pannel.csv")
    with pytest.raises(vl.InputError, match="cannot be read"):
        read_table(tmp_path)


def test_columns_are_found_however_they_are_spelled(read):
    table = read(" Human 1 ,note,note,A,a\nx,1,2,3,4\n")
    assert table.column("human_1") == "Human 1"
    assert table.cells("a").tolist() == ["4"]
    assert table.frame.columns.is_unique
    with pytest.raises(vl.InputError, match=r"no column 'humn 1'\. Did you mean 'Human 1'"):
        table.column("humn 1")
    with pytest.raises(vl.InputError, match=r"2 columns named 'note' \(columns 2, 3\)"):
        table.column("note")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("id;x\na;1,234\nb;\nc;2\n", [1.234, np.nan, 2]),
        ("id;x\na;1.234,5\nb;1.200\n", [1234.5, 1200]),
        ("id;x\na;1.234\nb;0.5\n", [1.234, 0.5]),
        ('id,x\na,"1,234"\nb,"0,5"\n', [1.234, 0.5]),
        ('id,x\na,"1,234.5"\nb,12%\n', [1234.5, 0.12]),
    ],
)
def test_a_column_settles_its_decimal_mark(read, content, expected):
    np.testing.assert_array_equal(read(content).numbers("x"), expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,x\na,2\nb,"1,234"\n', "row 3, column 'x': '1,234' could be 1.234 or 1234"),
        ("y;x\n0,5;2\n0,7;1.200\n", "row 3, column 'x': .*'1.200' could be 1200 or 1,200"),
        ("id,x\na,2\nb,n/a\n", "row 3, column 'x': 'n/a' is not a number"),
    ],
)
def test_a_doubtful_number_is_refused_where_it_is_used(read, content, message):
    table = read(content)
    with pytest.raises(vl.InputError, match=message):
        table.numbers("x")


def test_typed_values_become_the_text_that_a_csv_file_would_hold(tmp_path):
    frame = pd.DataFrame(
        {
            "big": pd.array([2**60 + 1, None], dtype="Int64"),
            "single": np.array([0.1, 2], dtype=np.float32),
            "flag": [True, False],
            "day": pd.to_datetime(["2025-01-02", None]),
            "turns": [[{"role": "user", "content": "é"}], None],
        },
        index=pd.Index(["007", "NA"], name="id"),
    )
    frame.to_parquet(tmp_path / "t.parquet")
    for table in read_table(frame), read_table(tmp_path / "t.parquet"):
        assert table.frame[["id", *frame.columns]].to_numpy().tolist() == [
            ["007", "1152921504606846977", "0.1", "true", "2025-01-02", '[{"role": "user", "content": "é"}]'],
            ["NA", None, "2", "false", None, None],
        ]


def test_json_lines_end_only_at_line_feeds_and_half_an_emoji_is_replaced(read):
    table = read('{"text": "a\u2028b"}\n\n{"text": "\\ud83d\\ude00\\ud83d"}\n', "t.jsonl")
    assert table.cells("text").tolist() == ["a\u2028b", "😀\ufffd"]
    assert table.where(1) == "t.jsonl, line 3"


def test_a_workbook_is_read_as_it_is_shown(read):
    def edit(book):
        book["Data"]["A2"].number_format = "000"
        book["Data"].merge_cells("B2:B3")
        book["Old"].sheet_state = "hidden"

    data = [["id", "chat", "day"], [7, "c1", datetime.date(2025, 1, 2)], [8.0, None, True]]
    content = workbook(edit, Cover=[["Read me"]], Old=data, Data=data)
    for columns in (), ("id",):
        table = read(content, "t.xlsx", columns=columns)
        assert rows(table)[1:] == [["007", "c1", "2025-01-02"], ["8", "c1", "true"]]
        assert table.notes == ("t.xlsx: sheet 'Data' was read, and not 'Cover'.",)


def test_a_workbook_is_refused_if_rows_or_values_would_be_lost(read):
    with pytest.raises(vl.InputError, match=r"several sheets \('Ann', 'Bo'\)"):
        read(workbook(Ann=CLEAN, Bo=CLEAN), "t.xlsx", columns=["label"])
    with pytest.raises(vl.InputError, match="cell B2 holds a formula that was never calculated"):
        read(workbook(Data=[["id", "x"], [1, "=1+1"]]), "t.xlsx")


def test_a_file_beyond_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "t.csv").open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(vl.InputError, match="1,073,741,825 bytes, and the limit is 1 GiB"):
        read_table(tmp_path / "t.csv")


def test_an_archive_beyond_the_limit_is_refused_unpacked(read):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.getinfo("xl/workbook.xml").file_size = 5 * 2**30
    with pytest.raises(vl.InputError, match="unpacks to 5,368,709,120 bytes, and the limit is 1 GiB"):
        read(file.getvalue(), "t.xlsx")


def test_gzip_and_parquet_are_held_to_the_same_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    for content in gzip.compress(b"text\n" + b"a" * 2000), pd.DataFrame({"text": ["a" * 2000]}).to_parquet():
        with pytest.raises(vl.InputError, match="unpacks to"):
            read(content)


def test_a_cell_may_be_long_but_not_beyond_the_limit(read):
    assert len(read(f"id,text\n1,{'a' * 1_000_000}\n").cells("text")[0]) == 1_000_000
    with pytest.raises(vl.InputError, match="row 2, column 'text' holds 10,000,001 characters"):
        read(f"id,text\n1,{'a' * 10_000_001}\n")


def test_a_sparse_table_beyond_the_limit_is_refused_before_it_is_laid_out(read):
    with pytest.raises(vl.InputError, match="cells or more, and the limit is 40,000,000"):
        read("a," * 20_000 + "\n" + "b\n" * 20_000)


@pytest.mark.parametrize("depth", [101, 100_000])
def test_nesting_beyond_the_limit_is_refused(read, depth):
    assert json.loads(read(f'{{"a": {"[" * 99}{"]" * 99}, "b": 1}}').cells("a")[0])
    with pytest.raises(vl.InputError, match="more than 100 levels deep"):
        read(f'{{"a": {"[" * depth}{"]" * depth}, "b": 1}}')


@pytest.mark.parametrize(
    ("name", "line", "cells"), [("t.csv", '"a,\n""b",c,d\n', 3), ("t.jsonl", '{"a": "\\",{\\\\", "b": 1}\n', 2)]
)
def test_rows_and_cells_are_counted_before_parsing_and_not_within_quotes(read, monkeypatch, name, line, cells):
    monkeypatch.setattr(limits, "ROWS", 100)
    monkeypatch.setattr(limits, "CELLS", 100 * cells + 10)
    monkeypatch.setattr(limits, "_PIECE", 7)
    assert read(line.replace("c", "e") + line * 99, name).frame.shape[1] == cells
    with pytest.raises(vl.InputError, match="more than 100 rows"):
        read(line * 200 + '"broken', name)
    monkeypatch.setattr(limits, "CELLS", 100)
    with pytest.raises(vl.InputError, match="cells or more"):
        read(line * 90 + '"broken', name)


def test_long_json_lines_keep_their_line_numbers(read):
    lines = f'{{"text": "{"é" * 1000}"}}\n' * 1500
    assert read(lines, "t.jsonl").where(1499) == "t.jsonl, line 1500"
    with pytest.raises(vl.InputError, match="line 1501, character 9"):
        read(lines + '{"text":}\n', "t.jsonl")


def test_a_row_of_units_is_no_item_and_a_failed_answer_is_one(read):
    table = read("team,score\n,points\n" + "a,1\n" * 6)
    assert (len(table), table.notes) == (6, ("t.csv: skipped row 2, which seems to give units ('points').",))
    assert len(read("team,score\na,error\n" + "a,1\n" * 6)) == 7
