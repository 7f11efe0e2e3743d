import validlens as vl
from builders import plan, study


def test_a_function_answers_each_indicator_or_says_why_not():
    results = {"i0": {"a": True, "b": 0}, "i1": {"a": "maybe", "b": None}, "i2": {"a": "no"}, "i3": False}
    function = vl.Function(name="rule", function=lambda item: results[item.id])
    run = study({"judge": [0] * 4}, instrument=function, operationalization=plan(("a", "b"))).interrogate()
    rows = run.to_frame("observations")
    assert rows["missing"].tolist() == ["", "", "unparseable", "abstained", "", "error", ""]
    assert (run.measurements[0].value, run.measurements[0].n_missing) == (0.5, 2)
