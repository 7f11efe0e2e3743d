"""How often a statistic that lies exactly on its bar is said to clear it. The target is at most 6.5%.

    python -m benchmarks.false_support [--replications 1000] [--only alpha] [--seed 0]

These are the statistics that do not rest on a labelled sample. Each world's true value is the statistic on 500,000
items. Support is a 90% interval wholly on the good side of it. In the clustered designs,
a cluster's items share 30% of the variance of every trait and of every error.
"""

import argparse

import numpy as np
from scipy.special import ndtr, ndtri

from validlens import stats
from validlens.stats.calibration import calibration_error
from validlens.stats.ghost import ghost_chance
from validlens.stats.ranks import spearman_lead

DESIGNS = {"40 items": (40, 1), "120 items": (120, 1), "15 clusters of 10": (15, 10), "40 clusters of 5": (40, 5)}
TARGET, SHARED = 0.065, 0.3


class Sample:
    def __init__(self, rng, clusters, size):
        self.rng, self.clusters, self.size, self.n = rng, clusters, size, clusters * size
        codes = np.arange(self.n) // size if size > 1 else None
        self.design = stats.Design(clusters=codes, seed=int(rng.integers(2**31)))

    def normal(self):
        shared = self.rng.normal(size=self.clusters).repeat(self.size)
        return SHARED**0.5 * shared + (1 - SHARED) ** 0.5 * self.rng.normal(size=self.n)

    def event(self, chance):
        return self.normal() < ndtri(chance)

    def views(self, count, reliability):
        """Return several measurements of one trait, a row each."""
        trait = self.normal()
        return np.array([reliability**0.5 * trait + (1 - reliability) ** 0.5 * self.normal() for _ in range(count)])

    def alpha(self, ratings, level):
        units = np.tile(np.arange(self.n), len(ratings))
        return stats.krippendorff_alpha(units, ratings.ravel(), self.design, level=level)

    @property
    def half(self):
        return np.arange(self.n) % 2 == 0


def graded(values):
    return np.digitize(values, [-1, -0.3, 0.4, 1.2])


def slips(s, options, chance):
    """Return answers, and the same with some drawn afresh."""
    first, other = (np.floor(ndtr(s.normal()) * options) for _ in range(2))
    return np.array([first, np.where(s.event(chance), other, first)])


def icc(s):
    ratings = s.views(3, 0.6)
    return stats.icc(np.tile(np.arange(s.n), 3), np.arange(3).repeat(s.n), ratings.ravel(), s.design)


def calibration(s):
    stated = ndtr(s.normal()) * 0.9
    return calibration_error(stated, s.normal() < ndtri(stated + 0.1), s.design)


def ghosts(s):
    answers = s.views(4, 0.7) > 0.8
    judge, yes = answers[0] ^ s.event(0.07), answers[1:].sum(axis=0)
    ours, theirs = ghost_chance(np.column_stack([3 - yes, yes]), judge.astype(int), 2)
    return stats.mean(ours - theirs, s.design, bounds=(-1, 1))


def answer_key(s):
    right = s.views(3, 0.5) < ndtri(0.8)
    return stats.proportion(right.ravel(), stats.Design(clusters=np.tile(np.arange(s.n) // s.size, 3)))


def lead(s):
    ours, same, other = s.views(3, 0.5)
    return spearman_lead(ours, same, other, s.design)


def gain(s):
    outcome, baseline = s.views(2, 0.4)
    return stats.heldout_gain(outcome, s.normal(), baseline[:, None], s.design)


def delta(s):
    one, other = s.views(2, 0.5)
    return stats.cliffs_delta(one, other > 0.5, s.design)


ABOVE, BELOW = 1, -1
WORLDS = {
    "Raters' alpha, yes or no": (ABOVE, lambda s: s.alpha(s.views(3, 0.83) > 0.8, "nominal")),
    "Raters' alpha, five grades": (ABOVE, lambda s: s.alpha(graded(s.views(2, 0.67)), "ordinal")),
    "Raters' alpha, numbers": (ABOVE, lambda s: s.alpha(s.views(2, 0.6), "interval")),
    "Raters' ICC": (ABOVE, icc),
    "Alpha of repeats or trials, yes or no": (ABOVE, lambda s: s.alpha(s.views(2, 0.95) > 0.8, "nominal")),
    "Alpha of repeats or trials, three options": (ABOVE, lambda s: s.alpha(slips(s, 3, 0.2), "nominal")),
    "Alpha of repeats or trials, five grades": (ABOVE, lambda s: s.alpha(slips(s, 5, 0.2), "ordinal")),
    "Probes' recall": (ABOVE, lambda s: stats.proportion(s.event(0.6), s.design)),
    "Near misses": (BELOW, lambda s: stats.proportion(s.event(0.2), s.design)),
    "Controls": (BELOW, lambda s: stats.proportion(s.event(0.05), s.design)),
    "Completeness": (BELOW, lambda s: stats.proportion(s.event(0.02), s.design)),
    "Answer key": (ABOVE, answer_key),
    "Pearson": (ABOVE, lambda s: stats.pearson(*s.views(2, 0.5), s.design)),
    "Spearman": (ABOVE, lambda s: stats.spearman(*s.views(2, 0.5), s.design)),
    "Kendall": (ABOVE, lambda s: stats.kendall_tau(*graded(s.views(2, 0.65)), s.design)),
    "Cliff's delta": (ABOVE, delta),
    "Cramér's V": (ABOVE, lambda s: stats.cramers_v(*slips(s, 3, 0.5), s.design)),
    "Multitrait lead": (ABOVE, lead),
    "Held-out gain": (ABOVE, gain),
    "Known groups, yes or no": (ABOVE, lambda s: stats.difference(s.event(0.2 + 0.1 * s.half), s.half, s.design)),
    "Known groups, skewed numbers": (ABOVE, lambda s: stats.difference(np.exp(s.normal() / 2), s.half, s.design)),
    "Known groups, ratio": (ABOVE, lambda s: stats.ratio_of_means(np.exp(s.normal() / 2), s.half, s.design)),
    "Matched pairs": (ABOVE, lambda s: stats.paired_difference(*(s.views(2, 0.6) > [[0.5], [0.85]]), s.design)),
    "Calibration": (BELOW, calibration),
    "Ghost excess": (BELOW, ghosts),
}


def false_support(rng, side, world, truth, design, replications):
    intervals = (world(Sample(rng, *design)).interval(0.9) for _ in range(replications))
    return sum(bool(each) and (each[0] >= truth if side == ABOVE else each[1] <= truth) for each in intervals)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replications", type=int, default=1000)
    parser.add_argument("--only", default="", help="Runs the statistics whose names hold any of these, joined by |.")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(f"| Statistic | Bar | {' | '.join(DESIGNS)} |\n|---|---|{'---|' * len(DESIGNS)}")
    for place, (name, (side, world)) in enumerate(WORLDS.items()):
        if any(part in name.lower() for part in options.only.lower().split("|")):
            rng, count = np.random.default_rng([options.seed, place]), options.replications
            truth = world(Sample(rng, 500_000, 1)).value
            rates = [false_support(rng, side, world, truth, design, count) / count for design in DESIGNS.values()]
            cells = [f"**{100 * rate:.1f}**" if rate > TARGET else f"{100 * rate:.1f}" for rate in rates]
            print(f"| {name} | {truth:z.2f} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
