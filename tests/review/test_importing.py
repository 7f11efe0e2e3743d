"""What is exported, and what becomes of the files that come back."""

import json
import re

import openpyxl
import pytest

import validlens as vl
from builders import CHECKED, CONTEXT, concept, finding, plan, study
from review.forms import SPOT_ON, TRUTHFUL, answers, columns, fill, returned, taken_in

TOO_BROAD = [("Clause 1.", "make of it", "Too broad"), ("Clause 1.", "Why?", "Banter is not rude.")]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def replies_on(page):
    return [int(number) for number in re.findall(r"Reply (\d+) is", page.read_text())]


def test_the_rating_forms_are_the_same_whatever_the_instrument_answered(tmp_path):
    exported = []
    for place, judge in enumerate([columns()["judge"], ["no"] * 89 + ["yes"]]):
        pages = vl.export_review(study(columns() | {"judge": judge}).interrogate(), tmp_path / str(place)).pages
        book = openpyxl.load_workbook(pages["rate"].with_suffix(".xlsx"))
        exported.append((pages["rate"].read_bytes(), [list(sheet.values) for sheet in book]))
    assert exported[0] == exported[1]


def test_rated_items_are_shuffled_and_none_is_spot_checked(saved, tmp_path):
    pages = vl.export_review(vl.Run.load(saved), tmp_path / "forms").pages
    rated, checked = replies_on(pages["rate"]), replies_on(pages["spot-check"])
    assert (len(set(rated)), len(set(checked)), set(rated) & set(checked)) == (50, 24, set())
    assert rated != sorted(rated)
    assert sum(row % 3 == 0 for row in checked) == min(12, 30 - sum(row % 3 == 0 for row in rated))


def test_a_run_without_texts_says_why_it_has_nothing_to_rate(tmp_path):
    exported = vl.export_review(study({"judge": ["yes", "no"]}).interrogate(), tmp_path)
    assert list(exported.pages) == ["concept", "sign-off"]
    assert "no text" in exported.notes[0]


def test_exporting_never_overwrites_answers(saved, tmp_path):
    sheet = returned(saved, "concept", answers(*TOO_BROAD), name="forms/concept.xlsx")
    before = sheet.read_bytes()
    with pytest.raises(vl.InputError, match=r"concept\.xlsx has answers"):
        vl.export_review(vl.Run.load(saved), tmp_path / "forms")
    assert sheet.read_bytes() == before


def test_importing_twice_changes_nothing(saved, command):
    sheet = returned(saved, "concept", answers(*TOO_BROAD))
    assert command("review", "import", saved, sheet).status == 0
    once = contents(saved)
    copy = fill(sheet, answers(), saved.parent / "saved again.xlsx")
    assert command("review", "import", saved, sheet).status == 0
    assert contents(saved) == once
    assert command("review", "import", saved, sheet, copy).status == 0
    assert [name for name, data in contents(saved).items() if data != once[name]] == ["reviews.json"]


def test_damaged_files_are_refused_by_name_while_the_others_go_in(saved, tmp_path, command):
    good = returned(saved, "concept", answers(*TOO_BROAD))
    blank = tmp_path / "forms/concept.xlsx"
    fill(blank, answers(("Clause 1.", "make of it", "Maybe")), tmp_path / "mistyped.xlsx")
    (tmp_path / "cut.xlsx").write_bytes(good.read_bytes()[:3000])
    (tmp_path / "cut.json").write_text('{"header": {"format": 1')
    (tmp_path / "newer.json").write_text(json.dumps({"header": {"format": 2}}))
    (tmp_path / "other.csv").write_text("id,label\n1,yes\n")
    stray = openpyxl.load_workbook(good)
    stray.worksheets[0]["B3"] = "I object"
    stray.save(tmp_path / "stray.xlsx")
    other = concept(background=vl.BackgroundConcept(name="Flattery", meanings={"plain": vl.Meaning(text="Praise")}))
    page = vl.export_review(other, tmp_path / "flattery").pages["concept"]
    fill(page.with_suffix(".xlsx"), answers(*TOO_BROAD), tmp_path / "flattery.xlsx")
    reasons = {
        "mistyped.xlsx": r"row \d+, column 'Your answer': 'Maybe' is not one of 'Agree'",
        "cut.xlsx": "damaged",
        "cut.json": "cut off",
        "newer.json": "newer validlens",
        "other.csv": "not a validlens form",
        "stray.xlsx": "row 3.*beside no question",
        "flattery.xlsx": "is about 'Flattery'",
        "forms/concept.xlsx": "holds no answers",
        "forms/concept.html": "the page itself",
        "absent.json": "no file",
    }
    files = [tmp_path / name for name in reasons]
    for receipt, reason in zip(vl.import_reviews(saved, files), reasons.values(), strict=True):
        assert receipt.outcome == "refused"
        assert receipt.file.name in receipt.message
        assert re.search(reason, receipt.message), receipt.message
    assert command("review", "import", saved, files[1], good, files[2]).status == 2
    assert [each.summary for each in vl.Run.load(saved).objections] == ["Clause 1 is too broad."]


