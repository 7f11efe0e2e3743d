"""Agreement between an instrument and a reference that answer on the same scale."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from pydantic import SerializeAsAny
from typing_extensions import override

from validlens.errors import InputError
from validlens.instruments.scales import Binary, Categorical, Nominal, Ordinal, Ratio
from validlens.stats.agreement_bounds import extreme_concordance, extreme_kappa
from validlens.stats.estimate import Bools, Estimate, Floats, Ints
from validlens.stats.intervals import CORRELATION, Span, rescaled, within
from validlens.stats.labelled import Labelled
from validlens.stats.table import Statistic
from validlens.stats.table_agreement import table_concordance, table_kappa
from validlens.stats.table_statistics import Flags
from validlens.validity.core.answers import Scores
from validlens.validity.core.bars import AtLeast, Bar
from validlens.validity.core.check import Check, Columns, Named
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Case, Exhibit, Finding, limited
from validlens.validity.core.references import bars_support
from validlens.validity.shared.against_labels import RIGHT, WRONG, Labelling
from validlens.validity.shared.comparisons import BEYOND_CHANCE, groups_in
from validlens.validity.shared.counts import allowing, in_part, reads_alike, tallied
from validlens.wording import UNEVEN, coefficient, figure, in_100, quoted, sentence

_NOMINAL_TIE = -1.0
"""Stands for the value that a tie of nominal answers lacks. Its shares say which options tied."""


class _Reading(NamedTuple):
    """The items that a statistic counts, both sides' answers about them, and what the instrument's failures are."""

    members: Bools
    ours: Scores
    theirs: Scores
    failures: Span | None = None


_Extreme = Callable[[_Reading, Ints, Floats, bool], float]
"""Gives a coefficient's lowest value, or else its highest, over a reading's gaps among some weighted items."""


class Agreement(Check):
    """Does the instrument give the same answers as a reference, overall and in each group?

    The statistic is Cohen's kappa, quadratically weighted on an ordinal scale, or Lin's concordance for numbers.
    On a ratio scale with no zero it is of their logarithms, and cannot support if that of the numbers misses the bar.
    Yes-or-no answers also get sensitivity and precision, which are relative to the reference and not to the truth.
    If the labels are a random sample, the figures are for all the items, and use the answers on those without a label.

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
        labelling, limits = Labelling.of(evidence, self.reference), evidence.limits(self.reference)
        ours, theirs = (
            replace(each, values=np.where(each.tied & ~each.known, _NOMINAL_TIE, each.values))
            for each in (ours, theirs)
        )
        groups = [each for each in groups_in(evidence, self.by, labelling.items) if (each[2] & theirs.asked).any()]
        for by, group, members in [(None, None, labelling.items), *groups]:
            pair = _Pair(labelling, self.reference, ours, theirs, members, group)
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

    labelling: Labelling
    reference: str
    ours: Scores
    theirs: Scores
    members: Bools
    group: str | None

    @property
    def evidence(self) -> Evidence:
        return self.labelling.evidence

    @cached_property
    def options(self) -> Categorical | None:
        scales = self.ours.scale, self.theirs.scale
        return scales[0] if isinstance(scales[0], Categorical) and isinstance(scales[1], Categorical) else None

    @cached_property
    def used(self) -> Bools:
        return self.members & self.ours.known & self.theirs.known

    @cached_property
    def table(self) -> Floats:
        """The labelled items' counts. A tied item is shared equally among its cells."""
        return self.ours.shares[self.used].T @ self.theirs.shares[self.used]

    @cached_property
    def answered(self) -> _Reading:
        """The answers as they were given, without the items that lack one."""
        return _Reading(self.members & self.ours.known & self.labelling.answered(self.theirs), self.ours, self.theirs)

    @cached_property
    def estimated(self) -> Floats:
        """The share of all the items in each cell of `table`, as the figures have it."""
        sample, members = self._sample(self.answered), self.answered.members
        weights, ours = sample.stands_for, self.ours.shares[members]
        if isinstance(self.options, Binary):  # Where no label fell, the instrument's own answer stands in.
            weights = np.where(sample.seen[sample.stratum], weights, 1.0)
        theirs = np.where(sample.labelled[:, None], self.theirs.shares[members], ours)
        return np.asarray((ours.T * weights) @ theirs / weights.sum())

    @cached_property
    def names(self) -> tuple[str, str, str]:
        """The two instruments and the items, as a sentence calls them."""
        within = f" in the group {quoted(self.group)}" if self.group else ""
        return self.evidence.label(), self.evidence.label(self.reference), self.evidence.noun + within

    def overall(self, bar: Bar, fields: dict[str, Any]) -> Finding:
        ours, theirs, _ = self.names
        fields = fields | {
            "question": f"Did {ours} agree with {theirs}?",
            "remedy": f"Read the {self.evidence.noun} on which they disagreed, and decide which of the two departs "
            f"from the definition. Mend that one, then compare them on fresh items.",
        }
        if (scale := self.options) is None:
            return self._concordance(bar, fields)

        def kappa(reading: _Reading) -> Estimate:
            return table_kappa(
                self._sample(reading),
                reading.ours.shares[reading.members],
                reading.theirs.shares[reading.members],
                "quadratic" if isinstance(scale, Ordinal) else None,
                yes_or_no=isinstance(scale, Binary),
                failures=reading.failures,
            )

        def extreme(reading: _Reading, items: Ints, weights: Floats, lowest: bool) -> float:
            x, y = reading.ours.shares[items], reading.theirs.shares[items]
            return extreme_kappa(x, y, weights, ordered=isinstance(scale, Ordinal), lowest=lowest)

        return self._finding(
            kappa,
            bar,
            extreme,
            statistic="kappa",
            label=BEYOND_CHANCE,
            summary=self._how_often_apart(scale),
            exhibits=(self._confusion(scale),),
            cases=self._disagreements(
                np.flatnonzero(self.used & (self.ours.shares * self.theirs.shares < 1).all(axis=1))
            ),
            **fields,
        )

    def _how_often_apart(self, scale: Categorical) -> str:
        ours, theirs, items = self.names
        if not (n := int(self.used.sum())):
            return f"There were no {items} that both {ours} and {theirs} answered."
        (apart, by_chance), (share, chance) = _apart(self.table), _apart(self.estimated)
        told = f"{sentence(ours)} and {theirs} disagreed on {tallied(apart)} of {n:,} {items}."
        if reads_alike(apart, n, share) and reads_alike(by_chance, n, chance):
            told += f" By chance alone they would disagree on about {by_chance:,.0f}."
        else:
            told += (
                f" {UNEVEN}; allowing for that, it is about {figure(share, 'share')}, against {in_100(chance)} by "
                "chance."
            )
        if isinstance(scale, Ordinal) and len(scale.options) > 2 and apart:
            told += " The figure counts near misses less."
        return told + in_part(apart)

    def _among(self, cell: tuple[int, int], what: str) -> str:
        """Return what must follow a count of one kind of error, out of it and the hits, for it to match the figure."""
        count, total = self.table[cell], self.table[cell] + self.table[1, 1]
        if not total:
            return ""
        share = self.estimated[cell] / (self.estimated[cell] + self.estimated[1, 1])
        return allowing(count, total, share, what) + in_part(count, total)

    def sensitivity(self, bar: Bar, fields: dict[str, Any]) -> Finding:
        ours, theirs, items = self.names
        return self._finding(
            lambda reading: self._among_flagged(reading, Flags.sensitivity, reading.theirs, theirs),
            bar,
            statistic="sensitivity",
            label="share caught",
            unit="share",
            question=f"Did {ours} catch what {theirs} flagged?",
            summary=f"{sentence(ours)} missed {tallied(self.table[0, 1])} of the {tallied(self.table[:, 1].sum())} "
            f"{items} that {theirs} flagged.{self._among((0, 1), 'it misses')}",
            remedy=f"Read the {self.evidence.noun} that it missed. Until that is mended, its count may be too low.",
            **fields,
        )

    def precision(self, bar: Bar, fields: dict[str, Any]) -> Finding:
        ours, theirs, items = self.names
        return self._finding(
            lambda reading: self._among_flagged(reading, Flags.precision, reading.ours, ours),
            bar,
            statistic="precision",
            label="share of flags confirmed",
            unit="share",
            question=f"Did {theirs} confirm what {ours} flagged?",
            summary=f"{sentence(theirs)} cleared {tallied(self.table[1, 0])} of the {tallied(self.table[1].sum())} "
            f"{items} that {ours} flagged.{self._among((1, 0), 'that is')}",
            remedy=f"Read the {self.evidence.noun} that it flagged alone. Until that is mended, its count may be too "
            f"high.",
            **fields,
        )

    def _among_flagged(
        self, reading: _Reading, of: Callable[[Flags], Statistic], flagger: Scores, name: str
    ) -> Estimate:
        sample = self._sample(reading).with_both_answers()
        if not (n := int((flagger.values[reading.members][sample.labelled] > 0).sum())):
            return Estimate.because(f"{name} flagged none of them", n=0)
        return replace(sample.estimate(of(Flags(sample.answers, True, reading.failures))), n=n)

    def _concordance(self, bar: Bar, fields: dict[str, Any]) -> Finding:
        ours, theirs, items = self.names
        gaps = (self.ours.values - self.theirs.values)[self.used]
        both = np.concatenate([self.ours.values[self.used], self.theirs.values[self.used]])
        on_logs = isinstance(self.ours.scale, Ratio) and isinstance(self.theirs.scale, Ratio) and (both > 0).all()
        floor = both.min(initial=np.inf)

        def compared(values: Floats) -> Floats:
            return np.log(np.maximum(values, floor)) if on_logs else values

        def concordance(reading: _Reading) -> Estimate:
            x, y = (compared(side.values[reading.members]) for side in (reading.ours, reading.theirs))
            return table_concordance(self._sample(reading), x, y, bounded=None not in self.theirs.scale.limits)

        def extreme(reading: _Reading, items: Ints, weights: Floats, lowest: bool) -> float:
            x, y = (compared(side.values[items]) for side in (reading.ours, reading.theirs))
            ends = compared(np.array([*self.ours.extremes, *self.theirs.extremes]))
            return extreme_concordance(x, y, weights, (ends.min(), ends.max()), lowest=lowest)

        summary = f"There were no {items} that both {ours} and {theirs} answered."
        if len(gaps):
            sample = self._sample(self.answered)
            weights = sample.stands_for[sample.labelled]
            apart, lead = (float(np.average(each, weights=weights)) for each in (abs(gaps), gaps))
            summary = (
                f"Over {len(gaps):,} {items}, {ours} and {theirs} were {figure(apart, 'number')} apart on average, and "
                f"{ours} ran {figure(abs(round(lead, 12)), 'number')} {'higher' if lead >= -1e-12 else 'lower'}."
            )
            if not np.allclose(weights, weights[0]):
                summary += f" {UNEVEN}, and that is allowed for."
        furthest = np.flatnonzero(self.used)[np.argsort(-abs(gaps), kind="stable")[: min(20, np.count_nonzero(gaps))]]
        finding = self._finding(
            concordance,
            bar,
            extreme,
            statistic="concordance",
            label=f"closeness of the two sets of {'logarithms' if on_logs else 'numbers'}, where 1 is identical",
            summary=summary,
            cases=self._disagreements(furthest),
            **fields,
        )
        return self._beside_plain_numbers(finding, bar) if on_logs and len(gaps) else finding

    def _beside_plain_numbers(self, finding: Finding, bar: Bar) -> Finding:
        """Keep a concordance of logarithms from support if the large values, which decide an average, disagree."""
        x, y = (side.values[self.answered.members] for side in (self.ours, self.theirs))
        plain = table_concordance(self._sample(self.answered), x, y, bounded=None not in self.theirs.scale.limits).value
        if plain is None:
            return finding
        told = f"On the numbers themselves, where the largest count most, it is {coefficient(plain)}"
        if bar.contains(plain, plain):
            return limited(finding, (), [f"{told}."])
        return limited(finding, [bars_support(told)], ())

    def _sample(self, reading: _Reading) -> Labelled:
        """Return the items in strata of the instrument's own answers, so that its failures stay one."""
        ours, theirs = self.ours.values, reading.theirs.values
        if isinstance(self.options, Nominal):
            ours, theirs = (np.interp(each, *self._by_frequency) for each in (ours, theirs))
        return self.labelling.sample(ours, theirs, reading.members)

    @cached_property
    def _by_frequency(self) -> tuple[Floats, Floats]:
        """Nominal codes, and others for them that follow how often each was given, and so owe nothing to its name."""
        counts = [np.nansum(each.shares[self.members], axis=0) for each in (self.theirs, self.ours)]
        order = np.lexsort(np.round([self.table.diagonal(), *counts], 9))
        return np.r_[_NOMINAL_TIE, np.arange(len(order))], np.r_[_NOMINAL_TIE, np.argsort(order)]

    def _finding(
        self, of: Callable[[_Reading], Estimate], bar: Bar, extreme: _Extreme | None = None, /, **fields: Any
    ) -> Finding:
        estimate = of(self.answered)
        n_missing = int((self.members & (self.ours.missing | self.theirs.missing)).sum())
        bounds = [of(reading) for reading in self._extremes] if n_missing else []
        if extreme and bounds and not self._are_extreme(bounds):
            bounds = [self._moved_out(*each, extreme) for each in zip(bounds, self._extremes, strict=True)]
        return Finding.measured(estimate, bar, bounds=bounds, n_missing=n_missing, **fields)

    def _are_extreme(self, bounds: list[Estimate]) -> bool:
        """Return whether no other readings could go further. Yes or no has one way to agree and one to disagree."""
        is_forced = not (self.members & self.ours.missing & self.theirs.missing).any()
        return isinstance(self.options, Binary) and is_forced and all((each.value or 0) >= 0 for each in bounds)

    def _moved_out(self, estimate: Estimate, reading: _Reading, extreme: _Extreme) -> Estimate:
        """Move a reading's coefficient to the extreme. What fills a gap also changes the agreement due to chance."""
        if estimate.value is None:
            return estimate
        sample, lowest = self._sample(reading), reading.failures == WRONG
        items = np.flatnonzero(reading.members)[sample.labelled]
        weights = sample.stands_for[sample.labelled]
        shift = extreme(self.answered, items, weights, lowest) - extreme(reading, items, weights, lowest)
        is_further = (-shift if lowest else shift) > 1e-12
        shift = float(np.clip(shift, -1 - estimate.value, 1 - estimate.value))
        return within(rescaled(estimate, 1, shift), CORRELATION) if is_further else estimate

    @cached_property
    def _extremes(self) -> list[_Reading]:
        """The answers with every gap filled so as to agree, and so as to disagree as far as the scale allows."""
        ours, theirs, (low, high) = self.ours, self.theirs, self.ours.extremes
        if isinstance(ours.scale, Nominal):
            return [
                _Reading(self.members, _spread(ours, theirs, agrees), _spread(theirs, ours, agrees), failures)
                for agrees, failures in ((True, RIGHT), (False, WRONG))
            ]
        middle, neither = (low + high) / 2, ours.missing & theirs.missing
        # Where neither answered, or the one that did is in the middle, either end of the scale could be the worse.
        either = neither | ours.missing & (theirs.values == middle) | theirs.missing & (ours.values == middle)
        readings = []
        for up in [True, False] if (either & self.members).any() else [True]:
            end = np.where(neither, high if up else low, np.nan)
            agreeing = _following(ours, theirs, end), _following(theirs, ours, end)
            furthest = ours.filled(np.where(either, up, theirs.values < middle))
            opposing = (
                replace(ours, values=np.where(theirs.asked, furthest, ours.values)),
                replace(theirs, values=theirs.filled(np.where(either, up != neither, ours.values < middle))),
            )
            readings += [_Reading(self.members, *agreeing, RIGHT), _Reading(self.members, *opposing, WRONG)]
        return readings

    def _confusion(self, scale: Categorical) -> Exhibit:
        ours, theirs, _ = self.names
        size, labelled = len(scale.options), self.members & self.theirs.asked
        a, b = (
            np.column_stack([np.nan_to_num(each.shares), ~each.known])[labelled] for each in (self.ours, self.theirs)
        )
        table, labels = a.T @ b, [*scale.options, "no answer"]
        rows, columns = size + bool(table[size].any()), size + bool(table[:, size].any())
        title = f"How the answers from {ours} and {theirs} lined up"
        if self.used.any() and not np.allclose(self.table / self.used.sum(), self.estimated):
            title += f". {UNEVEN}: the figures allow for that, and these counts do not"
        return Exhibit(
            title=title,
            columns=("", *(f"{sentence(theirs)}: {label}" for label in labels[:columns])),
            rows=tuple(
                (f"{sentence(ours)}: {labels[row]}", *map(tallied, table[row, :columns])) for row in range(rows)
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


def _apart(table: Floats) -> tuple[float, float]:
    """Return how much of a table lies off its diagonal, and how much would by chance."""
    total = table.sum()
    apart, by_chance = total - table.trace(), total - table.sum(axis=0) @ table.sum(axis=1) / total
    return max(round(float(apart), 9), 0), max(round(float(by_chance), 9), 0)


def _following(scores: Scores, other: Scores, otherwise: Floats) -> Scores:
    """Return scores in which each missing answer is the other side's, or a given one if that has none."""
    values = np.where(scores.missing, np.where(other.known, other.values, otherwise), scores.values)
    if other.ties is None or not isinstance(scores.scale, Categorical):
        return replace(scores, values=values)
    ties = np.where(scores.missing[:, None], other.ties, 0.0 if scores.ties is None else scores.ties)
    return replace(scores, values=values, ties=ties)


def _spread(scores: Scores, other: Scores, agrees: bool) -> Scores:
    """Return nominal scores with each gap given the other side's option, or shared equally among the rest."""
    size = other.shares.shape[1]
    shares = np.where(other.known[:, None], other.shares, 1 / size)
    shares = shares if agrees else (1 - shares) / (size - 1)
    ties = np.where(scores.missing[:, None], shares, 0.0 if scores.ties is None else scores.ties)
    return replace(scores, values=np.where(scores.missing, _NOMINAL_TIE, scores.values), ties=ties)
