import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import spearmanr

import validlens as vl
from builders import CHECKED, study
from validlens import validity as v

MATRIX = {"rudeness": {"model": "judge", "people": "panel"}, "sarcasm": {"model": "detector", "people": "crowd"}}


@pytest.mark.parametrize(("method_bias", "verdict"), [(0, "supports"), (2, "against")])
def test_a_matrix_exposes_a_shared_method(method_bias, verdict):
    rude, sarcastic, style, *noise = np.random.default_rng(0).normal(size=(7, 300))
    traits = {"judge": rude + method_bias * style, "panel": rude, "detector": sarcastic + method_bias * style}
    frame = pd.DataFrame(traits | {"crowd": sarcastic}) + 0.5 * np.transpose(noise)
    references = [
        vl.Ratings(name=name, frame=frame, id=None, raters=name, scale=vl.Interval(), qualified=CHECKED)
        for name in ("panel", "detector", "crowd")
    ]
    checks = [v.discriminant.Multitrait(matrix=MATRIX)]
    run = study(frame.assign(id=range(1, 301)), scale=vl.Interval(), references=references, checks=checks).interrogate()
    same_method, other_method = (each for each in run.findings if each.statistic == "multitrait_gap")
    links = spearmanr(frame).statistic
    assert same_method.value == approx(links[0, 1] - abs(links[0, 2]))
    assert (same_method.verdict, other_method.verdict) == (verdict, "supports")
    assert same_method.exhibits[0].rows[0][:2] == ("rudeness by people", f"{links[0, 1]:.2f}")


def test_a_matrix_names_the_studys_instruments():
    with pytest.raises(ValueError, match="not one of the study's instruments"):
        study({"judge": [0, 1]}, checks=[v.discriminant.Multitrait(matrix=MATRIX)])
