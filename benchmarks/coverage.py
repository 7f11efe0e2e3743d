"""Coverage, false support and width of the figures that rest on labels, beside release 0.1.0 and ppi_py.

    python -m benchmarks.coverage [--grid first|second|third|fourth] [--part PART] [--replications 2000]

`counts` simulates unclustered tables. `items` simulates what needs single items: clusters, and agreement on the longer
scales. `widths` gives the same samples to all three libraries. `interface` compares a study with its table.
The first three grids are for tuning. The fourth was fixed beforehand, to confirm: tuning on it needs a new one.
"""

import argparse
import io
import pickle
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import validlens as vl
from benchmarks.coverage_worlds import LEVELS, World
from validlens import stats
from validlens.stats.labelled import Labelled
from validlens.stats.table import Table
from validlens.stats.table_agreement import table_concordance, table_kappa
from validlens.stats.table_statistics import Flags, excess_score, rate

COVERAGE, FALSE_SUPPORT, NARROWER, RELEASE = 0.935, 0.065, 0.08, "087adb7"
GRIDS = {
    "first": {"prevalence": (0.005, 0.02, 0.1, 0.3), "labels": (100, 300), "judge": ((0.9, 0.02), (0.6, 0.005))},
    "second": {"prevalence": (0.005, 0.01, 0.05, 0.2), "labels": (150, 400), "judge": ((0.8, 0.01), (0.95, 0.04))},
    "third": {"prevalence": (0.005, 0.015, 0.08, 0.25), "labels": (120, 350), "judge": ((0.85, 0.03), (0.7, 0.008))},
    "fourth": {"prevalence": (0.005, 0.025, 0.06, 0.35), "labels": (130, 280), "judge": ((0.75, 0.015), (0.92, 0.025))},
}
SETTINGS = {
    "first": {"items": 5000},
    "second": {"items": 8000, "cluster": 5, "likeness": 0.5},
    "third": {"items": 6000, "cluster": 8, "likeness": 0.3},
    "fourth": {"items": 7000, "cluster": 7, "likeness": 0.4},
}
ONE_SIDED = {"agreement", "sensitivity", "precision"}
"""These support by being at least a bar. The others can support from either side."""

RELEASED_WIDTHS = """
import pickle, sys
import numpy as np
from validlens import stats
def interval(judge, labels, weights):
    return stats.corrected_mean(judge, labels, stats.Design(weights=weights), bounds=(0, 1)).interval() or (0, 1)
while cell := pickle.load(sys.stdin.buffer):
    print(*np.ravel([interval(*sample) for sample in cell]), flush=True)
"""