def test_words_are_quoted_only_with_consent_and_the_team_can_read_them(saved, command, tmp_path):
    harm = [("harm 1", "go wrong", "Dialect gets flagged."), ("harm 1", "fall on", "Glaswegians")]
    command("review", "import", saved, returned(saved, "concept", answers(*TOO_BROAD, *harm)))
    vl.render(vl.Run.load(saved), tmp_path / "report.md")
    printed = "".join(
        file.read_text() for file in (saved / "report.html", saved / "report.json", tmp_path / "report.md")
    )
    listed = command("review", "list", saved).out
    for words in ("Banter", "Dialect", "Glaswegians"):
        assert words not in printed
        assert words in listed
    command("review", "import", saved, returned(saved, "concept", answers(*TOO_BROAD, *harm, quote=True)))
    assert "Banter is not rude." in (saved / "report.html").read_text()
    assert [each.number for each in vl.Run.load(saved).objections] == [1, 2]


def test_a_later_file_takes_the_place_of_the_earlier_and_leaves_a_trace(saved):
    first = returned(saved, "concept", answers(*TOO_BROAD), name="first.xlsx")
    second = returned(
        saved,
        "concept",
        answers(("Clause 1.", "make of it", "Agree"), ("Clause 2.", "make of it", "Unclear")),
        name="second.xlsx",
    )
    someone = returned(saved, "concept", answers(*TOO_BROAD, name=None), name="someone.xlsx")
    run = taken_in(saved, first, second, someone, first)
    assert [(each.number, each.clause, each.status, each.by) for each in run.objections] == [
        (1, 1, "withdrawn", "Robin"),
        (2, 2, "open", "Robin"),
        (3, 1, "open", "An unnamed reviewer"),
    ]


def test_a_response_closes_an_objection_and_stays_with_it_when_the_study_gains_a_review(saved, command):
    taken_in(saved, returned(saved, "concept", answers(*TOO_BROAD)))
    response = ["--outcome", "declined", "--text", "Banter is already left out.", "--by", "The team"]
    assert command("review", "respond", saved, "2", *response).status == 2
    assert command("review", "respond", saved, "1", *response).status == 0
    assert "Banter is already left out." in (saved / "report.html").read_text()
    own = vl.Review(by="A model", kind="model", version="1", harms=[vl.Harm(text="Misuse")])
    run = vl.with_reviews(study(columns(), reviews=[own]).interrogate(), saved)
    assert [(each.number, each.about, each.status) for each in run.objections] == [
        (1, "clause", "declined"),
        (2, "harm", "open"),
    ]


@pytest.mark.parametrize("version", ["1", "2"])
def test_a_review_of_an_earlier_wording_is_marked_and_its_clause_keeps_its_number(saved, version):
    review = returned(saved, "concept", answers(("Clause 3.", "make of it", "Unclear"), ("", "make of it", "Agree")))
    ratings = returned(saved, "rate", answers(*TRUTHFUL), name="ratings.xlsx")
    revised = concept(version=version, constituents={"user": "Whoever wrote the prompt"})
    vl.with_reviews(study(columns(), operationalization=plan(concept=revised)).interrogate(), saved).save(saved)

    assert "earlier wording (version 1)" in vl.import_reviews(saved, [review])[0].message
    run = taken_in(saved, ratings)
    assert [(each.key, each.number) for each in run.clauses] == [
        ("definition", 1),
        ("term:user", 4),
        ("meaning:plain", 2),
        ("phenomenon:insults", 3),
    ]
    assert [(each.clause, each.outdated, each.is_open) for each in run.objections] == [(3, True, True)]
    assert finding(run, "definition_review").verdict == "inconclusive"
    assert (run.lenses["convergent"], "reviewers" in run.profiles) == ("not_examined", False)


