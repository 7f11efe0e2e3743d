"""The strata that labels are drawn from: the instrument's answers, crossed with whatever is compared."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from validlens.instruments.scales import Binary, Categorical
from validlens.stats.allocation import LEAST_IN_A_STRATUM
from validlens.stats.estimate import Bools, Ints
from validlens.study.uses import standard_of
from validlens.tables.items import Cells
from validlens.tables.pairs import system_column_of
from validlens.validity.core.answers import Scores
from validlens.validity.core.check import Check
from validlens.validity.core.evidence import Evidence
from validlens.validity.discriminant import FalseFlagGap
from validlens.validity.shared.comparisons import other_variable

QUARTERS = ("lowest quarter", "second quarter", "third quarter", "highest quarter")


def in_order_of_id(evidence: Evidence) -> Ints:
    """Return the positions of the population's items, so that a draw does not depend on the order of the rows."""
    members = np.flatnonzero(evidence.population)
    return members[np.argsort(evidence.items.ids[members], kind="stable")]


def bands(scores: Scores) -> tuple[Ints, tuple[str, ...]]:
    """Sort the items by the instrument's answer. The last band holds its failures."""
    values, scale = scores.values[scores.known], scores.scale
    band = np.zeros(len(scores.values), dtype=np.intp)
    if isinstance(scale, Categorical):
        ties = np.setdiff1d(values, scale.codes)
        names = (*scale.options, *map(scale.label, ties))
        tied = np.isin(values, ties)
        band[scores.known] = np.where(tied, len(scale.options) + np.searchsorted(ties, values), scale.positions(values))
    else:
        names = QUARTERS
        band[scores.known] = np.searchsorted(np.quantile(values, [0.25, 0.5, 0.75]) if len(values) else [], values)
    band[~scores.known] = len(names)
    return band, (*names, "no answer")


def ids_by_band(ids: Cells, band: Ints) -> list[list[str]]:
    """Return the ids in each band but the largest, as `Sample.strata` holds them."""
    return [ids[band == each].tolist() for each in np.unique(band) if each != np.bincount(band).argmax()]


def stratify(evidence: Evidence, checks: Sequence[Check], members: Ints, labels: int) -> Ints:
    """Return each member's stratum. A way of splitting them is passed over if a first round could not cover it."""
    stratum = np.zeros(len(members), dtype=np.intp)
    for split in _splits(evidence, checks):
        codes = pd.factorize(split[members], use_na_sentinel=False)[0]
        finer = np.unique(stratum * (codes.max() + 1) + codes, return_inverse=True)[1]
        if np.minimum(np.bincount(finer), LEAST_IN_A_STRATUM).sum() <= labels:
            stratum = finer
    return stratum


def rivals(evidence: Evidence, checks: Sequence[Check]) -> Iterator[Bools]:
    """Yield which items show each rival that might draw false flags."""
    named = [(check.rival, check.column) for check in checks if isinstance(check, FalseFlagGap)]
    others = [(name, None) for name, each in evidence.profiles.items() if each.role == "reference" and each.scale]
    for instrument, column in dict.fromkeys(named or others):
        rival = other_variable(evidence, instrument, column)[0]
        if (known := rival.known & evidence.population).any():
            yield rival.values > (0.5 if isinstance(rival.scale, Binary) else np.median(rival.values[known]))


def _splits(evidence: Evidence, checks: Sequence[Check]) -> Iterator[Ints | Bools | Cells]:
    """Yield each way of telling the items apart that the open questions may turn on, the most telling first."""
    items, held_to = evidence.items, standard_of(evidence.context, evidence.plan.concept, evidence.claims)
    yield bands(evidence.scores())[0]
    columns = [*(claim.by for claim in evidence.claims), system_column_of(items)]
    if any(map(held_to.requires, ("false_flag_gap", "miss_gap", "equivalence", "consequential", "convergent"))):
        columns += [*items.group_columns, *(by for check in checks for by in getattr(check, "by", None) or ())]
    for column in dict.fromkeys(filter(None, columns)):
        yield items.cells(column)
    if held_to.requires("rival_gap") or held_to.requires("discriminant"):
        yield from rivals(evidence, checks)
