"""Writes a comparison of candidates, or the changes between two runs, as HTML, Markdown or JSON."""

from collections.abc import Iterator
from pathlib import Path

from validlens.concepts.background import UNNAMED
from validlens.errors import InputError
from validlens.files import check_replaceable, written_whole
from validlens.reports.document import Block, Document, Line, Paragraph, Section, Span, Table
from validlens.reports.targets import check_target, is_report
from validlens.reports.writers.html import to_fragment, to_html
from validlens.reports.writers.markdown import to_markdown
from validlens.revision import judge_words
from validlens.revision.compare import Assessed, CandidateComparison
from validlens.revision.criteria import Criterion, Status
from validlens.revision.diff import PARTS, Diff
from validlens.revision.minimums import Minimums
from validlens.study.saved import run_folder
from validlens.wording import figure, quoted, sentence, series

ENDINGS = (".html", ".md", ".json")
STATUSES: dict[Status, str] = {"met": "Met", "missed": "Missed", "unassessed": "Not assessed"}
_SHAPES = {"met": "supports", "missed": "against", "unassessed": "not_examined"}
_QUESTIONS: dict[Criterion, str] = {
    "validity": "Does it reflect the concept?",
    "simplicity": "Can people understand and explain it?",
    "predictability": "Can the available inputs predict it?",
    "portability": "Does it carry to other places and times?",
    "resources": "Is it affordable?",
}


def render_comparison(comparison: CandidateComparison | Diff, path: str | Path) -> Path:
    """Write what `compare` or `diff` returned as .html, .md or .json, by the file's ending.

    Args:
        comparison: The result of either.
        path: The file to write.
    """
    path = Path(path)
    if (ending := path.suffix.lower()) not in ENDINGS:
        raise InputError(f"Cannot write a comparison to {path.name}. Give it the ending .html, .md or .json.")
    check_target(path)
    if run_folder.is_part_of_a_run(path):
        raise InputError(f"{path} is part of a saved run. Give the comparison another name.")
    check_replaceable(path, is_report)
    if ending == ".json":
        text = comparison.model_dump_json(indent=1)
    else:
        document = _document(comparison)
        text = to_html(document) if ending == ".html" else to_markdown(document)
    with written_whole(path) as draft:
        draft.write_text(text, encoding="utf-8")
    return path


def notebook_summary(comparison: CandidateComparison | Diff) -> str:
    """Return the page's answer, as HTML for a notebook's cell."""
    return to_fragment(_document(comparison))


def _document(comparison: CandidateComparison | Diff) -> Document:
    return _changes(comparison) if isinstance(comparison, Diff) else _candidates(comparison)


def _changes(changes: Diff) -> Document:
    changed = [name for name in PARTS if getattr(changes, name)]
    overview: list[Block] = []
    if changes.judges:
        overview += judge_words.overview(changes.judges)
    else:
        told = f"These changed: {series(changed)}." if changed else "Nothing changed."
        overview.append(Paragraph(told, lead="Answer:"))
        overview += [Paragraph(text, lead="Which judge is better?") for text in changes.agreement]
    overview += [Paragraph(text) for text in changes.results]
    overview += [Paragraph(warning, tone="caution") for warning in changes.warnings]
    parts: list[Block] = [
        Paragraph("", lead=f"{sentence(name)}:", points=getattr(changes, name)) for name in changed if name != "results"
    ]
    if same := [name for name in PARTS if name not in changed]:
        parts.append(Paragraph(f"{sentence(series(same))}.", lead="No change:"))
    moves = [judge_words.details(changes.judges)] if changes.judges else []
    return Document(
        title="Is the later judge better?" if changes.judges else "What changed between the two runs?",
        status="Comparison of two runs",
        byline="The earlier run is called “before”, and the later one “after”.",
        sections=[Section("The answer", "answer", overview), *moves, Section("What changed", "changes", parts)],
    )


def _candidates(comparison: CandidateComparison) -> Document:
    candidates, judges, minimums = comparison.candidates, comparison.judges, comparison.minimums
    overview: list[Block] = []
    sections = []
    if judges:
        overview += judge_words.overview(judges)
        sections.append(judge_words.details(judges))
    byline = f"The candidates are {series(quoted(each.name) for each in candidates)}."
    if has_minimums(comparison):
        overview += _against_minimums(comparison)
        declared = [
            Paragraph(
                f"{question} {' '.join(_declared(minimums, criterion)) or 'No minimum was declared.'}",
                f"{sentence(criterion)}.",
            )
            for criterion, question in _QUESTIONS.items()
        ]
        sections.append(Section("The minimums", "minimums", declared))
        byline = (
            f"The minimums were set by {minimums.by}." if minimums.by else "Nobody is named as setting the minimums."
        )
    if comparison.answer and not judges:
        overview.append(Paragraph(comparison.answer, tone="caution"))
    overview += [Paragraph(warning, tone="caution") for warning in comparison.warnings]
    sections += [
        Section(f"Candidate {quoted(each.name)}", f"candidate-{place}", list(_candidate(each, comparison)))
        for place, each in enumerate(candidates, start=1)
    ]
    return Document(
        title="Which version should be used?",
        status="Comparison of candidates",
        byline=f"{comparison.concept.rstrip('.')}. {byline}" if comparison.concept != UNNAMED else byline,
        sections=[Section("The answer", "answer", overview), *sections],
    )


def has_minimums(comparison: CandidateComparison) -> bool:
    """Return whether the five criteria are to be shown: if any minimum was declared, or there is nothing else."""
    return comparison.minimums != Minimums() or comparison.answer is None


def _against_minimums(comparison: CandidateComparison) -> list[Block]:
    candidates = comparison.candidates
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
    lead = "The minimums:" if comparison.judges else "Answer:"
    return [
        Paragraph(comparison.conclusion, lead=lead, points=misses, tone="plain" if comparison.judges else "answer"),
        Table("Each candidate against the minimums", ["Criterion", *(each.name for each in candidates)], rows),
        Paragraph("There is no total, because strength on one criterion does not make up for a miss on another."),
    ]


def _candidate(candidate: Assessed, comparison: CandidateComparison) -> Iterator[Block]:
    first = comparison.candidates[0]
    yield Paragraph(candidate.definition, lead="It counts:")
    yield from (Paragraph(text) for text in (*candidate.revisions, *candidate.results))
    if candidate.changes:
        yield Paragraph(candidate.changes[0], lead=f"Compared with {quoted(first.name)}:", points=candidate.changes[1:])
    if not has_minimums(comparison):
        return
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
