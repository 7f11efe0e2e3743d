"""Comparing takers who answered the same questions. Each table has a row a taker and a column a question."""

from math import ceil

import numpy as np
from scipy import special

from validlens.stats.estimate import Bools, Estimate, Floats
from validlens.stats.intervals import Span, normal_quantile

POWER = 0.8
_TURNS = 50


def least_gaps(lowest: Floats, highest: Floats) -> Floats:
    """Return the lower limit of each taker's lead over each other, all holding together at 95%.

    The questions are the sample, and each pair is compared question by question. The variance is that of no
    difference, as in McNemar's test, so a few questions that all fall one way do not separate two takers. The error
    rate is shared among the pairs by Bonferroni's method, which loses under 3% of the margin to Tukey's.

    Args:
        lowest: The scores, with each missing one at the bottom of the scale.
        highest: The same, with each at the top.
    """
    takers, questions = lowest.shape
    centre = lowest.mean(axis=0)  # Taking it away changes no difference, and keeps large scores from cancelling.
    lowest, highest = lowest - centre, highest - centre
    squares = (lowest**2).sum(axis=1)[:, None] + (highest**2).sum(axis=1) - 2 * lowest @ highest.T
    gaps = lowest.sum(axis=1)[:, None] - highest.sum(axis=1)
    quantile = normal_quantile(1 - 0.05 / max(takers * (takers - 1) // 2, 1))
    return np.asarray((gaps - quantile * np.sqrt(np.maximum(squares, 0))) / questions)


def surely_ahead(lowest: Floats, highest: Floats) -> Bools:
    """Return, for each pair, whether the row's taker is ahead of the column's on questions like these."""
    return np.asarray(least_gaps(lowest, highest) > 1e-12 * np.ptp(np.r_[lowest, highest]))


def difference_variances(scores: Floats) -> Floats:
    """Return, for each pair of takers with two questions in common, the variance of their difference on one."""
    known = (~np.isnan(scores)).astype(float)
    values = np.nan_to_num(scores - np.nanmean(scores))
    pairs = np.triu((count := known @ known.T) > 1, k=1)
    totals, squares = values @ known.T, values**2 @ known.T
    total, square = (totals - totals.T)[pairs], (squares + squares.T - 2 * values @ values.T)[pairs]
    return np.asarray((square - total**2 / count[pairs]) / (count[pairs] - 1))


def questions_needed(variance: float, gap: float) -> int:
    """Return how many questions show a true gap between two takers four times in five, at the 5% level.

    `variance` is that of the difference between their scores on one question.
    """
    return ceil((normal_quantile(0.95) + float(special.ndtri(POWER))) ** 2 * variance / gap**2)


def additive_fit(scores: Floats) -> Floats:
    """Return what each cell would hold if a score were a taker's level plus a question's ease. NaN is skipped."""
    known = ~np.isnan(scores)
    values, weights = np.where(known, scores, 0), known.astype(float)
    row_sums, column_sums = values.sum(axis=1), values.sum(axis=0)
    in_row, in_column = np.maximum(weights.sum(axis=1), 1), np.maximum(weights.sum(axis=0), 1)
    level = np.zeros(len(scores))
    for _ in range(1 if known.all() else _TURNS):
        ease = (column_sums - level @ weights) / in_column
        level = (row_sums - weights @ ease) / in_row
    return np.asarray(level[:, None] + ease)


def score_reliability(scores: Floats) -> Estimate:
    """Return Cronbach's alpha of the takers' totals, which is KR-20 for right and wrong answers.

    It is Hoyt's (1941) ratio of mean squares, which can skip missing scores. The interval is Feldt's (1965).
    """
    known = ~np.isnan(scores)
    scores = scores[known.any(axis=1)][:, known.any(axis=0)]
    known, (takers, questions) = ~np.isnan(scores), scores.shape
    between_df, within_df = takers - 1, int(known.sum()) - takers - questions + 1
    if min(between_df, within_df) < 1:
        return Estimate.because("it takes at least two takers who answered the same two questions", n=takers)
    within = float(np.nansum((scores - additive_fit(scores)) ** 2))
    about_questions = float(np.nansum((scores - np.nanmean(scores, axis=0)) ** 2))
    if about_questions - within <= 1e-12 * about_questions:
        return Estimate.because("every taker has the same total", n=takers)
    noise = within / within_df / ((about_questions - within) / between_df)

    def limits(level: float) -> Span:
        low, high = 1 - noise * special.fdtri(between_df, within_df, [(1 + level) / 2, (1 - level) / 2])
        return float(low), float(high)

    return Estimate(value=1 - noise, method="Feldt", n=takers, limits=limits)
