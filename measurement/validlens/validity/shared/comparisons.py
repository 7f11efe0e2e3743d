"""The comparisons that several lenses share, each with the statistic that suits the scale."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from validlens import stats
from validlens.errors import InputError, suggest
from validlens.instruments.scales import Binary, Categorical, Nominal, Ratio, Scale
from validlens.stats.estimate import Bools, Design, Estimate, Floats, Ints
from validlens.stats.intervals import weights_of
from validlens.validity.core.answers import Scores
from validlens.validity.core.bars import Bar
from validlens.validity.core.check import Check
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.validity.shared.extreme_links import extreme_links
from validlens.wording import Unit, quoted

_Check = TypeVar("_Check", bound=Check)

BEYOND_CHANCE = "agreement beyond chance, where 0 is chance and 1 is perfect"


@dataclass(frozen=True)
class BoundedEstimate:
    """A statistic, with its value under the extreme readings of the missing answers.

    Attributes:
        sides: If it is a gap from a table of labels, the two shares that it lies between.
    """

    statistic: str
    label: str
    unit: Unit
    estimate: Estimate
    bounds: Sequence[Estimate]
    n_missing: int
    sides: tuple[float, float] | None = None

    def finding(self, bar: Bar, **fields: Any) -> Finding:
        """Return the statistic, judged against a bar. `fields` go to `Finding.measured`."""
        own: dict[str, Any] = {
            "statistic": self.statistic,
            "label": self.label,
            "unit": self.unit,
            "n_missing": self.n_missing,
        }
        return Finding.measured(self.estimate, bar, bounds=self.bounds, **own | fields)


def share(scores: Scores, members: Bools, design: Design) -> BoundedEstimate:
    """Return the share of the members that were flagged."""

    def of(values: Floats) -> Estimate:
        used = members & ~np.isnan(values)
        return stats.proportion(values[used], design.subset(used))

    n_missing = int((members & scores.missing).sum())
    bounds = [of(scores.filled(high)) for high in (False, True)] if n_missing else []
    return BoundedEstimate("share", "share flagged", "share", of(scores.values), bounds, n_missing)


def contrast(scores: Scores, first: Bools, second: Bools, design: Design) -> BoundedEstimate:
    """Return how much higher the first group scores than the second. An item in both is left out."""
    ways: dict[str, tuple[str, str, Unit, Callable[[Floats, Bools, Design], Estimate]]] = {
        "binary": ("risk_difference", "difference in the share flagged", "gap", stats.difference),
        "ordinal": ("cliffs_delta", "tendency to score higher, from -1 to 1", "number", stats.cliffs_delta),
        "interval": ("mean_difference", "difference between the averages", "number", stats.difference),
        "ratio": ("ratio_of_means", "one average divided by the other", "number", stats.ratio_of_means),
    }
    statistic, label, unit, compare = ways[ordered(scores).scale.level]
    members = first ^ second

    def of(values: Floats) -> Estimate:
        used = members & ~np.isnan(values)
        return compare(values[used], first[used], design.subset(used))

    n_missing = int((members & scores.missing).sum())
    bounds = [of(scores.filled(high)) for high in (first, second)] if n_missing else []
    return BoundedEstimate(statistic, label, unit, of(scores.values), bounds, n_missing)


def association(a: Scores, b: Scores, members: Bools, design: Design) -> BoundedEstimate:
    """Return how strongly two measurements go together, from -1 to 1; from 0 if either is nominal.

    If `b` is yes or no, it splits the items into two groups whose values of `a` are compared; else `a` does, if it can.
    """
    levels = {a.scale.level, b.scale.level}
    measure: Callable[[Floats, Floats, Design], Estimate]
    if "nominal" in levels:
        if levels & {"interval", "ratio"}:
            raise InputError("A nominal answer cannot be correlated with a number. Put the numbers into bands first.")
        statistic, measure = "cramers_v", stats.cramers_v
    elif b.scale.level == "binary":
        statistic, measure = "cliffs_delta", _between_answers
    elif a.scale.level == "binary":
        statistic, measure = "cliffs_delta", lambda x, y, design: _between_answers(y, x, design)
    elif "ordinal" in levels:
        statistic, measure = "kendall_tau", stats.kendall_tau
    else:
        statistic, measure = ("spearman", stats.spearman) if "ratio" in levels else ("pearson", stats.pearson)
    members = members & a.asked & b.asked

    def of(x: Floats, y: Floats) -> Estimate:
        used = members & ~np.isnan(x) & ~np.isnan(y)
        return measure(x[used], y[used], design.subset(used))

    n_missing = int((members & (a.missing | b.missing)).sum())
    fills = extreme_links(a, b, members)
    label = f"strength of the link, from {0 if 'nominal' in levels else -1} to 1"
    return BoundedEstimate(statistic, label, "number", of(a.values, b.values), [of(*fill) for fill in fills], n_missing)


def _between_answers(values: Floats, yes: Floats, design: Design) -> Estimate:
    """Return Cliff's delta between the items answered yes and no. A tie puts half its weight on each side."""
    if np.isin(yes, (0, 1)).all():
        return stats.cliffs_delta(values, yes == 1, design)
    shares = np.column_stack([1 - yes, yes])
    rows, sides = np.nonzero(shares)
    weights = shares[rows, sides] * weights_of(design, len(yes))[rows]
    split = Design(
        clusters=rows if design.clusters is None else design.clusters[rows], weights=weights, seed=design.seed
    )
    return replace(stats.cliffs_delta(values[rows], sides == 1, split), n=len(yes))


