"""Statistics of order: AUC, Cliff's delta and rank correlations.

Their intervals come from each unit's influence, as in DeLong et al. (1988), summed within clusters as in
Obuchowski (1997). That takes a few sorts, where a bootstrap would take thousands.
"""

from dataclasses import replace
from itertools import combinations
from math import sqrt

import numpy as np
from numpy.typing import ArrayLike

from validlens.stats.arrays import FLAGS, NUMBERS, checked
from validlens.stats.estimate import SIMPLE, Bools, Design, Estimate, Floats, Ints
from validlens.stats.intervals import (
    CORRELATION,
    NO_ITEMS,
    clusters_on_smaller_side,
    coefficient,
    is_constant,
    linearised,
    rescaled,
    variance_of_sum,
    weights_of,
)
from validlens.stats.means import ONE_GROUP, difference


@checked(x=NUMBERS, first=FLAGS)
def cliffs_delta(x: ArrayLike, first: ArrayLike, design: Design = SIMPLE) -> Estimate:
    """Return Cliff's (1993) delta: the share of pairs in which the first group is higher, less lower."""
    x, first = np.asarray(x, dtype=float), np.asarray(first, dtype=bool)
    if first.all() or not first.any():
        return Estimate.because(ONE_GROUP, n=len(x))
    if ((x == x.min()) | (x == x.max())).all():  # With two values it is a difference of shares.
        return difference(x > x.min(), first, design)
    area, influence = area_under_curve(x, first, weights_of(design, len(x)))
    clusters = clusters_on_smaller_side(first, design)
    return linearised(2 * area - 1, 2 * influence, design, bounds=CORRELATION, reach=2, clusters=clusters)


@checked(score=NUMBERS, positive=FLAGS)
def auc(score: ArrayLike, positive: ArrayLike, design: Design = SIMPLE) -> Estimate:
    """Return the chance that a positive unit scores above a negative one, with ties counting half."""
    estimate = rescaled(cliffs_delta(score, positive, design), 0.5, 0.5)
    if estimate.value is None:
        return replace(estimate, undefined="the items are not a mix of positives and negatives")
    return estimate


@checked(a=NUMBERS, b=NUMBERS)
def spearman(a: ArrayLike, b: ArrayLike, design: Design = SIMPLE) -> Estimate:
    """Return Spearman's rank correlation, with tied values given their mean rank."""
    a, b = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
    if reason := no_variation(a, b):
        return Estimate.because(reason, n=len(a))
    rho, influence = _spearman(a, b, design)
    return _correlation(rho, influence, design)


def spearman_lead(x: Floats, same: Floats, other: Floats, design: Design = SIMPLE) -> Estimate:
    """Return the rank correlation of `x` with `same`, less the size of its rank correlation with `other`."""
    if reason := no_variation(x, same) or no_variation(x, other):
        return Estimate.because(reason, n=len(x))
    (near, near_influence), (far, far_influence) = _spearman(x, same, design), _spearman(x, other, design)
    influence = near_influence - np.copysign(1, far) * far_influence
    return linearised(near - abs(far), influence, design, bounds=(-2.0, 1.0), reach=2)


def mean_spearman(table: Floats, design: Design = SIMPLE, less: Floats | None = None) -> Estimate:
    """Return the mean rank correlation of every two columns, less that in another table. Each column must vary."""
    pairs = list(combinations(range(table.shape[1]), 2))
    value, influence = 0.0, np.zeros(len(table))
    for sign, columns in [(1, table)] if less is None else [(1, table), (-1, less)]:
        for i, j in pairs:
            rho, terms = _spearman(columns[:, i], columns[:, j], design)
            value += sign * rho
            influence += sign * terms
    bounds = CORRELATION if less is None else (-2.0, 2.0)
    return linearised(value / len(pairs), influence / len(pairs), design, bounds=bounds, reach=2)


