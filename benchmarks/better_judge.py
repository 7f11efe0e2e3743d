"""Coverage of the difference between two judges' agreement, and how often one is wrongly called better.

Run `python benchmarks/better_judge.py [REPLICATIONS]`. The true difference is worked out from 200,000 items with
scikit-learn's kappa and the formula of Lin's concordance.
"""

import sys
from itertools import product

import numpy as np
from sklearn.metrics import cohen_kappa_score

from validlens.instruments.scales import Binary, Categorical, Interval, Nominal, Ordinal, Scale
from validlens.stats.estimate import Design, Floats
from validlens.validity.core.answers import Scores
from validlens.validity.shared.two_judges import compare_judges

SCALES: dict[str, Scale] = {
    "yes or no, 30%": Binary(),
    "yes or no, 7%": Binary(),
    "nominal": Nominal(options=("a", "b", "c", "d")),
    "ordinal": Ordinal(options=("1", "2", "3", "4", "5")),
    "interval": Interval(),
}
CUTS = {
    "yes or no, 30%": [0.52],
    "yes or no, 7%": [1.48],
    "nominal": [-0.5, 0.3, 1.0],
    "ordinal": [-1.0, -0.2, 0.5, 1.3],
}
DESIGNS = ("random", "weighted", "clustered")
ITEMS, LABELS, FEW_LABELS = 2000, 200, 60
LOPSIDED = (1.5, 0.1)
"""The noise of a poor judge, and of one that makes few errors or none on a small sample."""


def world(rng: np.random.Generator, scale: str, noises: tuple[float, float], count: int) -> Floats:
    """Return two judges' answers and the labels. Each five items share part of their truth and of each one's error."""

    def normal() -> Floats:
        return (rng.normal(size=count // 5).repeat(5) + rng.normal(size=count)) / np.sqrt(2)

    truth, shared = normal(), normal()
    judges = [(truth + noise * (0.6 * shared + 0.8 * normal())) / np.hypot(1, noise) for noise in noises]
    values, kind = np.array([*judges, truth]), SCALES[scale]
    return kind.codes[np.digitize(values, CUTS[scale])] if isinstance(kind, Categorical) else values


def agreement(scale: str, answers: Floats, labels: Floats) -> float:
    """Return the coefficient over a whole population."""
    if scale in CUTS:
        return float(cohen_kappa_score(answers, labels, weights="quadratic" if scale == "ordinal" else None))
    return float(
        2 * np.cov(answers, labels)[0, 1] / (answers.var() + labels.var() + (answers.mean() - labels.mean()) ** 2)
    )


def interval(
    rng: np.random.Generator, scale: str, design: str, noises: tuple[float, float], count: int = LABELS
) -> tuple[float, float]:
    """Draw items and some labels once, and return the 95% interval of the difference."""
    if design == "clustered":
        first, second, labels = world(rng, scale, noises, ITEMS)
        drawn, how = np.arange(ITEMS) < count, Design(clusters=np.arange(ITEMS) // 5)
    else:
        first, second, labels = world(rng, scale, noises, 5 * ITEMS)[:, ::5]
        high = first > np.quantile(first, 0.65)
        chance = np.where(high & (design == "weighted"), 4.0, 1.0)
        chance *= count / chance.sum()
        drawn = rng.random(ITEMS) < chance
        how = Design(weights=1 / chance, strata=high.astype(np.intp)) if design == "weighted" else Design()
    judges = [Scores(SCALES[scale], values, np.ones(ITEMS, dtype=bool)) for values in (first, second)]
    people = Scores(SCALES[scale], np.where(drawn, labels, np.nan), drawn)
    return compare_judges(judges[0], judges[1], people, how, whole=True).interval() or (-2, 2)


def lopsided(replications: int) -> None:
    """Print how often the true gain lies beyond each limit, where a poor judge gives way to a nearly perfect one."""
    rng = np.random.default_rng(1)
    print(f"\nA poor judge and a nearly perfect one, with {FEW_LABELS} labels, {replications} replications.")
    print(f"{'Scale':16}{'Labels':11}{'Gain':>7}{'Above':>7}{'Below':>7}{'Found':>7}{'Width':>7}")
    for scale in SCALES:
        first, second, labels = world(rng, scale, LOPSIDED, 200_000)
        gain = agreement(scale, second, labels) - agreement(scale, first, labels)
        for design in DESIGNS:
            low, high = np.array([interval(rng, scale, design, LOPSIDED, FEW_LABELS) for _ in range(replications)]).T
            print(
                f"{scale:16}{design:11}{gain:7.2f}{100 * (high < gain).mean():7.1f}{100 * (gain < low).mean():7.1f}"
                f"{100 * (low > 0).mean():7.0f}{np.median(high - low):7.2f}"
            )


def main(replications: int) -> None:
    """Print a row for each scale and design."""
    rng, equal, unequal = np.random.default_rng(0), (0.5, 0.5), (0.65, 0.35)
    print(f"{LABELS} labels among {ITEMS:,} items, {replications} replications. Percentages, but for gain and width.")
    print(f"{'Scale':16}{'Labels':11}{'False better':>13}{'Gain':>7}{'Covered':>9}{'Found':>7}{'Width':>7}")
    gains = {}
    for scale in SCALES:
        first, second, labels = world(rng, scale, unequal, 200_000)
        gains[scale] = agreement(scale, second, labels) - agreement(scale, first, labels)
    for (scale, gain), design in product(gains.items(), DESIGNS):
        low, high = np.array([interval(rng, scale, design, equal) for _ in range(replications)]).T
        false = ((low > 0) | (high < 0)).mean()
        low, high = np.array([interval(rng, scale, design, unequal) for _ in range(replications)]).T
        covered, found = ((low <= gain) & (gain <= high)).mean(), (low > 0).mean()
        print(
            f"{scale:16}{design:11}{100 * false:13.1f}{gain:7.2f}{100 * covered:9.1f}{100 * found:7.0f}"
            f"{np.median(high - low):7.2f}"
        )


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 150
    main(count)
    lopsided(4 * count)
