"""The chance of passing any, or all, of k trials of a task."""

import numpy as np

from validlens.stats.estimate import Floats, Ints


def all_of(passes: Ints, trials: Ints, k: int) -> Floats:
    """Return each task's unbiased estimate of passing all of k: C(passes, k) / C(trials, k) (Yao et al. 2024)."""
    drawn = np.arange(k)
    return np.asarray((np.maximum(passes[:, None] - drawn, 0) / (trials[:, None] - drawn)).prod(axis=1))


def any_of(passes: Ints, trials: Ints, k: int) -> Floats:
    """Return each task's unbiased estimate of passing at least one of k (Chen et al. 2021)."""
    return 1 - all_of(trials - passes, trials, k)
