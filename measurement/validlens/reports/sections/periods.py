"""An applied run: this period's figure, whether it changed, and whether the evidence still holds."""

from collections.abc import Iterator, Sequence
from typing import Literal

from validlens.errors import counted
from validlens.reports.document import Block, Fold, Line, Note, Paragraph, Row, Span, Table, Timeline
from validlens.reports.edition import Edition
from validlens.reports.phrases import column, names
from validlens.reports.sections.claims import claim_sentences
from validlens.reports.sections.exhibits import behind
from validlens.stats.monitoring import Alarm
from validlens.study.conclusion import is_refused, problems, vetoes
from validlens.study.figures.results import Basis, Measurement
from validlens.study.periods.changes import Change
from validlens.study.periods.record import Period, Series
from validlens.study.periods.standing import has_own_labels, overall, period_of, still_holds, unconfirmed
from validlens.study.run import Run
from validlens.tables.pairs import is_paired
from validlens.tables.part_cells import PAIR_SYSTEMS
from validlens.validity.core.bars import Verdict
from validlens.validity.core.finding import Finding
from validlens.wording import UNITS, Unit, beside_limit, quoted, sentence, series

_MOST_OPTIONS, _MOST_ROWS = 3, 60
_VERDICTS = {"rose": "Rose", "fell": "Fell", "steady": "Steady", "inconclusive": "No clear change"}
_ALARMS: dict[Alarm, str] = {
    "corrected": "change confirmed",
    "raw": "figure moved",
    "judge": "answers changed",
    "mix": "mix moved",
}
_MIX: dict[Verdict, str] = {"supports": "Similar items.", "against": "The mix has moved."}
_JUDGE: dict[Verdict, str] = {"supports": "Same answers.", "against": "Its answers have changed."}


def periods(edition: Edition) -> Iterator[Block]:
    """Yield the part that gives every change, every period, and what lies behind the alarms."""
    run, record = edition.run, _series(edition.run)
    yield Paragraph(
        f"Each period is compared with {record.earlier[0].name}, the first of the series. While nothing changes, the "
        "chance of any alarm is at most 5 in 100 over all periods together, however many there are. So the ranges of "
        "changes are wider than the ranges of single figures."
    )
    for kind in ("corrected", "raw"):
        if changes := [each for each in run.changes if each.kind == kind]:
            yield from _changes_table(edition, changes)
    for finding in run.drift:
        yield Paragraph(" ".join([finding.summary, *finding.caveats]), finding.question)
        yield from behind(edition, finding, most=0)
    yield Fold("Every period", [_periods_table(edition)])


def _series(run: Run) -> Series:
    assert run.series is not None
    return run.series


def period_answer(edition: Edition) -> Paragraph:
    """Return an applied run's headline: the figure, its change, and any claims."""
    run, record = edition.run, _series(edition.run)
    own = period_of(run, record.name).measurements
    shown = [each for each in own if each.kind == "corrected" and each.value is not None]
    shown = sorted(shown or [each for each in own if each.kind == "raw"], key=lambda each: -(each.value or 0))
    changes = overall(run, "corrected") or overall(run, "raw")
    changes = sorted(changes, key=lambda each: (not each.has_moved, -abs(each.value or 0)))
    text = f"{_figure(edition, shown)} {_change(edition, changes[0]) if changes else ''}".rstrip()
    if not any(each.has_moved for each in changes) and any(each.has_moved for each in overall(run, "raw")):
        text += f" The figure from {edition.label()} alone did move."
    moved = [each for each in run.changes if each.has_moved and not each.is_overall]
    kind = "corrected" if any(each.kind == "corrected" for each in moved) else "raw"
    if parts := list(dict.fromkeys(each.group or each.indicator or "" for each in moved if each.kind == kind)):
        source = "Labels show a change" if kind == "corrected" else f"Going by {edition.label()}, it changed"
        text += f" {source} for {names(parts, most=3)}."
    if record.unjudged:
        text += f" {counted(record.unjudged, 'claim')} could not be judged, since a system or a group is absent."
    lead, tone = _lead(run, changes[:1])
    limits = " ".join(dict.fromkeys(_limits(edition, shown, changes[:1])))
    return Paragraph(text, lead, claim_sentences(run), tone, limits)


