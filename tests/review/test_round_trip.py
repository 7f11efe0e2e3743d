"""The whole loop, as a reviewer goes through it: in Chromium by keyboard, and in a spreadsheet saved by LibreOffice."""

import json
import re
import shutil
import subprocess

import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import validlens as vl
from browser import NARROW, PHONE, scrolls_sideways, serious_findings, visit
from builders import concept, plan, study
from review.forms import HOSTILE, SIGNED, SPOT_ON, TRUTHFUL, answers, columns, fill

COMMENT = " ".join(HOSTILE)


@pytest.fixture
def quick(command, tmp_path):
    """Runs `validlens quick` on replies that hold markup, and returns the report's JSON."""
    frame = pd.DataFrame(columns())
    frame["text"] = [f"{HOSTILE[row % 4]} {text}" for row, text in enumerate(frame["text"])]
    frame.to_json(tmp_path / "replies.jsonl", orient="records", lines=True)

    def run():
        options = ["--concept", "rude replies", "--judge", "judge", "--id", "id", "--text", "text"]
        assert command("quick", tmp_path / "replies.jsonl", *options, "--out", tmp_path / "run").status == 0
        return json.loads((tmp_path / "run/report.json").read_text())

    run()
    assert command("review", "export", tmp_path / "run", "--out", tmp_path / "forms", "--ratings", "12").status == 0
    return run


def tab_to(page, selector):
    target = page.locator(selector).first.element_handle()
    for _ in range(150):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"The Tab key never reached {selector}")


def download(page, to):
    tab_to(page, "#download")
    with page.expect_download() as started:
        page.keyboard.press("Enter")
    started.value.save_as(to)
    assert "Nothing was sent" in page.get_by_role("status").inner_text()
    return to


def expected_kappa(judge, given):
    """The rated replies stand for the 30 that the judge flags and the 60 that it does not."""
    weights = [(30 if flag else 60) / judge.count(flag) for flag in judge]
    return cohen_kappa_score(judge, given, sample_weight=weights)


def kappa_in(report):
    (found,) = [each for each in report["findings"] if (each["statistic"], each["group"]) == ("kappa", None)]
    return found


def test_pages_answered_by_keyboard_reach_the_report_and_it_can_be_signed(chromium, quick, command, tmp_path):
    run, forms = tmp_path / "run", tmp_path / "forms"
    with visit(chromium, forms / "concept.html") as page:
        assert page.get_by_label("Too broad").count() == 1
        page.keyboard.press("Tab")
        page.keyboard.press("ArrowRight")
        tab_to(page, "textarea")
        page.keyboard.insert_text(COMMENT)
        page.reload()
        assert page.get_by_label("Too broad").first.is_checked()
        assert page.locator("textarea").first.input_value() == COMMENT
        tab_to(page, "[name*=by]")
        page.keyboard.type("Robin")
        tab_to(page, "[name*=may_quote]")
        page.keyboard.press("Space")
        objection = download(page, tmp_path / "objection.json")

    with visit(chromium, forms / "rate.html") as page:
        page.keyboard.type("Robin\n")
        judge, given = [], []
        for place in range(8):
            judge.append("is rude." in page.inner_text("#passages"))
            given.append(judge[-1] if place else not judge[-1])
            if place == 7:
                page.keyboard.press("m")
            page.keyboard.press("y" if given[-1] else "n")
        page.keyboard.press("s")
        context, address = page.context, page.url
        page.close()
        page = context.new_page()
        page.goto(address)
        page.keyboard.press("Enter")
        assert page.locator("#progress").inner_text() == "9 of 12 done"
        page.get_by_text("Save or finish").press("Enter")
        ratings = download(page, tmp_path / "ratings.json")

    assert command("review", "import", run, objection, ratings).status == 0
    imported = vl.Run.load(run).fingerprint
    kappa = kappa_in(quick())
    assert vl.Run.load(run).fingerprint == imported
    assert (kappa["value"], kappa["n"], kappa["n_missing"]) == (pytest.approx(expected_kappa(judge, given)), 8, 1)
    sets = vl.Run.load(run).to_frame("observations").query("form == 'set'").groupby("item", sort=False).size()
    assert sets.tolist() == [1] * 7 + [2]

    assert command("review", "export", run, "--out", forms).status == 0
    with visit(chromium, forms / "sign-off.html") as page:
        assert imported[:12] in page.inner_text("main")
        page.get_by_label("Good enough for the uses listed", exact=True).check()
        page.get_by_label("Your name").fill(f"Sasha {HOSTILE[0]}")
        page.get_by_label("The last day").fill("2999-12-31")
        page.get_by_text("Download my answers").click()
        assert page.get_by_label("What may it be used for?").evaluate("field => field === document.activeElement")
        page.keyboard.type("Triage")
        signature = download(page, tmp_path / "signature.json")
    assert command("review", "import", run, signature).status == 0
    assert [each["status"] for each in quick()["signatures"]] == ["valid"]
    assert command("verify", run).status == 0

    with visit(chromium, run / "report.html", viewport=PHONE) as page:
        first_screen = page.inner_text("#answer")
        assert re.search("open objections?[.].*Clause 1 .*is too broad", first_screen, re.DOTALL)
        assert HOSTILE[0] in first_screen
        assert COMMENT in page.text_content("body")
        assert imported[:12] in page.text_content("body")
        assert serious_findings(page) == []
        assert not scrolls_sideways(page)


