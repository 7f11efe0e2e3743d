"""Runs of several candidates for one target."""

import numpy as np
import pandas as pd
import pytest

import validlens as vl
from builders import CHECKED, CONTEXT, concept, plan
from planted.revisions import revised
from validlens import validity as v


@pytest.fixture(scope="session")
def records():
    """600 chats. People call one rude if it was reported or ran to 8 turns; in the south nothing gets reported."""
    random = np.random.default_rng(0)
    south, turns = np.arange(600) >= 300, random.integers(1, 11, 600)
    reported = (random.random(600) < 0.1) & ~south
    cells = {"reported": np.where(reported, "yes", "no"), "turns": turns, "noise": random.random(600)}
    rude = np.where(reported | (turns >= 8), "yes", "no")
    return pd.DataFrame({"id": range(600), "site": np.where(south, "south", "north"), "ann": rude, **cells})


@pytest.fixture(scope="session")
def candidates(records):
    def run(declared, reviews=(), **fields):
        return vl.Study(
            operationalization=plan(list(declared.phenomena), concept=declared),
            instrument=vl.FromColumns(name="target", **fields),
            references=[vl.Ratings(name="panel", frame=records, raters="ann", qualified=CHECKED)],
            items=vl.Items(frame=records, group="site"),
            context=CONTEXT,
            checks=[v.convergent.Agreement(reference="panel", by="site")],
            reviews=reviews,
        ).interrogate()

    checks = [
        vl.SpotCheck(item=str(row.id), shown=row.reported, should_count=row.ann) for row in records[:40].itertuples()
    ]
    first = concept(["insults"])
    return {
        "reports": run(
            first,
            [vl.Review(by="Robin", kind="human", version="1", spot_checks=checks)],
            columns={"insults": "reported"},
        ),
        "composed": run(
            revised(first, ["insults", "stalls"], "2", "composing"),
            columns={"insults": "reported", "stalls": "turns"},
            at_least={"stalls": 8},
        ),
    }