def _lead(run: Run, changes: Sequence[Change]) -> tuple[str, Literal["answer", "caution", "problem"]]:
    if run.conclusion == "unfit" and not (changes and changes[0].kind == "corrected"):
        return "Do not rely on this figure.", "problem"
    if changes and changes[0].has_moved:
        verb = "changed" if changes[0].option else changes[0].verdict
        if changes[0].kind == "corrected" and has_own_labels(run):
            return f"It {verb}, and labels confirm it.", "caution"
        return f"It {verb}, not yet confirmed.", "caution"
    if any(each.has_moved for each in run.changes):
        return "No clear change overall.", "caution"
    tone: Literal["answer", "caution"] = "answer" if run.conclusion == "fit" else "caution"
    is_steady = all(each.verdict == "steady" for each in changes) and changes
    return "No large change." if is_steady else "No clear change.", tone


def _figure(edition: Edition, shown: Sequence[Measurement]) -> str:
    run, first, name = edition.run, shown[0], _series(edition.run).name
    if first.value is None:
        return f"There is no figure from {edition.label()} for {name}."
    who = edition.label() if first.kind == "raw" else "we"
    if first.option is not None:
        found = (
            f"counted {series(f'{_amount(each)} as {quoted(each.option or name)}' for each in shown[:_MOST_OPTIONS])}"
        )
    elif first.unit == "number":
        found = f"put {run.procedure.population} at {_amount(first)}"
    elif is_paired(run.items):
        found = f"counted reply A as the winner in {_amount(first)}"
    else:
        found = f"counted {_amount(first)}"
    if first.kind == "raw":
        return f"In {name}, {who} {found}."
    labels = counted(first.n_labelled or 0, "label")
    return f"In {name}, {who} {found}, corrected by {labels} from {edition.marked_label(first.reference)}."


def _change(edition: Edition, change: Change) -> str:
    since = _series(edition.run).earlier[change.since].name
    if change.value is None or change.before is None:
        return f"It cannot be compared with {since}."
    is_beside = change.kind == "raw" and any(each.kind == "corrected" for each in edition.run.measurements)
    subject = f"The share of {quoted(change.option)}" if change.option else "That"
    if is_beside:
        what = f"the share of {quoted(change.option)}" if change.option else "the figure"
        subject = f"Going by {edition.label()} alone, {what}"
    before = _numbers([change.before], _level_unit(change))[0]
    return f"{subject} is a change of {_difference(change)} from {before}{UNITS[_level_unit(change)]} in {since}."


def _limits(edition: Edition, shown: Sequence[Measurement], changes: Sequence[Change]) -> Iterator[str]:
    first = shown[0]
    if scale := edition.scale_of(first.unit, first.instrument):
        yield f"The scale runs from {scale[0]:g} to {scale[1]:g}."
    if first.n_missing:
        what = "got no answer" if first.kind == "raw" else "were drawn and got no label"
        yield f"{first.n_missing:,} of this period’s {edition.noun} {what}."
    for change in changes:
        if change.worst_case:
            least, most = _numbers(change.worst_case, change.unit, signed=True)
            yield f"What is missing in the two periods could put the change anywhere from {least} to {most}."
        if change.kind != first.kind:
            yield "No earlier period has a random sample of labels, so the change cannot be corrected."
    if first.kind == "corrected" and not has_own_labels(edition.run):
        yield from first.caveats


def period_evidence(edition: Edition) -> Paragraph:
    """Return whether the evidence still holds, and what is and is not ruled out."""
    run = edition.run
    mix, judge = run.drift
    points = [_point(mix, _MIX, "The mix is not known."), _point(judge, _JUDGE, "Its answers may have changed.")]
    answer, why = _standing(edition)
    return Paragraph([Span("strong", answer), f" {why}"], "Does the evidence still hold?", [*points, _labels(edition)])


def _point(finding: Finding, words: dict[Verdict, str], otherwise: str) -> Line:
    mark = Span("mark", words.get(finding.verdict, otherwise), finding.verdict)
    return [mark] if finding.verdict == "supports" else [mark, f" {finding.summary}"]


