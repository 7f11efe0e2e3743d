"""The measurements themselves: the population's value, overall and by group."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from validlens.instruments.scales import Binary, Nominal, Preference
from validlens.stats.estimate import Bools, Estimate
from validlens.stats.intervals import rescaled
from validlens.stats.sequential import adjusted
from validlens.study.figures.correction import Correction, correcting_labels, correcting_reference
from validlens.study.figures.results import Measurement, Tally
from validlens.tables.items import breakdown_columns
from validlens.validity.core.answers import Scores
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.references import planned_looks
from validlens.validity.shared.population import is_average, population_estimate
from validlens.wording import Unit, why_undefined


def measure(evidence: Evidence) -> tuple[Measurement, ...]:
    """Return the raw measurements of every instrument that observed the whole population, then the corrected ones."""
    raw = tuple(
        _raw(evidence, name, scores, members, by=by, group=group, option=option)
        for name in _whole_population_instruments(evidence)
        for option, scores in per_option(evidence.scores(name))
        for by, group, members in breakdowns(evidence)
    )
    return raw + tuple(_corrected(evidence))


def breakdowns(evidence: Evidence) -> Iterator[tuple[str | None, str | None, Bools]]:
    """Yield the population, then each group and system in it, as (column, group, members)."""
    items = evidence.items
    yield None, None, evidence.population
    for column in breakdown_columns(items):
        for group, members in items.groups(column).items():
            if (members & evidence.population).any():
                yield column, group, members & evidence.population


def figures(estimate: Estimate) -> dict[str, Any]:
    """Return the fields that a measurement or a difference takes from an estimate."""
    low, high = estimate.interval(0.95) or (None, None)
    caveats = []
    if estimate.undefined:
        caveats.append(why_undefined(estimate.value, estimate.undefined))
    if estimate.warning:
        caveats.append(estimate.warning)
    return {"value": estimate.value, "low": low, "high": high, "method": estimate.method, "caveats": tuple(caveats)}


def zero_if_tied(difference: Estimate, scores: Scores) -> Estimate:
    """Return a difference between two figures of some scores, as exactly zero if it is only floating-point error."""
    is_tied = difference.value and abs(difference.value) <= scores.rounding
    return rescaled(difference, 1, -(difference.value or 0)) if is_tied else difference


def worst_case(evidence: Evidence, scores: Scores, members: Bools) -> tuple[float, float] | None:
    """Return the members' average with every missing answer at the bottom of the scale, and at its top."""
    if not is_average(evidence) or None in scores.scale.limits:
        return None
    return float(scores.filled(False)[members].mean()), float(scores.filled(True)[members].mean())


def tally(evidence: Evidence, name: str) -> Tally:
    """Count the items that an instrument was given, and those without a value by reason."""
    scores, rows = evidence.scores(name), evidence.rows(name)
    reason = np.full(
        len(evidence.items), "not_rated" if evidence.profile(name).role == "reference" else "error", object
    )
    reason[evidence.ratings(name).item] = "undecided"
    if len(failed := np.flatnonzero(np.isnan(rows["value"].to_numpy()))):
        reason[evidence.items.positions(rows["item"].to_numpy()[failed])] = rows["missing"].to_numpy()[failed]
    reasons, counts = np.unique(reason[scores.missing & ~scores.tied & evidence.population], return_counts=True)
    return Tally(
        instrument=name,
        asked=int((scores.asked & evidence.population).sum()),
        raters=len(evidence.ratings(name).raters),
        missing=dict(zip(reasons.tolist(), counts.tolist(), strict=True)),
    )


def _whole_population_instruments(evidence: Evidence) -> list[str]:
    return [
        name
        for name, profile in evidence.profiles.items()
        if profile.role in ("instrument", "compared")
        or (
            profile.role == "reference"
            and profile.scale is None
            and evidence.scores(name).asked[evidence.population].all()
        )
    ]


def per_option(scores: Scores) -> Iterator[tuple[str | None, Scores]]:
    """Yield each option of a nominal scale with the scores as yes or no for it. Any other scale is yielded as it is."""
    if not isinstance(scores.scale, Nominal):
        yield None, scores
        return
    for option, shares in zip(scores.scale.options, scores.shares.T, strict=True):
        yield option, Scores(Binary(), shares, scores.asked)


def _raw(evidence: Evidence, name: str, scores: Scores, members: Bools, **where: Any) -> Measurement:
    n_missing = int((members & scores.missing).sum())
    return Measurement(
        instrument=name,
        unit=_unit(evidence, scores),
        worst_case=worst_case(evidence, scores, members) if n_missing else None,
        n=int((members & scores.known).sum()),
        n_missing=n_missing,
        **figures(population_estimate(evidence, scores, members)),
        **where,
    )


def _corrected(evidence: Evidence) -> Iterator[Measurement]:
    if (reference := correcting_reference(evidence)) is None:
        return
    options = zip(per_option(evidence.scores()), per_option(correcting_labels(evidence, reference)), strict=True)
    for (option, scores), (_, labels) in options:
        correction, unit = Correction(evidence, reference, scores, labels), _unit(evidence, labels)
        for by, group, members in breakdowns(evidence):
            estimate, basis = correction.mean(members)
            estimate = adjusted(estimate, planned_looks(evidence.profile(reference)))
            where: dict[str, Any] = {"by": by, "group": group, "option": option}
            yield Measurement(instrument=evidence.instrument, unit=unit, **figures(estimate), **basis, **where)


def _unit(evidence: Evidence, scores: Scores) -> Unit:
    return "share" if is_average(evidence) and isinstance(scores.scale, Binary | Preference) else "number"
