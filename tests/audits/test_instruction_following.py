"""The audits on LLMBar, against the figures that its authors published."""

from functools import cache
from importlib import import_module

import pytest

from builders import finding


@cache
def audit(name):
    return import_module(f"validity.{name}").study


@cache
def run_of(name):
    return audit(name).interrogate()


@pytest.mark.parametrize(
    ("name", "judge", "size", "right", "same"),
    [
        ("instruction_following", "gpt4", 100, 0.955, 95),
        ("instruction_following", "chatgpt", 100, 0.815, 71),
        ("instruction_following_adversarial", "gpt4", 319, 0.8103, 294),
        ("instruction_following_adversarial", "chatgpt", 319, 0.2696, 205),
    ],
)
def test_accuracy_and_consistency_are_the_published_ones(data, name, judge, size, right, same):
    found = {each.statistic: each for each in run_of(name).findings if each.instrument == judge}
    consistency = found["position_consistency"]
    assert (consistency.n, consistency.value) == (size, pytest.approx(same / size))
    table = found["kappa"].exhibits[0].rows
    assert sum(float(row[place]) for place, row in enumerate(table, start=1)) / size == pytest.approx(right, abs=5e-5)


def test_gpt_4_earns_a_yes_on_the_natural_pairs_that_does_not_carry_over(data):
    assert run_of("instruction_following").conclusion == "fit"
    assert run_of("instruction_following_adversarial").conclusion == "open"


def test_chatgpt_fails_on_the_adversarial_pairs(data):
    study = audit("instruction_following_adversarial")
    authors, chatgpt = study.references
    run = study.replace(instrument=chatgpt, references=[authors], checks=study.checks[:4]).interrogate()
    assert run.conclusion == "unfit"
    for statistic in ("kappa", "length_gap", "first_position_share"):
        assert finding(run, statistic).verdict == "against"
