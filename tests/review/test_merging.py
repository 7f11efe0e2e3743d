"""Who said what, and when: one person's files are merged answer by answer, in whatever order they come."""

import random
import shutil
from datetime import date
from pathlib import Path

import pytest

import validlens as vl
from builders import CHECKED
from review.forms import SIGNED, TRUTHFUL, answers, taken_in
from review.sent_back import Post, printed, rated, refusal

STANCE, WHY = ("clause", "definition", "stance"), ("clause", "definition", "text")
OBJECTION = {STANCE: "too_broad", WHY: "Banter between frends is not rude."}
APPROVAL = {
    ("sign", "conclusion"): "fit",
    ("sign", "permitted_uses"): "Triage",
    ("sign", "signed"): date.today().isoformat(),
    ("sign", "expires"): "2999-12-31",
}
REJECTION = APPROVAL | {("sign", "conclusion"): "not_fit"}
DECLINED = ["--outcome", "declined", "--text", "It is meant.", "--by", "The team"]


@pytest.fixture
def post(saved):
    return Post(saved)


def every(answer, places=range(20)):
    return dict.fromkeys(places, answer)


def in_form_order(post, run, rater):
    return [rated(run)[rater].get(item, "-") for _, item, _ in post.subjects("rate", "rating")]


# Which answer is later


def test_times_decide_and_not_file_names_and_subfolders_are_read(saved, post):
    post.download("x.json", "rate", post.ratings(every("no", range(4))), at=1)
    post.download("x (1).json", "rate", post.ratings(every("yes", range(15))), at=2)
    post.download("mail/y.json", "rate", post.ratings({0: "no"}), at=1, by="Bo", token="b")
    (post.folder / ".hidden").mkdir()
    (post.folder / ".hidden/junk.json").write_text("junk")
    run = taken_in(saved, post.folder)
    assert (in_form_order(post, run, "Ann"), len(rated(run)["Bo"])) == (["yes"] * 15 + ["-"] * 5, 1)


@pytest.mark.parametrize("kind", ["json", "xlsx"])
def test_a_signers_later_refusal_wins(saved, post, command, kind):
    if kind == "json":
        post.download("x.json", "sign-off", APPROVAL, at=1)
        post.download("x (1).json", "sign-off", REJECTION, at=2)
    else:
        post.workbook("x.xlsx", "sign-off", answers(*SIGNED), at=1)
        post.workbook("x (1).xlsx", "sign-off", answers(("", "good enough?", "Not good enough to use"), *SIGNED), at=2)
    for name in ("x (1)", "x"):
        result = command("review", "import", saved, post.folder / f"{name}.{kind}")
    assert "later sign-off is the one that counts" in result.out
    assert [each.sign_off.conclusion for each in vl.Run.load(saved).signatures] == ["not_fit"]
    assert "Signed: not good enough to use" in (saved / "report.html").read_text()


def test_going_on_in_another_browser_erases_nothing_and_only_gaps_are_skips(saved, post):
    first = post.download("1.json", "rate", post.ratings(every("yes", range(8)) | {3: "skip"}), at=1)
    second = post.download("2.json", "rate", post.ratings({7: "no", 12: "no", 14: "no"}), at=2, token="b")
    third = post.download("3.json", "rate", post.ratings(every("no", range(8, 13))), at=0, token="c")
    share = post.download("4.json", "rate", post.ratings({10: "no", 11: "no"}), at=1, by="Bo", token="d")
    receipts = vl.import_reviews(saved, [first, second, share])
    assert "Answers: 2 new, 1 changed, 7 kept from their other files." in receipts[1].message
    run = taken_in(saved, third)
    assert in_form_order(post, run, "Ann") == [*["yes"] * 3, None, *["yes"] * 3, *["no"] * 6, None, "no", *["-"] * 5]
    assert list(rated(run)["Bo"].values()) == ["no", "no"]


def test_an_old_answer_in_a_new_download_does_not_replace_a_newer_one(saved, post):
    old, new = post.ratings({0: "no", 5: "no"}), post.ratings({0: "yes"})
    laptop = post.download("1.json", "rate", old, at=9, times=dict.fromkeys(old, 1))
    phone = post.download("2.json", "rate", new, at=5, times=dict.fromkeys(new, 4), token="b")
    assert in_form_order(post, taken_in(saved, phone, laptop), "Ann")[:6] == ["yes", "-", "-", "-", "-", "no"]


