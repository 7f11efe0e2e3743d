"""Whether the instrument sides with some groups of raters (after Lai et al., arXiv 2606.02911)."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt, SerializeAsAny
from typing_extensions import override

from validlens.spec import Text
from validlens.stats import Design, Estimate, difference, ghost
from validlens.stats.estimate import Bools, Floats, Ints
from validlens.stats.sides import Side, compare_groups, permutation_p, permutations_for, rater_residuals
from validlens.validity.core.bars import Bar, Between, Verdict
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import LEVEL, MISSING_DECIDES, Chart, Exhibit, Finding, Series
from validlens.validity.shared.panel import Names, Panel, PanelCheck, raters_in
from validlens.wording import quoted, series

_SIGNIFICANT = (1 - LEVEL) / 2


class RaterGroups(PanelCheck):
    """Whether the instrument sides with some groups of raters, such as older people or men.

    Each rater's distance from the instrument, on a scale from 0 to 1, is compared with that of the others who rated
    the same items. The verdict is against if a permutation test over raters, with Holm's correction, finds a gap
    between any group and the rest. It supports only if none is found and every gap's interval is within the bar.

    Attributes:
        attributes: What the groups differ in. By default, all that is known about the raters.
        within: An attribute, such as a batch, within which raters were assigned their items.
        smallest: Groups of fewer raters are pooled, or withheld if even the pool is smaller.
        fewest_ratings: A rater who shares fewer items with another is left out.
        expect: The gaps that are too small to matter.
    """

    lens = "consequential"

    attributes: Names = ()
    within: Text | None = None
    smallest: int = Field(default=10, ge=5)
    fewest_ratings: PositiveInt = 5
    expect: SerializeAsAny[Bar] = Between(-0.02, 0.02, default=True)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        panel, ours = self._panel(evidence), evidence.label()
        question = f"Did {ours} side with some groups of people more than others?"
        shares, ratings = panel.shares(), panel.ratings
        answered = ~np.isnan(shares[:, 0])
        ordinal, keep = panel.scale.level == "ordinal", answered[ratings.item]
        distance = ghost.nonconformity(shares, ordinal=ordinal) * (1 if ordinal else shares.shape[1] / 2)
        items, raters = ratings.item[keep], ratings.rater[keep]
        residuals = rater_residuals(
            distance[items, panel.labels[keep]], items, raters, len(ratings.raters), fewest=self.fewest_ratings
        )
        strata = panel.attribute(self.within) if self.within else None
        groups = {name: panel.attribute(name) for name in self.attributes or panel.attributes}
        groups = {name: values for name, values in groups.items() if values != strata}
        codes = None if strata is None else pd.factorize(np.array(strata, dtype=object))[0]
        sides = compare_groups(residuals, groups, codes, smallest=self.smallest, seed=evidence.seed)
        missing = int(((panel.intended > 1) & (~answered | panel.incomplete) | panel.unrated).sum())
        if not sides:
            because = f"there were no two groups of at least {self.smallest} raters with enough ratings to compare"
            step = "Recruit more raters from each group, and record their groups with their consent."
            yield Finding.unexamined(
                because,
                statistic="rater_group_gap",
                question=question,
                next_step=step,
                reference=self.reference,
                n_missing=missing,
            )
            return
        gaps = [_gap(side, residuals, evidence.seed) for side in sides]
        clearest = min(range(len(sides)), key=lambda row: (sides[row].p_value, -abs(sides[row].gap)))
        reservations = evidence.reservations(self.reference)
        verdict, next_step = self._verdict(sides, gaps, reservations)
        if missing and verdict != "inconclusive" and not self._survives(verdict, panel, distance, sides, codes):
            verdict, next_step = "inconclusive", MISSING_DECIDES
        low, high = gaps[clearest].interval(LEVEL) or (None, None)
        yield Finding(
            statistic="rater_group_gap",
            question=question,
            summary=_summary(sides, ours),
            verdict=verdict,
            label=f"extra distance from {_named(sides[clearest])}, the clearest gap",
            unit="gap",
            value=sides[clearest].gap,
            low=low,
            high=high,
            bar=self.expect,
            method="permutation test over raters with Holm's correction; intervals over raters",
            n=int(((panel.size > 1) & answered).sum()),
            n_missing=missing,
            reference=self.reference,
            caveats=(
                "Any gap beyond chance counts as a problem, whatever its size. It does not show what causes it.",
                *self._left_out(sides, groups),
                *reservations,
                *evidence.caveats(self.reference),
            ),
            next_step=next_step,
            exhibits=(_table(sides, gaps), *_as_published(panel, sides)),
            charts=tuple(_charts(sides, gaps, ours)),
        )

    def _verdict(
        self, sides: Sequence[Side], gaps: Sequence[Estimate], reservations: Sequence[str]
    ) -> tuple[Verdict, str | None]:
        if any(side.p_value <= _SIGNIFICANT for side in sides):
            return (
                "against",
                "Find out what it misses, with people from the groups that it fits less well, and revise it.",
            )
        if not all(map(self._is_small, gaps)):
            return "inconclusive", "Recruit more raters from the smaller groups: a gap that matters is still possible."
        if reservations:
            return "inconclusive", "The gaps are within the bar. Remove the limits noted here, and they can support."
        return "supports", None

    def _survives(
        self, verdict: Verdict, panel: Panel, distance: Floats, sides: Sequence[Side], strata: Ints | None
    ) -> bool:
        """Return whether a verdict holds with every unknown distance set to widen a group's gap, or to narrow it."""
        ratings, seed, count = panel.ratings, panel.evidence.seed, len(panel.ratings.raters)
        unrated = np.flatnonzero(panel.unrated)  # Any of the raters could have had these.
        items = np.r_[ratings.item, panel.failed.item, unrated.repeat(count)]
        raters = np.r_[ratings.rater, panel.failed.rater, np.tile(np.arange(count), len(unrated))]
        seen = np.r_[distance[ratings.item, panel.labels], np.full(len(items) - len(ratings.item), np.nan)]

        def pushed(side: Side, up: bool) -> tuple[Estimate, bool]:
            """Return the gap, and whether it stands out from chance in view of the number of groups."""
            filled = np.where(np.isnan(seen), side.members[raters] == up, seen)
            residuals = rater_residuals(filled, items, raters, count, fewest=self.fewest_ratings)
            compared, shuffles = side.members | side.others, permutations_for(len(sides))
            within = None if strata is None else strata[compared]
            p = permutation_p(
                residuals[compared], side.members[None, compared], within, permutations=shuffles, seed=seed
            )
            return _gap(side, residuals, seed), bool(p[0] * len(sides) <= _SIGNIFICANT)

        if verdict == "against":
            narrowed = ((side, *pushed(side, side.gap < 0)) for side in sides if side.p_value <= _SIGNIFICANT)
            return any(found and (gap.value or 0) * side.gap > 0 for side, gap, found in narrowed)
        extremes = (pushed(side, up) for side in sides for up in (False, True))
        return all(not found and self._is_small(gap) for gap, found in extremes)

    def _is_small(self, gap: Estimate) -> bool:
        interval = gap.interval(LEVEL)
        return interval is not None and self.expect.contains(*interval)

    def _left_out(self, sides: Sequence[Side], groups: Mapping[str, object]) -> Iterator[str]:
        compared = {side.attribute: side.members | side.others for side in sides}
        if names := [quoted(name) for name in groups if name not in compared or not compared[name].all()]:
            yield (
                f"For {series(names)}, some raters were left out: their group was unknown, or too small to keep them "
                f"anonymous (under {self.smallest}), or they had under {self.fewest_ratings} ratings to compare."
            )


