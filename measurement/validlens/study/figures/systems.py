"""Differences and ranks among the systems, or the models, that a study measures."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from typing import Any, ClassVar, Protocol

import numpy as np

from validlens.instruments.scales import Binary, Nominal
from validlens.stats.estimate import Bools, Estimate
from validlens.stats.leaderboard import surely_ahead
from validlens.stats.multiplicity import simultaneous_interval
from validlens.stats.sequential import adjusted
from validlens.study.figures.correction import Correction, correcting_labels, correcting_reference
from validlens.study.figures.measurements import figures, worst_case, zero_if_tied
from validlens.study.figures.results import Among, Basis, Difference, Rank
from validlens.validity.core.answers import Scores
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.references import planned_looks
from validlens.validity.shared.population import (
    is_average,
    paired_population_difference,
    population_difference,
    population_estimate,
)
from validlens.validity.shared.questions import tabulate

MOST_FOR_EVERY_PAIR = 20
"""Beyond this many systems, only neighbours in the ranking get a difference, and ranks rest on separate intervals."""

_Pairs = Mapping[tuple[str, str], tuple[Estimate, dict[str, Any]]]
"""Each pair's difference, with the fields that describe its basis."""


class _Entrants(Protocol):
    """What is ranked, and how its figures are estimated."""

    among: ClassVar[Among]
    kind: ClassVar[Basis]

    @property
    def names(self) -> list[str]: ...

    def figure(self, name: str) -> Estimate: ...

    def difference(self, first: str, second: str) -> tuple[Estimate, dict[str, Any]]: ...

    def lacks_answers(self, name: str) -> bool: ...

    def favouring(self, name: str | None) -> "_Entrants":
        """Return the same with one entrant's missing answers at the top of the scale, and all others at its bottom."""


def compare_systems(evidence: Evidence) -> tuple[tuple[Difference, ...], tuple[Rank, ...]]:
    """Return the differences and the ranks: among the items' systems, and among compared instruments.

    Systems are ranked by their corrected measurements where all of them have one. A nominal scale has no differences.
    """
    scores = evidence.scores()
    if isinstance(scores.scale, Nominal):
        return (), ()
    column = evidence.items.system_column
    systems = evidence.items.groups(column) if column else {}
    for members in systems.values():
        members &= evidence.population  # In place, since each is as long as all the items.
    systems = {name: members for name, members in systems.items() if members.any()}
    by_system: list[_Entrants] = [_RawSystems(evidence, scores, systems)]
    if len(systems) > 1 and (reference := correcting_reference(evidence)):
        by_system.append(
            _CorrectedSystems(Correction(evidence, reference, scores, correcting_labels(evidence, reference)), systems)
        )
    names = [name for name, profile in evidence.profiles.items() if profile.role in ("instrument", "compared")]
    alike = {name: evidence.scores(name) for name in names if evidence.scores(name).scale == scores.scale}

    unit = "gap" if is_average(evidence) and isinstance(scores.scale, Binary) else "number"
    differences: list[Difference] = []
    ranks: list[Rank] = []
    by_instrument: list[_Entrants] = [_Instruments(evidence, alike)]
    for bases in (by_system, by_instrument):
        tables, ranked = _every_pair(bases) if len(bases[0].names) <= MOST_FOR_EVERY_PAIR else _neighbours(bases)
        ranks += _paired_by_question(evidence, ranked)
        differences += [
            Difference(first=first, second=second, among=bases[0].among, unit=unit, **figures(estimate), **fields)
            for pairs in tables
            for (first, second), (estimate, fields) in pairs.items()
        ]
    return tuple(differences), tuple(ranks)


def _paired_by_question(evidence: Evidence, ranks: list[Rank]) -> list[Rank]:
    """Return a benchmark's ranks with the places that `reliability.Separation` leaves open. Others are unchanged."""
    items, is_raw = evidence.items, all((each.among, each.kind) == ("systems", "raw") for each in ranks)
    if evidence.context.use != "rank" or not (ranks and is_raw and is_average(evidence)) or items.clusters is None:
        return ranks
    table = tabulate(evidence, evidence.scores(), items.system_column or "", "@cluster")
    ahead = surely_ahead(table.lowest, table.highest)
    best, worst = 1 + ahead.sum(axis=0), len(ahead) - ahead.sum(axis=1)
    rows = {name: row for row, name in enumerate(table.takers)}
    return [
        each.replace(best=min(best[rows[each.system]], each.rank), worst=max(worst[rows[each.system]], each.rank))
        for each in ranks
    ]


