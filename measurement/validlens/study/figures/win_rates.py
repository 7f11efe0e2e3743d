"""The systems behind pairs: their win rates, the differences of their Bradley-Terry strengths, and their ranks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise
from math import comb
from typing import Any, NamedTuple

import numpy as np

from validlens.stats.bradley_terry import Strengths, fit_strengths, rate_covariance
from validlens.stats.estimate import Bools, Estimate, Floats
from validlens.stats.intervals import normal_quantile
from validlens.stats.multiplicity import simultaneous_interval
from validlens.stats.sequential import adjusted
from validlens.study.figures.correction import Correction, correcting_labels, correcting_reference
from validlens.study.figures.measurements import figures, worst_case
from validlens.study.figures.results import Basis, Difference, Measurement, Rank
from validlens.study.figures.systems import MOST_FOR_EVERY_PAIR
from validlens.tables.part_cells import PAIR_SYSTEMS
from validlens.validity.core.answers import Scores
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.references import planned_looks
from validlens.validity.shared.pairs import for_system
from validlens.validity.shared.population import is_average, population_estimate
from validlens.wording import quoted


def compare_in_pairs(evidence: Evidence) -> tuple[tuple[Measurement, ...], tuple[Difference, ...], tuple[Rank, ...]]:
    """Return the win rates and differences, raw and corrected, and the ranks on the last basis that has them."""
    if PAIR_SYSTEMS not in evidence.items.frame or not is_average(evidence) or evidence.profile().scale:
        return (), (), ()
    groups = evidence.items.groups(PAIR_SYSTEMS)
    systems = {name: held for name, members in groups.items() if (held := members & evidence.population).any()}
    leagues = [_League(evidence, systems, name) for name in dict.fromkeys([None, correcting_reference(evidence)])]
    rates = tuple(each for league in leagues for each in league.measurements())
    if not (ranked := [league for league in leagues if league.strengths]):
        return rates, (), ()
    ranks, names = ranked[-1].ranks(), list(systems)
    if len(names) <= MOST_FOR_EVERY_PAIR:
        matches = list(combinations(range(len(names)), 2))
    else:
        matches = list(pairwise(names.index(each.system) for each in ranks))
    return rates, tuple(league.difference(*match) for league in ranked for match in matches), ranks


class _WinRate(NamedTuple):
    """A win rate, the fields that describe its basis, and each cluster's share of its error."""

    estimate: Estimate
    basis: dict[str, Any]
    errors: Floats


