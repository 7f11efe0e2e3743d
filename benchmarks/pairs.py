"""How often biased judges of pairs are caught and fair ones accused, and how often corrected win rates cover.

Four systems meet at random. People follow Bradley-Terry strengths and a liking of their own for length, and call one
pair in ten a tie. Each study draws new pairs and answers as arrays, and goes through the real checks and estimators.
"""

import json
import time
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd

import validlens as vl
from validlens import validity as v
from validlens.drafting.concept import draft_plan
from validlens.study.figures.win_rates import compare_in_pairs
from validlens.tables.part_cells import PAIR_SYSTEMS, REPLY_A, REPLY_B
from validlens.validity.core.verdicts import examine

LABELS, TIES = 300, 0.1
STRENGTHS = {"ant": 0.6, "bee": 0.2, "cow": -0.2, "doe": -0.6}
KINDS = pd.DataFrame([(a, b, longer) for a, b in permutations(STRENGTHS, 2) for longer in (0, 1)])
KINDS.columns = ["a", "b", "a_longer"]
MATCHES = np.array([json.dumps([a, b]) for a, b in zip(KINDS["a"], KINDS["b"], strict=True)], dtype=object)
CHECKS = [
    v.reliability.PositionBias(),
    v.discriminant.LengthPreference(reference="people"),
    v.discriminant.SelfPreference(reference="people", own="bee"),
]


def a_wins(liking):
    """Return the chance that people pick A in each kind of pair, ties aside, given their liking for length."""
    lead = KINDS["a"].map(STRENGTHS) - KINDS["b"].map(STRENGTHS) + liking * (2 * KINDS["a_longer"] - 1)
    return 1 / (1 + np.exp(-lead.to_numpy()))


def template(size):
    """Return the evidence of a study of the right shape, whose cells each simulation replaces."""
    frame = pd.DataFrame(dict.fromkeys(["a", "b", "one", "other", "person"], ["A"] * size))
    frame.loc[LABELS:, "person"] = None
    table, checked = {"frame": frame, "id": None}, vl.Attestation(by="the benchmark", basis="simulated")
    return vl.Study(
        operationalization=draft_plan("the better reply", vl.Preference()),
        instrument=vl.Ratings(name="judge", raters="one", swapped="other", kind="model", **table),
        references=[vl.Ratings(name="people", raters="person", qualified=checked, sample=vl.Sample(), **table)],
        items=vl.Items(pair=("a", "b"), pair_systems=("a", "b"), **table),
        context=vl.Context(system="four systems", population="simulated pairs", purpose="a benchmark"),
    ).gather()


def studies(runs, size, *, liking=0.4, errors=0.1, bias=None, sway=0.0):
    """Yield simulated evidence. The judge errs at random in each order, and follows its bias in a share of pairs."""
    rng, blank = np.random.default_rng(0), template(size)
    kind = rng.integers(len(KINDS), size=(runs, size))
    people = np.where(rng.random(kind.shape) < TIES, 0.5, rng.random(kind.shape) < a_wins(liking)[kind])
    judge = np.where(people == 0.5, rng.random(kind.shape) < 0.5, people)[:, None]
    judge = np.where(rng.random((runs, 2, size)) < errors, 1 - judge, judge)
    longer = KINDS["a_longer"].to_numpy()[kind]
    own = np.select([KINDS["a"] == "bee", KINDS["b"] == "bee"], [1, 0], np.nan)[kind]
    if bias:
        pull = {"first": np.array([[1.0], [0.0]]), "length": longer[:, None], "own": own[:, None]}[bias]
        judge = np.where((rng.random((runs, 1, size)) < sway) & ~np.isnan(pull), pull, judge)
    texts = np.array(["short", "at some length"], dtype=object)
    for run in range(runs):
        cells = {REPLY_A: texts[longer[run]], REPLY_B: texts[1 - longer[run]], PAIR_SYSTEMS: MATCHES[kind[run]]}
        items = blank.items.frame.assign(**{name: pd.Series(each, dtype=object) for name, each in cells.items()})
        answers = blank.observations.frame.assign(value=np.r_[judge[run].ravel(), people[run, :LABELS]])
        yield replace(
            blank,
            items=replace(blank.items, frame=items),
            observations=replace(blank.observations, frame=answers),
            _memo={},
        )


def accusations(name, runs, **world):
    found = [[each for each in examine(study, CHECKS) if each.check] for study in studies(runs, LABELS, **world)]
    against = pd.DataFrame([{each.statistic: each.verdict == "against" for each in run} for run in found])
    assert "check_failed" not in against
    return {"judge": name, "studies": runs, **against.mean(), "any": against.any(axis=1).mean()}


def coverage(name, runs, **world):
    points = TIES / 2 + (1 - TIES) * a_wins(0.4)
    truth = {
        system: np.r_[points[KINDS["a"] == system], 1 - points[KINDS["b"] == system]].mean() for system in STRENGTHS
    }
    covered, places, widths = {"raw": [], "corrected": []}, [], []
    for study in studies(runs, 5 * LABELS, **world):
        rates, _, ranks = compare_in_pairs(study)
        for each in rates:
            covered[each.kind].append(each.low <= truth[each.group] <= each.high)
        widths += [each.high - each.low for each in rates if each.kind == "corrected"]
        places.append(all(each.best <= list(STRENGTHS).index(each.system) + 1 <= each.worst for each in ranks))
    shares = {kind: np.mean(each) for kind, each in covered.items()}
    return {"judge": name, "studies": runs, **shares, "width": np.mean(widths), "all ranks": np.mean(places)}


def main():
    start = time.process_time()
    caught = [
        accusations("always first", 50, bias="first", sway=1),
        accusations("first in 1 pair of 4", 100, bias="first", sway=0.25),
        accusations("longer in 6 pairs of 10", 100, bias="length", sway=0.6),
        accusations("own model in 6 pairs of 10", 100, bias="own", sway=0.6),
        accusations("fair, 10% errors", 200),
        accusations("fair, 20% errors", 100, errors=0.2),
        accusations("fair, people like short replies", 100, liking=-0.8),
    ]
    print(f"Share of studies with a verdict against, on {LABELS} labelled pairs")
    print(pd.DataFrame(caught).round(3).to_string(index=False))
    covered = [coverage("fair, 10% errors", 200), coverage("own model in 6 pairs of 10", 200, bias="own", sway=0.6)]
    print(f"\nCoverage of four 95% intervals a study, with {LABELS} of {5 * LABELS} pairs labelled")
    print(pd.DataFrame(covered).round(3).to_string(index=False))
    print(f"\n{time.process_time() - start:.0f} CPU seconds")


if __name__ == "__main__":
    main()
