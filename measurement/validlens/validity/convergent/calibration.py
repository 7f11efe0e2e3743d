"""Whether an instrument's probabilities mean what they say."""

from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import SerializeAsAny
from typing_extensions import override

from validlens.instruments.scales import Binary, Categorical
from validlens.stats.calibration import Band, calibration_bands, calibration_error
from validlens.stats.estimate import Floats
from validlens.stats.intervals import rescaled
from validlens.validity.core.bars import AtMost, Bar
from validlens.validity.core.check import Check, Named
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import LEVEL, Chart, Finding, Series
from validlens.wording import figure, quoted, sentence


class Calibration(Check):
    """Where the instrument says "80% likely", does a reference give that answer about 80 times in 100?

    Probabilities are put in five bands: those of yes for a yes-or-no indicator, and those of the likeliest option
    for any other. The statistic is the mean distance between a band's probability and the reference's share.

    Attributes:
        reference: The instrument whose answers the probabilities are held against.
        expect: The bar for that distance.
    """

    lens = "convergent"

    reference: Named
    expect: SerializeAsAny[Bar] = AtMost(0.1, default=True)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        indicators = list(evidence.plan.indicators)
        for indicator in indicators if len(indicators) > 1 and evidence.profile().scale is None else [None]:
            yield self._finding(evidence, indicator)

    def _finding(self, evidence: Evidence, indicator: str | None) -> Finding:
        ours, theirs = evidence.label(), evidence.label(self.reference)
        about = f" for {quoted(indicator)}" if indicator else ""
        question = f"Did the probabilities from {ours}{about} match how often {theirs} gave those answers?"
        table, labels = evidence.probabilities(indicator=indicator), evidence.scores(self.reference, indicator)
        scale, labelled = labels.scale, evidence.population & (labels.known | labels.tied)
        if table is None or not isinstance(scale, Categorical) or len(scale.options) != table.shape[1]:
            lacking = f"{sentence(ours)} gave no probabilities{about} for the answers that {theirs} chose among."
        elif not (used := labelled & ~np.isnan(table[:, 0])).any():
            lacking = f"No item had both a probability from {ours} and an answer from {theirs}{about}."
        else:
            stated, outcome = _stated_and_seen(scale, table[used], labels.shares[used])
            design = evidence.design(self.reference).subset(used)
            bands, estimate = calibration_bands(stated, outcome, design), calibration_error(stated, outcome, design)
            worst = max(bands, key=lambda band: band.weight * abs(band.stated - (band.seen.value or 0)))
            n_missing = int((evidence.population & evidence.scores().asked & labels.asked & ~used).sum())
            # Each item without a probability or a label could add to the distance, or cancel it, by its own share.
            lost = n_missing / (n_missing + estimate.n)
            shifts = -min(lost, (1 - lost) * (estimate.value or 0)), lost
            return Finding.measured(
                estimate,
                self.expect,
                bounds=[rescaled(estimate, 1 - lost, shift) for shift in shifts if lost],
                statistic="calibration_error",
                indicator=indicator,
                label="average distance between a probability and how often it held",
                unit="gap",
                question=question,
                summary=f"For {worst.seen.n:,} {evidence.noun}, {ours} put the chance of "
                f"{'a yes' if isinstance(scale, Binary) else 'its answer'}{about} at about "
                f"{figure(worst.stated, 'share')}, and {theirs} gave that answer for "
                f"{figure(worst.seen.value or 0, 'share')}. That was the mismatch that weighed most.",
                n_missing=n_missing,
                sufficient=False,
                charts=(_chart(bands, ours, theirs),),
                remedy="Do not read its probabilities as chances, and do not add them up into a rate.",
                **evidence.limits(self.reference),
            )
        return Finding(
            statistic="calibration_error",
            question=question,
            summary=lacking,
            indicator=indicator,
            verdict="not_examined",
            reference=self.reference,
            next_step="Obtain probabilities and reference answers for the same items and the same question.",
        )


def _stated_and_seen(scale: Categorical, table: Floats, given: Floats) -> tuple[Floats, Floats]:
    """Return each item's probability of yes, or of its likeliest option, and how far the reference gave that answer.

    A tied label is shared among its options, and options that are equally likely take equal parts.
    """
    if isinstance(scale, Binary):
        return table[:, 1], given[:, 1]
    top = table.max(axis=1)
    return top, np.average(given, axis=1, weights=np.isclose(table, top[:, None]))


def _chart(bands: Sequence[Band], ours: str, theirs: str) -> Chart:
    low, high = zip(*(band.seen.interval(LEVEL) or (0.0, 1.0) for band in bands), strict=True)
    stated, seen = tuple(band.stated for band in bands), tuple(band.seen.value or 0.0 for band in bands)
    return Chart(
        kind="lines",
        title="Stated probabilities, and how often they held",
        description=f"The share of answers that {theirs} gave, at each level of probability stated by {ours}. "
        "Probabilities that mean what they say follow the diagonal.",
        x_label="Stated probability",
        y_label="Share that held",
        series=(
            Series(name=sentence(ours), x=stated, y=seen, low=low, high=high),
            Series(name="A perfect match", x=(0.0, 1.0), y=(0.0, 1.0)),
        ),
    )
