from pytest import approx

import validlens as vl


def test_a_plan_matches_the_simulated_widths_and_knows_what_it_cannot_settle():
    plan = vl.LabelPlan(labels=300, prevalence=0.1, items=1000, development=0)
    simple = plan.simple_random()
    assert (plan.width_without_judge(), simple.width) == approx((0.068, 0.048), abs=0.002)
    checks = {check.statistic: check for check in simple.checks}
    assert checks["kappa"].settled
    assert checks["miss_gap"].supports < 0.1