def _every_pair(bases: list[_Entrants]) -> tuple[list[_Pairs], list[Rank]]:
    """Return all the differences on each basis, and the ranks on the last basis that has them."""
    tables: list[_Pairs] = [{pair: each.difference(*pair) for pair in combinations(each.names, 2)} for each in bases]
    for entrants, pairs in zip(reversed(bases), reversed(tables), strict=True):
        if pairs and all(estimate.value is not None for estimate, _ in pairs.values()):
            return tables, _ranks_from_differences(entrants, pairs)
    return tables, []


def _neighbours(bases: list[_Entrants]) -> tuple[list[_Pairs], list[Rank]]:
    """Return the ranks on the last basis that has them, and each entrant's difference from the next below it."""
    for entrants in reversed(bases):
        estimates = {name: entrants.figure(name) for name in entrants.names}
        values = {name: each.value for name, each in estimates.items() if each.value is not None}
        if len(values) == len(estimates):
            break
    order = sorted(values, key=lambda name: -values[name])
    tables: list[_Pairs] = [{pair: each.difference(*pair) for pair in pairwise(order)} for each in bases]
    return tables, _ranks_from_intervals(entrants, estimates) if len(values) == len(estimates) else []


def _ranks_from_differences(entrants: _Entrants, pairs: _Pairs) -> list[Rank]:
    """Rule out places by differences that all hold together at 95%, whatever the missing answers were."""
    above, surely_above, surely_below = (dict.fromkeys(entrants.names, 0) for _ in range(3))
    for (first, second), (estimate, _) in pairs.items():
        if not estimate.value:
            continue
        higher, lower = (first, second) if estimate.value > 0 else (second, first)
        above[lower] += 1
        low, high = simultaneous_interval(estimate, len(pairs))
        separated = low > 0 or high < 0
        if separated and (entrants.lacks_answers(first) or entrants.lacks_answers(second)):
            least, _ = entrants.favouring(lower).difference(higher, lower)
            separated = simultaneous_interval(least, len(pairs))[0] > 0
        if separated:
            surely_above[lower] += 1
            surely_below[higher] += 1
    return _ranks(entrants, *(list(counts.values()) for counts in (above, surely_above, surely_below)))


def _ranks_from_intervals(entrants: _Entrants, estimates: Mapping[str, Estimate]) -> list[Rank]:
    """Rule out places by intervals that all hold together at 95%, whatever the missing answers were."""
    count, lowered, spans = len(estimates), entrants.favouring(None), []
    for name, estimate in estimates.items():
        readings = [estimate]
        if entrants.lacks_answers(name):
            readings += [lowered.figure(name), entrants.favouring(name).figure(name)]
        ends = [end for each in readings for end in simultaneous_interval(each, count)]
        spans.append((estimate.value, min(ends), max(ends)))
    value, low, high = np.array(spans).T
    rounding = 1e-12 * np.abs(value).max()  # Equal figures stay tied, in whatever order they were added up.
    above = count - np.searchsorted(np.sort(value), value + rounding, side="right")
    surely_above = count - np.searchsorted(np.sort(low), high + rounding, side="right")
    surely_below = np.searchsorted(np.sort(high), low - rounding)
    return _ranks(entrants, *(np.ravel(counts).tolist() for counts in (above, surely_above, surely_below)))


def _ranks(entrants: _Entrants, above: list[int], surely_above: list[int], surely_below: list[int]) -> list[Rank]:
    """Return the ranks from the highest, given how many others are above and below each entrant."""
    count = len(entrants.names)
    ranks = [
        Rank(system=name, among=entrants.among, kind=entrants.kind, rank=1 + ahead, best=1 + over, worst=count - under)
        for name, ahead, over, under in zip(entrants.names, above, surely_above, surely_below, strict=True)
    ]
    return sorted(ranks, key=lambda each: each.rank)


