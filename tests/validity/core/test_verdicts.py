"""How findings become the verdict of a lens."""

import numpy as np
import pytest

import validlens as vl
from builders import finding, study
from validlens import stats
from validlens import validity as v


def test_every_lens_appears_even_when_nothing_was_checked():
    lenses = study({"judge": [0, 1]}).interrogate().lenses
    assert set(lenses.values()) == {"not_examined"}
    assert list(lenses) == [
        *("face", "content", "convergent", "discriminant", "predictive", "hypothesis", "consequential", "reliability")
    ]


# The rule that decides


class Share(vl.Check):
    lens = "hypothesis"
    hits: int

    def examine(self, evidence):
        estimate = stats.proportion(np.arange(100) < self.hits)
        yield vl.Finding.measured(estimate, vl.AtLeast(0.5), statistic="share", question="Enough?", summary="Some.")


@pytest.mark.parametrize(("others", "verdict"), [(0, "against"), (9, "inconclusive")])
def test_against_allows_for_the_number_of_checks_in_the_lens(others, verdict):
    # 40 of 100 lies two standard errors under the bar: past 1.64 for one check, short of 2.58 for ten.
    run = study({"judge": [0]}, checks=[Share(hits=40), *[Share(hits=59)] * others]).interrogate()
    assert [each.verdict for each in run.findings] == [verdict] + ["supports"] * others


def test_an_exploratory_finding_does_not_decide_its_lens():
    run = study({"judge": [0]}, checks=[Share(hits=90), Share(hits=5, required=False)]).interrogate()
    assert ([each.verdict for each in run.findings], run.lenses["hypothesis"]) == (["supports", "against"], "supports")


class Crashes(vl.Check):
    lens = "hypothesis"

    def examine(self, evidence):
        raise KeyError("oops")


def test_a_check_that_crashes_blocks_support_and_nothing_else():
    run = study({"judge": [0]}, checks=[Share(hits=90), Crashes()]).interrogate()
    assert [each.verdict for each in run.findings] == ["supports", "inconclusive"]


class Shares(vl.Check):
    lens = "content"
    hits: tuple[int, ...]

    def examine(self, evidence):
        for hits in self.hits:
            estimate = stats.proportion(np.arange(100) < hits)
            yield vl.Finding.measured(estimate, vl.AtLeast(0.5), statistic="share", question="?", summary=".")


@pytest.mark.parametrize(
    ("hits", "verdicts"),
    [
        ((41,), ["against"]),
        ((41, 50), ["inconclusive", "inconclusive"]),
        ((41, 10), ["against", "against"]),
        ((41, 10, 90), ["inconclusive", "against", "supports"]),
    ],
)
def test_against_allows_for_the_other_findings_by_holms_method(hits, verdicts):
    # 41 of 100 is 1.8 standard errors below a half: beyond the one-sided 5% point, and short of the 2.5% point.
    run = study({"judge": [0, 1]}, checks=[Shares(hits=hits)]).interrogate()
    assert [each.verdict for each in run.findings] == verdicts


@pytest.mark.parametrize(
    ("check", "statistic", "step", "tests"),
    [
        (v.convergent.StandIn(reference="panel"), "winning_rate", "rate more", 2),
        (v.convergent.Indeterminacy(reference="panel"), "decision_consistency", "find reasonable", 3),
    ],
)
def test_a_finding_with_its_own_next_step_still_shares_the_error_rate(check, statistic, step, tests):
    patterns = [(20, (1, 1, 1, 1)), (16, (0, 0, 0, 0)), (8, (0, 1, 0, 0)), (8, (0, 0, 1, 0)), (9, (1, 0, 0, 0))]
    judge, *raters = np.array([row for count, row in patterns for _ in range(count)]).T
    agreement = v.convergent.Agreement(reference="panel", sensitivity=None, precision=None)
    columns = {"judge": judge, **dict(zip("abc", raters, strict=True))}
    run = study(columns, humans=list("abc"), checks=[agreement, check]).interrogate()
    assert finding(run, statistic).verdict == "inconclusive"
    assert step in finding(run, statistic).next_step
    kappa = stats.cohen_kappa(judge, (sum(raters) >= 2).astype(int), categories=2)
    assert finding(run, "kappa").adjusted == pytest.approx(kappa.interval(1 - 0.1 / tests))