@dataclass(frozen=True)
class _League:
    """The systems' results by the instrument's own answers or, with a reference, as its labels correct them."""

    evidence: Evidence
    systems: dict[str, Bools]
    reference: str | None

    def measurements(self) -> Iterator[Measurement]:
        for name, rate in zip(self.systems, self._rates, strict=True):
            where: dict[str, Any] = {"instrument": self.evidence.instrument, "by": PAIR_SYSTEMS, "group": name}
            yield Measurement(unit="share", **figures(self._adjusted(rate.estimate)), **rate.basis, **where)

    @cached_property
    def strengths(self) -> Strengths | None:
        if not self._rates or any(rate.estimate.limits is None for rate in self._rates):
            return None
        return fit_strengths(self._games, np.array([rate.estimate.value for rate in self._rates]))

    def difference(self, first: int, second: int) -> Difference:
        names, members = list(self.systems), list(self.systems.values())
        either, answers = members[first] | members[second], self._answers
        estimate, shifts = self._gap(first, second)
        n_missing, value = int((either & answers.missing).sum()), estimate.value or 0.0
        return Difference(
            first=names[first],
            second=names[second],
            kind=self._kind,
            reference=self.reference,
            unit="number",
            worst_case=(value + shifts[0], value + shifts[1]) if any(shifts) else None,
            n=int(either.sum()) - (0 if self.reference else n_missing),
            n_missing=n_missing,
            n_labelled=int((either & answers.known).sum()) if self.reference else None,
            **figures(estimate) | {"caveats": tuple(self._misfit(first, second))},
        )

    def ranks(self) -> tuple[Rank, ...]:
        """Rule out places by differences that all hold together at 95%, whatever the missing answers were."""
        assert self.strengths is not None
        values, count = self.strengths.values.round(7), len(self.systems)
        ahead = values[:, None] > values[None, :]
        surely = np.zeros_like(ahead)
        for higher, lower in np.argwhere(ahead).tolist():
            estimate, (fall, _) = self._gap(higher, lower)
            surely[higher, lower] = simultaneous_interval(estimate, comb(count, 2))[0] + fall > 0
        places = zip(1 + ahead.sum(axis=0), 1 + surely.sum(axis=0), count - surely.sum(axis=1), strict=True)
        ranks = [
            Rank(system=name, kind=self._kind, rank=int(rank), best=int(best), worst=int(worst))
            for name, (rank, best, worst) in zip(self.systems, places, strict=True)
        ]
        return tuple(sorted(ranks, key=lambda each: each.rank))

    def _gap(self, first: int, second: int) -> tuple[Estimate, tuple[float, float]]:
        """Return one strength less another, and how far down and up the missing answers could move it."""
        assert self.strengths is not None
        value = float(self.strengths.values[first] - self.strengths.values[second])
        slopes = self.strengths.slopes[first] - self.strengths.slopes[second]
        error = float(np.sqrt(max(slopes @ self._covariance @ slopes, 0)))
        estimate = Estimate(
            value=value,
            method="Bradley-Terry strengths in log odds, delta method",
            n=int(self._games.sum() / 2),
            limits=lambda level: (value - normal_quantile(level) * error, value + normal_quantile(level) * error),
        )
        moves = slopes[:, None] * self._reach
        return self._adjusted(estimate), (float(moves.min(axis=1).sum()), float(moves.max(axis=1).sum()))

    def _misfit(self, first: int, second: int) -> Iterator[str]:
        """Yield a sentence if two systems' results against each other are not those that their strengths imply."""
        assert self.strengths is not None
        names = list(self.systems)
        if not self._games[first, second]:
            yield "These two never met, so this rests on their results against the others."
        elif len(names) > 2:
            met = self._rate(names[first], self.systems[names[first]] & self.systems[names[second]]).estimate
            low, high = simultaneous_interval(met, int(np.count_nonzero(self._games)) // 2)
            expected = self.strengths.chances[first, second]
            if low < high and not low <= expected <= high:
                yield (
                    f"{quoted(names[first])} won {met.value or 0:.0%} of its pairs with {quoted(names[second])}, where "
                    f"their strengths imply {expected:.0%}. One order does not describe these systems well."
                )

    @property
    def _kind(self) -> Basis:
        return "corrected" if self.reference else "raw"

    @cached_property
    def _answers(self) -> Scores:
        """The answers that set the level: the labels or, without any, the instrument's."""
        return correcting_labels(self.evidence, self.reference) if self.reference else self.evidence.scores()

    @cached_property
    def _rates(self) -> list[_WinRate]:
        return [self._rate(name, members) for name, members in self.systems.items()]

    @cached_property
    def _games(self) -> Floats:
        """How often each two systems met. A corrected rate counts the pairs on which the instrument failed."""
        counted = True if self.reference else self._answers.known
        held = np.array([members & counted for members in self.systems.values()], dtype=float)
        return np.asarray((held @ held.T) * (1 - np.eye(len(held))))

    @cached_property
    def _covariance(self) -> Floats:
        errors = np.array([rate.errors for rate in self._rates])
        return rate_covariance(self._games, [rate.estimate for rate in self._rates], errors)

    @cached_property
    def _reach(self) -> Floats:
        """How far down and up its missing answers could move each win rate."""
        values = [rate.estimate.value for rate in self._rates]
        ends = [rate.basis["worst_case"] or (value, value) for rate, value in zip(self._rates, values, strict=True)]
        return np.asarray(np.array(ends) - np.array(values)[:, None])

    def _rate(self, system: str, members: Bools) -> _WinRate:
        evidence, items = self.evidence, self.evidence.items
        scores, errors = for_system(evidence.scores(), items, system), np.zeros(len(items))
        if self.reference:
            correction = Correction(evidence, self.reference, scores, for_system(self._answers, items, system))
            clusters, shares = correction.errors(members)
            errors[clusters] = shares
            return _WinRate(*correction.mean(members), errors)
        estimate, used = population_estimate(evidence, scores, members), np.flatnonzero(members & scores.known)
        if estimate.value is not None and not evidence.is_fixed_set:
            shares = (scores.values[used] - estimate.value) / len(used)
            np.add.at(errors, used if items.clusters is None else items.clusters[used], shares)
        n_missing = int((members & scores.missing).sum())
        bounds = worst_case(evidence, scores, members) if n_missing else None
        return _WinRate(estimate, {"n": len(used), "n_missing": n_missing, "worst_case": bounds}, errors)

    def _adjusted(self, estimate: Estimate) -> Estimate:
        return adjusted(estimate, planned_looks(self.evidence.profiles.get(self.reference or "")))
