"""The conclusion for a declared use."""

import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import validlens as vl
from benchmarks import planted_defects
from benchmarks.planted_world import Audit
from builders import CHECKED, CONTEXT, plan, study
from validlens import validity as v
from validlens.validity.reviews import Rating

TRUTH = np.where(np.arange(1200) % 5 == 0, "yes", "no")
TOPICS = np.repeat(["north", "south"], 600)
AGREEMENT = v.convergent.Agreement(reference="panel")
APPROVAL = vl.Review(
    by="Cy",
    kind="human",
    version="1",
    comments=[vl.Comment(clause="definition", stance="agree")],
    use=vl.UseJudgement(acceptable="yes"),
)


def is_rude(item):
    return "idiot" in item.text


def perfect(use, stakes, *checks, context=None, **changes):
    """A judge that can be run again and is never wrong, with a checked rater on every item."""
    text = np.where(TRUTH == "yes", "you idiot", "hello")
    fields = {
        "instrument": vl.Function(name="judge", function=is_rude),
        "context": CONTEXT.replace(use=use, stakes=stakes, **context or {}),
        "items": {"group": "topic"},
    }
    columns = {"judge": TRUTH, "ann": TRUTH, "text": text, "topic": TOPICS}
    return study(columns, humans=["ann"], checks=[AGREEMENT, *checks], **fields | changes).interrogate()


def still_open(run):
    return {each.name for each in run.requirements if each.is_open}


def test_a_perfect_judge_gets_a_plain_yes_for_tracking_at_low_stakes(tmp_path):
    run = perfect("track", "low")
    assert run.conclusion == "fit"
    run.require()
    first = vl.render(run, tmp_path / "report.md").read_text(encoding="utf-8").partition('## <a id="checks')[0]
    assert "1.1 **You may rely on this.**" in first
    assert first.partition("**Not needed for this use**")[2].count("**Not checked**") == 6


def test_acting_at_high_stakes_gets_a_yes_only_once_all_of_its_evidence_is_in():
    bare = perfect("act", "high")
    assert bare.conclusion == "open"
    lacking = {"false_flag_gap", "probes", "robustness", "definition_review", "miss_gap", "harms_review"}
    assert still_open(bare) == lacking
    with pytest.raises(AssertionError, match=r"The conclusion is open, not fit\.\n  Required, equal false flags"):
        bare.require("fit")

    examples = pd.DataFrame({"text": ["what an idiot", "idiom"] * 30, "phenomenon": ["insults", None] * 30})
    probes = vl.Items(frame=examples.assign(id=[f"p{row}" for row in range(60)]), text="text")
    checks = [v.consequential.ErrorGaps(reference="panel"), v.content.Probes(), v.reliability.Padding()]
    assert perfect("act", "high", *checks, probes=probes, reviews=[APPROVAL]).conclusion == "fit"
    assert perfect("act", "high", *checks, probes=probes).conclusion == "open"
    for left_out in checks:
        rest = [check for check in checks if check is not left_out]
        assert perfect("act", "high", *rest, probes=probes, reviews=[APPROVAL]).conclusion == "open"


@pytest.mark.parametrize(("items", "listed"), [({}, False), ({"system": "topic"}, True)])
def test_blind_raters_are_required_only_where_there_are_systems_to_tell_apart(items, listed):
    run = perfect("estimate", "medium", items=items)
    assert ("blind_raters" in [each.name for each in run.requirements]) == listed
    assert ("blind_raters" in [each.statistic for each in run.label_findings]) == listed


def test_a_study_can_require_more_or_waive_a_part_for_a_printed_reason(tmp_path):
    assert still_open(perfect("track", "low", context={"requires": ["predictive"]})) == {"predictive"}
    waived = perfect("act", "low", context={"waives": {"false_flag_gap": "All users are staff"}})
    assert waived.conclusion == "fit"
    assert ". All users are staff." in vl.render(waived, tmp_path / "r.md").read_text(encoding="utf-8")


def test_waiving_the_evidence_that_the_answers_are_right_earns_no_yes():
    context = CONTEXT.replace(use="track", stakes="low", waives={"agreement": "No budget"})
    assert study({"judge": TRUTH}, context=context).interrogate().conclusion == "untested"