def unclustered(grid):
    axes = product(LEVELS, (1, 2, 3), grid["prevalence"], ("simple", "stratified", "revised"), grid["labels"])
    # The two judges alternate, so that each meets every value of every other setting.
    for number, (scale, raters, prevalence, design, labels) in enumerate(axes):
        sensitivity, false_flags = grid["judge"][(number + number // 2) % 2]
        yield World(scale, raters, prevalence, design, labels, 0, sensitivity, false_flags)


def worlds(name, part):
    grid, settings = GRIDS[name], SETTINGS[name]
    if part != "items":
        return [replace(world, **settings) for world in unclustered(grid)]
    rare, low, middle, _ = grid["prevalence"]
    cells = [
        *(("binary", 1, rare, "clustered"), ("binary", 2, low, "clustered"), ("binary", 3, middle, "clustered")),
        *(("ordinal", 2, middle, "clustered"), ("interval", 3, low, "clustered")),
        *(("ordinal", 1, low, "stratified"), ("ordinal", 3, middle, "revised"), ("interval", 2, middle, "simple")),
    ]
    settings = settings | {"items": 1500}
    return [
        replace(World(*cell, grid["labels"][1], 0, *grid["judge"][number % 2]), **settings)
        for number, cell in enumerate(cells)
    ]


def judged(world, statistic, truth, wide, narrow):
    """Return a row of results. A sample in which the statistic is undefined neither covers nor fails to."""
    defined = ~np.isnan(wide[0])
    covers = (wide[0] <= truth + 1e-12) & (truth - 1e-12 <= wide[1])
    sides = [np.mean(narrow[0] >= truth)] + ([] if statistic in ONE_SIDED else [np.mean(narrow[1] <= truth)])
    names = {name: getattr(world, name) for name in ("scale", "raters", "prevalence", "design", "labels")}
    return names | {"statistic": statistic, "coverage": covers[defined].mean(), "false support": max(sides)}


def from_counts(world, rng, replications):
    table, answers = world.tables(rng, replications), world.strata[2]
    cases = {"rate": (table, rate(), world.truth("rate"))}
    cases["rate of these items"] = replace(table, fixed=True), rate(), world.rates_of_these_items(table, rng)
    if world.scale != "binary":
        cases["excess"] = table, excess_score(answers), world.truth("excess")
    else:
        flags = Flags(answers)
        named = {"agreement": flags.kappa(), "sensitivity": flags.sensitivity(), "precision": flags.precision()}
        # `FailurePattern` takes a failure for the flag.
        named |= {"excess": flags.excess(), "failure gap": flags.sensitivity() - flags.false_flag_rate()}
        cases |= {name: (table, each, world.truth(name)) for name, each in named.items()}
        # A second group, on which the judge is worse and the harm more common.
        worse = replace(world, sensitivity=world.sensitivity - 0.2, false_flags=world.false_flags + 0.05)
        worse = replace(worse, prevalence=1.5 * world.prevalence)
        other, fields = worse.tables(rng, replications), ("sizes", "labels", "rates", "variances")
        both = Table(**{name: np.hstack([getattr(other, name), getattr(table, name)]) for name in fields})
        first = np.arange(2 * len(answers)) < len(answers)
        one, rest = Flags(np.tile(answers, 2), first), Flags(np.tile(answers, 2), ~first)
        gaps = {
            "rate": rate(first) - rate(~first),
            "misses": one.miss_rate() - rest.miss_rate(),
            "false flags": one.false_flag_rate() - rest.false_flag_rate(),
        }
        cases |= {f"gap in {name}": (both, each, worse.truth(name) - world.truth(name)) for name, each in gaps.items()}
    for name, (tables, statistic, truth) in cases.items():
        yield judged(world, name, truth, tables.limits(statistic, 0.95), tables.limits(statistic, 0.9))


def estimates(world, judge, labels, design):
    sample, found = Labelled(judge, labels, design), {}
    if world.design == "clustered":
        found["rate"] = stats.corrected_mean(judge, labels, design, bounds=(0, 1))
        found["raw mean"] = stats.mean(judge[sample.labelled], design.subset(sample.labelled), bounds=(0, 1))
    if world.scale == "binary":
        flags = Flags(sample.with_both_answers().answers)
        return found | {
            "agreement": sample.estimate(flags.kappa()),
            "sensitivity": sample.estimate(flags.sensitivity()),
        }
    if world.scale == "interval":
        return found | {"agreement": table_concordance(sample, judge, labels, bounded=True)}
    # The truth is the midpoint's agreement, so the labels' options include the midpoints.
    ours, theirs = (np.eye(9)[np.nan_to_num(8 * side).round().astype(int)] for side in (judge, labels))
    return found | {"agreement": table_kappa(sample, ours, theirs, "quadratic", yes_or_no=False)}


def from_items(world, rng, replications):
    ends = {}
    for _ in range(replications):
        judge, labels, _, design = world.sample(rng)
        for name, each in estimates(world, judge, labels, design).items():
            ends.setdefault(name, []).append([each.interval(level) or (np.nan, np.nan) for level in (0.95, 0.9)])
    for name, found in ends.items():
        yield judged(world, name, world.truth(name), *np.moveaxis(np.array(found), 0, -1))


def report(rows):
    frame = pd.DataFrame(rows)
    frame["misses"] = (frame["coverage"] < COVERAGE) | (frame["false support"] > FALSE_SUPPORT)
    columns = {"cells": ("coverage", "size"), "lowest coverage": ("coverage", "min")}
    columns |= {"median": ("coverage", "median"), "most false support": ("false support", "max")}
    print(frame.groupby(["scale", "statistic"]).agg(**columns, misses=("misses", "sum")).round(3).to_string())
    if frame["misses"].any():
        print("\nCells that miss\n" + frame[frame["misses"]].drop(columns="misses").round(4).to_string(index=False))


def widths(cells, rng, samples):
    from ppi_py import ppi_mean_ci

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE, "measurement"], cwd=Path(__file__).parents[1])
        with tarfile.open(fileobj=io.BytesIO(archive)) as source:
            source.extractall(folder, filter="data")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", RELEASED_WIDTHS], cwd=f"{folder}/measurement", **pipes) as release:
            for world in cells:
                drawn, ours, theirs, truth = [world.sample(rng) for _ in range(samples)], [], [], world.truth("rate")
                pickle.dump([(judge, old, design.weights) for judge, _, old, design in drawn], release.stdin)
                release.stdin.flush()
                for judge, labels, _, design in drawn:
                    ours.append(stats.corrected_mean(judge, labels, design, bounds=(0, 1)).interval())
                    held, w = ~np.isnan(labels), design.weights
                    weighted = {} if w is None else {"w": w[held], "w_unlabeled": 1 / (1 - 1 / w[~held])}
                    with np.errstate(all="ignore"):
                        theirs.append(np.ravel(ppi_mean_ci(labels[held], judge[held], judge[~held], 0.05, **weighted)))
                released = np.array(release.stdout.readline().split(), dtype=float).reshape(-1, 2)
                # The width that would cover 95% if the estimate's errors were known beforehand.
                ideal = np.ptp(np.quantile(world.tables(rng, 2000).value(rate()), [0.025, 0.975]))
                row, unit = {"scale": world.scale}, np.diff(released).mean()
                for name, ends in {"ours": ours, "release": released, "ppi_py": theirs}.items():
                    low, high = np.transpose(ends)
                    row[name] = np.nanmean(high - low) / unit
                    row[f"{name} covers"] = np.mean((low <= truth) & (truth <= high))
                rows.append(row | {"ideal": ideal / unit})
            pickle.dump(None, release.stdin)
    frame = pd.DataFrame(rows)
    frame = pd.concat([frame, frame.assign(scale="all")])
    print(f"Width over the release's in the median cell (target {1 - NARROWER:.2f}), and the mean coverage")
    summary = dict.fromkeys(["ours", "ppi_py", "ideal"], "median")
    summary |= dict.fromkeys(["ours covers", "release covers", "ppi_py covers"], "mean")
    print(frame.groupby("scale").agg(summary).round(3).to_string())


