"""Plans a budget of labels: the interval and the verdicts that it can be expected to give, before any is spent."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from validlens import stats
from validlens.spec import Spec
from validlens.stats.allocation import best_split, expected_width, rates_by_flag
from validlens.stats.estimate import Design, Estimate
from validlens.validity.consequential import ErrorGaps
from validlens.validity.convergent import Agreement
from validlens.validity.core.bars import Bar
from validlens.validity.core.finding import LEVEL

REPLICATIONS = 200
SETTLED = 0.8
"""A check counts as one that the budget can settle if it ends in a verdict at least this often."""

_Share = Annotated[float, Field(gt=0, lt=1)]


class Outlook(Spec):
    """How one check would end, with its default bar, if the guesses hold.

    Attributes:
        statistic: The finding's name.
        bar: The bar.
        value: The statistic's value under the guesses.
        supports: The chance that it supports.
        against: The chance that it is against.
    """

    statistic: str
    bar: Bar
    value: float
    supports: float
    against: float

    @property
    def settled(self) -> bool:
        """Whether the check would end in a verdict four times in five."""
        return self.supports + self.against >= SETTLED


class Allocation(Spec):
    """One way to choose the items to label.

    Attributes:
        flagged: The labels spent on items that the judge flagged.
        unflagged: The labels spent on the rest.
        width: The expected width of the corrected 95% interval.
        checks: What the checks that use the labels would say.
    """

    flagged: int
    unflagged: int
    width: float
    checks: tuple[Outlook, ...]


class _Expected(NamedTuple):
    """A finding that the labels would give: its default bar, and its value under the guesses."""

    bar: Bar | None
    value: float


class LabelPlan(Spec):
    """A budget of labels for a yes-or-no judge, and what it would buy.

    Items are taken to be independent, and the labels to be free of error. Clusters widen every interval.

    Attributes:
        labels: How many items people will label.
        prevalence: A guess at the share of items that show the concept.
        items: How many items the judge reads.
        sensitivity: A guess at the share of those showing the concept that the judge flags.
        specificity: A guess at the share of the others that it passes over.
        group_share: The share of the items in a group whose error rates will be compared with the rest.
        seed: Seeds the simulation of the checks.

    Example:
        >>> import validlens as vl
        >>> plan = vl.LabelPlan(labels=300, prevalence=0.05)
        >>> best = plan.best()
        >>> best.flagged + best.unflagged
        300
        >>> best.width < plan.width_without_judge()
        True
    """

    labels: int = Field(ge=10, le=100_000)
    prevalence: _Share
    items: int = 10_000
    sensitivity: _Share = 0.9
    specificity: _Share = 0.98
    group_share: _Share = 0.2
    seed: int = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.labels > self.items:
            raise ValueError(f"{self.labels:,} labels is more than the {self.items:,} items. Give the number of items.")
        return self

    def width_without_judge(self) -> float:
        """Return the expected width of the 95% interval from a simple random sample of labels alone."""
        return expected_width([1.0], [self.prevalence], [self.labels], self.items)

    def simple_random(self) -> Allocation:
        """Return what a simple random sample would give, if it holds the expected number of flagged items."""
        flagged = self._rates[0]
        return self._allocation(int(np.clip(round(flagged * self.labels), 1, self.labels - 1)), weighted=False)

    def best(self) -> Allocation:
        """Return the split between flagged and unflagged items that gives the narrowest interval."""
        flagged, *rates = self._rates
        return self._allocation(best_split(flagged, (rates[0], rates[1]), self.labels, self.items), weighted=True)

    @property
    def _rates(self) -> tuple[float, float, float]:
        return rates_by_flag(self.prevalence, self.sensitivity, self.specificity)

    def _allocation(self, on_flags: int, *, weighted: bool) -> Allocation:
        flagged, *rates = self._rates
        sizes = [on_flags, self.labels - on_flags]
        rng = np.random.default_rng(self.seed)
        trials = [self._simulate(sizes, rng, weighted=weighted) for _ in range(REPLICATIONS)]
        outlooks = tuple(
            _outlook(statistic, bar, value, [trial[statistic] for trial in trials], findings_in_lens=len(lens))
            for lens in self._expected()
            for statistic, (bar, value) in lens.items()
            if bar is not None
        )
        width = expected_width([flagged, 1 - flagged], rates, sizes, self.items)
        return Allocation(flagged=sizes[0], unflagged=sizes[1], width=width, checks=outlooks)

    def _expected(self) -> list[dict[str, _Expected]]:
        """Return, for each lens that uses the labels, its findings by statistic."""
        flagged, precision, _ = self._rates
        hits, p = flagged * precision, self.prevalence
        agreement, gaps = Agreement(reference="people"), ErrorGaps(reference="people")
        convergent = {
            "kappa": _Expected(agreement.expect, 2 * (hits - flagged * p) / (flagged + p - 2 * flagged * p)),
            "sensitivity": _Expected(agreement.sensitivity, self.sensitivity),
            "precision": _Expected(agreement.precision, precision),
        }
        consequential = {"false_flag_gap": _Expected(gaps.false_flags, 0.0), "miss_gap": _Expected(gaps.misses, 0.0)}
        return [convergent, consequential]

    def _simulate(self, sizes: list[int], rng: np.random.Generator, *, weighted: bool) -> dict[str, Estimate]:
        """Label one sample, and return the estimate of each statistic."""
        flagged, *rates = self._rates
        judge = np.repeat([True, False], sizes) if weighted else rng.random(self.labels) < flagged
        truth = rng.random(self.labels) < np.where(judge, *rates)
        group = rng.random(self.labels) < self.group_share
        design = Design(weights=np.where(judge, flagged / sizes[0], (1 - flagged) / sizes[1]) if weighted else None)
        return {
            "kappa": stats.cohen_kappa(judge, truth, design, categories=2),
            "sensitivity": stats.share_among(judge, truth, design),
            "precision": stats.proportion(truth[judge], design.subset(judge)),
            "false_flag_gap": stats.difference_among(judge, ~truth, group, design),
            "miss_gap": stats.difference_among(~judge, truth, group, design),
        }


def _outlook(statistic: str, bar: Bar, value: float, estimates: Sequence[Estimate], findings_in_lens: int) -> Outlook:
    """Count the simulated verdicts. `against` is judged on the widest interval that the lens could ask for."""
    supports = against = 0
    for estimate in estimates:
        narrow, wide = estimate.interval(LEVEL), estimate.interval(1 - (1 - LEVEL) / findings_in_lens)
        if narrow and wide:
            supports, against = supports + bar.contains(*narrow), against + bar.excludes(*wide)
    return Outlook(
        statistic=statistic, bar=bar, value=value, supports=supports / len(estimates), against=against / len(estimates)
    )
