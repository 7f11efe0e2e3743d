from functools import partial

import numpy as np
import pandas as pd
import pytest

import validlens as vl
from benchmarks import judge_selection as synthetic
from builders import study
from validlens.stats.indeterminacy import (
    Bounds,
    Translation,
    break_even_beta,
    error_gap,
    exceeds,
    positive_share,
    response_sets,
)


@pytest.fixture
def case(case):
    return partial(case, "indeterminacy")


def as_sets(members, options=None):
    options = options or max(map(max, members)) + 1
    return np.array([[option in each for option in range(options)] for each in members])


@pytest.mark.parametrize("name", ["membership_2", "membership_3"])
def test_sets_are_ordered_by_size_and_then_lexicographically(case, name):
    given, check = case(name)
    sets = response_sets(given["K"])
    check(sets=[np.flatnonzero(row) for row in sets], membership=sets.T)


@pytest.mark.parametrize("name", ["forward_error_0", "forward_error_0.3"])
def test_the_synthetic_raters_follow_the_forward_model(case, name):
    given, check = case(name)
    sets, theta, forward = as_sets(given["sets"]), np.array(given["theta"]), np.array(given["F"])
    error = synthetic.error_matrix(sets, given["error_rate"], skew=0)
    reported = theta @ error.T
    check(
        theta_observed=reported,
        O=synthetic.apply(forward, reported),
        omega=theta @ sets,
        omega_observed=reported @ sets,
        R=synthetic.reverse(forward, reported),
        **({"E_reverse": synthetic.reverse(error, theta).transpose(0, 2, 1)} if given["error_rate"] else {}),
    )


def test_the_synthetic_design(case):
    given, check = case("simplex_projection")
    check(projection=synthetic.project_onto_simplex(np.array(given["v"])))
    given, check = case("selection_weights")
    check(weights=synthetic.forward_matrix(np.ones((1, given["size"]), dtype=bool), given["gamma"])[:, 0])
    given, check = case("skewed_error")
    check(E=synthetic.error_matrix(as_sets(given["sets"]), given["error_rate"], given["skew"]))


def test_equal_forced_choices_can_hide_different_rates(case):
    given, check = case("not_identified")
    sets, forward, theta = as_sets(given["sets"]), np.array(given["F"]), np.array(given["theta"])
    choices = synthetic.apply(forward, theta)
    check(O=choices, omega=[Translation(sets, forward * row).multilabel(choices[0]) for row in theta])


def test_an_option_that_means_both_identifies_the_rates(case):
    given, check = case("maybe_option")
    check(omega=Translation(response_sets(2), np.eye(3)).multilabel(np.array(given["yes_no_maybe"])))


def test_rounding_error_does_not_carry_a_share_over_the_threshold():
    assert exceeds(np.array([0.1 + 0.2, 0.31]), 0.3).tolist() == [False, True]


@pytest.mark.parametrize("name", ["beta_0", "beta_0.3"])
def test_beta_adds_to_the_positive_option_and_takes_from_none(case, name):
    given, check = case(name)
    choices = np.array(given["counts"]) / 4
    translation = Translation.from_beta(given["beta"])
    check(theta=translation.set_shares(choices), omega=translation.multilabel(choices))


def test_beta_is_a_share():
    with pytest.raises(vl.InputError, match="between 0 and 1"):
        Translation.from_beta(30)


def test_beta_is_pooled_over_negative_choices(case):
    given, check = case("beta_estimate")
    pairs = [pair for item in given["pairs_by_item"] for pair in item]
    choices = np.array(["AB".index(choice) for choice, _ in pairs])
    sets = np.array([[option in answer for option in "AB"] for _, answer in pairs])
    check(beta=Translation.from_pairs(choices, sets).beta([0]))


def test_a_paired_sample_translates_forced_choices(case):
    given, check = case("paired_estimate")
    counts = np.array(given["pair_counts"], dtype=int)
    choice, column = (np.repeat(index.ravel(), counts.ravel()) for index in np.indices(counts.shape))
    translation, choices = Translation.from_pairs(choice, as_sets(given["sets"])[column]), np.array(given["O"])
    check(
        R=translation.reverse,
        F=translation.forward,
        theta=translation.set_shares(choices),
        omega=translation.multilabel(choices),
    )


def test_an_unseen_option_keeps_its_mass_and_a_choice_outside_its_set_is_counted():
    translation = Translation.from_pairs(np.array([0, 0]), as_sets([[0, 1], [1]], 3))
    assert translation.unseen.tolist() == [False, True, True]
    assert translation.violations == 1
    assert translation.multilabel(np.array([0, 0, 1.0])).tolist() == [0, 0, 1]
    assert translation.beta([0]) is None


def test_a_rater_with_two_positive_options_counts_once(case):
    given, check = case("several_positive_options")
    share = positive_share(np.array(given["theta"]), as_sets(given["sets"]), given["positive"])
    check(positive_share=share, decision=exceeds(share, given["tau"]))


def test_break_even_beta(case):
    given, check = case("break_even_beta")
    choices, first, second = (np.array(given[key]) for key in ("O_human", "omega_a", "omega_b"))
    gaps = [error_gap(Translation.from_beta(beta).multilabel(choices), first, second) for beta in (0, 1)]
    check(gap_at_0=gaps[0], gap_at_1=gaps[1], beta=break_even_beta(choices, first, second, 0))
    assert break_even_beta(choices, first, first, 0) is None
    assert break_even_beta(choices, first, np.zeros_like(first), 0) is None


@pytest.mark.parametrize("name", ["bounds_free", "bounds_cap", "bounds_share", "bounds_adjacent"])
def test_bounds_from_forced_choices(case, name):
    given, check = case(name)
    bounds = Bounds.from_choices(
        np.array(given["O"]), cap=given["b"], several=given["eta"], sets=as_sets(given["sets"])
    )
    check(lower=bounds.lower, upper=bounds.upper)


def test_bounds_with_a_known_forward_matrix(case):
    given, check = case("bounds_known_F")
    bounds = Bounds.from_forward(np.array(given["O"]), np.array(given["F"]), response_sets(2))
    check(lower=bounds.lower, upper=bounds.upper)


def test_bounds_on_what_the_judge_is_used_for(case):
    given, check = case("bounds_downstream")
    first, second = np.array(given["omega_a"]), np.array(given["omega_b"])
    bounds = Bounds.from_choices(np.array(given["O_human"]), cap=given["b"])
    check(
        prevalence=np.mean(bounds.flags(0, given["tau"]), axis=1),
        consistency_a=np.mean(bounds.matches(exceeds(first[:, 0], given["tau"]), 0, given["tau"]), axis=1),
        mse_a_minus_b=bounds.error_gap(first, second),
    )


@pytest.mark.parametrize("name", ["set_decoding_2", "set_decoding_3"])
def test_each_response_set_is_decoded_and_an_invalid_one_is_missing(case, name):
    inputs, check = case(name)
    options, answers = list(inputs["options"]), list(inputs["answers"])
    frame = pd.DataFrame({"id": answers, "set": ["|".join(answer) for answer in answers]})
    judge = vl.Ratings(name="judge", frame=frame, sets="set", off_scale="missing")
    rows = study(frame, instrument=judge, scale=vl.Nominal(options=options)).gather().rows()
    held = set(zip(rows["item"], rows["option"] + rows["missing"], strict=True))
    check(omega=[[int((answer, each) in held) for each in (*options, "unparseable")] for answer in answers])
