"""The items on which the instrument and a reference differ, as a run's folder holds them in `disagreements.csv`."""

import numpy as np
import pandas as pd

from validlens.errors import InputError
from validlens.instruments.scales import Categorical
from validlens.stats.estimate import Bools, Ints
from validlens.study.run import Run
from validlens.study.saved.rebuild import evidence_of
from validlens.validity.core.answers import Scores

_MOST_CHARACTERS = 500


def disagreements(run: Run) -> pd.DataFrame | None:
    """Return a row an item: its `id`, the answers of the instrument and of each reference, and how its `text` begins.

    A missing answer differs from nothing. There is no table if answers are combined by a class that is not loaded.
    """
    try:
        evidence = evidence_of(run)
    except InputError:
        return None
    names = [name for name, each in run.profiles.items() if each.role == "reference" and each.scale is None]
    references = {name: evidence.scores(name) for name in names if evidence.profile().scale is None}
    if not references:
        return pd.DataFrame(columns=["id", run.instrument, "text"])
    own, differs = evidence.scores(), np.zeros(len(run.items), dtype=bool)
    for theirs in references.values():
        differs |= _differ(own, theirs)
    rows = np.flatnonzero(differs)
    answers = [_answers(each, rows) for each in (own, *references.values())]
    texts = list(map(_opening, run.items.texts[rows]))
    table = pd.DataFrame(dict(enumerate([run.items.ids[rows], *answers, texts])))
    return table.set_axis(["id", run.instrument, *references, "text"], axis="columns")


def _differ(own: Scores, theirs: Scores) -> Bools:
    answered = (own.known | own.tied) & (theirs.known | theirs.tied)
    return np.asarray(answered & ((own.tied != theirs.tied) | ~np.isclose(own.values, theirs.values, equal_nan=True)))


def _answers(scores: Scores, rows: Ints) -> list[str | None]:
    def answer(value: float, is_tied: bool) -> str | None:
        if is_tied:
            return "split"
        if np.isnan(value):
            return None
        return scores.scale.label(value) if isinstance(scores.scale, Categorical) else f"{value:.10g}"

    return list(map(answer, scores.values[rows], scores.tied[rows]))


def _opening(text: str | None) -> str | None:
    return f"{text[:_MOST_CHARACTERS]}…" if text and len(text) > _MOST_CHARACTERS else text
