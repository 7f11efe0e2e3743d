import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import validlens as vl
from browser import PHONE, scrolls_sideways, serious_findings, visit
from builders import study
from planted import pairs

MARKUP = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(1)
    truth = random.random(300) < 0.3
    errors = {"poor": 0.3, "good": 0.1, "near": 0.12}
    judges = {name: truth ^ (random.random(300) < rate) for name, rate in errors.items()}
    texts = [f"Reply {row} {MARKUP}" for row in range(300)]
    return pd.DataFrame({"ann": truth, "bo": truth, **judges, "site": ["north", "south"] * 150, "text": texts})


def run_of(table, judge, humans="ann", **changes):
    return study(table.assign(judge=table[judge]), humans=humans, items={"group": "site"}, **changes).interrogate()


@pytest.fixture(scope="module")
def runs(table):
    return {name: run_of(table, name) for name in ("poor", "good", "near")}


def test_compare_says_which_judge_is_better_without_minimums(runs, table):
    comparison = vl.compare({name: runs[name] for name in ("poor", "good")})
    kappas = [cohen_kappa_score(table[name], table.ann) for name in ("poor", "good")]
    (contest,) = comparison.judges.contests
    assert comparison.answer == "“good” agrees with the panel better than “poor”."
    assert [each.agreement.value for each in comparison.judges.judges] == pytest.approx(kappas)
    assert contest.difference.value == pytest.approx(kappas[1] - kappas[0])
    mended = table[(table.poor != table.ann) & (table.good == table.ann)]
    assert {each.group: each.put_right for each in contest.groups} == mended.site.value_counts().to_dict()
    assert contest.gone_wrong == ((table.poor == table.ann) & (table.good != table.ann)).sum()


def test_counts_beside_a_weighted_agreement_are_said_not_to_be_weighted(runs, table, tmp_path):
    sample = vl.Sample(probabilities={f"i{row}": 1 if flagged else 0.5 for row, flagged in enumerate(table.poor)})
    drawn = {name: run_of(table, name, panel={"sample": sample}) for name in ("poor", "good")}
    why = "The labelled ones are not an exact cross-section"
    assert why in str(vl.diff(*drawn.values()))
    assert why not in str(vl.diff(runs["poor"], runs["good"]))
    for name, run, times in (("drawn", drawn["poor"], 2), ("even", runs["poor"], 0)):
        vl.improve(run, "good", sample=tmp_path / f"{name}-split").save(tmp_path / name)
        assert (tmp_path / name / "improvement.html").read_text(encoding="utf-8").count(why) == times


def test_pairs_are_broken_down_by_each_of_their_two_systems(tmp_path):
    frame = pairs.pairs(bias="doe")
    before, after = (
        pairs.study(each).interrogate() for each in (frame, frame.assign(judge=frame.ann, swapped=frame.ann))
    )
    wrong = (frame.judge != frame.ann) | (frame.swapped != frame.ann)
    within = {name: (frame.by_left == name) | (frame.by_right == name) for name in pairs.STRENGTHS}
    expected = {name: (members.sum(), (members & wrong).sum()) for name, members in within.items()}
    changes = vl.diff(before, after)
    assert {each.group: (each.shared, each.changed) for each in changes.relabelling.groups} == expected
    (contest,) = vl.compare({"before": before, "after": after}).judges.contests
    assert {each.group: (each.labelled, each.put_right) for each in contest.groups} == expected
    assert "“doe”" in str(changes)
    assert "doe" not in re.findall(r"\w+", vl.diff(before, after, mask="systems").model_dump_json())

    whole, *systems = vl.improve(before, sample=tmp_path).counts
    chosen_on = frame.id.isin(vl.Sample.load(tmp_path, "development").probabilities)
    assert whole.labelled == chosen_on.sum()
    assert {each.group: (each.labelled, each.wrong) for each in systems} == {
        name: ((members & chosen_on).sum(), (members & chosen_on & wrong).sum()) for name, members in within.items()
    }


def test_several_candidates_get_wider_ranges_and_a_close_call_stays_open(runs):
    two, three = (vl.compare(dict(list(runs.items())[:count])) for count in (2, 3))
    assert three.judges.contests[0].difference.low < two.judges.contests[0].difference.low
    assert three.judges.best is None
    assert three.answer.startswith("It is too close to tell whether “good” or “near”")
    assert three.judges.contests[2].labels_needed > 300


