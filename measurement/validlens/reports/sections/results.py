"""The measurements, overall and by group, and the differences between systems."""

from collections.abc import Iterator, Sequence

from validlens.reports.document import Block, Fold, Note, Paragraph, Plot, Section, Span, Table
from validlens.reports.edition import Edition
from validlens.reports.phrases import column, names
from validlens.reports.rows.working import working
from validlens.reports.sections.claims import claims_in_full
from validlens.reports.sections.criteria import groups_by_criteria
from validlens.reports.sections.leaderboard import ranking_points
from validlens.reports.sections.measured import (
    amount_of,
    direction,
    figure_name,
    leading,
    missing_answers,
    range_of,
)
from validlens.reports.sections.order import order_of, shared_caveats
from validlens.reports.sections.pairs import WIN_RATES
from validlens.reports.sections.plots import measurement_plot, measurement_row, source_of
from validlens.reports.sections.topics import gather
from validlens.study.figures.results import Measurement
from validlens.study.under_test import tests_a_model
from validlens.tables.pairs import is_paired, system_column_of
from validlens.tables.part_cells import PAIR_SYSTEMS
from validlens.validity.core.verdicts import LENSES
from validlens.wording import ends, quoted, sentence

_MOST_ROWS = 40
_MOST_OPTIONS = 8


def results(edition: Edition) -> Iterator[Block]:
    """Yield the population's figures, then each breakdown's."""
    run = edition.run
    yield from _overall(edition, [each for each in run.measurements if each.group is None and not each.indicator])
    yield from working(edition)
    yield from claims_in_full(edition)
    if criteria := list(_criteria(edition)):
        yield Section("By criterion", "by-criterion", criteria, folded=True)
    for place, by in enumerate(dict.fromkeys(each.by for each in run.measurements if each.by), start=1):
        blocks = [*_breakdown(edition, by), *groups_by_criteria(edition, by), *working(edition, by)]
        if by == PAIR_SYSTEMS:
            blocks.insert(0, WIN_RATES)
        if by == system_column_of(run.items):
            blocks += order_of(edition, "systems")
        yield Section(f"By {column(by)}", f"by-{place}", blocks, folded=True, gist=_spread(edition, by))
    if blocks := order_of(edition, "instruments"):
        yield Section("Side by side", "side-by-side", blocks, folded=True)


def _overall(edition: Edition, overall: Sequence[Measurement]) -> Iterator[Block]:
    run, first = edition.run, overall[0]
    if points := ranking_points(run):
        yield Paragraph("", "How far the order holds:", points)
    for each in (each for each in overall if (each.instrument, each.option) == (run.instrument, first.option)):
        if each.kind == "corrected":
            yield Paragraph(_correction(edition, each))
        elif each.n_missing:
            yield Paragraph(missing_answers(edition, each))
    if run.uncorrected and not tests_a_model(run):
        yield Paragraph(run.uncorrected)
    yield Note(f"A plausible range allows for the luck of which {edition.noun} were read, not for a wrong definition.")
    title = "Win rate of reply A" if is_paired(run.items) else figure_name(edition)
    blocks: list[Block]
    if first.option is None:
        # Where people labelled every item, the corrected figure is their own.
        theirs = {each.reference for each in overall if each.kind == "corrected" and each.n_labelled == each.n}
        shown = sorted(
            (at for at in overall if at.instrument not in theirs), key=lambda at: at.instrument != run.instrument
        )
        rows = [measurement_row(each, _source(edition, each)) for each in shown]
        scale = edition.scale_of(first.unit)
        blocks = [Plot(title, "According to", first.unit, rows, scale=scale, direction=direction(edition))]
    else:
        blocks = [measurement_plot(edition, title, "Answer", [(at.option or "", at) for at in overall], _MOST_ROWS)]
    if caveats := [f"{_source(edition, each)}: {caveat}" for each in overall for caveat in each.caveats]:
        blocks.append(Paragraph("", "Limits of these figures:", list(dict.fromkeys(caveats))[:_MOST_ROWS]))
    blocks += _bounds(edition, [each for each in overall if each.option], "Answer")
    gist = _gist(first, leading(run)[0])
    if gist and is_paired(run.items):
        gist = f"Reply A won {gist}"
    yield Section(f"Over all the {edition.noun}", "overall", blocks, folded=True, gist=gist)


def _gist(raw: Measurement, best: Measurement) -> str:
    if raw.option is not None or raw.value is None:
        return ""
    figure = amount_of(best) + range_of(best)
    return f"{figure}." if best is raw else f"{figure}; uncorrected, {amount_of(raw)}."


