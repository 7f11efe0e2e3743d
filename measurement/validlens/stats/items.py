"""Item analysis of a benchmark: which questions tell its takers apart, and which treat a group of them differently.

Each function takes a table with one row a taker (a model, a checkpoint or a person) and one column a question.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from validlens.stats.arrays import FLAGS, TABLE, TABLE_OF_SHARES, checked
from validlens.stats.estimate import Floats
from validlens.stats.multiplicity import benjamini_hochberg
from validlens.stats.ranks import mass_below

ABILITY_BANDS = 5
LARGE_DELTA = 1.5
"""The size of a difference on the ETS delta scale that is conventionally called large (Zieky 1993)."""


class ItemAnalysis(NamedTuple):
    """One entry a question.

    Attributes:
        ease: The mean score, which test theory calls difficulty.
        discrimination: The correlation with the total of the other questions. NaN where either is constant.
    """

    ease: Floats
    discrimination: Floats


class ItemFunctioning(NamedTuple):
    """One entry a question. All three are NaN for a question on which takers of like ability never differ.

    Attributes:
        delta: The Mantel-Haenszel odds ratio on the ETS delta scale. Negative where the focal group finds the
            question harder than others of like ability do. Infinite where the groups do not overlap.
        p: The p-value of the Mantel-Haenszel test, with a continuity correction.
        adjusted: The same, adjusted by Benjamini and Hochberg's method over all the questions.
    """

    delta: Floats
    p: Floats
    adjusted: Floats


@checked(scores=TABLE)
def item_analysis(scores: ArrayLike) -> ItemAnalysis:
    """Return each question's ease and corrected item-total correlation."""
    scores = np.asarray(scores, dtype=float)
    rest = scores.sum(axis=1, keepdims=True) - scores
    varies = (np.ptp(scores, axis=0) > 0) & (np.ptp(rest, axis=0) > 1e-9 * np.abs(scores).max(initial=0))
    covariance = ((scores - scores.mean(axis=0)) * (rest - rest.mean(axis=0))).mean(axis=0)
    spread = np.where(varies, scores.std(axis=0) * rest.std(axis=0), np.nan)
    return ItemAnalysis(scores.mean(axis=0), covariance / spread)


@checked(correct=TABLE_OF_SHARES, focal=FLAGS)
def differential_functioning(correct: ArrayLike, focal: ArrayLike) -> ItemFunctioning:
    """Compare two groups of takers on each question, among takers of like total score (Holland and Thayer 1988).

    Args:
        correct: Zeros and ones.
        focal: Whether each taker is in the group of concern.
    """
    from statsmodels.stats.contingency_tables import StratifiedTable

    correct, focal = np.asarray(correct, dtype=float), np.asarray(focal, dtype=bool)
    bands = _ability_bands(correct.sum(axis=1))
    sides = [(bands == np.unique(bands)[:, None]) & side for side in (~focal, focal)]
    shared = sides[0].any(axis=1) & sides[1].any(axis=1)
    # Indexed by group, right or wrong, band and question.
    tables = np.array([[side[shared] @ answers for answers in (correct, 1 - correct)] for side in sides])
    delta, p = np.full((2, correct.shape[1]), np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        for question in np.flatnonzero((tables.sum(axis=0) > 0).all(axis=0).any(axis=0)):
            table = StratifiedTable(tables[..., question])
            delta[question], p[question] = -2.35 * table.logodds_pooled, table.test_null_odds(correction=True).pvalue
    adjusted = p.copy()
    adjusted[~np.isnan(p)] = benjamini_hochberg(p[~np.isnan(p)])
    return ItemFunctioning(delta, p, adjusted)


def _ability_bands(totals: Floats) -> Floats:
    """Match takers on their exact totals if there are about ten to each, and otherwise on bands of totals."""
    count = max(len(totals) // 10, ABILITY_BANDS)
    if len(np.unique(totals)) <= count:
        return totals
    # A total's band is that of its middle rank, counted from the centre so that neither end is favoured.
    offset = (mass_below(totals, np.ones(len(totals))) - len(totals) / 2) * count / len(totals)
    return np.asarray(np.sign(offset) * np.floor(np.abs(offset) + (0.5 if count % 2 else 1)))
