"""Stored data keeps opening: all that release 0.1.0 wrote, read through the public interface alone.

format_1/README.md says what each fixture is.
"""

import json
import runpy
import shutil
from collections import Counter
from datetime import date
from pathlib import Path

import pandas as pd
import pytest

import validlens as vl
from builders import study

FORMAT_1 = Path(__file__).with_name("format_1")
QUICK = [
    *("--concept", "rude replies", "--judge", "judge", "--text", "text", "--group", "site", "--cluster", "chat"),
    *("--humans", "rater_a,rater_b,rater_c", "--humans-checked", "the answers were planted"),
]
RUNS = ["run", "quick/run", "audit/run"]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "format_1")


@pytest.fixture
def declared(folder):
    """The study of the stored audit, under the module name that `validlens audit` gave it and its lock holds."""
    return runpy.run_path(str(folder / "audit/study.py"), run_name="study_study")["study"]


@pytest.fixture
def audit_again(folder, command):
    """Runs the command that made the stored `quick` or `audit` run, into the same folder."""

    def again(name):
        given = [folder / "quick/replies.csv", *QUICK] if name == "quick" else [folder / "audit/study.py"]
        result = command(name, *given, "--out", folder / name / "run")
        assert result.status == 0, result.err
        return vl.Run.load(folder / name / "run")

    return again


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def read_csv(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False).set_index("id")


def lost(now, saved, where=""):
    """Return the places of saved values that are no longer there. A later release may have added fields."""
    if isinstance(saved, dict) and isinstance(now, dict):
        gone = [f"{where}.{key}" for key in saved if key not in now]
        return gone + [place for key in saved if key in now for place in lost(now[key], saved[key], f"{where}.{key}")]
    if isinstance(saved, list) and isinstance(now, list) and len(now) == len(saved):
        return [place for row, each in enumerate(saved) for place in lost(now[row], each, f"{where}[{row}]")]
    return [] if now == saved else [where]


def statuses(run):
    return {each.sign_off.by: each.status for each in run.signatures}


def voided_by_the_figures_alone(run):
    """Return who signed, if corrected figures void every sign-off and no other signed part differs from 0.1's."""
    for each in run.signatures:
        assert (each.status, each.summary) == ("void", "Void: the figures or verdicts changed after signing.")
    assert run.earlier_parts
    for earlier in run.earlier_parts.values():
        assert [part for part, digest in run.signed_parts.items() if earlier[part] != digest] == ["figures"]
    return set(statuses(run))


# Saved runs


@pytest.mark.parametrize("name", RUNS)
def test_a_run_opens_whole(folder, name):
    run = vl.Run.load(folder / name)
    assert lost(run.model_dump(mode="json"), read_json(folder / name / "run.json")) == []
    saved = pd.read_parquet(folder / name / "observations.parquet").astype(object)
    pd.testing.assert_frame_equal(run.to_frame("observations")[saved.columns].astype(object), saved)


@pytest.mark.parametrize("name", RUNS)
def test_a_run_renders_and_verifies(folder, command, name):
    title = read_json(folder / name / "run.json")["title"]
    for report in ("report.html", "report.md", "report.json"):
        assert command("report", folder / name, "--out", folder / report).status == 0
        assert title in (folder / report).read_text(encoding="utf-8")
    result = command("verify", folder / name)
    assert result.status == 0, result.out + result.err


def test_the_smallest_run_has_its_figures_reviews_and_sign_off(folder):
    # Twelve replies: the judge flags three, misses one that both raters flag, and gives no answer for the last.
    run = vl.Run.load(folder / "run")
    assert list(run.items.ids[:2]) == ["007", "NA"]
    assert len(run.to_frame("observations")) == 3 * 12
    assert (run.measurements[0].value, run.measurements[0].n_missing) == (3 / 11, 1)
    assert [each.value for each in run.findings if each.statistic == "sensitivity"] == [3 / 4]
    assert "It takes in teasing." in vl.render(run, folder / "report.md").read_text()
    run = vl.with_reviews(run, folder / "run")
    assert [(each.number, each.status) for each in run.objections] == [(1, "declined")]
    assert [each.status for each in run.signatures] == ["valid"]


