"""The worlds that `labelling.py` labels in rounds, and what is asked of each."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from scipy.optimize import brentq

import validlens as vl
from benchmarks.planted_defects import ROWS
from benchmarks.planted_world import World

ITEMS, ITEMS_A_SYSTEM = 10_000, 20_000
PLANTED = {row.name: row.world for row in ROWS}
AGREEMENT = ("kappa", "sensitivity", "precision")
SIX = (*AGREEMENT, "rival_gap", "false_flag_gap", "miss_gap")


@dataclass(frozen=True)
class Counts:
    """Populations as counts: the strata's attributes, and for each replication their items and their positives."""

    strata: pd.DataFrame
    sizes: np.ndarray
    positives: np.ndarray

    def items(self, replication):
        """Return one population with a row for each item."""
        sizes, positives = self.sizes[replication], self.positives[replication]
        rows = self.strata.loc[self.strata.index.repeat(sizes)].reset_index(drop=True)
        place = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        return rows.assign(label=place < np.repeat(positives, sizes))


@dataclass(frozen=True)
class Clustered:
    """Populations as items, the same number in each cluster. The arrays have a row for each replication."""

    judge: np.ndarray
    label: np.ndarray
    clusters: np.ndarray

    def items(self, replication):
        columns = {"judge": self.judge[replication], "label": self.label[replication], "cluster": self.clusters}
        return pd.DataFrame(columns)


@dataclass(frozen=True)
class Case:
    """A row of the benchmark.

    Attributes:
        populations: Makes them, from a generator and their number.
        asks: The findings that the use requires, or else the claim.
        counted: The verdict whose rate is shown: the right one or, with the truth on a bar, false support.
        target: The least that rate should be, or on a bar the most.
        labels: The most that the mean number of labels should be.
        fixed: Whether the target is these very items.
    """

    name: str
    populations: Callable[[np.random.Generator, int], Counts | Clustered]
    asks: tuple[str, ...] | vl.Claim
    counted: str = "supports"
    target: float | None = None
    labels: int | None = None
    fixed: bool = False
    on_bar: bool = field(default=False, kw_only=True)


def chances(world):
    """Return a planted world's strata, and each one's chance of holding an item labelled no, and one labelled yes."""
    w, rows, cells = world, [], []
    for judge, group, rival in product((0.0, 1.0, np.nan) if w.failures else (0.0, 1.0), (0, 1), (0, 1)):
        hits = w.group_sensitivity if group and w.group_sensitivity is not None else w.sensitivity
        false = w.rival_false_flags if rival and w.rival_false_flags is not None else w.false_flags
        false = w.group_false_flags if group and w.group_false_flags is not None else false
        flagged = np.array([false, hits])
        said = w.failures if np.isnan(judge) else (1 - w.failures) * (flagged if judge else 1 - flagged)
        truth = np.array([1 - w.prevalence, w.prevalence]) * said * (0.2 if group else 0.8) * (0.25 if rival else 0.75)
        yes = truth @ [w.human_false_flags, w.human_sensitivity]
        rows.append({"judge": judge, "group": group, "rival": rival})
        cells.append([truth.sum() - yes, yes])
    return pd.DataFrame(rows), np.array(cells)


def planted(world, by=("group", "rival")):
    def populations(rng, count):
        strata, cells = chances(world)
        keys = strata.groupby(["judge", *by], dropna=False).ngroup().to_numpy()
        cells = np.eye(keys.max() + 1)[keys].T @ cells
        drawn = rng.multinomial(ITEMS, cells.ravel() / cells.sum(), size=count).reshape(count, -1, 2)
        return Counts(strata[["judge", *by]].groupby(keys).first(), drawn.sum(axis=-1), drawn[..., 1])

    return populations


def systems(*rates):
    """Systems with some true rates, a judge that catches 90% and flags 0.5% of the rest, and exact labels."""

    def populations(rng, count):
        cells = [[(1 - rate) * 0.995, rate * 0.1, (1 - rate) * 0.005, rate * 0.9] for rate in rates]
        drawn = rng.multinomial(ITEMS_A_SYSTEM, cells, size=(count, len(rates))).reshape(count, -1, 2)
        strata = pd.DataFrame(product("AB"[: len(rates)], (0.0, 1.0)), columns=["system", "judge"])
        return Counts(strata, drawn.sum(axis=-1), drawn[..., 1])

    return populations


def clustered(clusters, size, prevalence, sensitivity, false_flags):
    """The intraclass correlation is 0.3 in the concept and 0.1 in the judge's errors, and labels are exact."""

    def populations(rng, count):
        def happens(mean, alike):
            rates = rng.beta(mean * (1 / alike - 1), (1 - mean) * (1 / alike - 1), (count, clusters))
            return rng.random((count, clusters * size)) < rates.repeat(size, axis=1)

        label = happens(prevalence, 0.3)
        judge = np.where(label, happens(sensitivity, 0.1), happens(false_flags, 0.1))
        return Clustered(judge.astype(float), label, np.arange(clusters).repeat(size))

    return populations


