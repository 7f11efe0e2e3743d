"""How long each kind of report is in a real browser, and whether it is accessible and self-contained.

    python -m benchmarks.report_pages runs/* [--out FOLDER] [--no-kinds] [--no-axe]

It renders each saved run that is named, and a small made-up study of each kind that the commands draft. A word is
any run of characters with a letter or a digit in it. It exits with 1 if a report misses a target.
"""

import argparse
import runpy
import shutil
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

from playwright.sync_api import Browser, sync_playwright

import validlens as vl
from benchmarks import report_kinds

# The tests' own ways to open a page offline, to count its words and to run axe-core.
pages = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "tests" / "browser.py")))

FIRST_SCREEN, QUICK, AUDIT = 210, 1000, 2500
"""The most words of a first screen beside its tables and chart (200, give or take), and of a whole report."""


def measure(browser: Browser, folder: Path, page_file: Path, *, axe: bool) -> bool:
    """Print a line on one saved run's report, and return whether it meets every target."""
    vl.render(vl.Run.load(folder), page_file)
    with pages.visit(browser, page_file, scripts=False) as page:  # It fails on any request.
        first, whole = pages.words_in_report(page)
        page.set_viewport_size(pages.PHONE)
        screens = page.evaluate("document.documentElement.scrollHeight") / pages.PHONE["height"]
        faults = ["scrolls sideways"] if pages.scrolls_sideways(page) else []
        printed = page.pdf(path=page_file.with_suffix(".printed.pdf"), prefer_css_page_size=True)
    if axe:
        with pages.visit(browser, page_file) as page:
            faults += pages.serious_findings(page)
    if first > FIRST_SCREEN or whole > (QUICK if folder.name.startswith("quick") else AUDIT):
        faults.append("too long")
    sheets = printed.count(b"/Type /Page\n")
    print(f"{folder.name:36}{first:13}{whole:11,}{screens:15.0f}{sheets:15}  {'; '.join(faults) or 'none'}", flush=True)
    return not faults


def main() -> None:
    """Measure every report."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", type=Path, help="saved runs")
    parser.add_argument("--out", type=Path, help="keep the pages and the made-up runs here, and use those again")
    parser.add_argument("--no-kinds", action="store_true", help="leave out the made-up studies")
    parser.add_argument("--no-axe", action="store_true", help="leave out axe-core, which takes most of the time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        out = options.out or Path(scratch)
        runs = options.runs + ([] if options.no_kinds else report_kinds.make(out / "kinds"))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        print(f"{'Report':36} First screen  All words  Phone screens  Printed pages  Faults")
        met = [measure(browser, run, out / "html" / f"{run.name}.html", axe=not options.no_axe) for run in runs]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