def _spread(edition: Edition, by: str) -> str:
    """Return the lowest and the highest group, since an average can hide either."""
    run = edition.run
    key = (run.instrument, leading(run)[0].kind, by, None, None)
    alike = [at for at in run.measurements if (at.instrument, at.kind, at.by, at.option, at.indicator) == key]
    groups = sorted((each for each in alike if each.value is not None), key=lambda each: each.value or 0)
    if not groups or groups[0].value == groups[-1].value:
        return ""
    low, high = (f"{amount_of(each)} for {names([each.group or ''])}" for each in (groups[0], groups[-1]))
    return f"From {low} to {high}."


def _criteria(edition: Edition) -> Iterator[Block]:
    criteria = [each for each in edition.run.measurements if each.indicator and each.group is None]
    own = [each for each in criteria if each.instrument == edition.run.instrument]
    for unit in dict.fromkeys(each.unit for each in own):
        labelled = [(each.indicator or "", each) for each in own if each.unit == unit]
        yield measurement_plot(edition, "Each criterion on its own", "Criterion", labelled, _MOST_ROWS)
    yield from _bounds(edition, own, "Criterion")


def _correction(edition: Edition, corrected: Measurement) -> str:
    theirs = edition.marked_label(corrected.reference)
    if corrected.value is None:
        return f"The answers from {theirs} were not enough to correct the figure."
    text = f"The corrected figure is what {theirs} found, so it shares any mistakes of theirs."
    if corrected.n_labelled != corrected.n:
        text = (
            f"We compared {edition.label()} with {theirs} on {corrected.n_labelled:,} of the {corrected.n:,} "
            f"{edition.noun}, and allowed for the difference. The corrected figure shares any mistakes of theirs."
        )
    return f"{text} {missing_answers(edition, corrected)}" if corrected.n_missing else text


def _breakdown(edition: Edition, by: str) -> Iterator[Block]:
    run, heading = edition.run, sentence(column(by))
    within = [each for each in run.measurements if each.by == by and not each.indicator]
    text: list[str | Span] = [
        "A small group has a wide range, and ranges that overlap do not show that groups are alike."
    ]
    if doubted := _doubted(edition, by):
        text += [" ", Span("link", "The checks found problems", "checks"), f" for {names(doubted)}."]
    yield Paragraph(text)
    options = list(dict.fromkeys(each.option for each in within))
    others: list[Block] = []
    for option in options[:_MOST_OPTIONS]:
        title = f"{quoted(option) if option else figure_name(edition)}, by {column(by)}"
        for name in run.profiles:
            alike = [(each.group or "", each) for each in within if (each.instrument, each.option) == (name, option)]
            if name == run.instrument:
                plot = measurement_plot(edition, title, heading, alike, _MOST_ROWS)
                yield plot if option == options[0] else Fold(title, [plot])
            elif alike and run.profiles[name].role == "compared":
                others.append(measurement_plot(edition, f"{title}: {edition.label(name)}", heading, alike, _MOST_ROWS))
    if len(options) > _MOST_OPTIONS:
        yield Note(f"The JSON report has the other {len(options) - _MOST_OPTIONS:,} answers by {column(by)}.")
    if others:
        yield Fold(f"The others that were measured, by {column(by)}", others[:_MOST_ROWS])
    own = [each for each in within if each.instrument == run.instrument]
    yield from _bounds(edition, [each for each in own if each.option is None], heading)
    if caveats := shared_caveats((each.group or "", each) for each in own):
        yield Fold("Limits of these figures", [Note(caveat) for caveat in caveats])


def _doubted(edition: Edition, by: str) -> list[str]:
    topics = [topic for lens in LENSES for topic in gather(edition.run.findings, lens)]
    own = [each for topic in topics if topic.first.instrument == edition.run.instrument for each in topic.breakdowns]
    return list(dict.fromkeys(group for each in own if each.by == by for group in each.groups("against")))


def _source(edition: Edition, each: Measurement) -> str:
    return sentence(source_of(edition, each))


def _bounds(edition: Edition, measurements: Sequence[Measurement], heading: str) -> Iterator[Block]:
    rows = [
        [
            each.option or each.group or each.indicator or "",
            _source(edition, each),
            f"{each.n_missing:,}",
            ends(*each.worst_case, each.unit),
        ]
        for each in sorted(measurements, key=lambda each: -each.n_missing)
        if each.worst_case and each.n_missing
    ]
    if rows:
        span = "Could be, out of 100" if measurements[0].unit == "share" else "Could be"
        table = Table(
            "The range of each figure, whatever the missing answers hold",
            [heading, "According to", "Missing", span],
            rows[:_MOST_ROWS],
        )
        yield Fold("How far missing answers could move these figures", [table])
