"""The HTML report in real Chromium. `visit` fails on any request, dialog or error."""

import pytest

import validlens as vl
from browser import PHONE, scrolls_sideways, serious_findings, visit
from report_runs import HOSTILE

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
        fold = page.locator("#convergent-1 > details.sensitive").first
        assert "Content warning" in fold.inner_text()
        assert not fold.locator("blockquote").first.is_visible()
        fold.locator("summary").press("Enter")
        assert HOSTILE in fold.locator("blockquote").nth(1).inner_text()
