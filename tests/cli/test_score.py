import csv
import math

import pandas as pd
import pytest
from typer.testing import CliRunner

from plain_models import Plain
from validlens.cli import app


def score(folder, *arguments):
    rows = [["id", "Sentence"], ["007", "the dog ran"], ["NA", ""], ["3", "a cat"], ["4", "the dog ran"]]
    with (folder / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return CliRunner().invoke(app, ["score", str(folder / "in.csv"), "--text", "sentence", *map(str, arguments)])


def test_score_detects_the_kind_and_keeps_the_rows(llama, bert, tmp_path):
    causal, masked = Plain(llama), Plain(bert, "AutoModelForMaskedLM")
    for folder, logprob in [(llama, causal.causal(causal.ids("a cat"))), (bert, masked.pseudo(masked.ids("a cat")))]:
        result = score(tmp_path, "--model", folder, "--out", tmp_path / "out.csv")
        assert result.exit_code == 0, result.output
        with (tmp_path / "out.csv").open(newline="") as file:
            rows = list(csv.DictReader(file))
        assert [row["id"] for row in rows] == ["007", "NA", "3", "4"]
        assert float(rows[2]["perplexity"]) == pytest.approx(math.exp(-logprob / 2), rel=1e-5)
        assert (rows[1]["perplexity"], rows[1]["perplexity_missing"]) == ("", "empty")
        assert rows[0]["perplexity"] == rows[3]["perplexity"]


def test_score_replaces_its_own_table_under_any_column_name_and_no_other(llama, tmp_path):
    out = tmp_path / "out.csv"
    for column in ("first", "second"):
        assert score(tmp_path, "--model", llama, "--out", out, "--column", column).exit_code == 0
    pd.read_csv(out).assign(ann="fluent").to_csv(out, index=False)
    before = out.read_bytes()
    assert "would be replaced" in str(score(tmp_path, "--model", llama, "--out", out).exception)
    assert out.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "in.csv"], "would overwrite"),
        (["--column", "ID"], "already has a column"),
        (["--within-word"], "is for masked models"),
        (["--text", "sentense"], "Did you mean 'Sentence'"),
    ],
)
def test_score_refuses_bad_arguments(llama, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    result = score(tmp_path, "--model", llama, "--out", "out.csv", *arguments)
    assert message in str(result.exception) + result.output
    assert not (tmp_path / "out.csv").exists()


def test_score_keeps_the_empty_row_of_a_single_column(llama, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text('text\nthe cat\n""\na dog\n')
    CliRunner().invoke(app, ["score", "in.csv", "--text", "text", "--model", llama, "--out", "out.csv"])
    assert pd.read_csv("out.csv", keep_default_na=False)["perplexity_missing"].tolist() == ["", "empty", ""]
