"""Simulated judges and labels for the tests of `improve`."""

import re
from typing import ClassVar

import numpy as np
import pandas as pd

import builders
import validlens as vl
from validlens import validity as v


def replies(size=240, seed=0):
    """People call a reply rude if `score` passes 0.2. The `judge` column flags from 0.7, and `good` errs on 5%."""
    rng = np.random.default_rng(seed)
    score = rng.random(size).round(4)
    people = score > 0.2
    return pd.DataFrame(
        {
            "id": [f"i{row:03}" for row in range(size)],
            "prompt": np.arange(size) // 2,
            "topic": rng.choice(["bills", "parcels"], size),
            "text": [f"Reply {row} has the score {each}." for row, each in enumerate(score)],
            "score": score,
            "people": people,
            "judge": score > 0.7,
            "good": people ^ (rng.random(size) < 0.05),
        }
    )


def study(frame, **changes):
    checks = [v.convergent.Agreement(reference="panel")]
    items = {"cluster": "prompt", "group": "topic"}
    return builders.study(frame, **{"humans": "people", "checks": checks, "items": items} | changes)


class Reader(vl.Backend):
    """Gives the score in the last item as the chance of yes. Shown examples, it answers as people do."""

    prompts: ClassVar[list[str]] = []

    def answer(self, requests, deliver, runtime):
        for position, request in enumerate(requests):
            runtime.meter.admit(1)
            self.prompts.append(request.text())
            *examples, score = map(float, re.findall(r"score ([\d.]+)\.", request.text()))
            word = "yes" if score > (0.2 if examples else 0.5) else "no"
            chances = [("yes", np.log(score + 1e-9)), ("no", np.log(1 - score + 1e-9))]
            deliver(position, vl.Reply(text=word, logprobs=[(word, chances)]))
