"""Pairs from a file to a report, and through a round of labels."""

import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import validlens as vl
from browser import chromium, visit  # noqa: F401
from builders import finding
from planted.pairs import pairs, study
from validlens.errors import InputError

QUICK = ("quick", "pairs.csv", "--concept", "the more helpful reply", "--out", "run", "--prompt", "ask")
JUDGE = ("--pair", "left,right", "--judge", "judge", "--judge-swapped", "swapped")
SYSTEMS = ("--pair-systems", "by_left,by_right")
VOUCHED = ("--qualified", "they follow a planted truth", "--by", "the test")


@pytest.fixture
def quick(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(frame, *options):
        frame.to_csv("pairs.csv", index=False)
        return command(*QUICK, *options)

    return run


def test_a_judge_that_always_picks_the_first_reply_is_caught(quick):
    result = quick(pairs(120, bias="first"), *JUDGE, "--humans", "ann", "--humans-checked", "planted")
    assert result.status == 0, result.err
    report = json.loads(Path("run/report.json").read_text())
    (found,) = [each for each in report["findings"] if each["statistic"] == "position_consistency"]
    assert (found["value"], found["verdict"], report["conclusion"]) == (0, "against", "unfit")


def test_every_spelling_of_the_answers_gives_the_same_run(quick):
    frame, figures = pairs(80, bias="cow"), []
    for a, b in [("A", "B"), ("1", "2"), ("model_a", "model_b")]:
        options = ("--humans", "ann", "--judge-systems", "cow", "--claim", "ant over doe")
        result = quick(frame.replace({"A": a, "B": b}), *JUDGE, *SYSTEMS, *options)
        assert result.status == 0, result.err
        run = vl.Run.load("run")
        figures.append([each.value for each in (*run.measurements, *run.claims, finding(run, "self_preference_gap"))])
    assert figures[0] == figures[1] == figures[2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--pair", "left", "--judge", "judge"), "two different columns"),
        (("--judge", "judge", "--text", "left", "--judge-swapped", "swapped"), "go with --pair"),
        ((*JUDGE, "--humans", "coded"), "holds the answer 0"),
        ((*JUDGE, *SYSTEMS, "--judge-systems", "cat"), "wrote no reply"),
        ((*JUDGE, "--pair-systems", "by_left,blank"), "which system wrote"),
    ],
)
def test_what_would_be_misread_is_refused(quick, options, message):
    result = quick(pairs(10).assign(coded=[0, 1] * 5, blank=["ant", None] * 5), *options)
    assert result.status != 0
    assert message in " ".join(result.err.split())


def in_csv(_):
    sheet = pd.read_csv("round/rater.csv", dtype=str)
    assert list(sheet) == ["id", "prompt", "text_a", "text_b", "answer"]
    sheet["answer"] = ["1" if text.startswith("good") else "2" for text in sheet["text_a"]]
    sheet.to_csv("round/rater.csv", index=False)


def in_workbook(_):
    book = openpyxl.load_workbook("round/rater.xlsx")
    sheet = book.active
    replies = []
    for row in sheet.iter_rows():
        texts = [str(cell.value) for cell in row if cell.value]
        replies += [word for text in texts for word in ("good", "poor") if f"{word} " in text]
        if any(text.endswith('"answer"]') for text in texts):
            sheet.cell(row[0].row, 2, "A" if replies[-2] == "good" else "B")
    book.save("round/rater.xlsx")


def on_page(request):
    with visit(request.getfixturevalue("chromium"), "round/rater.html") as page:
        page.click("#people button")
        left, right = (each.bounding_box() for each in page.locator(".paired").all())
        assert (left["y"] == right["y"], left["x"] + left["width"] <= right["x"]) == (True, True)
        while page.is_visible("#work"):
            place = page.text_content("#place")
            page.keyboard.press("1" if "good" in page.locator(".paired").first.text_content() else "2")
            page.locator("#finish:visible").or_(page.locator("#place:visible", has_not_text=place)).wait_for()
        with page.expect_download() as download:
            page.click("#download")
        download.value.save_as("round/answers.json")


@pytest.mark.parametrize("fill", [in_csv, in_workbook, on_page])
def test_raters_see_either_order_and_their_answers_are_mapped_back(quick, command, request, fill):
    frame = pairs(200)
    assert quick(frame, *JUDGE, *SYSTEMS, "--claim", "ant over doe").status == 0
    result = command("label", "run", "--out", "round", "--budget", "30")
    assert result.status == 0, result.err
    frame, shown = frame.set_index("id"), pd.read_csv("round/rater.csv").set_index("id")
    assert 5 < (shown["text_a"] == frame["right"][shown.index]).sum() < 25
    assert "doe" not in Path("round/rater.csv").read_text()
    fill(request)
    result = command("review", "import", "run", "round", *VOUCHED)
    assert result.status == 0, result.err
    run = vl.Run.load("run")
    answers = {each.item: each.answer for review in run.reviews for each in review.ratings}
    assert answers == frame["ann"][shown.index].to_dict()
    assert (run.claims[0].kind, finding(run, "length_gap").reference) == ("corrected", "reviewers")


def test_a_raters_sheet_cannot_be_read_as_if_it_were_in_the_items_order(quick, command):
    frame = pairs(200)
    quick(frame, *JUDGE)
    command("label", "run", "--out", "round", "--budget", "30")
    in_csv(None)
    sheet = vl.Ratings(name="people", path="round/rater.csv", raters="answer")
    for table in (frame, frame.assign(text_a=frame["left"])):
        with pytest.raises(InputError, match="maps the answers back"):
            study(table, references=[sheet]).interrogate()
    assert study(frame.assign(text_a=frame["right"])).interrogate().ranks


def test_claims_read_as_win_rates_and_a_lead_is_lost_by_half_its_size(quick):
    claims = ("--claim", "ant over 0.5", "--claim", "ant over doe")
    result = quick(pairs(200), *JUDGE, *SYSTEMS, "--humans", "ann", "--humans-checked", "planted", *claims)
    assert "The win rate for “ant” is over 50 in 100" in " ".join(result.out.split())
    assert "criterion" not in vl.render(vl.Run.load("run"), "r.md").read_text(encoding="utf-8")
    rate, lead = vl.Run.load("run").claims
    assert (rate.unit, rate.tipping_point) == ("share", pytest.approx(rate.low - 0.5))
    assert (lead.unit, lead.tipping_point) == ("gap", pytest.approx((lead.low + 1) / 2 - 0.5))
