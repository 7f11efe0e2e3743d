"""Each way that a file arrives gives the clean file's result, through `quick` and through a study's own files."""

import csv
import io
import json
import re

import openpyxl
import pandas as pd
import pytest

import builders
import validlens as vl

TEXTS = ["NA", "None", 'Café, "très" bon', "two\nlines", "a; b", "plain"]
IDS = ["007", "7", "NA", *range(10, 19)]
JUDGE = [1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0]
HUMAN = [1, 1, 1, 1, 0, 1, 0, 0, 0, 0, None, None]
SCORE = [0.5, 1.234, 2.25, 3, 0.125, 4.5] * 2
WORDS = {1: "yes", 0: "no", None: None}

WIDE = [
    ["id", "text", "team", "judge", "human", "score"],
    *zip(IDS, TEXTS * 2, ["red", "blue"] * 6, JUDGE, map(WORDS.get, HUMAN), SCORE, strict=True),
]
LONG = [
    ["id", "rater", "value"],
    *([id_, "ann", WORDS[value]] for id_, value in zip(IDS, HUMAN, strict=True)),
    *([id_, "bo", value] for id_, value in zip(IDS, JUDGE, strict=True)),
]


def delimited(rows, encoding="utf-8", **dialect):
    csv.writer(text := io.StringIO(), **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def each_cell(rows, change, columns=None):
    header, *body = rows
    changes = [change if columns is None or name in columns else lambda cell: cell for name in header]
    return [header, *([None if c is None else f(c) for f, c in zip(changes, row, strict=True)] for row in body)]


def records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def titled(rows):
    return [["Ratings, first round"], ["Exported on", "Monday"], [], *rows]


def gappy(rows):
    return [[*row, None, None] for row in [*rows[:3], [None] * len(rows[0]), *rows[3:], [None] * len(rows[0])]]


def carelessly_typed(rows):
    header, *body = rows
    typed = each_cell([header, *body[-2:]], lambda cell: f" {str(cell).upper()} ", {"team", "human", "rater", "value"})
    typed = each_cell(typed, lambda cell: f"{cell} ", {"id"})
    return [[f" {name.title()} " for name in header], *body[:-2], *typed[1:]]


def decimal_commas(cell):
    return str(float(cell)).replace(".", ",") if isinstance(cell, int | float) else cell


FORMS = {
    "clean.csv": delimited,
    "byte-order-mark.csv": lambda rows: delimited(rows, "utf-8-sig"),
    "utf-16.txt": lambda rows: delimited(rows, "utf-16", delimiter="\t"),
    "windows-1252.csv": lambda rows: delimited(rows, "cp1252"),
    "semicolons.csv": lambda rows: delimited(each_cell(rows, decimal_commas), delimiter=";"),
    "crlf.csv": lambda rows: delimited(rows).replace(b"\n", b"\r\n"),
    "titles.csv": lambda rows: delimited(titled(rows)),
    "gaps.csv": lambda rows: delimited(gappy(rows)),
    "case-and-spaces.csv": lambda rows: delimited(carelessly_typed(rows)),
    "floats.csv": lambda rows: delimited(each_cell(rows, lambda cell: float(cell) if type(cell) is int else cell)),
    "tabs.tsv": lambda rows: delimited(rows, delimiter="\t"),
    "book.xlsx": lambda rows: workbook(titled(gappy(carelessly_typed(rows)))),
    "array.json": lambda rows: json.dumps(records(rows)).encode(),
    "lines.jsonl": lambda rows: "\n".join(map(json.dumps, records(rows))).encode(),
    "columns.parquet": lambda rows: pd.DataFrame(records(each_cell(rows, str))).to_parquet(),
}


def saved(folder, name, content):
    folder.mkdir(exist_ok=True)
    (folder / name).write_bytes(content)
    return folder / name


def quick(command, file):
    options = "--concept Rudeness --id id --text text --judge judge --humans human --group team"
    return command("quick", file, *options.split(), "--out", file.parent / "out")


def study(wide, long):
    return vl.Study(
        operationalization=builders.plan(),
        instrument=vl.Ratings(name="judge", raters="judge", **wide),
        references=[
            vl.Ratings(name="panel", **long),
            vl.Ratings(name="tone", raters="score", scale=vl.Interval(), **wide),
        ],
        items=vl.Items(text="text", group="team", **wide),
        context=builders.CONTEXT,
    )


@pytest.mark.parametrize("form", FORMS)
def test_quick_gives_the_same_figures(command, tmp_path, form):
    status, _, errors = quick(command, saved(tmp_path, form, FORMS[form](WIDE)))
    assert status == 0, errors
    report = json.loads((tmp_path / "out" / "report.json").read_text(encoding="utf-8"))
    rates = {each["group"]: (each["value"], each["n"]) for each in report["measurements"] if each["kind"] == "raw"}
    assert rates == {None: (pytest.approx(5 / 12), 12), "red": (0.5, 6), "blue": (pytest.approx(2 / 6), 6)}
    # Of ten rated items they agree on eight, and each says yes to five: (0.8 - 0.5) / (1 - 0.5).
    (kappa,) = [each for each in report["findings"] if (each["statistic"], each["group"]) == ("kappa", None)]
    assert (kappa["value"], kappa["n"]) == (pytest.approx(0.6), 10)
    assert ("above it skipped" in errors) == (form in {"titles.csv", "book.xlsx"})
    assert ("skipped 1 empty row" in errors) == (form in {"gaps.csv", "book.xlsx"})


@pytest.mark.parametrize("form", [*FORMS, "DataFrame"])
def test_a_study_gets_the_same_items_and_ratings(tmp_path, form):
    if form == "DataFrame":
        wide, long = ({"frame": pd.DataFrame(records(rows))} for rows in (WIDE, LONG))
    else:
        wide = {"path": saved(tmp_path / "wide", form, FORMS[form](WIDE))}
        long = {"path": saved(tmp_path / "long", form, FORMS[form](LONG))}
    evidence = study(wide, long).gather()
    ids = list(map(str, IDS))
    assert evidence.items.ids.tolist() == ids
    assert evidence.items.texts.tolist() == TEXTS * 2
    assert evidence.items.cells("team").tolist() == ["red", "blue"] * 6
    assert evidence.items.numbers("score").tolist() == SCORE
    answers = evidence.observations.frame.set_index(["rater", "item"])["value"].to_dict()
    expected = {"judge": JUDGE, "ann": HUMAN, "bo": JUDGE, "score": SCORE}
    pairs = ((rater, *pair) for rater, values in expected.items() for pair in zip(ids, values, strict=True))
    assert answers == {(rater, id_): value for rater, id_, value in pairs if value is not None}


CLEAN_WIDE, CLEAN_LONG = delimited(WIDE), delimited(LONG)
FAULTS_IN_WIDE = {
    r"t.csv, row 6, column 'id': the id '10' is already used at row 5\. Give each": CLEAN_WIDE.replace(
        b"\n11,", b"\n10,"
    ),
    r"t.csv has no column 'judge'\. Did you mean 'jugde'\?": CLEAN_WIDE.replace(b"judge", b"jugde"),
    r"t.csv, row 13 has 3 cells, but the header has 6\. The file seems cut off": CLEAN_WIDE[:-10],
    r"t.csv, row 3, column 'id': the cell is blank": CLEAN_WIDE.replace(b"\n7,", b"\n,"),
    r"t.csv has 2 columns named 'judge'": CLEAN_WIDE.replace(b"score", b"judge"),
}


@pytest.mark.parametrize("message", FAULTS_IN_WIDE)
def test_a_fault_among_the_items_is_named(command, tmp_path, message):
    file = saved(tmp_path, "t.csv", FAULTS_IN_WIDE[message])
    status, _, errors = quick(command, file)
    assert status == 2
    assert re.search(message, errors)
    assert not (tmp_path / "out").exists()
    with pytest.raises(vl.InputError, match=message):
        study({"path": file}, {"path": saved(tmp_path, "long.csv", CLEAN_LONG)}).gather()


def test_quick_names_a_human_label_outside_the_scale(command, tmp_path):
    status, _, errors = quick(command, saved(tmp_path, "t.csv", CLEAN_WIDE.replace(b"yes", b"yess", 1)))
    assert status == 2
    assert "t.csv, row 2, column 'human': 'yess' is not yes or no. Did you mean 'yes'?" in errors


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"007,ann,yes", b"007,ann,maybe", "row 2, column 'value': 'maybe' is not yes or no. Mend the cell"),
        (b"007,ann,yes", b"007,ann,N/A", "'N/A' is not yes or no. Leave the cell blank if the item was not rated"),
        (b"10,", b"99,", r"row 5, column 'id': the id '99' matches no item \(2 of 24 rows.*look like '007'"),
        (b"\n11,", b"\n011,", "Did you mean '11'. Spreadsheets drop leading zeros"),
        (b"11,ann", b"10,ANN", "row 6, column 'value': 'ann' has already rated item '10'"),
        (b"11,ann", b"11,", "row 6, column 'rater': the cell is blank"),
        (b"value", b"answer", "no column of answers named 'value', 'insults'.*Its columns are 'id', 'rater', 'answer'"),
        (b"18,bo,0\n", b"18,b", "row 25 has 2 cells.*cut off"),
    ],
)
def test_a_fault_among_the_ratings_is_named(tmp_path, old, new, message):
    wide, long = saved(tmp_path, "items.csv", CLEAN_WIDE), saved(tmp_path, "t.csv", CLEAN_LONG.replace(old, new))
    with pytest.raises(vl.InputError, match=f"(?=t.csv).*{message}"):
        study({"path": wide}, {"path": long}).gather()
