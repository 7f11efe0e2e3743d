import pandas as pd
import pytest

import builders
import validlens as vl


def observe(columns, **fields):
    items = vl.Items(frame=pd.DataFrame({"id": ["a", "b", "c"]})).load()
    ratings = vl.Ratings(name="panel", frame=pd.DataFrame(columns), **fields)
    return ratings.observe(items, builders.plan(), vl.Runtime())


def test_declared_numbers_switch_off_one_and_zero():
    columns = {"id": ["a", "b", "c"], "value": [5, 1, "no"]}
    with pytest.raises(vl.InputError, match="'1' is not one of the labels '5', '2'"):
        observe(columns, labels={5: "yes", 2: "no"})
    found = observe(columns, labels={5: "yes", 2: "no"}, off_scale="missing").frame
    assert found[["option", "missing"]].to_numpy().tolist() == [["yes", ""], ["", "unparseable"], ["no", ""]]


def test_a_file_can_say_why_an_answer_is_missing():
    columns = {"id": ["a", "b", "c"], "value": ["yes", None, None], "why": [None, "Refused", None], "say": list("xyz")}
    found = observe(columns, missing="why", note="say").frame
    assert found[["item", "missing", "note"]].to_numpy().tolist() == [["a", "", "x"], ["b", "refused", "y"]]
    with pytest.raises(vl.InputError, match=r"row 2, column 'why': 'refusal' is no reason.*Did you mean 'refused'"):
        observe(columns | {"why": [None, "refusal", None]}, missing="why")
    with pytest.raises(vl.InputError, match="row 1 has both an answer and a reason"):
        observe(columns | {"why": ["error", None, None]}, missing="why")


def test_an_empty_row_never_shifts_ratings_onto_other_items():
    def rated(texts, ratings):
        items = vl.Items(frame=pd.DataFrame({"text": texts}), id=None).load()
        panel = vl.Ratings(name="panel", frame=pd.DataFrame({"value": ratings}), id=None)
        return panel.observe(items, builders.plan(), vl.Runtime()).frame[["item", "option"]].to_numpy().tolist()

    with pytest.raises(vl.InputError, match=r"row 2 is empty.*column of ids"):
        rated(["a", "b", "c"], ["yes", None, "no"])
    expected = [["1", "yes"], ["2", "no"]]
    assert rated(["a", "b", "c"], ["yes", "no", None]) == expected
    assert rated(["a", "b"], ["yes", None, "no"]) == expected
    assert rated(["a", None, "c", "d"], ["yes", None, "no"]) == expected


def test_a_rater_cannot_count_twice():
    with pytest.raises(ValueError, match="names a column twice"):
        vl.Ratings(name="panel", path="t.csv", raters=["ann", "Ann"])
