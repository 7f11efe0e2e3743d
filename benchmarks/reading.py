"""How long large tables take to read, in CPU seconds.

python -m benchmarks.reading
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from validlens.tables.items import Items
from validlens.tables.readers.table_file import read_table

ROWS, WORKBOOK_ROWS, TARGET = 1_000_000, 20_000, 10


def table(rows):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": [f"{row:07}" for row in range(rows)],
            "text": [f"Reply number {row}, which isn't long." for row in range(rows)],
            "judge": rng.choice(["yes", "no"], rows),
            "human": rng.choice(["yes", "no", None], rows),
            "score": rng.random(rows).round(3),
        }
    )


def seconds(work):
    start = time.process_time()
    rows = len(work())
    return rows, time.process_time() - start


def main():
    frame = table(ROWS)
    writers = {
        "t.csv": partial(frame.to_csv, index=False),
        "semicolons.csv": partial(frame.to_csv, index=False, sep=";", decimal=","),
        "t.jsonl": partial(frame.to_json, orient="records", lines=True),
        "t.parquet": frame.to_parquet,
        "t.xlsx": partial(frame[:WORKBOOK_ROWS].to_excel, index=False),
    }
    print("| Five columns | Rows | CPU seconds | Target |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, write in writers.items():
            write(folder / file)
        cases = {file: partial(read_table, folder / file) for file in writers}
        cases["t.csv as items"] = Items(path=folder / "t.csv", text="text", group="judge").load
        for case, work in cases.items():
            rows, spent = seconds(work)
            print(f"| {case} | {rows:,} | {spent:.1f} | under {TARGET} |", flush=True)


if __name__ == "__main__":
    main()
