"""Part 5: the checks, lens by lens, with problems first."""

import re
from collections.abc import Iterator, Sequence

from validlens.reports.document import Block, Fold, Line, Note, Paragraph, Plot, Row, Section, ShownVerdict, Span, Table
from validlens.reports.edition import Edition
from validlens.reports.phrases import LENS_WORDS, clipped, column, mark, names, stopped
from validlens.reports.sections.exhibits import behind
from validlens.reports.sections.topics import Breakdown, Topic, gather, shown_verdict, tags, urgency, worst_first
from validlens.validity.core.bars import Bar
from validlens.validity.core.finding import Finding, Lens
from validlens.wording import UNITS, VERDICTS, amount_within, day, ends, quoted, region, sentence

_IN_A_SENTENCE: dict[ShownVerdict, str] = {
    "inconclusive": "there was not enough evidence to tell",
    "not_examined": "nothing was checked",
    "supports": "the check was passed",
    "information": "there are figures, without a verdict,",
}
_MOST_ROWS, _MOST_OPEN, _MOST_DETAILED = 40, 8, 5


def checks(edition: Edition) -> Iterator[Block]:
    """Yield how to read a check, what was fixed beforehand, and each lens."""
    yield Paragraph(
        "Most checks compare a figure with a bar: the limit of what is acceptable. The evidence supports the "
        "measurement when the figure's whole plausible range clears the bar, and a problem is found when the whole "
        "range misses it. Anything between is not enough to tell. Nor is a narrow miss among many checks, which could "
        "be chance, or a pass that rests on a source nobody checked. One problem, even in one group, decides the "
        "verdict on its question; a check marked exploratory decides no verdict."
    )
    yield _lock(edition)
    for lens, verdict in sorted(edition.run.lenses.items(), key=lambda pair: urgency(pair[1])):
        carried = list(_carried(edition, lens))
        blocks: list[Block] = [_topic(edition, topic) for topic in gather(edition.run.findings, lens)]
        if verdict == "not_examined":
            unknown = "No check here decides this question, and that is no sign that all is well."
            blocks.insert(0, Paragraph(f"{unknown} {LENS_WORDS[lens].how_to_check}"))
        marks = [mark(verdict, elsewhere=verdict == "not_examined" and bool(carried))]
        yield Section(LENS_WORDS[lens].question, lens, blocks + carried, marks)


def _lock(edition: Edition) -> Paragraph:
    if (lock := edition.run.lock) is None:
        return Paragraph(
            "The bars were not locked beforehand, so nothing shows that they were set before the results were seen."
        )
    since = "These changes were made afterwards:" if lock.changes else "Nothing has changed since."
    text: Line = [
        f"The plan and its bars were locked on {day(lock.locked)}, as ",
        Span("code", lock.fingerprint[:12]),
        f". {since}",
    ]
    return Paragraph(
        text, points=[change.summary for change in lock.changes], tone="caution" if lock.changes else "plain"
    )


def _carried(edition: Edition, lens: Lens) -> Iterator[Block]:
    for carried in (each for each in edition.run.carried if lens in each.lenses):
        yield Paragraph(
            f"{quoted(carried.title)}, of {day(carried.created)}, looked at this for {carried.context.system}, in "
            f"{stopped(carried.context.population)} Its verdict was {quoted(VERDICTS[carried.lenses[lens]])}. That "
            "evidence was not checked here, and decides nothing here.",
            "From another study:",
        )
        found = sorted((each for each in carried.findings if each.lens == lens), key=lambda each: urgency(each.verdict))
        rows = [[each.question, each.summary, VERDICTS[each.verdict]] for each in found[:_MOST_ROWS]]
        table = Table("Not checked here", ["Question", "What was seen", "Verdict there"], rows)
        yield Fold("What that study found", [table])


def _topic(edition: Edition, topic: Topic) -> Section:
    first, overall, breakdowns = topic.first, topic.overall, topic.breakdowns
    blocks: list[Block] = []
    if overall:
        blocks.append(Paragraph(f"{overall.summary} {_missing(overall)}".strip(), "Overall:" if breakdowns else ""))
        if overall.value is not None and not breakdowns:
            blocks.append(_plot(topic, None))
    for breakdown in breakdowns:
        blocks += _breakdown(topic, breakdown)
    shared = [caveat for caveat in first.caveats if all(caveat in each.caveats for each in topic.findings)]
    bars = dict.fromkeys(_bar(each.bar, each) for each in topic.findings if each.bar)
    if bars:
        blocks.append(Paragraph(" ".join(list(bars)[:_MOST_OPEN]), "The bar:"))
    if limits := dict.fromkeys([*shared, *(overall.caveats if overall else ())]):
        blocks.append(Paragraph(" ".join(limits), "Limits:"))
    if pressing := next((each for each in worst_first(topic.findings) if each.next_step), None):
        about = (
            f"Next step, for {quoted(pressing.group)}:"
            if pressing.group and pressing.verdict != "against"
            else "Next step:"
        )
        blocks.append(Paragraph(_with_commands(pressing.next_step or ""), about))
    if overall:
        blocks += behind(edition, overall, most=4)
    for breakdown in breakdowns:
        blocks += _each_group(edition, breakdown, shared)
    about_what = [Span("tag", "About the definition")] if first.subject == "concept" else []
    if first.instrument != edition.run.instrument:
        about_what.append(Span("tag", "About another method"))
        if len(blocks) > 1:
            blocks = [blocks[0], Fold("The rest of this check", blocks[1:])]
    return Section(first.question, topic.anchor, blocks, [mark(topic.verdict), *about_what, *tags(edition, topic)])


