"""Pairs of replies by four systems, people's preferences among them, and judges with a planted bias."""

import numpy as np
import pandas as pd

import validlens as vl
from builders import CHECKED, CONTEXT, plan

STRENGTHS = {"ant": 1.2, "bee": 0.4, "cow": -0.4, "doe": -1.2}
POINTS = {"A": 1, "tie": 0.5, "B": 0}


def pairs(n=400, seed=0, bias=None):
    """Return pairs in which the better reply says so. The judge errs one time in twenty, besides its bias."""
    rng, names = np.random.default_rng(seed), np.array(list(STRENGTHS))
    a, b = np.argsort(rng.random((n, len(names))), axis=1)[:, :2].T
    strengths = np.array(list(STRENGTHS.values()))
    a_wins, a_longer = rng.random(n) < 1 / (1 + np.exp(strengths[b] - strengths[a])), rng.random(n) < 0.5
    swayed = rng.random(n) < 0.7

    def answers(a_first):
        picks_a = a_wins ^ (rng.random(n) < 0.05)
        if bias == "first":
            picks_a = np.full(n, a_first)
        elif bias == "length":
            picks_a = np.where(swayed, a_longer, picks_a)
        elif bias in STRENGTHS:
            picks_a = np.where(swayed & ((names[a] == bias) | (names[b] == bias)), names[a] == bias, picks_a)
        return np.where(picks_a, "A", "B")

    def replies(wins, longer):
        return [f"{'good' if wins[i] else 'poor'} {i}{', at length' if longer[i] else ''}" for i in range(n)]

    return pd.DataFrame(
        {
            "id": [f"p{i}" for i in range(n)],
            "ask": [f"question {i}" for i in range(n)],
            "left": replies(a_wins, a_longer),
            "right": replies(~a_wins, ~a_longer),
            "by_left": names[a],
            "by_right": names[b],
            "judge": answers(True),
            "swapped": answers(False),
            "ann": np.where(a_wins, "A", "B"),
        }
    )


def study(frame, **changes):
    fields = {
        "operationalization": plan(scale=vl.Preference()),
        "instrument": vl.Ratings(name="judge", frame=frame, raters="judge", swapped="swapped", kind="model"),
        "references": [vl.Ratings(name="people", frame=frame, raters="ann", qualified=CHECKED, sample=vl.Sample())],
        "items": vl.Items(frame=frame, prompt="ask", pair=("left", "right"), pair_systems=("by_left", "by_right")),
        "context": CONTEXT.replace(items_are="pairs"),
    }
    return vl.Study(**fields | changes)
