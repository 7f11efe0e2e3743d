"""The HTML report in real Chromium. `visit` fails on any request, dialog or error."""

import pytest

import validlens as vl
from browser import PHONE, scrolls_sideways, serious_findings, visit
from report_runs import HOSTILE, pdf_pages

UNFOLD = "document.querySelectorAll('details').forEach(each => each.open = true)"


@pytest.fixture(scope="module")
def report(hostile_run, tmp_path_factory):
    return vl.render(hostile_run, tmp_path_factory.mktemp("report") / "report.html")


def test_it_fits_a_phone_and_has_no_serious_accessibility_fault(chromium, report):
    with visit(chromium, report) as page:
        assert not scrolls_sideways(page)
        page.set_viewport_size(PHONE)
        page.evaluate(UNFOLD)
        assert not scrolls_sideways(page)
        assert serious_findings(page) == []
        targets = "[...document.links].filter(link => !document.getElementById(link.hash.slice(1))).map(String)"
        assert page.evaluate(targets) == []


def test_it_reads_by_keyboard_with_scripts_off(chromium, report):
    with visit(chromium, report, scripts=False) as page:
        assert page.locator("h1").inner_text() == f"How often were the chatbots rude? {HOSTILE}"
        page.locator("#convergent-1 summary").first.press("Enter")
        fold = page.locator("#convergent-1 details.sensitive").first
        assert "Content warning" in fold.inner_text()
        assert not fold.locator("blockquote").first.is_visible()
        fold.locator("summary").press("Enter")
        assert HOSTILE in fold.locator("blockquote").nth(1).inner_text()


def test_a_phone_reaches_any_part_from_anywhere_with_scripts_off(chromium, report):
    with visit(chromium, report, viewport=PHONE, scripts=False) as page:
        bar = page.locator("nav").bounding_box()
        assert bar["y"] + bar["height"] == pytest.approx(PHONE["height"], abs=1)
        page.locator("nav a", has_text="Results").click()
        assert 0 <= page.locator("#results > h2").bounding_box()["y"] < 100
        assert page.locator("nav").bounding_box() == bar


def test_a_browser_prints_the_paragraph_numbers_and_the_status_on_every_page(chromium, report, tmp_path):
    with visit(chromium, report, scripts=False) as page:
        page.emulate_media(media="print")
        assert page.locator("#answer .paragraph .number").last.bounding_box()["x"] >= 0
        page.pdf(path=tmp_path / "printed.pdf", prefer_css_page_size=True)
    pages = pdf_pages(tmp_path / "printed.pdf")
    assert "1.1 Do not rely" in pages[0]
    assert all("Signed against the evidence, until 1 January 2999 Page" in each for each in pages)
