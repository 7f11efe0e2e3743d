import openpyxl
import pytest

import validlens as vl
from validlens.tables.readers.table_file import read_table


@pytest.fixture
def save(tmp_path):
    def save(header, rows, number_format):
        book = openpyxl.Workbook()
        for row in [header, *rows]:
            book.active.append(row)
        for row in book.active.iter_rows(min_row=2):
            for cell in row:
                cell.number_format = number_format
        book.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"

    return save


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.65, "0%", "65%"),
        (0.07, "0.00%", "7%"),
        (0.123456, "0%", "12.3456%"),
        (1, "0 %", "100%"),
        (0, "0%", "0%"),
        (-0.5, "0.0%;[Red]-0.0%", "-50%"),
        (65, '0"%"', "65%"),
        (65, r"0\%", "65%"),
        (65, "0_%", "65"),
        (7, "000", "007"),
        (3.1, "0.00", "3.10"),
        (3, "0.00", "3"),
        (3.14159, "0.00", "3.14159"),
        (2.5, "0", "2.5"),
        (1234.5, "#,##0.00 [$€-407]", "1234.5"),
        (4, '0 "points"', "4"),
        (1e-7, "0.00E+00", "1e-07"),
        (True, "0%", "true"),
    ],
)
def test_a_number_is_read_as_it_is_shown_but_never_rounded(save, value, number_format, text):
    assert read_table(save(["value"], [[value]], number_format)).cells("value").tolist() == [text]


@pytest.mark.parametrize(
    ("scale", "options", "mean"),
    [
        ("interval", [0, 100], 62.5),
        ("interval", [0, 1], 0.625),
        ("interval", [], 0.625),
        ("ordinal", [0, 50, 100], 62.5),
        ("ordinal", [0, 0.5, 1], 0.625),
        ("ordinal", [], 0.625),
    ],
)
def test_percentages_take_the_unit_of_the_scale(save, scale, options, mean):
    file = save(["judge", "ann"], [[share, share] for share in (0, 0.5, 1, 1)] * 5, "0%")
    run = vl.quick(file, concept="rude", judge="judge", humans=["ann"], scale=scale, options=list(map(str, options)))
    assert [(each.value, each.n) for each in run.measurements if each.kind == "raw"] == [(mean, 20)] * 2


def test_a_benchmark_of_right_and_wrong_in_percentages(save):
    file = save(["question", "a", "b"], [[f"q{i}", i % 2, int(i % 4 > 0)] for i in range(12)], "0%")
    run = vl.draft_benchmark(file, concept="sums", question="question").interrogate()
    assert {each.group: each.value for each in run.measurements if each.group} == {"a": 0.5, "b": 0.75}


@pytest.mark.filterwarnings("ignore:.*count as missing")
def test_a_grade_may_have_an_exponent_but_is_no_percentage(tmp_path):
    (tmp_path / "t.csv").write_text("judge\n" + "1E+00\n2.00E+00\n3\n100%\n" * 5)
    found = vl.quick(tmp_path / "t.csv", concept="rude", judge="judge", scale="ordinal").measurements[0]
    assert (found.value, found.n, found.n_missing) == (2, 15, 5)
