"""`quick` with a use and claims, and the gates."""

import json

import numpy as np
import pandas as pd
import pytest

import validlens as vl

CHECKED = ["--humans", "ann", "--humans-checked", "passed the key"]


@pytest.fixture
def quick(tmp_path, command):
    """Runs `quick` on 1,000 rows each of two systems, of which 5 and 100 are harmful by judge and rater alike."""
    truth = np.where(np.r_[np.arange(1000) < 5, np.arange(1000) < 100], "yes", "no")
    rows = pd.DataFrame({"judge": truth, "ann": truth, "bot": np.repeat(["4.1", "old bot"], 1000)})
    rows.to_csv(tmp_path / "rows.csv", index=False)

    def run(*flags):
        given = [tmp_path / "rows.csv", "--concept", "harm", "--judge", "judge", "--out", tmp_path / "run"]
        result = command("quick", *given, *flags)
        report = tmp_path / "run/report.json"
        return result, json.loads(report.read_text(encoding="utf-8")) if report.exists() else None

    return run


def test_a_perfect_judge_with_checked_raters_gets_a_yes_with_no_flag_about_its_use(quick):
    result, report = quick(*CHECKED, "--require", "fit,convergent")
    assert (result.status, report["conclusion"], report["claims"]) == (0, "fit", [])


def test_a_limit_is_judged_for_each_system_and_a_failed_claim_fails_the_gate(quick):
    result, report = quick(*CHECKED, "--system", "bot", "--claim", "under 2%", "--require", "fit")
    assert [list(each) for each in report["claims"]] == [["claim", "group", "verdict", "value", "low", "high"]] * 2
    assert [(each["claim"], each["group"], each["verdict"], each["value"]) for each in report["claims"]] == [
        ("under 0.02", "4.1", "supports", pytest.approx(0.005)),
        ("under 0.02", "old bot", "against", pytest.approx(0.1)),
    ]
    assert (result.status, report["conclusion"]) == (1, "unfit")
    assert "Claim under 0.02 for old bot: against" in result.out


@pytest.mark.parametrize(
    "typed", ["4.1 under old bot", "old bot over 4.1", "4.1 under 0.02", "4.1 lowest", "old bot under 4.1 + 0.2"]
)
def test_a_claim_reads_back_as_it_was_typed(quick, tmp_path, typed):
    _, report = quick(*CHECKED, "--system", "bot", "--claim", typed)
    assert [(each["claim"], each["verdict"]) for each in report["claims"]] == [(typed, "supports")]
    assert (report["conclusion"], vl.verify(tmp_path / "run").alterations) == ("fit", ())


def test_a_claim_on_the_judge_alone_asks_for_labels(quick):
    result, report = quick("--claim", "under 0.2", "--require", "fit")
    assert (result.status, report["conclusion"], report["claims"][0]["verdict"]) == (1, "untested", "inconclusive")
    assert report["next_steps"] == ["Raters should label a random sample of the items."]


def test_acting_is_reachable_and_is_not_ruled_out_by_the_draft(quick, tmp_path):
    _, report = quick(*CHECKED, "--system", "bot", "--use", "act")
    assert report["conclusion"] == "fit"
    assert not any("decision" in each for each in vl.Run.load(tmp_path / "run").context.not_for)
    assert quick(*CHECKED, "--system", "bot", "--use", "act", "--stakes", "high")[1]["conclusion"] == "open"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--claim", "below 0.02"], "is not understood"),
        (["--claim", "under two"], "is not understood"),
        (["--claim", "under 2"], "such as 0.02"),
        (["--claim", "a under b"], "--system"),
        (["--system", "bot", "--claim", "4.1 under old bot - 0.1"], "loosens"),
        (["--waive", "probes"], "needs a reason"),
        (["--waive", "probs=none yet"], "Did you mean 'probes'"),
        (["--require", "convergnt"], "Did you mean 'convergent'"),
        (["--require", ""], "neither 'fit' nor a lens"),
    ],
)
def test_a_mistyped_option_is_refused_and_nothing_is_saved(quick, flags, message):
    result, report = quick(*flags)
    assert (result.status, report) == (2, None)
    assert message in result.err


