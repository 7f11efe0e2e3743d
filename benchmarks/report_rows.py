"""The size of a report on 100,000 items, the time to write it and its tables, and the time that Chromium takes.

Run it with `python -m benchmarks.report_rows`. Times are CPU seconds: Chromium's are those of the page's main thread.
"""

import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

import validlens as vl
from validlens.drafting.from_table import draft_study
from validlens.drafting.spreadsheet import Spreadsheet
from validlens.reports.rendering import texts
from validlens.validity.convergent import Agreement

ITEMS, LABELS, WORDS = 100_000, 5_000, 200


def planted_run(folder: Path) -> vl.Run:
    """Return a run of two systems in ten topics, whose judge is wrong on one item in five."""
    rng = np.random.default_rng(0)
    truth, labelled = rng.random(ITEMS) < 0.3, rng.permutation(ITEMS) < LABELS
    columns = {
        "text": [f"Reply {row}. {'word ' * WORDS}" for row in range(ITEMS)],
        "judge": (truth ^ (rng.random(ITEMS) < 0.2)).astype(int),
        "person": np.where(labelled, truth.astype(int).astype(str), ""),
        "system": rng.choice(["old", "new"], ITEMS),
        "topic": rng.choice([f"topic {number}" for number in range(10)], ITEMS),
    }
    pd.DataFrame(columns).to_parquet(folder / "rows.parquet")
    sheet = Spreadsheet(
        path=folder / "rows.parquet",
        concept="rude replies",
        humans=("person",),
        group=("topic",),
        random_labels=True,
        judge="judge",
        text="text",
        system="system",
    )
    study = draft_study(sheet)
    return study.replace(checks=[each for each in study.checks if isinstance(each, Agreement)]).interrogate()


def in_chromium(page_file: Path) -> None:
    """Print the time to load the page, to open its table, and to search it."""
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        page = browser.new_page()
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})
        steps = {
            "load the page": lambda: page.goto(page_file.as_uri()),
            "open the table": lambda: page.click(".items > summary"),
            "search it": lambda: page.fill(".items [type=search]", "reply 77"),
        }
        spent = 0.0
        for name, step in steps.items():
            step()
            page.evaluate("document.body.offsetHeight")
            metrics = {each["name"]: each["value"] for each in session.send("Performance.getMetrics")["metrics"]}
            print(f"{name}: {metrics['TaskDuration'] - spent:.2f} s")
            spent = metrics["TaskDuration"]


def main() -> None:
    """Print each figure."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run = planted_run(folder)
        start = time.process_time()
        print(f"make the run: {start:.1f} s")
        files = texts(run)
        print(f"write the report and its tables: {time.process_time() - start:.1f} s")
        start = time.process_time()
        files["redacted.html"] = vl.render(run, folder / "redacted.html", redact=True).read_text(encoding="utf-8")
        print(f"redact it and write that: {time.process_time() - start:.1f} s")
        for file, text in files.items():
            print(f"{file}: {len(text.encode()) / 1e6:.2f} MB")
        (folder / "report.html").write_text(files["report.html"], encoding="utf-8")
        in_chromium(folder / "report.html")


if __name__ == "__main__":
    main()
