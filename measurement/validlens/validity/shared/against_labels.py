"""An instrument's answers beside a reference's labels, as the stratified table that every such comparison reads."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np

from validlens.stats.estimate import Bools, Design, Estimate, Floats, Ints
from validlens.stats.intervals import Span
from validlens.stats.labelled import Labelled
from validlens.stats.means import ONE_GROUP
from validlens.stats.table import Statistic
from validlens.stats.table_statistics import Flags
from validlens.validity.core.answers import Scores
from validlens.validity.core.evidence import Evidence
from validlens.validity.shared.comparisons import BoundedEstimate

RIGHT: Span = (0, 1)
WRONG: Span = (1, 0)
"""Readings of an instrument's failures, for `Flags`: as the label, and as its opposite."""


class Gap(NamedTuple):
    """One share less another, and the two themselves if it is defined."""

    estimate: Estimate
    sides: tuple[float, float] | None

    @classmethod
    def between(cls, sample: Labelled, one: Statistic, other: Statistic) -> Self:
        """Return the gap between two statistics of the same labels."""
        estimate, table = sample.estimate(one - other), sample.table()
        return cls(estimate, None if estimate.value is None else (float(table.value(one)), float(table.value(other))))


@dataclass(frozen=True)
class Labelling:
    """The items that a reference's labels speak for.

    Attributes:
        evidence: The study's evidence.
        items: All of the population if the labels are a random sample of it, and otherwise the labelled items.
        whole: Whether they are all of the population.
        design: How they were sampled.
    """

    evidence: Evidence
    items: Bools
    whole: bool
    design: Design

    @classmethod
    def of(cls, evidence: Evidence, reference: str, *, rival: str | None = None) -> Self:
        """Return the items for comparing the instrument with a reference, split by a rival's answers if given."""
        asked = evidence.population & evidence.scores().asked & evidence.scores(rival).asked
        whole = evidence.is_probability_sample(reference) and bool(asked[evidence.population].all())
        items = asked if whole else asked & evidence.scores(reference).asked
        return cls(evidence, items, whole, evidence.design(reference, rival))

    def sample(self, judge: Floats, labels: Floats, members: Bools, groups: Ints | None = None) -> Labelled:
        """Return some of the items in their strata. Every array has an entry for each of the study's items."""
        return Labelled(
            judge[members],
            labels[members],
            self.design.subset(members),
            groups=None if groups is None else groups[members],
            whole=self.whole,
            fixed=self.evidence.is_fixed_set,
        )

    def error_gap(
        self, ours: Scores, theirs: Scores, first: Floats, members: Bools, errors: Literal["false flags", "misses"]
    ) -> BoundedEstimate:
        """Return how much more common one kind of error is in one group than among the other members.

        Args:
            ours: The instrument's yes or no.
            theirs: The reference's.
            first: Each item's share in the first group: 1, 0, or a half if it belongs equally to both.
            members: The items of both groups.
            errors: False flags are counted among the items labelled no, and misses among those labelled yes.
        """
        members, counted = members & self.items, float(errors == "misses")
        groups = np.round(2 * np.nan_to_num(first)).astype(np.intp)

        def gap(labels: Floats, among: Bools, failures: tuple[Span | None, Span | None]) -> Gap:
            n = int((among & ~np.isnan(labels) & (labels != 1 - counted)).sum())
            if not all((among & side & (np.abs(labels - counted) < 1)).any() for side in (groups > 0, groups < 2)):
                return Gap(Estimate.because(ONE_GROUP, n=n), None)
            sample = self.sample(ours.values, labels, among, groups).with_both_answers()
            shares = sample.groups / 2, 1 - sample.groups / 2
            sides = [Flags(sample.answers, *each) for each in zip(shares, failures, strict=True)]
            one, other = (side.miss_rate() if counted else side.false_flag_rate() for side in sides)
            estimate, rates = Gap.between(sample, one, other)
            return Gap(replace(estimate, n=n), rates)

        def filled(wrong: Bools) -> Floats:
            """Return the labels with each missing one against the instrument where `wrong`, and with it elsewhere."""
            labels = np.where(ours.known, np.where(wrong, 1 - ours.values, ours.values), counted)
            return np.where(theirs.missing, labels, theirs.values)

        # A failure on an item that was labelled the other way cannot be this kind of error.
        missing = members & (theirs.missing | ours.missing & (theirs.values != 1 - counted))
        bounds = []
        if missing.any():
            bounds = [
                gap(filled(groups == 2), members, (WRONG, RIGHT)).estimate,
                gap(filled(groups == 0), members, (RIGHT, WRONG)).estimate,
            ]
        estimate, rates = gap(theirs.values, members & ours.known & self.answered(theirs), (None, None))
        return BoundedEstimate("error_gap", "gap in errors", "gap", estimate, bounds, int(missing.sum()), rates)

    def answered(self, labels: Scores) -> Bools:
        """Return the items that count without a reading of missing labels: all of a whole, else those labelled."""
        return self.items if self.whole else self.items & labels.known
