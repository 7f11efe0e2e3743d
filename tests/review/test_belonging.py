"""Another audit's files, and sign-offs that cannot be meant."""

import json

import pytest

import validlens as vl
from builders import CONTEXT, study
from review.forms import SIGNED, TRUTHFUL, answers, columns, returned, taken_in
from review.sent_back import refusal

TOO_BROAD = ("Clause 1.", "make of it", "Too broad")
RUDE, LEAKY = "replies that are rude to the customer", "replies that give away private data"


@pytest.fixture
def quick(command, tmp_path):
    def audit(out, concept, word="Reply"):
        rows = [{"text": text.replace("Reply", word), "judge": "no"} for text in columns(30)["text"]]
        (tmp_path / "rows.json").write_text(json.dumps(rows))
        options = ["--concept", concept, "--judge", "judge", "--text", "text", "--out", tmp_path / out]
        assert command("quick", tmp_path / "rows.json", *options).status == 0
        return tmp_path / out

    return audit


@pytest.mark.parametrize(("concept", "word", "why"), [(LEAKY, "Reply", "another"), (RUDE, "Post", "other items")])
def test_files_of_another_quick_audit_are_refused(quick, concept, word, why):
    first, second = quick("first", RUDE), quick("second", concept, word)
    for form, rules in (("concept", [TOO_BROAD]), ("rate", TRUTHFUL), ("sign-off", SIGNED)):
        sheet = returned(first, form, answers(*rules), name=f"{form}.xlsx", ratings=3, spot_checks=0)
        message = refusal(second, sheet)
        assert (why in message, "--same-audit" in message) == (True, True)
    assert not (second / "reviews.json").exists()
    assert len(taken_in(second, first.parent / "concept.xlsx", same_audit=True).objections) == 1


def test_a_late_file_of_a_run_that_the_folder_once_held_is_taken(quick):
    sheet = returned(quick("run", RUDE), "concept", answers(TOO_BROAD), ratings=0, spot_checks=0)
    quick("run", f"{RUDE} or the staff")
    assert [each.outdated for each in taken_in(quick("run", f"{RUDE} or anyone"), sheet).objections] == [True]


@pytest.mark.parametrize("use", ["Blocking replies", "To block a rude reply at once"])
def test_a_sign_off_cannot_permit_what_the_study_rules_out(tmp_path, use):
    context = CONTEXT.replace(not_for=["blocking replies, which needs a stricter test"])
    study(columns(), context=context).interrogate().save(folder := tmp_path / "run")
    rules = [("", "be used for", f"Counting replies\n{use}"), *SIGNED]
    assert f"permits {use!r}" in refusal(
        folder, returned(folder, "sign-off", answers(*rules), ratings=0, spot_checks=0)
    )


def test_a_sign_off_that_comes_after_a_repeat_audit_holds_and_reads_rightly(saved, tmp_path):
    limits = [("", "good enough?", "Good enough for the uses listed, with limits"), ("", "any limits", "English only.")]
    sheet = returned(saved, "sign-off", answers(*limits, *SIGNED), ratings=0, spot_checks=0)
    run = vl.Run.load(saved)
    vl.with_reviews(run.replace(created=run.created.replace(year=2998, day=1)), saved).save(saved)
    report = vl.render(taken_in(saved, sheet), tmp_path / "report.md").read_text()
    assert "Signed ahead of the evidence, until 31 December 2999" in report.split("\n\n")[1]
    assert "limits. Permitted uses: Choosing what to read first; Tracking trends. Limits and reasons: English" in report
