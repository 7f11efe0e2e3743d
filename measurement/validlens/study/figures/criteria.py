"""Each graded criterion's own measurement, which the combined one can hide."""

from validlens.instruments.scales import Binary
from validlens.study.figures.measurements import figures, worst_case
from validlens.study.figures.results import Measurement
from validlens.validity.core.evidence import Evidence
from validlens.validity.shared.population import is_average, population_estimate


def measure_criteria(evidence: Evidence) -> tuple[Measurement, ...]:
    """Return the instrument's average on each indicator that it answered, if there are several and any is graded."""
    indicators = evidence.plan.indicators
    graded = any(not isinstance(each.scale, Binary) for each in indicators.values())
    if len(indicators) < 2 or not graded or evidence.profile().scale is not None or not is_average(evidence):
        return ()
    population, measurements = evidence.population, []
    for name in indicators:
        scores = evidence.scores(None, name)
        if n := int((population & scores.known).sum()):
            n_missing = int((population & scores.missing).sum())
            measurement = Measurement(
                instrument=evidence.instrument,
                indicator=name,
                unit="share" if isinstance(scores.scale, Binary) else "number",
                worst_case=worst_case(evidence, scores, population) if n_missing else None,
                n=n,
                n_missing=n_missing,
                **figures(population_estimate(evidence, scores, population)),
            )
            measurements.append(measurement)
    return tuple(measurements)
