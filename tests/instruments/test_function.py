import sys

import pytest

import validlens as vl
from builders import plan, study
from validlens.instruments.function import count_words


def test_a_function_answers_each_indicator_or_says_why_not():
    results = {"i0": {"a": True, "b": 0}, "i1": {"a": "maybe", "b": None}, "i2": {"a": "no"}, "i3": False}
    function = vl.Function(name="rule", function=lambda item: results[item.id])
    run = study({"judge": [0] * 4}, instrument=function, operationalization=plan(("a", "b"))).interrogate()
    rows = run.to_frame("observations")
    assert rows["missing"].tolist() == ["", "", "unparseable", "abstained", "", "error", ""]
    assert (run.measurements[0].value, run.measurements[0].n_missing) == (0.5, 2)


def test_the_length_of_a_text_counts_words_between_every_kind_of_space():
    spaces = [chr(code) for code in range(sys.maxunicode) if chr(code).isspace()]
    texts = [f"{space}one{space}{space}two\u200bstill{space}三、😀" for space in spaces] + ["word", "a b "]
    items = vl.Items(frame={"id": [str(n) for n in range(len(texts))], "text": texts}, text="text").load()
    assert [count_words(item) for item in items] == [3] * len(spaces) + [1, 2]


def test_a_saved_lambda_is_refused_with_the_cause():
    saved = vl.Function(name="rule", function=lambda item: True).model_dump_json()
    with pytest.raises(ValueError, match="is a lambda"):
        vl.Function.model_validate_json(saved)
