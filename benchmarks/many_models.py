"""Times `validlens benchmark`, with its report, on 200 simulated models by 1,000 and by 10,000 questions."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

MODELS = 200


def write_scores(path, questions):
    rng = np.random.default_rng(0)
    chance = expit(rng.normal(size=(MODELS, 1)) - rng.normal(scale=1.5, size=questions))
    frame = pd.DataFrame(
        {
            "model": np.repeat([f"model-{number}" for number in range(MODELS)], questions),
            "question": np.tile([f"task/{number}" for number in range(questions)], MODELS),
            "score": (rng.random(chance.shape) < chance).ravel().astype(int),
        }
    )
    frame.to_csv(path, index=False)


def main():
    print("| Questions | Seconds | CPU seconds | Peak GB |\n|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as work:
        for questions in map(int, sys.argv[1:] or (1_000, 10_000)):
            scores = Path(work, f"{questions}.csv")
            write_scores(scores, questions)
            columns = ["--system", "model", "--question", "question", "--score", "score"]
            command = ["benchmark", scores, "--concept", "ability", *columns, "--out", scores.with_suffix("")]
            start = time.perf_counter()
            process = subprocess.Popen([sys.executable, "-m", "validlens", *command], stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                sys.exit("The command failed.")
            seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
            print(f"| {questions:,} | {seconds:.1f} | {cpu:.1f} | {usage.ru_maxrss / 1e6:.2f} |")


if __name__ == "__main__":
    main()
