"""The first screen: the answer, its limits, its permitted uses and the lenses at a glance."""

from collections.abc import Iterator, Sequence

from validlens.concepts.systematized import is_drafted
from validlens.errors import counted
from validlens.instruments.scales import Binary
from validlens.reports.document import Block, Line, Note, Paragraph, Span, Table, plain, spaced
from validlens.reports.edition import Edition
from validlens.reports.phrases import LENS_WORDS, clipped, column, mark, names, stopped
from validlens.reports.sections.headline import headline_paragraph
from validlens.reports.sections.review_record import objection_line, signature_lines
from validlens.reports.sections.topics import Topic, gather, provenance_tags, tags
from validlens.study.figures.results import Tally
from validlens.study.run import Run
from validlens.validity.core.finding import Lens
from validlens.validity.core.references import drawbacks
from validlens.validity.core.verdicts import is_tested
from validlens.wording import quoted, sentence, series

_MOST_POINTS = 3


def summary(edition: Edition) -> Iterator[Block]:
    """Yield the first screen."""
    run, problems = edition.run, _problems(edition.run)
    yield headline_paragraph(edition, troubled=bool(problems))
    yield _definition(run)
    yield _who_counted(edition)
    yield _biggest_problem(edition, problems)
    if objections := [objection_line(edition, each) for each in run.objections if each.is_open]:
        yield Paragraph("", "Open objections:", _first(objections, "objections"))
    yield from _open_questions(run)
    if run.lock and run.lock.changes:
        changes = Span("link", counted(len(run.lock.changes), "change"), "checks")
        yield Paragraph([changes, " made after the plan and its bars were locked."], "Changed along the way:")
    yield _uses(run)
    yield from signature_lines(edition)
    yield _at_a_glance(edition)
    yield Note(
        "“Evidence supports this” means that the measurement passed the checks on that question. “Not checked” is no "
        "sign that all is well. The verdicts do not add up to a score."
    )
    if others := [_in_brief(edition, topic) for topic in problems[1:]]:
        yield Paragraph("", "The other problems:", _first(others, "checks"))


def summary_lines(run: Run) -> list[tuple[str, str]]:
    """Return the first screen's paragraphs as plain (lead, text) pairs, with any list on lines of its own."""

    def text(paragraph: Paragraph) -> str:
        points = [f"  - {plain(point)}" for point in paragraph.points]
        return "\n".join([plain(paragraph.text), *points, plain(paragraph.small_print)]).rstrip()

    return [(block.lead, text(block)) for block in summary(Edition(run)) if isinstance(block, Paragraph)]


def _definition(run: Run) -> Paragraph:
    concept = run.concept
    # A draft's words were not written to follow "We counted".
    described = f"what this draft definition describes: {quoted(concept.definition)}"
    text: list[str | Span] = [stopped(described if is_drafted(concept) else concept.definition)]
    if aside := [concept.background.meanings[key].text.rstrip(".") for key in concept.sets_aside]:
        text += [" ", Span("strong", "Other definitions, which we did not use:"), f" {series(map(quoted, aside))}."]
    counts = all(isinstance(each.scale, Binary) for each in run.procedure.indicators.values())
    return Paragraph(text, "We counted" if counts else "We measured")


def _who_counted(edition: Edition) -> Paragraph:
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
    return Paragraph(f"{text}.", "Who counted:")


def _rated(tally: Tally) -> str:
    missing = sum(tally.missing.values())
    return f"{tally.asked - missing:,} of {tally.asked:,}" if missing else f"{tally.asked:,}"


def _problems(run: Run) -> list[Topic]:
    """Return the problems of the instrument under study, those that decide a lens first."""
    topics = [topic for lens in LENS_WORDS for topic in gather(run.findings, lens)]
    found = [each for each in topics if each.verdict == "against" and each.first.instrument == run.instrument]
    return sorted(found, key=lambda topic: not topic.first.required)


def _biggest_problem(edition: Edition, problems: Sequence[Topic]) -> Paragraph:
    lead = "Biggest problem:"
    if not problems:
        if not is_tested(edition.run.findings):
            return Paragraph(f"nothing shows whether the answers from {edition.label()} are right.", lead)
        if set(edition.run.lenses.values()) == {"supports"}:
            return Paragraph("none was found.", lead)
        return Paragraph("none was found, but the checks do not rule one out.", lead)
    topic, overall = problems[0], problems[0].overall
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


def _open_questions(run: Run) -> Iterator[Paragraph]:
    for verdict, lead in (("not_examined", "Not checked:"), ("inconclusive", "Not settled:")):
        if asked := [words.whether for lens, words in LENS_WORDS.items() if run.lenses[lens] == verdict]:
            yield Paragraph(
                "any of the questions below." if len(asked) == len(LENS_WORDS) else f"{'; '.join(asked)}.", lead
            )


def _uses(run: Run) -> Paragraph:
    context = run.context
    excluded = "; ".join(use.rstrip(".") for use in context.not_for) or "any other use"
    return Paragraph([f"{stopped(context.purpose)} ", Span("strong", "Not for:"), f" {excluded}."], "Meant for:")


def _at_a_glance(edition: Edition) -> Table:
    run = edition.run
    rows: list[list[Line]] = []
    for lens, verdict in run.lenses.items():
        elsewhere = verdict == "not_examined" and any(lens in carried.lenses for carried in run.carried)
        question = [Span("link", LENS_WORDS[lens].question, lens), *spaced(limits_of(edition, lens))]
        rows.append([question, sentence(lens), mark(verdict, elsewhere=elsewhere)])
    return Table("The checks at a glance", ["Question", "Lens", "Verdict"], rows, "lenses")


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
