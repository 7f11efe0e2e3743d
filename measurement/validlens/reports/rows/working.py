"""The counts behind each measurement, and the sum behind each corrected one."""

from collections.abc import Iterator, Sequence

from validlens.instruments.aggregation import Mean
from validlens.reports.document import Block, Fold, Line, Note, Span, Table
from validlens.reports.edition import Edition
from validlens.reports.phrases import clipped, column
from validlens.study.figures.results import Measurement
from validlens.study.saved.rows import WORKING
from validlens.study.saved.working import Working
from validlens.wording import quoted, sentence

_MOST_ROWS, _MOST_SUMS, _LONGEST_SUM = 40, 8, 200


def working(edition: Edition, by: str | None = None) -> Iterator[Block]:
    """Yield a fold with the working of the population's figures or, given a column, of its groups'."""
    run = edition.run
    measurements = [each for each in run.measurements if each.by == by and each.instrument == run.instrument]
    blocks = list(_counts(edition, [each for each in measurements if each.kind == "raw"]))
    if corrected := sum(each.kind == "corrected" and each.value is not None for each in measurements):
        worked = [each for each in edition.rows.workings if each.measurement.by == by]
        blocks += _sums(edition, worked)
        if len(worked) < corrected:
            blocks.append(Note(_why_unworked(edition)))
    if blocks:
        link = Note([Span("link", "The table of items", "rows"), " has the answers that were counted."])
        yield Fold(f"Counts and working, by {column(by)}" if by else "Counts and working", [*blocks, link])


def _counts(edition: Edition, raw: Sequence[Measurement]) -> Iterator[Block]:
    is_average = edition.run.declaration["operationalization"]["population"]["type"] == Mean.type_name()
    rows = []
    for each in raw[:_MOST_ROWS]:
        figure = "no figure" if each.value is None else _number(each.value)
        if is_average and each.value is not None:
            figure = f"{_number(each.value * each.n)} ÷ {each.n:,} = {figure}"
        rows.append([sentence(_subject(edition, each)), f"{each.n:,}", f"{each.n_missing:,}", figure])
    if rows:
        how = "Total ÷ answered" if is_average else sentence(edition.run.procedure.population)
        title = f"According to {edition.marked_label(edition.run.instrument)}, uncorrected"
        yield Table(title, ["Which", "Answered", "Missing", how], rows, "figures")
    if len(raw) > _MOST_ROWS:
        yield Note(f"The JSON report has the counts of the other {len(raw) - _MOST_ROWS:,}.")


def _sums(edition: Edition, worked: Sequence[Working]) -> Iterator[Block]:
    if not worked:
        return
    ours, theirs = edition.label(), edition.marked_label(worked[0].measurement.reference)
    shown = worked[:_MOST_SUMS]
    method = (
        f"To correct the figure, the {edition.noun} are sorted by what {ours} said. Each row takes the rate that "
        f"{theirs} found among its labelled ones: the total of the labels ÷ their number."
    )
    if shown[0].measurement.unit == "share":
        method += " A yes or a win counts 1, and a tie a half."
    if any(len({stratum.answer for stratum in each.strata}) < len(each.strata) for each in shown):
        method += " Rows with the same answer were drawn for labelling separately."
    yield Note(method)
    yield from (_sum(edition, each) for each in shown)
    legend = (
        "Where labels were drawn with unequal chances, each is multiplied by the number of items that it stands for. "
        "A term after the division allows for the labelled items' scores being above or below their row's: a slope × "
        "(the row's mean score − its labelled items'). "
    )
    is_plain = not any(stratum.is_adjusted for each in shown for stratum in each.strata)
    rest = f"the other {len(worked) - len(shown):,} sums too" if len(worked) > len(shown) else "these sums in full"
    yield Note(f"{'' if is_plain else legend}In the saved run, {WORKING} has {rest}.")


def _sum(edition: Edition, worked: Working) -> Table:
    rows: list[list[Line]] = [
        [
            each.answer,
            f"{each.items:,}",
            f"{each.labelled:,}",
            [_number(each.rate), " ", Span("aside", f"({clipped(each.arithmetic, _LONGEST_SUM)})")],
            _number(each.items * each.rate),
        ]
        for each in worked.strata
    ]
    items, labelled = sum(each.items for each in worked.strata), sum(each.labelled for each in worked.strata)
    division = Span("aside", f"({_number(worked.total)} ÷ {items:,})")
    figure: Line = [Span("strong", _number(worked.total / items)), " ", division]
    rows.append([Span("strong", "Corrected"), f"{items:,}", f"{labelled:,}", figure, _number(worked.total)])
    columns = [f"{sentence(edition.label())} said", "Items", "Labelled", "Rate", "Items × rate"]
    return Table(f"The corrected figure for {_subject(edition, worked.measurement)}", columns, rows, "figures")


def _why_unworked(edition: Edition) -> str:
    if edition.rows.evidence is None:
        return "The working of the corrected figures needs the study's own code, which was not loaded."
    return "A corrected figure has no working here if it was held to the scale's ends, or made by an earlier validlens."


def _subject(edition: Edition, each: Measurement) -> str:
    about = [quoted(clipped(name, 80)) for name in (each.group, each.indicator, each.option) if name]
    return ", ".join(about) or f"all the {edition.noun}"


def _number(value: float) -> str:
    """Return enough digits to redo a sum by."""
    return f"{value:,.2f}".rstrip("0").rstrip(".") if abs(value) >= 1000 else f"{round(value, 12):z.5g}"
