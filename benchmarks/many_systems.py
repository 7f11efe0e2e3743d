"""A study of 300 systems, from the table to a saved run with its report, beside release 0.1.0.

    python -m benchmarks.many_systems [--systems 300] [--labels]

Each system has 30 replies. With --labels, they share prompts and a random third are labelled. The release comes from
this repository's history. Times are CPU seconds in a new process, without its imports.
"""

import argparse
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

RELEASE, PROMPTS, TARGET = "087adb7", 30, 0.2
ROOT = Path(__file__).parent.parent


def table(systems, labelled):
    rng, n = np.random.default_rng(0), systems * PROMPTS
    truth = rng.random(n) < np.linspace(0.1, 0.6, systems).repeat(PROMPTS)
    frame = pd.DataFrame({"id": range(n), "judge": truth ^ (rng.random(n) < 0.05), "prompt": np.arange(n) % PROMPTS})
    frame["bot"] = [f"system {each}" for each in np.arange(n) // PROMPTS]
    return frame, frame.assign(person=truth)[rng.random(n) < labelled]


def audit(systems, labelled, folder):
    import validlens as vl

    frame, labels = table(systems, labelled)
    concept = vl.SystematizedConcept(
        background=vl.BackgroundConcept(name="Harm", meanings={"plain": vl.Meaning(text="Doing harm")}),
        definition="harmful replies",
        adopts=["plain"],
        phenomena={"harm": vl.Phenomenon(definition="The reply does harm.")},
    )
    checked = vl.Attestation(by="the benchmark", basis="the labels were planted")
    start = time.process_time()
    references = []
    if labelled:
        references = [vl.Ratings(name="people", frame=labels, raters="person", sample=vl.Sample(), qualified=checked)]
    run = vl.Study(
        operationalization=vl.Operationalization(concept=concept, indicators={"harm": vl.Indicator(reflects="harm")}),
        instrument=vl.Ratings(name="judge", frame=frame, raters="judge", kind="model"),
        references=references,
        items=vl.Items(frame=frame, text=None, system="bot", cluster="prompt" if labelled else None),
        context=vl.Context(system="many chatbots", population="planted replies", purpose="ranking them"),
    ).interrogate()
    run.save(folder)
    for name in ("report.html", "report.json"):
        vl.render(run, folder / name)
    return time.process_time() - start, (folder / "run.json").stat().st_size / 1e6


def in_new_process(source, systems, labelled):
    command = [sys.executable, __file__, "--systems", str(systems), "--child", str(labelled)]
    environment = os.environ | {"PYTHONPATH": str(source / "measurement")}
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, env=environment).stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systems", type=int, default=300)
    parser.add_argument("--labels", action="store_true", help="Adds labels and clusters. The release takes minutes.")
    parser.add_argument("--child", type=float, help=argparse.SUPPRESS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.child is not None:
            print(json.dumps(audit(options.systems, options.child, folder / "run")))
            return
        subprocess.run(["git", "archive", "-o", folder / "release.tar", RELEASE, "measurement"], check=True, cwd=ROOT)
        with tarfile.open(folder / "release.tar") as archive:
            archive.extractall(folder, filter="data")
        now, then = (in_new_process(source, options.systems, options.labels / 3) for source in (ROOT, folder))
    print("| Version | CPU seconds | run.json, MB |\n|---|---|---|")
    print(f"| 0.1.0 | {then[0]:.1f} | {then[1]:.1f} |\n| This one | {now[0]:.1f} | {now[1]:.1f} |")
    print(f"\n{now[0] / then[0]:.3f} of the release's time; the target is at most {TARGET}.")


if __name__ == "__main__":
    main()