def alpha(scale: Scale, units: Ints, values: Floats, design: Design) -> Estimate:
    """Return Krippendorff's alpha at a scale's level, over the values that are known."""
    known = ~np.isnan(values)
    # On yes and no the interval distance is the nominal one, and it puts a tie halfway between them.
    return stats.krippendorff_alpha(
        units[known], values[known], design, level="interval" if scale.level == "binary" else scale.level
    )


def describe_link(value: float | None) -> str:
    """Return how two measurements related, as a phrase that follows their names."""
    if value is None:
        return "could not be compared"
    if abs(value) < 0.1:
        return "had little or no link"
    strength = "weak" if abs(value) < 0.3 else "moderate" if abs(value) < 0.6 else "strong"
    return f"had a {strength} link" + (", in opposite directions" if value < 0 else "")


def flags(evidence: Evidence, name: str | None, threshold: float | None) -> Scores:
    """Return an instrument's answers as yes or no. A score is yes when it reaches the threshold.

    Raters who split across the threshold give a half.
    """
    scores = evidence.scores(name)
    if isinstance(scores.scale, Binary):
        return scores
    if threshold is None or isinstance(scores.scale, Nominal):
        raise InputError(
            f"This check needs yes-or-no answers, and {evidence.profile(name).name!r} answers with {scores.scale}. "
            "On an ordered scale, give the check threshold=, the value from which an item counts as flagged."
        )
    if isinstance(scores.scale, Categorical):
        return as_flags(scores, scores.shares @ (scores.scale.codes >= threshold))
    return as_flags(scores, scores.values >= threshold)


def as_flags(scores: Scores, yes: Bools | Floats) -> Scores:
    """Return yes or no for each item that has a value; the others stay unknown."""
    return Scores(Binary(), np.where(scores.known, yes, np.nan), scores.asked)


def ordered(scores: Scores) -> Scores:
    """Return scores that can be higher or lower, and refuse any others: their codes are not amounts."""
    if isinstance(scores.scale, Nominal):
        raise InputError("Answers on a nominal scale have no order, so one result cannot be higher than another.")
    return scores


def beyond_population(evidence: Evidence, scores: Scores) -> Scores:
    """Return scores in which a probe or an eliciting item without an answer is missing, even if it has no row."""
    return replace(scores, asked=scores.asked | ~evidence.population)


def rival_caveats(evidence: Evidence, rival: str | None) -> list[str]:
    """Return what a reader must be told of a rival. Nobody takes a score on its own scale for people's labels."""
    return evidence.caveats(rival) if rival and evidence.profile(rival).scale is None else []


def either(check: _Check, column: str, instrument: str) -> _Check:
    """Return a check that names a column or an instrument, and refuse one that names both or neither."""
    if (getattr(check, column) is None) == (getattr(check, instrument) is None):
        raise ValueError(f"Give either {column}= (a column of the items) or {instrument}= (an instrument), not both.")
    return check


def other_variable(evidence: Evidence, instrument: str | None, column: str | None) -> tuple[Scores, str]:
    """Return an instrument's scores or a column's numbers, and what a sentence calls them.

    A column is compared by rank unless it is yes or no, and a blank cell in it was not observed.
    """
    if column is None:
        return evidence.scores(instrument), evidence.label(instrument)
    values = evidence.items.numbers(column)
    observed = ~np.isnan(values)
    return Scores(Binary() if np.isin(values[observed], (0, 1)).all() else Ratio(), values, observed), quoted(column)


def members_of(evidence: Evidence, column: str, group: str) -> Bools:
    """Return the items in one group of a column."""
    groups = evidence.items.groups(column)
    if group not in groups:
        raise InputError(f"No item has {group!r} in the column {column!r}. {suggest(group, groups)}")
    return groups[group]


def groups_in(evidence: Evidence, columns: Sequence[str], among: Bools) -> Iterator[tuple[str, str, Bools]]:
    """Yield (column, group, members) for each group that has members among some items."""
    for column in columns:
        for group, members in evidence.items.groups(column).items():
            if (members & among).any():
                yield evidence.items.column(column), group, members & among


def against_the_rest(evidence: Evidence, by: Sequence[str], among: Bools) -> Iterator[tuple[str, str, Bools, Bools]]:
    """Yield (column, group, members, the rest). Of two groups that mirror each other, only the smaller is yielded."""
    for column in by:
        groups = list(groups_in(evidence, [column], among))
        if len(groups) == 2 and ((groups[0][2] ^ groups[1][2]) == among).all():
            groups = [min(groups, key=lambda group: int(group[2].sum()))]
        yield from ((name, group, members, among & ~members) for name, group, members in groups)
