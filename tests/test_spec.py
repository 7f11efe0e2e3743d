"""Mistaken declarations fail at once and name the fix; sound ones survive JSON."""

import pytest

import validlens as vl
from builders import concept, plan, study
from validlens import validity as v

NOMINAL = vl.Nominal(options=["a", "b", "c"])
SMALL = {"judge": [1, 0], "a": [1, 0]}


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: concept(adopts=["plane"]), "Did you mean 'plain'"),
        (lambda: concept(sets_aside={"plain": "No."}), "both adopted and set aside"),
        (lambda: concept(defnition="x"), "no field 'defnition'. Did you mean 'definition'"),
        (lambda: concept(definition="  "), "at least 1 character"),
        (lambda: concept(relation=vl.Weighted(weights={"other": 1})), "Give each phenomenon one weight"),
        (lambda: vl.Phenomenon(definition="x", examples=["a"], counterexamples=["a"]), "both an example and a counter"),
        (lambda: plan(indicators={"x": vl.Indicator(reflects="insult")}), "Did you mean 'insults'"),
        (lambda: plan(("a", "b"), scale=NOMINAL), "nominal indicator has no order"),
        (lambda: plan(scale=NOMINAL, across_raters=vl.Mean()), r"with Majority\(\)"),
        (lambda: plan(("a", "b"), per_item=vl.WeightedSum(weights={"a": 1})), "one weight to each"),
        (lambda: vl.Ordinal(options=["Low", "low "]), "read alike"),
        (lambda: vl.Interval(low=2, high=1), "must be below"),
        (lambda: vl.Between(0.4, 0.1), "must be below"),
        (lambda: vl.AtLeast(float("nan")), "finite number"),
        (lambda: vl.Items(), "either path="),
        (lambda: v.discriminant.Association(), "Give either column="),
        (lambda: study(SMALL, checks=[v.convergent.Agreement(reference="panel")]), "Add it to references="),
        (lambda: study(SMALL, humans=["a"], panel={"label": ""}), "at least 1 character"),
    ],
)
def test_a_mistake_is_named(declare, message):
    with pytest.raises(ValueError, match=message):
        declare()


def test_specs_are_frozen():
    with pytest.raises(ValueError, match="frozen"):
        concept().version = "2"


def word_count(item):
    return len(item.text.split())


def test_a_study_round_trips_through_json_with_its_subclasses_and_defaults():
    declared = study(
        {"id": ["007", "NA"], "judge": [1, 5], "a": [2, None]},
        humans=["a"],
        scale=vl.Ordinal(options=[1, 2, 3, 4, 5]),
        checks=[
            v.convergent.Association(reference="panel", expect=vl.AtLeast(0.3, why="a pilot")),
            v.discriminant.Association(reference="panel"),
        ],
    )
    assert vl.Study.model_validate_json(declared.model_dump_json()) == declared
    saved = declared.model_dump(mode="json")
    assert [check["type"] for check in saved["checks"]] == ["convergent.Association", "discriminant.Association"]
    assert saved["checks"][1]["expect"] | {"low": -0.3, "high": 0.3, "default": True} == saved["checks"][1]["expect"]
    assert saved["operationalization"]["across_raters"] == {"type": "Median"}
    assert saved["items"]["frame"]["id"] == ["007", "NA"]


def test_loading_json_never_imports_code():
    saved = vl.Function(name="f", function=word_count).model_dump(mode="json")
    assert vl.Instrument.model_validate(saved).function is word_count
    with pytest.raises(ValueError, match="is not loaded"):
        vl.Instrument.model_validate(saved | {"function": "antigravity:fly"})
