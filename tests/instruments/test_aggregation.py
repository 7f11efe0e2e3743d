import numpy as np
import pandas as pd
import pytest

import validlens as vl
from builders import CONTEXT, concept, plan, study

NAN = float("nan")


def item_values(rows, operationalization):
    """Each item's value, from long-form rows of (item, rater, repeat, answer for a, answer for b)."""
    frame = pd.DataFrame(rows, columns=["id", "rater", "repeat", "a", "b"], dtype=object)
    declared = vl.Study(
        operationalization=operationalization,
        instrument=vl.Ratings(name="panel", frame=frame, off_scale="missing"),
        items=vl.Items(frame=frame[["id"]].drop_duplicates()),
        context=CONTEXT,
    )
    return declared.gather().scores().values.tolist()


PARTIAL = [(0, "r", 0, "yes", "?"), (1, "r", 0, "no", "?"), (2, "r", 0, "no", "no"), (3, "r", 0, "yes", "yes")]


@pytest.mark.parametrize(
    ("relation", "expected"),
    [
        (vl.AnyOf(), [1, NAN, 0, 1]),
        (vl.AllOf(), [NAN, 0, 0, 1]),
        (vl.Weighted(weights={"a": 0.7, "b": 0.1}, threshold=0.8), [NAN, 0, 0, 1]),
        (vl.Weighted(weights={"a": 2, "b": 1}), [NAN, NAN, 0, 3]),
    ],
)
def test_an_item_is_known_only_when_the_missing_answer_could_not_change_it(relation, expected):
    declared = plan(("a", "b"), concept=concept(("a", "b"), relation=relation))
    np.testing.assert_array_equal(item_values(PARTIAL, declared), expected)


def test_indicators_are_combined_within_a_rater_first():
    # Two of three raters saw something, though no indicator has a majority.
    rows = [(0, "x", 0, "yes", "no"), (0, "y", 0, "no", "yes"), (0, "z", 0, "no", "no")]
    assert item_values(rows, plan(("a", "b"))) == [1]


def test_repeats_are_combined_before_raters():
    rows = [(0, "x", repeat, "yes", "no") for repeat in range(5)] + [(0, rater, 0, "no", "no") for rater in "yz"]
    assert item_values(rows, plan(("a", "b"))) == [0]


def test_a_tie_is_a_half_and_a_deciding_failure_is_unknown():
    votes = {0: ["yes", "no"], 1: ["yes", "no", "?"], 2: ["yes", "yes", "?"], 3: ["yes", "?"]}
    rows = [(item, f"r{n}", 0, vote, "no") for item, cast in votes.items() for n, vote in enumerate(cast)]
    np.testing.assert_array_equal(item_values(rows, plan(("a", "b"))), [0.5, NAN, 1, NAN])


class Longest(vl.Aggregation):
    """The mean among the items whose `length` is above the median."""

    def combine(self, values, scale, describe):
        length = describe("length")
        return values[:, length >= np.median(length)].mean(axis=1)


def test_a_users_aggregation_reads_columns_gets_an_interval_and_is_not_needed_to_reload(tmp_path):
    columns = {"judge": [0, 1] * 20 + [1, 1, 1, 0] * 10, "length": range(80)}
    run = study(columns, operationalization=plan(population=Longest())).interrogate()
    (overall,) = run.measurements
    assert overall.low < overall.value == 0.75 < overall.high
    run.save(tmp_path / "run")
    assert vl.Run.load(tmp_path / "run").measurements == run.measurements


def panel_values(answers, declared):
    """Each item's value, from its raters' answers to the indicators a and b."""
    rows = [(item, f"r{n}", 0, *each) for item, cast in enumerate(answers) for n, each in enumerate(cast)]
    return item_values(rows, declared)


def related(relation, scale=None, **changes):
    return plan("ab", scale, concept=concept("ab", relation=relation), **changes)


@pytest.mark.parametrize(("relation", "one", "other"), [(vl.AnyOf(), "yes", "no"), (vl.AllOf(), "no", "yes")])
def test_a_blank_indicator_is_taken_from_the_items_other_raters_at_either_end_of_the_scale(relation, one, other):
    """`one` answer settles the item, and the `other` does not."""
    shares = [
        ([(other, other), (other, None)], 0),
        ([(one, other), (one, None)], 1),
        ([(other, None), (None, other)], 0),
        ([(other, None), (None, one)], 1),
        ([(other, other), (one, None)], 0.5),
        ([(one, other), (other, None)], 0.5),
        ([(other, other), (other, one), (other, None)], 0.5),
        ([(one, other), (other, one), (one, one), (other, other), (other, None)], 1),
        ([(other, None), (other, None)], NAN),
        ([(other, other), (other, "?")], NAN),
        ([(other, None), (None, "?")], NAN),
    ]
    expected = [share if one == "yes" else 1 - share for _, share in shares]
    np.testing.assert_array_equal(panel_values([cast for cast, _ in shares], related(relation)), expected)


def test_a_partial_rater_counts_in_a_maximum_and_in_a_weighted_total():
    cast = [[(2, 3), (4, None)], [(2, 3), (1, None)], [(2, None), (None, 4)]]
    scale = vl.Ordinal(options=range(1, 6))
    assert panel_values(cast, related(vl.AnyOf(), scale)) == [3.5, 3, 4]
    assert panel_values(cast, related(vl.Weighted(weights={"a": 2, "b": 1}), scale)) == [9, 6, 8]


@pytest.mark.parametrize(("threshold", "first"), [(1, "no"), (2, "yes")])
def test_raters_who_are_split_on_the_deciding_indicator_stay_split_beside_a_partial_one(threshold, first):
    declared = related(vl.Weighted(weights={"a": 1, "b": 1}, threshold=threshold))
    assert panel_values([[(first, "yes"), (first, "no"), (first, None)]], declared) == [0.5]


def test_a_rubrics_average_is_that_of_its_criteria_whichever_labels_are_blank():
    random = np.random.default_rng(0)
    grades = np.where(random.random((300, 4, 2)) < 0.4, NAN, random.integers(1, 6, (300, 4, 2)))
    expected = [pd.DataFrame(cast).mean().mean(skipna=False) for cast in grades]
    np.testing.assert_allclose(panel_values(grades, related(vl.Rubric(), vl.Interval(low=1, high=5))), expected)


def test_a_rubric_takes_each_criterions_median_unless_two_raters_answered_everything():
    declared = related(vl.Rubric(), vl.Ordinal(options=range(1, 6)), across_raters=vl.Median())
    casts = [
        [(1, None), (2, 5), (None, 1)],  # The criteria's medians are 1.5 and 3.
        [(5, 1), (1, 5), (1, 1), (5, None)],  # The raters' averages are 3, 3, 1 and 3.
        [(5, 1), (1, 5), (1, 1)],
        [(3, None), (3, "?"), (None, 3)],
    ]
    np.testing.assert_array_equal(panel_values(casts, declared), [2.25, 3, 3, NAN])
