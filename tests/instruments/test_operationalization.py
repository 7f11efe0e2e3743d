import pytest

import validlens as vl
from builders import concept, plan


@pytest.mark.parametrize(
    ("relation", "aggregation"),
    [
        (vl.AnyOf(), vl.Max()),
        (vl.AllOf(), vl.Min()),
        (vl.Weighted(weights={"a": 2, "b": 1}, threshold=2), vl.WeightedSum(weights={"a": 2, "b": 1}, threshold=2)),
    ],
)
def test_the_default_aggregation_follows_the_relation(relation, aggregation):
    assert plan(("a", "b"), concept=concept(("a", "b"), relation=relation)).per_item == aggregation
