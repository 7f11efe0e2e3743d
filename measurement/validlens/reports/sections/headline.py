"""The headline: the measurement, with a warning that says how far it has earned trust."""

from collections.abc import Iterator, Sequence
from typing import Literal

from validlens.reports.document import Line, Paragraph, Span
from validlens.reports.edition import Edition
from validlens.reports.phrases import column, names
from validlens.study.figures.results import Measurement
from validlens.validity.core.verdicts import is_tested
from validlens.wording import UNITS, amount, ends, plausibly, quoted, sentence, series

_MOST_OPTIONS = 5
_MOST_CRITERIA = 8


def headline_paragraph(edition: Edition, *, troubled: bool) -> Paragraph:
    """Return the report's first paragraph. `troubled` says that some check, if only exploratory, found a problem."""
    raw, corrected = (_overall(edition, kind, edition.run.instrument) for kind in ("raw", "corrected"))
    headline = corrected if any(each.value is not None for each in corrected) else raw
    figure, (tone, warning) = _figure(edition, headline, raw[0]), _trust(edition, headline[0], troubled)
    line: list[str | Span] = [f"{figure} ", Span("strong", sentence(warning))]
    if tone == "problem":
        line = [Span("strong", warning), f" {sentence(figure)}"]
    line += _criteria(edition)
    small_print = " ".join(dict.fromkeys(_limits(edition, headline)))
    return Paragraph(line, "Answer:", _compared(edition), tone, small_print)


def _criteria(edition: Edition) -> list[str]:
    """Return the sentences on how several graded criteria were combined, and on each one's own figure."""
    procedure = edition.run.procedure
    criteria = [each for each in edition.run.measurements if each.indicator]
    graded = any(each.scale.level != "binary" for each in procedure.indicators.values())
    if not graded or len(procedure.indicators) < 2 or edition.run.profiles[edition.run.instrument].scale:
        return []
    sentences = [f" Each item’s {len(procedure.indicators):,} criteria were combined by taking {procedure.per_item}."]
    own = [f"{amount(each.value, each.unit)} for {quoted(each.indicator or '')}" for each in criteria]
    if len(own) > _MOST_CRITERIA:
        lowest, *_, highest = (
            text for _, text in sorted(zip((each.value or 0 for each in criteria), own, strict=True))
        )
        sentences.append(f" Taken one at a time, the averages from {edition.label()} ran from {lowest} to {highest}.")
    elif own:
        sentences.append(f" Taken one at a time, {edition.label()} averaged {series(own)}.")
    return sentences


def _range(measurement: Measurement) -> str:
    return plausibly(measurement.low, measurement.high, measurement.unit)


def missing_answers(edition: Edition, measurement: Measurement) -> str:
    """Return a sentence on what the missing answers could do to a measurement."""
    source = edition.label(measurement.reference or measurement.instrument)
    gaps = f"There was no usable answer from {source} for {measurement.n_missing:,} of the {edition.noun}"
    if measurement.option is not None:
        return f"{gaps}, which could belong under any of these."
    if measurement.worst_case is None:
        return f"{gaps}, and no bound is known on how far those could move the figure."
    bounds = ends(*measurement.worst_case, measurement.unit) + UNITS[measurement.unit]
    return f"{gaps}; depending on what those hold, the figure could be anywhere from {bounds}."


def _trust(
    edition: Edition, headline: Measurement, troubled: bool
) -> tuple[Literal["answer", "caution", "problem"], str]:
    run, verdicts = edition.run, set(edition.run.lenses.values())
    if "against" in verdicts:
        doubted = f"{edition.label()} alone" if _is_mended(edition, headline) else "this measurement as it stands"
        return "problem", f"the checks found problems, so do not rely on {doubted}."
    if any(each.status == "valid" and each.sign_off.conclusion == "not_fit" for each in run.signatures):
        return "problem", "a signer found this measurement not good enough to use."
    if troubled:
        return "problem", "an exploratory check found a problem, so treat this measurement with doubt."
    if not is_tested(run.findings):
        return "caution", "this measurement is untested."
    if verdicts != {"supports"}:
        return "caution", "the checks leave open whether it can be trusted."
    return "answer", "the checks support it, for the use named below."


