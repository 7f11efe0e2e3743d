"""A panel's separate ratings and a judge's answers, as the arrays that the statistics of disagreement take."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator, ConfigDict

from validlens.errors import InputError, suggest
from validlens.instruments.scales import Categorical
from validlens.spec import Text
from validlens.stats import Design, Estimate, mean
from validlens.stats.estimate import Bools, Floats, Ints
from validlens.stats.ghost import label_counts
from validlens.stats.sides import POOLED
from validlens.tables.cells import fold, fold_name
from validlens.validity.core.answers import Answers
from validlens.validity.core.check import Check, Named
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.wording import quoted

Several = BeforeValidator(lambda value: value if isinstance(value, list | tuple | set | range) else (value,))
"""Lets a field that takes several options or instruments take a single one."""
Names = Annotated[tuple[Text, ...], Several]


def first_ratings(answers: Answers) -> Answers:
    """Return each rater's first answer about each item, so that one who repeats an item still has one voice."""
    known = answers.select(~np.isnan(answers.value))
    return known.select(np.diff(known.item * len(known.raters) + known.rater, prepend=-1) != 0)


def failed_ratings(answers: Answers) -> Answers:
    """Return one row for each item and rater that has no answer, unless the rater passed."""
    key = answers.item * len(answers.raters) + answers.rater
    failed = answers.select(~answers.abstained & ~np.isin(key, key[~np.isnan(answers.value)]))
    return failed.select(np.diff(failed.item * len(failed.raters) + failed.rater, prepend=-1) != 0)


@dataclass(frozen=True)
class Panel:
    """A reference's ratings of the population, one for each item and rater, beside the instrument under examination.

    Arrays with a row an item cover all of the study's items, and are NaN or zero where there is no answer.
    """

    evidence: Evidence
    reference: str
    indicator: str | None
    ratings: Answers

    @cached_property
    def scale(self) -> Categorical:
        """The scale of the ratings, which must have options."""
        if not isinstance(scale := self.ratings.scale, Categorical):
            raise InputError(
                f"This check counts the raters who chose each option, but {self.reference!r} gives {scale}. Use a "
                "binary, nominal or ordinal scale, or name one such indicator with indicator=."
            )
        return scale

    @cached_property
    def labels(self) -> Ints:
        """Each rating's position among the options."""
        return self.scale.positions(self.ratings.value)

    @cached_property
    def counts(self) -> Ints:
        """How many raters chose each option of each item."""
        return label_counts(self.ratings.item, self.labels, (len(self.evidence.items), len(self.scale.options)))

    @cached_property
    def size(self) -> Ints:
        """How many raters answered each item."""
        return np.bincount(self.ratings.item, minlength=len(self.evidence.items))

    @cached_property
    def failed(self) -> Answers:
        """The ratings that are missing although the rater did not pass, one for each item and rater."""
        failed = failed_ratings(self.evidence.answers(self.reference, self.indicator))
        return failed.select(self.evidence.population[failed.item])

    @cached_property
    def intended(self) -> Ints:
        """How many raters each item would have had without failures."""
        return self.size + np.bincount(self.failed.item, minlength=len(self.size))

    @cached_property
    def unrated(self) -> Bools:
        """The items that were put to the panel, and that no rater even failed on."""
        asked = self.evidence.scores(self.reference, self.indicator).asked
        return np.asarray(asked & self.evidence.population & (self.intended == 0))

    @cached_property
    def incomplete(self) -> Bools:
        """The items that lack a rating which they should have, or have none."""
        return (self.intended > self.size) | self.unrated

    @cached_property
    def design(self) -> Design:
        """How the rated items were sampled."""
        return self.evidence.design(self.reference)

    def answers(self, judge: str | None = None) -> Answers:
        """Return a judge's answers, once it is known to have been asked what the raters were."""
        answers = self.evidence.answers(judge, self.indicator)
        if answers.scale != self.ratings.scale:
            raise InputError(
                f"{self.evidence.profile(judge).name!r} answers {answers.scale} and {self.reference!r} answers "
                f"{self.ratings.scale}. This check needs both on one scale; convergent.Association does not."
            )
        return answers

    def probabilities(self, judge: str | None = None) -> Floats | None:
        """Return a judge's probability of each option, if it gave any."""
        self.answers(judge)
        probs = self.evidence.probabilities(judge, self.indicator)
        # One indicator's probabilities say nothing of an aggregate that has other options.
        plan = self.evidence.plan
        return probs if self.indicator or plan.item_scale == plan.indicator_scale else None

    def shares(self, judge: str | None = None) -> Floats:
        """Return a judge's probabilities or, without them, how often its repeats chose each option."""
        answers = self.answers(judge)
        known = answers.select(~np.isnan(answers.value))
        counts = label_counts(known.item, self.scale.positions(known.value), self.counts.shape)
        frequencies, probs = per_row(counts, counts.sum(axis=1)), self.probabilities(judge)
        return frequencies if probs is None else np.where(np.isnan(probs + frequencies), frequencies, probs)

    def options(self, names: Sequence[str]) -> list[int]:
        """Return the positions of some options, which may be spelt in any way that the scale reads."""
        codes = [self.scale.parse(name) for name in names]
        if None in codes:
            name = names[codes.index(None)]
            raise InputError(f"{name!r} is not an option of the scale. {suggest(name, self.scale.options)}")
        return sorted(set(self.scale.positions(np.array(codes, dtype=float)).tolist()))

    def attribute(self, name: str) -> list[str | None]:
        """Return each rater's group. Spellings that differ only by case or spaces are one group."""
        table = self.evidence.observations.only(self.reference).raters
        known = {fold(column): column for column in self.attributes}
        if fold(name) not in known:
            raise InputError(
                f"The raters of {self.reference!r} have no attribute {name!r}. {suggest(name, known.values())} "
                "Ratings reads them from the columns named in attributes=."
            )
        spellings: dict[str, str] = {}
        groups = {
            rater: spellings.setdefault(fold_name(cell), cell.strip())
            for rater, cell in zip(table["rater"], table[known[fold(name)]], strict=True)
            if isinstance(cell, str) and cell.strip()
        }
        return [groups.get(rater) for rater in self.ratings.raters]

    @property
    def attributes(self) -> list[str]:
        """The names of all that is known about the raters."""
        table = self.evidence.observations.only(self.reference).raters
        return [
            name for name in table.columns if name not in ("instrument", "rater", "kind") and table[name].notna().any()
        ]

    def mean(
        self, values: Floats | Bools, used: Bools, limits: tuple[float, float] = (0, 1), missing: Bools | None = None
    ) -> tuple[Estimate, list[Estimate]]:
        """Return a mean over the items used, and the same with the missing items at each of the values' limits.

        An item may be both used and missing, if only some of its ratings are known.
        """

        def over(each: Floats | Bools, keep: Bools) -> Estimate:
            return mean(each[keep], self.design.subset(keep), bounds=limits)

        if missing is None or not missing.any():
            return over(values, used), []
        return over(values, used), [over(np.where(missing, end, values), used | missing) for end in limits]


