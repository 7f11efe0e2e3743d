"""The report's parts, in order."""

from collections.abc import Sequence

from validlens.reports.document import Document, Section
from validlens.reports.edition import Edition
from validlens.reports.rows.items import item_table
from validlens.reports.sections.appendix import appendix
from validlens.reports.sections.checks import checks
from validlens.reports.sections.definition import definition
from validlens.reports.sections.periods import periods
from validlens.reports.sections.results import results
from validlens.reports.sections.review_record import review_record, status
from validlens.reports.sections.sources import sources
from validlens.reports.sections.summary import summary
from validlens.wording import day

_PARTS = [
    ("The answer", "answer", summary),
    ("The checks", "checks", checks),
    ("Results", "results", results),
    ("What counts", "definition", definition),
    ("Who rated what", "sources", sources),
    ("Reviews", "record", review_record),
    ("Appendix", "appendix", appendix),
    ("The rows", "rows", item_table),
]


def outline(edition: Edition) -> Document:
    """Return the whole report, less any part that would be empty."""
    sections = [Section(title, anchor, list(part(edition))) for title, anchor, part in _PARTS]
    if edition.run.series:
        sections.insert(1, Section("What changed", "changes", list(periods(edition))))
    return _document(edition, [each for each in sections if each.blocks])


def first_screen(edition: Edition) -> Document:
    """Return a report of the answer and the verdicts alone."""
    title, anchor, part = _PARTS[0]
    return _document(edition, [Section(title, anchor, list(part(edition)))])


def _document(edition: Edition, sections: Sequence[Section]) -> Document:
    run = edition.run
    byline = [f"System: {run.context.system}", day(run.created)]
    if edition.redacted:
        byline.append("Redacted edition")
    return Document(run.title, status(run), " · ".join(byline), sections)
