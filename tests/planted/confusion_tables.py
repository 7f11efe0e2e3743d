"""Columns of answers with a planted table of agreements and errors."""

import numpy as np
import pandas as pd

from validlens import validity as v

AGREEMENT = v.convergent.Agreement(reference="panel")


def table(both, judge_only, panel_only, neither, **extra):
    counts = [both, judge_only, panel_only, neither]
    return {"judge": np.repeat([1, 1, 0, 0], counts).tolist(), "a": np.repeat([1, 0, 1, 0], counts).tolist(), **extra}


def stacked(**groups):
    return pd.concat([pd.DataFrame(columns).assign(g=name) for name, columns in groups.items()], ignore_index=True)
