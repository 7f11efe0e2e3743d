"""The change in a measurement from one run to another, with an interval that allows for the items that they share."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from validlens import stats
from validlens.revision.changed_study import edits
from validlens.revision.ranges import Range
from validlens.stats.corrected import difference_of
from validlens.stats.estimate import Design, Estimate
from validlens.stats.sequential import adjusted
from validlens.study.figures.correction import Correction, correcting_labels
from validlens.study.figures.measurements import per_option
from validlens.study.figures.results import Basis, Measurement
from validlens.study.run import Run
from validlens.tables.items import Cells
from validlens.validity.core.answers import Scores
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.references import planned_looks
from validlens.validity.shared.population import is_average, population_estimate


class Change(Range):
    """An overall result in the later run less that in the earlier, with a 95% interval that respects any pairing."""

    kind: Basis
    option: str | None


class ChangedResult(NamedTuple):
    """One of the overall results in two runs.

    Attributes:
        key: Its kind, and any option counted.
        was: The earlier run's measurement, if it has one.
        now: The later one's.
        change: None if the two cannot be subtracted.
        worst_case: The least and the most that missing answers could make the change. None if there are none.
    """

    key: tuple[str, str | None]
    was: Measurement | None
    now: Measurement | None
    change: Change | None = None
    worst_case: tuple[float, float] | None = None


def overall_results(run: Run) -> dict[tuple[str, str | None], Measurement]:
    """Return the instrument's measurements of the whole population, under their kind and any option counted."""
    return {
        (each.kind, each.option): each
        for each in run.measurements
        if each.instrument == run.instrument and each.group is None and each.indicator is None
    }


def changed_results(before: Run, after: Run, both: tuple[Evidence, Evidence] | None) -> Iterator[ChangedResult]:
    """Yield the overall results that differ. Without the two runs' evidence, they cannot be subtracted."""
    for key, was, now in edits(overall_results(before), overall_results(after)):
        estimate = _change(_Measured(both[0], was), _Measured(both[1], now)) if both and was and now else None
        if estimate is None or estimate.value is None:
            yield ChangedResult(key, was, now)
            continue
        first, second = (each.worst_case or (each.value or 0, each.value or 0) for each in (was, now))
        worst_case = (second[0] - first[1], second[1] - first[0]) if was.worst_case or now.worst_case else None
        change = Change(kind=now.kind, option=now.option, **dict(Range.of(estimate)))
        yield ChangedResult(key, was, now, change, worst_case)


class _Measured(NamedTuple):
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


def _change(before: _Measured, after: _Measured) -> Estimate | None:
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


def _corrected(side: _Measured) -> tuple[Estimate, "pd.Series[float]"]:
    """Return a corrected measurement, and each cluster's share of its error."""
    evidence, reference = side.evidence, side.measurement.reference
    assert reference is not None
    labels = dict(per_option(correcting_labels(evidence, reference)))[side.measurement.option]
    correction, codes = Correction(evidence, reference, side.scores, labels), evidence.items.clusters
    clusters, errors = correction.errors(evidence.population)
    names = side.sampled if codes is None else side.sampled[np.unique(codes, return_index=True)[1]]
    estimate = adjusted(correction.mean(evidence.population)[0], planned_looks(evidence.profile(reference)))
    return estimate, pd.Series(errors).groupby(names[clusters]).sum()
