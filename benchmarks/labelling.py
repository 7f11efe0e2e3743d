"""How often labelling in rounds reaches the right verdict, and with how many labels, beside a fixed sample.

    python -m benchmarks.labelling [--replications 1000] [--runs 100] [--files 2] [--only TEXT]

`labelling_cases.py` has the worlds. `--replications` are simulated from counts (`labelling_counts.py`). `--runs` are
whole studies (`labelling_runs.py`), of which `--files` also go through `label` and `import_reviews` and must agree.
"""

import argparse
import zlib

import numpy as np

from benchmarks.labelling_cases import CASES, CONTROLS, ON_BARS
from benchmarks.labelling_counts import simulate
from benchmarks.labelling_runs import replicate, unearned


def generator(*words):
    return np.random.default_rng(zlib.crc32(" ".join(words).encode()))


def row(case, options, runs):
    def shown(outcomes, labels):
        return f"{100 * np.mean(outcomes == case.counted):.1f} ({labels.mean():.0f})"

    cells, verdict = ["", "", ""], ""
    if options.replications:
        rng = generator(case.name)
        populations = case.populations(rng, options.replications)
        outcomes, labels = simulate(case, populations, rng)
        fixed = [simulate(case, populations, rng, once=round(labels.mean()), proportional=at) for at in (True, False)]
        cells, rate = [shown(*each) for each in ((outcomes, labels), *fixed)], np.mean(outcomes == case.counted)
        met = rate >= case.target if case in CASES else rate <= case.target
        verdict = ": met" if met and labels.mean() <= (case.labels or np.inf) else ": **missed**"
    whole = ""
    if runs:
        whole = shown(*replicate(case, case.populations(generator(case.name, "runs"), runs), runs, options.files))
    target = f"{100 * case.target:g}" + (f" ({case.labels})" if case.labels else "")
    print("|", " | ".join([case.name, cells[0], whole, *cells[1:], target + verdict]), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--replications", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=0)
    parser.add_argument("--files", type=int, default=0)
    parser.add_argument("--only", default="", help="Runs the rows whose heading or name holds this text.")
    options = parser.parse_args()
    for heading, cases in {"Right verdict": CASES, "False support": ON_BARS, "False alarm": CONTROLS}.items():
        if chosen := [case for case in cases if options.only in f"{heading}: {case.name}"]:
            print(
                f"\n| {heading}, % (mean labels) | Rounds | As studies | Fixed, random | Fixed, stratified | Target |"
            )
            print("|---" * 6 + "|")
        for case in chosen:
            row(case, options, options.runs if cases is CASES else 0)
    if options.runs and options.only in "Unearned":
        for defect in ("16", "17", "18"):
            rng = generator(defect)
            yes = sum(unearned(defect, rng, seed) == "fit" for seed in range(options.runs))
            print(f"Defect {defect} earned a yes in {yes} of {options.runs} runs.", flush=True)


if __name__ == "__main__":
    main()
