"""Raters qualify on items whose right answers stay with the run."""

import openpyxl
import pandas as pd
import pytest

import validlens as vl
from builders import CHECKED, study
from review.forms import TRUTHFUL, answers, columns, fill, taken_in
from review.sent_back import rated, refusal

KEY = {"text": [f"Keyed {name}." for name in "abcde"], "insults": ["yes", "no", "yes", "no", "no"]}


@pytest.fixture
def keyed(tmp_path):
    def write(**changes):
        pd.DataFrame(KEY | changes).to_csv(tmp_path / "key.csv", index=False)
        return tmp_path / "key.csv"

    return write


def on_key(said):
    return [(text, "Does the text", answer) for text, answer in zip(KEY["text"], said, strict=True)]


def test_the_forms_are_the_same_whatever_the_right_answers_are(saved, keyed, tmp_path):
    written = []
    for right in (KEY["insults"], ["no", "yes", "no", "yes", "yes"]):
        key = vl.keep_answer_key(saved, keyed(insults=right, id=[f"{each}-{n}" for n, each in enumerate(right)]))
        page = vl.export_review(vl.Run.load(saved), tmp_path / "forms", key=key).pages["rate"]
        cells = [list(sheet.values) for sheet in openpyxl.load_workbook(page.with_suffix(".xlsx"))]
        written.append((page.read_text(), page.with_suffix(".csv").read_text(), cells))
    assert written[0] == written[1]
    assert sorted(pd.read_csv(page.with_suffix(".csv"))["text"][:5]) == KEY["text"]


@pytest.mark.parametrize(
    ("said", "words", "passes"),
    [
        (["Yes", "No", "Yes", "No", "Yes"], "4 of 5 keyed answers right (pass mark 80%)", True),
        (["Yes", "No", "Yes", "Yes", "Yes"], "3 of 5 keyed answers right", False),
        (["Yes", "No", "Yes", None, None], "3 of 5 keyed answers right, with 2 not answered", False),
    ],
)
def test_the_mark_decides_whether_ratings_can_correct(saved, keyed, command, tmp_path, said, words, passes):
    assert command("review", "export", saved, "--out", tmp_path / "forms", "--key", keyed()).status == 0
    sheet = fill(tmp_path / "forms/rate.xlsx", answers(*on_key(said), *TRUTHFUL), tmp_path / "back.xlsx")
    assert words in " ".join(command("review", "import", saved, sheet).out.split())
    run = vl.Run.load(saved)
    qualified = run.profiles["reviewers"].qualified
    assert (qualified and qualified.basis) == (f"a rater got {words}" if passes else None)
    assert [each.n_labelled for each in run.measurements if each.kind == "corrected"] == ([50] if passes else [])
    assert vl.verify(saved).intact


def test_a_corrected_key_marks_again_and_label_asks_only_those_yet_to_qualify(saved, keyed, command, tmp_path):
    out = tmp_path / "out"
    assert command("label", saved, "--out", out, "--raters", "Ana,Ben", "--key", keyed()).status == 0
    table = pd.read_csv(out / "Ana.csv", dtype=str)
    table["insults"] = table["text"].map(dict(zip(KEY["text"], ["no", "yes", "yes", "no", "no"], strict=True)))
    table.to_csv(tmp_path / "Ana.csv", index=False)
    assert command("review", "import", saved, tmp_path / "Ana.csv").status == 0
    assert [each.qualified for each in vl.Run.load(saved).reviews] == [None]

    vl.keep_answer_key(saved, keyed(insults=["no", "yes", "yes", "no", "no"]))
    assert vl.with_reviews(vl.Run.load(saved), saved).reviews[0].qualified.basis.startswith("a rater got 5 of 5")
    pages = vl.label(saved, out).pages
    assert {name: "Keyed a." in page.read_text() for name, page in pages.items()} == {"Ana": False, "Ben": True}


def test_a_key_may_accept_several_answers_or_a_range(keyed, tmp_path):
    study(columns() | {"judge": 1}, scale=vl.Ordinal(options=[1, 2, 3, 4, 5])).interrogate().save(tmp_path / "run")
    key = vl.keep_answer_key(tmp_path / "run", keyed(insults=["1", "1|5", "2 to 4", "4 | 5", "3"]))
    accepted = {each.text: [n for n in range(1, 6) if each.accepts("insults", n)] for each in key.items}
    assert [accepted[text] for text in KEY["text"]] == [[1], [1, 5], [2, 3, 4], [4, 5], [3]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"insults": ["no"] * 4 + ["yes"]}, "the same answer would get 4 of 5"),
        ({"insults": ["no", "yes", "maybe", "no", "yes"]}, "row 4.*'maybe' is not yes or no"),
        ({"insults": ["no", "yes", None, "no", "yes"]}, "row 4.*right answer is missing"),
        ({"text": list("abcda")}, "row 6.*in the key twice"),
    ],
)
def test_a_faulty_key_is_refused_and_not_kept(saved, keyed, changes, message):
    with pytest.raises(vl.InputError, match=message):
        vl.keep_answer_key(saved, keyed(**changes))
    assert not (saved / "answer-keys.json").exists()


