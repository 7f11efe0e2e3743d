import numpy as np
import pytest
from sklearn.calibration import calibration_curve

from validlens.stats.calibration import calibration_error


def test_calibration_error_matches_scikit_learn_and_its_interval_covers():
    rng = np.random.default_rng(0)
    stated = rng.random(300)
    outcome = rng.random(300) < stated**2
    seen, said = calibration_curve(outcome, stated, n_bins=5)
    sizes = np.histogram(stated, bins=5, range=(0, 1))[0]
    assert calibration_error(stated, outcome).value == pytest.approx(np.average(abs(seen - said), weights=sizes))
    for chance in (stated, stated**2):
        truth = (stated - chance).mean()
        intervals = [calibration_error(stated, rng.random(300) < chance).interval(0.9) for _ in range(100)]
        assert np.mean([low <= truth <= high for low, high in intervals]) >= 0.9