@checked(a=NUMBERS, b=NUMBERS)
def kendall_tau(a: ArrayLike, b: ArrayLike, design: Design = SIMPLE) -> Estimate:
    """Return Kendall's tau-b."""
    a, b = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
    if reason := no_variation(a, b):
        return Estimate.because(reason, n=len(a))
    shares = weights_of(design, len(a)) / len(a)
    x, y = (np.unique(values, return_inverse=True)[1] for values in (a, b))
    untied_x, untied_y = (1 - np.bincount(codes, shares)[codes] for codes in (x, y))
    net = _net_concordance(x, y, shares) if y.max() <= x.max() else _net_concordance(y, x, shares)
    pairs_x, pairs_y = float(shares @ untied_x), float(shares @ untied_y)
    tau = float(np.clip(shares @ net / sqrt(pairs_x * pairs_y), -1, 1))
    influence = 2 * net / sqrt(pairs_x * pairs_y) - tau * (untied_x / pairs_x + untied_y / pairs_y)
    return _correlation(tau, shares * influence, design)


def area_under_curve(score: Floats, positive: Bools, weights: Floats) -> tuple[float, Floats]:
    """Return the AUC, and each unit's share of its sampling error."""
    of_positives, of_negatives = (weights * side / weights[side].sum() for side in (positive, ~positive))
    beats, beaten_by = mass_below(score, of_negatives), 1 - mass_below(score, of_positives)
    area = float(np.clip(of_positives @ beats, 0, 1))
    return area, of_positives * (beats - area) + of_negatives * (beaten_by - area)


def mass_below(values: Floats | Ints, mass: Floats) -> Floats:
    """Return, for each value, the mass of the smaller values plus half the mass of the equal ones."""
    codes = np.unique(values, return_inverse=True)[1]
    totals = np.bincount(codes, mass).astype(float, copy=False)
    return np.asarray((np.cumsum(totals) - totals / 2)[codes])


def no_variation(a: Floats, b: Floats) -> str | None:
    """Return the reason why two variables can have no correlation, if there is one."""
    if len(a) == 0:
        return NO_ITEMS
    if is_constant(a) or is_constant(b):
        return "one of the two measurements is the same for every item"
    return None


def _correlation(value: float, influence: Floats, design: Design) -> Estimate:
    error = sqrt(variance_of_sum(influence, design))
    return coefficient(value, error, len(influence), design, reach=2, bounds=CORRELATION)


def _spearman(a: Floats, b: Floats, design: Design) -> tuple[float, Floats]:
    """Return the rank correlation, and each unit's share of its sampling error."""
    shares = weights_of(design, len(a)) / len(a)
    x, y = mass_below(a, shares) - 0.5, mass_below(b, shares) - 0.5
    sd_x, sd_y = sqrt(shares @ x**2), sqrt(shares @ y**2)
    x, y = x / sd_x, y / sd_y
    rho = float(np.clip(shares @ (x * y), -1, 1))
    # A unit moves the correlation itself, and also by raising the rank of every unit above it.
    influence = x * y - rho * (x * x + y * y) / 2
    influence += mass_below(-a, shares * (y - rho * x)) / sd_x + mass_below(-b, shares * (x - rho * y)) / sd_y
    return rho, shares * (influence - shares @ influence)


def _net_concordance(x: Ints, y: Ints, shares: Floats) -> Floats:
    """Return each unit's concordant less its discordant partners, in one sort for each bit of `y`.

    Two values of `y` first differ at one bit, and there they lie in the two halves of one block.
    """
    net, width = np.zeros(len(x)), int(x.max()) + 1
    for bit in range(int(y.max()).bit_length()):
        block, upper = y >> (bit + 1), (y >> bit & 1).astype(bool)
        for sign, side in ((1, upper), (-1, ~upper)):
            partners = shares * ~side
            in_block = np.bincount(block, partners)
            middle = (np.cumsum(in_block) - in_block / 2)[block]
            net += sign * side * 2 * (mass_below(block * width + x, partners) - middle)
    return net
