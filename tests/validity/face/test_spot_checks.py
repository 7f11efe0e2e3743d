import pytest
from statsmodels.stats.proportion import proportion_confint

import validlens as vl
from builders import finding, study
from planted.judgements import examined, review, spot_checks
from review.forms import columns


def test_false_flags_are_not_averaged_away_by_the_unflagged_or_by_a_model():
    person = review(spot_checks=spot_checks(range(60), wrong=range(0, 45, 3)), drawn_at_random=True)
    run = examined(person, review("A model", "model", spot_checks=spot_checks(range(90))))
    flagged = finding(run, "spot_checks_flagged")
    assert (flagged.value, flagged.verdict, len(flagged.cases)) == (5 / 20, "against", 15)
    assert (flagged.low, flagged.high) == pytest.approx(proportion_confint(5, 20, alpha=0.1, method="wilson"))
    assert finding(run, "spot_checks_unflagged").verdict == "supports"


def test_fitting_and_deserving_to_count_are_kept_apart():
    check = vl.SpotCheck(item="000", shown="yes", fits="yes", should_count="no")
    run = examined(review(spot_checks=[check]))
    assert finding(run, "spot_checks_flagged").value == 1
    assert [(each.item, each.summary) for each in run.objections] == [
        ("000", "The definition takes in a text that should not count.")
    ]


def test_saved_spot_checks_are_run_again_and_cannot_support_answers_changed_to_suit_them():
    table = columns()
    table["judge"][0], table["judge"][3], table["judge"][1] = "no", "no", "yes"
    checked = review(spot_checks=spot_checks(range(60), wrong=[0, 3, 6]), drawn_at_random=True)
    run = study(table, reviews=[checked]).interrogate()
    assert finding(run, "saved_spot_checks").summary == (
        "Of 60 saved checks, 58 now came out as the reviewer wanted. Since they were made, 2 had been put right and 1 "
        "had gone wrong."
    )
    assert finding(run, "spot_checks_unflagged").verdict == "inconclusive"