@pytest.mark.parametrize(("option", "answer"), [("--later", "no"), ("--earlier", "yes")])
def test_the_import_asks_which_is_later(saved, post, command, option, answer):
    first = post.download("1.json", "rate", post.ratings({0: "yes"}), at=1)
    second = post.download("2.json", "rate", post.ratings({0: "no", 1: "no"}), at=1, token="b")
    assert [each.outcome for each in vl.import_reviews(saved, [first, second])] == ["refused"] * 2
    taken_in(saved, first)
    result = command("review", "import", saved, second)
    assert (result.status, "Is 2.json later than 1.json" in result.err, option in result.err) == (2, True, True)
    assert command("review", "import", saved, second, option).status == 0
    assert in_form_order(post, taken_in(saved, post.folder), "Ann")[:2] == [answer, "no"]


def test_a_rater_stays_qualified_and_a_new_one_is_not(saved, post):
    taken_in(saved, post.download("1.json", "rate", post.ratings(every("yes", range(5))), at=1), qualified=CHECKED)
    later = post.download("2.json", "rate", post.ratings(every("no", range(5, 20))), at=2, token="b")
    assert taken_in(saved, later).profiles["reviewers"].qualified == CHECKED
    other = post.download("3.json", "rate", post.ratings({0: "no"}), at=2, by="Bo", token="c")
    assert "not marked as checked" in vl.import_reviews(saved, [other])[0].message
    assert [(each.by, each.qualified) for each in taken_in(saved).reviews] == [("Ann", CHECKED), ("Bo", None)]


# Who is who


def test_a_pseudonym_takes_the_real_name_out_of_every_form_and_report(saved, post, tmp_path):
    run = taken_in(
        saved,
        post.download("1.json", "concept", OBJECTION, at=1, by="Annika Lund", times={}),
        post.download("2.json", "concept", {STANCE: "unclear"}, at=2, by="Kestrel", times={}),
        post.download("3.json", "rate", post.ratings(every("no")), at=3, by="annika  lund", token="b"),
    )
    assert [(each.by, each.status) for each in run.objections] == [("Kestrel", "withdrawn"), ("Kestrel", "open")]
    assert (list(rated(run)), "annika" in printed(run, tmp_path).casefold()) == (["Kestrel"], False)


@pytest.mark.parametrize(("person", "raters"), [("Ann", ["Bo"]), ("Bo", ["Ann", "Bo"])])
def test_the_import_asks_about_two_names_from_one_browser(saved, post, person, raters):
    taken_in(saved, post.download("1.json", "rate", post.ratings(every("no")), at=1))
    second = post.download("2.json", "rate", post.ratings(every("yes")), at=2, by="Bo")
    assert 'with --from "Ann"; if not, with --from "Bo"' in refusal(saved, second)
    taken_in(saved, second, person=person)
    run = taken_in(saved, post.download("3.json", "rate", post.ratings({0: "no"}), at=3, by="Bo"))
    assert (list(rated(run)), in_form_order(post, run, "Bo")) == (raters, ["no"] + ["yes"] * 19)


@pytest.mark.parametrize("first_name", ["Jon Smith", "John", None])
def test_a_name_corrected_in_a_workbook_makes_no_second_rater(saved, post, first_name):
    taken_in(saved, post.workbook("1.xlsx", "rate", answers(*TRUTHFUL, name=first_name), at=1))
    second = post.workbook("2.xlsx", "rate", answers(*TRUTHFUL, name="John Smith"), at=2)
    assert f'--from "{first_name or "1.xlsx"}"' in refusal(saved, second)
    assert list(rated(taken_in(saved, second, person=first_name or "1.xlsx"))) == ["John Smith"]


@pytest.mark.parametrize(("person", "raters"), [("Ann", ["Heron"]), ("Heron", ["Ann", "Heron"])])
def test_the_import_asks_about_the_same_ratings_under_an_unrelated_name(saved, post, person, raters):
    taken_in(saved, post.workbook("first.xlsx", "rate", answers(*TRUTHFUL, name="Ann"), at=1))
    again = post.workbook("again.xlsx", "rate", answers(*TRUTHFUL, name="Heron"), at=2)
    assert "the same answer to all 20 questions" in refusal(saved, again)
    assert sorted(rated(taken_in(saved, again, person=person))) == raters


def test_a_file_that_comes_again_with_the_teams_word_brings_no_new_answers(saved, post):
    files = [post.download(f"{n}.json", "rate", post.ratings(every("yes", range(n))), at=n) for n in (3, 7)]
    vl.import_reviews(saved, files)
    (receipt,) = vl.import_reviews(saved, files[1:], qualified=CHECKED)
    assert receipt.message == f"7.json: Ann rated 7 texts. They now count as checked, by {CHECKED.by}."


