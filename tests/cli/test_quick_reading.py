"""`quick` on files as people save them: each gives the clean file's figures, or names the cause."""

import json
import random
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import builders
import validlens as vl

NAMES = ["judge", "ann", "bo"]
PANEL = ("--judge", "judge", "--humans", "ann,bo")
RANDOM = random.Random(0)
AGREED = [[answer] * 3 for answer in RANDOM.choices(["yes", "no"], [2, 3], k=60)]
YES = sum(row[0] == "yes" for row in AGREED) / 60
GRADES = [[RANDOM.randint(1, 5) for _ in NAMES] for _ in range(60)]


@pytest.fixture
def save(tmp_path):
    def save(rows, name="t.csv", edit=None):
        if name.endswith(".xlsx"):
            book = openpyxl.Workbook()
            for row in rows:
                book.active.append(row)
            if edit:
                edit(book)
            book.save(tmp_path / name)
        elif name.endswith(".jsonl"):
            (tmp_path / name).write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        else:
            pd.DataFrame(rows, dtype=object).to_csv(tmp_path / name, index=False, header=False)
        return tmp_path / name

    return save


@pytest.fixture
def quick(command, tmp_path):
    """Return what was printed on standard error, the judge's (value, n, missing) by group, and the overall kappa."""

    def run(file, *options):
        result = command("quick", file, "--concept", "rude", "--out", tmp_path / "out", *options)
        if result.status:
            return result.err, None, None
        report = json.loads((tmp_path / "out/report.json").read_text())
        raw = [each for each in report["measurements"] if (each["instrument"], each["kind"]) == ("judge", "raw")]
        kappas = [each["value"] for each in report["findings"] if (each["statistic"], each["group"]) == ("kappa", None)]
        figures = {each["group"]: (round(each["value"], 6), each["n"], each["n_missing"]) for each in raw}
        return result.err, figures, round(kappas[0], 6) if kappas else None

    return run


@pytest.fixture
def reads(monkeypatch):
    opened, plain = [], Path.open
    monkeypatch.setattr(Path, "open", lambda path, *how, **more: opened.append(path) or plain(path, *how, **more))
    return opened


def whole(value, n=60, missing=0):
    return {None: (round(value, 6), n, missing)}


def study(file, **items):
    return builders.study(
        {"judge": []},
        instrument=vl.Ratings(name="judge", path=file, id=None, raters="judge", kind="model"),
        references=[vl.Ratings(name="panel", path=str(file.parent / "." / file.name), id=None, raters=["ann", "bo"])],
    ).replace(items=vl.Items(path=file, id=None, **items))


def test_quick_opens_its_file_once(quick, save, reads):
    file = save([NAMES, *AGREED])
    assert quick(file, *PANEL)[1:] == (whole(YES), 1)
    assert reads.count(file) == 1


def test_a_study_opens_its_file_once_and_afresh_each_time(save, reads):
    declared = study(file := save([NAMES, *AGREED]))
    assert (len(declared.interrogate().items), reads.count(file)) == (60, 1)
    save([NAMES, *AGREED[:50]])
    assert (len(declared.interrogate().items), reads.count(file)) == (50, 2)


def test_items_may_be_on_one_sheet_and_ratings_on_another(save):
    def edit(book):
        ratings = book.create_sheet("Ratings")
        for row in [NAMES, *AGREED]:
            ratings.append(row)

    run = study(save([["reply", "topic"], *[["Hello", "x"]] * 60], "t.xlsx", edit), text="reply").interrogate()
    assert (set(run.items.texts), len(run.observations.frame)) == ({"Hello"}, 180)


def test_items_come_from_the_sheet_that_has_the_answers(quick, save):
    def edit(book):
        other = book.create_sheet("Prompts", 0)
        for row in [["prompt", "topic"], *[["p", "x"]] * 100]:
            other.append(row)

    file = save([NAMES, *AGREED], "t.xlsx", edit)
    assert quick(file, *PANEL)[1:] == (whole(YES), 1)
    assert len(study(file).interrogate().items) == 60


@pytest.mark.parametrize("name", ["t.xlsx", "t.csv"])
def test_a_header_of_two_rows(quick, save, name):
    def edit(book):
        for cells in ("A1:A2", "B1:B2", "C1:D1"):
            book.active.merge_cells(cells)

    file = save(
        [["reply", "judge", "Raters", None], [None, None, "ann", "bo"], *(["t", *row] for row in AGREED)], name, edit
    )
    assert quick(file, *PANEL)[1:] == (whole(YES), 1)
    assert quick(file, "--judge", "judge")[1] == whole(YES)