def test_items_are_matched_by_id_whatever_their_order(runs, table):
    shuffled = run_of(table.assign(id=[f"i{row}" for row in range(300)]).sample(250, random_state=0), "good")
    judges = vl.compare({"good": shuffled, "same": runs["good"]}).judges
    assert (judges.labelled, judges.contests[0].difference.value, judges.best) == (250, 0, None)


@pytest.mark.parametrize("panel", [{"kind": "model", "models": "big"}, {"used_for_tuning": True}])
def test_a_judge_that_the_labels_favour_is_not_declared_better(table, panel):
    twin = vl.Ratings(name="judge", frame=table, id=None, raters="good", kind="model", models="maker/big")
    table = table.assign(id=range(1, 301))
    both = {"poor": run_of(table, "poor", panel=panel), "twin": run_of(table, "good", panel=panel, instrument=twin)}
    comparison = vl.compare(both)
    assert (comparison.judges.contests[0].ahead, comparison.judges.best) == ("twin", None)
    assert "not a fair test" in comparison.answer
    assert comparison.judges.model_labelled == ("kind" in panel)


def test_unchecked_or_absent_labels_are_said_to_be_so(table):
    def answer(**changes):
        return vl.compare({name: run_of(table, name, **changes) for name in ("poor", "good")}).answer

    assert "Nobody checked the panel" in answer(panel={"qualified": None})
    assert "No run holds people's labels" in answer(humans=())


def test_diff_notices_a_changed_column_and_gives_the_change_a_paired_interval(runs, table):
    changes = vl.diff(runs["good"], runs["near"])
    assert f"gave {(table.good != table.near).sum()} of the same replies another answer" in changes.instrument[0]
    gaps = table.near.astype(int) - table.good.astype(int)
    (change,) = changes.changes
    assert change.value == pytest.approx(gaps.mean())
    assert change.high - change.low == pytest.approx(2 * 1.96 * gaps.sem(), rel=0.1)


def test_the_change_in_a_corrected_figure_on_fresh_items_adds_both_errors(table):
    labelled = table.assign(ann=table.ann.where(table.index % 3 == 0), id=range(300))
    months = labelled, labelled.assign(id=range(300, 600), ann=table.poor.where(table.index % 3 == 0))
    first, second = (run_of(each, "good", panel={"sample": vl.Sample()}) for each in months)
    was, now = (next(each for each in run.measurements if each.kind == "corrected") for run in (first, second))
    (change,) = vl.diff(first, second).changes
    assert change.value == pytest.approx(now.value - was.value)
    assert change.high - change.value == pytest.approx(np.hypot(now.high - now.value, was.value - was.low), rel=0.02)


def test_diff_notices_changed_labels(table):
    edited = table.assign(bo=table.bo ^ (table.index < 7))
    changes = vl.diff(*(run_of(each, "good", humans=["ann", "bo"]) for each in (table, edited)))
    assert changes.labels == ("The panel: 7 ratings changed. Their answer differs for 7 of the replies in both runs.",)
    assert changes.instrument == ()


def test_settings_that_a_later_release_added_are_no_change(command, tmp_path):
    stored = Path(__file__).parents[1] / "project" / "format_1" / "quick"
    (sheet,) = stored.glob("*.csv")
    command("quick", sheet, "--concept", "rude replies", "--judge", "judge", "--text", "text", "--out", tmp_path)
    old, new = vl.Run.load(stored / "run"), vl.Run.load(tmp_path)
    assert new.declaration["instrument"].keys() > old.declaration["instrument"].keys()
    assert vl.diff(old, new).instrument == vl.diff(new, old).instrument == ()


def test_the_page_of_a_diff_answers_first_and_quotes_items_as_text(runs, command, chromium, tmp_path):
    for name, run in runs.items():
        run.save(tmp_path / name)
    told = command("diff", tmp_path / "poor", tmp_path / "good", "--out", tmp_path / "diff.html").out
    assert told.startswith("Which judge is better:\n  - “after” agrees with the panel better")
    with visit(chromium, tmp_path / "diff.html", viewport=PHONE) as page:
        assert "“after” agrees with the panel better than “before”" in page.inner_text("#answer")
        assert MARKUP in page.text_content("#moves")
        assert (serious_findings(page), scrolls_sideways(page)) == ([], False)
    command("compare", *(tmp_path / name for name in runs), "--redact", "--out", tmp_path / "all.json")
    assert "Reply" not in (tmp_path / "all.json").read_text()
