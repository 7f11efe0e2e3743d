"""The sum behind each corrected figure, stratum by stratum, as a run's folder holds it in `working.csv`."""

from collections.abc import Iterator, Sequence
from functools import cache
from math import isclose
from typing import NamedTuple

import numpy as np
import pandas as pd

from validlens.instruments.scales import Categorical, Scale, bounds_of
from validlens.stats.corrected import rates_behind
from validlens.stats.estimate import Bools
from validlens.stats.labelled import Labelled
from validlens.study.figures.correction import Correction, correcting_labels
from validlens.study.figures.measurements import per_option
from validlens.study.figures.results import Measurement
from validlens.tables.part_cells import PAIR_SYSTEMS
from validlens.validity.core.evidence import Evidence
from validlens.validity.shared.pairs import for_system

_RESULTS = {0.0: "lost", 0.5: "tied", 1.0: "won"}


class Stratum(NamedTuple):
    """Items that the instrument answered alike, and the rate that their labels give them.

    Attributes:
        answer: The instrument's answer, or the range of its scores.
        items: How many there are.
        labelled: How many of them have a label.
        rate: The share of them that count, or their mean score.
        arithmetic: How the rate follows from the labels.
        is_adjusted: The rate is not their plain average.
    """

    answer: str
    items: int
    labelled: int
    rate: float
    arithmetic: str
    is_adjusted: bool


class Working(NamedTuple):
    """A corrected measurement, which is the average of its strata's rates, each weighted by its number of items."""

    measurement: Measurement
    strata: Sequence[Stratum]

    @property
    def total(self) -> float:
        """The sum over the strata of items times rate."""
        return sum(each.items * each.rate for each in self.strata)


def workings(evidence: Evidence, measurements: Sequence[Measurement]) -> Iterator[Working]:
    """Yield the working of each corrected measurement. One that today's estimator does not reproduce has none."""
    groups = cache(evidence.items.groups)

    @cache
    def corrections(indicator: str | None, reference: str) -> dict[str | None, Correction]:
        on = evidence.on(indicator)
        options = zip(per_option(on.scores()), per_option(correcting_labels(on, reference)), strict=True)
        return {option: Correction(on, reference, scores, labels) for (option, scores), (_, labels) in options}

    for each in measurements:
        if each.kind != "corrected" or each.reference is None or each.value is None:
            continue
        correction, members = corrections(each.indicator, each.reference)[each.option], evidence.population
        scale: Scale | None = correction.scores.scale
        if each.by and each.group:
            members = members & groups(each.by)[each.group]
        if each.by == PAIR_SYSTEMS and each.group:
            scores, labels = (
                for_system(side, evidence.items, each.group) for side in (correction.scores, correction.labels)
            )
            correction, scale = Correction(evidence, each.reference, scores, labels), None
        working = Working(each, list(_strata(correction.sample(members), scale, correction.labels.scale)))
        if isclose(working.total / members.sum(), each.value, rel_tol=1e-6, abs_tol=1e-9):
            yield working


def working_table(worked: Sequence[Working]) -> pd.DataFrame:
    """Return a row for each stratum of each corrected figure."""
    about = ["indicator", "option", "by", "group", "reference"]
    rows = [
        (*(getattr(measurement, name) for name in about), measurement.value, *stratum)
        for measurement, strata in worked
        for stratum in strata
    ]
    return pd.DataFrame(rows, columns=[*about, "figure", *Stratum._fields])


def _strata(sample: Labelled, scale: Scale | None, of_labels: Scale) -> Iterator[Stratum]:
    rates, slope = rates_behind(sample, bounds_of(of_labels))
    for number, rate in enumerate(rates.tolist()):
        members = sample.stratum == number
        labelled = members & sample.labelled
        is_adjusted = bool(labelled.any()) and not isclose(rate, sample.labels[labelled].mean(), abs_tol=1e-9)
        if labelled.any():
            arithmetic = _mean_label(sample, labelled)
            judged = float(sample.shares[labelled] @ sample.judge[labelled])
            if slope and abs(sample.answers[number] - judged) > 1e-9:
                arithmetic += f" + {slope:.6g} × ({_term(sample.answers[number])} − {_term(judged)})"
        elif np.isnan(sample.answers[number]):
            arithmetic = "no label: the average of the other rows"
        else:
            arithmetic = "no label: the instrument's own answer"
        answer = _answer(sample, members, scale)
        yield Stratum(answer, int(members.sum()), int(labelled.sum()), rate, arithmetic, is_adjusted)


def _answer(sample: Labelled, members: Bools, scale: Scale | None) -> str:
    """Return what the instrument said of a stratum. Without a scale, that is a system's result in pairs."""
    low, high = sample.judge[members].min(), sample.judge[members].max()
    if np.isnan(low):
        return "no answer"
    if scale is None:
        return _RESULTS.get(low, f"{low:g} of a win")
    if isinstance(scale, Categorical) and low == high:
        return scale.label(low)
    return (f"{low:.4g}" if low == high else f"{low:.4g} to {high:.4g}").replace("-", "−")


def _mean_label(sample: Labelled, labelled: Bools) -> str:
    """Return the labels' total over their number. Labels that were drawn with unequal chances are weighted."""
    labels, shares = sample.labels[labelled], sample.shares[labelled]
    if sample.design.weights is None or np.allclose(shares, shares[0]):
        return f"{_term(labels.sum())} ÷ {len(labels)}"
    weights, alike = np.unique(sample.design.weights[labelled], return_inverse=True)
    above, below = (
        " + ".join(f"{_term(total)} × {weight:.6g}" for total, weight in zip(totals, weights, strict=True))
        for totals in (np.bincount(alike, labels), np.bincount(alike))
    )
    return f"({above}) ÷ ({below})"


def _term(value: float) -> str:
    """Return a number for a sum. With the keyboard's minus sign, a spreadsheet would take the sum for a formula."""
    return f"{value:.7g}" if value >= 0 else f"(−{-value:.7g})"
