"""Differences and ranks among the systems, or the models, that a study measures."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np

from validlens.instruments.scales import Binary, Nominal
from validlens.stats.estimate import Bools, Estimate
from validlens.study.figures.correction import Correction, correcting_reference
from validlens.study.figures.measurements import figures, worst_case
from validlens.study.figures.results import Among, Basis, Difference, Rank
from validlens.validity.core.answers import Scores
from validlens.validity.core.evidence import Evidence
from validlens.validity.shared.population import is_average, paired_population_difference, population_difference

_Pairs = Mapping[tuple[str, str], tuple[Estimate, dict[str, Any]]]
"""Each pair's difference, with the fields that describe its basis."""


def compare_systems(evidence: Evidence) -> tuple[tuple[Difference, ...], tuple[Rank, ...]]:
    """Return every pair's difference and each one's rank: among the items' systems, and among compared instruments.

    Systems are ranked by their corrected measurements where every pair has one. A nominal scale has no differences.
    """
    scores = evidence.scores()
    if isinstance(scores.scale, Nominal):
        return (), ()
    column = evidence.items.system_column
    groups = evidence.items.groups(column) if column else {}
    systems = {name: held for name, members in groups.items() if (held := members & evidence.population).any()}
    raw = {(a, b): _raw(evidence, scores, systems[a], systems[b]) for a, b in combinations(systems, 2)}
    corrected = {}
    if raw and (reference := correcting_reference(evidence)):
        correction = Correction(evidence, reference, scores, evidence.scores(reference))
        corrected = {(a, b): correction.difference(systems[a], systems[b]) for a, b in raw}
    names = [name for name, profile in evidence.profiles.items() if profile.role in ("instrument", "compared")]
    alike = [name for name in names if evidence.scores(name).scale == scores.scale]
    paired = {(a, b): _paired(evidence, evidence.scores(a), evidence.scores(b)) for a, b in combinations(alike, 2)}

    unit = "gap" if is_average(evidence) and isinstance(scores.scale, Binary) else "number"
    tables: list[tuple[Among, _Pairs]] = [("systems", raw), ("systems", corrected), ("instruments", paired)]
    differences = tuple(
        Difference(first=first, second=second, among=among, unit=unit, **figures(estimate), **fields)
        for among, pairs in tables
        for (first, second), (estimate, fields) in pairs.items()
    )
    ranks = _ranks(corrected, "systems", "corrected") or _ranks(raw, "systems", "raw")
    return differences, ranks + _ranks(paired, "instruments", "raw")


def _raw(evidence: Evidence, scores: Scores, first: Bools, second: Bools) -> tuple[Estimate, dict[str, Any]]:
    fields = _basis(evidence, (scores, first), (scores, second))
    return population_difference(evidence, scores, first, second), fields


def _paired(evidence: Evidence, one: Scores, other: Scores) -> tuple[Estimate, dict[str, Any]]:
    fields = _basis(evidence, (one, evidence.population), (other, evidence.population))
    return paired_population_difference(evidence, one, other, evidence.design()), fields


def _basis(evidence: Evidence, *sides: tuple[Scores, Bools]) -> dict[str, Any]:
    """Count the items behind a difference, and bound it over whatever the missing answers might have been."""
    missing = np.logical_or.reduce([members & scores.missing for scores, members in sides])
    used = np.logical_or.reduce([members for _, members in sides]) & ~missing
    first, second = (worst_case(evidence, scores, members) for scores, members in sides)
    bounds = (first[0] - second[1], first[1] - second[0]) if missing.any() and first and second else None
    return {"n": int(used.sum()), "n_missing": int(missing.sum()), "worst_case": bounds}


def _ranks(pairs: _Pairs, among: Among, kind: Basis) -> tuple[Rank, ...]:
    """Rank by the pairwise differences. A place is ruled out by comparisons that hold together at 95%."""
    if not pairs or any(estimate.value is None for estimate, _ in pairs.values()):
        return ()
    names = list(dict.fromkeys(name for pair in pairs for name in pair))
    above, surely_above, surely_below = (dict.fromkeys(names, 0) for _ in range(3))
    for (first, second), (estimate, _) in pairs.items():
        if not estimate.value:
            continue
        higher, lower = (first, second) if estimate.value > 0 else (second, first)
        above[lower] += 1
        low, high = estimate.interval(1 - 0.05 / (len(names) - 1)) or (0.0, 0.0)
        if low > 0 or high < 0:
            surely_above[lower] += 1
            surely_below[higher] += 1
    return tuple(
        Rank(
            system=name,
            among=among,
            kind=kind,
            rank=1 + above[name],
            best=1 + surely_above[name],
            worst=len(names) - surely_below[name],
        )
        for name in sorted(names, key=above.__getitem__)
    )
