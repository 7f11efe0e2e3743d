"""The checks, lens by lens. What decides the answer is told in full, and any other check takes a line."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from validlens.concepts.systematized import is_drafted
from validlens.errors import counted
from validlens.reports.document import Block, Fold, Line, Note, Paragraph, Plot, Section, ShownVerdict, Span, Table
from validlens.reports.edition import Edition
from validlens.reports.phrases import LENS_WORDS, clipped, column, mark, names, stopped
from validlens.reports.sections.criteria import judges_by_criteria
from validlens.reports.sections.exhibits import behind
from validlens.reports.sections.glance import NOT_CHECKED, lenses_with_a_section, standings
from validlens.reports.sections.plots import finding_row
from validlens.reports.sections.topics import Breakdown, Topic, gather, shown_verdict, tags, urgency
from validlens.reports.sections.worst_problem import problems_in_order
from validlens.validity.core.bars import Bar
from validlens.validity.core.finding import Finding, Lens
from validlens.wording import UNITS, VERDICTS, day, ends, quoted, region, sentence

_IN_A_SENTENCE: dict[ShownVerdict, str] = {
    "against": "a problem was found",
    "inconclusive": "there was not enough evidence to tell",
    "not_examined": "nothing was checked",
    "supports": "the check was passed",
    "information": "there are figures, without a verdict,",
}
_MOST_ROWS, _MOST_BARS, _MOST_DETAILED = 40, 8, 5
_MOST_DRAWN = 4


class _Room(NamedTuple):
    """How many topics a report tells in full, and how many more of each lens get a line of their own."""

    told: int
    lines: int


_AUDIT, _FIRST_LOOK = _Room(told=4, lines=7), _Room(told=1, lines=2)


def checks(edition: Edition) -> Iterator[Block]:
    """Yield each lens that was examined, any change to a locked plan, and the lenses that were not."""
    run, examined = edition.run, lenses_with_a_section(edition)
    yield Note("A check passes when a figure's whole plausible range clears its bar, and fails when all of it misses.")
    if run.lock and run.lock.changes:
        changes = [change.summary for change in run.lock.changes]
        text = f"The plan and its bars were locked on {day(run.lock.locked)}. These changes were made afterwards:"
        yield Section("Changes to the plan", "lock", [Paragraph(text, points=changes, tone="caution")])
    room = _FIRST_LOOK if is_drafted(run.concept) else _AUDIT
    in_full = _most_pressing(edition)[: room.told]
    for each in standings(edition):
        if each.lens and each.lens in examined:
            blocks = list(_lens(edition, each.lens, in_full, room.lines))
            is_aside = not each.required and each.verdict.target != "against"
            yield Section(each.question, each.lens, blocks, [each.verdict], folded=is_aside)
    if rows := [[words.question, words.how_to_check] for lens, words in LENS_WORDS.items() if lens not in examined]:
        table = Table("How each could be checked", ["Question", "What to do"], rows)
        title = f"{counted(len(rows), 'question')} that nobody looked into"
        yield Section(title, NOT_CHECKED, [table], [mark("not_examined")], folded=True)


def _most_pressing(edition: Edition) -> list[str]:
    """Return the anchors of the problems, worst first, and then of the topics that the use still waits for."""
    run = edition.run
    awaited = {id(finding) for each in run.requirements if each.is_open for finding in each.findings}
    topics = [topic for lens in LENS_WORDS for topic in gather(run.findings, lens) if topic.verdict == "inconclusive"]
    unsettled = [each for each in topics if any(id(at) in awaited for at in each.findings)]
    return [each.anchor for each in (*problems_in_order(run), *unsettled)]


def _lens(edition: Edition, lens: Lens, in_full: Sequence[str], most: int) -> Iterator[Block]:
    topics = gather(edition.run.findings, lens)
    own = [each for each in topics if each.first.instrument == edition.run.instrument]
    yield from (_told(edition, each) for anchor in in_full for each in own if each.anchor == anchor)
    lines = sorted((each for each in own if each.anchor not in in_full), key=lambda each: urgency(each.verdict))
    shown = len(lines) if len(lines) <= most + 1 else most
    yield from (_line(edition, each) for each in lines[:shown])
    if rest := lines[shown:]:
        failed = sum(each.verdict == "against" for each in rest)
        title = f"{len(rest):,} more checks, of which {failed or 'none'} found a problem"
        yield Fold(title, [_line(edition, each) for each in rest])
    if others := [_line(edition, each) for each in topics if each.first.instrument != edition.run.instrument]:
        table = judges_by_criteria(edition, others=True) if lens == "convergent" else ()
        yield Fold(f"{counted(len(others), 'check')} of other methods", [*table, *others])
    yield from _carried(edition, lens)


def _carried(edition: Edition, lens: Lens) -> Iterator[Block]:
    weight = "counts here only while it still holds" if edition.run.series else "decides nothing here"
    for carried in (each for each in edition.run.carried if lens in each.lenses):
        yield Paragraph(
            f"{quoted(carried.title)}, of {day(carried.created)}, looked at this for {carried.context.system}, in "
            f"{stopped(carried.context.population)} Its verdict was {quoted(VERDICTS[carried.lenses[lens]])}. That "
            f"evidence was not checked here, and {weight}.",
            "From another study:",
        )
        found = sorted((each for each in carried.findings if each.lens == lens), key=lambda each: urgency(each.verdict))
        rows = [[each.question, each.summary, VERDICTS[each.verdict]] for each in found[:_MOST_ROWS]]
        table = Table("Not checked here", ["Question", "What was seen", "Verdict there"], rows)
        yield Fold("What that study found", [table])


def _told(edition: Edition, topic: Topic) -> Section:
    """Return a topic with what was seen, its plot and what to do, and the rest folded."""
    telling = topic.telling
    blocks: list[Block] = [Paragraph(_seen(telling))]
    if telling.value is not None:
        alike = [each.findings for each in topic.breakdowns if each.by == (telling.by or each.by)]
        worst = [each for each in next(iter(alike), []) if each.verdict == telling.verdict != "supports"]
        blocks.append(_plot(telling, [*filter(None, [topic.overall]), *worst[: _MOST_DRAWN - 1]]))
    blocks += _next_step(topic)
    blocks.append(Fold("The bar, the limits and the detail", list(_detail(edition, topic))))
    return Section(topic.first.question, topic.anchor, blocks, _marks(edition, topic))


def _line(edition: Edition, topic: Topic) -> Section:
    """Return a topic folded to its question and verdict. A problem or an open question also shows what was seen."""
    telling = topic.telling
    blocks: list[Block] = [Paragraph(_seen(telling))]
    if telling.value is not None and not topic.breakdowns:
        blocks.append(_plot(telling, [telling]))
    blocks += [*_next_step(topic), *_detail(edition, topic)]
    is_open = topic.verdict == "inconclusive" and telling.required and not is_drafted(edition.run.concept)
    gist = clipped(telling.summary, 300) if topic.verdict == "against" or is_open else ""
    return Section(topic.first.question, topic.anchor, blocks, _marks(edition, topic), folded=True, gist=gist)


def _marks(edition: Edition, topic: Topic) -> list[Span]:
    about = [Span("tag", "About the definition")] if topic.first.subject == "concept" else []
    return [mark(topic.verdict), *about, *tags(edition, topic)]


def _next_step(topic: Topic) -> Iterator[Block]:
    if (telling := topic.telling).next_step:
        is_own = telling.group and telling.verdict != "against"
        lead = f"Next step, for {quoted(telling.group or '')}:" if is_own else "Next step:"
        yield Paragraph(_with_commands(telling.next_step), lead)


def _detail(edition: Edition, topic: Topic) -> Iterator[Block]:
    first, overall = topic.first, topic.overall
    if overall and overall is not topic.telling:
        yield Paragraph(_seen(overall), "Overall:")
    for breakdown in topic.breakdowns:
        yield from _breakdown(topic, breakdown)
    shared = [caveat for caveat in first.caveats if all(caveat in each.caveats for each in topic.findings)]
    if bars := dict.fromkeys(_bar(each.bar, each) for each in topic.findings if each.bar):
        yield Paragraph(" ".join(list(bars)[:_MOST_BARS]), "The bar:")
    if limits := dict.fromkeys([*shared, *(overall.caveats if overall else ())]):
        yield Paragraph(" ".join(limits), "Limits:")
    if overall:
        yield from behind(edition, overall, most=4)
    for breakdown in topic.breakdowns:
        yield from _each_group(edition, breakdown, shared)


def _breakdown(topic: Topic, breakdown: Breakdown) -> Iterator[Block]:
    findings = breakdown.findings
    told = []
    for verdict, words in _IN_A_SENTENCE.items():
        if groups := breakdown.groups(verdict):
            is_named = verdict == "against" or len(groups) <= 2
            told.append(f"{words} for {names(groups, most=20) if is_named else f'{len(groups):,} groups'}")
    yield Paragraph(f"{'; '.join(told)}.", f"By {column(breakdown.by)}:", small_print=_standing_out(findings))
    if figure := next((each for each in findings if each.value is not None), None):
        caption = ""
        if len(findings) > _MOST_ROWS:
            caption = f"These are the {_MOST_ROWS} worst of {len(findings):,} groups; the JSON report has them all."
        yield _plot(figure, [*filter(None, [topic.overall]), *findings[:_MOST_ROWS]], caption)


def _standing_out(findings: Sequence[Finding]) -> str:
    """Return what was seen in the first of the groups. Between two limits, that may be the group that fared best."""
    first = findings[0]
    if len(findings) == 1 or first.bar is None:
        return first.summary
    if first.bar.low is None or first.bar.high is None:
        return f"The weakest result: {first.summary}"
    return f"The result that stands out most, whether too high or too low: {first.summary}"


def _plot(figure: Finding, findings: Sequence[Finding], caption: str = "") -> Plot:
    title, by = sentence(figure.label or column(figure.statistic)), findings[-1].by or "group"
    return Plot(title, sentence(column(by)), figure.unit, [finding_row(each) for each in findings], caption=caption)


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
        seen = " ".join(filter(None, [_seen(each), *limits, settle]))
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


def _seen(finding: Finding) -> str:
    """Return a finding's summary, and what its missing answers could do to it."""
    if not finding.n_missing:
        return finding.summary
    text = f"{finding.summary} In {counted(finding.n_missing, 'other case')} there was no usable answer"
    if finding.worst_case is None or finding.worst_case[0] == finding.worst_case[1]:
        return f"{text}."
    return f"{text}, so the figure could be from {ends(*finding.worst_case, finding.unit)}{UNITS[finding.unit]}."
