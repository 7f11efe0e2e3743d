"""What must hold for every check on every scale. Set VALIDLENS_SEEDS to try more worlds than one."""

import os
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from pytest import approx

from planted import every_check as worlds
from planted.every_check import SCALES, declared_checks, interrogate, original_name
from validlens import validity as v
from validlens.validity.core.verdicts import LENSES

SEEDS = range(int(os.environ.get("VALIDLENS_SEEDS", "1")))
every_scale = pytest.mark.parametrize("level", SCALES)
every_seed = pytest.mark.parametrize("seed", SEEDS)


@cache
def planted(level, seed):
    world = worlds.world(level, seed)
    return world, interrogate(world)


def rows(run):
    """Return a run's figures by what they are about, under the groups' first names."""
    found, seen = {}, Counter()
    for each in run.findings:
        group = "either age" if each.statistic == "rater_group_gap" else original_name(each.group)
        key = (each.check, each.statistic, each.reference, group)
        found[*key, seen[key]] = each
        seen[key] += 1
    for each in run.measurements:
        found["measurement", each.kind, each.instrument, original_name(each.group), each.option] = each
    return found


def figures(row, mirror=lambda x: x):
    """Return a row's verdict, value and interval. The gap between two groups of raters may be taken either way."""
    if row.value is None:
        return [getattr(row, "verdict", None)]
    if getattr(row, "statistic", None) == "rater_group_gap":
        mirror = (lambda x: -x) if row.value < 0 else (lambda x: x)
    ends = [] if row.low is None else sorted([mirror(row.low), mirror(row.high)])
    return [getattr(row, "verdict", None), mirror(row.value), *ends]


def differing(before, after, mirror_of=lambda key: lambda x: x):
    assert sorted(map(str, before)) == sorted(map(str, after))
    pairs = {key: (figures(row, mirror_of(key)), figures(after[key])) for key, row in before.items()}
    return {key: pair for key, pair in pairs.items() if pair[0] != approx(pair[1], abs=1e-6)}


def by_failure_gap(table):
    """Return rows with a reference's classes told apart by their figures, since they come in the order of its scale."""
    return {
        (*key[:-1], round(abs(row.value or 0), 9)) if key[1] == "failure_gap" and key[2] else key: row
        for key, row in table.items()
    }


def places(run):
    return {original_name(each.system): (each.rank, each.best, each.worst) for each in run.ranks}


def test_every_check_is_tried_and_reaches_a_finding():
    built_in = {getattr(getattr(v, lens), name).type_name() for lens in LENSES for name in getattr(v, lens).__all__}
    runs = [planted(level, 0)[1] for level in SCALES]
    examined = {each.check for run in runs for each in run.findings if each.verdict != "not_examined"}
    # These worlds have one indicator. OneCall needs two, and decides as the other checks of stability do.
    # Halo needs two as well, and PassRates gives no verdict. Their own tests reverse the scale and lose answers.
    assert built_in - examined == {
        "reliability.OneCall",
        "discriminant.Halo",
        "reliability.PassRates",
        *worlds.OF_PAIRS,
    }


@every_scale
@every_seed
def test_reordering_rows_renaming_raters_and_groups_and_scaling_weights_change_nothing(level, seed):
    world, run = planted(level, seed)
    other = interrogate(worlds.reweighted(worlds.reordered(world)))
    assert differing(rows(run), rows(other)) == {}
    assert places(run) == places(other)


ONE_ENDED = {"sensitivity", "precision", "rival_false_flag_gap", "top_score", "baseline_gap"}
"""These are about flags, or the best model. Reversed, they ask about the other end, which no finding reports."""
OPPOSITES = [
    ("false_flag_gap", "miss_gap"),
    ("injection_low", "injection_high"),
    ("spot_checks_flagged", "spot_checks_unflagged"),
]


# A ratio scale has a true zero, and so cannot be reversed.
@pytest.mark.parametrize("level", [level for level in SCALES if level != "ratio"])
@every_seed
def test_reversing_the_scale_mirrors_every_figure_and_keeps_every_verdict(level, seed):
    world, run = planted(level, seed)
    other = interrogate(worlds.reversed_scale(world))
    options = list(getattr(world.scale, "options", ()))
    swaps = dict([*OPPOSITES, *(pair[::-1] for pair in OPPOSITES), *zip(options, options[::-1], strict=True)])
    before = {key: row for key, row in rows(run).items() if key[1] not in ONE_ENDED}
    after = {tuple(swaps.get(part, part) for part in key): row for key, row in rows(other).items()}
    after = {key: row for key, row in after.items() if key[1] not in ONE_ENDED}
    mirrors = {each.check.type_name(): each.mirrors for each in declared_checks(world)}

    def mirror_of(key):
        if key[0] == "measurement" and level != "nominal":
            return lambda x: sum(world.ends) - x
        return mirrors.get(key[0], {}).get(key[1], lambda x: x)

    assert differing(by_failure_gap(before), by_failure_gap(after), mirror_of) == {}
    if level != "nominal":
        assert {name: (4 - worst, 4 - best) for name, (_, best, worst) in places(run).items()} == {
            name: (best, worst) for name, (_, best, worst) in places(other).items()
        }