def test_a_concept_can_be_reviewed_before_any_instrument_exists(command, tmp_path):
    (tmp_path / "rudeness.py").write_text("from builders import concept as make\nconcept = make()\n")
    assert command("review", "export", tmp_path / "rudeness.py", "--out", tmp_path / "forms").status == 0
    assert sorted(contents(tmp_path / "forms")) == ["concept.html", "concept.xlsx"]
    sheet = fill(tmp_path / "forms/concept.xlsx", answers(*TOO_BROAD), tmp_path / "back.xlsx")
    assert command("review", "import", tmp_path / "run", sheet).status == 0
    assert "1. [open] Clause 1 is too broad." in command("review", "list", tmp_path / "run").out
    run = vl.with_reviews(study(columns()).interrogate(), tmp_path / "run")
    assert (run.lenses["face"], [each.outdated for each in run.objections]) == ("against", [False])


def test_ratings_support_only_when_qualified_and_are_marked_when_a_model_made_them(saved):
    sheet = returned(saved, "rate", answers(*TRUTHFUL), ratings=60)
    kappa = finding(taken_in(saved, sheet), "kappa")
    assert (kappa.value, kappa.n, kappa.verdict) == (1, 60, "inconclusive")
    assert taken_in(saved, sheet, qualified=CHECKED).lenses["convergent"] == "supports"
    assert vl.verify(saved).alterations == ()
    run = taken_in(saved, returned(saved, "rate", answers(*TRUTHFUL, name=None), name="other.xlsx"), model="some-model")
    assert any("model-labelled" in caveat for caveat in finding(run, "kappa").caveats)
    assert [(each.by, each.kind) for each in run.reviewers] == [("Robin", "human"), ("some-model", "model")]


def test_judgements_of_a_text_lapse_when_the_text_changes(saved):
    rated = returned(saved, "rate", answers(*TRUTHFUL), name="rated.xlsx")
    taken_in(saved, rated, returned(saved, "spot-check", answers(*SPOT_ON)), qualified=CHECKED)
    table = columns()
    for name in ("rate", "spot-check"):
        table["text"][replies_on(saved.parent / f"forms/{name}.html")[0]] = "Something else."
    run = vl.with_reviews(study(table).interrogate(), saved)
    assert (finding(run, "kappa").n, finding(run, "saved_spot_checks").n) == (29, 23)
    assert "1 rating of 1 item lapsed" in " ".join(run.notes)


def test_a_judgement_of_one_use_is_not_checked_for_another(saved):
    taken_in(saved, returned(saved, "concept", answers(("intended use", "acceptable", "Yes"))))
    here = vl.with_reviews(study(columns()).interrogate(), saved)
    there = vl.with_reviews(study(columns(), context=CONTEXT.replace(purpose="banning users")).interrogate(), saved)
    assert [finding(run, "harms").verdict for run in (here, there)] == ["supports", "inconclusive"]
    assert "not checked here" in " ".join(finding(there, "harms").caveats)


def test_an_audit_takes_up_its_folders_reviews_and_its_gate_heeds_them(command, tmp_path):
    file, run = tmp_path / "rudeness.py", tmp_path / "run"
    file.write_text("import builders, review.forms\nstudy = builders.study(review.forms.columns())\n")
    assert command("audit", file, "--out", run, "--fail-on", "against").status == 0
    assert command("review", "import", run, returned(run, "concept", answers(*TOO_BROAD)), "--study", file).status == 0
    assert command("audit", file, "--out", run, "--fail-on", "against").status == 1
    assert [each["status"] for each in json.loads((run / "report.json").read_text())["objections"]] == ["open"]


def test_a_file_marked_as_a_models_stays_so_when_its_folder_is_imported_again(saved):
    sheet = returned(saved, "concept", answers(("", "make of it", "Agree")))
    for options in ({}, {"model": "some-model"}, {}):
        run = taken_in(saved, sheet, **options)
    assert [(each.by, each.kind) for each in run.reviewers] == [("some-model", "model")]
    assert finding(run, "definition_review").verdict == "inconclusive"


def test_a_download_of_the_first_format_is_still_read_and_still_current(saved, tmp_path):
    """Reviewers' files outlive releases, so neither this layout nor these digests may change."""
    header = {
        "format": 1,
        "form": "concept",
        "concept": "Rudeness",
        "version": "1",
        "wording": "379ed368f40e0f4bf87fc58247f87f90acb49d23bd99db1a13e5b1a5e52b8497",
        "clause_keys": ["definition"],
        "context": "c006140740ab2e86e7b2",
    }
    said = {'["clause","definition","stance"]': "agree", '["use","acceptable"]': "yes", '["you","by"]': "Robin"}
    download = {"header": header, "token": "t", "made": "2026-01-01T00:00:00Z", "answers": said}
    (tmp_path / "old.json").write_text(json.dumps(download))
    run = taken_in(saved, tmp_path / "old.json")
    assert [finding(run, name).verdict for name in ("definition_review", "harms")] == ["supports"] * 2
