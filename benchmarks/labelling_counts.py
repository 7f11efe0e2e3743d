"""Labels many populations in rounds at once, from counts, with the product's estimator, boundary and allocation."""

from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np
import pandas as pd

import validlens as vl
from benchmarks.labelling_cases import AGREEMENT, Clustered
from validlens import validity as v
from validlens.stats.allocation import allocate, places_in_strata
from validlens.stats.estimate import Design
from validlens.stats.labelled import Labelled
from validlens.stats.sequential import BUDGET, Aim, deviation, plan_looks, sequential_level, top_up
from validlens.stats.table import Table
from validlens.stats.table_statistics import Flags, rate
from validlens.study.rounds.aims import slope_and_distance
from validlens.validity.core.finding import LEVEL
from validlens.validity.shared.against_labels import RIGHT, WRONG

OPEN, SUPPORTS, AGAINST = "inconclusive", "supports", "against"
_AGREEMENT, _GAPS = v.convergent.Agreement(reference="people"), v.consequential.ErrorGaps(reference="people")
BARS = {
    "kappa": _AGREEMENT.expect,
    "sensitivity": _AGREEMENT.sensitivity,
    "precision": _AGREEMENT.precision,
    "rival_gap": v.discriminant.FalseFlagGap(reference="people", column="rival").expect,
    "false_flag_gap": _GAPS.false_flags,
    "miss_gap": _GAPS.misses,
}


@dataclass(frozen=True)
class Question:
    """A statistic and its bar.

    Attributes:
        statistics: Given strata, returns it, and then its readings with the judge's failures at their extremes.
        by: The strata's columns that it tells apart, beside the judge's answer.
        tests: How many findings share the error rate behind "against", and how many that behind "supports".
        leader: In asking which system is lowest, the one for which this comparison counts.
    """

    statistics: object
    bar: vl.Bar
    by: tuple[str, ...] = ()
    tests: tuple[int, int] = (1, 1)
    leader: str | None = None


def finding(name, alone):
    if name in AGREEMENT:

        def readings(strata):
            return [getattr(Flags(strata["judge"], failures=each), name)() for each in (None, RIGHT, WRONG)]

        return Question(readings, BARS[name], tests=(1 if alone else 3, 1))
    by, errors = "rival" if name == "rival_gap" else "group", "miss_rate" if name == "miss_gap" else "false_flag_rate"

    def gaps(strata):
        def side(which, failures):
            return getattr(Flags(strata["judge"], strata[by] == which, failures), errors)()

        return [side(1, one) - side(0, other) for one, other in ((None, None), (WRONG, RIGHT), (RIGHT, WRONG))]

    return Question(gaps, BARS[name], (by,), (1 if by == "rival" else 2, 1))


def comparison(first, second, **fields):
    def difference(strata):
        return [rate(strata["system"] == first) - rate(strata["system"] == second)]

    return Question(difference, vl.AtMost(0), ("system",), **fields)


def questions(asks, strata):
    if not isinstance(asks, vl.Claim):
        return [finding(name, len(asks) == 1) for name in asks]
    if asks.rank:
        names = strata["system"].unique()
        if asks.group:
            return [comparison(asks.group, name, tests=(len(names) - 1, 1)) for name in names if name != asks.group]
        return [comparison(*pair, tests=(len(names) - 1,) * 2, leader=pair[0]) for pair in permutations(names, 2)]
    if asks.rival:
        return [comparison(asks.group, asks.rival)]
    return [Question(lambda _: [rate()], vl.AtMost(asks.limit) if asks.is_low else vl.AtLeast(asks.limit))]


class CountedLabels:
    """The labels so far in each replication, drawn without replacement."""

    def __init__(self, counts, rng, fixed):
        self.strata, self.sizes, self.rng, self.fixed = counts.strata, counts.sizes, rng, fixed
        self.positives, self.n, self.yes = counts.positives, np.zeros_like(self.sizes), np.zeros_like(self.sizes)

    def draw(self, wanted):
        left = self.positives - self.yes
        self.yes = self.yes + self.rng.hypergeometric(left, self.sizes - self.n - left, wanted - self.n)
        self.n = wanted

    def limits(self, question, levels, rows):
        """Return the intervals, by reading, level, end and replication. Strata are pooled as those of items are."""
        keys = self.strata.groupby(["judge", *question.by], dropna=False)
        into, sizes, n = keys.ngroup().to_numpy(), self.sizes[rows], self.n[rows]
        table = Table.from_counts(sizes=sizes, labels=n, positives=self.yes[rows], fixed=self.fixed)
        pooled, member = table.pooled(into), np.eye(into.max() + 1)[into]
        squares = table.variances + (table.rates - pooled.rates[:, into]) ** 2
        heavy = (sizes**2 / np.maximum(n, 1) * squares) @ member * pooled.labels / np.maximum(pooled.sizes, 1) ** 2
        pooled = replace(pooled, variances=np.maximum(pooled.variances, heavy))
        strata = self.strata.groupby(into).first()
        statistics = question.statistics(strata)[: None if strata["judge"].isna().any() else 1]
        return np.array([[pooled.limits(each, level) for level in levels] for each in statistics])


