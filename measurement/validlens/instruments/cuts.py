"""Cut points: how an instrument's probabilities or graded scores become answers on the concept's scale."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import AfterValidator, BeforeValidator

from validlens.errors import InputError, counted, suggest
from validlens.instruments.operationalization import Operationalization
from validlens.instruments.scales import Binary, Categorical, Nominal, Ordinal, Preference, Scale
from validlens.spec import Text
from validlens.tables.observations import COLUMNS, OVERALL, Observations

_ANSWER = ["item", "rater", "repeat"]


def _as_sequence(value: Any) -> Any:
    return (value,) if isinstance(value, int | float) else value


def _rising(points: tuple[float, ...]) -> tuple[float, ...]:
    if any(low > high for low, high in pairwise(points)):
        raise ValueError("Give the cut points from low to high.")
    return points


_Points = Annotated[tuple[float, ...], BeforeValidator(_as_sequence), AfterValidator(_rising)]
CutPoints = _Points | dict[Text, _Points]
"""One point fewer than the scale has options, or such points for each indicator that is cut."""


def cut_scales(plan: Operationalization, own: Scale | None) -> dict[str, Categorical]:
    """Return the indicators at which an instrument could be cut. One with a scale of its own answers the whole item."""
    scales: dict[str, Scale] = {name: indicator.scale for name, indicator in plan.indicators.items()}
    if own is not None and len(scales) > 1:
        scales = {OVERALL: plan.item_scale}
    return {
        name: scale
        for name, scale in scales.items()
        if isinstance(scale, Binary | Ordinal) and not isinstance(scale, Preference) and not isinstance(own, Nominal)
    }


def grades(rows: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    """Return one indicator's answers, with the number to cut as each one's `value`.

    It is the expected answer if the instrument gives probabilities, which for yes and no is the probability of yes.
    Otherwise it is the answer itself. An answer whose probabilities are missing has none.
    """
    answers = rows[rows["form"].isin(["choice", "score"])]
    probs = rows[rows["form"] == "probs"]
    if probs.empty or not isinstance(scale, Categorical):
        return answers
    codes = probs["option"].map(dict(zip(scale.options, scale.codes, strict=True))).astype(float)
    sums = probs.assign(weighted=probs["value"] * codes).groupby(_ANSWER)[["value", "weighted"]].sum()
    expected = sums["weighted"] / sums["value"].where(sums["value"] > 0)
    value = expected.reindex(pd.MultiIndex.from_frame(answers[_ANSWER])).to_numpy(dtype=float)
    answered = (answers["missing"] == "").to_numpy()
    unscored = answered & np.isnan(value)
    return answers.assign(
        value=np.where(answered, value, np.nan),
        missing=answers["missing"].mask(unscored, "unparseable"),
        note=answers["note"].mask(unscored, "There are no probabilities to cut."),
    )


def is_graded(rows: pd.DataFrame, scale: Scale) -> bool:
    """Return whether one indicator's answers say more than yes or no."""
    return not isinstance(scale, Binary) or bool((rows["form"] == "probs").any())


def cut(observed: Observations, cut_at: CutPoints | None, plan: Operationalization, own: Scale | None) -> Observations:
    """Return one instrument's observations with each answer decided by the cut points. A missing one stays missing."""
    if cut_at is None or observed.frame.empty:
        return observed
    frame, name = observed.frame, observed.frame["instrument"].iloc[0]
    scales = cut_scales(plan, own)
    # Probabilities on an instrument's own scale are not those of the concept's options.
    kept = np.full(len(frame), own is None)
    parts = []
    for indicator, points in points_by_indicator(name, cut_at, scales).items():
        scale, about = scales[indicator], (frame["indicator"] == (OVERALL if own else indicator)).to_numpy()
        if about.any() and not is_graded(frame[about], own or scale) and (frame["missing"][about] == "").any():
            raise InputError(
                f"{name!r} answers only yes or no, so cut_at= has nothing to cut. Ask a judge for forms='probs', or "
                "give an instrument that scores a scale= of its own."
            )
        graded = grades(frame[about], own or scale)
        value = graded["value"].to_numpy()
        place, known = np.searchsorted(points, value, side="right"), ~np.isnan(value)
        parts.append(
            graded.assign(
                indicator=indicator,
                form="choice",
                value=np.where(known, scale.codes[place], np.nan),
                option=np.where(known, np.array(scale.options, dtype=object)[place], ""),
            )
        )
        kept &= ~(about & frame["form"].isin(["choice", "score"]).to_numpy())
    joined = pd.concat([*parts, frame[kept]]).sort_index(kind="stable")
    return replace(observed, frame=Observations.of(name, {at: joined[at].to_numpy() for at in COLUMNS[1:]}).frame)


def points_by_indicator(name: str, cut_at: CutPoints, scales: Mapping[str, Categorical]) -> dict[str, Sequence[float]]:
    """Return an instrument's cut points for each indicator that has any, or refuse those that do not fit its scale."""
    if not scales:
        raise InputError(f"cut_at= gives answers on a Binary or an Ordinal scale, and {name!r} has none to give.")
    given = cut_at if isinstance(cut_at, dict) else dict.fromkeys(scales, cut_at)
    for indicator, points in given.items():
        if indicator not in scales:
            raise InputError(f"{name!r} cannot be cut at {indicator!r}. {suggest(indicator, scales)}")
        if len(points) != (needed := len(scales[indicator].options) - 1):
            raise InputError(
                f"{name!r} has {counted(len(points), 'cut point')}, and answers of {scales[indicator]} need {needed}."
            )
    return dict(given)