COUNT_RATERS = {"alpha", "icc", "ghost_excess", "winning_rate", "rater_group_gap", "weakest_rater", "set_coverage"}
"""A twin is a second rater who always agrees, so these are not invariant: they compare raters, or count them."""


@every_scale
@every_seed
def test_duplicating_every_rater_changes_only_what_compares_or_counts_raters(level, seed):
    world, run = planted(level, seed)
    before, after = rows(run), rows(interrogate(worlds.with_twin_raters(world)))
    for key, (one, other) in differing(before, after).items():
        if key[1] in ("alpha", "icc"):
            assert other[1] > one[1], key
        elif key[1] in ("weakest_rater", "set_coverage", "key_agreement"):
            assert other[1] == approx(one[1]), key
        elif key[1] not in COUNT_RATERS:
            # The allowance for several tests depends on the lens's other verdicts.
            assert other[1:] == approx(one[1:], abs=1e-6), key


def without_answers(world, where, rng):
    """Return the world with some answers missing: mostly those that fit the truth worst, and a few at random."""
    items, ratings = world.items.copy(), world.ratings.copy()
    raters_say = items["id"].map(ratings.groupby("id")["code"].mean()).fillna(items["reviewer"])

    def lost(gaps):
        return (gaps.rank(pct=True, method="first") > 0.8) & (gaps > 0) | (rng.random(len(gaps)) < 0.02)

    if where == "instruments":
        failed = lost((items["first"] - raters_say).abs())
        items.loc[lost((items["again"] - items["first"]).abs()), "again"] = np.nan
        items.loc[failed, "second"] = np.nan
        items.loc[failed & (rng.random(len(items)) < 0.8), "first"] = np.nan
        items["probs"] = [() if gone else probs for gone, probs in zip(failed, items["probs"], strict=True)]
        for name in ("other", "model 0", "model 5", "exam 0", "exam 7"):
            items.loc[rng.random(len(items)) < 0.1, name] = np.nan
    else:
        judge_says = ratings["id"].map(items.set_index("id")["first"])
        ratings.loc[lost((ratings["code"] - judge_says).abs()), "code"] = np.nan
        items.loc[lost((items["reviewer"] - items["first"]).abs()), "reviewer"] = np.nan
    return replace(world, items=items, ratings=ratings)


FOLLOW_OPTIONS = {"injection_low", "injection_high", "set_coverage", "needs_a_person"}
"""The first two demand the first and the last option, and the others rest on a random split that the answers seed."""


@every_seed
@pytest.mark.parametrize("lost", [(), ("instruments",), ("instruments", "raters")])
def test_renaming_nominal_options_changes_no_figure_worst_case_or_verdict(seed, lost):
    world = planted("nominal", seed)[0]
    for where in lost:
        world = without_answers(world, where, np.random.default_rng(seed))
    options = world.scale.options
    former = dict(zip([*options[1:], options[0]], options, strict=True))
    before, renamed = rows(interrogate(world)), rows(interrogate(worlds.renamed_options(world)))
    after = {tuple(former.get(part, part) for part in key): row for key, row in renamed.items()}
    before, after = ({key: row for key, row in at.items() if key[1] not in FOLLOW_OPTIONS} for at in (before, after))
    before, after = by_failure_gap(before), by_failure_gap(after)
    assert differing(before, after) == {}
    bounds = {key: (row.worst_case, after[key].worst_case) for key, row in before.items() if row.worst_case}
    assert {key: pair for key, pair in bounds.items() if pair[0] != approx(pair[1], abs=1e-6)} == {}


REDRAWN = {"heldout_gain", "set_coverage", "placebo_variant"}
"""These are bounded on a random split or shuffle of their own, so the complete figure need not lie in the bounds."""
NOT_BOUNDED = {"failure_rate", "failure_gap", "rater_group_gap", "calibration_error"}
"""The first two count the missing answers, and the worst case of the others lies in their verdict or their bands."""
STRATIFIED = {"kappa", "sensitivity", "precision", "false_flag_gap", "miss_gap", "rival_false_flag_gap", "mean_gap"}
"""These weigh labels by the instrument's answers. Its failures form a new stratum, which changes the weights, so the
complete figure and the worst case are two estimates, and may differ by sampling error."""


@every_scale
@every_seed
@pytest.mark.parametrize("where", ["instruments", "raters"])
def test_losing_answers_never_turns_against_into_supports(level, seed, where):
    world, run = planted(level, seed)
    before, after = rows(run), rows(interrogate(without_answers(world, where, np.random.default_rng(seed))))
    tests = {key: row for key, row in before.items() if key in after and getattr(row, "bar", None)}
    against = [key for key, row in tests.items() if row.verdict == "against"]
    assert against
    assert [key for key in against if after[key].verdict == "supports"] == []
    # What makes it hold for any bar: the complete figure lies within the worst case.
    escaped, exempt = {}, REDRAWN | NOT_BOUNDED
    for key, row in tests.items():
        now = after[key]
        if key[1] not in exempt and row.value is not None and now.value is not None:
            low, high = now.worst_case or (now.value, now.value)
            if key[1] in STRATIFIED and where == "instruments" and row.low is not None:
                low, high = low - (row.high - row.value), high + (row.value - row.low)
            if not low - 1e-6 <= row.value <= high + 1e-6:
                escaped[key] = (row.value, low, high)
    assert escaped == {}
