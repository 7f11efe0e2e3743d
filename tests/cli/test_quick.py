"""`validlens quick`, by the contract that outside scripts rely on."""

import json

import krippendorff
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import validlens as vl
from report_runs import Page


@pytest.fixture
def sheet():
    random = np.random.default_rng(0)
    truth = random.random(400) < 0.3

    def rater(slips):
        return np.where(truth ^ (random.random(400) < slips), "yes", "no")

    columns = {"judge": rater(0.04), "ann": rater(0.02), "bo": rater(0.02), "cy": rater(0.02)}
    texts = ["word " * length for length in random.integers(1, 30, 400)]
    return pd.DataFrame(
        {"key": [f"{row:03}" for row in range(400)], "text": texts, "team": ["a", "b"] * 200, **columns}
    )


@pytest.fixture
def quick(command, tmp_path):
    def run(frame, *options):
        frame.to_csv(tmp_path / "sheet.csv", index=False)
        result = command(
            "quick", tmp_path / "sheet.csv", "--concept", "rude replies", "--out", tmp_path / "out", *options
        )
        report = tmp_path / "out/report.json"
        return result, json.loads(report.read_text()) if result.status == 0 else None

    return run


def overall(report, statistic):
    (found,) = [each for each in report["findings"] if (each["statistic"], each["group"]) == (statistic, None)]
    return found


def measured(report, kind):
    return [each for each in report["measurements"] if (each["instrument"], each["kind"]) == ("judge", kind)]


HUMANS = ("--judge", "judge", "--humans", "ann,bo,cy")


def test_every_check_that_the_columns_allow(quick, sheet, tmp_path):
    result, report = quick(
        sheet, *HUMANS, "--id", "key", "--text", "text", "--group", "team", "--humans-checked", "a quiz"
    )
    votes = (sheet[["ann", "bo", "cy"]] == "yes").to_numpy()
    flags = (sheet["judge"] == "yes").to_numpy()
    assert report["format"] == 1
    assert overall(report, "kappa")["value"] == pytest.approx(cohen_kappa_score(flags, votes.sum(axis=1) > 1))
    assert overall(report, "alpha")["value"] == pytest.approx(
        krippendorff.alpha(votes.T * 1, level_of_measurement="nominal")
    )
    assert overall(report, "ghost_rate")["value"] == pytest.approx((votes != flags[:, None]).all(axis=1).mean())
    assert {each["group"]: each["value"] for each in measured(report, "raw")} == pytest.approx(
        {None: flags.mean(), "a": flags[::2].mean(), "b": flags[1::2].mean()}
    )
    assert report["lenses"] == {
        **dict.fromkeys(["face", "content", "predictive", "hypothesis"], "not_examined"),
        **dict.fromkeys(["convergent", "discriminant", "reliability"], "supports"),
        "consequential": "inconclusive",
    }
    assert str(tmp_path / "out/report.html") in result.out
    assert "The raters only" in (tmp_path / "out/report.html").read_text()
    assert vl.Run.load(tmp_path / "out").items.ids[7] == "007"


def test_a_draft_concept_is_quoted(quick, sheet, tmp_path):
    quick(sheet[:10], "--judge", "judge", "--concept", "The reply names a city.")
    assert "We counted “The reply names a city” (a draft" in Page((tmp_path / "out/report.html").read_text()).text


def test_the_run_never_replaces_its_own_input(command, sheet, tmp_path):
    sheet.to_parquet(file := tmp_path / "items.parquet")
    before = file.read_bytes()
    result = command("quick", file, "--concept", "rude replies", "--judge", "judge", "--out", tmp_path)
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert "items.parquet would be replaced, and validlens did not write it" in result.err
    assert file.read_bytes() == before


def test_unchecked_humans_cannot_support(quick, sheet):
    assert quick(sheet, *HUMANS)[1]["lenses"]["convergent"] == "inconclusive"


def test_a_judge_alone_gives_a_measurement_and_no_verdict(quick, sheet):
    report = quick(sheet, "--judge", "judge")[1]
    assert set(report["lenses"].values()) == {"not_examined"}
    assert measured(report, "raw")[0]["n"] == 400


