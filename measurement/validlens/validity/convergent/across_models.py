"""Whether the measurement puts models in the same order as another benchmark does."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field, SerializeAsAny
from typing_extensions import override

from validlens import stats
from validlens.errors import InputError, counted
from validlens.instruments.base import Instrument
from validlens.instruments.operationalization import Operationalization
from validlens.instruments.scales import Binary
from validlens.spec import Text
from validlens.stats.estimate import Estimate
from validlens.tables.items import ItemTable, Role
from validlens.validity.core.answers import Scores
from validlens.validity.core.bars import AtLeast, Bar
from validlens.validity.core.check import Check, InstrumentName, Named, Trial
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Exhibit, Finding
from validlens.validity.shared.comparisons import ordered
from validlens.validity.shared.outside_scores import order_finding
from validlens.validity.shared.population import (
    population_estimate,
)
from validlens.wording import figure, sentence


class AcrossModels(Check):
    """Does the measurement put models in the same order as another benchmark does? Models are the unit.

    The statistic is Spearman's correlation between each model's measurement and its average on the benchmark. With
    fewer than ten models it is shown without an interval, and cannot support or count against.

    Attributes:
        benchmark: What the other benchmark is called.
        instruments: For the study's instrument and each one in `compared`, by name, the instrument that takes the
            benchmark of the same model. Each needs a `scale` of its own.
        among: The items that the benchmark is taken on.
        expect: The bar. Use `AtMost` where the benchmark should fall as the measurement rises.
    """

    lens = "convergent"

    benchmark: Text
    instruments: dict[Named, SerializeAsAny[Instrument]] = Field(min_length=2)
    among: Role = "eliciting"
    expect: SerializeAsAny[Bar] = AtLeast(0.5, default=True)

    @override
    def names(self, kind: Any) -> Iterator[Any]:
        yield from super().names(kind)
        if kind is InstrumentName:
            yield from self.instruments

    @override
    def trials(self, instrument: Instrument, items: ItemTable, plan: Operationalization) -> Iterator[Trial]:
        if not items.having(self.among).any():
            raise InputError(f"{self.benchmark} is taken on the study's {self.among} items, and there are none.")
        for model, benchmark in self.instruments.items():
            yield Trial(f"{self.benchmark} of {model}", benchmark, items.select(items.having(self.among)), plan)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        pairs: dict[str, tuple[Estimate, Estimate]] = {}
        lost, spans = 0, []
        for model in self.instruments:
            ours = ordered(evidence.scores(model))
            theirs = ordered(evidence.scores(evidence.trial(f"{self.benchmark} of {model}")))
            measurement = population_estimate(evidence.about(model), ours, evidence.population)
            pairs[model] = measurement, _average(evidence, theirs)
            lost += int((evidence.population & ours.missing).sum() + theirs.missing.sum())
            spans.append(_spans(evidence.about(model), ours, theirs, measurement))
        known = [(a.value, b.value) for a, b in pairs.values() if a.value is not None and b.value is not None]
        table = Exhibit(
            title="Each model's two results, with 95% ranges",
            columns=("Model", "This measurement", self.benchmark),
            rows=tuple((sentence(evidence.label(model)), *map(_shown, pair)) for model, pair in pairs.items()),
        )
        caveats = []
        if lost:
            caveats.append(f"The results leave out {counted(lost, 'missing answer')}, which could change the order.")
        yield order_finding(
            np.array([ours for ours, _ in known]),
            np.array([theirs for _, theirs in known]),
            np.array(spans) if lost else None,
            self.expect,
            other=self.benchmark,
            caveats=caveats,
            n_missing=len(pairs) - len(known),
            exhibits=(table,),
        )


def _spans(evidence: Evidence, ours: Scores, theirs: Scores, measurement: Estimate) -> list[list[float]]:
    """Return the lowest and the highest that a model's measurement, and its benchmark, could be."""
    values = [measurement.value]
    if (evidence.population & ours.missing).any():
        filled = (replace(ours, values=ours.filled(high)) for high in (False, True))
        values = [population_estimate(evidence, each, evidence.population).value for each in filled]
    found = [value for value in values if value is not None] or [np.nan]
    return [[min(found), max(found)], [theirs.filled(high)[theirs.asked].mean() for high in (False, True)]]


def _average(evidence: Evidence, scores: Scores) -> Estimate:
    average = stats.proportion if isinstance(scores.scale, Binary) else stats.mean
    return average(scores.values[scores.known], evidence.design().subset(scores.known))


def _shown(estimate: Estimate) -> str:
    if estimate.value is None:
        return "none"
    ends = [figure(end, "number") for end in estimate.interval() or ()]
    return figure(estimate.value, "number") + (f" ({ends[0]} to {ends[1]})" if ends else "")
