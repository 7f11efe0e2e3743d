"""Two judges against the same labels: how well each agrees with them, and how sure the difference is."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np

from validlens.errors import InputError
from validlens.instruments.scales import Binary, Categorical, Nominal, Ordinal, Ratio
from validlens.stats.disagreement import Disagreement, powers
from validlens.stats.estimate import SIMPLE, Bools, Design, Estimate, Floats, Ints
from validlens.stats.intervals import Span
from validlens.stats.labelled import NO_LABELS, Labelled, seen_range
from validlens.stats.sequential import Looks, adjusted
from validlens.stats.table_agreement import table_concordance, table_kappa
from validlens.stats.table_difference import graded_gain, yes_or_no_gain
from validlens.validity.core.answers import Scores
from validlens.validity.shared.against_labels import WRONG


@dataclass(frozen=True, kw_only=True)
class PairedAgreement:
    """Two judges' agreement with the same labels. A failure to answer counts as the worst answer.

    Attributes:
        statistic: Cohen's kappa, quadratically weighted on an ordinal scale, or Lin's concordance for numbers.
        first: The first judge's agreement. Without failures it is the figure of `convergent.Agreement`.
        second: The second's.
        difference: The second's less the first's. Its interval allows for any labels where raters gave none.
        errors: Each judge's disagreement with each item's label, shaped (2, items). NaN where it was not counted.
        failures: The number of counted items on which each judge failed.
        missing_labels: The number of items that the raters were given and did not label.
    """

    statistic: Literal["kappa", "concordance"]
    first: Estimate
    second: Estimate
    difference: Estimate
    errors: Floats
    failures: tuple[int, int]
    missing_labels: int

    @property
    def put_right(self) -> Bools:
        """The items on which the second judge is nearer to the label than the first."""
        return np.asarray(self.errors[1] < self.errors[0] - 1e-12)

    @property
    def gone_wrong(self) -> Bools:
        """The items on which it is further."""
        return np.asarray(self.errors[1] > self.errors[0] + 1e-12)

    def allowing_for(self, looks: Looks) -> Self:
        """Return the same figures, with intervals that allow for the looks of labelling in rounds."""
        first, second, difference = (adjusted(each, looks) for each in (self.first, self.second, self.difference))
        return replace(self, first=first, second=second, difference=difference)

    def interval(self, comparisons: int = 1, level: float = 0.95) -> Span | None:
        """Return the difference's interval, as one of several that all hold together at a level (Bonferroni)."""
        return self.difference.interval(1 - (1 - level) / comparisons)

    def better(self, comparisons: int = 1, level: float = 0.95) -> Literal["first", "second"] | None:
        """Return the judge that the interval shows to agree better, or None if it shows neither."""
        low, high = self.interval(comparisons, level) or (0, 0)
        if low > 0:
            return "second"
        return "first" if high < 0 else None


class _Side(NamedTuple):
    """One side's answers about the counted items: the values by which they are stratified, and their rows."""

    values: Floats
    rows: Floats


def compare_judges(
    first: Scores,
    second: Scores,
    labels: Scores,
    design: Design = SIMPLE,
    *,
    among: Bools | None = None,
    whole: bool = False,
    fixed: bool = False,
) -> PairedAgreement:
    """Return each judge's agreement with some labels, and the paired difference.

    Whether the labels deserve trust, or were used to choose a judge, is for the caller to say.

    Args:
        first: One judge's answers. Every array has an entry for each item.
        second: The other's. Items that either was never given are left out.
        labels: The reference's answers.
        design: The items' clusters, and the weights and strata of the draw.
        among: The items to count, such as the population, a group or the sealed items. By default all.
        whole: Whether the labels are a random sample of `among`, whose unlabelled items then narrow the intervals.
            Otherwise only labelled items count, each for as many as its weight says.
        fixed: Whether the target is these very items. It needs `whole`.
    """
    among = np.ones(len(labels.values), dtype=bool) if among is None else among
    asked = among & first.asked & second.asked
    whole = whole and bool(asked[among].all())
    members = asked if whole else asked & labels.asked
    kind, (one, other, theirs) = _as_rows([first, second, labels], members)
    table = _Table(kind, first, second, labels, design.subset(members), whole, fixed)

    errors = np.full((2, len(members)), np.nan)
    errors[:, members] = [kind.between(kind.at_worst(each.rows, theirs.rows), theirs.rows) for each in (one, other)]
    agreements = table.agreement(one, theirs), table.agreement(other, theirs)
    missing = labels.asked[members] & np.isnan(theirs.values)
    return PairedAgreement(
        statistic="kappa" if table.of_options else "concordance",
        first=agreements[0],
        second=agreements[1],
        difference=_difference(table, one, other, theirs, agreements, missing),
        errors=errors,
        failures=(_failures(one, theirs), _failures(other, theirs)),
        missing_labels=int(missing.sum()),
    )