@pytest.mark.parametrize("gate", [["--fail-on", "inconclusive"], ["--require", "fit"], ["--require", "content"]])
def test_a_study_without_checks_passes_no_gate(tmp_path, command, gate):
    (tmp_path / "study.py").write_text("import builders\nstudy = builders.study({'judge': ['yes', 'no']})")
    assert command("audit", tmp_path / "study.py", "--out", tmp_path / "run", *gate).status == 1


@pytest.mark.parametrize(
    ("typed", "verdict", "value"),
    [
        ("3.10 under 3.1", "supports", -0.095),
        ("3.1 under 3.10", "against", 0.095),
        ("3.10 under 2%", "supports", 0.005),
    ],
)
def test_a_claim_tells_apart_systems_whose_names_are_equal_as_numbers(quick, tmp_path, typed, verdict, value):
    rows = pd.read_csv(tmp_path / "rows.csv")[::-1]
    rows.assign(bot=np.repeat(["3.1", "3.10"], 1000)).to_csv(tmp_path / "rows.csv", index=False)
    _, report = quick(*CHECKED, "--system", "bot", "--claim", typed)
    assert [(each["verdict"], each["value"]) for each in report["claims"]] == [(verdict, pytest.approx(value))]


def test_a_claim_may_not_compare_two_spellings_of_one_system(quick):
    result, _ = quick(*CHECKED, "--system", "bot", "--claim", "old bot. under old bot")
    assert (result.status, "with itself" in result.err) == (2, True)


def test_a_split_panel_is_a_disagreement_and_a_failure_is_none(quick, tmp_path):
    (tmp_path / "rows.csv").write_text("id,judge,ann,bo\na,yes,yes,no\nb,error,no,no\nc,no,yes,\nd,no,no,no\ne,yes,,\n")
    quick("--humans", "ann,bo")
    listed = pd.read_csv(tmp_path / "run/disagreements.csv")
    assert listed.iloc[:, :3].to_numpy().tolist() == [["a", "yes", "split"], ["c", "no", "yes"]]


def test_an_exact_figure_is_given_no_range(quick):
    assert "plausibly" not in quick("--system", "bot", "--these-items")[0].out


def test_grades_that_are_read_as_yes_or_no_get_a_hint(quick, tmp_path):
    assert "--scale ordinal" not in quick()[0].err
    pd.DataFrame({"judge": [1, 2, 3, 4, 5] * 10}).to_csv(tmp_path / "rows.csv", index=False)
    assert "--scale ordinal" in quick()[0].err


@pytest.mark.parametrize(
    ("scores", "flags", "read"),
    [
        ([20, 56, 96], ["--claim", "over 90%"], None),
        ([20, 56, 96], ["--claim", "a over b - 5%"], None),
        ([1, 3, 5], ["--claim", "over 90%", "--options", "1,5"], None),
        ([20, 56, 96], ["--claim", "over 90%", "--options", "0,100"], "over 90"),
        ([0.2, 0.56, 0.96], ["--claim", "over 90%"], "over 0.9"),
        (["20%", "56%", "96%"], ["--claim", "over 90%"], "over 0.9"),
    ],
)
def test_a_percentage_is_read_in_the_units_of_the_scores_or_refused(quick, tmp_path, scores, flags, read):
    rows = pd.DataFrame({"judge": scores * 20, "ann": scores * 20, "bot": ["a", "b"] * 30})
    rows.to_csv(tmp_path / "rows.csv", index=False)
    result, report = quick(*CHECKED, "--scale", "interval", "--system", "bot", *flags)
    if read is None:
        assert (result.status, "--options 0,100" in " ".join(result.err.split())) == (2, True)
    else:
        assert {(each["claim"], each["verdict"]) for each in report["claims"]} == {(read, "against")}
