"""Part 4: the measurements, overall and by group, and the differences between systems."""

from collections.abc import Iterable, Iterator, Sequence
from math import comb

from validlens.reports.document import Block, Fold, Note, Paragraph, Plot, Row, Section, Span, Table
from validlens.reports.edition import Edition
from validlens.reports.phrases import clipped, column, names
from validlens.reports.rows.working import working
from validlens.reports.sections.criteria import groups_by_criteria
from validlens.reports.sections.headline import missing_answers
from validlens.reports.sections.pairs import WIN_RATES
from validlens.reports.sections.topics import gather
from validlens.study.figures.results import Among, Difference, Measurement
from validlens.tables.pairs import is_paired, system_column_of
from validlens.tables.part_cells import PAIR_SYSTEMS
from validlens.validity.core.verdicts import LENSES
from validlens.wording import UNITS, amount, ends, quoted, sentence

_MOST_ROWS = 40
_MOST_OPTIONS = 8
_BASES = {"raw": "uncorrected", "corrected": "corrected"}


def results(edition: Edition) -> Iterator[Block]:
    """Yield the population's figures, then each breakdown's."""
    run = edition.run
    yield from _overall(edition, [each for each in run.measurements if each.group is None and not each.indicator])
    yield from _criteria(edition)
    yield from working(edition)
    for place, by in enumerate(dict.fromkeys(each.by for each in run.measurements if each.by), start=1):
        blocks = [*_breakdown(edition, by), *groups_by_criteria(edition, by), *working(edition, by)]
        if by == PAIR_SYSTEMS:
            blocks.insert(0, WIN_RATES)
        if by == system_column_of(run.items):
            blocks += [*_ranks(edition, "systems"), *_differences(edition, "systems")]
        yield Section(f"By {column(by)}", f"by-{place}", blocks)
    if blocks := [*_ranks(edition, "instruments"), *_differences(edition, "instruments")]:
        yield Section("Side by side", "side-by-side", blocks)


def _overall(edition: Edition, overall: Sequence[Measurement]) -> Iterator[Block]:
    run, noun, first = edition.run, edition.noun, overall[0]
    what = f"how many {noun} in every 100 were counted" if first.unit == "share" else run.procedure.population
    if first.unit == "share" and is_paired(run.items):
        what = f"how many {noun} in every 100 were won by reply A, with a tie as half"
    yield Paragraph(
        f"Each mark shows {what}, and the line through it shows the plausible range. That range allows for the luck "
        f"of which {noun} were read. It does not allow for our definition being wrong, and unless the figure is "
        f"corrected it does not allow for mistaken answers either."
    )
    title = f"{run.concept.name}, over all the {noun}"
    if first.option is None:
        ours_first = sorted(overall, key=lambda each: each.instrument != run.instrument)
        rows = [_row(each, _source(edition, each)) for each in ours_first]
        yield Plot(title, "According to", first.unit, rows, scale=edition.scale_of(first.unit))
    else:
        yield _plot(edition, title, "Answer", [(each.option or "", each) for each in overall])
    for each in (each for each in overall if (each.instrument, each.option) == (run.instrument, first.option)):
        if each.kind == "corrected":
            yield Paragraph(_correction(edition, each), "The corrected figure.")
        elif each.n_missing:
            bias = "Failures often fall on the worst texts, so they may not be like the rest."
            yield Paragraph(f"{missing_answers(edition, each)} {bias}", "Missing answers.")
    if run.uncorrected:
        yield Paragraph(run.uncorrected, "No corrected figure.")
    if caveats := [f"{_source(edition, each)}: {caveat}" for each in overall for caveat in each.caveats]:
        yield Paragraph("", "Limits of these figures:", list(dict.fromkeys(caveats))[:_MOST_ROWS])
    yield from _bounds(edition, [each for each in overall if each.option], "Answer")