def test_spreadsheets_saved_by_libreoffice_reach_the_report(quick, command, tmp_path):
    if (office := shutil.which("soffice")) is None:
        pytest.skip("install LibreOffice")
    typed, back = tmp_path / "typed", tmp_path / "back"
    typed.mkdir()
    first = openpyxl.load_workbook(tmp_path / "forms/rate.xlsx").worksheets[0]
    shown = [cell.value for cell in first["A"] if re.search(r"Reply \d+ is", cell.value or "")]
    judge = ["is rude." in text for text in shown]
    objection = [
        ("Clause 1.", "make of it", "too narrow "),
        ("Clause 1.", "Why?", "=1+1"),
        ("Clause 1.", "An ex", COMMENT),
    ]
    filled = {
        "concept": answers(*objection, name="=2+2", quote=True),
        "rate": answers((shown[0], "Does the text", "No" if judge[0] else "Yes"), *TRUTHFUL),
        "spot-check": answers(*SPOT_ON),
        "sign-off": answers(*SIGNED),
    }
    files = [fill(tmp_path / f"forms/{name}.xlsx", answer, typed / f"{name}.xlsx") for name, answer in filled.items()]
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = [office, profile, "--headless", "--convert-to", "xlsx", "--outdir", back, *files]
    subprocess.run(convert, check=True, capture_output=True, timeout=300)

    sheet = openpyxl.load_workbook(back / "rate.xlsx").worksheets[0]
    assert [cell.value for cell in sheet["A"] if cell.value in shown and cell.data_type == "s"] == shown
    assert any(text.startswith("=1+1") for text in shown)
    assert command("review", "import", tmp_path / "run", back).status == 0
    report = quick()
    assert kappa_in(report)["value"] == pytest.approx(expected_kappa(judge, [not judge[0], *judge[1:]]))
    run = vl.Run.load(tmp_path / "run")
    assert [(each.by, each.words) for each in run.objections] == [("=2+2", f"=1+1\nFor example: “{COMMENT}”")]
    first_screen = (tmp_path / "run/report.html").read_text().partition('id="answer"')[2].partition("</section>")[0]
    assert re.search("open objections?[.].*Clause 1 .*is too narrow", first_screen, re.DOTALL)
    assert [each["verdict"] for each in report["findings"] if "spot" in each["statistic"]] == ["supports"] * 2
    # It was signed before the reviews that came with it.
    assert [(each.status, each.sign_off.permitted_uses) for each in run.signatures] == [
        ("void", ("Choosing what to read first", "Tracking trends"))
    ]


@pytest.fixture(scope="module")
def hostile_forms(tmp_path_factory):
    """Forms of a study with markup in every name, an unbroken text, and one indicator of each kind."""
    names = [HOSTILE[3], "b_x000A_", "c"]
    scales = [vl.Binary(), vl.Ordinal(options=["=1+1", "a, b", HOSTILE[0]]), vl.Interval(low=0, high=5)]
    background = vl.BackgroundConcept(name=HOSTILE[0], meanings={"plain": vl.Meaning(text=HOSTILE[1])})
    indicators = {name: vl.Indicator(reflects=name, scale=scale) for name, scale in zip(names, scales, strict=True)}
    declared = plan(names, concept=concept(names, background=background, definition=COMMENT), indicators=indicators)
    table = {
        "id": [f'{HOSTILE[0]}"\n{row}_x000A_' for row in range(3)],
        "text": [COMMENT + "w" * 300] * 3,
        "judge": [1] * 3,
    }
    run = study(table, operationalization=declared, title=COMMENT).interrogate()
    folder = tmp_path_factory.mktemp("hostile")
    run.save(folder / "run")
    vl.export_review(run, folder)
    return folder


@pytest.mark.parametrize("name", ["concept", "spot-check", "sign-off"])
def test_a_page_asks_for_nothing_keeps_markup_as_text_and_is_accessible_on_a_phone(chromium, hostile_forms, name):
    with visit(chromium, hostile_forms / f"{name}.html", viewport=NARROW) as page:
        page.locator("[type=radio]").nth(1).check()
        page.evaluate("document.querySelectorAll('details').forEach(each => { each.open = true })")
        assert COMMENT in page.inner_text("main")
        assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)
        assert serious_findings(page) == []
        assert not scrolls_sideways(page)


