"""Plans a budget of labels: the interval and the verdicts that it can be expected to give, before any is spent."""

from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from validlens.sampling.draw import DEVELOPMENT, labels_for_flags
from validlens.spec import Spec
from validlens.stats.allocation import expected_width, rates_by_flag
from validlens.stats.table import Statistic, Table
from validlens.stats.table_statistics import Flags
from validlens.validity.consequential import ErrorGaps
from validlens.validity.convergent import Agreement
from validlens.validity.core.bars import Bar
from validlens.validity.core.finding import LEVEL

REPLICATIONS = 2000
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
        width: The expected width of the corrected 95% interval, from the sealed labels.
        checks: What the checks would say, from the sealed labels.
        untouched_width: The width if the judge is never adjusted, so that the development labels correct it too.
    """

    flagged: int
    unflagged: int
    width: float
    checks: tuple[Outlook, ...]
    untouched_width: float | None = None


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
        development: The share of the labels set aside for adjusting the judge, as in `draw_sample`.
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
    development: float = Field(default=DEVELOPMENT, ge=0, lt=1)
    seed: int = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.labels > self.items:
            raise ValueError(f"{self.labels:,} labels is more than the {self.items:,} items. Give the number of items.")
        return self

    def width_without_judge(self) -> float:
        """Return the expected width of the 95% interval from the sealed labels alone, drawn at random."""
        return expected_width([1.0], [self.prevalence], [self._sealed(self.labels)], self.items)

    def simple_random(self) -> Allocation:
        """Return what a simple random sample would give, if it holds the expected number of flagged items."""
        flagged = self._rates[0]
        return self._allocation(int(np.clip(round(flagged * self.labels), 1, self.labels - 1)), weighted=False)

    def best(self) -> Allocation:
        """Return the split between flagged and unflagged items that `draw_sample` makes, for a narrow interval."""
        flagged = int(np.clip(round(self._rates[0] * self.items), 1, self.items - 1))
        return self._allocation(labels_for_flags(flagged, self.items - flagged, self.labels), weighted=True)

    @property
    def _rates(self) -> tuple[float, float, float]:
        return rates_by_flag(self.prevalence, self.sensitivity, self.specificity)

    def _sealed(self, labels: int) -> int:
        return max(round(labels * (1 - self.development)), 1)

    def _allocation(self, on_flags: int, *, weighted: bool) -> Allocation:
        flagged, *rates = self._rates
        shares, sizes = [flagged, 1 - flagged], [on_flags, self.labels - on_flags]
        trials = self._simulate(sizes, weighted=weighted)
        outlooks = tuple(
            _outlook(statistic, bar, value, *trials[statistic], findings_in_lens=len(lens))
            for lens in self._expected()
            for statistic, (bar, value) in lens.items()
            if bar is not None
        )
        return Allocation(
            flagged=sizes[0],
            unflagged=sizes[1],
            width=expected_width(shares, rates, [self._sealed(size) for size in sizes], self.items),
            checks=outlooks,
            untouched_width=expected_width(shares, rates, sizes, self.items),
        )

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

    def _simulate(self, drawn: list[int], *, weighted: bool) -> dict[str, tuple[Table, Statistic]]:
        """Label many samples, and return each finding's tables and its function of them."""
        flagged, *rates = self._rates
        rng, group = np.random.default_rng(self.seed), np.array([self.group_share, 1 - self.group_share])
        # The strata are the flagged items in the group and outside it, then the others likewise.
        answers, inside = np.array([1, 1, 0, 0]), np.array([True, False, True, False])
        shares = np.outer([flagged, 1 - flagged], group).ravel()
        chances = np.outer(drawn, group).ravel() / self.labels if weighted else shares
        labels = rng.multinomial(self._sealed(self.labels), chances, REPLICATIONS)
        sizes = np.maximum(rng.multinomial(self.items, shares, REPLICATIONS), labels)
        by_group = Table.from_counts(sizes=sizes, labels=labels, positives=rng.binomial(labels, np.repeat(rates, 2)))
        overall, flags = by_group.pooled([0, 0, 1, 1]), Flags([1, 0])
        first, rest = Flags(answers, inside), Flags(answers, ~inside)
        return {
            "kappa": (overall, flags.kappa()),
            "sensitivity": (overall, flags.sensitivity()),
            "precision": (overall, flags.precision()),
            "false_flag_gap": (by_group, first.false_flag_rate() - rest.false_flag_rate()),
            "miss_gap": (by_group, first.miss_rate() - rest.miss_rate()),
        }


def _outlook(name: str, bar: Bar, value: float, tables: Table, statistic: Statistic, findings_in_lens: int) -> Outlook:
    """Count the simulated verdicts. `against` is judged on the widest interval that the lens could ask for."""
    defined = np.isfinite(tables.value(statistic))
    narrow, wide = (
        np.column_stack(tables.limits(statistic, level))[defined].tolist()
        for level in (LEVEL, 1 - (1 - LEVEL) / findings_in_lens)
    )
    supports, against = sum(bar.contains(*each) for each in narrow), sum(bar.excludes(*each) for each in wide)
    return Outlook(
        statistic=name, bar=bar, value=value, supports=supports / REPLICATIONS, against=against / REPLICATIONS
    )
