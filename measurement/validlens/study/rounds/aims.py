"""What each open finding or claim needs of the strata, so that the next labels go where they count."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from validlens.instruments.scales import Binary, Nominal
from validlens.stats import table_statistics
from validlens.stats.estimate import Bools, Floats, Ints
from validlens.stats.sequential import Aim, deviation
from validlens.stats.table import Statistic, Table
from validlens.stats.table_statistics import Flags
from validlens.study.figures.claims import ClaimResult
from validlens.study.figures.measurements import per_option
from validlens.study.periods.changes import Change
from validlens.study.rounds.progress import bar_ends
from validlens.tables.cells import fold
from validlens.tables.part_cells import PAIR_SYSTEMS
from validlens.validity.core.answers import Scores
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.validity.shared.pairs import for_system

_AGREEMENT = {"kappa": Flags.kappa, "sensitivity": Flags.sensitivity, "precision": Flags.precision}
_AGREEMENT |= {"mean_gap": Flags.excess}
_GAPS = {"false_flag_gap": Flags.false_flag_rate, "miss_gap": Flags.miss_rate}

_OfCells = Callable[[Floats, Bools, Bools], Statistic]
"""Makes a statistic from each cell's answer, and which cells are on its first and its second side."""


@dataclass(frozen=True)
class Aiming:
    """The labels so far, by stratum.

    Attributes:
        evidence: The run's evidence.
        members: The positions of the population's items.
        stratum: The stratum of each of those.
        labels: The labels.
        rivals: For each rival that may draw false flags, which of the evidence's items show it.
    """

    evidence: Evidence
    members: Ints
    stratum: Ints
    labels: Scores
    rivals: list[Bools]

    def aims(self, judged: Finding | ClaimResult | Change) -> Iterator[Aim]:
        """Yield an aim for each comparison that a finding, a claim or a change rests on."""
        if isinstance(judged, ClaimResult):
            yield from self._of_claim(judged)
            return
        if isinstance(judged, Change):
            yield self._of_change(judged)
            return
        judge, among = self.evidence.scores(), self._group(judged.by, judged.group)
        name, ends, values = judged.statistic, bar_ends(judged), self.labels.values
        if not isinstance(judge.scale, Binary) or name not in (*_AGREEMENT, *_GAPS, "rival_false_flag_gap"):
            # Any other figure of agreement is least sure where the labels differ most from the instrument's answers.
            low, high = judge.extremes
            apart = np.minimum(np.abs(values - np.nan_to_num(judge.values, nan=low)) / ((high - low) or 1), 1)
            yield self._aim(_difference, np.ceil(apart) if isinstance(judge.scale, Nominal) else apart, among)
        elif name in _AGREEMENT:
            yield self._aim(lambda said, first, _: _AGREEMENT[name](Flags(said, first)), values, among, ends=ends)
        else:
            rate = _GAPS.get(name, Flags.false_flag_rate)

            def gap(said: Floats, first: Bools, second: Bools) -> Statistic:
                return rate(Flags(said, first)) - rate(Flags(said, second))

            for side in [among] if name in _GAPS else self.rivals:
                yield self._aim(gap, values, side, ~side, ends)

    def _of_claim(self, result: ClaimResult) -> Iterator[Aim]:
        claim, labels = self.evidence.claims[result.number - 1], self.labels
        if claim.option:
            labels = next(each for name, each in per_option(labels) if fold(name or "") == fold(claim.option))
        if result.by == PAIR_SYSTEMS:
            labels = for_system(labels, self.evidence.items, result.first or result.group or "")
        low, high = labels.extremes
        span = (high - low) or 1.0
        values, first = (labels.values - low) / span, self._group(result.by, result.first or result.group)
        if result.second is None or result.by is None:
            yield self._aim(_difference, values, first, ends=[(result.limit - low) / span])
            return
        groups = self.evidence.items.groups(result.by)
        rivals = {result.second, *((result.contenders or groups) if claim.rank else ())}
        for name, second in groups.items():
            if name not in rivals or name == result.first:
                continue
            if result.by != PAIR_SYSTEMS:
                yield self._aim(_difference, values, first, second, [result.limit / span])
            elif (met := first & second & self.evidence.population).any():
                yield self._aim(_difference, values, met, ends=[(1 + result.limit) / 2])

    def _of_change(self, change: Change) -> Aim:
        labels = dict(per_option(self.labels))[change.option]
        if change.by == PAIR_SYSTEMS:
            labels = for_system(labels, self.evidence.items, change.group or "")
        low, high = labels.extremes
        span = (high - low) or 1.0
        ends = [((change.before or 0) + end - low) / span for end in bar_ends(change)]
        return self._aim(_difference, (labels.values - low) / span, self._group(change.by, change.group), ends=ends)

    def _group(self, by: str | None, group: str | None) -> Bools:
        return self.evidence.population if by is None or group is None else self.evidence.items.groups(by)[group]

    def _aim(
        self, of: _OfCells, values: Floats, first: Bools, second: Bools | None = None, ends: list[float] | None = None
    ) -> Aim:
        """Return the aim of a statistic of some values from 0 to 1. A stratum may lie across its sides."""
        count, values = int(self.stratum.max()) + 1, values[self.members]
        known = ~np.isnan(values)
        n, total, squares = (
            np.bincount(self.stratum[known], values[known] ** power, count).astype(float) for power in (0, 1, 2)
        )
        judge = self.evidence.scores()
        said = np.nan_to_num(judge.values * 2, nan=3) if isinstance(judge.scale, Binary) else np.zeros(len(first))
        side = first + 2 * (~first & (False if second is None else second))
        keys = (self.stratum * 4 + said[self.members].astype(np.intp)) * 3 + side[self.members]
        cells, sizes = np.unique(keys, return_counts=True)
        stratum, answer, side = cells // 12, cells // 3 % 4, cells % 3
        statistic = of(np.where(answer == 3, np.nan, answer / 2), side == 1, side == 2)
        slope, distance = slope_and_distance(sizes.astype(float), n[stratum], total[stratum], statistic, ends or [])
        return Aim(np.bincount(stratum, slope, count) * deviation(n, total, squares), distance)


def slope_and_distance(
    sizes: Floats, labels: Floats, total: Floats, statistic: Statistic, ends: list[float]
) -> tuple[Floats, Floats]:
    """Return a statistic's slope in each stratum's mean label, and its distance from the nearest end of its bar.

    Where the labels so far leave it undefined, each stratum is given half a label at each end.
    """
    plain = Table.from_counts(sizes=sizes, labels=labels, positives=total)
    smoothed = Table.from_counts(sizes=sizes, labels=labels + 1, positives=total + 0.5)
    value, slope = plain.value(statistic), plain.gradient(statistic)
    distance = np.min([np.abs(value - end) for end in ends], axis=0) if ends else np.zeros_like(value)
    return np.where(np.isfinite(value)[..., None], slope, smoothed.gradient(statistic)), distance


def _difference(_: Floats, first: Bools, second: Bools) -> Statistic:
    mean = table_statistics.rate(first)
    return mean - table_statistics.rate(second) if second.any() else mean
