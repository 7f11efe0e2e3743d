"""Whether raters agree with each other, and repeats with each other."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from pydantic import SerializeAsAny
from typing_extensions import override

from validlens import stats
from validlens.stats.estimate import Design, Estimate, Floats, Ints
from validlens.validity.core.answers import Answers, Scores
from validlens.validity.core.bars import AtLeast, Bar
from validlens.validity.core.check import Check, Named
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.validity.shared.comparisons import BEYOND_CHANCE, alpha
from validlens.validity.shared.counts import allowing
from validlens.validity.shared.extreme_ratings import extreme_ratings
from validlens.wording import sentence


class Raters(Check):
    """Do the raters of one instrument agree with each other?

    The statistic is Krippendorff's alpha at the scale's level. An interval scale also gets ICC(2,1).

    Attributes:
        reference: The instrument whose raters are compared. By default, the one under study.
        expect: The bar.
    """

    lens = "reliability"

    reference: Named | None = None
    expect: SerializeAsAny[Bar] = AtLeast(0.6, default=True)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        ratings, label = evidence.ratings(self.reference), evidence.label(self.reference)
        ratings = ratings.select(evidence.population[ratings.item])
        design, (several, differing) = evidence.design(self.reference), _unanimity(ratings, ratings.item)
        share = _share(differing, several, design)
        fields: dict[str, Any] = {
            "question": f"Did the raters agree with each other ({label})?",
            "summary": f"{sentence(label)} differed among themselves on {len(differing):,} of the {len(several):,} "
            f"{evidence.noun} that two or more of them rated."
            f"{allowing(len(differing), len(several), share, 'they differ on')}",
            "reference": self.reference,
            "remedy": "Read the items on which they differ. Sharpen the guidelines, or record that more than one "
            "answer is reasonable. Until then, a disagreement with these raters may be their fault.",
        }
        if self.reference and self.reference != evidence.instrument:
            about = f"This is about {label}. It does not show that {evidence.label()} would repeat its own answers."
            fields["caveats"] = [about, *evidence.caveats(self.reference)]
        of = partial(alpha, ratings.scale, ratings.item, design=design)
        yield _consistency(ratings, ratings.item, of, self.expect, statistic="alpha", **fields)
        if ratings.scale.level == "interval":

            def icc(values: Floats) -> Estimate:
                known = ~np.isnan(values)
                return stats.icc(ratings.item[known], ratings.rater[known], values[known], design)

            fields["question"] = f"Did the raters give the same numbers, with no one running high or low ({label})?"
            yield _consistency(ratings, ratings.item, icc, self.expect, statistic="icc", **fields)


class Repeats(Check):
    """Does a judge, or a rater, give the same answer when asked again? The statistic is Krippendorff's alpha.

    Attributes:
        reference: The instrument whose repeats are compared. By default, the one under study.
        expect: The bar. The default is 0.6 for people and 0.8 for machines.
    """

    lens = "reliability"

    reference: Named | None = None
    expect: SerializeAsAny[Bar] | None = None

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        answers, label = evidence.answers(self.reference), evidence.label(self.reference)
        answers = answers.select(evidence.population[answers.item])
        question = f"Did {label} give the same answer when asked again?"
        _, first, units = np.unique(
            answers.item * len(answers.raters) + answers.rater, return_index=True, return_inverse=True
        )
        if len(first) == len(units):
            yield Finding(
                statistic="repeat_alpha",
                question=question,
                summary=f"No question was put to {label} twice.",
                verdict="not_examined",
                next_step="Ask again about some of the same items.",
            )
            return
        items = answers.item[first]
        design = evidence.design(self.reference).subset(items)
        if design.clusters is None:
            design = replace(design, clusters=items)
        human = evidence.profile(self.reference).provenance.kind == "human"
        several, differing = _unanimity(answers, units)
        n, same = len(several), len(several) - len(differing)
        note = allowing(len(differing), n, _share(differing, several, design), "its answer changes in")
        yield _consistency(
            answers,
            units,
            partial(alpha, answers.scale, units, design=design),
            self.expect or AtLeast(0.6 if human else 0.8, default=True),
            statistic="repeat_alpha",
            question=question,
            summary=f"In {n:,} cases where the question was repeated, {label} gave the same answer every time in "
            f"{same:,}.{note}",
            reference=self.reference,
            caveats=evidence.caveats(self.reference) if self.reference else (),
            remedy="Do not rely on a single answer about an item. Combine several, or remove the cause of the "
            "variation.",
        )


def _consistency(
    answers: Answers, units: Ints, of: Callable[[Floats], Estimate], bar: Bar, /, **fields: Any
) -> Finding:
    """Return a statistic on the answers, bounded by the failures that would agree least and most."""
    each = Scores(answers.scale, answers.value, ~answers.abstained)
    bounds = [of(values) for values in extreme_ratings(each, units)]
    n_missing = len(np.unique(answers.item[~each.known]))
    return Finding.measured(of(answers.value), bar, bounds=bounds, label=BEYOND_CHANCE, n_missing=n_missing, **fields)


def _share(some: Ints, among: Ints, design: Design) -> float | None:
    """Return the share that some units make of others, by the weights of their draw."""
    return float(np.average(np.isin(among, some), weights=design.subset(among).weights)) if len(among) else None


def _unanimity(answers: Answers, units: Ints) -> tuple[Ints, Ints]:
    """Return the units that have two answers or more, and those among them whose answers differ."""
    known = ~np.isnan(answers.value)
    units, values = units[known], answers.value[known]
    follows = np.diff(units) == 0
    return np.unique(units[1:][follows]), np.unique(units[1:][follows & (np.diff(values) != 0)])
