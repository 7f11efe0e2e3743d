"""A run's answers as one frame, with a row an item and a column an instrument."""

from typing import Any

import numpy as np
import pandas as pd

from validlens.instruments.scales import Binary, Categorical
from validlens.validity.core.answers import Scores
from validlens.validity.core.evidence import Evidence


def answers_frame(evidence: Evidence) -> pd.DataFrame:
    """Return each item's id, and each instrument's answer about the whole item, with repeats and raters combined."""
    names = [name for name, profile in evidence.profiles.items() if profile.role != "trial"]
    columns = [evidence.items.ids, *(_column(evidence.scores(name)) for name in names)]
    return pd.DataFrame(dict(enumerate(columns))).set_axis(["id", *names], axis="columns")


def _column(scores: Scores) -> Any:
    if isinstance(scores.scale, Binary) or not isinstance(scores.scale, Categorical):
        return scores.values
    answered = scores.known & ~scores.tied
    labels = np.full(len(scores.values), None, dtype=object)
    for code in np.unique(scores.values[answered]):
        labels[answered & (scores.values == code)] = scores.scale.label(code)
    labels[scores.tied] = "split"
    return pd.Categorical(labels, categories=list(dict.fromkeys([*scores.scale.options, *filter(None, labels)])))
