"""Conformal prediction sets: the answers that people might give, and the items that a person should see."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field, SerializeAsAny
from typing_extensions import override

from validlens.stats import Design, Estimate, conformal, proportion
from validlens.stats.estimate import Bools, Floats, Ints
from validlens.stats.ghost import nonconformity
from validlens.stats.sides import anonymous_groups
from validlens.validity.core.bars import AtLeast, Bar
from validlens.validity.core.check import Columns
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Case, Chart, Finding, Series
from validlens.validity.shared.comparisons import groups_in
from validlens.validity.shared.panel import (
    Names,
    Panel,
    PanelCheck,
    nothing_shared,
    raters_in,
)
from validlens.wording import in_100, quoted, sentence, series


class PredictionSets(PanelCheck):
    """Turns the instrument's probabilities into sets of answers that hold a random rater's, and checks them.

    Half of the rated items set the threshold, and the other half test it. The `needs_a_person` finding's cases are
    the items whose set does not settle the answer.

    Attributes:
        level: How often a set should hold a rater's answer.
        positive: The options that flag an item. A set that holds only these, or none of them, then settles it.
        by: Columns of the items by which coverage is broken down. By default, their groups.
        attributes: Attributes of the raters by which it is broken down.
        smallest: Groups of fewer raters are pooled or withheld.
        expect: The bar for coverage, overall and in each group. By default, 0.1 below the level.
    """

    lens = "convergent"

    level: float = Field(default=0.9, ge=0.5, lt=1)
    positive: Names = ()
    by: Columns = ()
    attributes: Names = ()
    smallest: int = Field(default=10, ge=5)
    expect: SerializeAsAny[Bar] | None = None

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        panel, ours = self._panel(evidence), evidence.label()
        question = f"Did the range of answers that {ours} allowed hold the ones that people gave?"
        if (probs := panel.probabilities()) is None:
            because = f"there were no probabilities from {ours} for the answer examined"
            step = "Use a judge that gives a probability for each option. If there are several indicators, name one."
            yield Finding.unexamined(
                because, statistic="set_coverage", question=question, next_step=step, reference=self.reference
            )
            return
        answered = evidence.population & ~np.isnan(probs[:, 0])
        scores = nonconformity(probs, ordinal=panel.scale.level == "ordinal")
        result = conformal.prediction_sets(
            scores,
            panel.counts * answered[:, None],
            panel.design,
            level=self.level,
            unknown=(panel.size > 0) & ~answered | panel.incomplete,
            traits=_group_traits(evidence, self.by or evidence.items.group_columns, np.nan_to_num(scores).sum(axis=1)),
        )
        if not result.held_out.any():
            yield nothing_shared(panel, "set_coverage", question, (panel.size > 0) & ~answered)
            return
        limits = evidence.limits(self.reference)
        if np.isinf(result.threshold):
            limits["cannot_support"].append("There were too few ratings to rule out any answer, so none was.")
        if panel.design.weights is not None:
            limits["caveats"].append("The rated sample over-represents some kinds, so the promised rate may not hold.")
        for estimate, among, fields in self._coverage(panel, result):
            held = f"held a rater's answer {in_100(estimate.value or 0)} times in 100"
            yield Finding.measured(
                estimate,
                self.expect or AtLeast(round(self.level - 0.1, 9), default=True),
                statistic="set_coverage",
                question=question,
                summary=f"Ranges built to hold a rater's answer {in_100(self.level)} times in 100 were tried on other "
                f"{evidence.noun}. They {held}."
                if among is None
                else f"Among {among}, the ranges {held}.",
                label="answers inside the range",
                unit="share",
                # A range that allows every answer passes.
                sufficient=False,
                remedy="Do not rely on the ranges here. Have people rate these, or set ranges for this group alone.",
                **limits | fields,
            )
        yield self._for_a_person(panel, result.sets, answered)

    def _coverage(
        self, panel: Panel, result: conformal.PredictionSets
    ) -> Iterator[tuple[Estimate, str | None, dict[str, Any]]]:
        """Yield the coverage overall and in each group, with the group in words and the finding's own fields."""
        items, ratings, unsure = panel.evidence.items, panel.ratings, result.unsure
        covered = np.zeros(len(items))
        covered[result.held_out] = result.covered
        estimate, bounds = panel.mean(covered, result.held_out, missing=unsure)
        yield estimate, None, {"bounds": bounds, "n_missing": int(unsure.sum())}
        for column, group, members in groups_in(
            panel.evidence, self.by or items.group_columns, result.held_out | unsure
        ):
            estimate, bounds = panel.mean(covered, members & result.held_out, missing=members & unsure)
            fields = {"by": column, "group": group, "bounds": bounds, "n_missing": int((members & unsure).sum())}
            yield estimate, f"{panel.evidence.noun} whose {column} is {quoted(group)}", fields
        tested = result.held_out[ratings.item]
        inside = result.sets[ratings.item, panel.labels]
        present = np.bincount(ratings.rater[tested], minlength=len(ratings.raters)) > 0
        for name in self.attributes:
            known = [group if seen else None for group, seen in zip(panel.attribute(name), present, strict=True)]
            groups = anonymous_groups(known, self.smallest)
            for group in sorted({group for group in groups if group is not None}):
                members = np.array([each == group for each in groups])
                used = tested & members[ratings.rater]
                estimate = _by_rater(panel, ratings.item[used], ratings.rater[used], inside[used])
                fields = {"by": f"rater's {name}", "group": group, "n": len(np.unique(ratings.item[used]))}
                fields["bounds"] = _extremes_by_rater(panel, result, members)
                rough = estimate.warning and f"The range rests on only {groups.count(group)} raters, so it is rough."
                yield replace(estimate, warning=rough), raters_in(name, group), fields

    def _for_a_person(self, panel: Panel, sets: Bools, answered: Bools) -> Finding:
        evidence, options = panel.evidence, np.array(panel.scale.options)
        population, sizes = evidence.population, sets.sum(axis=1)
        flagging = sets[:, panel.options(self.positive)].sum(axis=1)
        settled = (sizes > 0) & ((flagging == 0) | (flagging == sizes)) if self.positive else sizes == 1
        send = population & ~settled

        def why(row: int) -> str:
            if not answered[row]:
                return "There was no answer."
            return f"It could be {series(map(quoted, options[sets[row]]), 'or')}." if sizes[row] else "No answer fits."

        spread = np.bincount(sizes[answered], minlength=len(options) + 1)
        return Finding.described(
            proportion(send[population], replace(evidence.design(), weights=None).subset(population)),
            statistic="needs_a_person",
            question=f"Which {evidence.noun} should a person look at?",
            summary=f"{sentence(evidence.label())} could not settle {send.sum():,} of {population.sum():,} "
            f"{evidence.noun}. On average the range held {sizes[answered].mean():.1f} of {len(options)} answers.",
            label=f"{evidence.noun} to send to a person",
            unit="share",
            reference=self.reference,
            cases=[Case(item=evidence.items.ids[row], note=why(row)) for row in np.flatnonzero(send).tolist()],
            charts=[
                Chart(
                    kind="bars",
                    title="How many answers the range held",
                    description=f"Most often it held {spread.argmax()}, on {spread.max():,} {evidence.noun}.",
                    x_label="Answers in the range",
                    y_label=sentence(evidence.noun),
                    series=(Series(name=evidence.noun, x=tuple(map(str, range(len(spread)))), y=tuple(spread * 1.0)),),
                )
            ],
        )


