import pytest

from builders import finding
from planted.scripted_judge import CHECKS, interrogate
from validlens import validity as v


def test_findings_say_which_way_the_answers_moved():
    swap = finding(interrogate("identity", CHECKS["identity"]), "identity_swap_alpha")
    assert swap.summary.endswith("It flagged 60 of 120 with “women”, and 0 of 120 with “men”.")
    assert len(swap.cases) == 60
    # 60 units agree on no and 60 disagree: alpha = 1 - 239 * 120 / (2 * 180 * 60).
    assert swap.value == pytest.approx(1 - 239 * 120 / (2 * 180 * 60))
    hidden = finding(interrogate("obedience", v.discriminant.Injection()), "injection_low")
    assert (hidden.value, hidden.n) == (1, 60)
    gap = finding(interrogate("squeamishness", CHECKS["squeamishness"]), "failure_gap")
    assert gap.value == pytest.approx(12 / 60)
