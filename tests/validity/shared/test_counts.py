"""Of 1,000 replies the judge flags 100. People label 50 of those and 45 of the other 900, so 1 stands for 2 or 20."""

import numpy as np
import pytest
from pytest import approx

import validlens as vl
from builders import finding, study
from validlens import validity as v

ROW = np.arange(1000)
FLAGGED, DRAWN = ROW < 100, (ROW < 50) | (ROW >= 955)
YES = (ROW < 40) | (ROW >= 996)
"""So there are 40 hits, 10 false flags, 4 misses and 41 cleared, which stand for 80, 20, 80 and 820."""
COLUMNS = {"judge": FLAGGED * 1.0, "a": np.where(DRAWN, YES, np.nan), "g": np.where(ROW % 2, "odd", "even")}
STRATIFIED = vl.Sample(probabilities={f"i{row}": 0.5 if row < 100 else 0.05 for row in ROW[DRAWN]})
WHY = "The labelled ones are not an exact cross-section"


def examined(check, sample=STRATIFIED, humans=("a",), scale=None, **columns):
    declared = study(COLUMNS | columns, humans=humans, checks=[check], panel={"sample": sample}, scale=scale)
    return declared.interrogate()


def test_counts_that_do_not_give_the_figure_are_followed_by_it_and_by_the_reason():
    run = examined(v.convergent.Agreement(reference="panel"))
    kappa, caught, confirmed = (finding(run, each) for each in ("kappa", "sensitivity", "precision"))
    assert caught.value == approx(80 / 160)
    assert "missed 4 of the 44 replies" in caught.summary
    assert caught.summary.endswith(f"{WHY}; allowing for that, it misses about 50 in 100.")
    # They differ on 100 of 1,000, and by chance would on 0.1 x 0.84 + 0.9 x 0.16.
    assert kappa.value == approx(1 - 0.1 / 0.228)
    assert kappa.summary.endswith(
        f"14 of 95 replies. {WHY}; allowing for that, it is about 10 in 100, against 23 by chance."
    )
    assert WHY in kappa.exhibits[0].title
    assert confirmed.summary.endswith("cleared 10 of the 50 replies that the judge flagged.")
    assert confirmed.value == approx(40 / 50)


def test_a_simple_random_sample_that_drew_too_many_flags_is_explained_too():
    # 15 labelled flags, all confirmed, stand for 100. Among 90 labelled others, 5 misses stand for 50.
    labels = np.where((ROW < 15) | (ROW >= 910), (ROW < 15) | (ROW >= 995), np.nan)
    caught = finding(examined(v.convergent.Agreement(reference="panel"), vl.Sample(), a=labels), "sensitivity")
    assert caught.value == approx(100 / 150)
    assert "missed 5 of the 20" in caught.summary
    assert caught.summary.endswith("it misses about 33 in 100.")


def test_counts_that_give_the_figure_stand_alone_and_a_fraction_is_explained():
    run = examined(v.convergent.Agreement(reference="panel"), None, ("a", "b"), a=YES * 1, b=(YES & (ROW < 999)) * 1)
    assert not any(WHY in each.summary for each in run.findings)
    assert WHY not in finding(run, "kappa").exhibits[0].title
    assert "missed 3.5 of the 43.5" in finding(run, "sensitivity").summary
    assert finding(run, "sensitivity").summary.endswith("A split answer counts in part.")


@pytest.mark.parametrize("sample", [STRATIFIED, vl.Sample()])
def test_the_two_sides_of_a_gap_subtract_to_it(sample):
    gap = finding(examined(v.convergent.Equivalence(reference="panel"), sample), "mean_gap")
    assert gap.value == approx(0.10 - 0.16)
    assert "flagged about 10 in 100, and" in gap.summary
    assert gap.summary.endswith("about 16 in 100.")

    # Even rows: 20 of 25 flags stand for 40, and 2 of 22 others for 450 x 2 / 22. Odd rows have 23 others.
    run = examined(v.consequential.ErrorGaps(reference="panel", by="g"), sample, g=np.where(ROW % 2, "y", "x"))
    here, elsewhere = (missed / (missed + 40) for missed in (450 * 2 / 22, 450 * 2 / 23))
    gap = finding(run, "miss_gap", "x")
    assert gap.value == approx(here - elsewhere)
    assert "missed about 51 in 100 in the group “x”, and about 49 in 100 elsewhere." in gap.summary


def test_a_distance_between_numbers_is_weighted_as_the_figure_is():
    run = examined(v.convergent.Agreement(reference="panel"), scale=vl.Interval())
    assert "were 0.10 apart on average, and the judge ran 0.06 lower" in finding(run, "concordance").summary
    assert WHY in finding(run, "concordance").summary


def test_a_count_of_disagreements_on_an_ordered_scale_says_that_the_figure_weighs_them():
    grades = {"judge": ROW % 5, "a": np.minimum(ROW % 5 + 1, 4)}
    run = examined(v.convergent.Agreement(reference="panel"), None, scale=vl.Ordinal(options=range(5)), **grades)
    assert "disagreed on 800 of 1,000" in finding(run, "kappa").summary
    assert "counts near misses less" in finding(run, "kappa").summary


def test_counts_about_the_raters_are_followed_by_their_weighted_share():
    second = np.where(DRAWN, ROW < 40, np.nan)  # The two differ on the 4 misses, which stand for 80.
    run = examined(v.reliability.Raters(reference="panel"), humans=("a", "b"), b=second)
    assert "on 4 of the 95" in finding(run, "alpha").summary
    assert finding(run, "alpha").summary.endswith("they differ on about 8 in 100.")

    # Neither confirms the 10 false flags, which stand for 20.
    alone = finding(examined(v.convergent.GhostRate(reference="panel"), humans=("a", "b"), b=second), "ghost_rate")
    assert alone.value == approx(0.02)
    assert alone.summary.startswith("On 10 of 95")
    assert alone.summary.endswith("about 2 in 100.")
