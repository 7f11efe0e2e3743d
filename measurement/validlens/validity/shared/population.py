"""The population's aggregation, applied to some of the items."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from validlens import stats
from validlens.errors import InputError
from validlens.instruments.aggregation import Mean
from validlens.instruments.scales import Binary, bounds_of
from validlens.stats.estimate import Bools, Design, Estimate, Floats, Ints
from validlens.stats.intervals import Span, exact, within
from validlens.validity.core.answers import Scores
from validlens.validity.core.evidence import Evidence


def is_average(evidence: Evidence) -> bool:
    """Return whether the measurement is the plain average of the items' values."""
    return isinstance(evidence.plan.population, Mean)


def population_bounds(evidence: Evidence, scores: Scores) -> Span:
    """Return the lowest and the highest value that the population's aggregation can give."""
    return bounds_of(evidence.plan.population.result_scale(scores.scale))


def population_statistic(evidence: Evidence, scores: Scores, design: Design) -> Callable[[Floats, Ints], float]:
    """Return the population's aggregation as a function of some values and the positions of their items."""
    if design.weights is not None and design.subset(evidence.population & ~np.isnan(design.weights)).is_weighted:
        if not is_average(evidence):
            raise InputError(
                f"Some {evidence.noun} were more likely to be drawn than others, and {evidence.plan.population} cannot "
                "allow for that. Use instruments that answered for every item, or for a simple random sample."
            )
        return lambda values, items: float(np.average(values, weights=design.subset(items).weights))

    @cache
    def column(name: str) -> NDArray[Any]:
        try:
            return evidence.items.numbers(name)
        except InputError:
            return evidence.items.cells(name)

    def statistic(values: Floats, items: Ints) -> float:
        return float(
            evidence.plan.population.combine(values[None, :], scores.scale, lambda name: column(name)[items])[0]
        )

    return statistic


def population_estimate(evidence: Evidence, scores: Scores, members: Bools) -> Estimate:
    """Return the population's aggregation over the members that have a value."""
    used = np.flatnonzero(members & scores.known)
    whole = evidence.design()
    values, design = scores.values[used], whole.subset(used)
    if not len(used):
        return Estimate.because("no item has an answer", n=0)
    if evidence.is_fixed_set:
        return exact(population_statistic(evidence, scores, whole)(values, used), len(used))
    bounds = population_bounds(evidence, scores)
    if is_average(evidence):
        if isinstance(scores.scale, Binary):
            return stats.proportion(values, design)
        return within(stats.mean(values, design, bounds=bounds if np.isfinite(bounds).all() else None), bounds)
    statistic = population_statistic(evidence, scores, whole)
    return within(stats.bootstrap(lambda drawn: statistic(values[drawn], used[drawn]), len(used), design), bounds)


def population_difference(evidence: Evidence, scores: Scores, first: Bools, second: Bools) -> Estimate:
    """Return the population's aggregation over some items, less that over others. Clusters may span both."""
    ones, others = (np.flatnonzero(members & scores.known) for members in (first, second))
    used = np.concatenate([ones, others])
    whole = evidence.design()
    values, in_first, design = scores.values[used], np.arange(len(used)) < len(ones), whole.subset(used)
    if np.intersect1d(ones, others).size and design.clusters is None:  # An item in both groups is one cluster.
        design = replace(design, clusters=used)
    if evidence.is_fixed_set and len(ones) and len(others):
        of = population_statistic(evidence, scores, whole)
        return exact(of(scores.values[ones], ones) - of(scores.values[others], others), len(used))
    bounds = _gap_bounds(evidence, scores, scores)
    if is_average(evidence) or not (len(ones) and len(others)):
        return within(stats.difference(values, in_first, design), bounds)
    statistic = population_statistic(evidence, scores, whole)

    def gap(drawn: Ints) -> float:
        one, other = drawn[in_first[drawn]], drawn[~in_first[drawn]]
        if not (len(one) and len(other)):
            return np.nan
        return statistic(values[one], used[one]) - statistic(values[other], used[other])

    return within(stats.bootstrap(gap, len(used), design), bounds)


def paired_population_difference(evidence: Evidence, one: Scores, other: Scores, design: Design) -> Estimate:
    """Return one instrument's measurement less another's, on the items of the population that both answered."""
    used = np.flatnonzero(evidence.population & one.known & other.known)
    a, b, bounds = one.values[used], other.values[used], _gap_bounds(evidence, one, other)
    if evidence.is_fixed_set and len(used) and (one.asked & other.asked)[evidence.population].all():
        of = population_statistic(evidence, one, design)
        return exact(of(a, used) - of(b, used), len(used))
    if is_average(evidence):
        return within(stats.paired_difference(a, b, design.subset(used)), bounds)
    statistic = population_statistic(evidence, one, design)

    def gap(drawn: Ints) -> float:
        return statistic(a[drawn], used[drawn]) - statistic(b[drawn], used[drawn])

    return within(stats.bootstrap(gap, len(used), design.subset(used)), bounds)


def _gap_bounds(evidence: Evidence, one: Scores, other: Scores) -> Span:
    first, second = population_bounds(evidence, one), population_bounds(evidence, other)
    return first[0] - second[1], first[1] - second[0]
