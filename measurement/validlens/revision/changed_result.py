"""The change in a measurement from one run to another, with an interval that allows for the items that they share."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from validlens import stats
from validlens.stats.corrected import difference_of
from validlens.stats.estimate import Design, Estimate
from validlens.stats.sequential import adjusted
from validlens.study.figures.correction import Correction, correcting_labels
from validlens.study.figures.measurements import per_option
from validlens.study.figures.results import Measurement
from validlens.tables.items import Cells
from validlens.validity.core.answers import Scores
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.references import planned_looks
from validlens.validity.shared.population import is_average, population_estimate


class Measured(NamedTuple):
    """One of a run's overall measurements, and the evidence behind it."""

    evidence: Evidence
    measurement: Measurement

    @property
    def scores(self) -> Scores:
        """The instrument's answers, as yes or no for the counted option if the scale is nominal."""
        return dict(per_option(self.evidence.scores()))[self.measurement.option]

    @property
    def sampled(self) -> Cells:
        """The name of each item's cluster, or else its id, by which the other run knows it too."""
        clusters = self.evidence.items.cells("@cluster")
        return np.where(pd.isna(clusters), self.evidence.items.ids, clusters)


def change(before: Measured, after: Measured) -> Estimate | None:
    """Return the later measurement less the earlier, or None if they are not on one scale."""
    sides = after, before
    if len({(str(each.scores.scale), str(each.evidence.plan.population)) for each in sides}) > 1:
        return None
    if after.measurement.kind == "corrected":
        (one, ours), (other, theirs) = map(_corrected, sides)
        return difference_of(one, other, covariance=float((ours * theirs).sum()))
    if not is_average(after.evidence) or any(each.evidence.is_fixed_set for each in sides):
        one, other = (population_estimate(each.evidence, each.scores, each.evidence.population) for each in sides)
        return difference_of(one, other, covariance=0)
    used = [each.evidence.population & each.scores.known for each in sides]
    values = np.concatenate([each.scores.values[kept] for each, kept in zip(sides, used, strict=True)])
    names = np.concatenate([each.sampled[kept] for each, kept in zip(sides, used, strict=True)])
    return stats.difference(values, np.arange(len(values)) < used[0].sum(), Design(clusters=pd.factorize(names)[0]))


def _corrected(side: Measured) -> tuple[Estimate, "pd.Series[float]"]:
    """Return a corrected measurement, and each cluster's share of its error."""
    evidence, reference = side.evidence, side.measurement.reference
    assert reference is not None
    labels = dict(per_option(correcting_labels(evidence, reference)))[side.measurement.option]
    correction, codes = Correction(evidence, reference, side.scores, labels), evidence.items.clusters
    clusters, errors = correction.errors(evidence.population)
    names = side.sampled if codes is None else side.sampled[np.unique(codes, return_index=True)[1]]
    estimate = adjusted(correction.mean(evidence.population)[0], planned_looks(evidence.profile(reference)))
    return estimate, pd.Series(errors).groupby(names[clusters]).sum()
