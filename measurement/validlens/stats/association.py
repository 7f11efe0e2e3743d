"""Association between measurements that need not share a scale, and what one adds in predicting another."""

from math import sqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from validlens.stats.arrays import COLUMNS, NUMBERS, checked
from validlens.stats.estimate import SIMPLE, Design, Estimate, Floats, Ints
from validlens.stats.intervals import (
    CORRELATION,
    NO_ITEMS,
    Span,
    clusters_on_smaller_side,
    count_clusters,
    few_clusters,
    kish,
    linearised,
    single_cluster,
    weights_of,
)
from validlens.stats.means import is_binary
from validlens.stats.ranks import area_under_curve, no_variation
from validlens.stats.resampling import coefficient_from_sums
from validlens.stats.shuffling import content_order

FOLDS = 5


@checked(a=NUMBERS, b=NUMBERS)
def pearson(a: ArrayLike, b: ArrayLike, design: Design = SIMPLE) -> Estimate:
    """Return Pearson's correlation."""
    a, b = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
    if reason := no_variation(a, b):
        return Estimate.because(reason, n=len(a))
    x, y = (a - a.mean()) / a.std(), (b - b.mean()) / b.std()

    def statistic(n: Floats, x: Floats, y: Floats, xx: Floats, yy: Floats, xy: Floats) -> Floats:
        spread = (xx - x * x / n) * (yy - y * y / n)
        return np.where(spread > 1e-12 * n * n, (xy - x * y / n) / np.sqrt(spread), np.nan)

    columns = [np.ones(len(a)), x, y, x * x, y * y, x * y]
    return coefficient_from_sums(columns, statistic, design, bounds=CORRELATION, reach=2)


