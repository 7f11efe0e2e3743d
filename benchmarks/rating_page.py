"""Times the rating page in Chromium with 2,000 long items: opening it, each answer, and the list."""

import shutil
import tempfile
from pathlib import Path

import pandas as pd
from playwright.sync_api import sync_playwright

import validlens as vl
from validlens.drafting.from_table import draft_study
from validlens.drafting.spreadsheet import Spreadsheet

ITEMS = 2000
TEXT = ("I am sorry to hear that your parcel has not come, and I have looked into what happened. " * 7 + "\n\n") * 8
# Keys are sent from within the page, so that the driver's round trips are not counted. Each forces a layout.
PRESS = """([key, count]) => {
  for (let pressed = 0; pressed < count; pressed++) {
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    document.body.offsetHeight;
  }
}"""


def main() -> None:
    """Print the CPU time of the page's own thread for each step."""
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        table = Path(name) / "replies.csv"
        rows = range(ITEMS)
        frame = pd.DataFrame({"text": [f"{row}. {TEXT}" for row in rows], "judge": [row % 5 + 1 for row in rows]})
        frame.to_csv(table, index=False)
        sheet = Spreadsheet(path=table, concept="rudeness", judge="judge", text="text", level="ordinal")
        file = vl.export_review(draft_study(sheet).interrogate(), name, ratings=ITEMS, spot_checks=0).pages["rate"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def spent() -> float:
            metrics = session.send("Performance.getMetrics")["metrics"]
            return 1000 * float(next(each["value"] for each in metrics if each["name"] == "TaskDuration"))

        def press(key: str, count: int) -> float:
            before = spent()
            page.evaluate(PRESS, [key, count])
            return (spent() - before) / count

        page.goto(file.as_uri(), timeout=0)
        size = file.stat().st_size / 1e6
        print(f"{ITEMS:,} items of {len(TEXT):,} characters, {size:.1f} MB: opens in {spent():.0f} ms", flush=True)
        page.get_by_label("Your name").fill("Ana")
        page.keyboard.press("Enter")
        first, _, last = press("3", 50), press("3", ITEMS - 101), press("3", 50)
        print(f"An answer: {first:.1f} ms at the start, {last:.1f} ms at the end. The list: {press('l', 1):.0f} ms")


if __name__ == "__main__":
    main()
