"""A study to draw a sample from, and the labels that come back."""

import numpy as np
import pandas as pd
import pytest

import validlens as vl
from builders import CHECKED, study
from validlens import validity as v
from validlens.cli import main

N = 1000
TRUTH = np.arange(N) % 10 == 0
COLUMNS = {
    "judge": np.where(np.arange(N) % 101 == 5, np.nan, TRUTH),
    "text": [f"=reply {i}" for i in range(N)],
    "chat": np.arange(N) // 4,
    "group": np.where(np.arange(N) % 23 == 0, "rare", "common"),
}
ITEMS = {"cluster": "chat", "group": "group"}


def labelled(folder, part="sealed", columns=COLUMNS):
    sheet = pd.read_csv(folder / f"{part}.csv")
    sheet["insults"] = TRUTH[sheet["id"].str[1:].astype(int)]
    panel = vl.Ratings(name="panel", frame=sheet, sample=vl.Sample.load(folder, part), qualified=CHECKED)
    return study(columns, items=ITEMS, references=[panel], checks=[v.convergent.Agreement(reference=panel)])


def command(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code
