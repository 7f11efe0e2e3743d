import pandas as pd
import pytest

from validlens.tables.readers.table_file import read_table

IDS = [f"q{i}" for i in range(12)]
JUDGE, ANN = ["yes", "no", "no"] * 4, ["no", "yes"] * 6


@pytest.fixture(params=["t.csv", "t.xlsx"])
def read(request, tmp_path):
    def read(frame, *columns):
        path = tmp_path / request.param
        frame.to_csv(path) if path.suffix == ".csv" else frame.to_excel(path)
        return read_table(path, columns=columns)

    return read


def levelled(judge, ann, index=None):
    return pd.DataFrame({judge: JUDGE, ann: ANN}, index=pd.Index(IDS, name="id") if index is None else index)


@pytest.mark.parametrize(
    ("judge", "ann", "names"),
    [
        (("auto", "judge"), ("people", "ann"), ["judge", "ann"]),
        (("answers", "judge"), ("answers", "ann"), ["judge", "ann"]),
        (("judge", "answer"), ("ann", "answer"), ["judge", "ann"]),
        (("judge", "answer"), ("ann", "answer"), ["judge answer", "ann answer"]),
        (("judge", "first"), ("judge", "second"), ["judge first", "judge second"]),
        (("march", "auto", "judge"), ("march", "people", "ann"), ["judge", "ann"]),
    ],
)
def test_the_row_that_names_the_index_is_part_of_the_header(read, judge, ann, names):
    for expected in names, ["id", names[0]]:
        table = read(levelled(judge, ann), *expected)
        assert [table.cells(name).tolist() for name in ("id", *names)] == [IDS, JUDGE, ANN]
        assert table.notes[0].endswith(f"rows 1 to {len(judge) + 1} were read together as the header.")


def test_levels_with_names_and_an_index_of_two_columns(read):
    index = pd.MultiIndex.from_arrays([["a"] * 6 + ["b"] * 6, IDS], names=["model", "id"])
    for each in None, index:
        frame = levelled(("auto", "judge"), ("people", "ann"), each)
        for names in [None, None], ["source", "who"]:
            table = read(frame.rename_axis(columns=names), "judge")
            assert (table.cells("id").tolist(), table.cells("judge").tolist()) == (IDS, JUDGE)


def test_an_item_that_nobody_answered_is_not_taken_for_the_name_of_the_index(read):
    frame = levelled(("auto", "judge"), ("people", "ann"), pd.Index(IDS))
    frame.iloc[0] = None
    assert len(read(frame, "judge")) == 12
    for row in 0, 1:
        plain = pd.DataFrame({"judge": JUDGE}, index=pd.Index(list("abcdefghijkl"), name="text"))
        plain.iloc[row] = None
        assert len(read(plain, "judge")) == 12


LONG = pd.DataFrame(
    [(id, model, i + j / 4, -i - j / 4) for i, id in enumerate(IDS) for j, model in enumerate(["claude", "gpt"])],
    columns=["q", "model", "judge", "ann"],
)
GPT = [i + 0.25 for i in range(12)]


@pytest.mark.parametrize(
    ("frame", "name"),
    [
        (LONG.pivot_table(index="q", columns="model", values=["judge", "ann"]), "judge gpt"),
        (LONG.pivot_table(index="q", columns="model", values=["judge"]), "judge gpt"),
        (LONG.set_index(["q", "model"]).unstack(), "judge gpt"),
        (LONG.pivot_table(index="q", columns="model", values=["judge", "ann"]).reset_index(), "judge gpt"),
        (LONG.groupby("q").agg({"judge": ["mean", "max"], "ann": ["mean", "max"]}).reset_index(), "judge max"),
        (LONG.groupby("q").agg({"judge": ["max"], "ann": ["max"]}).reset_index(), "judge max"),
    ],
)
def test_a_pivots_column_is_named_by_all_its_levels(read, frame, name):
    for expected in [name], ["q", name]:
        table = read(frame, *expected)
        assert dict(zip(table.cells("q"), table.numbers(name), strict=True)) == dict(zip(IDS, GPT, strict=True))


@pytest.mark.parametrize(
    ("values", "names"),
    [(["judge"], ["claude", "gpt"]), (["ann", "judge"], ["ann claude", "ann gpt", "judge claude", "judge gpt"])],
)
def test_a_pivots_columns_that_nobody_names_are_told_apart(read, tmp_path, values, names):
    pivot = LONG.pivot_table(index="q", columns="model", values=values)
    pivot.reset_index().to_csv(tmp_path / "flat.csv", index=False)
    for table in read(pivot, "q"), read_table(tmp_path / "flat.csv", columns=["q"]):
        assert (list(table.frame.columns), len(table)) == (["q", *names], 12)


def test_an_item_below_a_name_that_is_used_twice_is_kept(tmp_path):
    (tmp_path / "t.csv").write_text("judge,note,note\n,late,short\n" + "yes,fine,long\n" * 9)
    assert len(read_table(tmp_path / "t.csv", columns=["judge"])) == 10


def test_a_missing_column_is_not_made_of_a_name_and_the_first_answer(read):
    table = read(pd.DataFrame({"judge": [1, 2, 3] * 4}, index=IDS), "judge 1")
    assert (table.has("judge 1"), len(table)) == (False, 12)
