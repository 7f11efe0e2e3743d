"""What a measurement gives on shuffled values, where there is nothing to find."""

from collections.abc import Iterator
from dataclasses import replace
from math import sqrt

import numpy as np
from pydantic import Field, PositiveFloat, SerializeAsAny
from typing_extensions import override

from validlens.instruments.aggregation import Aggregation
from validlens.stats.estimate import Estimate, Floats
from validlens.stats.intervals import ROUNDING, UNBOUNDED, t_limits, within
from validlens.validity.core.bars import Between
from validlens.validity.core.check import Check
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Chart, Exhibit, Finding, Series
from validlens.validity.shared.comparisons import groups_in
from validlens.validity.shared.population import population_bounds, population_statistic
from validlens.wording import figure, sentence


class Placebo(Check):
    """With the instrument's values shuffled across items, does the population's aggregation give its neutral value?

    Shuffling removes whatever the instrument knows about the items, so what is left comes from the attributes that the
    aggregation reads. The figure is the mean over the shuffles, and its interval is the range of a single shuffle.

    Attributes:
        neutral: The value that readers will take to mean "no effect".
        tolerance: How far from it the shuffled value may lie.
        aggregation: Examines this in place of the study's own, to find which step moves the value. The finding is then
            exploratory.
        shuffles: How many shuffles to make.
    """

    lens = "discriminant"

    neutral: float
    tolerance: PositiveFloat
    aggregation: SerializeAsAny[Aggregation] | None = None
    shuffles: int = Field(default=200, ge=20)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        scores, label = evidence.scores(), evidence.label()
        plan = evidence.plan.replace(population=self.aggregation or evidence.plan.population)
        evidence = replace(evidence, plan=plan)
        statistic = population_statistic(evidence, scores, evidence.design())
        used = evidence.population & scores.known
        groups = list(groups_in(evidence, evidence.items.group_columns[:1], used))
        parts = [np.flatnonzero(members) for members in (used, *(members for _, _, members in groups))]

        def measured(values: Floats) -> list[float]:
            return [statistic(values[part], part) if len(part) else np.nan for part in parts]

        random, values = np.random.default_rng(evidence.seed), scores.values.copy()
        real, draws = measured(values), np.empty((self.shuffles, len(parts)))
        by_id = parts[0][np.argsort(evidence.items.ids[used])]  # The order of the rows does not steer the shuffles.
        for draw in draws:
            values[by_id] = random.permutation(values[by_id])
            draw[:] = measured(values)
        estimate = within(_over_shuffles(draws[:, 0], int(used.sum())), population_bounds(evidence, scores))
        names = ("All", *(group for _, group, _ in groups))
        yield Finding.measured(
            estimate,
            Between(self.neutral - self.tolerance, self.neutral + self.tolerance),
            statistic="placebo" if self.aggregation is None else "placebo_variant",
            label="the result when the values are shuffled",
            question=f"If the values from {label} were dealt out at random, would the result be neutral?"
            if self.aggregation is None
            else f"Would shuffled values from {label} give a neutral result if it were worked out another way?",
            summary=self._summary(evidence, estimate, real[0]),
            n_missing=int((evidence.population & scores.missing).sum()),
            required=self.aggregation is None,
            exhibits=_exhibits(names, real, draws),
            charts=self._charts(plan.population, real[0], estimate),
            remedy="Read the result against the shuffled value, not the neutral one, or change how the items are "
            "combined so that the two are the same.",
        )

    def _summary(self, evidence: Evidence, placebo: Estimate, real: float) -> str:
        if placebo.value is None or not np.isfinite(real):
            return f"The result could not be worked out on these {evidence.noun}."
        other_way = f"Here the result is {self.aggregation}. " if self.aggregation else ""
        neutral = figure(self.neutral, "number")
        summary = (
            f"{other_way}Shuffling the values from {evidence.label()} makes them meaningless, so they should then "
            f"score a neutral {neutral}. They scored {figure(placebo.value, 'number')}, and the real ones "
            f"{figure(real, 'number')}."
        )
        if (real - self.neutral) * (real - placebo.value) < 0:
            sides = ("below", "above") if real < self.neutral else ("above", "below")
            return f"{summary} That is {sides[0]} neutral, yet {sides[1]} the shuffled score."
        return summary

    def _charts(self, result: Aggregation, real: float, placebo: Estimate) -> tuple[Chart, ...]:
        if placebo.value is None or not np.isfinite(real):
            return ()
        chart = Chart(
            kind="bars",
            title="The result, with real and with shuffled values",
            description=f"The real result is {figure(real, 'number')} and the shuffled one is "
            f"{figure(placebo.value, 'number')}. The neutral value is {figure(self.neutral, 'number')}.",
            x_label="Values",
            y_label=sentence(str(result)),
            series=(Series(name="Result", x=("Real", "Shuffled", "Neutral"), y=(real, placebo.value, self.neutral)),),
        )
        return (chart,)


def _over_shuffles(draws: Floats, n: int) -> Estimate:
    """Return the mean of the shuffles' results, with the range in which one more shuffle would fall."""
    if not np.isfinite(draws).all():
        return Estimate.because("the items lack something that the result needs", n=n)
    mean, spread = float(draws.mean()), float(draws.std(ddof=1))
    if spread <= ROUNDING * abs(mean):
        reason = "shuffling changes nothing: the values are all the same, or are combined without regard to the items"
        return Estimate(value=mean, method="no interval", n=n, undefined=reason)
    error = spread * sqrt(1 + 1 / len(draws))
    return Estimate(
        value=mean,
        method=f"prediction interval from {len(draws):,} shuffles",
        n=n,
        limits=lambda level: t_limits(mean, error, len(draws) - 1, level, UNBOUNDED),
    )


def _exhibits(names: tuple[str, ...], real: list[float], draws: Floats) -> tuple[Exhibit, ...]:
    if len(names) == 1:
        return ()
    columns = zip(real, draws.mean(axis=0), *np.quantile(draws, [0.05, 0.95], axis=0), strict=True)
    shown = [[figure(value, "number") if np.isfinite(value) else "none" for value in row] for row in columns]
    exhibit = Exhibit(
        title="Each group's result, with real and with shuffled values",
        columns=("Group", "Real", "Shuffled", "9 in 10 shuffles fell between"),
        rows=tuple((name, a, b, f"{low} and {high}") for name, (a, b, low, high) in zip(names, shown, strict=True)),
    )
    return (exhibit,)
