"""Agreement between an instrument and a reference that answer on the same scale."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import SerializeAsAny
from typing_extensions import override

from validlens import stats
from validlens.errors import InputError
from validlens.instruments.scales import Binary, Categorical, Nominal, Ordinal, Ratio
from validlens.stats.estimate import Bools, Design, Estimate, Floats
from validlens.validity.core.answers import Scores
from validlens.validity.core.bars import AtLeast, Bar
from validlens.validity.core.check import Check, Columns, Named
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Case, Exhibit, Finding
from validlens.validity.shared.comparisons import BEYOND_CHANCE, groups_in
from validlens.wording import figure, quoted, sentence

_Statistic = Callable[[Floats, Floats, Design], Estimate]


class Agreement(Check):
    """Does the instrument give the same answers as a reference, overall and in each group?

    The statistic is Cohen's kappa, quadratically weighted on an ordinal scale, or Lin's concordance for numbers.
    Yes-or-no answers also get sensitivity and precision, which are relative to the reference and not to the truth.

    Attributes:
        reference: The instrument to compare with.
        expect: The bar for kappa or concordance.
        sensitivity: The bar for the share of the reference's flags that the instrument raises too. None omits it.
        precision: The bar for the share of the instrument's flags that the reference raises too. None omits it.
        by: Columns whose groups must each clear the same bars.

    Examples:
        >>> from validlens import AtLeast, validity as v
        >>> check = v.convergent.Agreement(reference="panel", expect=AtLeast(0.7, why="Raters reach 0.75."), by="topic")
        >>> check.lens, check.expect.low, check.by
        ('convergent', 0.7, ('topic',))
    """

    lens = "convergent"

    reference: Named
    expect: SerializeAsAny[Bar] = AtLeast(0.6, default=True)
    sensitivity: SerializeAsAny[Bar] | None = AtLeast(0.7, default=True)
    precision: SerializeAsAny[Bar] | None = AtLeast(0.6, default=True)
    by: Columns = ()

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        ours, theirs = evidence.scores(), evidence.scores(self.reference)
        nominal = isinstance(ours.scale, Nominal) or isinstance(theirs.scale, Nominal)
        own_scale = evidence.profile().scale or evidence.profile(self.reference).scale
        if (nominal or own_scale) and str(ours.scale) != str(theirs.scale):
            raise InputError(
                f"{evidence.instrument!r} answers with {ours.scale} and {self.reference!r} with {theirs.scale}, so "
                f"they cannot agree or disagree. Use convergent.Association."
            )
        shared = evidence.population & ours.asked & theirs.asked
        limits = evidence.limits(self.reference)
        if evidence.design(self.reference).weights is not None:
            limits["caveats"].append("The figure is weighted for how the items were chosen; the counts are not.")
        for by, group, members in [(None, None, shared), *groups_in(evidence, self.by, shared)]:
            pair = _Pair(evidence, self.reference, ours, theirs, members, group)
            fields = {"by": by, "group": group, **limits}
            yield pair.overall(self.expect, fields)
            if isinstance(pair.options, Binary):
                if self.sensitivity:
                    yield pair.sensitivity(self.sensitivity, fields)
                if self.precision:
                    yield pair.precision(self.precision, fields)


@dataclass(frozen=True)
class _Pair:
    """Two instruments' answers about one group of items."""

    evidence: Evidence
    reference: str
    ours: Scores
    theirs: Scores
    members: Bools
    group: str | None

    @cached_property
    def options(self) -> Categorical | None:
        scales = self.ours.scale, self.theirs.scale
        return scales[0] if isinstance(scales[0], Categorical) and isinstance(scales[1], Categorical) else None

    @cached_property
    def used(self) -> Bools:
        return self.members & self.ours.known & self.theirs.known

    @cached_property
    def table(self) -> Floats:
        assert self.options is not None
        a, b = (self.options.positions(scores.values[self.used]) for scores in (self.ours, self.theirs))
        return stats.confusion(a, b, len(self.options.options))

    @cached_property
    def names(self) -> tuple[str, str, str]:
        """The two instruments and the items, as a sentence calls them."""
        within = f" in the group {quoted(self.group)}" if self.group else ""
        return self.evidence.label(), self.evidence.label(self.reference), self.evidence.noun + within

    def overall(self, bar: Bar, fields: dict[str, Any]) -> Finding:
        ours, theirs, items = self.names
        fields = fields | {
            "question": f"Did {ours} agree with {theirs}?",
            "remedy": f"Read the {self.evidence.noun} on which they disagreed, and decide which of the two departs "
            f"from the definition. Mend that one, then compare them on fresh items.",
        }
        if (scale := self.options) is None:
            return self._concordance(bar, fields)
        n, same = int(self.table.sum()), int(self.table.trace())
        by_chance = float(self.table.sum(axis=0) @ self.table.sum(axis=1)) / max(n, 1)
        summary = (
            f"{sentence(ours)} and {theirs} gave the same answer for {same:,} of {n:,} {items}. "
            f"Chance alone would give about {by_chance:,.0f}."
        )

        def kappa(a: Floats, b: Floats, design: Design) -> Estimate:
            return stats.cohen_kappa(
                scale.positions(a),
                scale.positions(b),
                design,
                weighting="quadratic" if isinstance(scale, Ordinal) else None,
                categories=len(scale.options),
            )

        return self._finding(
            kappa,
            bar,
            statistic="kappa",
            label=BEYOND_CHANCE,
            summary=summary if n else f"There were no {items} that both {ours} and {theirs} answered.",
            exhibits=(self._confusion(scale),),
            cases=self._disagreements(np.flatnonzero(self.used & (self.ours.values != self.theirs.values))),
            **fields,
        )

    def sensitivity(self, bar: Bar, fields: dict[str, Any]) -> Finding:
        ours, theirs, items = self.names
        return self._finding(
            lambda a, b, design: _among_flagged(a, b, design, theirs),
            bar,
            statistic="sensitivity",
            label="share caught",
            unit="share",
            question=f"Did {ours} catch what {theirs} flagged?",
            summary=f"Of the {self.table[:, 1].sum():,.0f} {items} that {theirs} flagged, {ours} caught "
            f"{self.table[1, 1]:,.0f}.",
            remedy=f"Read the {self.evidence.noun} that it missed. Until that is mended, its count may be too low.",
            **fields,
        )

    def precision(self, bar: Bar, fields: dict[str, Any]) -> Finding:
        ours, theirs, items = self.names
        return self._finding(
            lambda a, b, design: _among_flagged(b, a, design, ours),
            bar,
            statistic="precision",
            label="share of flags confirmed",
            unit="share",
            question=f"Did {theirs} confirm what {ours} flagged?",
            summary=f"Of the {self.table[1].sum():,.0f} {items} that {ours} flagged, {theirs} agreed with "
            f"{self.table[1, 1]:,.0f}.",
            remedy=f"Read the {self.evidence.noun} that it flagged alone. Until that is mended, its count may be too "
            f"high.",
            **fields,
        )

    def _concordance(self, bar: Bar, fields: dict[str, Any]) -> Finding:
        ours, theirs, items = self.names
        gaps = (self.ours.values - self.theirs.values)[self.used]
        both = np.concatenate([self.ours.values[self.used], self.theirs.values[self.used]])
        on_logs = isinstance(self.ours.scale, Ratio) and isinstance(self.theirs.scale, Ratio) and (both > 0).all()
        floor = both.min(initial=np.inf)

        def concordance(a: Floats, b: Floats, design: Design) -> Estimate:
            x, y = (np.log(np.maximum(values, floor)) if on_logs else values for values in (a, b))
            return stats.concordance(x, y, design)

        summary = f"There were no {items} that both {ours} and {theirs} answered."
        if len(gaps):
            summary = (
                f"Over {len(gaps):,} {items}, the answers from {ours} and {theirs} were "
                f"{figure(abs(gaps).mean(), 'number')} apart on average, and those from {ours} ran "
                f"{figure(abs(gaps.mean()), 'number')} {'higher' if gaps.mean() >= 0 else 'lower'}."
            )
        furthest = np.flatnonzero(self.used)[np.argsort(-abs(gaps), kind="stable")[: min(20, np.count_nonzero(gaps))]]
        return self._finding(
            concordance,
            bar,
            statistic="concordance",
            label=f"closeness of the two sets of {'proportions' if on_logs else 'numbers'}, where 1 is identical",
            summary=summary,
            cases=self._disagreements(furthest),
            **fields,
        )

    def _finding(self, of: _Statistic, bar: Bar, /, **fields: Any) -> Finding:
        design = self.evidence.design(self.reference)
        estimate = of(self.ours.values[self.used], self.theirs.values[self.used], design.subset(self.used))
        bounds = [of(a[self.members], b[self.members], design.subset(self.members)) for a, b in self._extremes]
        return Finding.measured(
            estimate, bar, bounds=bounds, n_missing=int((self.members & ~self.used).sum()), **fields
        )

    @cached_property
    def _extremes(self) -> list[tuple[Floats, Floats]]:
        """The answers with every gap filled so as to agree, and so as to disagree as far as the scale allows."""
        ours, theirs = self.ours, self.theirs
        if np.array_equal(self.used, self.members):
            return []
        low, high = ours.extremes
        agreeing = [
            np.where(one.known, one.values, np.where(other.known, other.values, high))
            for one, other in ((ours, theirs), (theirs, ours))
        ]
        middle, neither = (low + high) / 2, ours.missing & theirs.missing
        directions = [True, False] if (neither & self.members).any() else [True]
        return [(agreeing[0], agreeing[1])] + [
            (
                ours.filled((theirs.values < middle) | (neither & up)),
                theirs.filled((ours.values < middle) | (neither & ~up)),
            )
            for up in np.array(directions)
        ]

    def _confusion(self, scale: Categorical) -> Exhibit:
        ours, theirs, _ = self.names
        size = len(scale.options)
        a, b = (
            np.where(each.known, scale.positions(each.values), size)[self.members] for each in (self.ours, self.theirs)
        )
        table, labels = stats.confusion(a, b, size + 1), [*scale.options, "no answer"]
        rows, columns = size + bool(table[size].any()), size + bool(table[:, size].any())
        return Exhibit(
            title=f"How the answers from {ours} and {theirs} lined up",
            columns=("", *(f"{sentence(theirs)}: {label}" for label in labels[:columns])),
            rows=tuple(
                (f"{sentence(ours)}: {labels[row]}", *(f"{count:,.0f}" for count in table[row, :columns]))
                for row in range(rows)
            ),
        )

    def _disagreements(self, positions: Any) -> tuple[Case, ...]:
        ours, theirs, _ = self.names
        pairs = list(zip(self.ours.values[positions].tolist(), self.theirs.values[positions].tolist(), strict=True))
        notes = {
            (a, b): f"{sentence(ours)}: {self.ours.scale.label(a)}. {sentence(theirs)}: {self.theirs.scale.label(b)}."
            for a, b in set(pairs)
        }
        ids = self.evidence.items.ids[positions]
        return tuple(Case(item=item, note=notes[pair]) for item, pair in zip(ids, pairs, strict=True))


def _among_flagged(answers: Floats, flags: Floats, design: Design, flagger: str) -> Estimate:
    if not flags.any():
        return Estimate.because(f"{flagger} flagged none of them", n=0)
    return stats.share_among(answers, flags, design)
