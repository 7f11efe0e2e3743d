"""The development items and their labels: all that choosing a candidate is allowed to see."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from validlens.instruments.base import Instrument
from validlens.instruments.cuts import CutPoints, cut, cut_scales, grades, is_graded
from validlens.instruments.scales import Scale
from validlens.revision.improve.answering import on_items
from validlens.stats.cut_points import best_cut_points
from validlens.stats.estimate import Bools, Design, Floats, Ints
from validlens.stats.ranks import spearman
from validlens.tables.items import ItemTable
from validlens.tables.observations import OVERALL, Observations
from validlens.validity.core.answers import Scores
from validlens.validity.core.evidence import Evidence
from validlens.validity.shared.two_judges import PairedAgreement, compare_judges

FOLDS = 5


@dataclass(frozen=True)
class Development:
    """Evidence that holds the development items alone.

    Attributes:
        evidence: Their labels, and the present instrument's answers.
        reference: The name of the labels.
        design: Their clusters and weights.
    """

    evidence: Evidence
    reference: str
    design: Design

    @classmethod
    def of(cls, evidence: Evidence, reference: str, members: Bools) -> Self:
        """Return some items of a study, in order of id. No other item's label is passed on."""
        positions = np.flatnonzero(members)[np.argsort(evidence.items.ids[members], kind="stable")]
        items, names = evidence.items.select(positions), (evidence.instrument, reference)
        narrowed = Evidence(
            plan=evidence.plan,
            context=evidence.context,
            items=items,
            observations=Observations.joined([on_items(evidence.observations.only(name), items) for name in names]),
            profiles={name: evidence.profile(name) for name in names},
            instrument=evidence.instrument,
            seed=evidence.seed,
        )
        return cls(narrowed, reference, evidence.design(reference).subset(positions))

    @property
    def items(self) -> ItemTable:
        """The development items."""
        return self.evidence.items

    @cached_property
    def clusters(self) -> Ints:
        """A code for each item's cluster, from zero."""
        return np.arange(len(self.items)) if self.items.clusters is None else self.items.clusters

    @cached_property
    def folds(self) -> list[Bools]:
        """The items of each fold, which is made of whole clusters."""
        fold = np.random.default_rng(self.evidence.seed).permutation(self.clusters.max() + 1)[self.clusters] % FOLDS
        return [fold == each for each in range(FOLDS)]

    def labels(self, indicator: str | None = None) -> Scores:
        """Return the labels of the whole item, or of one indicator."""
        is_whole = indicator == OVERALL or len(self.evidence.plan.indicators) == 1
        return self.evidence.scores(self.reference, None if is_whole else indicator)

    def beside_present(self, observed: Observations) -> PairedAgreement:
        """Return how well some answers on the concept's scale agree with the labels, after the present ones."""
        name = self.evidence.instrument
        theirs = replace(self.evidence, observations=observed.renamed(name), _memo={}).scores()
        return compare_judges(self.evidence.scores(), theirs, self.labels(), self.design)

    def fitted(self, instrument: Instrument, observed: Observations, among: Bools) -> CutPoints | None:
        """Return the cut points that suit some of the items best, or None if there is nothing to cut."""
        return self._fit(dict(self._grades(observed, instrument.scale)), among)

    def cut_out_of_fold(self, instrument: Instrument, observed: Observations) -> Observations | None:
        """Return answers in which each fold is cut at the points that suit the others."""
        graded, parts = dict(self._grades(observed, instrument.scale)), []
        for fold in self.folds:
            if (points := self._fit(graded, ~fold)) is None:
                return None
            parts.append(cut(on_items(observed, self.items.select(fold)), points, self.evidence.plan, instrument.scale))
        return Observations.joined(parts)

    def runs_backwards(self, instrument: Instrument, observed: Observations) -> bool:
        """Return whether an instrument's higher scores plainly go with lower labels, which no cut point can mend."""
        for indicator, values in self._grades(observed, instrument.scale):
            labels = self.labels(indicator)
            used = labels.known & ~np.isnan(values)
            limits = spearman(values[used], labels.values[used]).interval()
            if limits and limits[1] < 0:
                return True
        return False

    def _grades(self, observed: Observations, own: Scale | None) -> Iterator[tuple[str, Floats]]:
        """Yield each indicator that can be cut, with each item's mean grade."""
        for indicator, scale in cut_scales(self.evidence.plan, own).items():
            rows = observed.frame[observed.frame["indicator"] == (OVERALL if own else indicator)]
            if len(rows) and is_graded(rows, own or scale):
                means = grades(rows, own or scale).groupby("item")["value"].mean()
                yield indicator, means.reindex(pd.Index(self.items.ids, dtype=object)).to_numpy(dtype=float)

    def _fit(self, graded: dict[str, Floats], among: Bools) -> CutPoints | None:
        weights = np.ones(len(self.items)) if self.design.weights is None else self.design.weights
        scales = cut_scales(self.evidence.plan, None)
        points = {}
        for indicator, values in graded.items():
            labels = self.labels(indicator)
            scale = scales.get(indicator) or cut_scales(self.evidence.plan, labels.scale)[indicator]
            if (used := among & labels.known & ~np.isnan(values)).any():
                shares = labels.shares if labels.scale == scale else scale.shares(labels.values)
                points[indicator] = best_cut_points(values[used], shares[used], weights[used])
        if not points:
            return None
        is_whole = OVERALL in points or len(self.evidence.plan.indicators) == 1
        return next(iter(points.values())) if is_whole else points