def _breakdown(topic: Topic, breakdown: Breakdown) -> Iterator[Block]:
    findings, failed, by = breakdown.findings, breakdown.groups("against"), column(breakdown.by)
    rest = "; ".join(
        f"{words} for {names(groups) if len(groups) <= 2 else f'{len(groups):,} groups'}"
        for verdict, words in _IN_A_SENTENCE.items()
        if (groups := breakdown.groups(verdict))
    )
    text: list[str | Span] = [f"{rest}. "]
    if failed:
        order = ", worst first" if len(failed) > 1 else ""
        text = [Span("strong", "a problem was found"), f" for {names(failed, most=20)}{order}. "]
        if rest:
            text.append(f"{sentence(rest)}. ")
    yield Paragraph(text, f"By {by}:", small_print=_standing_out(findings))
    if any(each.value is not None for each in findings):
        plot = _plot(topic, breakdown)
        yield plot if failed or len(findings) <= _MOST_OPEN else Fold(f"The figure for each {by}", [plot])


def _standing_out(findings: Sequence[Finding]) -> str:
    """Return what was seen in the first of the groups. Between two limits, that may be the group that fared best."""
    first = findings[0]
    if len(findings) == 1 or first.bar is None:
        return first.summary
    if first.bar.low is None or first.bar.high is None:
        return f"The weakest result: {first.summary}"
    return f"The result that stands out most, whether too high or too low: {first.summary}"


def _plot(topic: Topic, breakdown: Breakdown | None) -> Plot:
    groups = breakdown.findings if breakdown else []
    findings = [*filter(None, [topic.overall]), *groups[:_MOST_ROWS]]
    figure = next(each for each in (*findings, *groups) if each.value is not None)
    caption = ""
    if len(groups) > _MOST_ROWS:
        caption = f"These are the {_MOST_ROWS} worst of {len(groups):,} groups; the JSON report has them all."
    heading = sentence(column(breakdown.by)) if breakdown else "Group"
    title = sentence(figure.label or column(figure.statistic))
    return Plot(title, heading, figure.unit, [_row(each) for each in findings], caption=caption)


def _row(finding: Finding) -> Row:
    value, low, high = finding.value, finding.low, finding.high
    detail = f"based on {finding.n:,}"
    if value is not None:
        detail = f"{ends(low, high, finding.unit)}; {detail}"
    label, shown = clipped(finding.group or "Overall", 120), amount_within(value, low, high, finding.unit)
    return Row(label, value, low, high, shown, detail, verdict=shown_verdict(finding), bar=finding.bar)


def _each_group(edition: Edition, breakdown: Breakdown, shared: Sequence[str]) -> Iterator[Block]:
    """Yield the items and tables behind the worst groups, and a line on every group."""
    findings, by = breakdown.findings, column(breakdown.by)
    for each in findings[:_MOST_DETAILED]:
        if (each.verdict != "supports" or each.charts) and (found := list(behind(edition, each, most=2))):
            yield Fold(f"Behind the finding for {names([each.group or ''])}", [Note(each.summary), *found])
    rows: list[list[Line]] = []
    for each in findings[:_MOST_ROWS]:
        limits = [caveat for caveat in each.caveats if caveat not in shared]
        settle = each.next_step if each.verdict != "against" else None
        seen = " ".join(filter(None, [each.summary, _missing(each), *limits, settle]))
        rows.append([[clipped(each.group or "", 120), " ", mark(shown_verdict(each))], seen])
    title = f"What was seen for each {by}"
    yield Fold(title, [Table(f"{title}, worst first", [sentence(by), "What was seen"], rows)])


def _with_commands(text: str) -> Line:
    """Return a sentence in which a command between backticks is set as one."""
    return [Span("code", part) if place % 2 else part for place, part in enumerate(re.split("`([^`]+)`", text))]


def _bar(bar: Bar, finding: Finding) -> str:
    if bar.default:
        who = "This is the toolkit's default: nobody chose it for this study."
    else:
        who = f"It was set by {stopped(bar.by)}" if bar.by else "It was chosen for this study."
    reason = bar.why and f"The reason: {stopped(bar.why)}"
    return " ".join(filter(None, [f"{region(bar.low, bar.high, finding.unit)}.", who, reason]))


def _missing(finding: Finding) -> str:
    if not finding.n_missing:
        return ""
    text = f"Another {finding.n_missing:,} had no usable answer"
    if finding.worst_case is None or finding.worst_case[0] == finding.worst_case[1]:
        return f"{text}."
    bounds = ends(*finding.worst_case, finding.unit) + UNITS[finding.unit]
    name, _, _gloss = finding.label.partition(",")  # The two parts that `Finding.label` documents.
    return f"{text}; depending on those, the {name or 'figure'} could be from {bounds}."
