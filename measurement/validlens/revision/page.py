"""Writes a comparison of candidates as HTML, Markdown or JSON."""

from collections.abc import Iterator
from pathlib import Path

from validlens.errors import InputError
from validlens.files import written_whole
from validlens.reports.document import Block, Document, Line, Paragraph, Section, Span, Table
from validlens.reports.rendering import check_target
from validlens.reports.writers.html import to_html
from validlens.reports.writers.markdown import to_markdown
from validlens.revision.compare import Assessed, CandidateComparison
from validlens.revision.criteria import Criterion, Status
from validlens.revision.minimums import Minimums
from validlens.wording import figure, quoted, sentence, series

STATUSES: dict[Status, str] = {"met": "Met", "missed": "Missed", "unassessed": "Not assessed"}
_SHAPES = {"met": "supports", "missed": "against", "unassessed": "not_examined"}
_QUESTIONS: dict[Criterion, str] = {
    "validity": "Does it reflect the concept?",
    "simplicity": "Can people understand and explain it?",
    "predictability": "Can the available inputs predict it?",
    "portability": "Does it carry to other places and times?",
    "resources": "Is it affordable?",
}


def render_comparison(comparison: CandidateComparison, path: str | Path) -> Path:
    """Write a comparison as .html, .md or .json, by the file's ending. It holds no item text and no reviewer's name."""
    path = Path(path)
    writers = {
        ".html": lambda: to_html(_document(comparison)),
        ".md": lambda: to_markdown(_document(comparison)),
        ".json": lambda: comparison.model_dump_json(indent=1),
    }
    if path.suffix.lower() not in writers:
        raise InputError(f"Cannot write a comparison to {path.name}. Give it the ending .html, .md or .json.")
    check_target(path)
    with written_whole(path) as draft:
        draft.write_text(writers[path.suffix.lower()](), encoding="utf-8")
    return path


def _document(comparison: CandidateComparison) -> Document:
    candidates, minimums = comparison.candidates, comparison.minimums
    rows: list[list[Line]] = [
        [sentence(criterion), *(_mark(each.criteria[criterion].status) for each in candidates)]
        for criterion in _QUESTIONS
    ]
    misses = [
        f"{quoted(each.name)} missed on {criterion}. {' '.join(assessment.evidence)}"
        for each in candidates
        for criterion, assessment in each.criteria.items()
        if assessment.status == "missed"
    ]
    overview: list[Block] = [
        Paragraph(comparison.conclusion, lead="Answer:", points=misses, tone="answer"),
        Table("Each candidate against the minimums", ["Criterion", *(each.name for each in candidates)], rows),
        Paragraph("There is no total, because strength on one criterion does not make up for a miss on another."),
        *(Paragraph(warning, tone="caution") for warning in comparison.warnings),
    ]
    declared = [
        Paragraph(
            f"{question} {' '.join(_declared(minimums, criterion)) or 'No minimum was declared.'}",
            f"{sentence(criterion)}.",
        )
        for criterion, question in _QUESTIONS.items()
    ]
    return Document(
        title=f"{comparison.concept}: which version should be used?",
        status="Comparison of candidates",
        byline=f"The minimums were set by {minimums.by}."
        if minimums.by
        else "Nobody is named as setting the minimums.",
        sections=[
            Section("The answer", "answer", overview),
            Section("The minimums", "minimums", declared),
            *(
                Section(f"Candidate {quoted(each.name)}", f"candidate-{place}", list(_candidate(each, candidates[0])))
                for place, each in enumerate(candidates, start=1)
            ),
        ],
    )


def _candidate(candidate: Assessed, first: Assessed) -> Iterator[Block]:
    yield Paragraph(candidate.definition, lead="It counts:")
    yield from (Paragraph(text) for text in (*candidate.revisions, *candidate.results))
    if candidate.changes:
        yield Paragraph(candidate.changes[0], lead=f"Compared with {quoted(first.name)}:", points=candidate.changes[1:])
    for criterion, assessment in candidate.criteria.items():
        text = " ".join(filter(None, [*assessment.evidence, assessment.suggestion]))
        yield Paragraph([_mark(assessment.status), ". ", text], lead=f"{sentence(criterion)}.")
    if candidate.outdone_by:
        others = series(map(quoted, candidate.outdone_by))
        yield Paragraph(f"{others} met a minimum that this one missed, and stood no worse on any other.")


def _declared(minimums: Minimums, criterion: Criterion) -> Iterator[str]:
    if criterion == "validity":
        if minimums.supported:
            yield f"The evidence must support these lenses: {series(minimums.supported)}."
        if minimums.no_problem_in:
            yield f"These lenses must be checked and show no problem: {series(minimums.no_problem_in)}."
        if minimums.spot_checks is not None:
            yield f"At least {figure(minimums.spot_checks, 'share')} saved spot checks must come out as wanted."
    if criterion == "simplicity" and minimums.most_parts:
        yield f"Its questions, terms, exclusions, weights and thresholds may number {minimums.most_parts} at most."
    if criterion == "predictability" and minimums.predicted_from:
        inputs = series(map(quoted, minimums.predicted_from))
        yield f"On held-out items, {inputs} must add at least {minimums.least_gain:g} to guessing the base rate."
    if criterion == "portability" and minimums.portable_across:
        share = figure(minimums.least_answered, "share")
        yield f"For each {quoted(minimums.portable_across)}, {share} items must get an answer and checks must pass."
    if criterion == "resources":
        if minimums.most_answers is not None:
            yield f"The answers that an item takes from models or people may number {minimums.most_answers:g} at most."
        if minimums.most_cost is not None:
            yield f"It may cost at most {minimums.most_cost:,g}."


def _mark(status: Status) -> Span:
    return Span("mark", STATUSES[status], _SHAPES[status])