def _criteria(edition: Edition) -> Iterator[Block]:
    criteria = [each for each in edition.run.measurements if each.indicator and each.group is None]
    own = [each for each in criteria if each.instrument == edition.run.instrument]
    sources = list(dict.fromkeys(_source(edition, each) for each in own))
    for unit in dict.fromkeys(each.unit for each in own):
        rows = [_row(at, at.indicator or "", sources.index(_source(edition, at))) for at in own if at.unit == unit]
        if len(sources) > 1:
            yield Plot("Each criterion on its own", "Criterion", unit, rows, sources)
        else:
            caption = f"According to {edition.label()}, uncorrected."
            yield Plot("Each criterion on its own", "Criterion", unit, rows, (), caption)
    yield from _bounds(edition, own, "Criterion")


def _correction(edition: Edition, corrected: Measurement) -> str:
    theirs = edition.marked_label(corrected.reference)
    if corrected.value is None:
        return f"The answers from {theirs} were not enough to correct the figure."
    compared = (
        "all of the" if corrected.n_labelled == corrected.n else f"{corrected.n_labelled:,} of the {corrected.n:,}"
    )
    text = (
        f"We compared {edition.label()} with {theirs} on {compared} {edition.noun}, and allowed for the difference. "
        f"The result stands for what {theirs} would find on reading every one, so it shares any mistakes of theirs."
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
        title = f"{quoted(option) if option else run.concept.name}, by {column(by)}"
        for name in run.profiles:
            alike = [(each.group or "", each) for each in within if (each.instrument, each.option) == (name, option)]
            if name == run.instrument:
                plot = _plot(edition, title, heading, alike)
                yield plot if option == options[0] else Fold(title, [plot])
            elif alike and run.profiles[name].role == "compared":
                others.append(_plot(edition, f"{title}: {edition.label(name)}", heading, alike))
    if len(options) > _MOST_OPTIONS:
        yield Note(f"The JSON report has the other {len(options) - _MOST_OPTIONS:,} answers by {column(by)}.")
    if others:
        yield Fold(f"The others that were measured, by {column(by)}", others[:_MOST_ROWS])
    own = [each for each in within if each.instrument == run.instrument]
    yield from _bounds(edition, [each for each in own if each.option is None], heading)
    if caveats := _caveats((each.group or "", each) for each in own):
        yield Fold("Limits of these figures", [Note(caveat) for caveat in caveats])


def _doubted(edition: Edition, by: str) -> list[str]:
    topics = [topic for lens in LENSES for topic in gather(edition.run.findings, lens)]
    own = [each for topic in topics if topic.first.instrument == edition.run.instrument for each in topic.breakdowns]
    return list(dict.fromkeys(group for each in own if each.by == by for group in each.groups("against")))


def _plot(edition: Edition, title: str, heading: str, labelled: Sequence[tuple[str, Measurement]]) -> Plot:
    """Return a plot with a row for each label and source, from the highest figure of the first source."""
    sources = list(dict.fromkeys(_source(edition, each) for _, each in labelled))
    by_label: dict[str, list[Measurement]] = {}
    for label, each in labelled:
        by_label.setdefault(label, []).append(each)
    labels = list(by_label)
    caption = f"According to {edition.label(labelled[0][1].instrument)}." if len(sources) == 1 else ""
    if len(labels) > _MOST_ROWS:
        caption += f" These are the {_MOST_ROWS} largest of {len(labels):,}; the JSON report has them all."
        labels = sorted(labels, key=lambda label: -by_label[label][0].n)[:_MOST_ROWS]
    if len(sources) == 1 and edition.is_model_labelled(labelled[0][1].instrument):
        caption += " These answers are model-labelled."
    labels.sort(key=lambda label: (by_label[label][0].value is None, -(by_label[label][0].value or 0)))
    rows = [_row(each, label, sources.index(_source(edition, each))) for label in labels for each in by_label[label]]
    first, series = labelled[0][1], sources if len(sources) > 1 else ()
    scale = edition.scale_of(first.unit, first.instrument)
    return Plot(title, heading, first.unit, rows, series, caption.strip(), scale=scale)


def _row(each: Measurement | Difference, label: str, series: int = 0) -> Row:
    basis = f"{each.n:,} read" if each.n_labelled is None else f"{each.n_labelled:,} checked"
    if each.n_missing:
        basis += f", {each.n_missing:,} missing"
    detail = basis if each.value is None else f"{ends(each.low, each.high, each.unit)}; {basis}"
    return Row(clipped(label, 120), each.value, each.low, each.high, amount(each.value, each.unit), detail, series)


def _source(edition: Edition, each: Measurement) -> str:
    if each.kind == "corrected":
        return f"{sentence(edition.label(each.instrument))}, corrected by {edition.marked_label(each.reference)}"
    return sentence(edition.marked_label(each.instrument))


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


def _caveats(labelled: Iterable[tuple[str, Measurement | Difference]]) -> list[str]:
    """Return each caveat once, with what it applies to."""
    found: dict[str, dict[str, None]] = {}
    for label, each in labelled:
        for caveat in each.caveats:
            found.setdefault(caveat, {})[label] = None
    return [f"For {names(list(labels), most=4)}: {caveat}" for caveat, labels in found.items()][:_MOST_ROWS]


def _system(edition: Edition, among: Among, name: str) -> str:
    return edition.label(name) if among == "instruments" else name


def _ranked_by(edition: Edition, among: Among) -> str:
    return "strength" if among == "systems" and is_paired(edition.run.items) else "figure"


def _ranks(edition: Edition, among: Among) -> Iterator[Block]:
    if not (ranks := [each for each in edition.run.ranks if each.among == among]):
        return
    ranked = _ranked_by(edition, among)
    yield Paragraph(
        f"The order is that of the {_BASES[ranks[0].kind]} {ranked}s, with the highest first; highest need not mean "
        "best. The plausible places hold for all of them at once, whatever any missing answers were. Where they "
        "overlap, the evidence does not settle the order.",
        "Ranking.",
    )
    places = [
        [
            _system(edition, among, each.system),
            str(each.rank),
            f"{each.best} to {each.worst}" if each.best < each.worst else str(each.worst),
        ]
        for each in ranks
    ]
    yield Table(f"From the highest {ranked} to the lowest", ["Name", "Place", "Plausible places"], places, "figures")


def _differences(edition: Edition, among: Among) -> Iterator[Block]:
    pairs: dict[str, list[Difference]] = {}
    for each in (each for each in edition.run.differences if each.among == among):
        first, second = (_system(edition, among, name) for name in (each.first, each.second))
        pairs.setdefault(f"{first} minus {second}", []).append(each)
    if not pairs:
        return
    text = (
        f"Each is the first {_ranked_by(edition, among)} minus the second. A range that takes in zero means that we "
        "cannot tell which is higher. It does not mean that the two are the same."
    )
    count = len({name for each in edition.run.differences if each.among == among for name in (each.first, each.second)})
    if len(pairs) < comb(count, 2):
        text += (
            f" With {count:,} to compare, each is set only against the next below it. Neighbours are close because "
            "they were picked for it, so go by the plausible places to see how far apart any two are."
        )
    yield Paragraph(text, "Differences.")
    shown = [(label, each) for label in list(pairs)[:_MOST_ROWS] for each in pairs[label]]
    reference = shown[-1][1].reference
    caption = f"These are the first {_MOST_ROWS} pairs; the JSON report has them all."
    plot = Plot(
        title="The difference within each pair",
        heading="Pair",
        unit=shown[0][1].unit,
        rows=[_row(each, label, series=int(each.kind == "corrected")) for label, each in shown],
        series=["Uncorrected", f"Corrected by {edition.marked_label(reference)}"] if reference else (),
        caption=caption if len(pairs) > _MOST_ROWS else "",
    )
    yield plot if len(shown) <= 12 else Fold(f"The {len(pairs):,} pairs", [plot])
    notes = [
        f"Missing answers could put {label} ({_BASES[each.kind]}) anywhere from "
        f"{ends(*each.worst_case, each.unit)}{UNITS[each.unit]}."
        for label, each in shown
        if each.worst_case
    ]
    if notes := notes + _caveats(shown):
        yield Fold("Limits of these differences", [Note(note) for note in notes])
