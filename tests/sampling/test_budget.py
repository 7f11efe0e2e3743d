from pytest import approx

import validlens as vl


def test_a_plan_matches_the_simulated_widths_and_knows_what_it_cannot_settle():
    plan = vl.LabelPlan(labels=300, prevalence=0.1, items=1000, development=0)
    simple = plan.simple_random()
    assert plan.width_without_judge() == approx(0.068, abs=0.002)
    assert 0.048 <= simple.width <= 0.048 * 1.05  # Allowing for skew widens the simulated interval a little.
    checks = {check.statistic: check for check in simple.checks}
    assert checks["kappa"].settled
    assert checks["miss_gap"].supports < 0.1