class ClusteredLabels:
    """The same for clustered items, whose intervals need the items themselves."""

    strata = pd.DataFrame({"judge": [0.0, 1.0]})

    def __init__(self, items, rng, _):
        self.items, self.stratum = items, items.judge.astype(np.intp)
        self.sizes = self._total(np.ones_like(items.label))
        self.place = np.array([places_in_strata(row, rng, items.clusters) for row in self.stratum])
        self.n = self.yes = np.zeros_like(self.sizes)

    def _total(self, held):
        return np.stack([(held & (self.stratum == each)).sum(axis=1) for each in (0, 1)], axis=1)

    def draw(self, wanted):
        self.drawn = self.place < np.take_along_axis(wanted, self.stratum, axis=1)
        self.n, self.yes = wanted, self._total(self.drawn & self.items.label)

    def limits(self, question, levels, rows):
        ends = []
        for row in rows:
            weights = (self.sizes[row] / np.maximum(self.n[row], 1))[self.stratum[row]]
            labels = np.where(self.drawn[row], self.items.label[row], np.nan)
            sample = Labelled(self.items.judge[row], labels, Design(clusters=self.items.clusters, weights=weights))
            if question.bar in BARS.values():
                sample = sample.with_both_answers()
            estimate = sample.estimate(question.statistics({"judge": sample.answers})[0])
            ends.append([estimate.interval(level) or (np.nan, np.nan) for level in levels])
        return np.moveaxis(np.array(ends), 0, -1)[None]


def verdicts(labels, question, looks, rows):
    """Return each replication's verdict. As in a finding, every reading of the judge's failures must lead to it."""
    levels = [sequential_level(1 - (1 - LEVEL) / tests, looks) for tests in question.tests]
    ends = labels.limits(question, list(dict.fromkeys(levels)), rows)
    contains, excludes = np.vectorize(question.bar.contains), np.vectorize(question.bar.excludes)
    with np.errstate(invalid="ignore"):
        supports, against = contains(*np.moveaxis(ends[:, -1], 1, 0)), excludes(*np.moveaxis(ends[:, 0], 1, 0))
    return np.where(supports.all(axis=0), SUPPORTS, np.where(against.all(axis=0), AGAINST, OPEN))


def leaders(labels):
    table = Table.from_counts(sizes=labels.sizes, labels=labels.n, positives=labels.yes)
    names = labels.strata["system"].unique()
    return np.array(names)[np.argmin([table.value(rate(labels.strata["system"] == name)) for name in names], axis=0)]


def aim(labels, question, still_open):
    ends = [end for end in (question.bar.low, question.bar.high) if end is not None]
    slope, distance = slope_and_distance(
        labels.sizes, labels.n, labels.yes, question.statistics(labels.strata)[0], ends
    )
    return Aim(slope * deviation(labels.n, labels.yes, labels.yes) * still_open[:, None], distance)


def simulate(case, populations, rng, *, once=None, proportional=False):
    """Return each replication's outcome and number of labels: in rounds, or with one look at `once` labels."""
    labels = (ClusteredLabels if isinstance(populations, Clustered) else CountedLabels)(populations, rng, case.fixed)
    asked, count = questions(case.asks, labels.strata), len(labels.sizes)
    sizes = (once,) if once else plan_looks(min(BUDGET, labels.sizes[0].sum()))
    found, outcome, aims = np.full((len(asked), count), OPEN), np.full(count, OPEN), []
    ranking, asks_which = getattr(case.asks, "rank", None), asked[0].leader is not None
    for size in sizes:
        going = outcome == OPEN
        wanted = (
            allocate(labels.sizes, labels.sizes, size) if proportional else top_up(labels.sizes, labels.n, aims, size)
        )
        labels.draw(np.where(going[:, None], wanted, labels.n))
        if ranking:  # One claim, whose comparisons must all hold at one look.
            leader = leaders(labels)
            found[:] = [np.where(leader == (question.leader or leader), OPEN, SUPPORTS) for question in asked]
        for question, row in zip(asked, found, strict=True):
            if len(rows := np.flatnonzero(going & (row == OPEN))):
                row[rows] = verdicts(labels, question, () if once else (sizes,), rows)
        now = np.where(
            (found == AGAINST).any(axis=0), AGAINST, np.where((found == SUPPORTS).all(axis=0), SUPPORTS, OPEN)
        )
        if asks_which:
            truth = populations.items(0).groupby("system")["label"].mean().idxmin()
            now = np.where((now == SUPPORTS) & (leader != truth), AGAINST, now)
        outcome = np.where(going, now, outcome)
        aimed = (found == OPEN) | bool(ranking and not asks_which)
        aims = [aim(labels, *each) for each in zip(asked, aimed, strict=True)]
    return outcome, labels.n.sum(axis=1)
