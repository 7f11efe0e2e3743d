import pytest

from builders import finding
from planted.judgements import examined, says
from validlens import validity as v


@pytest.mark.parametrize(
    ("reviews", "verdict"),
    [
        ([says("agree")], "supports"),
        ([says("agree", by=None)], "inconclusive"),
        ([says("agree", kind="model")], "inconclusive"),
        ([says("agree", version="0")], "inconclusive"),
        ([says("too_broad", kind="model")], "against"),
        ([says("too_broad", by=None)], "against"),
        ([says(None)], "inconclusive"),
        ([says("agree"), says(None, by="Sasha")], "supports"),
        ([says("agree"), says("too_broad", by="Sasha")], "inconclusive"),
        ([says("agree"), says("too_broad", "accepted", by="Sasha")], "against"),
        ([says("agree"), says("too_broad", "declined", by="Sasha")], "supports"),
        ([says("too_broad", "declined")], "inconclusive"),
        ([says("agree"), says("too_broad", version="0", by="Sasha")], "inconclusive"),
        ([says("agree"), says("too_broad", "resolved", version="0", by="Sasha")], "supports"),
    ],
)
def test_any_review_can_find_a_problem_and_only_a_named_person_can_support(reviews, verdict):
    assert finding(examined(*reviews), "definition_review").verdict == verdict


def test_one_person_counts_once_towards_the_reviewers_needed():
    checks = [v.face.Definition(reviewers=2)]
    twice, two = (examined(says("agree"), says("agree", by=name), checks=checks) for name in ("ROBIN", "Sasha"))
    assert [finding(run, "definition_review").verdict for run in (twice, two)] == ["inconclusive", "supports"]
