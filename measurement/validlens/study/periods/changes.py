"""How each of a period's figures differs from the same figure when the series began."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from validlens.instruments.scales import Binary, Preference
from validlens.notebook import Shown, about, based_on, with_interval
from validlens.spec import Spec
from validlens.stats.estimate import Bools, Estimate
from validlens.stats.means import mover_difference
from validlens.stats.monitoring import from_table, spent, tabulated
from validlens.stats.sequential import adjusted
from validlens.study.figures.correction import Correction, correcting_labels, correcting_reference
from validlens.study.figures.measurements import breakdowns, per_option, worst_case
from validlens.study.figures.results import Basis
from validlens.study.periods.record import Level, Series
from validlens.tables.cells import fold_name
from validlens.tables.pairs import system_column_of
from validlens.tables.part_cells import PAIR_SYSTEMS
from validlens.validity.core.answers import Scores
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.references import planned_looks
from validlens.validity.shared.pairs import for_system
from validlens.validity.shared.population import is_average, population_estimate
from validlens.wording import Unit

_SMALL = 0.2
"""A change is small if it is under this many standard deviations of one item's value (Cohen 1988)."""


class Change(Shown, Spec):
    """One figure of an applied run, less the same figure in an earlier period.

    Attributes:
        kind: `raw` compares the instrument's answers at face value, and `corrected` what labels make of them.
        reference: The reference whose labels corrected this period's figure.
        by: The column that `group` is a value of.
        group: None for the whole population.
        indicator: The one criterion that it is about. None for the whole item.
        option: On a nominal scale, the option whose share this is.
        since: The earlier period's place in the series. It is 0, unless a later one was the first with labels.
        unit: How the change reads.
        before: The earlier figure.
        now: This period's.
        value: The change. None where either figure is undefined.
        low: The lower end of its interval. The intervals of all a series' changes hold at once, however long it runs.
        high: The upper end.
        worst_case: The change's range over whatever the missing answers or labels were.
        limit: The largest change that counts as small.
        verdict: `rose` or `fell` if the interval leaves out zero, which is an alarm. Otherwise `steady` if it lies
            within the limit, and `inconclusive` if not.
        n: The number of this period's items behind it.
        n_missing: The number of those without an answer or, if it is corrected, that were drawn and got no label.
        n_labelled: The number of this period's labels behind it.
    """

    kind: Basis
    reference: str | None = None
    by: str | None = None
    group: str | None = None
    indicator: str | None = None
    option: str | None = None
    since: int
    unit: Unit
    before: float | None
    now: float | None
    value: float | None
    low: float | None
    high: float | None
    worst_case: tuple[float, float] | None = None
    limit: float
    verdict: Literal["rose", "fell", "steady", "inconclusive"]
    n: int
    n_missing: int
    n_labelled: int | None = None

    def _line(self) -> str:
        figure = with_interval(self.value, self.low, self.high, limits=[0, self.limit, -self.limit])
        counts = based_on(self.n, self.n_missing, self.n_labelled)
        return f"{about(self.kind, self.indicator, self.group, self.option)}: {self.verdict}, {figure}, {counts}"

    @property
    def has_moved(self) -> bool:
        """Whether it raises an alarm."""
        return self.verdict in ("rose", "fell")

    @property
    def is_overall(self) -> bool:
        """Whether it is about all the items, on the whole concept."""
        return self.group is None and self.indicator is None


class _About(NamedTuple):
    kind: Basis
    by: str | None
    group: str | None
    indicator: str | None
    option: str | None


class _Figure(NamedTuple):
    about: _About
    estimate: Estimate
    worst_case: tuple[float, float] | None
    spread: float
    unit: Unit
    basis: dict[str, Any]


def levels_of(evidence: Evidence, period: int) -> tuple[Level, ...]:
    """Return a period's figures, for later ones to be compared with."""
    return tuple(
        Level(
            **each.about._asdict(),
            period=period,
            value=each.estimate.value,
            intervals=tabulated(each.estimate),
            worst_case=each.worst_case,
            spread=each.spread,
            n=each.estimate.n,
        )
        for each in _figures(evidence)
    )


def changes_since(evidence: Evidence, series: Series) -> tuple[Change, ...]:
    """Return the change in each figure that the series has an earlier value of.

    The overall figures have half of a period's error rate, and those of groups and criteria share the rest.
    """
    earlier = {_key(level): level for level in series.levels}
    pairs = [(earlier[key], each) for each in _figures(evidence) if (key := _key(each.about)) in earlier]
    families = [(level.kind, level.group is None and level.indicator is None) for level, _ in pairs]
    sizes = {family: families.count(family) for family in set(families)}
    changes = []
    for (level, figure), (kind, is_overall) in zip(pairs, families, strict=True):
        share = (0.5 if (kind, not is_overall) in sizes else 1) / sizes[kind, is_overall]
        changes.append(_change(level, figure, 1 - share * spent(kind, series.number)))
    return tuple(changes)


