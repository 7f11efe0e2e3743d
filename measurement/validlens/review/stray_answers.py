"""Failure codes and slips among later answers, where a run took its scale from the first ones."""

from collections.abc import Mapping

import numpy as np

from validlens.concepts.systematized import SystematizedConcept, is_drafted
from validlens.instruments.operationalization import Indicator
from validlens.instruments.ratings.stray_values import refuse_strays
from validlens.instruments.scales import Numeric
from validlens.review.form_file import Returned
from validlens.stats.estimate import Floats
from validlens.study.run import Run


def open_scale(concept: SystematizedConcept, indicators: Mapping[str, Indicator]) -> Numeric | None:
    """Return a draft's one scale of numbers, if the answers that it was taken from left an end open."""
    scale, *others = (indicator.scale for indicator in indicators.values())
    is_open = is_drafted(concept) and None in scale.limits and all(other == scale for other in others)
    return scale if is_open and isinstance(scale, Numeric) else None


def known_answers(run: Run) -> Floats:
    """Return the numbers that a run's judge and raters gave, which show what its scale is."""
    rows = run.observations.frame
    on_scale = rows["instrument"].isin([name for name, profile in run.profiles.items() if profile.scale is None])
    return np.asarray(rows.loc[on_scale & (rows["form"] == "score"), "value"].dropna(), dtype=float)


def check_strays(returned: Returned, run: Run) -> None:
    """Refuse a rater's failure code or slip, as `quick` does in a rater's column."""
    if returned.header.form != "rate" or not (scale := open_scale(run.concept, run.procedure.indicators)):
        return
    given = [said for key, said in returned.answers.items() if (key[0], key[-1]) == ("rating", "answer")]
    refuse_strays(
        [cell or "" for cell, _ in given], [where for _, where in given], level=scale.level, known=known_answers(run)
    )
