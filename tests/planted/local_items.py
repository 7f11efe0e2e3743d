"""Runs a local instrument on a few texts."""

import pandas as pd

import validlens as vl
from builders import plan


def observe(instrument, texts, operationalization=None, **columns):
    frame = pd.DataFrame({"id": range(len(texts)), "text": texts, **columns})
    items = vl.Items(frame=frame, text="text", prompt="prompt" if "prompt" in columns else None).load()
    return instrument.observe(items, operationalization or plan(), vl.Runtime())


def values(instrument, texts, **columns):
    return observe(instrument, texts, **columns).frame["value"].tolist()