@dataclass(frozen=True)
class _Table:
    """How the counted items are put into strata, and which coefficient their scales call for."""

    kind: Disagreement
    first: Scores
    second: Scores
    labels: Scores
    design: Design
    whole: bool
    fixed: bool

    @property
    def of_options(self) -> bool:
        return all(isinstance(each.scale, Categorical) for each in (self.first, self.second, self.labels))

    @property
    def yes_or_no(self) -> bool:
        return self.of_options and isinstance(self.labels.scale, Binary)

    def agreement(self, judge: _Side, labels: _Side) -> Estimate:
        if np.isnan(labels.values).all():
            return Estimate.because(NO_LABELS, n=0)
        sample, counted = self._sample(judge.values, labels)
        ours, theirs = self.kind.at_worst(judge.rows, labels.rows)[counted], labels.rows[counted]
        if not self.of_options:
            return table_concordance(sample, ours[:, 1], theirs[:, 1], bounded=None not in self.labels.scale.limits)
        weighting: Literal["quadratic"] | None = "quadratic" if isinstance(self.labels.scale, Ordinal) else None
        return table_kappa(sample, ours, theirs, weighting, yes_or_no=self.yes_or_no, failures=WRONG)

    def gain(self, first: _Side, second: _Side, labels: _Side) -> Estimate:
        if self.yes_or_no:
            counted = self._counted(labels)
            answers, groups = np.unique(second.values[counted], return_inverse=True)
            return yes_or_no_gain(self._sample(first.values, labels, groups)[0], answers)
        apart = second.values - first.values
        if self.of_options:
            apart = np.sign(np.abs(apart) if isinstance(self.labels.scale, Nominal) else apart)
        sample, counted = self._sample(apart, labels)
        return graded_gain(sample, first.rows[counted], second.rows[counted], labels.rows[counted], self.kind)

    def _counted(self, labels: _Side) -> Bools:
        return ~np.isnan(labels.values) | self.whole

    def _sample(self, values: Floats, labels: _Side, groups: Ints | None = None) -> tuple[Labelled, Bools]:
        counted = self._counted(labels)
        design = self.design.subset(counted)
        sample = Labelled(
            values[counted], labels.values[counted], design, groups=groups, whole=self.whole, fixed=self.fixed
        )
        return sample, counted


def _difference(
    table: _Table, first: _Side, second: _Side, labels: _Side, agreements: tuple[Estimate, Estimate], missing: Bools
) -> Estimate:
    """Return the difference of the two figures, with the crossed table's interval widened for missing labels.

    Each figure reads the unlabelled items by its own judge's answers, and the crossed table by both, so their two
    differences are apart by chance. Where a judge is nearly perfect, the table's limit further from zero is tight, and
    too often wrong, so it keeps its whole margin from the figure. The nearer one holds, and keeps half of its own.
    """
    before, after = agreements
    if before.value is None or after.value is None:
        return before if before.value is None else after
    value, estimate = after.value - before.value, table.gain(first, second, labels)
    readings = [estimate]
    if (decisive := missing & (first.rows != second.rows).any(axis=1)).any():
        readings += [table.gain(first, second, _siding(labels, judge, decisive)) for judge in (first, second)]
    if estimate.limits is None or estimate.value is None:
        return replace(estimate, value=value)
    crossed = estimate.value

    def limits(level: float) -> Span:
        ends = [end for reading in readings for end in reading.interval(level) or ()]
        low, high = min(ends), max(ends)
        below, above = (crossed - low) / (2 if value > 0 else 1), (high - crossed) / (2 if value < 0 else 1)
        return min(low, value - below), max(high, value + above)

    return replace(estimate, value=value, limits=limits)


def _siding(labels: _Side, judge: _Side, where: Bools) -> _Side:
    """Return the labels as they would be if some of them were a judge's own answers."""
    return _Side(np.where(where, judge.values, labels.values), np.where(where[:, None], judge.rows, labels.rows))


def _failures(judge: _Side, labels: _Side) -> int:
    return int((np.isnan(judge.values) & ~np.isnan(labels.values)).sum())


def _as_rows(sides: list[Scores], members: Bools) -> tuple[Disagreement, list[_Side]]:
    """Return how the sides' answers disagree, and each one's answers about the members."""
    scales = [each.scale for each in sides]
    options = [scale for scale in scales if isinstance(scale, Categorical)]
    must_match = len(options) == len(scales) or any(isinstance(scale, Nominal) for scale in scales)
    if must_match and len(set(map(str, scales))) > 1:
        raise InputError(
            f"The judges answer with {scales[0]} and {scales[1]}, and the labels are {scales[2]}. Agreement can be "
            "compared on one scale only."
        )
    if len(options) == len(scales):
        kind = Disagreement.of_options(len(options[0].options), ordered=isinstance(options[0], Ordinal))
        # A tie of nominal answers has shares and no value, and must not be taken for a failure.
        values = [np.where(each.tied & ~each.known, -1.0, each.values)[members] for each in sides]
        return kind, [_Side(value, each.shares[members]) for value, each in zip(values, sides, strict=True)]
    numbers = np.array([each.values[members] for each in sides])
    if np.isnan(numbers).all():
        return Disagreement.of_numbers(), [_Side(each, powers(each)) for each in numbers]
    labelled = ~np.isnan(numbers[2])
    if all(isinstance(scale, Ratio) for scale in scales) and labelled.any() and np.nanmin(numbers[:, labelled]) > 0:
        numbers = np.log(np.maximum(numbers, np.nanmin(numbers[:, labelled])))
    low, high = seen_range(*numbers)
    return Disagreement.of_numbers(), [_Side(each, powers(each)) for each in (numbers - low) / ((high - low) or 1.0)]