def test_a_poor_judge_qualifies_a_corrected_estimate_and_is_unfit_for_tracking(tmp_path):
    def run(use):
        columns = {"judge": np.roll(TRUTH, 1), "ann": TRUTH}
        context = CONTEXT.replace(use=use, stakes="low")
        return study(columns, humans=["ann"], checks=[AGREEMENT], context=context).interrogate()

    assert (run("estimate").conclusion, run("track").conclusion) == ("fit", "unfit")
    assert "this, with reservations." in vl.render(run("estimate"), tmp_path / "r.md").read_text(encoding="utf-8")


def test_a_serious_harm_or_discordant_raters_withhold_a_yes_that_does_not_require_them():
    harm = vl.Review(by="Cy", kind="human", version="1", harms=[vl.Harm(text="It silences people", severity="high")])
    assert perfect("track", "low", reviews=[harm]).conclusion == "unfit"
    columns = {"judge": TRUTH, "ann": TRUTH, "bo": np.roll(TRUTH, 1), "cy": TRUTH}
    checks = [v.reliability.Raters(reference="panel", required=False)]
    context = CONTEXT.replace(use="estimate", stakes="low")
    run = study(columns, humans=["ann", "bo", "cy"], checks=checks, context=context).interrogate()
    assert (still_open(run), run.conclusion) == (set(), "unfit")


def test_ratings_that_come_later_bring_the_checks_that_the_use_requires():
    ratings = [Rating(item=f"i{row}", indicator="insults", answer=answer) for row, answer in enumerate(TRUTH)]
    review = vl.Review(by="Cy", kind="human", version="1", ratings=ratings, qualified=CHECKED)
    fields = {"context": CONTEXT.replace(use="act", stakes="low"), "items": {"group": "topic"}}
    declared = study({"judge": TRUTH, "topic": TOPICS}, **fields)
    assert declared.interrogate().next_steps == ("Raters should label a random sample of the replies.",)
    assert declared.replace(reviews=[review]).interrogate().conclusion == "fit"
    assert declared.replace(reviews=[review.replace(qualified=None)]).interrogate().conclusion == "open"


def test_a_claim_at_high_stakes_needs_room_for_what_the_key_shows_that_raters_miss():
    def run(limit):
        frame = pd.DataFrame({"id": [f"i{row}" for row in range(600)], "key": TRUTH[:600]})
        declared = study(
            {"judge": TRUTH, "ann": TRUTH, "bo": TRUTH},
            humans=["ann", "bo"],
            claims=[vl.Claim(under=limit)],
            context=CONTEXT.replace(stakes="high"),
            reviews=[APPROVAL],
        )
        checks = [v.reliability.Raters(reference="panel"), v.reliability.AnswerKey(reference="panel", key="key")]
        key = vl.Ratings(name="key", frame=frame, raters="key")
        return declared.replace(references=[*declared.references, key], checks=checks).interrogate()

    roomy = run(0.3)
    assert roomy.conclusion == "fit"
    tight = run(roomy.claims[0].high * 1.001)
    assert (tight.claims[0].verdict, still_open(tight)) == ("supports", {"miss_margin"})


@pytest.mark.parametrize(
    "row", [row for row in planted_defects.ROWS if row.target == "withhold"], ids=lambda row: row.name
)
@pytest.mark.parametrize("use", ["estimate", "track", "act"])
def test_circular_tuned_or_hand_picked_labels_never_earn_a_yes(row, use, tmp_path):
    audit = Audit(row.world, np.random.default_rng(zlib.crc32(row.name.encode())))
    if row.prompts > 1:
        planted_defects.choose_the_best_prompt(audit, row, tmp_path)
    declared = audit.study(["convergent"])
    # The bars and the claim are so lax that nothing but the labels' origin stands in the way.
    lax = v.convergent.Agreement(reference="panel", expect=vl.AtLeast(0), sensitivity=None, precision=None)
    waives = {"completeness": "not at issue", "false_flag_gap": "not at issue"}
    declared = declared.replace(context=declared.context.replace(use=use, stakes="low", waives=waives), checks=[lax])
    assert declared.interrogate().conclusion in ("open", "untested")
    assert declared.replace(claims=[vl.Claim(under=0.9)]).interrogate().claims[0].verdict == "inconclusive"


def test_a_study_that_names_no_use_is_held_to_tracking_at_its_stakes():
    columns = {"judge": TRUTH, "ann": TRUTH}
    declared = study(columns, humans=["ann"], checks=[AGREEMENT], operationalization=plan())
    assert still_open(declared.interrogate()) == {"probes", "repeats", "rival_gap", "definition_review"}
    assert declared.replace(context=CONTEXT.replace(stakes="low")).interrogate().conclusion == "fit"