@pytest.mark.parametrize("name", ["quick", "audit"])
def test_a_run_has_the_items_and_the_measurement_of_its_table(folder, name):
    run, replies = vl.Run.load(folder / name / "run"), read_csv(folder / name / "replies.csv")
    assert [(item.id, item.text) for item in run.items][:60] == list(replies["text"].items())
    # Both judges flag the replies that say "fool", and give no answer for the last.
    flagged = replies["text"].str.contains("fool").sum()
    assert (run.measurements[0].value, run.measurements[0].n_missing) == (pytest.approx(flagged / 59), 1)


@pytest.mark.parametrize("name", ["quick", "audit"])
def test_a_sign_off_holds_on_loading_and_only_corrected_figures_void_it(folder, command, audit_again, name):
    saved = folder / name / "run"
    assert statuses(vl.Run.load(saved)) == {"Signer A": "valid"}
    assert statuses(vl.with_reviews(vl.Run.load(saved), saved)) == {"Signer A": "valid"}
    verified = command("verify", saved)
    assert (verified.status, "Holds until" in verified.out, "comes out as" in verified.out) == (0, True, True)
    assert voided_by_the_figures_alone(audit_again(name)) == {"Signer A"}
    assert command("verify", saved).status == 0


@pytest.mark.parametrize("name", ["quick", "audit"])
def test_a_changed_label_voids_a_sign_off(folder, audit_again, name):
    replies = read_csv(folder / name / "replies.csv")
    replies.loc["001", "rater_a"] = "yes"
    replies.to_csv(folder / name / "replies.csv")
    (signature,) = audit_again(name).signatures
    assert (signature.status, "the answers" in signature.summary) == ("void", True)


def test_objections_keep_their_numbers_and_responses(folder, audit_again):
    expected = [
        (1, "Model A", "resolved"),
        (2, "Reviewer A", "declined"),
        (3, "Reviewer A", "accepted"),
        (4, "Reviewer B", "resolved"),
        (5, "Reviewer B", "open"),
        (6, "Reviewer B", "open"),
        (7, "Reviewer A", "open"),
    ]
    for run in (vl.Run.load(folder / "audit/run"), audit_again("audit")):
        assert [(each.number, each.by, each.status) for each in run.objections] == expected


def test_carried_evidence_is_still_cited(folder, declared):
    (carried,) = declared.interrogate().carried
    assert lost(carried.model_dump(mode="json"), read_json(folder / "audit/carried.json")) == []


# Returned forms


@pytest.fixture
def imported(folder, command):
    """Imports a form into a copy of the stored audit that has no reviews, and returns the review in it."""

    def review(file):
        assert command("audit", folder / "audit/study.py", "--out", folder / "fresh").status == 0
        result = command("review", "import", folder / "fresh", folder / "forms" / file)
        assert result.status == 0, result.out + result.err
        run = vl.Run.load(folder / "fresh")
        (found,) = [each for each in run.reviews if each.kind == "human"]
        assert found.is_of(run.concept)
        # It is read as the release read it, so importing it where the release did would add nothing.
        saved = read_json(folder / "audit/run/reviews.json")["reviews"]
        (same,) = [each for each in saved if each["copy_id"] == found.copy_id]
        same = {key: value for key, value in same.items() if key not in ("made", "qualified")}
        assert lost(found.model_dump(mode="json"), same) == []
        return found

    return review