@checked(a=NUMBERS, b=NUMBERS)
def cramers_v(a: ArrayLike, b: ArrayLike, design: Design = SIMPLE) -> Estimate:
    """Return Cramér's V between two categorical variables.

    The interval inverts the noncentral chi-squared distribution, because a bootstrap of V never reaches zero.
    Clusters and weights enter through the cells' mean design effect (Rao and Scott 1981).
    """
    a, b = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
    n = len(a)
    if reason := no_variation(a, b):
        return Estimate.because(reason, n=n)
    x, y = (np.unique(values, return_inverse=True)[1] for values in (a, b))
    shares, width = weights_of(design, n) / n, int(y.max()) + 1
    cells, cell_of = np.unique(x * width + y, return_inverse=True)
    rows, columns = np.bincount(x, shares), np.bincount(y, shares)
    phi2 = max(
        float((np.bincount(cell_of, shares) ** 2 / (rows[cells // width] * columns[cells % width])).sum()) - 1, 0
    )
    most, df = min(len(rows), len(columns)) - 1, (len(rows) - 1) * (len(columns) - 1)
    value, count = min(sqrt(phi2 / most), 1.0), count_clusters(design, n)
    if count < 2:
        return single_cluster(value, n, design)

    def limits(level: float) -> Span:
        size = min(kish(shares), _effective_size_of_table(cell_of, shares, design))
        tail = (1 - level) / 2

        def limit(chi2: float, share: float) -> float:
            if special.chdtr(df, chi2) <= share:
                return 0.0
            return min(sqrt(special.chndtrinc(chi2, df, share) / (size * most)), 1.0)

        # A table closer to independence than chance allows is no evidence of a still smaller association.
        return min(limit(size * phi2, 1 - tail), value), max(limit(max(size * phi2, df), tail), value)

    warning = few_clusters(count, design)
    return Estimate(value=value, method="noncentral chi-squared", n=n, limits=limits, warning=warning)


@checked(outcome=NUMBERS, score=COLUMNS, baseline=COLUMNS)
def heldout_gain(outcome: ArrayLike, score: ArrayLike, baseline: ArrayLike, design: Design = SIMPLE) -> Estimate:
    """Return how much a score adds to a baseline in predicting an outcome that the fit has not seen.

    The clusters are dealt into five folds, and each fold is predicted by least squares fitted to the others.

    Args:
        outcome: Zeros and ones, for a gain in AUC, or any other numbers, for a gain in R squared.
        score: The measurement under study, or a column for each of several that are added together.
        baseline: One row a unit and one column a rival predictor. There may be no columns.
        design: How the units were sampled.
    """
    y = np.asarray(outcome, dtype=float)
    n = len(y)
    if n == 0 or np.ptp(y) == 0:
        return Estimate.because("the outcome is the same for every item" if n else NO_ITEMS, n=n)
    binary, count = is_binary(y), count_clusters(design, n)
    support = clusters_on_smaller_side(y == 1, design) if binary else count
    if support < 2 * FOLDS:
        kind = " with each outcome" if binary else ""
        return Estimate.because(f"holding items out needs at least {2 * FOLDS} independent items{kind}", n=n)
    weights = weights_of(design, n)
    added = np.asarray(score, dtype=float).reshape(n, -1)
    predictors = np.column_stack([np.asarray(baseline, dtype=float), added])
    spread = predictors.std(axis=0)
    predictors = (predictors - predictors.mean(axis=0)) / np.where(np.ptp(predictors, axis=0) > 0, spread, np.inf)
    folds = _folds(y, np.column_stack([predictors, weights]), design)
    rivals = predictors[:, : predictors.shape[1] - added.shape[1]]
    without, with_score = (_cross_fit(y, columns, weights, folds) for columns in (rivals, predictors))
    if not binary:
        gained, total = (y - without) ** 2 - (y - with_score) ** 2, (y - np.average(y, weights=weights)) ** 2
        gain = float(weights @ gained / (weights @ total))
        return linearised(gain, weights * (gained - gain * total) / (weights @ total), design, reach=1)
    # Each fold has its own fit, so units are ranked against those of the same fold only.
    mixed = [held for held in (folds == fold for fold in range(FOLDS)) if np.ptp(y[held]) > 0]
    if not mixed:
        return Estimate.because("no held-out part has both outcomes", n=n)
    gain, influence = 0.0, np.zeros(n)
    for held in mixed:
        for sign, predicted in ((1, with_score), (-1, without)):
            area, errors = area_under_curve(predicted[held], y[held] == 1, weights[held])
            gain += sign * area / len(mixed)
            influence[held] += sign * errors / len(mixed)
    return linearised(gain, influence, design, bounds=CORRELATION, reach=1, clusters=support)


def _folds(outcome: Floats, traits: Floats, design: Design) -> Ints:
    """Deal the clusters into folds, spreading the rarer of a yes-or-no outcome evenly."""
    codes = np.arange(len(outcome)) if design.codes is None else design.codes
    rare = outcome == (outcome.mean() < 0.5) if is_binary(outcome) else np.zeros(len(outcome))
    rate = np.bincount(codes, rare) / np.bincount(codes)
    luck = np.empty(len(rate))
    luck[content_order(np.column_stack([outcome, traits]), design)] = np.random.default_rng(design.seed).random(
        len(rate)
    )
    return (np.argsort(np.lexsort((luck, rate))) % FOLDS)[codes]


def _cross_fit(y: Floats, predictors: Floats, weights: Floats, folds: Ints) -> Floats:
    x, root = np.column_stack([np.ones(len(y)), predictors]), np.sqrt(weights)
    predicted = np.empty(len(y))
    for fold in range(FOLDS):
        held = folds == fold
        slopes = np.linalg.lstsq(x[~held] * root[~held, None], (y * root)[~held], rcond=None)[0]
        predicted[held] = (x[held] * slopes).sum(axis=1)  # Row by row, so that equal units tie exactly.
    return predicted


def _effective_size_of_table(cells: Ints, shares: Floats, design: Design) -> float:
    if design.codes is None:
        return float(len(cells))
    count, width = count_clusters(design, len(cells)), int(cells.max()) + 1
    mass, size = np.bincount(cells, shares), np.bincount(design.codes, shares)
    pairs, pair_of = np.unique(design.codes * width + cells, return_inverse=True)
    part = np.bincount(pair_of, shares)
    # The sum over clusters of (part - mass * size) squared, expanded so that empty cells need no room.
    squares = np.bincount(pairs % width, part * (part - 2 * mass[pairs % width] * size[pairs // width]))
    variance = (squares + mass**2 * (size @ size)) * count / (count - 1)
    return (width - 1) / max(float((variance / mass).sum()), 1e-12)