@pytest.mark.parametrize("name", ["quick", "audit"])
def test_a_run_of_the_first_release_has_the_conclusion_that_its_findings_imply(name):
    run = vl.Run.load(Path(__file__).parents[1] / "project/format_1" / name / "run")
    assert (run.claims, [each.status for each in run.signatures]) == ((), ["valid"])
    assert run.requirements[0].name == "agreement"
    assert run.requirements[0].verdict != "supports"
    assert run.conclusion in ("open", "unfit")


def test_claims_uses_and_waivers_added_after_a_lock_of_the_first_release_are_listed():
    lock = next((Path(__file__).parents[1] / "project/format_1/audit").glob("*lock*"))
    context = CONTEXT.replace(use="track", waives={"probes": "None written"})
    changes = (
        study({"judge": TRUTH}, claims=[vl.Claim(under=0.5)], context=context, lock=lock).interrogate().lock.changes
    )
    assert [(each.setting, each.after) for each in changes if each.check is None and each.after] == [
        ("claims", "“under 0.5”"),
        ("use", "track"),
        ("waives", "probes"),
    ]


def test_a_moved_limit_is_a_change_and_a_new_reason_is_not(tmp_path):
    declared = study({"judge": TRUTH}, claims=[vl.Claim(under=0.1)], lock=tmp_path / "plan.lock")
    declared.freeze()
    assert declared.replace(claims=[vl.Claim(under=0.1, why="Policy")]).interrogate().lock.changes == ()
    moved = declared.replace(claims=[vl.Claim(under=0.3)]).interrogate().lock.changes
    assert [(each.before, each.after) for each in moved] == [("“under 0.1”", None), (None, "“under 0.3”")]


def test_a_claims_verdict_is_signed_and_verified(tmp_path):
    run = study({"judge": TRUTH, "ann": TRUTH}, humans=["ann"], claims=[vl.Claim(under=0.1)]).interrogate()
    forged = run.replace(claims=[run.claims[0].replace(verdict="supports")])
    assert forged.signed_parts["figures"] != run.signed_parts["figures"]
    forged.save(tmp_path / "run")
    (alteration,) = vl.verify(tmp_path / "run").alterations
    assert "verdict is saved as supports and comes out as against" in alteration


def test_a_model_under_test_is_no_rater_and_so_nothing_is_circular():
    declared = study({"judge": TRUTH, "lm": TRUTH}, humans=["lm"], panel={"kind": "model", "models": "m"})
    judge = declared.instrument.replace(kind="model", models="m")
    run = declared.replace(instrument=judge, checks=[AGREEMENT], context=CONTEXT.replace(stakes="low")).interrogate()
    extracted = run.replace(declaration=run.declaration | {"instrument": {"type": vl.GreedyExtraction.type_name()}})
    assert "People should label" in " ".join(run.next_steps)
    assert "People should label" not in " ".join(extracted.next_steps)


@pytest.mark.parametrize("use", ["estimate", "track"])
@pytest.mark.parametrize(
    ("flaw", "lacking"),
    [
        ({"sample": vl.Sample(versions=2)}, "fresh labels that played no part in revising the judge."),
        ({"used_for_tuning": True}, "fresh labels that played no part in revising the judge."),
        ({"saw_answers": True}, "labels given without seeing the answers from the judge."),
    ],
)
def test_the_answer_names_the_flaw_in_the_labels_and_does_not_blame_checked_raters(tmp_path, use, flaw, lacking):
    context = CONTEXT.replace(use=use, stakes="low")
    declared = study({"judge": TRUTH, "ann": TRUTH}, humans=["ann"], panel=flaw, checks=[AGREEMENT], context=context)
    report = vl.render(declared.interrogate(), tmp_path / "report.md").read_text(encoding="utf-8")
    assert f"Still to be shown: {'agreement with ' if use == 'track' else ''}{lacking}" in report


def test_a_yes_names_the_stakes_that_it_was_held_to(tmp_path):
    table = pd.DataFrame({"judge": TRUTH, "ann": TRUTH})  # A first look that names no use is held to low stakes.
    run = vl.quick(table, concept="rude replies", judge="judge", humans="ann", humans_checked="planted")
    assert "only for the use below, at low stakes" in vl.render(run, tmp_path / "r.md").read_text(encoding="utf-8")
