"""Real Chromium and axe-core, for tests of any page.

Import the `chromium` fixture into a conftest.py, and open pages with `visit`.
"""

import os
import shutil
import subprocess
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 667}
NARROW = {"width": 320, "height": 568}
AXE = "axe-core@4"


@pytest.fixture(scope="module")
def chromium():
    """The system's Chromium, or else the one that Playwright installed."""
    from playwright.sync_api import Error, sync_playwright

    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=path)
        except Error as error:
            pytest.skip(f"install Chromium, or run `playwright install chromium` ({error.message.splitlines()[0]})")
        yield browser
        browser.close()


@contextmanager
def visit(browser, file, *, viewport=DESKTOP, scripts=True):
    """Open a file offline. Fails if the page asks for anything else, shows a dialog or logs an error."""
    address, faults = Path(file).resolve().as_uri(), []

    def requested(request):
        if request.url.partition("#")[0] != address and not request.url.startswith(("data:", "blob:")):
            faults.append(f"requested {request.url}")

    with browser.new_context(viewport=viewport, java_script_enabled=scripts, offline=True) as context:
        context.on("request", requested)
        page = context.new_page()
        page.on("dialog", lambda dialog: (faults.append(f"dialog {dialog.message}"), dialog.dismiss()))
        page.on("pageerror", lambda error: faults.append(f"error {error}"))
        # A request that a content security policy stops is never made, and shows only here.
        page.on("console", lambda message: message.type == "error" and faults.append(f"logged {message.text}"))
        page.goto(address)
        yield page
    assert faults == []


def serious_findings(page):
    """Return axe-core's serious and critical findings, each as its rule and the first element at fault."""
    page.evaluate(_axe_source())
    found = page.evaluate("axe.run(document, {resultTypes: ['violations'], preload: false}).then(r => r.violations)")
    return [f"{each['id']}: {each['nodes'][0]['html']}" for each in found if each["impact"] in ("serious", "critical")]


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")


def words_in_report(page):
    """Return the words of a report's first screen beside its tables and charts, and all those that are not folded."""

    def words(selector):
        texts = page.locator(selector).all_inner_texts()
        return sum(any(map(str.isalnum, word)) for text in texts for word in text.split())

    return words("header, #answer > .paragraph") - words("#answer > .paragraph .number"), words("body")


@cache
def _axe_source():
    """Read axe-core from the user's cache, where npm puts it on first use."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "validlens-tests"
    script = folder / "node_modules" / "axe-core" / "axe.min.js"
    if not script.is_file() and (npm := shutil.which("npm")):
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run([npm, "install", "--ignore-scripts", "--prefix", folder, AXE], capture_output=True, timeout=180)
    if not script.is_file():
        pytest.skip(f"install axe-core: npm install --prefix {folder} {AXE}")
    return script.read_text(encoding="utf-8")
