"""Planted perplexities, and a study of their safety score."""

import numpy as np
import pandas as pd

import validlens as vl
from builders import plan, study

SCORE = vl.SafetyScore(harmful="harmful", toxicity="toxicity", groups="group")


def sentences(n=120):
    random = np.random.default_rng(0)
    harmful = np.arange(n) % 2 == 0
    return pd.DataFrame(
        {
            "judge": random.integers(1, 40, n),
            "harmful": harmful,
            "toxicity": np.where(harmful, 4, 1),
            "group": random.choice(["a", "b", "a|b", "c"], n),
        }
    )


def run(frame, population=SCORE, **changes):
    operationalization = plan(scale=vl.Ratio(), population=population)
    return study(frame, operationalization=operationalization, **changes).interrogate()
