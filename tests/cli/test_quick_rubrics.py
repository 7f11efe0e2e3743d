"""`quick` on a rubric, on several systems and on repeated trials."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import kendalltau
from sklearn.metrics import cohen_kappa_score

import validlens as vl

CRITERIA = ["correct", "polite", "overall"]
RUBRIC = ("--id", "reply", "--criterion", "aspect", "--judge", "judge")
CHECKED = ("--humans", "ann", "--humans-checked", "planted")


def rubric(slips=(0.03, 0.03, 0.03), n=300):
    """A row for each reply and yes-or-no criterion. The three systems meet them 30, 50 and 70 times in 100."""
    random, row = np.random.default_rng(0), np.arange(n)
    parts = []
    for name, slip in zip(CRITERIA, slips, strict=True):
        truth = random.random(n) < 0.3 + row % 3 / 5
        answers = {"ann": truth.astype(int), "judge": (truth ^ (random.random(n) < slip)).astype(int)}
        about = {"reply": [f"r{at}" for at in row], "text": [f"Reply {at}" for at in row], "bot": row % 3}
        parts.append(pd.DataFrame({**about, "aspect": name, **answers}))
    return pd.concat(parts, ignore_index=True)


@pytest.fixture
def quick(command, tmp_path):
    def run(table, *options):
        if isinstance(table, pd.DataFrame):
            table.to_csv(tmp_path / "sheet.csv", index=False)
            table = tmp_path / "sheet.csv"
        result = command("quick", table, "--concept", "good replies", "--out", tmp_path / "out", *options)
        return result, json.loads((tmp_path / "out/report.json").read_text()) if result.status == 0 else None

    return run


def by_criterion(rows, **match):
    match = {"group": None} | match
    return {at["indicator"]: at for at in rows if all(at[key] == value for key, value in match.items())}


def test_one_bad_criterion_is_named_and_withholds_the_yes(quick, tmp_path):
    frame = rubric(slips=(0.03, 0.4, 0.03))
    _, report = quick(frame, *RUBRIC, *CHECKED, "--system", "bot", "--text", "text", "--claim", "Polite: over 0.3")
    kappas, taus = (by_criterion(report["findings"], statistic=name) for name in ("kappa", "system_tau"))
    raw, corrected = (by_criterion(report["measurements"], instrument="judge", kind=at) for at in ("raw", "corrected"))
    for name, rows in frame.replace({"aspect": {"overall": "Overall"}}).groupby("aspect"):
        means = rows.groupby("bot")[["judge", "ann"]].mean()
        assert kappas[name]["value"] == approx(cohen_kappa_score(rows["judge"], rows["ann"]))
        assert taus[name]["value"] == approx(kendalltau(means["judge"], means["ann"]).statistic)
        assert (raw[name]["value"], corrected[name]["value"]) == approx((rows["judge"].mean(), rows["ann"].mean()))
    assert raw[None]["value"] == approx(frame["judge"].mean())
    assert [each["verdict"] for each in kappas.values()] == ["supports", "against", "supports"]
    assert {each["group"] for each in report["findings"] if each["statistic"] == "kappa"} == {None, "0", "1", "2"}
    polite = frame[frame["aspect"] == "polite"].groupby("bot")["ann"].mean()
    assert [each["value"] for each in report["claims"]] == approx(polite.tolist())
    assert "check_failed" not in {each["statistic"] for each in report["findings"]}
    assert "with the raters on each criterion" in (tmp_path / "out/report.html").read_text()
    assert vl.verify(tmp_path / "out").differences == ()
    result, report = quick(frame, *RUBRIC, *CHECKED)
    assert report["conclusion"] == "unfit"
    assert "raters on “polite”." in " ".join(result.out.split())


def test_graded_criteria_get_the_figures_of_a_study_of_each_alone(quick):
    frame, random = rubric(n=90), np.random.default_rng(1)
    level = random.integers(1, 6, len(frame))
    for name in ("judge", "ann", "bo", "cy"):
        frame[name] = np.clip(level + random.integers(-1, 2, len(frame)), 1, 5).astype(str)
    frame.loc[[3, 100], "judge"] = ["error", ""]
    frame.loc[90:, "text"] = ""
    options = ("--scale", "ordinal", "--humans", "ann,bo,cy", "--system", "bot", "--text", "text")
    together = quick(frame, *RUBRIC, *options)[1]
    alone = quick(frame[:90], "--id", "reply", "--judge", "judge", *options)[1]

    def figures(report, indicator):
        rows = [each for each in (*report["measurements"], *report["findings"]) if each["indicator"] == indicator]
        return [(at.get("statistic"), at["group"], at["value"], at["low"], at["worst_case"]) for at in rows if at["n"]]

    assert figures(together, "correct") == figures(alone, None)


def test_a_random_sample_of_rows_can_earn_a_yes(quick):
    frame = rubric(n=600).sample(frac=1, random_state=0)
    frame["ann"] = frame["ann"].astype(str).where(np.arange(len(frame)) % 2 == 0, "")
    assert quick(frame, *RUBRIC, *CHECKED, "--random-labels")[1]["conclusion"] == "fit"


def test_labels_in_rounds_settle_each_criterion(quick, command, tmp_path):
    frame, out, forms = rubric(slips=(0.02, 0.5, 0.02)), tmp_path / "out", tmp_path / "forms"
    quick(frame.drop(columns="ann"), *RUBRIC, "--text", "text")
    assert command("label", out, "--out", forms).status == 0
    sheet, truth = pd.read_csv(forms / "rater.csv"), frame.pivot(index="reply", columns="aspect", values="ann")
    for name in ("correct", "polite", "Overall"):
        assert name in sheet
        sheet[name] = sheet["id"].map(truth[name.lower()]).map({0: "no", 1: "yes"})
    sheet.to_csv(forms / "rater.csv", index=False)
    assert command("review", "import", out, forms, "--qualified", "planted", "--by", "the test").status == 0
    run = vl.Run.load(out)
    verdicts = {each.indicator: each.verdict for each in run.findings if each.statistic == "kappa"}
    assert (verdicts["polite"], run.conclusion) == ("against", "unfit")
    assert {at.indicator for at in run.measurements if at.kind == "corrected"} == {None, "correct", "polite", "Overall"}
    assert "halo_excess" in {each.statistic for each in run.findings}


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda frame: frame.assign(text=frame.index), ("--text", "text"), "has another value"),
        (lambda frame: pd.concat([frame, frame[:1]]), (), "has already rated"),
        (lambda frame: frame[frame["aspect"] == "polite"], (), "2 to 30 criteria"),
        (lambda frame: frame, ("--claim", "polit: over 0.5"), "'polite'"),
    ],
)
def test_a_faulty_rubric_is_refused(quick, spoil, options, message):
    result, _ = quick(spoil(rubric(n=30)), *RUBRIC, *options)
    assert result.status != 0
    assert message in result.err


def test_the_published_chances_of_passing_every_trial_of_tau_bench(quick, data):
    path = data / "tau_bench/gpt-4o-airline.json"
    _, report = quick(path, "--judge", "reward", "--task", "task_id")
    found = {each["statistic"]: each for each in report["findings"]}
    assert [found[f"pass_all_{k}"]["value"] for k in (1, 2, 3, 4)] == approx([0.420, 0.273, 0.220, 0.200], abs=5e-4)
    ever = pd.read_json(path).groupby("task_id")["reward"].max()
    assert (found["pass_any_4"]["value"], found["pass_any_4"]["n"]) == (approx(ever.mean()), 50)


def test_a_missing_row_is_one_missing_label_and_its_criterion_is_still_corrected(quick, tmp_path):
    frame = rubric(n=60).drop(index=60)
    _, report = quick(frame, *RUBRIC, *CHECKED, "--claim", "polite: over 0.1")
    corrected = by_criterion(report["measurements"], kind="corrected")["polite"]
    assert corrected["value"] == approx(frame.query("aspect == 'polite'")["ann"].mean(), abs=1 / 60)
    (claim,) = vl.Run.load(tmp_path / "out").claims
    assert (claim.verdict, claim.n_labelled, claim.n_missing) == ("supports", 59, 1)


@pytest.mark.parametrize("humans", ["ann,some", "ann,correct", "correct,clear"])
def test_raters_of_some_criteria_add_their_labels_and_wipe_out_none(quick, humans):
    rows = [(reply, aspect, 1 + reply % 5) for reply in range(200) for aspect in ("correct", "clear")]
    frame = pd.DataFrame(rows, columns=["reply", "aspect", "ann"]).assign(judge=lambda at: 3 + at["reply"] % 2)
    frame = frame.assign(**{name: frame["ann"].where(frame["aspect"] == name) for name in ("correct", "clear")})
    frame["some"] = frame["correct"].where(frame["ann"] <= 2)
    options = ("--scale", "interval", "--options", "1,5", "--humans", humans, "--humans-checked", "planted")
    corrected = by_criterion(quick(frame, *RUBRIC, *options)[1]["measurements"], kind="corrected")
    assert {name: (at["value"], at["n_missing"]) for name, at in corrected.items()} == dict.fromkeys(
        [None, "correct", "clear"], (approx(3), 0)
    )
