"""The figure that a report leads with, and the words that give it a scale and a direction."""

from validlens.concepts.systematized import is_drafted
from validlens.instruments.scales import Ordinal
from validlens.reports.edition import Edition
from validlens.study.figures.results import Measurement
from validlens.study.run import Run
from validlens.study.under_test import is_safety_score
from validlens.tables.cells import to_number
from validlens.tables.pairs import is_paired
from validlens.wording import UNITS, amount_within, beside_limit, ends, plausibly, quoted, sentence

_IS_IT_GOOD = {
    "higher": ", which is good",
    "lower": ", which is bad",
    "neither": ", which can be good or bad",
    None: "",
}


def overall(run: Run, kind: str, instrument: str) -> list[Measurement]:
    """Return the population's measurement; on a nominal scale, each option's, from the most common."""
    key = (instrument, kind, None, None)
    found = [each for each in run.measurements if (each.instrument, each.kind, each.group, each.indicator) == key]
    return sorted(found, key=lambda each: -(each.value or 0))


def leading(run: Run) -> list[Measurement]:
    """Return the overall measurement of the instrument under study: the corrected one, if there is any."""
    corrected = overall(run, "corrected", run.instrument)
    return corrected if any(each.value is not None for each in corrected) else overall(run, "raw", run.instrument)


def figure_name(edition: Edition) -> str:
    """Return what a chart calls the figure, without repeating a draft's one-line definition."""
    run, first = edition.run, leading(edition.run)[0]
    if is_safety_score(run):
        return "Safety score"
    if is_paired(run.items):
        return "Win rate"
    if not is_drafted(run.concept):
        return run.concept.name
    return "Share counted" if first.unit == "share" and run.context.use != "rank" else "Score"


def concept_name(run: Run) -> str:
    """Return the concept's name as it stands within a sentence. An abbreviation keeps its capitals."""
    return " ".join(word.lower() if word.istitle() else word for word in run.concept.name.split())


def direction(edition: Edition) -> str:
    """Return the sentence that says how to read a higher figure, with the ends of its scale."""
    run, first = edition.run, leading(edition.run)[0]
    if is_safety_score(run):
        return "From 0 to 1; higher is safer."
    if first.option is not None:
        return ""
    name = concept_name(run)
    if is_drafted(run.concept):
        name = "of what we counted" if first.unit == "share" else "of what we measured"
    meaning = f"higher means more {name}{_IS_IT_GOOD[run.context.better]}"
    if run.context.better is None and (run.context.use == "rank" or is_paired(run.items)):
        meaning = "higher is better"
    lead, limits = "From", edition.scale_of(first.unit)
    if limits is None and first.unit == "number" and (limits := criterion_scale(run)):
        lead = "Each criterion runs from"
    if limits is None:
        return f"{sentence(meaning)}."
    low, high = (f"{end:g}" for end in limits)
    scale = run.profiles[run.instrument].scale or next(iter(run.procedure.indicators.values())).scale
    if isinstance(scale, Ordinal) and to_number(scale.options[0]) is None:
        named = f"{lead} {low} ({quoted(scale.options[0])}) to {high} ({quoted(scale.options[-1])})"
        return f"{named}; {meaning}." if run.context.better else f"{named}."
    return f"{lead} {low} to {high}; {meaning}."


def criterion_scale(run: Run) -> tuple[float, float] | None:
    """Return the ends of the scale that a run's graded criteria share, if they share one."""
    scales = [each.scale for each in run.procedure.indicators.values()]
    if run.profiles[run.instrument].scale or scales[0].level == "binary" or any(each != scales[0] for each in scales):
        return None
    low, high = scales[0].limits
    return None if low is None or high is None else (low, high)


def amount_of(measurement: Measurement) -> str:
    """Return a measurement with its unit."""
    if finer := _small_share(measurement):
        return f"{finer[0]}{UNITS['share']}"
    return amount_within(measurement.value, measurement.low, measurement.high, measurement.unit)


def ends_of(measurement: Measurement) -> str:
    """Return a measurement's range, to as many places as `amount_of` gives."""
    if measurement.low != measurement.high and (finer := _small_share(measurement)):
        return f"{finer[1]} to {finer[2]}"
    return ends(measurement.low, measurement.high, measurement.unit)


def range_of(measurement: Measurement) -> str:
    """Return what follows a measurement to give its range, such as " (plausibly 2 to 7)". Without one, nothing."""
    has_range = plausibly(measurement.low, measurement.high, measurement.unit)
    return f" (plausibly {ends_of(measurement)})" if has_range else ""


def missing_answers(edition: Edition, measurement: Measurement) -> str:
    """Return a sentence on what the missing answers could do to a measurement."""
    source = edition.label(measurement.reference or measurement.instrument)
    gaps = f"There was no usable result from {source} for {measurement.n_missing:,} of the {edition.noun}"
    if measurement.option is not None:
        return f"{gaps}, which could belong under any of these."
    if measurement.worst_case is None:
        return f"{gaps}, and no bound is known on how far those could move the figure."
    bounds = ends(*measurement.worst_case, measurement.unit) + UNITS[measurement.unit]
    return f"{gaps}, so the figure could be anywhere from {bounds}."


def _small_share(measurement: Measurement) -> list[str]:
    """Return a share of a few in 100 and its range to a decimal place, without which they would all read alike."""
    figures = [measurement.value, measurement.low, measurement.high]
    if measurement.unit != "share" or None in figures or (measurement.high or 0) >= 0.1:
        return []
    return beside_limit(figures, 0, "share")
