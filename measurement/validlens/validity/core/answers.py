"""From observations to one value an item: indicators first, then repeats, then raters."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from validlens.errors import InstrumentError, suggest
from validlens.instruments.aggregation import Aggregation, Mean, named, tied_options
from validlens.instruments.operationalization import Operationalization
from validlens.instruments.scales import Binary, Categorical, Scale, bounds_of
from validlens.stats.estimate import Bools, Floats, Ints
from validlens.tables.items import ItemTable
from validlens.tables.observations import OVERALL


@dataclass(frozen=True)
class Answers:
    """Answers in long form, as parallel arrays sorted by item, rater and repeat.

    Attributes:
        scale: The scale of the values.
        item: Each answer's position among the study's items.
        rater: Its rater's position in `raters`.
        repeat: Its repeat; 0 once repeats are combined.
        value: Its code, or NaN if it is unknown.
        abstained: Whether it is unknown only because the rater chose to pass.
        raters: The raters' names.
        ties: See `Scores`.
    """

    scale: Scale
    item: Ints
    rater: Ints
    repeat: Ints
    value: Floats
    abstained: Bools
    raters: tuple[str, ...]
    ties: Floats | None = None

    def select(self, keep: Bools) -> "Answers":
        """Return the answers picked by a mask."""
        arrays = ("item", "rater", "repeat", "value", "abstained")
        ties = None if self.ties is None else self.ties[keep]
        return replace(self, ties=ties, **{name: getattr(self, name)[keep] for name in arrays})

    def combined(self, aggregation: Aggregation, *, across_raters: bool) -> "Answers":
        """Combine each rater's repeats, or all the answers about each item.

        A rater who passed casts no vote. Any other missing answer is an unknown vote, which may decide the result.
        """
        key = self.item if across_raters else self.item * len(self.raters) + self.rater
        first = np.diff(key, prepend=-1) != 0
        group = np.cumsum(first) - 1
        votes = self.value[~self.abstained]
        counts = np.bincount(group[~self.abstained], minlength=int(first.sum()))
        starts = np.cumsum(counts) - counts
        value = np.full(len(counts), np.nan)
        ties = np.zeros((len(counts), len(self.scale.options) if isinstance(self.scale, Categorical) else 0))
        for count in np.unique(counts[counts > 0]):
            rows = np.flatnonzero(counts == count)
            block = votes[starts[rows, None] + np.arange(count)]
            value[rows] = aggregation.combine(block, self.scale, _nothing)
            if count > 1 and isinstance(self.scale, Categorical):
                ties[rows] = tied_options(aggregation, block, self.scale)
            elif self.ties is not None:
                ties[rows] = self.ties[~self.abstained][starts[rows]]
        # A lone vote is left as it is, and so is its scale.
        scale = (
            self.scale if np.array_equal(value, self.value, equal_nan=True) else aggregation.result_scale(self.scale)
        )
        zeros = np.zeros(len(value), dtype=np.intp)
        split = ties if ties.any() and scale == self.scale else None
        return Answers(scale, self.item[first], self.rater[first], zeros, value, counts == 0, self.raters, split)


@dataclass(frozen=True)
class Scores:
    """One value for each of the study's items.

    Attributes:
        scale: The scale of the values.
        values: Codes, with NaN where there is none. Where raters or repeats tie, the value is midway between their
            answers, such as a half for yes and no. A tie of nominal answers has none.
        asked: Which items the instrument was given. One that it was never given is not missing.
        ties: A tied item's share in each option, and zeros for any other, shaped (items, options). None without ties.
    """

    scale: Scale
    values: Floats
    asked: Bools
    ties: Floats | None = None

    @property
    def tied(self) -> Bools:
        """Which items are split between answers."""
        if isinstance(self.scale, Binary):
            return (self.values > 0) & (self.values < 1)
        return np.zeros(len(self.values), dtype=bool) if self.ties is None else np.asarray(self.ties.any(axis=1))

    @property
    def shares(self) -> Floats:
        """Each item's share in each of the scale's options, shaped (items, options). NaN without an answer."""
        if not isinstance(self.scale, Categorical):
            raise InstrumentError(f"Only a scale of options has shares, and this one is {self.scale}.")
        shares = self.scale.shares(self.values)
        if self.ties is None or isinstance(self.scale, Binary):
            return shares
        return np.where(self.tied[:, None], self.ties, shares)

    @property
    def known(self) -> Bools:
        """Which items have a value."""
        return self._known.copy()

    @cached_property
    def _known(self) -> Bools:
        return ~np.isnan(self.values)

    @property
    def missing(self) -> Bools:
        """Which items were asked about and have no value."""
        return self.asked & ~self._known

    @property
    def extremes(self) -> tuple[float, float]:
        """The ends of the scale; where it has none, the lowest and the highest value seen."""
        seen = self.values[self.known] if self.known.any() else np.zeros(1)
        low, high = self.scale.limits
        return float(seen.min() if low is None else low), float(seen.max() if high is None else high)

    @cached_property
    def rounding(self) -> float:
        """The gap between two figures of these values that floating-point error alone could make."""
        return 1e-12 * float(np.abs(self.values[self._known]).max(initial=0))

    def filled(self, high: Bools | bool) -> Floats:
        """Return the values with each missing one at the high extreme where `high`, and at the low one elsewhere."""
        lowest, highest = self.extremes
        return np.where(self.missing, np.where(high, highest, lowest), self.values)


def read_answers(
    rows: pd.DataFrame,
    items: ItemTable,
    plan: Operationalization,
    own_scale: Scale | None,
    indicator: str | None,
    panel: Floats | None = None,
) -> Answers:
    """Return one instrument's answer for each item, rater and repeat.

    Args:
        rows: Its observations.
        items: The study's items.
        plan: The operationalization.
        own_scale: Its scale, if it measures something other than the concept.
        indicator: The one indicator to read. None combines them all.
        panel: What all its raters together gave, shaped (items, indicators). If given, it stands in for the
            indicators that a rater left blank or passed on.
    """
    form, names = rows["form"].to_numpy(), rows["indicator"].to_numpy()
    keep = ((form == "choice") | (form == "score")) & (True if indicator is None else names == indicator)
    item = items.positions(rows["item"].to_numpy()[keep])
    rater, raters = pd.factorize(rows["rater"].to_numpy()[keep], sort=True)
    repeat = rows["repeat"].to_numpy()[keep]
    shape = (len(items), max(len(raters), 1), int(repeat.max(initial=0)) + 1)
    keys, answer = np.unique(np.ravel_multi_index((item, rater, repeat), shape), return_inverse=True)

    indicators = list(plan.indicators)
    codes, answered = pd.factorize(names[keep])
    places = {name: place for place, name in enumerate([*(name for name in indicators if name != OVERALL), OVERALL])}
    if unknown := [name for name in answered if name not in places]:
        name = unknown[0]
        raise InstrumentError(
            f"An instrument answered {name!r}, which is not an indicator. {suggest(name, indicators)}"
        )
    column = np.array([places[name] for name in answered], dtype=np.intp)[codes]
    table = np.full((len(keys), len(indicators) + 1), np.nan)
    table[answer, column] = rows["value"].to_numpy()[keep]
    scales = {name: each.scale for name, each in plan.indicators.items()}
    for name in answered:
        _check_on_scale(name, table[:, places[name]], own_scale or scales.get(name, plan.item_scale))
    is_tried = rows["missing"].to_numpy()[keep] != "abstained"
    tried = np.zeros(table.shape, dtype=bool)
    tried[answer[is_tried], column[is_tried]] = True
    item, rater, repeat = np.unravel_index(keys, shape)
    if own_scale is not None or indicator is not None:
        scale = own_scale or plan.indicators[indicator or ""].scale
        value = np.fmax.reduce(table, axis=1)
    else:
        scale = plan.item_scale
        value = _per_item(plan, table[:, :-1])
        value = np.where(np.isnan(value), table[:, -1], value)
        if panel is not None:
            value = _completed(plan, value, table, tried, item, panel)
    return Answers(scale, item, rater, repeat, value, tried.sum(axis=1) == 0, tuple(raters))


def _per_item(plan: Operationalization, values: Floats) -> Floats:
    return plan.per_item.combine(values, plan.indicator_scale, named("indicator", list(plan.indicators)))


def _completed(
    plan: Operationalization, value: Floats, table: Floats, tried: Bools, item: Ints, panel: Floats
) -> Floats:
    """Return the answers' values, with those that a blank left open completed by the item's other raters.

    Leaving a partial rater out would favour one end: under "any of", a lone yes is a whole answer and a lone no is not.

    Args:
        plan: The operationalization.
        value: Each answer's value from its rater alone.
        table: Its code for each indicator, and last for the whole item.
        tried: Which of those the rater answered or failed on. A failure is never filled in.
        item: Its item.
        panel: Each item's value on each indicator.
    """
    is_partial = np.isnan(value) & tried[:, :-1].any(axis=1) & ~tried[:, :-1].all(axis=1)
    filled = np.where(tried[:, :-1], table[:, :-1], panel[item])
    if plan.is_rubric and isinstance(plan.per_item, Mean):
        # Without two whole answers to set against each other, an item's average is that of its criteria's own values.
        partial, whole = (np.bincount(item, each)[item] for each in (is_partial, ~np.isnan(value)))
        is_pooled = (partial > 0) & (whole < 2) & tried[:, :-1].any(axis=1) & ~tried[:, -1]
        is_partial, filled = is_partial | is_pooled, np.where(is_pooled[:, None], panel[item], filled)
    # Where the others are split between yes and no, it is read both ways.
    is_split = (filled == 0.5) & isinstance(plan.indicator_scale, Binary)
    no, yes = (_per_item(plan, np.where(is_split, side, filled)) for side in (0.0, 1.0))
    return np.where(is_partial, Mean().combine(np.c_[no, yes], plan.item_scale, _nothing), value)


def _check_on_scale(indicator: str, values: Floats, scale: Scale) -> None:
    values, (low, high) = values[~np.isnan(values)], bounds_of(scale)
    off = (values < low) | (values > high)
    if isinstance(scale, Categorical):
        off |= ~np.isin(values, scale.codes)
    if off.any():
        raise InstrumentError(
            f"An instrument gave {values[off][0]:g} for {indicator!r}, which is not on the scale ({scale}). "
            "Make its rows with scale.record()."
        )


def _nothing(attribute: str) -> Any:
    raise InstrumentError(f"An aggregation asked for {attribute!r}, but raters and repeats have no such attribute.")
