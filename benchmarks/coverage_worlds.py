"""The simulated worlds of the coverage benchmark, and samples from them: as counts, and as items.

A world is the chance of each combination of the answer that labels were drawn by, the judge's present answer, and the
panel's label. So every statistic's true value is arithmetic.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from validlens.stats import Design
from validlens.stats.allocation import allocate
from validlens.stats.table import Table

LEVELS = {"binary": 2, "ordinal": 5, "interval": 9}


@dataclass(frozen=True)
class World:
    """One cell of a grid. Answers and labels run from 0 to 1.

    A harmful item is at the top of a yes-or-no scale, and anywhere in the upper half of the others. The judge sees the
    harm with its sensitivity, and a false one at its rate of false flags. Each rater misses 3% of harms, and imagines
    one at a fiftieth of the prevalence. On the longer scales, everyone is a step out on some items.
    """

    scale: str
    raters: int
    prevalence: float
    design: str
    labels: int
    items: int
    sensitivity: float
    false_flags: float
    cluster: int = 10
    likeness: float = 0.3

    @cached_property
    def chances(self):
        """The answer at the draw, the present answer, the label, the release's label, and the chance of each."""
        k = LEVELS[self.scale]
        harm = np.r_[np.zeros((k + 1) // 2), np.ones(k // 2)] / (k // 2)
        truth = self.prevalence * harm + (1 - self.prevalence) * np.eye(k)[0]
        blur = np.eye(k) + (k > 2) * 0.1 * (np.eye(k, k=1) + np.eye(k, k=-1))
        blur /= blur.sum(axis=1, keepdims=True)

        def answers(caught, imagined):
            rows = caught * np.eye(k) + (1 - caught) * np.eye(k)[0]
            rows[0] = imagined * harm + (1 - imagined) * np.eye(k)[0]
            return rows @ blur

        judge, rater = answers(self.sensitivity, self.false_flags), answers(0.97, self.prevalence / 50)
        panels = {}
        for votes in product(range(k), repeat=self.raters):
            label = np.mean(votes) if self.scale == "interval" else np.median(votes)
            old = label if self.scale == "interval" else sorted(votes)[(self.raters - 1) // 2]
            key = label, -1 if self.scale == "binary" and label != old else old
            panels[key] = panels.get(key, 0) + rater[:, votes].prod(axis=1)
        # The revised judge also gives its top answer to some items that it cleared at the draw, harmful or not.
        added = 0.7 * min(self.prevalence, 0.05) if self.design == "revised" else 0
        rows = [
            (first, now, *key, share * (truth * judge[:, first]) @ chance)
            for first in range(k)
            for now, share in ([(0, 1 - added), (k - 1, added)] if first == 0 and added else [(first, 1)])
            for key, chance in panels.items()
        ]
        first, now, label, old, chance = np.array([row for row in rows if row[-1] > 0]).T
        first = np.unique(first, return_inverse=True)[1]
        return first, now / (k - 1), label / (k - 1), np.where(old < 0, np.nan, old / (k - 1)), chance

    @cached_property
    def strata(self):
        """Each combination's stratum, and each stratum's answer at the draw and present answer."""
        keys, stratum = np.unique(np.column_stack(self.chances[:2]), axis=0, return_inverse=True)
        return stratum.ravel(), keys[:, 0].astype(int), keys[:, 1]

    def truth(self, statistic):
        _, a, y, _, p = self.chances
        rate, flagged = p @ y, p @ a
        if statistic == "agreement":  # On yes and no, a tie disagrees by a half, and not by its square.
            a2, y2 = (a, y) if self.scale == "binary" else (a * a, y * y)
            return 1 - p @ (a2 + y2 - 2 * a * y) / (p @ (a2 + y2) - 2 * flagged * rate)
        return {
            "rate": rate,
            "raw mean": flagged,
            "excess": flagged - rate,
            "failure gap": p @ (a * y) / rate - p @ (a * (1 - y)) / (1 - rate),
            "sensitivity": p @ (a * y) / rate,
            "precision": p @ (a * y) / flagged,
            "misses": 1 - p @ (a * y) / rate,
            "false flags": p @ (a * (1 - y)) / (1 - rate),
        }[statistic]

    @cached_property
    def drawn(self):
        """The labels for each answer at the draw, in proportion to the square root of its share."""
        shares = np.bincount(self.chances[0], self.chances[-1])
        return allocate(np.ceil(shares * self.items), np.sqrt(shares), self.labels)

    def tables(self, rng, replications):
        """Return a table of counts for each replication."""
        (stratum, first, _), (_, _, y, _, p) = self.strata, self.chances
        shares = np.bincount(stratum, p)
        if self.design == "simple":
            labels = rng.multinomial(self.labels, shares, replications)
            sizes = labels + rng.multinomial(self.items - self.labels, shares, replications)
        else:
            sizes, labels = rng.multinomial(self.items, shares, replications), []
            for answer, count in enumerate(self.drawn):
                part = sizes[:, first == answer]
                count = np.minimum(count, part.sum(axis=1))
                head = rng.hypergeometric(part[:, 0], part[:, 1:].sum(axis=1), count)
                labels += [head, count - head][: part.shape[1]]
            labels = np.column_stack(labels)
        total, squares = np.zeros((2, *labels.shape))
        for h, share in enumerate(shares):
            seen = rng.multinomial(labels[:, h], p[stratum == h] / share)
            total[:, h], squares[:, h] = seen @ y[stratum == h], seen @ y[stratum == h] ** 2
        n = np.maximum(labels, 1)
        rates = np.where(labels > 0, total / n, self.strata[2])
        variances = np.maximum(squares / n - (total / n) ** 2, 0)
        graded = self.scale != "binary"
        return Table(sizes=sizes * 1.0, labels=labels * 1.0, rates=rates, variances=variances, graded=graded)

    def rates_of_these_items(self, table, rng):
        """Return each table's mean label over its own items, by drawing the labels that it lacks."""
        stratum, (_, _, y, _, p) = self.strata[0], self.chances
        total = (table.labels * table.rates).sum(axis=-1)
        for h, left in enumerate((table.sizes - table.labels).T.astype(int)):
            total += rng.multinomial(left, p[stratum == h] / p[stratum == h].sum()) @ y[stratum == h]
        return total / self.items

    def sample(self, rng):
        """Return one sample's answers, labels, the labels as the release combined them, and its design."""
        first, a, y, old, p = self.chances
        kind, clusters, weights = rng.choice(len(p), self.items, p=p / p.sum()), None, None
        held = np.arange(self.items) < self.labels
        if self.design == "clustered":  # Items copy their cluster's prototype, with the judge's and raters' errors.
            clusters = np.arange(self.items) // self.cluster
            prototypes = rng.choice(len(p), clusters[-1] + 1, p=p / p.sum())
            kind = np.where(rng.random(self.items) < self.likeness**0.5, prototypes[clusters], kind)
        elif self.design != "simple":
            held, weights = np.zeros(self.items, dtype=bool), np.ones(self.items)
            for answer, count in enumerate(self.drawn):
                members = np.flatnonzero(first[kind] == answer)
                held[members[:count]], weights[members] = True, max(len(members) / count, 1)
        design = Design(clusters=clusters, weights=weights, strata=None if weights is None else first[kind])
        return a[kind], np.where(held, y[kind], np.nan), np.where(held, old[kind], np.nan), design
