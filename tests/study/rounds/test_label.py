"""Labelling in rounds through the command line, with simulated raters who fill in the CSV files."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import validlens as vl

VOUCHED = ("--qualified", "they follow a planted truth", "--by", "the test")
COLUMNS = ("--concept", "rude replies", "--judge", "judge", "--text", "text", "--out", "run")


class Audit:
    """A spreadsheet whose column `truth` the raters copy, and the commands that a user runs on it."""

    def __init__(self, command):
        self.command = command

    def sheet(self, size=1500, rate=0.1, catches=1.0, false_flags=0.0, seed=0, **columns):
        rng = np.random.default_rng(seed)
        rude = rng.random(size) < rate
        flagged = rng.random(size) < np.where(rude, catches, false_flags)
        answers = {"truth": np.where(rude, "yes", "no"), "judge": np.where(flagged, "yes", "no")}
        self.rows = pd.DataFrame({"text": [f"Réponse {i}" for i in range(size)], **answers, **columns})
        self.rows.index = pd.Index([f"r{i}" for i in range(size)], name="id")
        return self.rows

    def run(self, *arguments):
        result = self.command(*arguments)
        assert result.status == 0, result.err
        return result.out + result.err

    def quick(self, *options):
        self.rows.to_csv("chats.csv")
        return self.run("quick", "chats.csv", *COLUMNS, *options)

    def label(self, out, *options):
        self.said = self.run("label", "run", "--out", out, *options)
        return {file.stem: list(pd.read_csv(file)["id"]) for file in sorted(Path(out).glob("*.csv"))}

    def fill(self, file, instead=None):
        sheet = pd.read_csv(file, dtype=str)
        sheet["answer"] = [(instead or {}).get(item, self.rows["truth"][item]) for item in sheet["id"]]
        sheet.to_csv(file, index=False)

    def round(self, out, *options, vouched=VOUCHED):
        shares = self.label(out, *options)
        for rater in shares:
            self.fill(f"{out}/{rater}.csv")
        self.said = self.run("review", "import", "run", out, *vouched)
        return shares

    def to_the_end(self, *options):
        while self.report["labelling"]["next"]:
            self.round("out", *options)
        return self.report

    @property
    def report(self):
        return json.loads(Path("run/report.json").read_text())

    @property
    def labelling(self):
        return tuple(self.report["labelling"][key] for key in ("state", "labels", "next"))


@pytest.fixture
def audit(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Audit(command)


def test_a_judges_column_ends_in_a_yes_that_outlasts_the_next_audit(audit):
    audit.sheet(rate=0.01)
    assert "validlens label run --out round-1" in audit.quick("--claim", "under 0.045")
    first = audit.label("one", "--raters", "ann,bo")
    assert audit.label("again") == first
    assert (len(first["ann"]), len(first["bo"]), len({*first["ann"], *first["bo"]})) == (60, 60, 100)
    assert list(pd.read_csv("one/ann.csv")) == ["id", "text", "answer"]
    audit.round("one")
    assert audit.labelling == ("open", 100, 100)
    assert "validlens label run --out round-2" in audit.said
    second = audit.round("one")
    assert not {*second["ann"], *second["bo"]} & {*first["ann"], *first["bo"]}
    report = audit.report
    assert (report["conclusion"], audit.labelling) == ("fit", ("settled", 200, 0))
    assert audit.label("three") == {}
    assert vl.verify("run").intact
    audit.quick("--claim", "under 0.045")
    assert audit.report["claims"] == report["claims"]


def test_intervals_allow_for_the_planned_looks(audit):
    rows = audit.sheet(rate=0, size=5000)
    audit.quick("--claim", "under 0.001")
    audit.round("one")
    # No rude reply among 100 labels. The mid-p limit is at a one-sided level of 0.0105, where one look has 0.05.
    assert (rows["truth"] == "no").all()
    assert audit.report["claims"][0]["high"] == pytest.approx(1 - 0.021 ** (1 / 100), abs=1e-3)
    corrected = next(each for each in audit.report["measurements"] if each["kind"] == "corrected")
    assert corrected["high"] == pytest.approx(1 - 0.0098 ** (1 / 100), abs=1e-3)


def test_a_part_of_a_round_waits_and_a_rater_who_drops_out_is_replaced(audit):
    audit.sheet()
    audit.quick("--claim", "under 0.5")
    shares = audit.label("one", "--raters", "ann,bo")
    audit.fill("one/ann.csv")
    audit.run("review", "import", "run", "one", *VOUCHED)
    assert (audit.labelling, audit.report["claims"][0]["verdict"]) == (("waiting", 60, 40), "inconclusive")
    assert audit.label("reminder") == {"bo": shares["bo"]}
    rest = audit.round("rest", "--raters", "cy")
    assert set(rest["cy"]) == set(shares["bo"]) - set(shares["ann"])
    assert audit.labelling == ("settled", 100, 0)


def test_blank_items_are_missing_and_go_out_again(audit):
    audit.sheet()
    audit.quick("--claim", "under 0.11")
    blank = audit.label("one")["rater"][:5]
    audit.fill("one/rater.csv", dict.fromkeys(blank, ""))
    audit.run("review", "import", "run", "one", *VOUCHED)
    assert audit.labelling == ("open", 95, 105)
    assert vl.Run.load("run").claims[0].n_missing == 5
    assert set(blank) < set(audit.round("two")["rater"])
    assert audit.labelling[1] == 200


def test_a_spent_budget_stops_and_a_larger_one_goes_on(audit):
    audit.sheet(catches=0.8, false_flags=0.03)
    audit.quick("--claim", "under 0.12")
    assert audit.to_the_end("--budget", 60)["conclusion"] == "open"
    assert audit.labelling == ("spent", 60, 0)
    assert audit.label("none") == {}
    assert len(audit.round("more", "--budget", 100)["rater"]) == 40
    assert vl.Run.load("run").profiles["reviewers"].provenance.sample.planned == ((60,), (100,))


def test_a_small_file_is_labelled_whole_and_judged_as_any_other(audit):
    audit.sheet(size=70, rate=0.3)
    audit.quick("--claim", "under 0.32")
    in_rounds = audit.to_the_end()["claims"]
    assert audit.labelling == ("exhausted", 70, 0)
    audit.quick("--claim", "under 0.32", "--humans", "truth", "--humans-checked", "planted", "--out", "whole")
    assert in_rounds == [pytest.approx(each) for each in json.loads(Path("whole/report.json").read_text())["claims"]]


def test_labels_that_nobody_vouches_for_stop_short_of_a_yes(audit):
    audit.sheet()
    audit.quick("--claim", "under 0.5")
    audit.round("one", vouched=())
    assert (audit.report["conclusion"], audit.labelling) == ("open", ("unvouched", 100, 0))
    audit.run("review", "import", "run", "one", *VOUCHED)
    assert audit.report["conclusion"] == "fit"


@pytest.mark.parametrize("change", ["judge", "items"])
def test_a_yes_does_not_survive_a_change_of_the_judge_or_the_items(audit, change):
    rows = audit.sheet(catches=0.9, false_flags=0.1)
    audit.quick("--claim", "under 0.5")
    assert audit.to_the_end()["conclusion"] == "fit"
    audit.rows = rows.assign(judge=rows["truth"]) if change == "judge" else rows[:-1]
    audit.quick("--claim", "under 0.5")
    assert audit.report["conclusion"] != "fit"
    assert audit.labelling[::2] == ("changed", 0)


@pytest.mark.parametrize("random", [True, False])
def test_earlier_labels_are_built_on_however_they_were_chosen(audit, random):
    rows = audit.sheet(catches=0.7, false_flags=0.02)
    earlier = rows.index[:40] if random else rows.index[rows["truth"] != rows["judge"]][:40]
    rows["human"] = rows["truth"].where(rows.index.isin(earlier))
    options = ("--humans", "human", "--humans-checked", "planted", *["--random-labels"][:random])
    audit.quick("--claim", "under 0.12", *options)
    assert not set(audit.round("one")["rater"]) & set(earlier)
    run = vl.Run.load("run")
    chances = run.profiles["reviewers"].provenance.sample.probabilities
    assert (run.claims[0].n_labelled, run.labelling.labels) == (140, 140)
    assert sum(1 / chance for chance in chances.values()) == pytest.approx(1500)
    assert {chances[item] == 1 for item in earlier} == {not random}
    assert {each.reference for each in run.findings if each.statistic == "kappa"} == {"reviewers"}
    assert vl.verify("run").intact


def test_a_settled_claim_keeps_its_verdict_while_another_is_open(audit):
    rows = audit.sheet(rate=0, size=3000)
    audit.quick("--claim", "under 0.04", "--claim", "under 0.01")
    audit.round("one")
    first = audit.report["claims"][0]
    assert first["verdict"] == "supports"
    rows.loc[audit.label("two")["rater"][:4], "truth"] = "yes"
    audit.round("two")
    assert audit.report["claims"][0] == first
    assert "first 100 labels" in vl.Run.load("run").claims[0].caveats[-1]
    assert vl.verify("run").intact


def test_later_rounds_go_to_the_system_that_is_still_open(audit):
    rows = audit.sheet(size=3000, rate=0.2, catches=0.8, false_flags=0.05, system=["near", "clear"] * 1500)
    rows.loc[rows["system"] == "clear", ["truth", "judge"]] = "no"
    audit.quick("--claim", "under 0.21", "--system", "system")
    audit.round("one")
    assert set(rows["system"][audit.label("two")["rater"]]) == {"near"}


def test_graded_scores_in_clusters_are_labelled_across_the_clusters(audit):
    rng = np.random.default_rng(0)
    score = rng.integers(1, 6, 1000)
    rows = audit.sheet(size=1000, chat=np.arange(1000) // 20)
    rows["truth"], rows["judge"] = score, np.clip(score + rng.choice([-1, 0, 0, 0, 0, 1], 1000), 1, 5)
    audit.quick("--scale", "ordinal", "--cluster", "chat", "--claim", "under 3.3")
    assert rows["chat"][audit.round("one")["rater"]].nunique() >= 40
    assert audit.to_the_end()["conclusion"] == "fit"


def test_a_wholly_labelled_run_of_the_first_release_has_nothing_to_label(audit):
    shutil.copytree(Path(__file__).parents[2] / "project/format_1/quick/run", "run")
    assert audit.label("one") == {}
    assert "there are 60 labels" in audit.said


def test_a_spot_check_shows_the_judges_answer_to_no_item_that_was_labelled_blind(audit):
    rows = audit.sheet(size=130)
    audit.quick("--claim", "under 0.5")
    labelled = audit.round("one")["rater"]
    audit.run("review", "export", "run", "--out", "forms")
    cells = set(pd.read_excel("forms/spot-check.xlsx", header=None).astype(str).to_numpy().ravel())
    shown = {item for item, text in rows["text"].items() if text in cells}
    assert shown
    assert shown.isdisjoint(labelled)
    assert not Path("forms/rate.html").exists()


def test_a_file_without_texts_is_labelled_by_id(audit):
    audit.sheet(size=300)[["judge"]].to_csv("ids.csv")
    audit.run("quick", "ids.csv", "--concept", "rude", "--judge", "judge", "--claim", "under 0.5", "--out", "run")
    assert audit.to_the_end()["conclusion"] == "fit"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--out", "one", "--raters", "ann,Ann"), "named twice"),
        (("--out", "one", "--raters", "ann,../bo"), "cannot be the name"),
        (("--out", "one", "--budget", "0"), "at least 10"),
        (("--out", "run"), "raters must not see"),
    ],
)
def test_bad_options_write_nothing(audit, options, message):
    audit.sheet(size=200)
    audit.quick()
    result = audit.command("label", "run", *options)
    assert (result.status, message in result.err) == (2, True)
    assert not Path("one").exists()
    assert not Path("run/rounds.json").exists()


def test_ratings_of_items_that_no_round_drew_are_held_back_with_a_notice(audit):
    rows = audit.sheet()
    audit.quick("--claim", "under 0.5")
    drawn = audit.label("one")["rater"]
    extra = rows.drop(drawn)[:5]
    pd.concat([rows.loc[drawn], extra])[["text"]].assign(answer=rows["truth"]).to_csv("one/rater.csv")
    assert "It rates 5 texts that no round drew." in audit.run("review", "import", "run", "one", *VOUCHED)
    assert audit.labelling[1] == 100


def test_unvouched_labels_are_not_called_enough_nor_asked_for_afresh(audit):
    audit.sheet()
    audit.quick("--claim", "under 0.1")
    audit.round("one", vouched=())
    assert "Do that before getting more." in audit.said
    (step,) = audit.report["next_steps"]
    assert "check the reviewers against the definition" in step


def test_an_estimate_without_a_claim_is_labelled_until_its_range_is_narrow(audit):
    audit.sheet(rate=0.5, catches=0.5, false_flags=0.5)
    audit.quick("--use", "estimate")
    audit.round("one")
    # A judge that guesses leaves 100 labels with a range of over 2 * 1.96 * 0.05.
    assert (audit.report["conclusion"], audit.labelling) == ("open", ("open", 100, 100))
    report = audit.to_the_end()
    corrected = next(each for each in report["measurements"] if each["kind"] == "corrected")
    assert (report["conclusion"], corrected["high"] - corrected["low"] <= 0.2) == ("fit", True)
    assert vl.verify("run").intact


def test_a_handful_of_labels_is_no_estimate_however_narrow_its_range(audit):
    rows = audit.sheet(rate=0)
    rows["ann"] = rows["truth"][:25]
    audit.quick("--use", "estimate", "--humans", "ann", "--humans-checked", "a key", "--random-labels")
    assert (audit.report["conclusion"], audit.labelling[0]) == ("open", "open")


def test_the_folder_lists_the_labelled_items_on_which_the_judge_differs(audit):
    rows = audit.sheet(rate=0.3, catches=0.7, false_flags=0.2)
    audit.quick("--claim", "under 0.9")
    assert pd.read_csv("run/disagreements.csv").empty
    labelled = rows.loc[audit.round("one")["rater"]]
    expected = labelled[labelled["judge"] != labelled["truth"]].rename(columns={"truth": "reviewers"})
    listed = pd.read_csv("run/disagreements.csv", index_col="id")
    assert listed.to_dict("index") == expected.to_dict("index") != {}


def figures(audit):
    return {key: audit.report[key] for key in ("conclusion", "labelling", "claims", "measurements", "findings")}


def three_rounds(audit):
    audit.sheet(rate=0.3, catches=0.87, false_flags=0.13, asked="Where is it?")
    audit.quick()
    for out in ("one", "two", "three"):
        audit.round(out, "--raters", "ann,bo")
    assert audit.labelling[:2] == ("open", 300)


@pytest.mark.parametrize("labels_again", [False, True])
@pytest.mark.parametrize(
    ("options", "why"),
    [
        (("--prompt", "asked"), "shows something else now"),
        (("--concept", "Rude replies"), "definition is not the one"),
        ((), "shows something else now"),
    ],
    ids=["prompt", "capital", "row"],
)
def test_lapsed_labels_are_counted_and_come_back_when_the_change_is_undone(audit, options, why, labels_again):
    three_rounds(audit)
    rows, before = audit.rows, figures(audit)
    audit.rows = rows if options else rows[1:].set_axis(rows.index[:-1])
    said = audit.quick(*options)
    for told in (said, Path("run/report.html").read_text()):
        # A fifth of each round went to both raters.
        assert ("360 ratings of 300 items lapsed" in told, why in told) == (True, True)
    assert "undo the change" in audit.report["next_steps"][0]
    assert audit.labelling == ("open", 0, 100)
    first = audit.label("new")
    assert "the rounds begin again" in audit.said
    assert audit.label("reminder") == first
    if labels_again:
        audit.round("new")
        audit.round("newer")
        assert audit.labelling[1] == 200
    changed, after = audit.rows, figures(audit)

    audit.rows = rows
    audit.quick()
    assert figures(audit) == before
    assert vl.verify("run").intact
    assert "Round 4" in audit.run("label", "run", "--out", "four")
    if labels_again:
        audit.rows = changed
        audit.quick(*options)
        assert figures(audit) == after


def test_the_rounds_come_back_although_a_text_was_mended_meanwhile(audit):
    three_rounds(audit)
    audit.quick("--prompt", "asked")
    mended = audit.round("new")["ann"][0]
    audit.rows.loc[mended, "text"] = "Mended"
    assert "of 1 item lapsed" in audit.quick()
    assert audit.labelling[1] == 299


def test_ratings_of_the_earlier_texts_count_once_those_are_back(audit):
    rows = audit.sheet()
    audit.quick()
    edited = audit.label("one")["rater"][:30]
    audit.fill("one/rater.csv")
    audit.rows = rows.assign(text=rows["text"].mask(rows.index.isin(edited), "Another"))
    audit.quick()
    assert "30 ratings of 30 items lapsed" in audit.run("review", "import", "run", "one", *VOUCHED)
    audit.rows = rows
    assert "lapsed" not in audit.quick()
    assert audit.labelling[1] == 100


def label_every_row(audit):
    audit.label("one")
    audit.rows[["text"]].assign(answer=audit.rows["truth"]).to_csv("one/rater.csv")
    audit.run("review", "import", "run", "one", *VOUCHED)


@pytest.mark.parametrize(("claim", "state"), [("under 0.14", "settled"), ("under 0.11", "spent")])
def test_rounds_that_already_have_labels_end_as_if_they_had_been_handed_out(audit, claim, state):
    audit.sheet(catches=0.8, false_flags=0.03)
    audit.quick("--claim", claim)
    audit.to_the_end("--budget", 450)
    one_by_one = figures(audit)
    assert (audit.labelling[0], audit.labelling[1] > 200) == (state, True)
    shutil.rmtree("run")
    audit.quick("--claim", claim)
    audit.label("one", "--budget", 450)
    label_every_row(audit)
    assert audit.label("two") == {}
    assert "already had labels" in audit.said
    assert figures(audit) == one_by_one
    assert vl.verify("run").intact


def test_labels_that_were_taken_up_and_then_taken_back_are_asked_for(audit):
    audit.sheet(catches=0.8, false_flags=0.03)
    audit.quick("--claim", "under 0.11")
    audit.round("first", "--budget", 300)
    audit.rows[["text"]].assign(answer=audit.rows["truth"]).to_csv("rater.csv")
    audit.run("review", "import", "run", "rater.csv", *VOUCHED)
    assert (audit.label("two"), audit.labelling) == ({}, ("spent", 300, 0))
    audit.run("review", "undo", "run")
    assert len(audit.round("three")["rater"]) == 200
    assert audit.labelling == ("spent", 300, 0)


def test_a_change_in_the_judges_answers_is_not_said_to_be_an_adjustment(audit):
    rows = audit.sheet(catches=0.9, false_flags=0.1)
    audit.quick()
    audit.round("one")
    audit.rows = rows.assign(judge=rows["truth"])
    audit.quick()
    report = Path("run/report.html").read_text()
    assert ("same labels were used to adjust" in report, "If the labels were used to adjust" in report) == (False, True)
