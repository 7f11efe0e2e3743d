"""The audit of summary quality, against SummEval's known figures."""

from importlib import import_module

import pytest
from pytest import approx

CRITERIA = ["coherence", "consistency", "fluency", "relevance"]


@pytest.fixture(scope="module")
def run(data):
    return import_module("validity.summary_quality").study.interrogate()


def test_the_means_of_the_experts_and_of_gpt_4o(run):
    means = {(at.instrument, at.indicator): at.value for at in run.measurements if (at.kind, at.group) == ("raw", None)}
    assert [means["experts", name] for name in CRITERIA] == approx([3.4125, 4.6604, 4.6729, 3.7771], abs=5e-5)
    assert [means["gpt-4o", name] for name in CRITERIA] == approx([3.1669, 3.9450, 3.4394, 2.6044], abs=5e-5)


@pytest.mark.parametrize(
    ("statistic", "known"),
    [("system_tau", [0.6333, 0.6833, 0.5378, 0.7059]), ("kendall_tau", [0.4443, 0.4846, 0.4195, 0.3813])],
)
def test_tau_between_gpt_4o_and_the_experts(run, statistic, known):
    found = {at.indicator: at.value for at in run.findings if (at.statistic, at.instrument) == (statistic, "gpt-4o")}
    assert [found[name] for name in CRITERIA] == approx(known, abs=5e-5)


def test_each_judge_gets_a_verdict_for_each_criterion_and_use(run):
    assert "check_failed" not in {each.statistic for each in run.findings}
    for statistic in ("concordance", "system_tau"):
        cells = {(at.instrument, at.indicator) for at in run.findings if at.statistic == statistic and at.indicator}
        assert len(cells) == 6 * 4


def test_the_verdicts_are_those_that_the_manual_gives(run):
    def having(statistic, verdict):
        return {
            (at.instrument, at.indicator) for at in run.findings if (at.statistic, at.verdict) == (statistic, verdict)
        }

    assert len(having("concordance", "against")) == 6 * 5
    assert having("system_tau", "supports") == {
        (at, None) for at in ("gpt-4o", "gpt-4o-mini", "gemini_flash", "llama-31")
    }
    failures = {("mistral-v03", "coherence"), ("mistral-v03", "consistency"), ("gemini_pro", "fluency")}
    assert having("system_tau", "against") == failures