def test_blank_humans_are_not_rated_and_a_correction_needs_a_random_sample(quick, sheet):
    sheet.loc[150:, ["ann", "bo", "cy"]] = ""
    report = quick(sheet, *HUMANS)[1]
    assert (overall(report, "kappa")["n"], overall(report, "kappa")["n_missing"]) == (150, 0)
    assert measured(report, "corrected") == []
    assert len(measured(quick(sheet, *HUMANS, "--random-labels")[1], "corrected")) == 1


def test_a_judge_cell_that_is_neither_label_is_missing_and_listed(quick):
    frame = pd.DataFrame({"judge": ["Bad", "fine", "awful", "I cannot [/say]", "", "1"], "other": range(6)})
    result, report = quick(frame, "--judge", "judge", "--positive", "bad,awful", "--negative", "fine,2")
    (raw,) = measured(report, "raw")
    assert (raw["value"], raw["n"], raw["n_missing"]) == (pytest.approx(2 / 3), 3, 3)
    assert "I cannot [/say]" in result.err


def test_an_ordinal_step_that_nobody_chose_is_still_a_step(quick):
    judge, human = [1, 2, 5, 5, 2, 1, 5, 2], [1, 5, 5, 2, 2, 2, 5, 1]
    report = quick(pd.DataFrame({"j": judge, "h": human}), "--judge", "j", "--humans", "h", "--scale", "ordinal")[1]
    expected = cohen_kappa_score(judge, human, weights="quadratic", labels=range(1, 6))
    assert overall(report, "kappa")["value"] == pytest.approx(expected)


def test_a_judges_error_message_is_not_a_category(quick):
    frame = pd.DataFrame({"j": ["cat", "dog", "Timeout", "eel", "dog"], "h": ["cat", "Dog", "eel", "eel", "cat"]})
    kappa = overall(quick(frame, "--judge", "j", "--humans", "h", "--scale", "nominal")[1], "kappa")
    assert (kappa["n"], kappa["n_missing"]) == (4, 1)


@pytest.mark.parametrize("scale", ["interval", "ratio"])
def test_numeric_scales(quick, scale):
    frame = pd.DataFrame({"j": [1, 2, 3, 4.5], "a": [1, 2, 4, 4], "b": [2, 2, 3, 5]})
    report = quick(frame, "--judge", "j", "--humans", "a,b", "--scale", scale)[1]
    assert overall(report, "alpha")["value"] == pytest.approx(
        krippendorff.alpha([frame.a, frame.b], level_of_measurement=scale)
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--judge", "jugde"], "Did you mean 'judge'"),
        (["--judge", "team"], "--positive and --negative"),
        (["--judge", "judge", "--humans", "team"], "sheet.csv, row 2, column 'team': 'a' is not yes or no"),
        (["--judge", "judge", "--humans", "ann,Judge"], "name a column twice"),
        (["--judge", "judge", "--id", "team"], "sheet.csv, row 4, column 'team'"),
        (["--judge", "judge", "--positive", "yes"], "together"),
        (["--judge", "judge", "--positive", "yes", "--negative", "YES"], "in both"),
        (["--judge", "judge", "--humans", "ann", "--scale", "ordinal"], "--options"),
        (["--judge", "judge", "--random-labels"], "--humans"),
        (["--judge-model", "any"], "needs --text"),
        ([], "either --judge"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_an_earlier_run_alone(quick, sheet, tmp_path, options, message):
    quick(sheet[:10], "--judge", "judge")
    before = {file: file.read_bytes() for file in (tmp_path / "out").rglob("*") if file.is_file()}
    result, _ = quick(sheet, *options)
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert message in result.err
    assert {file: file.read_bytes() for file in (tmp_path / "out").rglob("*") if file.is_file()} == before


def test_an_id_column_that_cannot_serve_is_not_passed_over_in_silence(quick):
    result, report = quick(pd.DataFrame({"id": ["a", "b", "b"], "judge": [1, 0, 0]}), "--judge", "judge")
    assert measured(report, "raw")[0]["n"] == 3
    assert "repeats a value" in result.err
