"""Each check on a judge finds the fault that it is for, and passes a judge without it."""

import pytest

import validlens as vl
from builders import study
from planted.scripted_judge import CHECKS, interrogate
from validlens import validity as v


@pytest.mark.parametrize("fault", ["none", *CHECKS])
def test_a_planted_fault_is_found_by_its_own_check(fault):
    check = CHECKS.get(fault)
    run = interrogate(fault, *([check] if check else CHECKS.values()))
    verdicts = [each.verdict for each in run.findings if each.check]
    assert set(verdicts) == {"against" if check else "supports"}
    assert check or len(verdicts) == 7


def test_a_trial_takes_a_seeded_sample_and_stays_out_of_the_measurement():
    runs = [interrogate("length", v.reliability.Padding(sample=30, seed=seed)) for seed in (1, 1, 2)]
    first, again, other = (set(run.observations.only("judge/padded").frame["item"]) for run in runs)
    assert len(first) == 30
    assert first == again != other
    assert runs[0].measurements[0].value == 0.5


@pytest.mark.parametrize("check", [v.reliability.Padding(), v.reliability.OptionOrder()])
def test_answers_from_a_file_cannot_pass_for_a_rerun(check):
    with pytest.raises(vl.InputError, match=r"come from a file|not a Judge"):
        study({"judge": ["yes", "no"], "text": ["a", "b"]}, checks=[check]).interrogate()
