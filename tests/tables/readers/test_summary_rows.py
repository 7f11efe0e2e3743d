import numpy as np
import pandas as pd
import pytest

import validlens as vl
from validlens.tables.readers.table_file import read_table

GRADES = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (60, 3)), columns=["judge", "ann", "bo"])
SUMS, MEANS = GRADES.sum().tolist(), GRADES.mean().round(2).tolist()
ROWS = [[i, *row] for i, row in enumerate(GRADES.to_numpy().tolist())]


@pytest.fixture
def read(tmp_path):
    def read(rows):
        pd.DataFrame(rows, dtype=object).add_prefix("c").to_csv(tmp_path / "t.csv", index=False)
        return read_table(tmp_path / "t.csv")

    return read


@pytest.mark.parametrize(
    "summaries",
    [
        [["Total (n=60)", *SUMS]],
        [["Avg", *MEANS]],
        [["Gesamt", SUMS[0], None, None]],
        [["合計", *SUMS], ["平均", *MEANS]],
        [[None, *MEANS]],
        [["Mean", *MEANS], ["SD", *GRADES.std().round(2)], ["Median", *GRADES.median()], ["n", 60, 60, 60]],
    ],
)
def test_a_summary_shows_by_its_arithmetic(read, summaries):
    for rows in [*ROWS, *summaries], [*summaries, *ROWS]:
        table = read(rows)
        assert table.cells("c0").tolist() == [str(i) for i in range(60)]
        assert f"skipped {len(summaries)} summary row" in table.notes[0]


@pytest.mark.parametrize("figure", [20, "33%", 0.333])
def test_a_count_or_share_of_a_label_is_a_summary(read, figure):
    rows = [[f"q{i}", "no" if i % 3 else "yes"] for i in range(60)]
    assert len(read([*rows, ["Summe", figure]])) == 60


def test_an_item_that_equals_the_average_is_kept(read):
    assert (len(table := read([*ROWS, [60, 3, 3, 3]])), table.notes) == (61, ())
    table = read([*ROWS, ["extra", 3, 3, 3]])
    assert len(table) == 61
    assert "row 62, which starts 'extra', was counted as an item" in table.notes[0]


def test_no_item_of_a_random_table_is_dropped(read):
    random = np.random.default_rng(0)
    for size in random.integers(5, 80, 150):
        scores = random.choice([random.integers(1, 6, size), random.random(size).round(2), random.poisson(1, size)])
        names = random.choice([np.arange(size), [f"q{i}" for i in range(size)], random.choice(list("abc"), size)])
        assert len(read(zip(names, scores, strict=True))) == size


@pytest.mark.parametrize(("usual", "rare", "settings"), [("no", "yes", [0.5, 0.7, 0.9]), ("fine", "rude", [0.7] * 3)])
def test_rare_answers_that_were_sorted_to_the_foot_are_items(tmp_path, usual, rare, settings):
    rows = [f"{usual},{setting}" for setting in settings * 20] + [f"{rare},0.7"] * 3
    (tmp_path / "sorted.csv").write_text("\n".join(["judge,temperature", *rows]))
    assert len(vl.Items(path=tmp_path / "sorted.csv", id=None).load()) == 63


def test_an_item_of_a_rare_kind_that_happens_to_equal_an_average_is_kept(read):
    rows = [[kind, "ab"[i % 2], score] for i, (kind, score) in enumerate([("chat", 0.11), ("mail", 0.91)] * 20)]
    assert len(read([*rows, ["memo", "a", 0.51]])) == 41  # The mean, in a row that names its model.
    assert len(read([*rows, ["memo", None, 0.16]])) == 41  # The variance.
    assert len(read([*rows, ["Mean", None, 0.51]])) == 40
