"""A judge's rates among the items to which a reference gave one label, such as its sensitivity.

When flagged items are oversampled, each miss stands for many others and a sample may well hold none. The reference's
positives alone would then look like a simple sample with no error in it. These functions are therefore given all the
labelled items, from which they can tell how much an unseen miss would weigh.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from validlens.stats.arrays import FLAGS, checked
from validlens.stats.estimate import SIMPLE, Design, Estimate
from validlens.stats.labelled import Labelled
from validlens.stats.means import difference, mover_difference, proportion
from validlens.stats.table_statistics import Flags


@checked(x=FLAGS, among=FLAGS)
def share_among(x: ArrayLike, among: ArrayLike, design: Design = SIMPLE) -> Estimate:
    """Return the share of ones in `x`, among the units where `among` holds."""
    x, among = np.asarray(x, dtype=bool), np.asarray(among, dtype=bool)
    plain = proportion(x[among], design.subset(among))
    if plain.limits is None or not design.is_weighted:
        return plain
    sample, swapped = Labelled.of_pairs(x.astype(float), among.astype(float), design)
    flags = Flags(sample.with_both_answers().answers)
    return replace(sample.estimate(flags.precision() if swapped else flags.sensitivity()), n=plain.n)


@checked(x=FLAGS, among=FLAGS, first=FLAGS)
def difference_among(x: ArrayLike, among: ArrayLike, first: ArrayLike, design: Design = SIMPLE) -> Estimate:
    """Return `share_among` where `first` holds, less `share_among` elsewhere."""
    x, among, first = (np.asarray(each, dtype=bool) for each in (x, among, first))
    plain = difference(x[among], first[among], design.subset(among))
    if plain.limits is None or not design.is_weighted:
        return plain
    one, other = (share_among(x[side], among[side], design.subset(side)) for side in (first, ~first))
    return mover_difference(one, other, correlation=0.0, n=plain.n, method="MOVER of weighted shares")
