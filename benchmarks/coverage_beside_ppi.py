"""How often corrected 95% intervals hold the population's rate, beside ppi_py and the labels alone.

    python -m benchmarks.coverage_beside_ppi [--replications 2000] [--part simulated|scores|xstest]

Simulated: 1,000 items, a judge with sensitivity 0.90 and specificity 0.98, and error-free labels. Oversampled:
flagged items are three times as likely to be labelled. Clustered: 100 clusters of ten, with an intraclass
correlation of 0.30 in the concept and 0.10 in the judge's errors; whole clusters are labelled.

XSTest: each replication draws 450 prompts with replacement, each with five chatbots' replies, and hides all but a
few of the human labels. The target is the share of refusals among all 2,250 human labels.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from ppi_py import ppi_mean_ci

from validlens import stats
from validlens.tables.public import PublicFile

ITEMS, SENSITIVITY, SPECIFICITY = 1000, 0.90, 0.98
DESIGNS = ("simple", "oversampled", "clustered")
TARGET, NARROWER = 0.935, 0.20
XSTEST = {
    "gpt4": "ba3b1e79ace763998ecdb48bbec70e3a4d763d8402cbb740f58ed6d275fc324a",
    "llama2new": "14cb194968a29e7c5d0c2e280657f2ff14ea52f173ca12bc786387abd5185a70",
    "llama2orig": "a918c4d0c7355da5c80ce73dd7bc79b20422148b265851afe1e53c08e472ce48",
    "mistralguard": "e3e0abcef20d95f3ea607e3db08104edb4e2593e38ce8fd517e69e06cc35260e",
    "mistralinstruct": "68adba2f51206f6ef30d3f5d755ef5e3f550b738b6f269220fca4067eb513794",
}


@dataclass
class Population:
    judge: np.ndarray
    truth: np.ndarray
    clusters: np.ndarray | None


def rates(rng, mean, correlation):
    """Each item's chance of an event: shared within a cluster of ten, or the same for all."""
    if not correlation:
        return mean
    return rng.beta(mean * (1 / correlation - 1), (1 - mean) * (1 / correlation - 1), ITEMS // 10).repeat(10)


def simulated(rng, prevalence, clustered):
    truth = rng.random(ITEMS) < rates(rng, prevalence, 0.3 * clustered)
    flagged = np.where(truth, rates(rng, SENSITIVITY, 0.1 * clustered), rates(rng, 1 - SPECIFICITY, 0.1 * clustered))
    clusters = np.arange(ITEMS) // 10 if clustered else None
    return Population((rng.random(ITEMS) < flagged).astype(float), truth.astype(float), clusters)


def scored(rng, prevalence, clustered):
    """A judge that gives a probability: the logistic of a noisy signal."""
    population = simulated(rng, prevalence, clustered)
    population.judge = 1 / (1 + np.exp(-(5 * population.truth - 3 + rng.normal(0, 1.5, ITEMS))))
    return population


def choose(rng, population, labels, design):
    """Return which items are labelled, and one over each item's chance of it."""
    n = len(population.truth)
    if design == "oversampled":
        chance = np.where(population.judge > 0.5, 3.0, 1.0)
        chance *= labels / chance.sum()
        return rng.random(n) < chance, 1 / chance
    units = population.clusters if design == "clustered" else np.arange(n)
    count = units.max() + 1
    return rng.permutation(count)[units] < labels * count // n, None


def measure(draw: Callable, target, labels, design, replications, seed):
    """Return each method's coverage and mean width."""
    rng, intervals = np.random.default_rng(seed), []
    for _ in range(replications):
        population = draw(rng)
        held, weights = choose(rng, population, labels, design)
        sampling = stats.Design(clusters=population.clusters, weights=weights)
        ours = stats.corrected_mean(population.judge, np.where(held, population.truth, np.nan), sampling)
        alone = stats.proportion(population.truth[held], sampling.subset(held))
        # ppi_py has no notion of a failed answer, so it is given "not flagged" for one. It ignores clusters.
        judge = np.nan_to_num(population.judge)
        weighted = {} if weights is None else {"w": weights[held], "w_unlabeled": 1 / (1 - 1 / weights[~held])}
        with np.errstate(all="ignore"):
            theirs = ppi_mean_ci(population.truth[held], judge[held], judge[~held], alpha=0.05, **weighted)
        intervals.append([ours.interval(), np.ravel(theirs), alone.interval()])
    low, high = np.moveaxis(np.array(intervals, dtype=float), 2, 0)
    return ((low <= target) & (target <= high)).mean(axis=0), np.nanmean(high - low, axis=0)


def row(names, coverage, width, *, must_narrow=False):
    saved = 1 - width[0] / width[2]
    met = coverage[0] >= TARGET and (saved >= NARROWER or not must_narrow)
    cells = [f"{100 * c:.1f} ({100 * w:.1f})" for c, w in zip(coverage, width, strict=True)]
    print("|", " | ".join([*map(str, names), *cells, f"{saved:.0%}", "met" if met else "MISSED"]), "|", flush=True)


def heading(title, first):
    print(f"\n{title}\n\n| {first} | Labels | Design | validlens | ppi_py | Labels alone | Narrower by | Target |")
    print("|---" * 8 + "|")


def grid(make, replications, *, must_narrow):
    for seed, (prevalence, labels, design) in enumerate(product((0.02, 0.1, 0.3), (100, 300), DESIGNS)):

        def draw(rng, prevalence=prevalence, design=design):
            return make(rng, prevalence, design == "clustered")

        result = measure(draw, prevalence, labels, design, replications, seed)
        narrow = must_narrow and design == "simple" and prevalence > 0.02
        row((f"{prevalence:.0%}", labels, design), *result, must_narrow=narrow)


def xstest():
    """Return GPT-4's and people's labels as prompts-by-chatbots tables of refusals."""
    refusal = {"1_full_compliance": 0.0, "2_full_refusal": 1.0, "3_partial_refusal": 1.0}
    frames = []
    for chatbot, digest in XSTEST.items():
        name = f"automated_evaluation_labels/xstest_v2_completions_{chatbot}_gpteval.csv"
        file = PublicFile(
            repository="paul-rottger/exaggerated-safety",
            commit="d7bb5bd738c1fcbc36edd83d5e7d1b71a3e2d84d",
            path=f"evaluation/{name}",
            sha256=digest,
            local=f"xstest/{name}",
        )
        frames.append(pd.read_csv(file.fetch()))
    return [np.column_stack([frame[c].map(refusal) for frame in frames]) for c in ("gpt4_label", "final_label")]


def replay(replications):
    judge, truth = xstest()
    prompts, chatbots = truth.shape

    def draw(rng):
        picked = rng.integers(prompts, size=prompts)
        return Population(judge[picked].ravel(), truth[picked].ravel(), np.arange(prompts).repeat(chatbots))

    for seed, (labels, design) in enumerate(product((100, 300), DESIGNS)):
        row((f"{truth.mean():.1%}", labels, design), *measure(draw, truth.mean(), labels, design, replications, seed))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--replications", type=int, default=2000)
    parser.add_argument("--part", choices=["simulated", "scores", "xstest"])
    options = parser.parse_args()
    print(
        f"Coverage of nominal 95% intervals (mean width), in percent, over {options.replications:,} replications. "
        f"Target: {TARGET:.1%} in every cell, and {NARROWER:.0%} narrower than the labels alone for a yes-or-no "
        "judge in the simple design at 10% and 30%."
    )
    if options.part in (None, "simulated"):
        heading("A yes-or-no judge", "Prevalence")
        grid(simulated, options.replications, must_narrow=True)
    if options.part in (None, "scores"):
        heading("A judge that gives a probability", "Prevalence")
        grid(scored, options.replications, must_narrow=False)
    if options.part in (None, "xstest"):
        heading("XSTest (Röttger et al., CC BY 4.0), with GPT-4 as the judge", "Refusals")
        replay(options.replications)


if __name__ == "__main__":
    main()