def _is_mended(edition: Edition, headline: Measurement) -> bool:
    """Return whether the figure is corrected by qualified people, and every problem lies in what they corrected."""
    reference = edition.run.profiles.get(headline.reference or "")
    if reference is None or reference.qualified is None or reference.provenance.kind != "human" or headline.caveats:
        return False
    problems = [each for each in edition.run.findings if each.required and each.verdict == "against"]
    # Face and content also judge the definition and the questions, and reliability the raters, which both share.
    return all(
        each.subject == "instrument" and each.lens not in ("face", "content", "reliability") for each in problems
    )


def _overall(edition: Edition, kind: str, instrument: str) -> list[Measurement]:
    """Return the population's measurement; on a nominal scale, each option's, from the most common."""
    key = (instrument, kind, None)
    found = [each for each in edition.run.measurements if (each.instrument, each.kind, each.group) == key]
    return sorted((each for each in found if each.indicator is None), key=lambda each: -(each.value or 0))


def _figure(edition: Edition, headline: Sequence[Measurement], raw: Measurement) -> str:
    first, ours = headline[0], edition.label()
    where = f"in {edition.run.context.population.rstrip('.')}"
    if first.value is None:
        return f"there is no figure from {ours}."
    if first.option is not None:
        shares = [f"{amount(each.value, 'share')} as {quoted(each.option or '')}{_range(each)}" for each in headline]
        if len(shares) > _MOST_OPTIONS + 1:
            shares[_MOST_OPTIONS:] = [f"the rest under {len(shares) - _MOST_OPTIONS:,} other answers"]
        found = f"counted about {series(shares)}"
    elif first.unit == "share":
        found = f"counted about {amount(first.value, 'share')} {edition.noun}{_range(first)}"
    else:
        found = f"put {edition.run.procedure.population} at about {amount(first.value, 'number')}{_range(first)}"
    if first.kind == "raw":
        return f"{ours} {found}, {where}."
    theirs, alone = edition.marked_label(first.reference), amount(raw.value, raw.unit)
    if first.n_labelled == first.n:
        own = f" Going by {ours}, it was {alone}." if first.option is None else ""
        return f"{theirs} {found}, {where}.{own}"
    own = f"; uncorrected, it was {alone}" if first.option is None else ""
    return f"we {found}, {where}. That is the result from {ours}, corrected by {theirs}{own}."


def _limits(edition: Edition, headline: Sequence[Measurement]) -> Iterator[str]:
    first, indicators = headline[0], list(edition.run.procedure.indicators.values())
    scale = edition.run.profiles[first.instrument].scale or (indicators[0].scale if len(indicators) == 1 else None)
    if first.unit == "number" and scale and scale.level != "binary" and None not in scale.limits:
        yield f"The scale runs from {scale.limits[0]:g} to {scale.limits[1]:g}."
    yield from _spread(edition, first)
    if first.n_missing and first.kind == "raw":
        yield missing_answers(edition, first)
    yield from (caveat for each in headline for caveat in each.caveats)
    yield from filter(None, [edition.run.uncorrected])


def _spread(edition: Edition, overall: Measurement) -> Iterator[str]:
    """Yield the lowest and the highest group of the first breakdown, since an average can hide either."""
    key = (overall.instrument, overall.kind, None)
    alike = [each for each in edition.run.measurements if (each.instrument, each.kind, each.option) == key and each.by]
    groups = [each for each in alike if each.by == alike[0].by and each.value is not None]
    groups.sort(key=lambda each: each.value or 0)
    if groups and groups[0].value != groups[-1].value:
        extremes = groups[0], groups[-1]
        low, high = (f"{amount(at.value, at.unit)}{_range(at)} for {names([at.group or ''])}" for at in extremes)
        yield f"By {column(alike[0].by or '')}, the figure ran from {low} to {high}."


def _compared(edition: Edition) -> list[Line]:
    """Return the same measurement of the other objects under study."""
    others = [name for name, profile in edition.run.profiles.items() if profile.role == "compared"]
    return [
        f"{sentence(edition.label(name))}: {amount(each.value, each.unit)}{_range(each)}."
        for name in others
        for each in _overall(edition, "raw", name)
        if each.option is None
    ]