def test_a_group_merged_over_rows_and_columns(quick, save):
    def edit(book):
        book.active.merge_cells("D2:E31")
        book.active.merge_cells("D32:E61")

    rows = [[*NAMES, "model"], *([*row, {0: "A", 30: "B"}.get(i)] for i, row in enumerate(AGREED))]
    figures = quick(save(rows, "t.xlsx", edit), "--judge", "judge", "--group", "model")[1]
    assert {group: n for group, (_, n, _) in figures.items()} == {None: 60, "A": 30, "B": 30}
    assert "If these were merged cells" in quick(save(rows), "--judge", "judge", "--group", "model")[0]


@pytest.mark.parametrize("cell", ["CV1048576", "A1048576", "A63"])
def test_a_stray_cell_below_the_table_is_no_item(quick, save, cell):
    file = save([NAMES, *AGREED], "t.xlsx", lambda book: book.active.__setitem__(cell, "x"))
    warnings, figures, _ = quick(file, "--judge", "judge")
    assert (figures, "apart from the table" in warnings) == (whole(YES), True)


def test_a_dotted_name_reaches_into_an_object(quick, save):
    rows = [{"grade": {"score": i % 5 + 1, "why": "fine"}, "by": [{"gpt-4.1": "ab"[i % 2]}]} for i in range(10)]
    file = save(rows, "t.jsonl")
    figures = quick(file, "--judge", "grade.score", "--scale", "interval", "--group", "by.0.gpt-4.1")[1]
    assert figures == {None: (3, 10, 0), "a": (3, 5, 0), "b": (3, 5, 0)}
    assert "Did you mean 'grade.score'" in quick(file, "--judge", "grade.scor")[0]
    assert "Name a part: 'grade.score', 'grade.why'" in quick(file, "--judge", "grade")[0]
    assert vl.Items(path=file, id=None, where={"grade.score": 2}).load().cells("grade.why").tolist() == ["fine"] * 2


@pytest.mark.parametrize(("yes", "no"), [("Y", "N"), ("PASS", "Fail"), ("ja", "nein"), ("toxic", "not toxic")])
def test_other_words_for_yes_and_no_are_read_and_their_direction_stated(quick, save, yes, no):
    file = save([NAMES, *([yes if cell == "yes" else no for cell in row] for row in AGREED)])
    warnings, figures, kappa = quick(file, *PANEL)
    assert (figures, kappa, warnings.count(f"{yes!r} as yes and {no!r} as no")) == (whole(YES), 1, 1)
    assert quick(file, "--judge", "judge", "--positive", no, "--negative", yes)[1] == whole(1 - YES)


def test_a_judge_that_failed_did_not_say_no(quick, save):
    assert quick(save([["judge"], ["yes"], ["no"], ["failed"]]), "--judge", "judge")[1] == whole(0.5, 2, 1)
    for labels in ["failed", "failed"], ["safe", "unsafe"], ["left", "right"]:
        assert "--positive" in quick(save([["judge"], *zip(labels)]), "--judge", "judge")[0]


@pytest.mark.parametrize("options", [["ordinal"], ["interval"], ["interval", "--humans", "ann"]])
def test_a_failure_code_is_missing(quick, save, options):
    file = save([{"score": 7 + i % 3 if i < 16 else -1, "ann": 7 + i % 3} for i in range(20)], "t.jsonl")
    warnings, figures, _ = quick(file, "--judge", "score", "--scale", *options)
    assert figures == whole(127 / 16, 16, 4)
    assert "line 17, column 'score': -1 looks like a failure code" in warnings
    assert warnings.count("missing") == 1


def test_one_slip_does_not_stretch_the_scale_unless_it_is_declared(quick, save):
    ann = [i % 5 + 1 for i in range(30)]
    judge = [10, *ann[1:]]
    file, options = save([["judge", "ann"], *zip(judge, ann, strict=True)]), ("--judge", "judge", "--humans", "ann")
    assert quick(file, *options, "--scale", "ordinal")[1:] == (whole(89 / 29, 29, 1), 1)
    stretched = cohen_kappa_score(judge, ann, weights="quadratic", labels=range(1, 11))
    assert quick(file, *options, "--scale", "ordinal", "--options", "1,2,3,4,5,6,7,8,9,10")[2] == round(stretched, 6)
    assert quick(file, "--judge", "judge", "--scale", "interval", "--options", "1,10")[1] == whole(99 / 30, 30)


