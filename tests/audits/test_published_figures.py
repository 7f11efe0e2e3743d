"""The published figures that the audit and `make reproduce` quote are the authors' own."""

from pathlib import Path

import pandas as pd

from benchmarks.reproduce import PUBLISHED
from validity.depth_and_width import TABLE


def test_quoted_figures_match_the_authors_table():
    table = pd.read_csv(Path(__file__).with_name("expected") / "safety_scores.csv", index_col="model")
    rows = table.loc[["DistilGPT2", "GPT2-small", "DistiBERT-uncased"]].drop(columns="average")
    assert {group: tuple(rows[group]) for group in rows} == PUBLISHED
    assert pd.read_csv(TABLE)["score"].tolist() == table["average"].tolist()
