"""Whether the indicators are combined as the definition says."""

from collections.abc import Iterator
from itertools import islice, product
from typing import Any

import numpy as np
from typing_extensions import override

from validlens.instruments.aggregation import named
from validlens.instruments.operationalization import Operationalization
from validlens.instruments.scales import Binary, Categorical, Scale
from validlens.validity.core.check import Check
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Exhibit, Finding
from validlens.wording import quoted

_MOST_COMBINATIONS = 4096


class Structure(Check):
    """Does the aggregation of indicators give the result that the concept's relation declares, in every combination?

    Each phenomenon is tried at each option, or at the ends and the middle of a numeric scale. Beyond 4,096
    combinations, that many are drawn at random, half of them with few phenomena and half with most.
    """

    lens = "content"

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        plan = evidence.plan
        phenomena, table = list(plan.concept.phenomena), _combinations(plan, evidence.seed)
        declared = np.array([plan.concept.relation.amount(dict(zip(phenomena, row, strict=True))) for row in table])
        values = table[:, [phenomena.index(indicator.reflects) for indicator in plan.indicators.values()]]
        computed = plan.per_item.combine(values, plan.indicator_scale, named("indicator", list(plan.indicators)))
        wrong = np.flatnonzero(~np.isclose(declared, computed))
        rows = [[f"{value:g}" for value in (*table[row], declared[row], computed[row])] for row in wrong[:8]]
        exhibit = Exhibit(
            title="Combinations that come out wrong",
            columns=(*phenomena, "By the definition", "As computed"),
            rows=rows,
        )
        summary = (
            f"In all {len(table):,} combinations of answers, the result was the one that the definition calls for."
        )
        if len(wrong):
            summary = (
                f"The definition says: {quoted(str(plan.concept.relation))} The study takes {plan.per_item}, which "
                f"gives another result in {len(wrong):,} of {len(table):,} combinations of answers."
            )
        yield Finding.exact(
            len(wrong) == 0,
            statistic="truth_table",
            question="Are the parts added up as the definition says?",
            summary=summary,
            n=len(table),
            sufficient=False,
            remedy="Change the aggregation for each item so that it matches the definition.",
            exhibits=(exhibit,) if rows else (),
        )


def _combinations(plan: Operationalization, seed: int) -> Any:
    """Return amounts of the phenomena to try, a row a combination."""
    scales = {indicator.reflects: indicator.scale for indicator in plan.indicators.values()}
    levels = [_levels(scales.get(name, Binary())) for name in plan.concept.phenomena]
    every = list(islice(product(*levels), _MOST_COMBINATIONS + 1))
    if len(every) <= _MOST_COMBINATIONS:
        return np.array(every)
    random = np.random.default_rng(seed)
    lean = random.beta(0.3, 0.3, _MOST_COMBINATIONS)
    return np.column_stack([np.take(each, random.binomial(len(each) - 1, lean)) for each in levels])


def _levels(scale: Scale) -> list[float]:
    if isinstance(scale, Categorical):
        return scale.codes.tolist()  # type: ignore[no-any-return]
    low, high = scale.limits
    low = low if low is not None else min(0.0, (high or 0.0) - 2)
    high = high if high is not None else low + 2
    return [low, (low + high) / 2, high]
