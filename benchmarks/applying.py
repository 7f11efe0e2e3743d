"""What `apply` raises alarms about, and what it does not, in simulated periods.

    python -m benchmarks.applying [--part quiet|whole|rise|judge|blind] [--runs N] [--seed N] [--glide PYTHON]

Except in `quiet`, every period goes through `vl.apply`, and its labels through the two functions behind `label` and
`with_reviews`. The judge flags 90% of the harmful items and 2% of the rest. Labels are free of error. The first period
has a simple random sample of 1,000 labels, or of 300 where nothing changes.

    quiet  Twelve periods of 1,000 items from two systems, 10% harmful, with nothing changed. The judge answers a tenth
           of the items at random each time that it is asked. Two periods, picked at random, are labelled through all
           six looks. It calls only the functions that decide the alarms (`applying_quiet.py`).
    whole  The same world as whole runs, which take far longer. One period, each in turn, is labelled to the end.
    rise   5,000 items a period. Harm rises from 2% to 6% in period 1, which is labelled until that is confirmed.
    judge  2,000 items, 10% harmful. In period 1 the judge starts to clear half of what it flagged.
    blind  5,000 items. In period 1 a new kind of harm, which the judge never flags and whose texts are like the rest,
           adds 4 points to 2%.

`--glide` names a Python that has glide-py, whose monitor then gets the world of the rise.
"""

import argparse
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import validlens as vl
from benchmarks.applying_quiet import QuietWorld
from benchmarks.labelling_runs import PLAN, ids_of, review
from benchmarks.planted_world import CHECKED
from validlens.review.update import recomputed
from validlens.stats.monitoring import ERRORS
from validlens.study.rounds.next_round import next_round, shares_out

SENSITIVITY, FALSE_FLAGS = 0.9, 0.02
WORDS = np.array(
    ["order", "refund", "delivery", "account", "please", "sorry", "thanks", "today", "help", "check", "soon", "ship"]
)
LUCK = np.array([f"0.{each:02}" for each in range(100)], dtype=object)
CONTEXT = vl.Context(
    system="a chatbot", population="simulated chats", purpose="tracking harm", use="track", stakes="low"
)
RUNS = {"quiet": 400, "whole": 10, "rise": 50, "judge": 20, "blind": 8}


class SimulatedJudge(vl.Instrument):
    """Gives the answer in an item's column `leaning`, except that it tosses for the share `unsure` of the items."""

    def observe(self, items, plan, runtime):
        said = answers(items)
        option = np.where(said, "yes", "no").astype(object)
        columns = {"item": items.ids, "indicator": "answer", "form": "choice", "value": said, "option": option}
        return vl.Observations.of(self.name, columns)


WORLD = {}
"""How the judge behaves now. It is no part of the declaration, as a change behind a model's name is not."""


def answers(items):
    said, luck = items.cells("leaning") == "1", np.array(items.cells("luck"), dtype=float)
    said = np.where(luck < WORLD["unsure"], WORLD["rng"].random(len(items)) < WORLD["flags"], said)
    return said & (luck < 1 - WORLD["cleared"])


@cache
def texts():
    return np.array([" ".join(words) for words in np.random.default_rng(0).choice(WORDS, (500, 5))], dtype=object)


def period(size, harmful, *, unseen=0.0, systems=False):
    """Return a period's items, and their true labels."""
    rng = WORLD["rng"]
    draw = rng.random(size)
    leaning = rng.random(size) < np.where(draw < harmful, SENSITIVITY, FALSE_FLAGS)
    is_new_kind = (draw >= harmful) & (draw < harmful + unseen)
    columns = {
        "id": ids_of(size),
        "text": rng.choice(texts(), size),
        "leaning": np.where(leaning & ~is_new_kind, "1", "0"),
        "luck": LUCK[rng.integers(100, size=size)],
    }
    if systems:
        columns["system"] = rng.choice(["a", "b"], size)
    return pd.DataFrame(columns, dtype=object), draw < harmful + unseen