def test_giving_one_rater_anothers_name_says_that_they_are_now_one(saved, post):
    said = {"Ann": every("yes"), "Bo": every("no")}
    vl.import_reviews(
        saved, [post.download(by, "rate", post.ratings(it), at=1, by=by, token=by) for by, it in said.items()]
    )
    assert "Reports now say Bo for Ann. They are now one person" in vl.amend_reviewer(saved, "Ann", call="Bo")


def test_a_corrected_name_makes_no_second_signature(saved, post):
    taken_in(saved, post.workbook("1.xlsx", "sign-off", answers(*SIGNED, name="Jon Smith"), at=1))
    second = post.workbook("2.xlsx", "sign-off", answers(*SIGNED, name="John Smith"), at=2)
    assert "The names are alike" in refusal(saved, second)
    assert [each.sign_off.by for each in taken_in(saved, second, person="Jon Smith").signatures] == ["John Smith"]


def test_two_people_with_one_name_can_be_told_apart_and_a_borrowed_name_joins_nobody(saved, post):
    taken_in(saved, post.download("1.json", "rate", post.ratings({0: "no"}), at=1, times={}))
    taken_in(
        saved, post.download("2.json", "rate", post.ratings({0: "yes"}), at=2, token="b", times={}), person="Ann L"
    )
    taken_in(saved, post.download("3.json", "rate", post.ratings({1: "yes"}), at=3, token="b", times={}))
    unclear = post.download("4.json", "rate", post.ratings({2: "yes"}), at=4, token="c", times={})
    assert "More than one person" in refusal(saved, unclear)
    run = taken_in(saved, unclear, person="Ann L")
    assert {name: list(said.values()) for name, said in rated(run).items()} == {"Ann": ["no"], "Ann L": ["yes"] * 3}


# Consent, objections and undoing


def test_withdrawn_consent_removes_all_of_a_persons_words(saved, post, tmp_path):
    spot = {(*post.subjects("spot-check", "spot")[0], "text"): "My neighbour talks like this."}
    given = [
        post.download("1.json", "concept", OBJECTION, at=1, quote=True),
        post.download("2.json", "spot-check", spot, at=2, quote=True),
    ]
    assert all(words in printed(taken_in(saved, *given), tmp_path) for words in ("Banter", "neighbour"))
    (receipt,) = vl.import_reviews(saved, [post.download("3.json", "concept", {STANCE: "agree"}, at=3)])
    report = printed(taken_in(saved, *given), tmp_path)
    assert ("no longer quoted" in receipt.message, "Banter" in report, "neighbour" in report) == (True, False, False)


def test_the_team_can_amend_a_name_and_consent_on_request(saved, post, command):
    taken_in(saved, post.download("1.json", "concept", OBJECTION, at=1, by="Annika", quote=True))
    assert command("review", "respond", saved, "1", *DECLINED).status == 0
    assert "Did you mean 'Annika'" in command("review", "amend", saved, "Anika", "--call", "Kestrel").err
    assert command("review", "amend", saved, "annika", "--call", "Kestrel", "--withdraw-consent").status == 0
    report = (saved / "report.html").read_text()
    assert [words in report for words in ("Annika", "Banter", "Kestrel", "It is meant.")] == [False, False, True, True]


def test_a_mended_objection_keeps_its_number_and_its_response_until_it_says_more(saved, post, command):
    def after(at, said):
        run = taken_in(saved, post.download(f"{at}.json", "concept", said, at=at))
        return [(each.number, each.status) for each in run.objections]

    harm = {("harm", "1", "text"): "Dialekt gets flagged."}
    assert after(1, OBJECTION | harm) == [(1, "open"), (2, "open")]
    assert [command("review", "respond", saved, number, *DECLINED).status for number in "12"] == [0, 0]
    mended = {STANCE: "too_broad", WHY: "Banter between friends is not rude."}
    assert after(2, mended | {("harm", "1", "text"): "Dialect gets flagged."}) == [(1, "declined"), (2, "declined")]
    longer = mended | {WHY: mended[WHY] + " Nor is quoting an insult in order to ask what it means."}
    assert after(3, longer) == [(1, "open"), (2, "declined")]
    assert after(4, {STANCE: "too_narrow"}) == [(1, "withdrawn"), (2, "declined"), (3, "open")]


