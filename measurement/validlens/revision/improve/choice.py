"""Tries each candidate on the development items, by cross-validation where anything is fitted, and picks one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from validlens.errors import InputError
from validlens.instruments.base import Instrument
from validlens.instruments.cuts import cut, cut_scales
from validlens.instruments.judge import Judge
from validlens.instruments.ratings import Ratings
from validlens.instruments.scales import Binary
from validlens.revision.improve.answering import Answering, on_items, uncut
from validlens.revision.improve.development import Development
from validlens.revision.improve.examples import pick_examples
from validlens.revision.improve.result import Tried
from validlens.stats.estimate import Bools
from validlens.tables.items import ItemTable
from validlens.tables.observations import Observations
from validlens.validity.core.check import Trial

LEAST_GAIN = 0.02
"""How far a candidate must lead the present instrument to be worth the one look at the sealed items."""


@dataclass(frozen=True)
class Entry:
    """A candidate that was tried.

    Attributes:
        tried: Its name and its figures.
        instrument: What it is, before any cut points are fitted on all the development items.
        is_cut: Whether they are to be.
        shown: The items that its examples came from, with their clusters.
    """

    tried: Tried
    instrument: Instrument
    is_cut: bool
    shown: Bools


@dataclass(frozen=True)
class Contest:
    """The development items, and the way to get a candidate's answers about them, among all of a study's."""

    development: Development
    all_items: ItemTable
    answering: Answering

    def entries(self, present: Instrument, candidates: Mapping[str, Instrument], examples: int) -> Iterator[Entry]:
        """Yield the present instrument and then every candidate, those that change least first."""
        development = self.development
        nothing, label = np.zeros(len(development.items), dtype=bool), development.evidence.label()
        yield self._entry(label, present, development.evidence.observations.only(present.name), nothing)
        yield from self._with_cut(label, present, self._answers(label, present, ~nothing), nothing)
        for name, instrument in candidates.items():
            if instrument.scale is not None and not cut_scales(development.evidence.plan, instrument.scale):
                raise InputError(f"{name!r} answers on a scale of its own, which cannot be cut to the concept's.")
            yield from self._both_ways(name, instrument, self._answers(name, instrument, ~nothing), nothing)
        # A batch must not ask for examples of mistakes until the judge's answers are in.
        is_early = self.answering.runtime.batch and not development.evidence.scores().known.any()
        if examples and isinstance(present, Judge) and not is_early:
            yield from self._with_examples(f"{label} with examples", present, examples)

    def finished(self, entry: Entry) -> Instrument:
        """Return a candidate with the cut points that suit all the development items but those of its examples."""
        if not entry.is_cut:
            return entry.instrument
        observed = self._answers(entry.tried.name, entry.instrument, ~entry.shown)
        return entry.instrument.replace(cut_at=self.development.fitted(entry.instrument, observed, ~entry.shown))

    def _with_examples(self, name: str, judge: Judge, count: int) -> Iterator[Entry]:
        development = self.development
        if not (picked := pick_examples(development, count, np.ones(len(development.items), dtype=bool))):
            return

        def taught(among: Bools) -> Judge:
            return judge.replace(examples=[*judge.examples, *pick_examples(development, count, among).values()])

        observed = Observations.joined([self._answers(name, taught(~fold), fold) for fold in development.folds])
        shown = np.isin(development.clusters, development.clusters[list(picked)])
        yield from self._both_ways(name, judge.replace(examples=[*judge.examples, *picked.values()]), observed, shown)

    def _both_ways(self, name: str, instrument: Instrument, observed: Observations, shown: Bools) -> Iterator[Entry]:
        if instrument.scale is None or instrument.cut_at is not None:
            answers = cut(observed, instrument.cut_at, self.development.evidence.plan, instrument.scale)
            yield self._entry(name, instrument, answers, shown)
        yield from self._with_cut(name, instrument, observed, shown)

    def _with_cut(self, name: str, instrument: Instrument, observed: Observations, shown: Bools) -> Iterator[Entry]:
        if (answers := self.development.cut_out_of_fold(instrument, observed)) is not None:
            scales = cut_scales(self.development.evidence.plan, instrument.scale).values()
            fitted = "a fitted threshold" if all(isinstance(each, Binary) for each in scales) else "fitted cut points"
            if self.development.runs_backwards(instrument, observed):
                fitted += " (its high scores go with low labels, so try it reversed)"
            yield self._entry(f"{name}, with {fitted}", instrument, answers, shown, is_cut=True)

    def _entry(
        self, name: str, instrument: Instrument, answers: Observations, shown: Bools, *, is_cut: bool = False
    ) -> Entry:
        paired = self.development.beside_present(answers)
        tried = Tried(
            name=name,
            statistic=paired.statistic,
            agreement=paired.second.value,
            failed=paired.failures[1],
            put_right=int(paired.put_right.sum()),
            gone_wrong=int(paired.gone_wrong.sum()),
        )
        return Entry(tried, instrument, is_cut, shown)

    def _answers(self, name: str, instrument: Instrument, among: Bools) -> Observations:
        """Return an instrument's answers about some of the development items, before any cut."""
        items = self.development.items.select(among)
        # A table of answers is read whole, since it refuses an id that is not among the items.
        asked = self.all_items if isinstance(instrument, Ratings) else items
        return on_items(
            self.answering.about(Trial(name, uncut(instrument), asked, self.development.evidence.plan)), items
        )


def winner_of(entries: list[Entry]) -> Entry | None:
    """Return the candidate that agrees best, if it is far enough ahead of the first, which is the present one."""
    present, *others = entries
    best = max(others, key=_agreement, default=None)
    return best if best and _agreement(best) >= _agreement(present) + LEAST_GAIN else None


def _agreement(entry: Entry) -> float:
    return entry.tried.agreement or 0.0