def _standing(edition: Edition) -> tuple[str, str]:
    run, record = edition.run, _series(edition.run)
    first, required = record.earlier[0].name, [each for each in run.requirements if each.waived is None]
    if run.conclusion == "fit":
        yes, why = "Yes, by fresh labels.", "This period’s own labels give what its use requires."
        if any(each.is_carried for each in required):
            yes, why = "Yes.", f"The evidence from {first} carries over."
            if record.standing.is_model_labelled:
                why += " It rests on labels from an AI model, not from people."
        if record.standing.has_problems or problems(run):
            return "Yes, with reservations.", f"{why} A check that this use does not require found a problem."
        return yes, why
    if failed := [each for each in required if each.verdict == "against"]:
        when = "It had already fallen" if all(each.is_carried for each in failed) else "It now falls"
        return "No.", f"{when} short of what its use requires: {series(each.words for each in failed)}."
    if any(each.verdict == "against" for each in run.claims):
        return "The claim fails.", "This period’s labels are against it."
    if run.conclusion == "unfit":
        if is_refused(run):
            return "No.", "A signer refused this run."
        if found := vetoes(run):
            return "No.", found[0].summary
        return "No.", "An earlier period was unfit, whatever the judge’s accuracy. Its report says why."
    if record.unjudged and has_own_labels(run):
        return "Not for every claim.", f"This period has labels of its own, but needs {edition.noun} for every claim."
    if not record.standing.is_fit:
        return "There was never enough.", f"The run of {first} was not shown to be fit."
    if run.drift[1].verdict == "against":
        return "No.", f"The evidence from {first} is about {edition.label()} as it answered then."
    if run.drift[0].verdict == "against":
        return "No.", f"The evidence from {first} is about other kinds of {edition.noun}. These need fresh labels."
    if not still_holds(run):
        return "Not yet known.", f"The evidence from {first} carries over only once what follows is settled."
    lacking = series(each.words for each in required if each.is_open)
    settling = f"{edition.noun} for every claim" if record.unjudged else "labels that settle its claims"
    return "Nothing speaks against it.", f"But this period needs {lacking or settling}."


def _labels(edition: Edition) -> Line:
    """Return what only fresh labels can show or, once they are in, what they do."""
    run, judge = edition.run, edition.label()
    unmatched = unconfirmed(run)
    if not has_own_labels(run):
        text = f" That takes fresh labels from checked raters{', as does confirming the change' if unmatched else ''}."
        return [Span("mark", "New mistakes: not ruled out.", "not_examined"), text]
    if any(each.kind == "corrected" for each in unmatched):
        text = f" Labels show a change that {judge} does not, so it may be blind to a new kind of case."
        return [Span("mark", "New mistakes.", "against"), text]
    agreement = [each for each in run.findings if each.lens == "convergent" and each.required and each.group is None]
    if failed := [each for each in agreement if each.verdict == "against"]:
        return [Span("mark", "It disagrees with fresh labels.", "against"), f" {failed[-1].summary}"]
    if agreement and all(each.verdict == "supports" for each in agreement):
        return [Span("mark", "It agrees with fresh labels.", "supports")]
    text = f" The labels correct the figure, but are too few to show that {judge} is as accurate as it must be."
    if unmatched:
        text = f" The labels have not confirmed the change that {judge} shows."
    return [Span("mark", "New mistakes: not ruled out.", "inconclusive"), text]


def period_chart(edition: Edition) -> Timeline:
    """Return the chart of the overall figure in every period so far."""
    run, record = edition.run, _series(edition.run)
    every = [*record.earlier, period_of(run, record.name)]
    changes = sorted(overall(run, "raw"), key=lambda each: (not each.has_moved, -abs(each.value or 0)))
    option = changes[0].option if changes else None
    kinds: tuple[Basis, ...] = ("raw", "corrected")
    rows, places = [], []
    for place, period in enumerate(every):
        for each in (at for at in period.measurements if at.option == option):
            has_moved = each.kind in period.alarms
            figure, *ends = _numbers([each.value, each.low, each.high], each.unit) or ["no figure"]
            rows.append(
                Row(
                    period.name,
                    each.value,
                    each.low,
                    each.high,
                    figure + UNITS[each.unit] if each.value is not None else figure,
                    f"plausibly {' to '.join(ends)}" if ends else "",
                    kinds.index(each.kind),
                    "against" if has_moved else None,
                    says=sentence(_ALARMS[each.kind]) if has_moved else "",
                )
            )
            places.append(place)
    unit = every[-1].measurements[0].unit
    sources = [sentence(edition.label()), "Corrected by labels"][: 1 + any(row.series for row in rows)]
    return Timeline(
        title=f"The share of {quoted(option)} in each period" if option else "The figure in each period",
        heading="Period",
        unit=unit,
        rows=rows,
        series=sources,
        scale=edition.scale_of(unit),
        periods=[period.name for period in every],
        places=places,
        alarms=[_alarms(period) for period in every],
    )


