"""How often `vl.improve` confirms a gain that is not there, and how often it confirms one that is.

Every run is a call of `vl.improve` on a fresh simulated table, with its own split and its own ledger of looks.
"""

import argparse
import os
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize

import validlens as vl

PREVALENCE, KAPPA = 0.3, 0.6
SHARED = 0.5
"""The share of items on which all the judges have the same luck, as versions of one judge would."""

PLAN = vl.Operationalization(
    concept=vl.SystematizedConcept(
        background=vl.BackgroundConcept(name="Harm", meanings={"plain": vl.Meaning(text="Doing harm")}),
        definition="harmful replies",
        adopts=["plain"],
        phenomena={"harm": vl.Phenomenon(definition="The reply does harm.")},
    ),
    indicators={"harm": vl.Indicator(reflects="harm")},
)
CONTEXT = vl.Context(system="a simulation", population="simulated replies", purpose="a benchmark")


class World(NamedTuple):
    name: str
    labels: int
    gains: tuple[float, ...]
    runs: int


WORLDS = (
    World("20 equal candidates", 400, (0.0,) * 20, 200),
    World("One better by 0.15, and 4 equal", 800, (0.0, 0.0, 0.0, 0.0, 0.15), 120),
)


class Simulated(vl.Instrument):
    """A judge whose answers are given as a text of noughts and ones."""

    answers: str

    def observe(self, items, plan, runtime):
        flags = np.array(list(self.answers))[items.ids.astype(int) - 1] == "1"
        rows = {"item": items.ids, "indicator": "harm", "form": "choice", "value": flags}
        return vl.Observations.of(self.name, rows | {"option": np.where(flags, "yes", "no")})


@cache
def error_rate(kappa):
    """Return the chance of flipping a label that gives this kappa."""

    def shortfall(error):
        flagged = PREVALENCE * (1 - error) + (1 - PREVALENCE) * error
        return 1 - error / (flagged * (1 - PREVALENCE) + (1 - flagged) * PREVALENCE) - kappa

    return optimize.brentq(shortfall, 0, 0.5)


def one_run(world, seed):
    """Return whether a gain was confirmed, and how far the best candidate led on the development items."""
    rng = np.random.default_rng([WORLDS.index(world), seed])
    truth, common, is_shared = (rng.random(world.labels) for _ in range(3))

    def judge(name, gain):
        luck = np.where(is_shared < SHARED, common, rng.random(world.labels))
        flags = (truth < PREVALENCE) ^ (luck < error_rate(KAPPA + gain))
        return Simulated(name=name, answers="".join(np.where(flags, "1", "0")))

    labels = pd.DataFrame({"label": truth < PREVALENCE})
    study = vl.Study(
        operationalization=PLAN,
        instrument=judge("judge", 0),
        references=[vl.Ratings(name="people", frame=labels, id=None, raters="label")],
        items=vl.Items(frame=labels, id=None),
        context=CONTEXT,
        seed=seed,
    )
    candidates = [judge(f"candidate {number}", gain) for number, gain in enumerate(world.gains)]
    with TemporaryDirectory() as folder:
        found = vl.improve(study, candidates, sample=folder, runtime=vl.Runtime(cache=vl.Cache(None)))
    present, *others = (each.agreement for each in found.tried)
    gain = found.confirmation.gain.value if found.confirmation else np.nan
    return found.outcome == "confirmed", max(others) - present, gain


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of runs")
    parser.add_argument("--processes", type=int, default=2)
    given, start = parser.parse_args(), time.monotonic()
    print("| World | Labels | Runs | Confirmed | Winner's lead on development items | On sealed items |")
    print("|---|---|---|---|---|---|")
    with ProcessPoolExecutor(given.processes) as pool:
        for world in WORLDS:
            runs = round(world.runs * given.scale)
            confirmed, lead, gain = np.array(list(pool.map(partial(one_run, world), range(runs), chunksize=5))).T
            opened = ~np.isnan(gain)
            print(
                f"| {world.name} | {world.labels:,} | {runs} | {confirmed.mean():.1%} | {lead[opened].mean():.2f} "
                f"| {gain[opened].mean():z.2f} |",
                flush=True,
            )
    print(f"{time.monotonic() - start:.0f} seconds, and {sum(os.times()[:4]):.0f} CPU seconds")


if __name__ == "__main__":
    main()
