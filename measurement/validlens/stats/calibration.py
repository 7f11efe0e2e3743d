"""Whether stated probabilities come true as often as they say."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from validlens.stats.estimate import SIMPLE, Design, Estimate
from validlens.stats.intervals import NO_ITEMS, Span, weights_of
from validlens.stats.means import proportion, weighted_mean

BANDS = 5


class Band(NamedTuple):
    """The units whose stated probability lies in one fifth of the range.

    Attributes:
        stated: Their mean stated probability.
        seen: The share of them that came true.
        weight: Their share of all the units.
    """

    stated: float
    seen: Estimate
    weight: float


def calibration_bands(stated: ArrayLike, outcome: ArrayLike, design: Design = SIMPLE) -> list[Band]:
    """Return each band that holds any unit, from low to high."""
    stated, outcome = np.asarray(stated, dtype=float), np.asarray(outcome, dtype=float)
    # A probability on the edge between two bands joins the inner one, so that yes and no are treated alike.
    offset, weights = ((stated - 0.5) * BANDS).round(9), weights_of(design, len(stated))
    band = np.sign(offset) * np.ceil(np.abs(offset) - 0.5)
    return [
        Band(
            weighted_mean(stated[inside], design.subset(inside)),
            proportion(outcome[inside], design.subset(inside)),
            float(weights[inside].sum() / weights.sum()),
        )
        for inside in (band == each for each in np.unique(band))
    ]


def calibration_error(stated: ArrayLike, outcome: ArrayLike, design: Design = SIMPLE) -> Estimate:
    """Return the mean distance between the stated probability and the share that came true, over the bands.

    Noise alone makes this distance positive, so a bootstrap would convict a calibrated source. The interval is instead
    the range of the distance over simultaneous (Bonferroni) intervals for the bands' shares, and is conservative.
    """
    bands = calibration_bands(stated, outcome, design)
    if not bands:
        return Estimate.because(NO_ITEMS, n=0)

    def limits(level: float) -> Span:
        nearest = furthest = 0.0
        for band in bands:
            low, high = band.seen.interval(1 - (1 - level) / len(bands)) or (0, 1)
            nearest += band.weight * max(low - band.stated, band.stated - high, 0)
            furthest += band.weight * max(high - band.stated, band.stated - low)
        return nearest, furthest

    return Estimate(
        value=sum(band.weight * abs((band.seen.value or 0) - band.stated) for band in bands),
        method="simultaneous intervals for five bands",
        n=sum(band.seen.n for band in bands),
        limits=limits,
    )