def _key(about: Level | _About) -> tuple[str | None, ...]:
    """Return what names a figure from period to period, however each file spells its columns and groups."""
    by, group = (name and fold_name(name) for name in (about.by, about.group))
    return about.kind, by, group, about.indicator, about.option


def _change(earlier: Level, figure: _Figure, level: float) -> Change:
    now, before = figure.estimate, from_table(earlier.value, earlier.intervals, earlier.n)
    difference = mover_difference(now, before, correlation=0, n=now.n, method="MOVER")
    low, high = difference.interval(level) or (None, None)
    value, worst = difference.value, None
    if now.value is not None and before.value is not None and (figure.worst_case or earlier.worst_case):
        least, most = figure.worst_case or (now.value, now.value)
        least_before, most_before = earlier.worst_case or (before.value, before.value)
        worst = least - most_before, most - least_before
    limit = _SMALL * earlier.spread
    verdict = "inconclusive"
    if value is not None and low is not None and high is not None:
        lowest, highest = (low + worst[0] - value, high + worst[1] - value) if worst else (low, high)
        # An alarm on the instrument's own figure asks for a look. One on labels is a verdict, and must survive gaps.
        above, below = (low, high) if earlier.kind == "raw" else (lowest, highest)
        if above > 0:
            verdict = "rose"
        elif below < 0:
            verdict = "fell"
        elif -limit < lowest and highest < limit:
            verdict = "steady"
    return Change(
        **figure.about._asdict() | figure.basis,
        since=earlier.period,
        unit=figure.unit,
        before=before.value,
        now=now.value,
        value=value,
        low=low,
        high=high,
        worst_case=worst,
        limit=limit,
        verdict=verdict,
    )


def _figures(evidence: Evidence) -> Iterator[_Figure]:
    """Yield the instrument's figures, raw and then corrected: overall, by group, and by criterion."""
    # Two periods' items differ by chance, even where each period's figure is about its own items alone.
    evidence = replace(evidence, context=evidence.context.replace(target="population"), _memo={})
    criteria = list(evidence.plan.indicators) if evidence.plan.is_rubric and evidence.profile().scale is None else []
    for indicator in (None, *criteria):
        yield from _raw(evidence.on(indicator), indicator)
    for indicator in (None, *criteria):
        yield from _corrected(evidence.on(indicator), indicator)


def _raw(evidence: Evidence, indicator: str | None) -> Iterator[_Figure]:
    for option, whole in per_option(evidence.scores()):
        for by, group, members in _parts(evidence, indicator):
            scores = _for(evidence, whole, by, group)
            used, missing = members & scores.known, int((members & scores.missing).sum())
            yield _Figure(
                _About("raw", by, group, indicator, option),
                population_estimate(evidence, scores, members),
                worst_case(evidence, scores, members) if missing else None,
                float(scores.values[used].std()) if used.any() else 0.0,
                _unit(evidence, scores),
                {"n": int(used.sum()), "n_missing": missing},
            )


def _corrected(evidence: Evidence, indicator: str | None) -> Iterator[_Figure]:
    if (reference := correcting_reference(evidence)) is None:
        return
    looks, weights = planned_looks(evidence.profile(reference)), evidence.design(reference).weights
    options = zip(per_option(evidence.scores()), per_option(correcting_labels(evidence, reference)), strict=True)
    for (option, all_scores), (_, all_labels) in options:
        for by, group, members in _parts(evidence, indicator):
            scores, labels = (_for(evidence, each, by, group) for each in (all_scores, all_labels))
            estimate, basis = Correction(evidence, reference, scores, labels).mean(members)
            used, spread = members & labels.known, 0.0
            if estimate.value is not None:
                weight = None if weights is None else np.nan_to_num(weights[used], nan=1)
                spread = float(np.sqrt(np.average((labels.values[used] - estimate.value) ** 2, weights=weight)))
            yield _Figure(
                _About("corrected", by, group, indicator, option),
                adjusted(estimate, looks),
                basis.pop("worst_case"),
                spread,
                _unit(evidence, labels),
                basis,
            )


def _parts(evidence: Evidence, indicator: str | None) -> Iterator[tuple[str | None, str | None, Bools]]:
    """Yield the population and, unless it is for one criterion, each group and system in it."""
    if indicator is not None:
        yield None, None, evidence.population
        return
    yield from breakdowns(evidence)
    if system_column_of(evidence.items) == PAIR_SYSTEMS:
        for system, members in evidence.items.groups(PAIR_SYSTEMS).items():
            if (members & evidence.population).any():
                yield PAIR_SYSTEMS, system, members & evidence.population


def _for(evidence: Evidence, scores: Scores, by: str | None, group: str | None) -> Scores:
    return for_system(scores, evidence.items, group) if by == PAIR_SYSTEMS and group else scores


def _unit(evidence: Evidence, scores: Scores) -> Unit:
    return "gap" if is_average(evidence) and isinstance(scores.scale, Binary | Preference) else "number"
