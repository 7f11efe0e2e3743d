"""Pure statistical functions on arrays.

Each takes arrays and a `Design`, and returns an `Estimate`. It refuses NaN, unequal lengths and anything else that it
would misread. A statistic that is undefined says why instead of raising, and no interval has zero width.
Intervals are computed when they are first asked for.
"""

from validlens.stats.agreement import cohen_kappa, concordance, confusion, fleiss_kappa, icc, krippendorff_alpha
from validlens.stats.association import cramers_v, heldout_gain, pearson
from validlens.stats.corrected import corrected_difference, corrected_mean
from validlens.stats.error_rates import difference_among, share_among
from validlens.stats.estimate import SIMPLE, Design, Estimate
from validlens.stats.items import differential_functioning, item_analysis
from validlens.stats.means import difference, mean, paired_difference, proportion, ratio_of_means
from validlens.stats.multiplicity import benjamini_hochberg, holm
from validlens.stats.ranks import auc, cliffs_delta, kendall_tau, spearman
from validlens.stats.resampling import bootstrap

__all__ = [
    "SIMPLE",
    "Design",
    "Estimate",
    "auc",
    "benjamini_hochberg",
    "bootstrap",
    "cliffs_delta",
    "cohen_kappa",
    "concordance",
    "confusion",
    "corrected_difference",
    "corrected_mean",
    "cramers_v",
    "difference",
    "difference_among",
    "differential_functioning",
    "fleiss_kappa",
    "heldout_gain",
    "holm",
    "icc",
    "item_analysis",
    "kendall_tau",
    "krippendorff_alpha",
    "mean",
    "paired_difference",
    "pearson",
    "proportion",
    "ratio_of_means",
    "share_among",
    "spearman",
]
