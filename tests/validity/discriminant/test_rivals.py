import pytest
from statsmodels.stats.proportion import confint_proportions_2indep

import validlens as vl
from builders import finding, study
from planted.confusion_tables import AGREEMENT, stacked, table
from planted.sources import source
from validlens import validity as v


def test_a_rival_that_fails_on_the_false_flags_cannot_hide_them():
    rival = source("rival", [1] * 200 + [0] * 200 + ["?"] * 50, scale=vl.Binary(), kind="rule", off_scale="missing")
    check = v.discriminant.FalseFlagGap(reference="panel", rival=rival)
    declared = study({"judge": [0] * 400 + [1] * 50, "a": [0] * 450}, humans=["a"])
    run = declared.replace(references=[*declared.references, rival], checks=[check]).interrogate()
    gap = finding(run, "rival_false_flag_gap")
    assert (gap.value, gap.n_missing, gap.verdict) == (0, 50, "inconclusive")
    assert gap.worst_case == pytest.approx((-50 / 250, 50 / 250))


# Discriminant


def test_a_rival_concept_that_draws_false_flags_is_found():
    columns = stacked(x=table(20, 60, 0, 140, hostile=1), y=table(20, 4, 0, 396, hostile=0))
    check = v.discriminant.FalseFlagGap(reference="panel", column="hostile")
    (gap,) = study(columns, humans=["a"], checks=[check]).interrogate().findings
    expected = confint_proportions_2indep(60, 200, 4, 400, method="newcomb", alpha=0.1)
    assert (gap.value, gap.low, gap.high) == pytest.approx((0.29, *expected), abs=0.005)
    assert gap.verdict == "against"


@pytest.mark.parametrize(("checks", "verdict"), [([], "inconclusive"), ([AGREEMENT], "supports")])
def test_being_unrelated_supports_only_beside_convergent_evidence(checks, verdict):
    columns = table(400, 0, 0, 400, length=list(range(400)) * 2)
    run = study(columns, humans=["a"], checks=[v.discriminant.Association(column="length"), *checks]).interrogate()
    assert (finding(run, "cliffs_delta").verdict, run.lenses["discriminant"]) == ("supports", verdict)


def test_a_few_items_do_not_show_that_a_link_is_absent():
    check = v.discriminant.Association(column="length")
    (link,) = study({"judge": [0, 1] * 4, "length": [1, 1, 2, 2, 3, 3, 4, 4]}, checks=[check]).interrogate().findings
    assert (link.value, link.verdict) == (0, "inconclusive")