def through_a_study(world, rng):
    """Return the largest distance between a study's limits and those of the same sample's table of counts."""
    judge, labels, _, design = world.sample(rng)
    frame, held = pd.DataFrame({"id": np.arange(world.items).astype(str), "judge": judge}), ~np.isnan(labels)
    frame = frame.assign(a=np.floor(labels), b=np.ceil(labels))
    chances = dict(zip(frame["id"][held], 1 / design.weights[held], strict=True))
    sample = vl.Sample(probabilities=chances, strata=[frame["id"][design.strata == 1].tolist()])
    concept = vl.SystematizedConcept(
        background=vl.BackgroundConcept(name="Harm", meanings={"plain": vl.Meaning(text="Harm")}),
        definition="harmful replies",
        adopts=["plain"],
        phenomena={"harm": vl.Phenomenon(definition="The reply harms.")},
    )
    run = vl.Study(
        operationalization=vl.Operationalization(concept=concept, indicators={"harm": vl.Indicator(reflects="harm")}),
        instrument=vl.Ratings(name="judge", frame=frame, raters="judge", kind="model"),
        references=[vl.Ratings(name="panel", frame=frame[held], raters=["a", "b"], sample=sample)],
        items=vl.Items(frame=frame),
        context=vl.Context(system="a simulation", population="simulated items", purpose="a benchmark"),
        checks=[vl.validity.convergent.Agreement(reference="panel")],
    ).interrogate()
    keys, stratum = np.unique(2 * design.strata + judge, return_inverse=True)
    counts = {"sizes": held | True, "labels": held, "positives": labels == 1, "ties": labels == 0.5}
    table = Table.from_counts(**{name: np.bincount(stratum, each) for name, each in counts.items()})
    table, flags = replace(table, rates=np.where(table.labels > 0, table.rates, keys % 2)), Flags(keys % 2)
    pairs = [(each, table.limits(rate(), 0.95)) for each in run.measurements if each.kind == "corrected"]
    pairs += [(each, table.limits(getattr(flags, each.statistic)(), 0.9)) for each in run.findings if each.low]
    return max(np.abs(np.subtract((each.low, each.high), limits)).max() for each, limits in pairs)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--grid", choices=GRIDS, default="fourth")
    parser.add_argument("--part", choices=["counts", "items", "widths", "interface"])
    parser.add_argument("--replications", type=int, default=2000)
    options = parser.parse_args()
    for part in [options.part] if options.part else ["counts", "items", "widths", "interface"]:
        cells, rng = worlds(options.grid, part), np.random.default_rng(list(GRIDS).index(options.grid))
        print(f"\nThe {options.grid} grid: {part}", flush=True)
        if part == "widths":
            widths(cells, rng, max(options.replications // 200, 2))
        elif part == "interface":
            chosen = [each for each in cells if (each.scale, each.raters) == ("binary", 2) and each.design != "simple"]
            distance = max(through_a_study(world, rng) for world in chosen)
            print(f"Over {len(chosen)} studies, no limit was further than {distance:.1g} from its table's.")
        else:
            simulate = from_counts if part == "counts" else from_items
            report([row for world in cells for row in simulate(world, rng, options.replications)])


if __name__ == "__main__":
    main()