def _gap(side: Side, residuals: Floats, seed: int) -> Estimate:
    compared = side.members | side.others
    return difference(residuals[compared], side.members[compared], Design(seed=seed))


def _named(side: Side) -> str:
    return raters_in(side.attribute, side.group)


def _summary(sides: Sequence[Side], ours: str) -> str:
    found = [side for side in sides if side.p_value <= _SIGNIFICANT]
    made = f"{len(sides)} groups were each" if len(sides) > 1 else "One group was"
    opening = f"{made} compared with the other raters who saw the same material."
    if not found:
        return (
            f"{opening} No gap in their distance from {ours} stood out from chance, which does not prove there is none."
        )
    leanings = [
        f"{words} {series(_named(side) for side in each)}"
        for words, each in [
            ("closer to", [side for side in found if side.gap < 0]),
            ("further from", [side for side in found if side.gap > 0]),
        ]
        if each
    ]
    return f"{opening} Beyond what chance would explain, the answers from {ours} were {', and '.join(leanings)}."


def _table(sides: Sequence[Side], gaps: Sequence[Estimate]) -> Exhibit:
    def span(gap: Estimate) -> str:
        interval = gap.interval(LEVEL)
        return "none" if interval is None else f"{100 * interval[0]:+.1f} to {100 * interval[1]:+.1f}"

    return Exhibit(
        title="Each group against the other raters, in points of 100. Above zero is further away",
        columns=("Group", "Raters", "Gap", "Plausible range", "p-value, corrected"),
        rows=tuple(
            (
                f"{side.attribute}: {side.group}",
                f"{side.members.sum():,}",
                f"{100 * side.gap:+.1f}",
                span(gap),
                f"{side.p_value:.2g}",
            )
            for side, gap in zip(sides, gaps, strict=True)
        ),
    )