class PanelCheck(Check):
    """A check of the instrument against the separate answers of a panel.

    Attributes:
        reference: The panel.
    """

    model_config = ConfigDict(coerce_numbers_to_str=True)

    reference: Named

    def _raters(self, evidence: Evidence) -> Answers:
        return evidence.answers(self.reference, self.indicator)

    def _panel(self, evidence: Evidence) -> Panel:
        if self.reference == evidence.instrument:
            raise InputError(f"{self.type_name()} compares {self.reference!r} with itself. Name another reference.")
        ratings = first_ratings(self._raters(evidence))
        return Panel(evidence, self.reference, self.indicator, ratings.select(evidence.population[ratings.item]))


def raters_in(attribute: str, group: str) -> str:
    """Return a group of raters as a sentence names it."""
    if group == POOLED:
        return f"raters in the smaller groups by {attribute}"
    return f"raters whose {attribute} is {quoted(group)}"


def per_row(totals: Floats | Ints, counts: Floats | Ints) -> Floats:
    """Divide each row by its count, giving NaN where that is zero."""
    return np.asarray(totals / np.where(counts > 0, counts, np.nan)[:, None])


def nothing_shared(panel: Panel, statistic: str, question: str, missing: Bools) -> Finding:
    """Return the finding of a check for which no item has answers from both sides."""
    ours, theirs = panel.evidence.label(), panel.evidence.label(panel.reference)
    because = f"none of the {panel.evidence.noun} had answers from both {ours} and {theirs}"
    step = f"Obtain answers from both about the same {panel.evidence.noun}."
    return Finding.unexamined(
        because,
        statistic=statistic,
        question=question,
        next_step=step,
        reference=panel.reference,
        n_missing=int(missing.sum()),
    )