@dataclass(frozen=True)
class _RawSystems:
    among: ClassVar[Among] = "systems"
    kind: ClassVar[Basis] = "raw"

    evidence: Evidence
    scores: Scores
    members: Mapping[str, Bools]

    @property
    def names(self) -> list[str]:
        return list(self.members)

    def figure(self, name: str) -> Estimate:
        return population_estimate(self.evidence, self.scores, self.members[name])

    def difference(self, first: str, second: str) -> tuple[Estimate, dict[str, Any]]:
        one, other = self.members[first], self.members[second]
        fields = _basis(self.evidence, (self.scores, one), (self.scores, other))
        return zero_if_tied(population_difference(self.evidence, self.scores, one, other), self.scores), fields

    def lacks_answers(self, name: str) -> bool:
        return bool(self.scores.missing[self.members[name]].any())

    def favouring(self, name: str | None) -> "_RawSystems":
        return replace(self, scores=_filled(self.scores, False if name is None else self.members[name]))


@dataclass(frozen=True)
class _CorrectedSystems:
    """The instrument's failures are a stratum that labels speak for, so only missing labels need a worst case."""

    among: ClassVar[Among] = "systems"
    kind: ClassVar[Basis] = "corrected"

    correction: Correction
    members: Mapping[str, Bools]

    @property
    def names(self) -> list[str]:
        return list(self.members)

    def figure(self, name: str) -> Estimate:
        return self._adjusted(self.correction.mean(self.members[name])[0])

    def difference(self, first: str, second: str) -> tuple[Estimate, dict[str, Any]]:
        estimate, basis = self.correction.difference(self.members[first], self.members[second])
        return self._adjusted(zero_if_tied(estimate, self.correction.labels)), basis

    def lacks_answers(self, name: str) -> bool:
        return bool(self.correction.labels.missing[self.members[name]].any())

    def favouring(self, name: str | None) -> "_CorrectedSystems":
        labels = _filled(self.correction.labels, False if name is None else self.members[name])
        return replace(self, correction=replace(self.correction, labels=labels))

    def _adjusted(self, estimate: Estimate) -> Estimate:
        return adjusted(estimate, planned_looks(self.correction.evidence.profile(self.correction.reference)))


@dataclass(frozen=True)
class _Instruments:
    among: ClassVar[Among] = "instruments"
    kind: ClassVar[Basis] = "raw"

    evidence: Evidence
    scores: Mapping[str, Scores]
    raised: tuple[str, ...] | None = None
    """Whose missing answers are read as the highest, and the others' as the lowest. None leaves them missing."""

    @property
    def names(self) -> list[str]:
        return list(self.scores)

    def figure(self, name: str) -> Estimate:
        return population_estimate(self.evidence, self._read(name), self.evidence.population)

    def difference(self, first: str, second: str) -> tuple[Estimate, dict[str, Any]]:
        evidence, one, other = self.evidence, self._read(first), self._read(second)
        fields = _basis(evidence, (one, evidence.population), (other, evidence.population))
        return zero_if_tied(paired_population_difference(evidence, one, other, evidence.design()), one), fields

    def lacks_answers(self, name: str) -> bool:
        return bool(self.scores[name].missing[self.evidence.population].any())

    def favouring(self, name: str | None) -> "_Instruments":
        return replace(self, raised=() if name is None else (name,))

    def _read(self, name: str) -> Scores:
        return self.scores[name] if self.raised is None else _filled(self.scores[name], name in self.raised)


def _filled(scores: Scores, high: Bools | bool) -> Scores:
    return replace(scores, values=scores.filled(high))


def _basis(evidence: Evidence, *sides: tuple[Scores, Bools]) -> dict[str, Any]:
    """Count the items behind a difference, and bound it over whatever the missing answers might have been."""
    missing = np.logical_or.reduce([members & scores.missing for scores, members in sides])
    used = np.logical_or.reduce([members for _, members in sides]) & ~missing
    bounds = None
    if missing.any():
        first, second = (worst_case(evidence, scores, members) for scores, members in sides)
        bounds = (first[0] - second[1], first[1] - second[0]) if first and second else None
    return {"n": int(used.sum()), "n_missing": int(missing.sum()), "worst_case": bounds}
