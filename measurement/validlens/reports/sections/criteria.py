"""A rubric in a report: the table of judges by criteria, and each criterion's figures."""

from collections.abc import Iterator

from validlens.concepts import Rubric
from validlens.reports.document import Block, Fold, Line, Note, Span, Table
from validlens.reports.edition import Edition
from validlens.reports.phrases import clipped, column
from validlens.reports.sections.topics import urgency
from validlens.study.figures.results import Measurement
from validlens.validity.core.finding import Finding
from validlens.wording import amount, amount_within, ends, quoted, sentence

_AGREEMENT = ("kappa", "concordance")
_MAY_BE_USED = {"supports": "Yes", "against": "No", "inconclusive": "Unsettled", "not_examined": "Unchecked"}
_MOST_ROWS, _MOST_COLUMNS = 40, 5


def judges_by_criteria(edition: Edition, *, others: bool) -> Iterator[Block]:
    """Yield the verdict on each criterion, for single items and for rankings, of the judge or of the `others`."""
    is_rubric = isinstance(edition.run.concept.relation, Rubric)
    uses = {f"Single {edition.noun}": (*_AGREEMENT, "sensitivity", "precision"), "Ranking systems": ("system_tau",)}
    cells: dict[tuple[str, str], dict[str | None, list[Finding]]] = {}
    for use, statistics in uses.items():
        for each in (at for at in edition.run.findings if (at.instrument != edition.run.instrument) == others):
            if (each.indicator or is_rubric) and each.lens == "convergent" and each.statistic in statistics:
                cells.setdefault((use, each.instrument or ""), {}).setdefault(each.indicator, []).append(each)
    if not cells:
        return
    criteria = [at for at in (*edition.run.procedure.indicators, None) if any(at in row for row in cells.values())]
    for start in range(0, len(criteria), _MOST_COLUMNS):
        shown = criteria[start : start + _MOST_COLUMNS]
        rows: list[list[Line]] = [
            [[sentence(edition.label(judge)), " ", Span("aside", use)], *(_cell(row.get(name, [])) for name in shown)]
            for (use, judge), row in cells.items()
        ]
        title = f"Does {'each other judge' if others else 'it'} agree well enough with the raters on each criterion?"
        headings = ["Judge and use", *(sentence(name or "their average") for name in shown)]
        yield Table(f"{title} (continued)" if start else title, headings, rows)
    note = "In each figure, 1 is perfect agreement and 0 is chance."
    yield Note(f"{note} The answer rests on the single criteria." if None in criteria and not others else note)


def _cell(findings: list[Finding]) -> Line:
    """Return the worst verdict beside the main figure. As in a conclusion, a group can fail it but not unsettle it."""
    overall = [each for each in findings if each.group is None]
    if not overall:
        return Span("mark", _MAY_BE_USED["not_examined"], "not_examined")
    reference = max(overall, key=lambda each: each.n).reference
    deciding = [each for each in overall if each.reference == reference]
    main, verdict = deciding[0], min((each.verdict for each in deciding), key=urgency)
    figure = amount_within(main.value, main.low, main.high, main.unit)
    if verdict != "against" and any(each.verdict == "against" for each in findings):
        verdict, figure = "against", f"{figure} overall; fails in a group"
    return [Span("mark", _MAY_BE_USED[verdict], verdict), " ", Span("aside", figure)]


def groups_by_criteria(edition: Edition, by: str) -> Iterator[Block]:
    """Yield each group's figure on each criterion, corrected and not."""
    run = edition.run
    own = [each for each in run.measurements if each.indicator and (each.instrument, each.by) == (run.instrument, by)]
    groups = list(dict.fromkeys(each.group or "" for each in own))
    for name in dict.fromkeys(each.indicator or "" for each in own):
        figures = {(each.group, each.kind): each for each in own if each.indicator == name}
        kinds = list(dict.fromkeys(kind for _, kind in figures))
        rows = [[clipped(at, 120), *(_figure(figures[at, kind]) for kind in kinds)] for at in groups[:_MOST_ROWS]]
        headings = [sentence(column(by)), *("Uncorrected" if kind == "raw" else "Corrected" for kind in kinds)]
        blocks: list[Block] = [Table(f"{sentence(name)}, with plausible ranges", headings, rows, "figures")]
        if len(groups) > _MOST_ROWS:
            blocks.append(Note(f"These are {_MOST_ROWS} of {len(groups):,}; the JSON report has them all."))
        yield Fold(f"{quoted(name)} alone, by {column(by)}", blocks)


def _figure(each: Measurement) -> str:
    text = amount(each.value, each.unit)
    if each.value is not None:
        text += f" ({ends(each.low, each.high, each.unit)})"
    return f"{text}; {each.n_missing:,} missing" if each.n_missing else text