def test_a_page_and_its_spreadsheet_give_the_same_ratings_on_every_scale(chromium, hostile_forms, tmp_path):
    with visit(chromium, hostile_forms / "rate.html") as page:
        page.keyboard.type("Sasha\n")
        page.get_by_text("Save or finish").click()
        page.get_by_text("Download my answers").click()
        assert "nothing to download" in page.get_by_role("status").inner_text()
        page.get_by_text("Back to the texts").click()
        page.keyboard.type("ym12\n2.345678\n")
        page.get_by_text("Save or finish").click()
        from_page = download(page, tmp_path / "page.json")
    rules = [("Text 1 ", "(Yes / No)", "yes"), ("Text 1 ", "How far", "=1+1"), ("Text 1 ", "also accept", "a, b")]
    from_sheet = fill(
        hostile_forms / "rate.xlsx", answers(*rules, ("Text 1 ", "How much", 2.345678)), tmp_path / "s.xlsx"
    )

    vl.import_reviews(tmp_path / "kept", [from_page, from_sheet])
    run = vl.with_reviews(vl.Run.load(hostile_forms / "run"), tmp_path / "kept")
    said = [[(each.answer, each.also_reasonable) for each in review.ratings] for review in run.reviews]
    assert said == [[("yes", ()), ("=1+1", ("a, b",)), ("2.345678", ())]] * 2
    assert len(run.to_frame("observations").query("instrument == 'reviewers' and form != 'set'")) == 6


def test_a_page_without_scripts_points_to_the_spreadsheet(chromium, hostile_forms):
    with visit(chromium, hostile_forms / "concept.html", scripts=False) as page:
        assert "concept.xlsx" in page.inner_text("main")


def test_finish_leads_through_the_harms_and_the_name(chromium, hostile_forms):
    with visit(chromium, hostile_forms / "concept.html") as page:
        page.get_by_role("link", name="Finish").click()
        assert page.inner_text(":target") == "Who could be harmed?"
        assert page.locator("[data-unless]:visible").count() == 2
        page.get_by_label("Your name").fill("Robin")
        assert page.locator("[data-unless]:visible").inner_text().startswith("You have named no harm")


def test_a_second_reviewer_at_one_computer_starts_afresh(chromium, hostile_forms, tmp_path):
    with visit(chromium, hostile_forms / "concept.html") as first:
        first.get_by_label("Too broad").first.check()
        first.get_by_label("Your name").fill("Robin")
        second = first.context.new_page()
        second.goto(first.url)
        assert second.locator(":checked").count() == 0
        second.get_by_text("I am someone else").click()
        second.get_by_label("Unclear").first.check()
        files = [download(page, tmp_path / f"{place}.json") for place, page in enumerate([first, second])]
        second.get_by_text("Is this a shared computer?").click()
        second.get_by_text("Erase my answers").click()
        second.get_by_role("button", name="Erase them").click()
        first.reload()
        assert (first.locator(":checked").count(), second.locator(":checked").count()) == (1, 0)
    vl.import_reviews(tmp_path / "kept", files)
    run = vl.with_reviews(vl.Run.load(hostile_forms / "run"), tmp_path / "kept")
    assert {each.by: each.comments[0].stance for each in run.reviews} == {"Robin": "too_broad", None: "unclear"}


def test_the_sign_off_form_shows_the_reports_first_screen_with_its_warnings(chromium, tmp_path):
    table = columns() | {"a": columns()["judge"], "b": columns()["judge"]}
    checks = [vl.validity.convergent.Agreement(reference="panel"), vl.validity.reliability.Raters(reference="panel")]
    declared = study(table, humans=["a", "b"], panel={"kind": "model"}, checks=checks)
    run = declared.replace(context=declared.context.replace(stakes="low")).interrogate()
    form = vl.export_review(run, tmp_path).pages["sign-off"]
    with visit(chromium, vl.render(run, tmp_path / "report.html")) as page:
        page.evaluate("document.querySelectorAll('#answer > h2, .number').forEach(each => each.remove())")
        reported = page.inner_text("#answer")
    with visit(chromium, form) as page:
        assert page.inner_text("#answer").split() == reported.split()
        page.get_by_label("Today's date").fill("2020-01-01")
        assert page.get_by_label("Today's date").evaluate("field => field.validity.rangeUnderflow")
    workbook = " ".join(cell.value or "" for cell in openpyxl.load_workbook(form.with_suffix(".xlsx")).active["A"])
    for words in ("the raters only", "model-labelled", "33"):  # 30 of the 90 replies are rude.
        assert words in reported.lower()
        assert words in workbook.lower()