def test_a_concept_review_in_a_spreadsheet_imports(imported):
    review = imported("concept.xlsx")
    assert (review.by, review.may_quote, review.use.acceptable) == ("Reviewer A", True, "yes")
    assert [(each.clause, each.stance, each.text, each.counterexample) for each in review.comments if each.objects] == [
        ("definition", "too_broad", "It takes in teasing.", "Oh, you rascal — naïve as ever.")
    ]
    assert [(each.text, each.affects) for each in review.harms] == [("Banter is flagged.", "Regular users")]


def test_a_concept_review_from_a_page_imports(imported):
    review = imported("concept.json")
    assert (review.by, review.role, review.may_quote) == ("Reviewer B", "Test role", False)
    assert [(each.clause, each.stance, each.text, each.counterexample) for each in review.comments if each.objects] == [
        ("phenomenon:insults", "too_narrow", "Mockery is rude too.", "Oh, très clever.")
    ]
    assert [(each.text, each.severity) for each in review.harms] == [("Sarcasm is missed.", "high")]
    assert (review.use.acceptable, review.use.text) == ("no", "Staff could be blamed.")


@pytest.mark.parametrize(
    ("file", "first"), [("spot-check.xlsx", [("yes", "no", "It is a joke.")]), ("spot-check.json", [])]
)
def test_spot_checks_import(folder, imported, file, first):
    checks, replies = imported(file).spot_checks, read_csv(folder / "audit/replies.csv")
    assert [each.shown == "yes" for each in checks] == ["fool" in replies["text"][each.item] for each in checks]
    # Apart from the spreadsheet's first, all six are answered as rater_a did.
    rest = [(replies["rater_a"][each.item], replies["rater_a"][each.item], None) for each in checks[len(first) :]]
    assert [(each.fits, each.should_count, each.text) for each in checks] == first + rest
    assert len(checks) == 6


@pytest.mark.parametrize(("file", "rater"), [("rate.xlsx", "Rater D"), ("rate.json", "Rater E")])
def test_ratings_import(folder, imported, file, rater):
    review, replies = imported(file), read_csv(folder / "audit/replies.csv")
    # All twelve are answered as rater_a did, but the first allows both answers and the second is skipped.
    expected = [replies["rater_a"][each.item] for each in review.ratings]
    expected[1] = None
    assert (review.by, [each.answer for each in review.ratings]) == (rater, expected)
    assert [len(each.also_reasonable) for each in review.ratings] == [1] + [0] * 11


def test_forms_that_were_imported_before_change_nothing(folder, command):
    files = [folder / "forms" / f"{form}.{kind}" for form in ("concept", "spot-check") for kind in ("xlsx", "json")]
    assert command("review", "import", folder / "audit/run", *files).status == 0
    run = vl.Run.load(folder / "audit/run")
    assert len(run.reviews) == len(read_json(FORMAT_1 / "audit/run/run.json")["reviews"])
    assert statuses(run) == {"Signer A": "valid"}


@pytest.mark.parametrize("audited_since", [False, True], ids=["as saved", "audited since"])
@pytest.mark.parametrize(
    ("name", "file", "signer"),
    [
        ("quick", "quick/sign-off.xlsx", "Signer B"),
        ("audit", "forms/sign-off.xlsx", "Signer B"),
        ("audit", "forms/sign-off.json", "Signer C"),
    ],
)
def test_a_sign_off_imported_only_now_holds_for_its_figures(
    folder, command, audit_again, name, file, signer, audited_since
):
    if audited_since:
        audit_again(name)
    assert command("review", "import", folder / name / "run", folder / file).status == 0
    run = vl.Run.load(folder / name / "run")
    if audited_since:
        assert voided_by_the_figures_alone(run) == {"Signer A", signer}
    else:
        assert statuses(run) == {"Signer A": "valid", signer: "valid"}
    (signed,) = [each for each in run.sign_offs if each.by == signer]
    assert (signed.role, signed.signed, signed.expires) == ("Test role", date(2024, 1, 15), date(2999, 12, 31))
    assert (signed.conclusion, signed.statement) == ("fit_with_limits", "The sample is small.")
    assert signed.permitted_uses == ("Choosing what to read first", "Tracking trends")
    assert signed.dissent == "Reviewer A finds it too broad."


