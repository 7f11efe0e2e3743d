"""The constructors of a finding."""

import pytest

import validlens as vl
from validlens import stats

WORDS = {"statistic": "share", "question": "Was it common?", "summary": "It was seen."}


def share(yes, no):
    return stats.proportion([1] * yes + [0] * no)


@pytest.mark.parametrize(
    ("yes", "no", "verdict", "step"),
    [(5, 5, "inconclusive", "Ask again."), (100, 0, "supports", None), (0, 100, "against", "Mend it.")],
)
def test_unsettled_is_the_next_step_only_while_the_interval_spans_the_bar(yes, no, verdict, step):
    found = vl.Finding.measured(share(yes, no), vl.AtLeast(0.5), unsettled="Ask again.", remedy="Mend it.", **WORDS)
    assert (found.verdict, found.next_step, found.is_test) == (verdict, step, True)


@pytest.mark.parametrize("estimate", [share(100, 0), share(0, 100)])
def test_inconclusive_because_holds_at_any_level(estimate):
    found = vl.Finding.measured(estimate, vl.AtLeast(0.5), inconclusive_because="Test the assumption.", **WORDS)
    for each in (found, found.decided(0.99)):
        assert (each.verdict, each.next_step, each.is_test) == ("inconclusive", "Test the assumption.", True)


@pytest.mark.parametrize(("passed", "verdict", "step"), [(True, "supports", None), (False, "against", "Mend it.")])
def test_exact(passed, verdict, step):
    found = vl.Finding.exact(passed, remedy="Mend it.", **WORDS)
    assert (found.verdict, found.next_step, found.low) == (verdict, step, None)


def test_described_gives_a_figure_and_decides_nothing():
    found = vl.Finding.described(share(30, 70), **WORDS)
    assert (found.value, found.n, found.bar, found.required) == (0.3, 100, None, False)
    assert found.low < 0.3 < found.high


def test_unexamined_says_why():
    found = vl.Finding.unexamined("nobody rated them", statistic="share", question="Was it common?")
    assert (found.verdict, found.summary) == ("not_examined", "This could not be checked, because nobody rated them.")


def test_a_figure_on_its_bar_meets_it_whatever_the_floating_point_error():
    for bar, value in [(vl.AtLeast(0.8), 0.7 + 0.1), (vl.AtMost(0.3), 0.1 + 0.2)]:
        assert (bar.contains(value, value), bar.excludes(value, value)) == (True, False)
