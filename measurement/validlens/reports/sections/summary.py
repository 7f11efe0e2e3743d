"""The first screen: the answer, the claims, the permitted uses, what to do next and the evidence at a glance."""

from collections.abc import Iterator, Sequence

from validlens.concepts.systematized import is_drafted
from validlens.errors import counted
from validlens.instruments.scales import Binary
from validlens.reports.document import Block, Line, Note, Paragraph, Plot, Span, Table, plain, spaced
from validlens.reports.edition import Edition
from validlens.reports.phrases import LENS_WORDS, clipped, column, mark, names, stopped
from validlens.reports.sections.claims import claim_blocks
from validlens.reports.sections.criteria import judges_by_criteria
from validlens.reports.sections.headline import headline_paragraph, use_in_words
from validlens.reports.sections.review_record import objection_line, signature_lines
from validlens.reports.sections.topics import Topic, gather, provenance_tags, tags
from validlens.study.conclusion import standard, vetoes
from validlens.study.figures.results import Tally
from validlens.study.run import Run
from validlens.validity.core.bars import Verdict
from validlens.validity.core.finding import Lens
from validlens.validity.core.references import drawbacks
from validlens.validity.shared.objections import most_pressing_first
from validlens.wording import quoted, sentence, series

_MOST_POINTS = 3


def summary(edition: Edition) -> Iterator[Block]:
    """Yield the first screen."""
    run, problems = edition.run, _problems(edition.run)
    yield headline_paragraph(edition)
    yield from claim_blocks(edition)
    yield _what_was_counted(edition)
    if problems:
        yield _biggest_problem(edition, problems[0])
    if objections := [objection_line(edition, each) for each in most_pressing_first(run.objections) if each.is_open]:
        yield Paragraph("", "Open objections:", _first(objections, "objections"))
    if run.lock and run.lock.changes:
        changes = Span("link", counted(len(run.lock.changes), "change"), "checks")
        yield Paragraph([changes, " made after the plan and its bars were locked."], "Changed along the way:")
    yield _uses(run)
    yield from signature_lines(edition)
    if steps := run.next_steps:
        yield Paragraph(steps[0], "Next:") if len(steps) == 1 else Paragraph("", "Next:", steps, ordered=True)
    yield from judges_by_criteria(edition)
    yield _required(edition)
    yield _at_a_glance(edition)
    yield Note(
        "Neither “Not checked” nor “Not needed” is a sign that all is well. The verdicts do not add up to a score."
    )
    if others := [_in_brief(edition, topic) for topic in problems[1:]]:
        yield Paragraph("", "The other problems:", _first(others, "checks"))


def summary_lines(run: Run) -> list[tuple[str, str]]:
    """Return the first screen's paragraphs and claims as plain (lead, text) pairs, with a line for each point."""

    def lines(block: Block) -> Iterator[tuple[str, str]]:
        if isinstance(block, Paragraph):
            points = [f"  - {plain(point)}" for point in block.points]
            yield block.lead, "\n".join([plain(block.text), *points, plain(block.small_print)]).rstrip()
        elif isinstance(block, Plot):
            rows = [
                f"  - {row.label}: {', '.join(filter(None, [row.figure, row.detail]))}. {row.says}."
                for row in block.rows
            ]
            yield plain(block.title), "\n".join(["", *map(plain, rows)])

    return [line for block in summary(Edition(run)) for line in lines(block)]


def _what_was_counted(edition: Edition) -> Paragraph:
    run, concept = edition.run, edition.run.concept
    # A draft's words were not written to follow "We counted".
    described = f"what this draft definition describes: {quoted(concept.definition)}"
    text = f"{stopped(described if is_drafted(concept) else concept.definition)} {_who_counted(edition)}"
    others = ""
    if aside := [concept.background.meanings[key].text.rstrip(".") for key in concept.sets_aside]:
        others = f"Other definitions, which we did not use: {series(map(quoted, aside))}."
    counts = all(isinstance(each.scale, Binary) for each in run.procedure.indicators.values())
    return Paragraph(text, "We counted" if counts else "We measured", small_print=others)


def _who_counted(edition: Edition) -> str:
    run, tallies = edition.run, {tally.instrument: tally for tally in edition.run.tallies}
    own = run.profiles[run.instrument]
    text = f"{own.label} ({own.provenance.method}) rated {_rated(tallies[own.name])} {edition.noun}"
    references = [each for each in run.profiles.values() if each.role == "reference" and each.scale is None]
    if best := min(references, key=drawbacks, default=None):
        who = {"human": "people", "model": "an AI model", "rule": "fixed rules"}[best.provenance.kind]
        untested = "" if best.qualified else ", whose answers nobody checked against the definition"
        text += f"; {best.label} ({who}{untested}) rated {_rated(tallies[best.name])}"
    rated = any(each.provenance.kind == "human" for each in (own, *references))
    reviewed = any(each.kind == "human" and (each.spot_checks or each.ratings) for each in run.reviews)
    if not rated and not reviewed:
        text += ". No person checked these answers"
    return sentence(f"{text}.")


def _rated(tally: Tally) -> str:
    missing = sum(tally.missing.values())
    return f"{tally.asked - missing:,} of {tally.asked:,}" if missing else f"{tally.asked:,}"


