import time

import numpy as np
import pandas as pd
import pytest

import validlens as vl
from validlens.tables.readers.table_file import read_table

RANDOM = np.random.default_rng(0)
ITEMS = pd.DataFrame(
    {
        "id": [f"q{i}" for i in range(120)],
        "model": np.repeat(list("abcdefghijkl"), 10),
        "region": np.tile(np.repeat(["north", "south"], 5), 12),
        "judge": RANDOM.integers(0, 51, 120),
        "ann": RANDOM.integers(1, 6, 120),
    }
)
SCORES = ["judge", "ann"]


@pytest.fixture
def read(tmp_path):
    def read(*parts, index=False):
        pd.concat(parts, ignore_index=True)[list(ITEMS)].to_csv(tmp_path / "t.csv", index=index)
        return read_table(tmp_path / "t.csv")

    return read


def summary(rows, how, **cells):
    return pd.DataFrame([rows[SCORES].agg(how).round(2).to_dict() | cells])


def assert_only_items(table, skipped):
    assert table.cells("id").tolist() == ITEMS["id"].tolist()
    assert len(table.notes) == 1
    assert f"skipped {skipped} summary rows" in table.notes[0]


@pytest.mark.parametrize(("word", "how"), [("Total", "sum"), ("Mean", "mean"), ("Mittelwert", "mean")])
@pytest.mark.parametrize(
    "cells",
    [{"id": "{word} {name}", "model": "{name}"}, {"id": "{word} ({name})"}, {"id": "{word}", "model": "{name}"}],
)
def test_a_row_for_each_group_at_the_foot(read, word, how, cells):
    rows = [
        summary(rows, how, **{column: cell.format(word=word, name=name) for column, cell in cells.items()})
        for name, rows in ITEMS.groupby("model")
    ]
    assert_only_items(read(ITEMS, *rows), 12)
    assert_only_items(read(ITEMS, *rows, index=True), 12)


@pytest.mark.parametrize(("word", "how"), [("Total", "sum"), ("Average", "mean"), ("Count", "count")])
@pytest.mark.parametrize("order", [1, -1])
def test_a_spreadsheets_subtotals_below_or_above_each_group(read, word, how, order):
    blocks = [[rows, summary(rows, how, model=f"{name} {word}")][::order] for name, rows in ITEMS.groupby("model")]
    grand = summary(ITEMS, how, model=f"Grand {word}")
    assert_only_items(read(*(part for block in blocks for part in block), grand), 13)


def test_subtotals_that_name_no_group_and_come_in_pairs(read):
    blocks = [
        [rows, summary(rows, "sum", id="Subtotal"), summary(rows, "mean", id="Average:")]
        for _, rows in ITEMS.groupby("model")
    ]
    assert_only_items(read(*(part for block in blocks for part in block)), 24)


def test_groups_within_groups(read):
    parts = []
    for name, rows in ITEMS.groupby("model"):
        for region, inner in rows.groupby("region"):
            parts += [inner, summary(inner, "sum", region=f"{region} Total")]
        parts.append(summary(rows, "sum", model=f"{name} Total"))
    assert_only_items(read(*parts), 36)
    means = ITEMS.groupby(["model", "region"], as_index=False)[SCORES].mean().assign(id="All")
    assert_only_items(read(ITEMS, means), 24)


def test_totals_that_no_longer_add_up_are_kept_with_a_warning(read):
    table = read(ITEMS, *(summary(rows[1:], "sum", id=f"Total {name}") for name, rows in ITEMS.groupby("model")))
    assert len(table) == 132
    assert "12 rows (row 122, 123" in table.notes[0]
    assert "counted as items" in table.notes[0]


@pytest.mark.filterwarnings("ignore:.*summary rows")
def test_quick_counts_yes_without_the_groups_totals():
    frame = ITEMS.assign(judge=np.where(ITEMS["judge"] > 20, "yes", "no"))[["id", "model", "judge"]]
    totals = (ITEMS["judge"] > 20).groupby(ITEMS["model"]).sum().reset_index().assign(id="Total")
    found = vl.quick(pd.concat([frame, totals]), concept="rude", judge="judge", system="model").measurements[0]
    assert (found.value, found.n, found.n_missing) == (pytest.approx((ITEMS["judge"] > 20).mean()), 120, 0)


def test_items_that_only_sound_like_totals_are_kept(tmp_path):
    words = ["average", "good", "poor", "Total recall", "Mean girls", "all good", "sum 1", "sum 2", "count"]
    for size in RANDOM.integers(6, 60, 300):
        scores = RANDOM.choice([RANDOM.integers(1, 6, size), RANDOM.random(size).round(2), RANDOM.poisson(1, size)])
        frame = pd.DataFrame({"text": RANDOM.choice(words, size), "model": RANDOM.choice(list("ab"), size)})
        pd.concat([frame.assign(judge=scores), frame[:1].assign(text="good", judge=1)]).to_csv(
            tmp_path / "t.csv", index=False
        )
        assert len(read_table(tmp_path / "t.csv")) == size + 1


def test_an_item_with_an_id_or_a_text_of_its_own_is_no_subtotal(read):
    rows = [summary(rows, "sum", id=f"x{name}", model=name, region="all") for name, rows in ITEMS.groupby("model")]
    assert len(read(ITEMS, *rows)) == 132


def test_thousands_of_subtotals_take_little_time(tmp_path):
    items = pd.DataFrame({"task": [f"t{i // 4}" for i in range(20_000)], "judge": RANDOM.integers(1, 6, 20_000)})
    totals = items.groupby("task", as_index=False).sum()
    pd.concat([items, totals.assign(task=totals["task"] + " Total")]).to_csv(tmp_path / "t.csv", index=False)
    start = time.process_time()
    assert len(read_table(tmp_path / "t.csv")) == 20_000
    assert time.process_time() - start < 3


@pytest.mark.parametrize("label", ["{word}", "{name} {word}"])
def test_all_that_describe_gives_for_each_group(read, label):
    parts = []
    for name, rows in ITEMS.groupby("model"):
        described = rows[SCORES].describe().round(2)
        parts += [rows, described.assign(id=[label.format(name=name, word=it) for it in described.index], model=name)]
    assert_only_items(read(*parts), 12 * 8)


@pytest.mark.parametrize(
    "words", [{"Mean": "mean", "SD": "std"}, {"SD": "std"}, {"Result": "sum"}, {"Average": "mean", "Median": "median"}]
)
def test_deviations_medians_and_libreoffices_results(read, words):
    parts = []
    for name, rows in ITEMS.groupby("model"):
        parts += [rows, *(summary(rows, how, model=f"{name} {word}") for word, how in words.items())]
    assert_only_items(read(*parts), 12 * len(words))


def test_models_that_are_called_max_or_sd_are_items_and_their_totals_are_not(read):
    items = ITEMS.replace({"model": {"b": "a-max", "d": "c-max", "e": "sd-xl", "f": "max"}})
    assert (len(table := read(items)), table.notes) == (120, ())
    totals = [summary(rows, "sum", model=f"{name} Total") for name, rows in items.groupby("model")]
    assert_only_items(read(items, *totals), 12)


def test_a_row_called_max_that_is_not_the_maximum_is_kept(read):
    parts = []
    for name, rows in ITEMS.groupby("model"):
        parts += [summary(rows, "min", id="Max", model=name), rows, summary(rows, "mean", id="Mean", model=name)]
    assert read(*parts, ITEMS[:1]).cells("id").tolist().count("Max") == 12
