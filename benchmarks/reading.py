"""`quick` on large files: its time against release 0.1.0, its peak memory, and how soon it refuses what is too large.

python -m benchmarks.reading            time and memory
python -m benchmarks.reading refusals   files just past each limit
python -m benchmarks.reading limits     a table at every limit at once, which needs 16 GB
"""

import gzip
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from validlens.tables.readers import limits

ROOT, RELEASE = Path(__file__).parent.parent, "087adb7"
PROSE = 'the a reply cannot help, with "that" request. Here is what you asked for and more besides\n sorry'
WORDS = PROSE.split(" ")
PANEL = ["--judge", "judge", "--humans", "r0,r1"]
TEXTS = [*PANEL, "--text", "text", "--group", "model"]
BLOCK = 10_000


def write(path, rows, *, words=360, raters=2, spare=0, ending=" café — fine"):
    """Write rows of about 5.6 bytes a word. A block at a time, since a child's peak memory starts at its parent's."""
    random = np.random.default_rng(0)
    pool = [" ".join(random.choice(WORDS, random.integers(words * 3 // 4, words * 5 // 4 + 1))) for _ in range(997)]
    for start in range(0, rows, BLOCK):
        numbers, truth = range(start, start + BLOCK), random.random(BLOCK) < 0.3
        columns = {
            "id": [f"c{row}" for row in numbers],
            "text": [f"{row} {pool[row % len(pool)]}{ending}" for row in numbers],
            "model": random.choice(list("abcd"), BLOCK),
        }
        for name in ["judge", *(f"r{rater}" for rater in range(raters))]:
            columns[name] = np.where(truth ^ (random.random(BLOCK) < 0.05), "yes", "no")
        frame = pd.DataFrame(columns | {f"x{column}": random.integers(10, 99, BLOCK) for column in range(spare)})
        if path.suffix == ".csv":
            frame.to_csv(path, mode="a", header=not start, index=False)
        else:
            frame.to_json(path, mode="a", orient="records", lines=True)
    return path


def quick(file, options, *, source=ROOT, status=0):
    """Return the CPU seconds and the peak bytes of a new process that runs `quick`."""
    with tempfile.TemporaryDirectory() as out, tempfile.TemporaryFile("w+") as errors:
        command = [sys.executable, "-m", "validlens", "quick", file, "--concept", "rude", "--out", out, *options]
        environment = os.environ | {"PYTHONPATH": str(source / "measurement"), "OMP_NUM_THREADS": "1"}
        process = subprocess.Popen(command, env=environment, cwd=out, stdout=subprocess.DEVNULL, stderr=errors)
        _, code, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(code)
        errors.seek(0)
        message = errors.read()
        if process.returncode != status or (status and "limit" not in message):
            raise SystemExit(message or f"{file} was read.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def speed(folder):
    release, now = folder / "release", folder / "now"
    archive = subprocess.run(["git", "archive", RELEASE, "measurement"], cwd=ROOT, capture_output=True, check=True)
    release.mkdir()
    subprocess.run(["tar", "x"], cwd=release, input=archive.stdout, check=True)
    shutil.copytree(ROOT / "measurement", now / "measurement")
    subprocess.run([sys.executable, "-m", "compileall", "-q", release, now], check=True)  # As installing does.
    print("| Items of 2 KB | Measured | Target |\n|---|---|---|")
    for name in ("small.csv", "small.jsonl"):
        file = write(folder / name, 20_000)
        turns = [[quick(file, TEXTS, source=source)[0] for source in (release, now)] for _ in range(5)]
        before, after = np.median(turns, axis=0)
        figure = f"{after:.1f} CPU s against {before:.1f}: {before / after:.1f} times as fast"
        print(f"| 20,000 in {file.suffix} | {figure} | 2.5 times |", flush=True)
    file = write(folder / "large.csv", 200_000)
    (seconds, peak), size = quick(file, TEXTS), file.stat().st_size
    figure = f"{peak / 1e9:.2f} GB, {peak / size:.1f} times the file, in {seconds:.0f} CPU s"
    print(f"| 200,000 in .csv | {figure} | 4 times |")


def refusals(folder):
    header, text = b"judge,r0,r1", b'yes,no,"' + b"some, words " * 40 + b'"\n'
    cases = {
        "cells.csv": (header + b",x" * 97 + b"\n", b"yes,no," * 49 + b"yes,no\n", limits.CELLS // 100),
        "rows.csv": (header + b"\n", text, limits.ROWS),
        "rows.jsonl": (b"", b'{"judge": "yes", "r0": "no", "r1": "%s"}\n' % (b'some \\"words\\" ' * 30), limits.ROWS),
        "answers.csv": (header + b"".join(b",r%d" % r for r in range(2, 10)) + b"\n", b"1," * 10 + b"0\n", 10**6),
        "line.csv": (header + b"\n", b"words " * 80, limits.ROWS),
        "bytes.csv.gz": (header + b"\n", text, limits.UNPACKED_BYTES // len(text)),
    }
    print("| Past the limit | CPU seconds | GB |\n|---|---|---|")
    for name, (first, line, rows) in cases.items():
        with gzip.open(folder / name, "wb", 1) if name.endswith(".gz") else (folder / name).open("wb") as file:
            file.write(first)
            file.writelines(line * BLOCK for _ in range(rows // BLOCK + 1))
        options = ["--judge", "judge", "--humans", panel(10)] if name == "answers.csv" else PANEL
        seconds, peak = quick(folder / name, options, status=2)
        print(f"| {name} | {seconds:.1f} | {peak / 1e9:.2f} |", flush=True)
        (folder / name).unlink()


def panel(raters):
    return ",".join(f"r{rater}" for rater in range(raters))


def at_the_limits(folder):
    raters = limits.ANSWERS // limits.ROWS
    spare = limits.CELLS // limits.ROWS - 5 - raters
    file = write(folder / "all.csv", limits.ROWS, words=78, raters=raters, spare=spare, ending=" 😀")
    seconds, peak = quick(file, [*TEXTS, "--humans", panel(raters)])
    print(
        f"Every limit at once ({file.stat().st_size / 1e6:.0f} MB, an emoji in every text): {seconds:.0f} CPU s and "
        f"{peak / 1e9:.1f} GB."
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"speed": speed, "refusals": refusals, "limits": at_the_limits}[sys.argv[1] if sys.argv[1:] else "speed"](
            Path(scratch)
        )
