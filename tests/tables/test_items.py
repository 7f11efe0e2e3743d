import hashlib
import json

import pandas as pd
import pytest

import builders
import validlens as vl


def test_clusters_and_groups_do_not_split_on_case_or_spaces():
    frame = pd.DataFrame({"id": [1, 2, 3], "chat": ["c1", "C1 ", "c2"], "about": ["Women|men", "women | Men", "women"]})
    items = vl.Items(frame=frame, cluster="chat", group="about", separator="|").load()
    assert items.clusters.tolist() == [0, 0, 1]
    assert {name: members.tolist() for name, members in items.groups("ABOUT").items()} == {
        "men": [True, True, False],
        "Women": [True, True, True],
    }
    assert "row 2, column 'chat': 'C1' was read as 'c1'" in items.notes[0]


def test_rows_left_out_by_where_are_counted_and_the_rest_keep_their_places(tmp_path):
    (tmp_path / "t.csv").write_text("id,split,age\n1,train,x\n1,Test,30\n2,test,old\n")
    items = vl.Items(path=tmp_path / "t.csv", where={"split": "test"}).load()
    assert items.notes == ("As declared, the study used the 2 of 3 rows of t.csv where split is 'test'.",)
    with pytest.raises(vl.InputError, match="row 4, column 'age': 'old' is not a number"):
        items.select([1]).numbers("age")
    with pytest.raises(vl.InputError, match="Did you mean 'train'"):
        vl.Items(path=tmp_path / "t.csv", where={"split": "trian"}).load()


def test_a_doubtful_column_is_refused_only_when_it_is_used(tmp_path):
    (tmp_path / "t.csv").write_text("id,text,note,note\n1,a,x,y\n")
    items = vl.Items(path=tmp_path / "t.csv", text="text").load()
    assert [item.text for item in items] == ["a"]
    with pytest.raises(vl.InputError, match="2 columns named 'note'"):
        items.cells("note")


def test_the_fingerprint_does_not_depend_on_where_the_items_stood(tmp_path):
    (tmp_path / "a.csv").write_text("Title\n\nid,text\n1,a\n")
    (tmp_path / "b.jsonl").write_text('{"id": 1, "text": "a"}')
    assert len({vl.Items(path=file).load().fingerprint for file in tmp_path.glob("?.*")}) == 1


def test_conversations_come_from_lists_of_turns():
    turns = [{"role": "user", "content": "Hé"}]
    (item,) = vl.Items(frame=pd.DataFrame({"id": [1], "chat": [turns]}), conversation="chat").load()
    assert item.conversation == turns
    with pytest.raises(vl.InputError, match="row 1, column 'chat': this is not a conversation"):
        vl.Items(frame=pd.DataFrame({"id": [1], "chat": ["{}"]}), conversation="chat").load()


def test_names_are_not_folded_like_numbers():
    frame = pd.DataFrame({"id": ["1.1", "1.10", "1.100"], "model": ["3.1", "3.10", "3.10"]})
    items = vl.Items(frame=frame, group="model", system="model", cluster="model").load()
    assert (items.ids.tolist(), items.clusters.tolist(), items.notes) == (["1.1", "1.10", "1.100"], [0, 1, 1], ())
    assert {name: members.sum() for name, members in items.groups("model").items()} == {"3.1": 1, "3.10": 2}
    assert vl.Items(frame=frame, where={"model": "3.10"}).load().ids.tolist() == ["1.10", "1.100"]
    assert "those with '3.10' were used" in vl.Items(frame=frame[1:], where={"model": 3.1}).load().notes[0]


def test_raters_whose_names_are_equal_as_numbers_are_two():
    frame = pd.DataFrame({"id": [1, 1], "rater": ["3.1", "3.10"], "value": ["yes", "no"]})
    study = builders.study(frame[:1], instrument=vl.Ratings(name="panel", frame=frame))
    assert study.gather().observations.frame["rater"].tolist() == ["3.1", "3.10"]


@pytest.mark.parametrize("size", [0, 1, 500, 1001])
def test_the_fingerprint_is_the_digest_that_sign_offs_hold(size):
    frame = pd.DataFrame({"id": range(1001), "é": ['"😀"\n', None, *["a"] * 999]})
    items = vl.Items(frame=frame, text="é").load().select(list(range(size)))
    columns = [[name, items.frame[name].tolist()] for name in sorted(items.frame) if name != "@place"]
    assert (
        items.fingerprint == hashlib.sha256("".join(map(json.dumps, [[[], None, None], *columns])).encode()).hexdigest()
    )