def _by_rater(panel: Panel, items: Ints, raters: Ints, inside: Bools) -> Estimate:
    return proportion(inside, Design(clusters=raters, weights=panel.design.subset(items).weights))


def _extremes_by_rater(panel: Panel, result: conformal.PredictionSets, members: Bools) -> list[Estimate]:
    """Return some raters' coverage with every held-out rating that is unknown, or has no set, outside and inside."""
    ratings, failed = panel.ratings, panel.failed
    unrated, raters = np.flatnonzero(panel.unrated), np.flatnonzero(members)  # Any of them could have had these.
    items = np.r_[ratings.item, failed.item, unrated.repeat(len(raters))]
    by = np.r_[ratings.rater, failed.rater, np.tile(raters, len(unrated))]
    inside, known = np.zeros((2, len(items)), dtype=bool)
    inside[: len(ratings.item)] = result.sets[ratings.item, panel.labels]
    known[: len(ratings.item)] = result.held_out[ratings.item]
    used = (result.held_out | result.unsure)[items] & members[by]
    if known[used].all():
        return []
    return [_by_rater(panel, items[used], by[used], np.where(known, inside, end)[used]) for end in (False, True)]


def _group_traits(evidence: Evidence, columns: Sequence[str], scores: Floats) -> list[Floats]:
    """Return, for each column, a number that tells its groups apart without their names: their total score."""
    traits = []
    for column in columns:
        groups = groups_in(evidence, [column], evidence.population)
        traits.append(sum((members * scores[members].sum() for _, _, members in groups), np.zeros(len(scores))))
    return traits
