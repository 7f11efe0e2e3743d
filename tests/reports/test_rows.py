"""Each figure's working, the table of items, and the files that hold what the page leaves out."""

import csv
import io
import re

import numpy as np
import pandas as pd
import pytest

import validlens as vl
from browser import PHONE, scrolls_sideways, serious_findings, visit
from builders import study
from report_runs import HOSTILE, Page
from validlens import validity as v
from validlens.reports.rendering import texts


def table(files, name):
    return pd.read_csv(io.StringIO(files[name]), keep_default_na=False)


def redone(working):
    """Each figure from the file alone, as an auditor with a calculator would find it."""
    sums = working["arithmetic"].str.translate(str.maketrans("÷×−", "/*-")).map(pd.eval)
    return (sums * working["items"]).groupby(working["group"]).sum() / working.groupby("group")["items"].sum()


def test_a_corrected_rate_shows_its_strata():
    # The judge flags 20 of 100. People confirm 8 of 10 flags, and find 1 more among 20 of the rest.
    person = ["yes"] * 8 + ["no"] * 2 + [None] * 10 + ["yes"] + ["no"] * 19 + [None] * 60
    columns = {"judge": ["yes"] * 20 + ["no"] * 80, "person": person}
    files = texts(study(columns, humans=["person"], panel={"sample": vl.Sample()}).interrogate())
    page = Page(files["report.html"]).text
    assert "100 0 20 ÷ 100 = 0.2" in page
    assert "no 80 20 0.05 (1 ÷ 20) 4 yes 20 10 0.8 (8 ÷ 10) 16 Corrected 100 30 0.2 (20 ÷ 100) 20" in page
    assert table(files, "working.csv")[["items", "labelled", "rate"]].to_numpy().tolist() == [
        [80, 20, 0.05],
        [20, 10, 0.8],
    ]


@pytest.mark.parametrize("scale", [vl.Binary(), vl.Interval(low=-9, high=9)], ids=["rate", "score"])
def test_the_working_adds_up_with_unequal_chances_and_scores(scale):
    rng, n = np.random.default_rng(0), 600
    truth, team = rng.normal(size=n), np.where(np.arange(n) % 3, "a", "b")
    judge, person = (
        each > 0.5 if scale.level == "binary" else each.round(2) for each in (truth + rng.normal(size=n) / 2, truth)
    )
    chance = np.where(team == "a", 0.2, 0.5)
    drawn = np.flatnonzero(rng.random(n) < chance)
    sample = vl.Sample(probabilities={f"i{row}": chance[row] for row in drawn})
    columns = {"judge": judge * 1, "person": pd.Series(person[drawn] * 1, drawn).reindex(range(n)), "team": team}
    run = study(
        columns, humans=["person"], scale=scale, panel={"sample": sample}, items={"group": "team"}
    ).interrogate()
    figures = {each.group or "": each.value for each in run.measurements if each.kind == "corrected"}
    assert redone(table(texts(run), "working.csv")).to_dict() == pytest.approx(figures, abs=1e-5)


def test_disagreements_hold_whole_texts_that_a_spreadsheet_neither_runs_nor_spills():
    long = "a" * 16_000 + "=1+1 " * 8_000 + "end"
    columns = {
        "judge": ["yes", "no", "no"],
        "ann": ["no", "yes", "no"],
        "bo": ["no"] * 3,
        "text": [long, "=SUM(A1)", "x"],
    }
    files = texts(study(columns | {"asked": "Why?"}, humans=["ann", "bo"], items={"prompt": "asked"}).interrogate())
    first, second = csv.DictReader(io.StringIO(files["disagreements.csv"]))
    assert (first["judge"], first["panel"], first["prompt"]) == ("yes", "no", "Why?")
    assert (second["panel"], second["panel: each answer"]) == ("split", "ann: yes\nbo: no")
    assert "".join(cell.removeprefix("'") for name, cell in first.items() if name.startswith("text")) == long
    assert all(len(cell) < 32_767 / 2 and not cell.startswith("=") for row in (first, second) for cell in row.values())