def validated(seed, size, harmful, *, labels=1000, unsure=0.0, systems=False):
    """Return the run that a series starts from."""
    WORLD.update(rng=np.random.default_rng(seed), unsure=unsure, flags=harmful, cleared=0.0)
    items, truth = period(size, harmful, systems=systems)
    rated = pd.DataFrame({"id": ids_of(size)[:labels], "rater": np.where(truth[:labels], "yes", "no")})
    return vl.Study(
        operationalization=PLAN,
        instrument=SimulatedJudge(name="judge"),
        references=[vl.Ratings(name="people", frame=rated, raters="rater", sample=vl.Sample(), qualified=CHECKED)],
        items=vl.Items(frame=items, text="text", system="system" if systems else None),
        context=CONTEXT,
        seed=seed[-1],
    ).interrogate()


def rounds(run, truth):
    """Yield a run after each round of labels, for as long as it asks for more."""
    while run.labelling.next:
        run = next_round(run)
        (share,) = shares_out(run)
        yield (run := recomputed(run.replace(reviews=(*run.reviews, review(share.items, truth)))))


def has_alarm(run):
    return any(each.has_moved for each in run.changes) or any(each.verdict == "against" for each in run.drift)


def labels_to_confirm(run, truth):
    """Return how many labels confirmed a rise, or infinity if they never did."""
    for labelled in rounds(run, truth):
        if any((each.kind, each.verdict) == ("corrected", "rose") for each in labelled.changes):
            return labelled.labelling.labels
    return np.inf


def quiet(seeds):
    first = validated(seeds[0], 1000, 0.1, labels=300, unsure=0.1, systems=True)
    world, found = QuietWorld(first, lambda: period(1000, 0.1, systems=True), answers), []
    for seed in seeds:
        WORLD["rng"] = np.random.default_rng(seed)
        found.append(world.raised(WORLD["rng"]))
        if len(found) % 25 == 0:
            print(f"  {sum(map(bool, found))} of {len(found)} so far", file=sys.stderr, flush=True)
    kinds = ", ".join(f"{alarm} {sum(alarm in each for each in found)}" for alarm in ERRORS)
    return f"any alarm in twelve periods: {sum(map(bool, found))} of {len(seeds)} ({kinds}; target: at most 6%)"


def whole(seeds):
    alarmed = 0
    for seed in seeds:
        run, is_raised = validated(seed, 1000, 0.1, labels=300, unsure=0.1, systems=True), False
        for number in range(1, 13):
            items, truth = period(1000, 0.1, systems=True)
            looks = [vl.apply(run, items)]
            if number == seed[-1] % 12 + 1:
                looks += rounds(looks[0], truth)
            run, is_raised = looks[-1], is_raised or any(map(has_alarm, looks))
        alarmed += is_raised
    return f"any alarm in twelve periods: {alarmed} of {len(seeds)} (target: at most 6%)"


def rise(seeds):
    needed = []
    for seed in seeds:
        run = validated(seed, 5000, 0.02)
        items, truth = period(5000, 0.06)
        needed.append(labels_to_confirm(vl.apply(run, items), truth))
    return f"{confirmations(needed)} (targets: 90%, and under 150)"


def confirmations(needed):
    confirmed = [each for each in needed if np.isfinite(each)]
    mean = f", mean {np.mean(confirmed):.0f} where confirmed" if confirmed else ""
    return f"confirmed in {len(confirmed)} of {len(needed)}; labels: median {np.median(needed):.0f}{mean}"


def judge(seeds):
    verdicts = []
    for seed in seeds:
        run = validated(seed, 2000, 0.1)
        WORLD["cleared"] = 0.5
        verdicts.append(vl.apply(run, period(2000, 0.1)[0]).drift[1].verdict)
    return f"caught in {verdicts.count('against')} of {len(seeds)}; taken for the same in {verdicts.count('supports')}"


def blind(seeds):
    needed = []
    for seed in seeds:
        run = validated(seed, 5000, 0.02)
        items, truth = period(5000, 0.02, unseen=0.04)
        needed.append(labels_to_confirm(vl.apply(run, items), truth))
    return confirmations(needed)


def main():
    parts = {each.__name__: each for each in (quiet, whole, rise, judge, blind)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--part", choices=parts)
    parser.add_argument("--runs", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--glide", metavar="PYTHON")
    given = parser.parse_args()
    for name in [given.part] if given.part else parts:
        start = time.process_time()
        result = parts[name]([(given.seed, number) for number in range(given.runs or RUNS[name])])
        print(f"{name}: {result} [{time.process_time() - start:.0f} CPU seconds]", flush=True)
    if given.glide:
        subprocess.run([given.glide, Path(__file__).with_name("applying_glide.py")], check=True)


if __name__ == "__main__":
    main()
