"""Each criterion's own measurements, which the combined one can hide."""

from collections.abc import Iterator

from validlens.instruments.scales import Binary
from validlens.study.figures.measurements import measure
from validlens.study.figures.results import Measurement
from validlens.validity.core.evidence import Evidence
from validlens.validity.shared.population import is_average


def measure_criteria(evidence: Evidence) -> Iterator[Measurement]:
    """Yield every measurement for each criterion of a rubric.

    Graded indicators that add up in another way get only the instrument's own average.
    """
    plan = evidence.plan
    graded = any(not isinstance(each.scale, Binary) for each in plan.indicators.values())
    if len(plan.indicators) < 2 or evidence.profile().scale is not None:
        return
    if not plan.is_rubric and not (graded and is_average(evidence)):
        return
    for name in plan.indicators:
        for each in measure(evidence.on(name)):
            is_own_average = (each.instrument, each.kind, each.group) == (evidence.instrument, "raw", None)
            if plan.is_rubric or (is_own_average and each.n):
                yield each.replace(indicator=name)