# A drawn sample


@pytest.mark.parametrize("part", ["sealed", "development"])
def test_a_sample_has_its_probabilities(folder, part):
    replies = read_csv(folder / "audit/replies.csv")
    ids = {name: list(read_csv(folder / f"audit/labels/{name}.csv").index) for name in ("sealed", "development")}
    drawn = ids["sealed"] + ids["development"]
    # A stratum is a site with an answer of the judge's. The drawn chats were then dealt into the two parts.
    stratum = {item: (row.site, "fool" in row.text, "withheld" in row.text) for item, row in replies.iterrows()}
    sizes, taken = Counter(stratum.values()), Counter(stratum[item] for item in drawn)
    share = replies["chat"][ids[part]].nunique() / replies["chat"][drawn].nunique()
    expected = {item: share * taken[stratum[item]] / sizes[stratum[item]] for item in ids[part]}
    assert vl.Sample.load(folder / "audit/labels", part).probabilities == pytest.approx(expected)


def test_an_unchanged_study_adds_no_look_and_a_changed_label_adds_one(folder, declared):
    def looks():
        sample = declared.interrogate().profiles["drawn"].provenance.sample
        return sample.looks, sample.versions

    assert looks() == (2, 1)
    assert (folder / "audit/labels/looks.jsonl").read_bytes() == (FORMAT_1 / "audit/labels/looks.jsonl").read_bytes()
    sealed = read_csv(folder / "audit/labels/sealed.csv")
    sealed.assign(insults=["", *sealed["insults"][1:]]).to_csv(folder / "audit/labels/sealed.csv")
    assert looks() == (3, 1)


# A lock


def test_a_lock_reports_no_change(folder, declared):
    lock = declared.interrogate().lock
    assert (lock.fingerprint, lock.changes) == (read_json(folder / "audit/plan.lock.json")["fingerprint"], ())


def test_a_lock_reports_a_changed_bar(folder, audit_again):
    file = folder / "audit/study.py"
    file.write_text(file.read_text().replace("vl.AtLeast(0.6, why=", "vl.AtLeast(0.45, why="))
    (change,) = audit_again("audit").lock.changes
    assert (change.setting, change.before, change.after) == ("expect", "at least 0.6", "at least 0.45")


# A recording and caches


def judge_answers(frame):
    rows = frame[frame["instrument"].astype(str).str.startswith("judge")]
    return rows[["instrument", "item", "repeat", "option"]].astype(str).to_numpy().tolist()


@pytest.mark.parametrize("source", ["recording", "cache"])
def test_stored_answers_stand_in_for_the_model(folder, declared, source):
    cache = vl.Cache(folder / "audit/cache.sqlite" if source == "cache" else None)
    run = declared.interrogate(vl.Runtime(cache=cache, meter=vl.Meter(max_calls=0)), live=source == "cache")
    cache.close()
    recorded = pd.read_csv(folder / "audit/recorded/observations.csv", dtype=str, keep_default_na=False)
    assert judge_answers(run.to_frame("observations")) == judge_answers(recorded)


class Remembered(vl.Backend):
    """Stands for the model whose answers are in the cache."""

    @classmethod
    def type_name(cls):
        return "tests.Remembered"

    def answer(self, requests, deliver, runtime):
        assert not requests, "the cached answers were not found"


def cached_study(model):
    return study({"judge": [0, 0], "text": ["You fool.", "Hello."]}, instrument=vl.Judge(name="judge", model=model))


def test_a_cache_of_format_1_still_answers(folder):
    runtime = vl.Runtime(cache=vl.Cache(folder / "cache.sqlite"))
    run = cached_study(Remembered(id="remembered")).interrogate(runtime)
    runtime.cache.close()
    assert run.to_frame("observations")["option"].tolist() == ["yes", "no"]
