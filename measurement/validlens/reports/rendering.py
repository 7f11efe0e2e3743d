"""Writes a run's report in the format asked for."""

from pathlib import Path

from validlens.errors import InputError, suggest
from validlens.files import check_replaceable, written_whole
from validlens.reports import redaction
from validlens.reports.edition import Edition
from validlens.reports.sections.outline import outline
from validlens.reports.targets import check_target, is_report
from validlens.reports.writers.html import to_html
from validlens.reports.writers.json_report import to_json
from validlens.reports.writers.markdown import to_markdown
from validlens.reports.writers.pdf import to_pdf
from validlens.study.run import Run
from validlens.tables.write import to_delimited
from validlens.wording import series

_FORMATS = ("html", "md", "pdf", "json", "csv")
_SPELLINGS = {"htm": "html", "markdown": "md"}


def render(run: Run, path: str | Path, *, format: str | None = None, redact: bool = False) -> Path:
    """Write a run's report to a file, which appears whole or not at all, and return its path.

    Args:
        run: What a study found.
        path: The file to write. Missing folders are made. An earlier report is replaced, and no other file.
        format: `html`, `md`, `pdf` or `json`. By default the file's ending decides. A file with the name of one of a
            saved run's tables, such as `disagreements.csv`, gets that table.
        redact: Writes the report of `redact(run)`. Call that yourself to mask groups, or to see which words it keeps.

    Raises:
        InputError: If the format is unknown, or the file cannot be written.
        ValidlensError: If a PDF is asked for and WeasyPrint is not installed.

    Example:
        >>> import validlens as vl
        >>> vl.render(run, "report.html").name
        'report.html'
        >>> vl.render(run, "for-the-public.md", redact=True).exists()
        True
    """
    path = Path(path)
    check_target(path)
    edition = Edition(redaction.redact(run) if redact else run)
    match format := _format_of(path, format):
        case "json":
            content = to_json(edition).encode()
        case "csv":
            content = _table(edition, path.name).encode()
        case "html":
            content = to_html(outline(edition)).encode()
        case "md":
            content = to_markdown(outline(edition)).encode()
        case _:
            content = to_pdf(outline(edition))
    header = content[: content.find(b"\n") + 1]
    check_replaceable(path, lambda old: old.read_bytes().startswith(header) if format == "csv" else is_report(old))
    with written_whole(path) as draft:
        draft.write_bytes(content)
    return path


def texts(run: Run) -> dict[str, str]:
    """Return the full reports, and the tables, that are saved with a run, by file name."""
    edition = Edition(run)
    files = {"report.html": to_html(outline(edition)), "report.json": to_json(edition)}
    return files | {name: to_delimited(table) for name, table in edition.rows.tables().items()}


def _table(edition: Edition, name: str) -> str:
    if edition.redacted:
        raise InputError("A run's tables have no redacted edition. Publish the report as .html, .md, .pdf or .json.")
    tables = edition.rows.tables()
    if name not in tables:
        raise InputError(f"A CSV file takes the name of one of this run's tables: {series(sorted(tables), 'or')}.")
    return to_delimited(tables[name])


def _format_of(path: Path, format: str | None) -> str:
    name = (path.suffix[1:] if format is None else format).lower()
    if (name := _SPELLINGS.get(name, name)) in _FORMATS:
        return name
    if format is None:
        raise InputError(f"Cannot tell which format {path.name} should have. End it in .html, .md, .pdf or .json.")
    raise InputError(f"A report cannot be written as {format!r}. {suggest(name, _FORMATS)}")
