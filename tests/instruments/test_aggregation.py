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
