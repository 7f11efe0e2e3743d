import pandas as pd

import validlens as vl
from browser import PHONE, scrolls_sideways, serious_findings, visit
from review.forms import HOSTILE

MINIMUMS = vl.Minimums(
    supported="convergent", spot_checks=0.9, most_parts=3, predicted_from=["turns", "site"], least_gain=0.35,
    portable_across="site", most_cost=10,
)  # fmt: skip


def statuses(candidate):
    return [each.status for each in candidate.criteria.values()]


def test_candidates_are_set_against_each_minimum_and_a_miss_gets_a_strategy(candidates, records):
    comparison = vl.compare(candidates, MINIMUMS, costs={"reports": 5, "composed": 10})
    reports, composed = comparison.candidates
    assert (statuses(reports), statuses(composed)) == (["missed", "met", "missed", "missed", "met"], ["met"] * 5)
    assert [each.strategy for each in reports.criteria.values()] == ["refining", None, "swapping", "piggybacking", None]
    assert (reports.outdone_by, comparison.conclusion) == (("composed",), "“composed” met every declared minimum.")
    kept = (records.ann == records.reported)[:40].sum()
    assert f"{kept} of 40 saved spot checks" in " ".join(reports.criteria["validity"].evidence)
    assert "40 of 40 saved spot checks" in " ".join(composed.criteria["validity"].evidence)
    moved = records[records.ann != records.reported]
    assert [each.item for each in composed.relabelling.items] == moved.id.astype(str).tolist()
    assert {each.group: each.changed for each in composed.relabelling.groups} == moved.site.value_counts().to_dict()


def test_no_strength_makes_up_for_a_miss_and_missing_evidence_is_never_a_pass(candidates):
    strict = vl.compare(candidates, vl.Minimums(supported="convergent", most_parts=2))
    assert "Every candidate missed a minimum" in strict.conclusion
    assert [each.outdone_by for each in strict.candidates] == [(), ()]
    unknown = vl.Minimums(no_problem_in="predictive", predicted_from="absent", least_gain=0.1, most_cost=1)
    assert statuses(vl.compare(candidates, unknown).candidates[1]) == ["unassessed"] * 5
    noise = vl.compare(candidates, vl.Minimums(predicted_from="noise", least_gain=0.2))
    assert noise.candidates[1].criteria["predictability"].status == "missed"


def test_the_commands_write_a_readable_comparison_and_the_changed_items(
    candidates, records, command, chromium, tmp_path
):
    for name, run in candidates.items():
        run.save(tmp_path / name)
    runs, minimums = [tmp_path / name for name in candidates], tmp_path / "minimums.toml"
    minimums.write_text("most_part = 3")
    assert "Did you mean 'most_parts'" in command("compare", *runs, "--minimums", minimums).err
    minimums.write_text('supported = ["convergent"]\nmost_cost = 5\n[costs]\nreports = 9\ncomposed = 2')
    assert "“composed” met every" in command("compare", *runs, "--minimums", minimums, "--out", tmp_path / "c.html").out
    with visit(chromium, tmp_path / "c.html", viewport=PHONE) as page:
        assert "Try bridging" in page.inner_text("body")
        assert "“reports” missed on resources." in page.inner_text("#answer")
        assert HOSTILE[0] in page.inner_text("body")
        assert (serious_findings(page), scrolls_sideways(page)) == ([], False)
    assert "measure different things" in command("diff", *runs, "--out", tmp_path / "changed.csv").out
    assert len(pd.read_csv(tmp_path / "changed.csv")) == (records.ann != records.reported).sum()


def test_a_table_without_ids_that_was_sorted_anew_is_not_matched_by_row():
    rows = pd.DataFrame({"reply": [f"Hi {row}" for row in range(60)], "judge": [1, 0, 0] * 20, "ann": [1, 0, 0] * 20})
    tables = {"first": rows, "reversed": rows[::-1].reset_index(drop=True)}
    runs = {name: vl.quick(table, concept="rude", judge="judge", humans="ann") for name, table in tables.items()}
    comparison = vl.compare(runs)
    assert (comparison.judges, "give them a column of ids" in comparison.answer) == (None, True)
    with_text = vl.quick(rows, concept="rude", judge="judge", humans="ann", text="reply")
    assert vl.compare({"first": runs["first"], "with text": with_text}).judges.labelled == 60


def test_judges_that_agree_wherever_both_answered_differ_by_exactly_nothing_there():
    rows = pd.DataFrame({"whole": [1, 2, 3, 4, 5] * 20, "ann": [2, 2, 3, 5, 4] * 20})
    rows["gaps"] = rows["whole"].mask(rows.index % 21 == 0)
    runs = {
        name: vl.quick(rows, concept="rude", judge=name, humans="ann", scale="interval") for name in ("whole", "gaps")
    }
    assert dict(vl.compare(runs).judges.contests[0].where_both_answered) == {"value": 0, "low": 0, "high": 0}
