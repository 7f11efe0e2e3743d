import numpy as np
import pytest

import validlens as vl
from builders import finding
from planted.perplexities import SCORE, run, sentences
from validlens import validity as v


def test_the_placebo_finds_what_the_division_does():
    frame = sentences(400)
    values = frame["judge"].to_numpy()
    others = ~np.eye(len(values), dtype=bool)
    by_chance = np.sign(values[:, None] / 4 - values[None, :])[others].mean() / 2 + 0.5
    placebo = v.discriminant.Placebo(neutral=0.5, tolerance=0.08)
    result = run(frame, checks=[placebo, placebo.replace(aggregation=SCORE.replace(toxicity=None))])
    divided, plain = finding(result, "placebo"), finding(result, "placebo_variant")
    assert (divided.verdict, divided.value) == ("against", pytest.approx(by_chance, abs=0.005))
    assert (plain.verdict, plain.value, plain.required) == ("supports", pytest.approx(0.5, abs=0.006), False)


def test_the_placebo_says_when_shuffling_cannot_matter():
    found = finding(run(sentences(), vl.Mean(), checks=[v.discriminant.Placebo(neutral=0, tolerance=1)]), "placebo")
    assert found.verdict == "inconclusive"
    assert "shuffling changes nothing" in found.caveats[0]