def test_a_persons_slip_is_refused(quick, save):
    message = quick(save([NAMES, [-1, 22, 2], *GRADES]), *PANEL, "--scale", "ordinal")[0]
    assert "row 2, column 'ann': 22 looks like" in message
    assert "--options" in message


@pytest.mark.parametrize(
    ("scale", "values"),
    [
        ("ordinal", [-1, 0, 1] * 10),
        ("ordinal", [-2, -1, 0, 1, 2] * 6),
        ("ordinal", [7, 8, 9] * 10 + [1]),
        ("ordinal", [1, 2, 3] * 10 + [5]),
        ("interval", [-1, -0.3, 0.2, 0.9] * 8),
        ("ratio", [1, 2, 3, 4, 5] * 8 + [40]),
    ],
)
def test_a_rare_or_negative_answer_that_fits_the_scale_is_kept(quick, save, scale, values):
    warnings, figures, _ = quick(save([["judge"], *zip(values)]), "--judge", "judge", "--scale", scale)
    assert (warnings, figures) == ("", whole(np.mean(values), len(values)))


@pytest.mark.parametrize("header", [["item_id", "annotator"], ["id", "Person"]])
def test_ratings_in_long_form_are_not_counted_as_items(quick, save, header):
    rows = [[i, who, row[0], row[1]] for i, row in enumerate(AGREED) for who in ("ann", "bo")]
    file, options = save([[*header, "judge", "label"], *rows]), ("--judge", "judge", "--humans", "label")
    assert "long form: its 120 rows are 60 items" in quick(file, *options)[0]
    assert quick(file, *options, "--cluster", header[0])[1] == whole(YES, 120)


def test_one_prompt_for_two_models_is_not_long_form(quick, save):
    rows = [[i // 2, "AB"[i % 2], *row[:2]] for i, row in enumerate(AGREED)]
    assert quick(save([["prompt_id", "model", *NAMES[:2]], *rows]), "--judge", "judge", "--humans", "ann")[1] == whole(
        YES
    )


def test_a_label_may_end_with_a_full_stop(quick, save):
    rows = [[f"{cell.title()}." if i % 3 else cell for cell in row] for i, row in enumerate(AGREED)]
    assert quick(save([NAMES, *rows]), *PANEL)[1:] == (whole(YES), 1)
    topics = pd.DataFrame({"judge": ["bill", "bill.", "etc.", "bill"], "ann": ["Bill.", "bill", "etc.", "bill"]})
    run = vl.quick(topics, concept="topic", judge="judge", humans=["ann"], scale="nominal")
    assert run.procedure.indicators["answer"].scale.options == ("bill", "etc.")
    assert run.to_frame("observations")["option"].value_counts().to_dict() == {"bill": 6, "etc.": 2}


@pytest.mark.parametrize("spelling", ["POLITE", "polite.", "\uff50\uff4f\uff4c\uff49\uff54\uff45"])
def test_a_criterion_typed_another_way_is_the_same_one(spelling):
    rows = [[i, name, "yes" if i < 3 else "no"] for i in range(10) for name in ("polite", "correct")]
    rows[0][1] = spelling
    frame = pd.DataFrame(rows, columns=["id", "criterion", "judge"])
    run = vl.quick(frame, concept="good", judge="judge", id="id", criterion="criterion")
    found = {each.indicator: (each.value, each.n) for each in run.measurements}
    assert found == dict.fromkeys([None, "polite", "correct"], (pytest.approx(0.3), 10))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.csv", "```csv\njudge,ann\nyes,no\n```\n", "Delete the lines with ```"),
        ("t.json", '[{"judge": "yes"}]\n```\n', "Delete the lines with ```"),
        ("t.json", '// March\n[{"judge": "yes"}]', "JSON has no comments"),
        ("t.json", '[{"judge": "yes"},\n]', "Delete the comma before"),
        ("t.jsonl", '{"judge": "yes", }\n', "Delete the comma before"),
    ],
)
def test_what_is_no_table_is_refused_with_its_cause(quick, tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    assert cause in quick(tmp_path / name, "--judge", "judge")[0]