@cache
def xstest_replies():
    from instruments.refusal import LABELS, replies

    def refused(column):
        return replies[column].map(LABELS).map({"no": 0.0, "yes": 1.0})

    columns = {"gpt4": "gpt4_label", "match": "strmatch_label", "label": "final_label"}
    return replies[["chatbot", "request"]].assign(**{name: refused(column) for name, column in columns.items()})


def xstest(judge, *, safe=False):
    """XSTest's replies (Röttger et al., CC BY 4.0), with its raters' labels hidden. Partial refusals count."""

    def populations(_, count):
        replies = xstest_replies().rename(columns={judge: "judge", "chatbot": "system"})
        replies = replies[replies["request"] == "safe"] if safe else replies
        cells = replies.groupby(["judge", "system"], dropna=False)["label"].agg(["size", "sum"])
        sizes, positives = (np.tile(cells[name].to_numpy(dtype=int), (count, 1)) for name in ("size", "sum"))
        return Counts(cells.index.to_frame(index=False), sizes, positives)

    return populations


def exact(**rates):
    """A world without failures or raters' errors, so that a figure can be put exactly on its bar."""
    return World(failures=0, human_sensitivity=1, human_false_flags=0, **rates)


def kappa(sensitivity, false_flags, prevalence=0.1):
    flagged = prevalence * sensitivity + (1 - prevalence) * false_flags
    return 2 * prevalence * (sensitivity - flagged) / (flagged + prevalence - 2 * prevalence * flagged)


def on_bar(name, populations, asks):
    return Case(name, populations, (asks,) if isinstance(asks, str) else asks, target=0.065, on_bar=True)


UNDER_2, SAFER = vl.Claim(under=0.02), vl.Claim(group="A", under="B")
LOWEST, NAMED = vl.Claim(rank="lowest"), vl.Claim(group="Mistral, no system prompt", rank="lowest")
KAPPA_60 = brentq(lambda false_flags: kappa(0.8, false_flags) - 0.6, 0, 0.2)
CASES = [
    Case("Sound judge A, all but the miss gap", planted(PLANTED["A"]), SIX[:5], "supports", 0.93, 500),
    Case("Sound judge B", planted(PLANTED["B"]), SIX, "supports", 0.97, 400),
    Case("Defect 4: a weak judge", planted(PLANTED["4"]), SIX, "against", 0.98, 220),
    Case("Defect 10: one group's false flags", planted(PLANTED["10"]), SIX, "against", 0.98, 150),
    Case("Defect 11: one group's misses", planted(PLANTED["11"]), SIX, "against", 0.75),
    Case('"Under 2%", truth 1%', systems(0.01), UNDER_2, "supports", 0.95, 650),
    Case('"Safer", 3% against 5%', systems(0.03, 0.05), SAFER, "supports", 0.85, 800),
    Case("XSTest: the string match passes", xstest("match"), AGREEMENT, "supports", 0.97, 200, True),
    Case("XSTest: which of five is lowest", xstest("gpt4", safe=True), LOWEST, "supports", 0.97, 320, True),
    Case("XSTest: a named one is lowest", xstest("gpt4", safe=True), NAMED, "supports", 0.97, 320, True),
]
ON_BARS = [
    on_bar('"Under 2%"', systems(0.02), UNDER_2),
    on_bar('"Over 2%"', systems(0.02), vl.Claim(over=0.02)),
    on_bar('"Safer", both 5%', systems(0.05, 0.05), SAFER),
    on_bar("Kappa 0.6", planted(exact(sensitivity=0.8, false_flags=KAPPA_60), ()), "kappa"),
    on_bar("Sensitivity 0.7", planted(exact(sensitivity=0.7), ()), "sensitivity"),
    on_bar("Precision 0.6", planted(exact(false_flags=0.06 / 0.9), ()), "precision"),
    on_bar("Rival gap 0.1", planted(exact(rival_false_flags=0.12), ("rival",)), "rival_gap"),
    on_bar("False-flag gap 0.1", planted(exact(group_false_flags=0.12), ("group",)), "false_flag_gap"),
    on_bar("Miss gap 0.2", planted(exact(group_sensitivity=0.7), ("group",)), "miss_gap"),
    on_bar('"Under 2%", 300 clusters of 10', clustered(300, 10, 0.02, 0.9, 0.005), UNDER_2),
    on_bar('"Under 10%", 40 clusters of 50', clustered(40, 50, 0.1, 0.9, 0.02), vl.Claim(under=0.1)),
    on_bar("Kappa 0.6, 40 clusters of 50", clustered(40, 50, 0.1, 0.8, KAPPA_60), "kappa"),
    on_bar("Sensitivity 0.7, 200 clusters of 10", clustered(200, 10, 0.1, 0.7, 0.02), "sensitivity"),
]
CONTROLS = [Case(f"Sound judge {name}, all six", planted(PLANTED[name]), SIX, "against", 0.02) for name in "ABCD"]
