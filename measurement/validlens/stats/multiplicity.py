"""P-values adjusted for several tests at once, by Holm's method or Benjamini and Hochberg's.

statsmodels has both, but importing its `multipletests` also imports `scipy.stats`, which would add over a second to
every audit that adjusts a p-value.
"""

import numpy as np
from numpy.typing import ArrayLike

from validlens.stats.estimate import Floats


def holm(p: ArrayLike) -> Floats:
    """Return Holm's (1979) adjusted p-values, which control the chance of any false rejection.

    Example:
        >>> from validlens import stats
        >>> stats.holm([0.01, 0.04, 0.03]).round(2).tolist()
        [0.03, 0.06, 0.06]
    """
    p = np.asarray(p, dtype=float)
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def benjamini_hochberg(p: ArrayLike) -> Floats:
    """Return Benjamini and Hochberg's (1995) adjusted p-values, which control the share of false discoveries."""
    p = np.asarray(p, dtype=float)
    order = np.argsort(-p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
