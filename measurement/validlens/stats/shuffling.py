"""Random orders that depend on what units hold, and not on where they stand or which way a scale runs."""

import numpy as np

from validlens.stats.estimate import Design, Floats, Ints
from validlens.stats.intervals import cluster_totals


def content_order(columns: Floats, design: Design) -> Ints:
    """Return the clusters' codes in an order set by their contents, with one row of `columns` for each unit.

    Clusters that tie hold the same, so either may come first. A seeded shuffle of this order is as random as any.
    """
    centred = columns - columns.mean(axis=0)
    spread = centred.std(axis=0)
    standard = centred / np.where(spread > 1e-12 * np.abs(columns).max(axis=0, initial=0), spread, np.inf)
    standard *= np.where((standard**3).sum(axis=0) < 0, -1, 1)  # Each column's longer tail points up.
    keys = (standard * np.log(2.5 + np.arange(columns.shape[1]))).sum(axis=1)
    return np.argsort(cluster_totals(keys + np.sin(keys), design), kind="stable")
