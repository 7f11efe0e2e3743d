"""Small runs to review, and a way to fill in their spreadsheets as a person would: by reading the left column."""

import itertools
from datetime import date, datetime, timedelta
from zipfile import ZipFile

import openpyxl
from openpyxl.writer.excel import ExcelWriter

import validlens as vl

_SAVES = itertools.count()
HOSTILE = ["</script><script>alert(1)</script>", "{{ 7*7 }} {% raw %}", "=1+1", '<img src="x" onerror="alert(1)">']


def columns(count=90):
    """Every third reply says that it is rude, and the judge flags exactly those."""
    return {
        "id": [f"{row:03}" for row in range(count)],
        "text": [f"Reply {row} is {'kind' if row % 3 else 'rude'}." for row in range(count)],
        "judge": ["no" if row % 3 else "yes" for row in range(count)],
        "site": ["north" if row < count // 2 else "south" for row in range(count)],
    }


def fill(path, answer, to, at=None):
    """Save a copy in which each question has the answer `answer(card, question)`.

    `card` is everything to read from the card's heading down to its first question. The copy records that it was
    saved at `at`, or else a second after the one before.
    """
    book = openpyxl.load_workbook(path)
    card = ""
    for read, cell in book.worksheets[0].iter_rows(min_row=2, max_col=2):
        if cell.number_format == "@":
            if (given := answer(card, read.value)) is not None:
                cell.value = given
                cell.data_type = "s" if isinstance(given, str) else cell.data_type
        else:
            card = f"{card}\n{read.value}".strip() if read.value else ""
    book.properties.modified = at or datetime(2020, 1, 1) + timedelta(seconds=next(_SAVES))
    ExcelWriter(book, ZipFile(to, "w")).save()  # Unlike `book.save`, this leaves that time alone.
    return to


def answers(*rules, name="Robin", quote=False):
    """Answer by the first rule (words in the card, words in the question, answer) that fits."""
    rules = [*rules, ("", "Your name", name), ("", "may quote", "Yes" if quote else None)]
    return lambda card, question: next((given for c, q, given in rules if c in card and q in question), None)


TRUTHFUL = [("is rude.", "Does the text", "Yes"), ("is kind.", "Does the text", "No")]
SPOT_ON = [("is rude.", "this text", "Yes"), ("is kind.", "this text", "No")]
SIGNED = [
    ("", "good enough?", "Good enough for the uses listed"),
    ("", "be used for", "Choosing what to read first\nTracking trends"),
    ("", "disagree", "The counsel finds the sample small."),
    ("", "Today's date", date.today().isoformat()),
    ("", "last day", "2999-12-31"),
]


def returned(folder, form, answer, name="returned.xlsx", **options):
    """Export a saved run's forms, and fill in one of them."""
    pages = vl.export_review(vl.Run.load(folder), folder.parent / "forms", **{"ratings": 30} | options).pages
    return fill(pages[form].with_suffix(".xlsx"), answer, folder.parent / name)


def taken_in(folder, *files, **options):
    """Import files that must not be refused, and return the run as it is then saved."""
    receipts = vl.import_reviews(folder, files, **options)
    assert [each.message for each in receipts if each.outcome == "refused"] == []
    run = vl.with_reviews(vl.Run.load(folder), folder)
    run.save(folder)
    return run