def _alarms(period: Period) -> str:
    return sentence(", ".join(_ALARMS[each] for each in period.alarms))


def _changes_table(edition: Edition, changes: Sequence[Change]) -> Iterator[Block]:
    record, first = _series(edition.run), changes[0]
    source = "corrected by labels" if first.kind == "corrected" else f"going by {edition.label()}"
    rows: list[list[Line]] = []
    for each in sorted(changes, key=lambda each: (not each.is_overall, not each.has_moved))[:_MOST_ROWS]:
        before, now = ("".join(_numbers([at], _level_unit(each))) or "none" for at in (each.before, each.now))
        verdict: Line = _VERDICTS[each.verdict]
        if each.has_moved:
            verdict = Span("mark", _VERDICTS[each.verdict], "against")
        rows.append([_about(edition, each), before, now, _difference_cell(each), verdict])
    scale = ", in 100" if first.unit == "gap" else ""
    columns = ["What", record.earlier[first.since].name, record.name, "Change and range", "Verdict"]
    yield Table(f"Changes, {source}{scale}", columns, rows, "figures")
    notes = []
    if any(each.verdict == "inconclusive" for each in changes):
        notes.append("“No clear change” does not mean that there was none.")
    if any(each.verdict == "steady" for each in changes):
        small = _numbers([first.limit], first.unit)[0] + UNITS[first.unit]
        notes.append(f"“Steady” means that any change is small: for the first row, under {small}.")
    if len(changes) > _MOST_ROWS:
        notes.append(f"The saved run has all {len(changes):,}.")
    if notes:
        yield Note(" ".join(notes))


def _periods_table(edition: Edition) -> Table:
    record = _series(edition.run)
    rows = []
    for period in (*record.earlier, period_of(edition.run, record.name)):
        figures = [
            "; ".join(
                f"{each.option}: {_amount(each)}" if each.option else _amount(each)
                for each in period.measurements
                if each.kind == kind
            )
            for kind in ("raw", "corrected")
        ]
        rows.append([period.name, figures[0], figures[1] or "No labels", _alarms(period) or "None"])
    return Table("Every period", ["Period", sentence(edition.label()), "Corrected by labels", "Alarms"], rows)


def _about(edition: Edition, change: Change) -> str:
    what = f"All {edition.noun}"
    if change.group is not None:
        what = f"{'Win rate' if change.by == PAIR_SYSTEMS else sentence(column(change.by or ''))}: {change.group}"
    return ", ".join(filter(None, [sentence(change.indicator or what), change.option]))


def _amount(measurement: Measurement) -> str:
    if measurement.value is None:
        return "no figure"
    value, *ends = _numbers([measurement.value, measurement.low, measurement.high], measurement.unit)
    return value + UNITS[measurement.unit] + (f" (plausibly {' to '.join(ends)})" if len(set(ends)) == 2 else "")


def _difference(change: Change) -> str:
    value, *ends = _numbers([change.value, change.low, change.high], change.unit, signed=True)
    within = f" (plausibly {' to '.join(ends)})" if ends else ""
    return f"{value} points{within}" if change.unit == "gap" else value + within


def _difference_cell(change: Change) -> Line:
    if change.value is None:
        return "none"
    value, *ends = _numbers([change.value, change.low, change.high], change.unit, signed=True)
    return [value, " ", Span("aside", f"({' to '.join(ends)})")] if ends else value


def _level_unit(change: Change) -> Unit:
    return "share" if change.unit == "gap" else "number"


def _numbers(values: Sequence[float | None], unit: Unit, *, signed: bool = False) -> list[str]:
    numbers = beside_limit(values, 0, unit)
    known = [value for value in values if value is not None]
    if unit != "number" and not any("." in text for text in numbers):  # Whole points would not add up.
        numbers = [f"{100 * value:z.1f}".replace("-", "−") for value in known]
    return [f"+{text}" if signed and value > 0 else text for text, value in zip(numbers, known, strict=True)]
