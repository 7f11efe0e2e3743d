"""The evidence that a check examines: a study's items, answers and declarations."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from validlens.concepts import Claim, Context
from validlens.errors import InputError, suggest
from validlens.instruments.aggregation import consensus
from validlens.instruments.operationalization import Operationalization
from validlens.instruments.sample import population_digest
from validlens.instruments.scales import Categorical
from validlens.stats.estimate import Bools, Design, Floats, Ints
from validlens.tables.items import ItemTable, breakdown_columns
from validlens.tables.observations import OVERALL, Observations
from validlens.validity.core import references
from validlens.validity.core.answers import Answers, Scores, read_answers
from validlens.validity.core.profile import Profile
from validlens.validity.reviews import Review

_T = TypeVar("_T")


@dataclass(frozen=True, kw_only=True, eq=False)
class Evidence:
    """A study's declarations and observations. Every array has one entry for each item, probes included.

    A method that takes the name of an instrument takes None for the one under examination.

    Attributes:
        plan: The operationalization, and through it the concept.
        context: The context of use.
        items: All of the items.
        observations: All of the answers.
        profiles: Each instrument's profile, by name.
        instrument: The name of the instrument under examination.
        reviews: Attributed judgements.
        seed: Seeds every random draw.
        claims: What the study sets out to settle.
    """

    plan: Operationalization
    context: Context
    items: ItemTable
    observations: Observations
    profiles: Mapping[str, Profile]
    instrument: str
    reviews: tuple[Review, ...] = ()
    seed: int = 0
    claims: tuple[Claim, ...] = ()
    _rated_on_rubric: Mapping[str, Bools] = field(default_factory=dict, repr=False)
    _memo: dict[tuple[Any, ...], Any] = field(default_factory=dict, repr=False)

    def about(self, instrument: str | None) -> Self:
        """Return the same evidence with another instrument under examination."""
        return self if instrument is None else replace(self, instrument=instrument)

    def on(self, indicator: str | None) -> Self:
        """Return the evidence about one indicator, as if the study had no other. None returns all of it."""
        if indicator is None or list(self.plan.indicators) == [indicator]:
            return self
        return self._once(("on", indicator), lambda: self._narrowed(indicator)).about(self.instrument)

    @cached_property
    def population(self) -> Bools:
        """Which items stand for the population; probes and eliciting items do not."""
        return self.items.having("population")

    @property
    def noun(self) -> str:
        """The plural noun for the items, such as "replies"."""
        return self.context.items_are

    @property
    def is_fixed_set(self) -> bool:
        """Whether the figures are about these very items, and not a population that they stand for."""
        return self.context.target == "these items"

    def profile(self, name: str | None = None) -> Profile:
        """Return what is known about an instrument."""
        name = name or self.instrument
        if name not in self.profiles:
            raise InputError(f"The study has no instrument {name!r}. {suggest(name, self.profiles)}")
        return self.profiles[name]

    def label(self, name: str | None = None) -> str:
        """Return what a sentence calls an instrument."""
        return self.profile(name).label

    def trial(self, name: str) -> str:
        """Return the instrument name under which a check's trial was observed."""
        return f"{self.instrument}/{name}"

    def rows(self, name: str | None = None) -> pd.DataFrame:
        """Return an instrument's observations."""
        key = self.profile(name).name
        return self._once(("rows", key), lambda: self.observations.rows_of(key))

    def answers(self, name: str | None = None, indicator: str | None = None) -> Answers:
        """Return a value for each item, rater and repeat: of one indicator, or of all of them combined."""
        profile = self.profile(name)
        return self._once(
            ("answers", profile.name, indicator),
            lambda: read_answers(self.rows(name), self.items, self.plan, profile.scale, indicator),
        )

    def ratings(self, name: str | None = None, indicator: str | None = None) -> Answers:
        """Return a value for each item and rater, with repeats combined."""
        answers = self.answers(name, indicator)
        how = self.plan.across_repeats if self._follows_plan(name, indicator) else consensus(answers.scale)
        key = ("ratings", self.profile(name).name, indicator)
        return self._once(key, lambda: answers.combined(how, across_raters=False))

    def scores(self, name: str | None = None, indicator: str | None = None) -> Scores:
        """Return one value for each item, with raters combined too."""

        def combine() -> Scores:
            ratings = self._votes(name) if self._follows_plan(name, indicator) else self.ratings(name, indicator)
            how = self.plan.across_raters if self._follows_plan(name, indicator) else consensus(ratings.scale)
            combined = ratings.combined(how, across_raters=True)
            values, asked = np.full(len(self.items), np.nan), np.zeros(len(self.items), dtype=bool)
            values[combined.item], asked[combined.item] = combined.value, True
            ties = None
            if combined.ties is not None:
                ties = np.zeros((len(self.items), combined.ties.shape[1]))
                ties[combined.item] = combined.ties
            return Scores(combined.scale, values, asked | self._owed(self.profile(name).name), ties)

        return self._once(("scores", self.profile(name).name, indicator), combine)

    def probabilities(self, name: str | None = None, indicator: str | None = None) -> Floats | None:
        """Return the probability of each option, shaped (items, options), or None if the instrument gave none.

        Rows are rescaled to sum to 1 and averaged over raters and repeats; an item without any is NaN. With several
        indicators one must be named, because the highest of their probabilities is only a lower bound for "any".
        """
        own = self.profile(name).scale
        if indicator is None and own is None and len(self.plan.indicators) > 1:
            return None
        indicator = indicator or (OVERALL if own else next(iter(self.plan.indicators)))
        scale, rows = own or self.plan.indicators[indicator].scale, self.rows(name)
        rows = rows[(rows["form"] == "probs") & (rows["indicator"] == indicator) & (rows["missing"] == "")]
        if rows.empty or not isinstance(scale, Categorical):
            return None
        mass = rows.groupby(["item", "rater", "repeat"])["value"].transform("sum").to_numpy()
        cell = (
            self.items.positions(rows["item"].to_numpy()),
            pd.Index(scale.options).get_indexer(pd.Index(rows["option"])),
        )
        table = np.zeros((len(self.items), len(scale.options)))
        np.add.at(table, cell, np.divide(rows["value"].to_numpy(), mass, out=np.zeros(len(mass)), where=mass > 0))
        total = table.sum(axis=1, keepdims=True)
        return np.asarray(np.divide(table, total, out=np.full_like(table, np.nan), where=total > 0))

    def design(self, reference: str | None = None, *others: str | None) -> Design:
        """Return the clusters, and the weights of the sample that some references labelled. Subset it before use.

        A reference under examination counts as one of them. Probes and eliciting items each stand for themselves.
        """
        names = [reference, *others, self.instrument if self.profile().role == "reference" else None]
        samples = {name: weights for name in names if name and (weights := self._weights(name)) is not None}
        for name, weights in samples.items():
            if (undrawn := np.isnan(weights) & self._given(name)).any():
                raise InputError(
                    f"{name!r} rated item {self.items.ids[undrawn][0]!r}, which its sample did not draw. "
                    "Keep ratings of other items in a reference of their own."
                )
        for one, other in pairwise(samples):
            if not np.array_equal(samples[one], samples[other], equal_nan=True):
                raise InputError(f"{one!r} and {other!r} rated different samples. Have them rate the same.")
        weights, strata = next(iter(samples.values()), None), next(map(self._strata, samples), None)
        return Design(clusters=self.items.clusters, weights=weights, seed=self.seed, strata=strata)

    def is_probability_sample(self, reference: str) -> bool:
        """Return whether a reference labelled every item of the population, or a recorded random sample of them."""
        return self.sampling_flaw(reference) is None

    def sampling_flaw(self, reference: str) -> str | None:
        """Return why a reference's items cannot stand for the population, as a sentence without its full stop."""
        if self._given(reference)[self.population].all():
            return None

        def digest() -> str:
            return self._once(("ids",), lambda: population_digest(self.items.ids[self.population]))

        return references.sampling_flaw(self.profile(reference), self.noun, digest)

    def imbalance(self, reference: str) -> str | None:
        """Return why a reference's items do not look like the simple random sample that they are said to be."""

        def test() -> str | None:
            scores = self.scores()
            used = scores.known & self.population
            values, sampled, design = scores.values[used], self._given(reference)[used], self.design().subset(used)
            profile = self.profile(reference)
            by_answers = references.imbalance(profile, self.profile(), self.noun, values, sampled, design)
            return by_answers or references.lopsided(profile, self.noun, *self._groups_and_labels(reference))

        if self._weights(reference) is not None:
            return None
        return self._once(("imbalance", reference, self.instrument), test)

    def was_tuned_on(self, reference: str) -> bool:
        """Return whether a reference's answers may have been used to choose or adjust the instrument."""
        return references.was_tuned_on(self.profile(reference))

    def reservations(self, reference: str) -> list[str]:
        """Return, in sentences, every reason why a comparison with a reference cannot count as support."""
        flaw = self.sampling_flaw(reference) or self.imbalance(reference)
        return references.reservations(self.profile(reference), self.profile(), self.noun, flaw)

    def caveats(self, reference: str) -> list[str]:
        """Return what a reader must be told wherever a reference is used."""
        return references.caveats(self.profile(reference), self.noun)

    def limits(self, reference: str) -> dict[str, Any]:
        """Return `reference`, `cannot_support` and `caveats`, to pass on as `Finding.measured(..., **limits)`.

        A study adds these limits to any finding that names the reference. Ask for them to add to the two lists, or to
        get the same verdict from a check that is run by hand.
        """
        return {
            "reference": reference,
            "cannot_support": self.reservations(reference),
            "caveats": self.caveats(reference),
        }

    def _groups_and_labels(self, reference: str) -> tuple[list[Bools], Bools]:
        """Return each group's members and the labelled items, among the first item by id of each cluster."""
        firsts = np.flatnonzero(self.population)
        if (clusters := self.items.clusters) is not None:
            firsts = firsts[np.argsort(self.items.ids[firsts])]
            firsts = firsts[np.unique(clusters[firsts], return_index=True)[1]]
        groups = [each for by in breakdown_columns(self.items) for each in self.items.groups(by).values()]
        return [members[firsts] for members in groups], self._given(reference)[firsts]

    def _votes(self, name: str | None) -> Answers:
        """Return each rater's vote on each item, with the indicators that they left blank taken from its other raters.

        Checks that compare raters use `ratings`, in which nobody borrows an answer.
        """
        own = self.answers(name)
        has_others = np.bincount(own.item)[own.item] > 1
        if len(self.plan.indicators) == 1 or not (np.isnan(own.value) & ~own.abstained & has_others).any():
            return self.ratings(name)
        panel = np.column_stack([self.on(indicator).scores(name).values for indicator in self.plan.indicators])
        completed = read_answers(self.rows(name), self.items, self.plan, None, None, panel)
        return completed.combined(self.plan.across_repeats, across_raters=False)

    def _narrowed(self, indicator: str) -> Self:
        """Keep one indicator's answers, and those of instruments that measure something other than the concept."""
        plan, frame = self.plan.on(indicator), self.observations.frame
        others = [name for name, profile in self.profiles.items() if profile.scale is not None]
        kept = frame[(frame["indicator"] == indicator) | frame["instrument"].isin(others)]
        observations = replace(self.observations, frame=kept)
        # Whoever rated an item on a rubric owes every criterion, unless a recorded sample says which items they owe.
        rated = {
            name: self._given(name) & self.population
            for name in kept["instrument"].unique()
            if self.plan.is_rubric
            and name in self.profiles
            and self.profiles[name].role == "reference"
            and self.profiles[name].provenance.sample is None
        }
        return replace(self, plan=plan, observations=observations, _rated_on_rubric=rated, _memo={})

    def _weights(self, reference: str) -> Floats | None:
        """Return one over each item's recorded chance of being labelled, and NaN where it was not drawn."""

        def weights() -> Floats | None:
            sample = self.profile(reference).provenance.sample
            if sample is None or sample.probabilities is None:
                return None
            return np.where(self.population, [1 / sample.probabilities.get(item, np.nan) for item in self.items.ids], 1)

        return self._once(("weights", reference), weights)

    def _strata(self, reference: str) -> Ints | None:
        """Return the answer by which each item was drawn for a reference, as a number, if that was recorded."""

        def strata() -> Ints | None:
            sample = self.profile(reference).provenance.sample
            if sample is None or sample.strata is None:
                return None
            numbers = np.zeros(len(self.items), dtype=np.intp)
            for number, ids in enumerate(sample.strata, start=1):
                positions = self.items.positions(ids)
                numbers[positions[positions >= 0]] = number
            return numbers

        return self._once(("strata", reference), strata)

    def _given(self, reference: str) -> Bools:
        """Return the items that were drawn for a reference, or about which it gave an answer of any form."""

        def given() -> Bools:
            held = np.zeros(len(self.items), dtype=bool)
            held[self.items.positions(self.rows(reference)["item"].to_numpy())] = True
            return held

        return self._once(("given", reference), given) | self._owed(reference)

    def _owed(self, name: str) -> Bools | bool:
        """Return the items that an instrument must answer: all of them, or for a reference those drawn for it."""
        if self.profile(name).role in ("instrument", "compared"):
            return self.population
        weights = self._weights(name) if self.profile(name).role == "reference" else None
        return self._rated_on_rubric.get(name, False) if weights is None else ~np.isnan(weights) & self.population

    def _follows_plan(self, name: str | None, indicator: str | None) -> bool:
        return indicator is None and self.profile(name).scale is None

    def _once(self, key: tuple[Any, ...], compute: Callable[[], _T]) -> _T:
        if key not in self._memo:
            self._memo[key] = compute()
        return self._memo[key]  # type: ignore[no-any-return]
