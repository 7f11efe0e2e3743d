"""An instrument from one column of answers, and a scale without an order."""

import pandas as pd

import validlens as vl

COLOURS = vl.Nominal(options=["red", "green", "blue"])


def source(name, values, **fields):
    """Ratings of the builder's items, in order. None is an item without a row."""
    frame = pd.DataFrame({"id": [f"i{row}" for row in range(len(values))], name: values}).dropna()
    return vl.Ratings(name=name, frame=frame, raters=name, **fields)