def test_what_a_full_page_leaves_out_is_in_the_files(tmp_path):
    n = 2_000
    judge = ["unreadable"] * 3 + ["yes"] * (n - 3)
    frame = pd.DataFrame({"id": [f"i{row}" for row in range(n)], "judge": judge})
    instrument = vl.Ratings(name="judge", frame=frame, raters="judge", kind="model", off_scale="missing")
    columns = {"judge": judge, "person": ["yes", "no"] * (n // 2), "text": ["word " * 400] * n}
    checks = [v.convergent.Agreement(reference="panel", sensitivity=None, precision=None)]
    run = study(columns, humans=["person"], checks=checks, instrument=instrument).interrogate()
    files = texts(run)
    page = Page(files["report.html"]).text
    assert "500 of the 2,000 replies" in page
    assert re.search(r"Disagreements \(\d+ of 999\)Missing answers \(3\)", page)
    assert len(files["report.html"]) < 800_000
    differing = [f"i{row}" for row in range(3, n, 2)]
    listed = table(files, "disagreements.csv")
    assert (listed["id"].tolist(), set(listed["text"].str.len())) == (differing, {2_000})
    number = int(re.search(r"finding_items.csv has the whole list, as finding (\d+)", page)[1])
    cases = table(files, "finding_items.csv")
    assert sorted(cases["id"][cases["finding"] == number]) == sorted(differing)
    assert vl.render(run, tmp_path / "working.csv").read_text("utf-8") == files["working.csv"]
    with pytest.raises(vl.InputError, match=r"disagreements\.csv, finding_items\.csv or working\.csv"):
        vl.render(run, tmp_path / "rows.csv")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    columns = {
        "id": ["a", "b", "c", "d", "e", "f"],
        "judge": ["yes", "no", "no", "yes", None, "no"],
        "why": ["It sneers.", "", "", "", "", ""],
        "ann": ["no", "yes", "no", "yes", "no", "no"],
        "bo": ["no", "yes", "no", "yes", "no", "no"],
        "bot": ["old", "new"] * 3,
        "text": [HOSTILE, "Go away.", "Hello.", "Go home.", "Hi.", "Bye."],
    }
    frame = pd.DataFrame(columns).rename(columns={"judge": "value"}).assign(rater="judge")
    judge = vl.Ratings(name="judge", frame=frame, note="why", kind="model", blank="missing")
    checks = [v.convergent.Agreement(reference="panel", precision=None)]
    run = study(columns, humans=["ann", "bo"], instrument=judge, items={"system": "bot"}, checks=checks).interrogate()
    return vl.render(run, tmp_path_factory.mktemp("rows") / "report.html")


def shown(page):
    return [each.split()[0] for each in page.locator(".items tbody:visible th").all_inner_texts()]


def test_the_table_is_filtered_searched_and_linked_to(chromium, report):
    with visit(chromium, report, viewport=PHONE) as page:
        assert shown(page) == []
        page.evaluate("document.querySelector('a[href=\"#rows-1\"]').click()")
        assert shown(page) == ["a", "b"]
        page.get_by_label("Bot").select_option(label="new")
        assert (shown(page), page.get_by_role("status").inner_text()) == (["b"], "Showing 1 of the 6 on this page.")
        page.get_by_label("Bot").select_option(label="All")
        page.get_by_label("Show").select_option(label="Missing answers (1)")
        assert shown(page) == ["e"]
        page.get_by_label("Show").select_option(label="All")
        for words, found in (("GO", ["b", "d"]), ("sneers", ["a"])):
            page.get_by_label("Search").fill(words)
            assert shown(page) == found
        assert "no from ann, bo" in page.inner_text(".items table")
        assert HOSTILE not in page.inner_text(".items table")
        page.get_by_label("Open the texts").check()
        assert HOSTILE in page.inner_text(".items table")
        assert (serious_findings(page), scrolls_sideways(page)) == ([], False)
        page.emulate_media(media="print")
        assert (shown(page), page.locator(".on-paper").is_visible()) == ([], True)


def test_the_table_reads_with_scripts_off(chromium, report):
    with visit(chromium, report, scripts=False) as page:
        page.locator(".items > summary").press("Enter")
        assert (shown(page), page.locator(".filters").is_visible()) == (list("abcdef"), False)
        page.locator(".items tbody summary").first.press("Enter")
        assert "It sneers." in page.inner_text(".items table")
