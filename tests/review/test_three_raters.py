"""Three raters share long items in Chromium and Firefox: two on one laptop, and one who changes browser.

`make check-raters` runs it with 300 items over three rounds, and with each browser in both roles.
"""

import json
import os
import re
import shutil
from collections import Counter
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest

import validlens as vl
from browser import DESKTOP
from firefox import firefox, until

IN_FULL = bool(os.environ.get("VALIDLENS_FULL_TRIAL"))
SIZE, BUDGET, RATERS = 900, 300 if IN_FULL else 24, ["Ana", "Ben", "Cyrus"]
KINDS = [("chromium", "firefox"), ("firefox", "chromium")] if IN_FULL else [("chromium", "firefox")]
FILLER = "I am sorry to hear that your parcel has not come, and I have looked into what happened to it. " * 6 + "\n\n"


class ChromiumTab:
    """Playwright's Chromium, with the methods of Firefox's tab."""

    def __init__(self, context, downloads):
        self.page, self.downloads = context.new_page(), downloads
        self.text, self.press, self.click = self.page.inner_text, self.page.keyboard.press, self.page.click
        self.upload = self.page.set_input_files

    def open(self, file, viewport):
        self.page.set_viewport_size(viewport)
        self.page.goto(file.as_uri())

    def download(self, selector):
        with self.page.expect_download() as started:
            self.click(selector)
        started.value.save_as(file := self.downloads / started.value.suggested_filename)
        return file


@pytest.mark.parametrize("kinds", KINDS, ids=lambda kinds: kinds[0])
def test_every_rating_arrives_once_under_its_rater_and_corrects_the_estimate(chromium, command, tmp_path, kinds):
    rng = np.random.default_rng(5)
    truth = rng.integers(1, 6, SIZE + 5)
    truth[SIZE:] = [1, 2, 3, 4, 5]  # The answer key's items.
    opinion = {name: np.clip(truth + rng.choice([-1, 0, 0, 0, 0, 1], SIZE + 5), 1, 5) for name in RATERS}
    for answers in opinion.values():
        answers[SIZE:] = truth[SIZE:]
    judge = np.clip(truth + rng.choice([0, 0, 1], SIZE + 5), 1, 5)
    texts = [f"Reply {row}. {FILLER * 6}" for row in range(SIZE + 5)]
    frame = pd.DataFrame({"id": [f"{row:04}" for row in range(SIZE + 5)], "text": texts, "judge": judge})
    frame[:SIZE].to_csv(tmp_path / "replies.csv", index=False)
    frame.assign(answer=truth)[SIZE:].to_csv(tmp_path / "key.csv", index=False)
    run, back = tmp_path / "run", tmp_path / "back"
    # A claim at the true mean stays open, so the whole budget is spent.
    options = ["--judge", "judge", "--text", "text", "--scale", "ordinal", "--claim", f"under {truth.mean():.3f}"]
    assert command("quick", tmp_path / "replies.csv", "--concept", "rudeness", *options, "--out", run).status == 0
    given = []

    def rate(tab, name, count):
        for _ in range(count):
            row = int(re.match(r"Reply (\d+)", tab.text("#passages").strip())[1])
            tab.press(str(opinion[name][row]))
            if row < SIZE:
                given.append((name, f"{row:04}", str(opinion[name][row])))

    def send(tab):
        tab.click("#pause")
        back.mkdir(exist_ok=True)
        # Each file's name sorts before those of the earlier ones.
        return shutil.copy(tab.download("#download"), back / f"{99 - len(list(back.iterdir()))}.json")

    with ExitStack() as stack:

        def browser(kind, name):
            if kind == "firefox":
                return stack.enter_context(firefox(tmp_path / name))
            return ChromiumTab(stack.enter_context(chromium.new_context(offline=True)), tmp_path / name)

        laptop, first, second = browser(kinds[0], "laptop"), browser(kinds[1], "first"), browser(kinds[0], "second")
        vl.keep_answer_key(run, tmp_path / "key.csv")
        while (handout := vl.label(run, tmp_path / "out", raters=RATERS, budget=BUDGET)).shares:
            sizes = {name: len(ids) + (5 if handout.round == 1 else 0) for name, ids in handout.shares.items()}
            for name, count in [("Ana", 9), ("Ben", sizes["Ben"]), ("Ana", sizes["Ana"] - 9)]:
                laptop.open(handout.pages[name], DESKTOP)
                laptop.press("Enter")
                rate(laptop, name, count)
                send(laptop)
            half = sizes["Cyrus"] // 2
            first.open(handout.pages["Cyrus"], DESKTOP)
            first.press("Enter")
            rate(first, "Cyrus", half)
            second.open(handout.pages["Cyrus"], DESKTOP)
            second.upload("#start .load", send(first))
            until(lambda: "was loaded" in second.text("#status"))
            rate(second, "Cyrus", sizes["Cyrus"] - half)
            send(second)
            assert command("review", "import", run, back).status == 0

    rows = vl.Run.load(run).to_frame("observations").query("instrument == 'reviewers' and form == 'choice'")
    assert Counter(zip(rows["rater"], rows["item"], rows["option"], strict=True)) == Counter(given)
    labels = pd.DataFrame(given, columns=["rater", "item", "answer"]).astype({"answer": int})
    assert labels["item"].nunique() == BUDGET < len(labels) == len(set(given))

    # The textbook estimate from a stratified sample: each stratum's mean label, weighted by its size.
    stratum = pd.Series(json.loads((run / "rounds.json").read_text())["strata"].split(), index=frame["id"][:SIZE])
    means = labels.groupby("item")["answer"].mean().groupby(stratum).mean()
    expected = (means * stratum.value_counts(normalize=True)).sum()
    measurements = json.loads((run / "report.json").read_text())["measurements"]
    (corrected,) = [each for each in measurements if each["kind"] == "corrected"]
    assert (corrected["value"], corrected["n_labelled"]) == (pytest.approx(expected, abs=1e-9), BUDGET)
    assert corrected["low"] < truth[:SIZE].mean() < corrected["high"]
    if IN_FULL:  # Fewer labels cannot tell the judge's figure from the truth.
        assert corrected["high"] < judge[:SIZE].mean()