def _charts(sides: Sequence[Side], gaps: Sequence[Estimate], ours: str) -> Iterator[Chart]:
    for attribute in dict.fromkeys(side.attribute for side in sides):
        rows = [
            (side.group, 100 * side.gap, *(100 * end for end in gap.interval(LEVEL) or (side.gap, side.gap)))
            for side, gap in zip(sides, gaps, strict=True)
            if side.attribute == attribute
        ]
        if len(rows) > 1:
            names, values, low, high = zip(*rows, strict=True)
            yield Chart(
                kind="bars",
                title=f"Distance from {ours}, by {attribute}",
                description=f"Compared with the other raters, {quoted(names[np.argmin(values)])} was closest and "
                f"{quoted(names[np.argmax(values)])} furthest. Among so many, a range can miss zero by chance.",
                x_label=attribute,
                y_label="Points further than other raters",
                series=(Series(name="Gap", x=names, y=values, low=low, high=high),),
                mark_y=0,
            )


def _as_published(panel: Panel, sides: Sequence[Side]) -> Iterator[Exhibit]:
    """Yield the authors' vectors and cosines, averaged over each group, if the instrument gave probabilities."""
    if (probs := panel.probabilities()) is None:
        return
    used: Bools = (panel.size > 0) & ~np.isnan(probs[:, 0])
    if (vector := ghost.published_ghost_vector(probs[used], panel.counts[used])) is None:
        return
    keep, ratings = used[panel.ratings.item], panel.ratings
    vectors = np.full((len(ratings.raters), 3), np.nan)
    scores = ghost.nonconformity(probs)[ratings.item, panel.labels]
    vectors[np.unique(ratings.rater[keep])] = ghost.annotator_vectors(scores[keep], ratings.rater[keep])
    cosines = ghost.cosine(vectors, vector)

    def cells(values: Floats | float | None) -> str:
        return "none" if values is None or np.isnan(values).any() else ", ".join(f"{x:.3f}" for x in np.ravel(values))

    def row(side: Side) -> tuple[str, ...]:
        compared = side.members | side.others
        index = ghost.published_group_index(cosines[compared], side.members[compared])
        means = (values[side.members].mean(axis=0) for values in (vectors, cosines))
        return (f"{side.attribute}: {side.group}", *map(cells, means), cells(index))

    yield Exhibit(
        title="The ghost annotator's vectors, as published. They do not decide the verdict",
        columns=("Group", "Quartiles", "Cosine with the ghost", "Nearest-ten index"),
        rows=(
            ("The ghost, as its authors code it", cells(vector), "", ""),
            ("The ghost, on the raters' scale", cells(ghost.ghost_vector(probs[used], panel.counts[used])), "", ""),
            *map(row, sides),
        ),
    )