def _problems(run: Run) -> list[Topic]:
    """Return the problems of the instrument under study, those that decide the conclusion first."""
    topics = [topic for lens in LENS_WORDS for topic in gather(run.findings, lens)]
    found = [each for each in topics if each.verdict == "against" and each.first.instrument == run.instrument]
    deciding = {id(each) for each in vetoes(run)}
    deciding |= {id(finding) for each in run.requirements if each.waived is None for finding in each.findings}

    def order(topic: Topic) -> tuple[bool, bool, int, bool]:
        decides = any(id(each) in deciding for each in topic.findings)
        # Counts of misses or false flags warn, where a count of agreements reassures.
        lens = list(LENS_WORDS).index(topic.first.lens or "face")
        return not decides, not topic.first.required, lens, topic.first.statistic == "kappa"

    return sorted(found, key=order)


def _biggest_problem(edition: Edition, topic: Topic) -> Paragraph:
    lead, overall = "Biggest problem:", topic.overall
    failed_overall = overall is not None and overall.verdict == "against"
    verdict = f" failed. {topic.first.summary}" if failed_overall else " failed for some groups."
    points: list[Line] = []
    for each in topic.breakdowns:
        if groups := each.groups("against"):
            order = ", worst first" if len(groups) > 1 else ""
            point: list[str | Span] = [Span("strong", f"By {column(each.by)}{order}:"), f" {names(groups, most=5)}. "]
            if not failed_overall:
                point.append(Span("aside", each.findings[0].summary))
            points.append(point)
    return Paragraph(["the check ", _link(topic), verdict, *spaced(tags(edition, topic))], lead, points)


def _in_brief(edition: Edition, topic: Topic) -> Line:
    groups = [group for each in topic.breakdowns for group in each.groups("against")]
    if not groups:
        failed = " failed."
    elif topic.overall and topic.overall.verdict == "against":
        failed = f" failed overall, and for {names(groups, most=2)}."
    else:
        failed = f" failed for {names(groups, most=2)}."
    return [_link(topic), failed, *spaced(tags(edition, topic))]


def _link(topic: Topic) -> Span:
    return Span("link", quoted(clipped(topic.first.question, 200)), topic.anchor)


def _uses(run: Run) -> Paragraph:
    context = run.context
    excluded = "; ".join(use.rstrip(".") for use in context.not_for) or "any other use"
    lead = "You may rely on this for:" if run.conclusion == "fit" else "Meant for:"
    waived = [
        f"Waived: {each.words}. The reason given: {stopped(each.waived)}" for each in run.requirements if each.waived
    ]
    return Paragraph([f"{stopped(context.purpose)} ", Span("strong", "Not for:"), f" {excluded}."], lead, waived)


def _required(edition: Edition) -> Table:
    rows: list[list[Line]] = []
    for each in edition.run.requirements:
        words = sentence(each.words)
        evidence: list[str | Span] = [Span("link", words, each.lens) if each.lens else words]
        evidence += spaced(provenance_tags(edition, each.findings))
        # Findings on the labels stand under no lens, so this is the one place that tells them.
        if told := [at.summary for at in each.findings if at.lens is None and at.verdict != "supports"]:
            evidence += [" ", Span("aside", told[0])]
        verdict: Line = [mark(each.verdict), " ", Span("aside", "Waived")] if each.waived else mark(each.verdict)
        rows.append([evidence, sentence(each.lens or "labels"), verdict])
    assumed = "" if standard(edition.run).declared else " (the study names no use)"
    return Table(f"Required for {use_in_words(edition)}{assumed}", ["Evidence", "Lens", "Verdict"], rows, "lenses")


def _at_a_glance(edition: Edition) -> Table:
    run = edition.run
    rows: list[list[Line]] = []
    for lens, verdict in lenses_in_order(run):
        elsewhere = verdict == "not_examined" and any(lens in carried.lenses for carried in run.carried)
        question = [Span("link", LENS_WORDS[lens].question, lens), *spaced(limits_of(edition, lens))]
        standing: list[str | Span] = [mark(verdict, elsewhere=elsewhere)]
        if need := need_for(run, lens):
            standing += [" ", Span("aside", sentence(need))]
        rows.append([question, sentence(lens), standing])
    return Table("Every question, whatever the use", ["Question", "Lens", "Verdict"], rows, "lenses")


def lenses_in_order(run: Run) -> list[tuple[Lens, Verdict]]:
    """Return each lens with its verdict, those from which the use requires evidence first."""
    required = {each.lens for each in run.requirements if each.waived is None}
    return sorted(run.lenses.items(), key=lambda pair: pair[0] not in required)


def need_for(run: Run, lens: Lens) -> str | None:
    """Return why a lens's verdict is not what decides the conclusion, or None if the two go together."""
    parts = [each for each in run.requirements if each.lens == lens and each.waived is None]
    if run.lenses[lens] == "against":
        return None  # A problem counts whatever the use.
    if not parts:
        return "not needed for this use"
    is_met = all(each.verdict == "supports" for each in parts)
    if is_met != (run.lenses[lens] == "supports"):
        return f"the required part is {'met' if is_met else 'not met'}"
    return None


def limits_of(edition: Edition, lens: Lens) -> list[Span]:
    """Return the tags that must stand beside a lens's verdict wherever it is shown."""
    run = edition.run
    deciding = [each for each in run.findings if each.lens == lens and each.required]
    limits = provenance_tags(edition, deciding)
    limits = [Span("tag", "Model-made labels and review")] if len(limits) > 1 else limits
    about = {each.reference for each in deciding if each.value is not None}
    if lens == "reliability" and about and not about & {None, run.instrument}:
        limits.append(Span("tag", "The raters only"))
    return limits


def _first(points: Sequence[Line], anchor: str) -> list[Line]:
    if len(points) <= _MOST_POINTS + 1:
        return list(points)
    return [*points[:_MOST_POINTS], [Span("link", f"{len(points) - _MOST_POINTS:,} more", anchor), "."]]