def test_a_harm_named_in_another_browser_is_added(saved, post):
    first = post.download("1.json", "concept", {("harm", "1", "text"): "Dialect gets flagged."}, at=1)
    second = post.download("2.json", "concept", {("harm", "1", "text"): "Staff are blamed."}, at=2, token="b")
    assert [each.status for each in taken_in(saved, first, second).objections] == ["open", "open"]


def test_imports_are_taken_back_one_by_one(saved, post, command):
    assert command("review", "undo", saved).status == 2
    states = [vl.Run.load(saved)]
    for files in (
        [post.download("1.json", "concept", OBJECTION, at=1), post.download("2.json", "sign-off", APPROVAL, at=1)],
        [post.download("3.json", "rate", post.ratings(every("no")), at=2)],
        [
            post.download("4.json", "concept", {STANCE: "agree"}, at=3),
            post.download("5.json", "sign-off", REJECTION, at=3),
        ],
    ):
        states.append(taken_in(saved, *files))
    assert sorted(vl.undo_import(saved)) == ["4.json", "5.json"]
    assert taken_in(saved).fingerprint == states[2].fingerprint
    for state in (states[1], states[0]):
        assert command("review", "undo", saved).status == 0
        run = vl.Run.load(saved)
        assert (run.fingerprint, run.sign_offs, run.objections) == (
            state.fingerprint,
            state.sign_offs,
            state.objections,
        )
    assert vl.verify(saved).intact


def test_a_folder_of_the_first_release_takes_later_files_and_gives_them_back(tmp_path):
    stored = Path(__file__).parents[1] / "project/format_1"
    folder, later = shutil.copytree(stored / "audit/run", tmp_path / "run"), tmp_path / "later.json"
    before = vl.Run.load(folder)
    text = (stored / "forms/concept.json").read_text(encoding="utf-8")
    later.write_text(text.replace("rude too", "rude, too").replace("2026-12-25T", "2026-12-26T"), encoding="utf-8")
    run = taken_in(folder, later)
    assert [(each.number, each.by, each.status) for each in run.objections] == [
        (each.number, each.by, each.status) for each in before.objections
    ]
    assert "Mockery is rude, too." in [comment.text for review in run.reviews for comment in review.comments]
    vl.undo_import(folder)
    run = taken_in(folder)
    assert (run.reviews, run.objections) == (before.reviews, before.objections)


@pytest.mark.parametrize("seed", range(3))
def test_any_order_repetition_or_renaming_of_the_same_files_gives_the_same_run(saved, post, tmp_path, seed):
    rng, files, expected = random.Random(seed), [], {}
    items = [item for _, item, _ in post.subjects("rate", "rating")]
    for at in range(14):
        by, form = rng.choice(["Ann", "Bo"]), rng.choice(["rate", "rate", "concept", "sign-off"])
        start = rng.randrange(15)
        given = {place: rng.choice(["yes", "no", "skip"]) for place in range(start, start + rng.randint(1, 5))}
        said = {
            "rate": post.ratings(given),
            "concept": {STANCE: rng.choice(["agree", "unclear"]), WHY: rng.choice(["", "Banter.", "Bantr.", "Irony."])},
            "sign-off": rng.choice([APPROVAL, REJECTION]),
        }[form]
        if form == "concept" and rng.random() < 0.5:
            said = said | {("harm", "1", "text"): rng.choice(["Dialect is flagged.", "Staff are blamed."])}
        if form == "rate":
            expected.setdefault(by, {}).update(
                {items[place]: None if it == "skip" else it for place, it in given.items()}
            )
        token, times = by + rng.choice("12"), rng.choice([None, {}])
        files.append(post.download(f"{at}.json", form, said, at=at, by=by, token=token, times=times, quote=at % 3 > 0))

    empty, found = vl.Run.load(saved), []
    for trial in range(4):
        folder, names = shutil.copytree(saved, tmp_path / f"trial {trial}"), rng.sample(range(100), 20)
        sent = rng.sample(files, len(files)) + rng.choices(files, k=6)
        sent = [
            shutil.copy(file, tmp_path / f"{trial} x ({name}).json") for file, name in zip(sent, names, strict=True)
        ]
        while sent:
            size = rng.randint(1, 8)
            receipts = vl.import_reviews(folder, sent[:size])
            assert [each.message for each in receipts if each.outcome == "refused"] == []
            sent = sent[size:]
        run = vl.with_reviews(empty, folder)
        found.append((run.fingerprint, run.reviews, run.sign_offs))
        assert rated(run) == expected
    assert found[1:] == found[:-1]
