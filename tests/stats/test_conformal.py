from functools import partial

import numpy as np
import pytest

from validlens.stats import Design, ghost
from validlens.stats.conformal import conformal_threshold, prediction_sets


@pytest.fixture
def case(case):
    return partial(case, "ghost")


def test_split_conformal(case):
    given, check = case("split_conformal")
    scores, found = ghost.nonconformity(np.array(given["probs"])), {}
    for alpha in (0.2, 0.05):
        threshold = conformal_threshold(np.array(given["calibration_scores"]), 1 - alpha)
        sets = [np.flatnonzero(row <= threshold) for row in scores]
        found[str(alpha)] = {"threshold": None if np.isinf(threshold) else threshold, "sets": sets}
    check(**found)


def test_sets_cover_as_promised_although_the_judge_is_overconfident():
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.ones(4), 600)
    scores = ghost.nonconformity(shares**3 / (shares**3).sum(axis=1, keepdims=True))
    counts = rng.multinomial(rng.integers(0, 6, 600), shares)
    clusters = np.arange(600) // 3
    splits = [prediction_sets(scores, counts, Design(clusters=clusters, seed=seed)) for seed in range(100)]
    assert np.mean([split.covered.mean() for split in splits]) == pytest.approx(0.9, abs=0.01)
    assert not set(clusters[splits[0].calibration]) & set(clusters[splits[0].held_out])
