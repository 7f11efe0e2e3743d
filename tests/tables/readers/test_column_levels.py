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
