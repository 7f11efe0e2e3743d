import pandas as pd
import pytest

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
