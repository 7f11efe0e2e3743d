"""The base of the checks that set a benchmark's totals beside figures from elsewhere, with models as the unit."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import Field, SerializeAsAny
from typing_extensions import override

from validlens import stats
from validlens.errors import counted
from validlens.spec import Text
from validlens.stats.estimate import Estimate, Floats
from validlens.stats.ranks import mass_below
from validlens.tables.cells import fold_name
from validlens.validity.core.bars import AtLeast, Bar
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Chart, Finding, Series
from validlens.validity.shared.questions import QuestionCheck

FEWEST_MODELS = 10
"""With fewer models than this, even a perfect correlation among related models says little."""
_SWEEPS = 5


class OutsideCheck(QuestionCheck):
    """Spearman's correlation between the models' totals and a figure from elsewhere. Baselines are left out.

    Attributes:
        name: What the other figure is called.
        scores: Each model's figure there.
        published: This benchmark's totals, on the same scale, for models whose answers the study does not hold.
        expect: The bar. Use `AtMost` where the other figure should fall as the score rises.
    """

    name: Text
    scores: dict[Text, float] = Field(min_length=1)
    published: dict[Text, float] = Field(default_factory=dict)
    expect: SerializeAsAny[Bar] = AtLeast(0.5, default=True)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        table = self.table(evidence)
        own = np.c_[table.averages, table.lowest.mean(axis=1), table.highest.mean(axis=1)].round(12)  # Ties stay ties.
        totals = {fold_name(model): [total] * 3 for model, total in self.published.items()}
        totals |= {
            fold_name(model): row for model, row in zip(table.takers, own.tolist(), strict=True) if not np.isnan(row[0])
        }
        outside = {fold_name(model): score for model, score in self.scores.items()}
        both = sorted((totals.keys() & outside.keys()) - set(map(fold_name, self.baselines)))
        ours, theirs = (
            np.array([totals[model] for model in both]).reshape(-1, 3),
            np.array([outside[at] for at in both]),
        )
        caveats = []
        if unmatched := len(set(map(fold_name, table.takers)) - outside.keys()):
            caveats.append(
                f"It leaves out {counted(unmatched, 'model')} with no figure under that name in {self.name}."
            )
        if borrowed := len(set(both) - set(map(fold_name, table.takers))):
            caveats.append(f"For {counted(borrowed, 'model')} it uses published totals, which were not recomputed.")
        chart = Chart(
            kind="points",
            title=f"Each model's score beside {self.name}",
            description=f"One point a model: its score on this benchmark across, and its figure on {self.name} up.",
            x_label="Score on this benchmark",
            y_label=self.name,
            series=(Series(name="Models", x=tuple(ours[:, 0].tolist()), y=tuple(theirs.tolist())),),
        )
        spans = np.stack([ours[:, 1:], np.c_[theirs, theirs]], axis=1)
        yield order_finding(
            ours[:, 0],
            theirs,
            spans if table.unanswered else None,
            self.expect,
            other=self.name,
            caveats=caveats,
            charts=(chart,) if both else (),
        )


def order_finding(
    ours: Floats, theirs: Floats, spans: Floats | None, bar: Bar, *, other: str, caveats: list[str], **fields: Any
) -> Finding:
    """Return the finding on whether two figures put models in the same order.

    Args:
        ours: Each model's measurement.
        theirs: Its other figure.
        spans: Where answers are missing, how low and high each could be: by model, by side, and by end.
        bar: The bar for Spearman's correlation.
        other: What the other figure is called.
        caveats: Limits of the finding.
        **fields: Its other fields.
    """
    estimate, few = stats.spearman(ours, theirs), len(ours) < FEWEST_MODELS
    if few and estimate.value is not None:
        reason = f"{len(ours)} models are too few: their order could easily match, or clash, by chance"
        estimate = Estimate(value=estimate.value, method="no interval", n=len(ours), undefined=reason)
    return Finding.measured(
        estimate,
        bar,
        bounds=() if spans is None or few else _extreme_orders(spans),
        statistic="model_spearman",
        label="how far the two orders agree, from -1 to 1",
        question=f"Does it put models in the same order as {other} does?",
        summary=f"We compared the order of {len(ours)} models on this measurement with their order on {other}.",
        caveats=["Models of one family are alike, so they carry less evidence than their number suggests.", *caveats],
        unsettled=f"Take both measurements of at least {FEWEST_MODELS} models, from several families." if few else None,
        remedy="Find out whether the two measure different things, or whether one of them is faulty.",
        **fields,
    )


def _extreme_orders(spans: Floats) -> list[Estimate]:
    """Return the lowest and the highest correlation found by moving one result at a time within its span.

    Args:
        spans: Indexed by model, by measurement or benchmark, and by low or high.
    """
    spans = spans[np.isfinite(spans).all(axis=(1, 2))]
    extremes = []
    for sign in (-1, 1):
        results = spans.mean(axis=2)
        for model, side in np.tile(np.argwhere(spans[..., 0] < spans[..., 1]), (_SWEEPS, 1)):
            # It does best at the place that its other result holds, and worst at the opposite one.
            place = mass_below(sign * results[:, 1 - side], np.ones(len(results)))[model]
            others = np.sort(np.delete(results[:, side], model))
            wanted = np.interp(place, np.arange(1, len(results)), others, -np.inf, np.inf)
            results[model, side] = np.clip(wanted, *spans[model, side])
        extremes.append(stats.spearman(*results.T))
    return extremes
