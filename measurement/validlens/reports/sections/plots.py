"""Measurements and findings as the rows of a plot."""

from collections.abc import Sequence

from validlens.reports.document import Plot, Row
from validlens.reports.edition import Edition
from validlens.reports.phrases import clipped
from validlens.reports.sections.measured import amount_of, criterion_scale, direction, ends_of
from validlens.reports.sections.topics import shown_verdict
from validlens.study.figures.results import Measurement
from validlens.validity.core.finding import Finding
from validlens.wording import amount_within, ends, sentence

Labelled = Sequence[tuple[str, Measurement]]
"""Measurements, each with the label of its row. Those that share a label come from different sources."""


def measurement_plot(
    edition: Edition, title: str, heading: str, labelled: Labelled, most: int, *, counts: bool = True
) -> Plot:
    """Return a plot with a row for each label and source, from the highest figure.

    Of more than `most` labels it keeps the highest and the lowest, so that neither end is hidden.
    """
    sources = list(dict.fromkeys(source_of(edition, each) for _, each in labelled))
    by_label: dict[str, list[Measurement]] = {}
    for label, each in labelled:
        by_label.setdefault(label, []).append(each)
    labels = sorted(by_label, key=lambda label: (by_label[label][-1].value is None, -(by_label[label][-1].value or 0)))
    notes = [f"According to {source_of(edition, labelled[0][1])}."] if len(sources) == 1 else []
    if len(labels) > most:
        labels = [label for label in labels if by_label[label][-1].value is not None] or labels
        kept = "those that have a figure"
        if len(labels) > most:
            lowest = most // 4
            labels = [*labels[: most - lowest], *labels[-lowest:]]
            kept = f"the {most - lowest} highest and the {lowest} lowest"
        notes.append(f"Of {len(by_label):,}, these are {kept}.")
    rows = [
        measurement_row(each, label, sources.index(source_of(edition, each)), counts=counts)
        for label in labels
        for each in by_label[label]
    ]
    first, series = labelled[0][1], [sentence(source) for source in sources] if len(sources) > 1 else []
    scale = edition.scale_of(first.unit, first.instrument)
    if first.indicator and first.unit == "number":
        scale = criterion_scale(edition.run)
    return Plot(title, heading, first.unit, rows, series, " ".join(notes), scale=scale, direction=direction(edition))


def measurement_row(each: Measurement, label: str, series: int = 0, *, counts: bool = True) -> Row:
    """Return a measurement as a row, with its range and, if `counts`, the number of items behind it."""
    basis = f"{each.n:,} read" if each.n_labelled is None else f"{each.n_labelled:,} checked"
    if each.n_missing:
        basis += f", {each.n_missing:,} missing"
    detail = ends_of(each)
    if counts:
        detail = basis if each.value is None else f"{detail}; {basis}"
    return Row(clipped(label, 120), each.value, each.low, each.high, amount_of(each), detail, series)


def finding_row(finding: Finding, label: str = "") -> Row:
    """Return a finding as a row, with its bar and its verdict. By default its group labels it."""
    value, low, high = finding.value, finding.low, finding.high
    detail = f"based on {finding.n:,}"
    if value is not None:
        detail = f"{ends(low, high, finding.unit)}; {detail}"
    label, shown = clipped(label or finding.group or "Overall", 120), amount_within(value, low, high, finding.unit)
    return Row(label, value, low, high, shown, detail, verdict=shown_verdict(finding), bar=finding.bar)


def source_of(edition: Edition, each: Measurement) -> str:
    """Return whose answers a measurement rests on, as a sentence would call them."""
    if each.kind == "raw":
        return edition.marked_label(each.instrument)
    theirs = edition.marked_label(each.reference)
    key = (each.instrument, each.reference, None)
    whole = next(at for at in edition.run.measurements if (at.instrument, at.reference, at.group) == key)
    # Where they labelled every item, nothing of the instrument's own is left in the figure.
    return theirs if whole.n_labelled == whole.n else f"{edition.label(each.instrument)}, corrected by {theirs}"
