"""Ratings that come back as a plain table."""

import csv

import pytest

import validlens as vl
from review.forms import TRUTHFUL, answers, columns, fill, taken_in
from review.sent_back import printed, rated, refusal


def truth(ids):
    return {item: "no" if int(item) % 3 else "yes" for item in ids}


def write(path, rows, encoding="utf-8", delimiter=","):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def filled(path, to=None, places=slice(None)):
    """Fill in some rows of a handed-out table truthfully."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows[places]:
        row["insults"] = truth([row["id"]])[row["id"]]
    return write(to or path, [list(rows[0]), *(list(row.values()) for row in rows)])


@pytest.mark.parametrize(("encoding", "delimiter"), [("utf-8-sig", ","), ("cp1252", ";"), ("utf-16", "\t")])
def test_a_table_saved_by_excel_gives_the_ratings_that_were_typed(saved, tmp_path, encoding, delimiter):
    texts = columns()["text"]
    typed = {9: "TRUE", 10: " No", 11: "", 12: "Skip", 3: "Yes."}
    rows = [["ID", "text", "Insults", "note"], *([row, texts[row], it, ""] for row, it in typed.items()), [""] * 4]
    rows[1][3] = "Très rude."
    run = taken_in(saved, write(tmp_path / "Ann (2).csv", rows, encoding, delimiter))
    assert rated(run) == {"Ann": {"009": "yes", "010": "no", "012": None, "003": "yes"}}
    assert (run.reviews[0].ratings[0].note, run.reviews[0].drawn_at_random) == ("Très rude.", False)


@pytest.mark.parametrize(
    ("name", "rows", "why"),
    [
        ("ann", [["001", "", "maybe"]], "row 2, column 'insults': 'maybe' is not yes or no"),
        ("ann", [["x1", "", "no"]], "row 2, column 'id': this run has no item 'x1'"),
        ("ann", [["", "", "no"]], "row 2, column 'id': the cell is blank"),
        ("ann", [["001", "", "no"], ["1", "", "yes"]], "row 3, column 'id': '1' is also at"),
        ("ann", [["001", "Another text", "no"]], "another audit"),
        ("rate (1)", [["001", "", "no"]], "Whose is rate (1).csv?"),
    ],
)
def test_a_table_that_cannot_be_used_says_why(saved, tmp_path, name, rows, why):
    assert why in refusal(saved, write(tmp_path / f"{name}.csv", [["id", "text", "insults"], *rows]))


def test_a_table_from_export_is_a_random_sample_and_a_changed_one_must_be_called_later(saved, tmp_path):
    vl.export_review(vl.Run.load(saved), tmp_path, ratings=12, spot_checks=0)
    run = taken_in(saved, filled(tmp_path / "rate.csv", places=slice(8)), person="Ann")
    assert (len(rated(run)["Ann"]), run.reviews[0].drawn_at_random) == (8, True)
    item = run.reviews[0].ratings[0].item
    changed = write(tmp_path / "ann_final.csv", [["id", "insults"], [item, "skip"]])
    assert "--later" in refusal(saved, changed)
    assert rated(taken_in(saved, changed, order="later")) == {"Ann": rated(run)["Ann"] | {item: None}}


def test_a_rounds_tables_and_workbooks_go_to_their_raters_whatever_they_are_called(saved, tmp_path, command):
    out = tmp_path / "round"
    shares = vl.label(saved, out, raters=["annika", "bo"], budget=40).shares
    filled(out / "annika.csv", out / "labels done.csv", slice(5, None))
    first = [(columns()["text"][int(item)], "Does the text", it) for item, it in truth(shares["annika"][:6]).items()]
    fill(out / "annika.xlsx", answers(*first, name=None), out / "annika.xlsx")
    result = command("review", "import", saved, out)
    assert (result.status, "bo.csv is blank" in result.out) == (0, True)
    (review,) = vl.Run.load(saved).reviews
    assert (review.by, {each.item: each.answer for each in review.ratings}) == ("annika", truth(shares["annika"]))

    assert "It could be that of 'bo', 'annika'" in refusal(saved, filled(out / "bo.csv", tmp_path / "annika.csv"))
    renamed = fill(out / "annika.xlsx", answers(*TRUTHFUL, name="Kestrel"), tmp_path / "mine.xlsx")
    assert "Both were written for annika" in refusal(saved, renamed)
    taken_in(saved, renamed, person="annika")
    run = taken_in(saved, filled(out / "bo.csv"), filled(out / "annika.csv"))
    assert rated(run) == {"Kestrel": truth(shares["annika"]), "bo": truth(shares["bo"])}
    assert "annika" not in printed(run, tmp_path)


@pytest.mark.parametrize(("right", "passes"), [(4, True), (3, False)])
def test_keyed_answers_qualify_a_rater_and_enter_no_figure(saved, tmp_path, right, passes):
    key = {"Fool.": "yes", "Go away.": "yes", "Gladly.": "no", "Here you are.": "no"}
    kept = vl.keep_answer_key(saved, write(tmp_path / "key.csv", [["text", "insults"], *key.items()]))
    vl.export_review(vl.Run.load(saved), tmp_path, ratings=5, spot_checks=0, key=kept)
    with (tmp_path / "rate.csv").open(encoding="utf-8") as file:
        rows = [[row["id"], key.get(row["text"], "no")] for row in csv.DictReader(file)]
    if not passes:
        rows[0][1] = {"yes": "no", "no": "yes"}[rows[0][1]]
    (receipt,) = vl.import_reviews(saved, [write(tmp_path / "ann.csv", [["id", "insults"], *rows])])
    run = taken_in(saved, write(tmp_path / "ann 2.csv", [["id", "insults"], rows[-1]]))
    assert f"got {right} of 4 keyed answers right" in receipt.message
    assert (len(rated(run)["ann"]), run.profiles["reviewers"].qualified is not None) == (5, passes)