RIGHT, WRONG = KEY["insults"], ["no", "yes", "yes", "no", "no"]


def answered(table, on_the_key, skip=0):
    """Fill in a handed-out table: the key as given, a number of skips, and the rest truthfully."""
    frame = pd.read_csv(table, dtype=str)
    said = frame["text"].map(dict(zip(KEY["text"], on_the_key, strict=True)))
    frame["insults"] = said.fillna(frame["text"].str.contains("rude").map({True: "yes", False: "no"}))
    frame.loc[said[said.isna()].index[:skip], "insults"] = "skip"
    frame.to_csv(table, index=False)
    return table


@pytest.fixture
def panel(saved, keyed, tmp_path):
    """A round's shares, and its files as they come back from Ana, who passes the key, and Ben, who fails."""
    vl.keep_answer_key(saved, keyed())
    shares = vl.label(saved, tmp_path / "out", raters=["Ana", "Ben"]).shares
    return shares, [answered(tmp_path / "out/Ana.csv", RIGHT), answered(tmp_path / "out/Ben.csv", WRONG)]


def test_only_a_word_for_one_rater_outweighs_their_fail_and_the_mark_stays_in_it(saved, panel, command):
    _, ben = vl.import_reviews(saved, panel[1], qualified=CHECKED)
    assert "--qualified does not cover a rater who has not passed" in ben.message
    assert vl.with_reviews(vl.Run.load(saved), saved).profiles["reviewers"].qualified is None
    assert command("review", "amend", saved, "Ben", "--qualified", "retrained", "--by", "Us").status == 0
    basis = vl.Run.load(saved).profiles["reviewers"].qualified.basis
    assert "retrained, although a rater got 3 of 5 keyed answers right" in basis


def test_a_rater_who_fails_can_be_set_aside_and_the_others_get_their_items(saved, panel, tmp_path):
    shares, files = panel
    assert '"Ben" --set-aside' in vl.import_reviews(saved, files)[1].message
    with pytest.raises(vl.InputError, match="Ana has not failed an answer key"):
        vl.amend_reviewer(saved, "Ana", set_aside=True)
    assert f"Ben gave {len(shares['Ben'])} texts are left out" in vl.amend_reviewer(saved, "Ben", set_aside=True)
    with pytest.raises(vl.InputError, match="ratings of Ben are set aside"):
        vl.label(saved, tmp_path / "rest")
    rest = vl.label(saved, tmp_path / "rest", raters=["Ana"]).shares
    assert set(rest["Ana"]) == set(shares["Ben"]) - set(shares["Ana"])

    run = taken_in(saved, answered(tmp_path / "rest/Ana.csv", RIGHT))
    assert {name: len(items) for name, items in rated(run).items()} == {"Ana": 90}
    assert [each.n_labelled for each in run.measurements if each.kind == "corrected" and not each.group] == [90]
    assert "No rating is used from 1 rater who did not pass" in vl.render(run, tmp_path / "report.md").read_text()
    assert vl.verify(saved).intact


@pytest.mark.parametrize("name", ["Ana", "Kestrel"])
def test_a_renamed_rater_gets_neither_the_key_nor_what_they_skipped_again(saved, keyed, tmp_path, name):
    vl.keep_answer_key(saved, keyed())
    shares = vl.label(saved, tmp_path / "out", raters=["Ana", "Ben"]).shares
    vl.import_reviews(saved, [answered(tmp_path / "out/Ana.csv", WRONG, skip=3)])
    assert vl.amend_reviewer(saved, "Ana", call="Kestrel") == "Reports now say Kestrel for Ana."
    assert list(vl.label(saved, tmp_path / "same").shares) == ["Ben"]
    vl.label(saved, tmp_path / "rest", raters=[name])
    assert set(pd.read_csv(tmp_path / f"rest/{name}.csv", dtype=str)["id"]) == set(shares["Ben"]) - set(shares["Ana"])


def test_a_table_and_a_workbook_with_the_same_keyed_answers_do_not_disagree(saved, panel, tmp_path):
    sheet = answers(*on_key([each.title() for each in RIGHT]), *TRUTHFUL, name="Ana")
    vl.import_reviews(saved, [fill(tmp_path / "out/Ana.xlsx", sheet, tmp_path / "back.xlsx")])
    assert vl.import_reviews(saved, panel[1][:1])[0].outcome == "unchanged"


def test_a_table_with_another_audits_keyed_items_is_refused(panel, tmp_path):
    study(columns()).interrogate().save(tmp_path / "other")
    assert "Is it from another audit?" in refusal(tmp_path / "other", panel[1][0])
    assert vl.import_reviews(tmp_path / "other", panel[1][:1], same_audit=True)[0].outcome == "added"
