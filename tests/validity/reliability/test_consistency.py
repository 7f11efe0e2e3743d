import krippendorff
import numpy as np
import pandas as pd
import pytest

import validlens as vl
from builders import CHECKED, finding, study
from planted.confusion_tables import table
from validlens import validity as v

# Reliability


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval", "ratio"])
def test_alpha_among_raters_with_blanks(level):
    random = np.random.default_rng(2)
    ratings = np.clip(random.integers(1, 6, 80) + random.integers(-1, 2, (3, 80)), 1, 5).astype(float)
    ratings[random.random(ratings.shape) < 0.2] = np.nan
    options = {"options": range(1, 6)} if level in ("nominal", "ordinal") else {}
    columns = {"judge": [1] * 80, **dict(zip("abc", ratings, strict=True))}
    checks, scale = [v.reliability.Raters(reference="panel")], getattr(vl, level.title())(**options)
    run = study(columns, humans=list("abc"), checks=checks, scale=scale).interrogate()
    assert finding(run, "alpha").value == pytest.approx(krippendorff.alpha(ratings, level_of_measurement=level))


def test_repeats():
    first, second = table(30, 20, 20, 130).values()
    frame = pd.DataFrame({"id": [f"i{row}" for row in range(200)] * 2, "repeat": [1] * 200 + [2] * 200})
    judge = vl.Ratings(name="judge", frame=frame.assign(value=first + second), kind="model", qualified=CHECKED)
    once = study({"judge": first}, checks=[v.reliability.Repeats()])
    assert once.interrogate().lenses["reliability"] == "not_examined"
    (found,) = once.replace(instrument=judge).interrogate().findings
    assert found.value == pytest.approx(krippendorff.alpha([first, second], level_of_measurement="nominal"))
    assert (found.verdict, found.bar.low, found.bar.default) == ("against", 0.8, True)
