"""Sets a form as a workbook of one sheet: what to read on the left, answers on the right, keys in a hidden column."""

import io
import math
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from validlens.errors import InputError
from validlens.reports.document import printable
from validlens.review.form_answers import YES_NO
from validlens.review.form_file import ANSWER_COLUMN, HEADER_KEY, KEY_COLUMN, SEPARATOR, header_text, key_text
from validlens.review.forms.direction import Direction, directed
from validlens.review.forms.layout import Form, Passage, Question
from validlens.review.forms.report_passages import report_passages
from validlens.tables.images import Image
from validlens.tables.readers.table_file import read_table

_WIDTH = 78  # Characters in the first column.
_LINE = 15.0  # Points.
_MOST_LINES = 24  # A row can be 409 points high at most, so a longer text goes on in the next row.
_PICTURE = (600, 530)  # The pixels that fit in the first column, in one row.
_CELL = 30_000  # Characters of the header that one cell takes; a workbook's limit is 32,767.
_ESCAPE_LIKE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")
_HOW = (
    "Type or choose your answers in the yellow cells. Then save this file and send it to the person who asked you. "
    "Nothing is sent by itself. Your spreadsheet program may record your name in the file's properties."
)
_Style = Literal["title", "part", "card", "text", "quoted", "question"]


class _Row(NamedTuple):
    style: _Style
    text: str
    key: str | None = None
    question: Question | None = None
    direction: Direction = "ltr"
    image: Image | None = None


def write_sheet(form: Form, path: Path) -> None:
    """Write the workbook. Every cell is text, so nothing in it can be taken for a formula."""
    import openpyxl
    from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
    from openpyxl.worksheet.datavalidation import DataValidation
    from openpyxl.worksheet.properties import PageSetupProperties

    book = openpyxl.Workbook()
    sheet, lists = book.worksheets[0], book.create_sheet("Choices")
    sheet.title, lists.sheet_state, sheet.freeze_panes = form.kicker, "hidden", "A2"
    sheet.sheet_view.showGridLines = False
    sheet.page_setup.fitToHeight, sheet.sheet_properties.pageSetUpPr = 0, PageSetupProperties(fitToPage=True)
    sheet.column_dimensions["A"].width, sheet.column_dimensions["B"].width = _WIDTH + 8, 44
    sheet.column_dimensions["C"].hidden = True
    sizes = {"title": 16, "part": 14}
    fills = {"card": "E4E9F0", "quoted": "F6F4EE", "answer": "FFF6CC"}
    fill = {style: PatternFill("solid", fgColor=colour) for style, colour in fills.items()}
    fonts = {style: Font(name="Calibri", size=sizes.get(style, 11), bold=True) for style in ("title", "part", "card")}
    fonts["question"] = Font(name="Calibri", size=11, italic=True, color="1C3F6E")
    wrapped, edge = Alignment(wrap_text=True, vertical="top"), Side(style="thin", color="B8B2A4")
    mirrored = Alignment(wrap_text=True, vertical="top", horizontal="right", readingOrder=2)
    box = Border(left=edge, right=edge, top=edge, bottom=edge)
    for column, name in enumerate((form.kicker, ANSWER_COLUMN, KEY_COLUMN), start=1):
        _put(sheet, 1, column, name).font = fonts["card"]

    choices: dict[tuple[str, ...], DataValidation] = {}
    for number, row in enumerate(_rows(form), start=2):
        cell = _put(sheet, number, 1, row.text)
        cell.alignment = mirrored if row.direction == "rtl" else wrapped
        if row.style in fonts:
            cell.font = fonts[row.style]
        if row.style in fill:
            cell.fill = fill[row.style]
        if row.key:
            _put(sheet, number, 3, row.key)
        scale = sizes.get(row.style, 11) / 11
        lines = max(_lines(row.text, _WIDTH / scale), 3 if row.question and row.question.kind == "text" else 1)
        sheet.row_dimensions[number].height = lines * _LINE * scale + 5
        if row.image:
            _put_image(sheet, number, row.image)
        if row.question is None:
            continue
        answer = _put(sheet, number, 2, row.question.filled or "")
        answer.number_format, answer.alignment, answer.fill, answer.border = "@", wrapped, fill["answer"], box
        if options := _choices(row.question):
            if options not in choices:
                # A list in cells, as one written into the rule is cut at commas and at 255 characters.
                cells = [_put(lists, len(choices) + 1, column, each) for column, each in enumerate(options, start=1)]
                first, last = (f"${each.column_letter}${each.row}" for each in (cells[0], cells[-1]))
                rule = DataValidation(type="list", formula1=f"Choices!{first}:{last}", allow_blank=True)
                rule.showErrorMessage, rule.error = True, "Choose one of the answers in the list."
                sheet.add_data_validation(choices.setdefault(options, rule))
            choices[options].add(answer)
    book.save(path)


def is_filled_in(path: Path) -> bool:
    """Return whether a file is a form with an answer in it, other than the name that a share comes with."""
    try:
        table = read_table(path, columns=[KEY_COLUMN, ANSWER_COLUMN])
        rows = zip(table.cells(KEY_COLUMN), table.cells(ANSWER_COLUMN), strict=True)
    except InputError:
        return False
    return any(answer and key != key_text(("you", "by")) for key, answer in rows)


def _rows(form: Form) -> Iterator[_Row]:
    header = header_text(form.header)
    parts = [HEADER_KEY + header[start : start + _CELL] for start in range(0, len(header), _CELL)]
    yield from (_Row("title", "" if place else form.title[:500], key) for place, key in enumerate(parts))
    for text in filter(None, [*form.introduction, form.warning, _HOW]):
        yield from _passage("text", text)
    for part in form.parts:
        yield from (_Row("text", ""), _Row("part", part.title), *(_Row("text", text) for text in part.advice))
        for passage in report_passages(part.report) if part.report else ():
            yield from _reading(passage)
        for card in part.cards:
            if card.title:
                yield from (_Row("text", ""), _Row("card", card.title))
            for passage in card.passages:
                yield from _reading(passage)
            for question in card.questions:
                *before, last = _passage("question", _asked(question))
                yield from (*before, last._replace(key=key_text(question.key), question=question))


def _reading(passage: Passage) -> Iterator[_Row]:
    """Yield a passage, with a new row wherever its paragraphs change direction."""
    style: _Style = "quoted" if passage.quoted else "text"
    caption, stretches = passage.caption, directed("\n• ".join([passage.text, *passage.points]))
    if caption and not caption.endswith(("?", ":")):
        caption += ":"
    if caption and stretches[0][1] == "ltr":
        stretches[0] = (f"{caption} {stretches[0][0]}", "ltr")
    elif caption:
        stretches.insert(0, (caption, "ltr"))
    for text, direction in stretches:
        yield from (row._replace(direction=direction) for row in _passage(style, text))
    if passage.image:
        yield _Row(style, "", image=passage.image)


def _asked(question: Question) -> str:
    options = _choices(question) or tuple(question.options.values())
    how = {
        "one": f"({' / '.join(options)})",
        "tick": "(Yes, or leave blank)",
        "several": f"(any of {' / '.join(options)}, with {SEPARATOR} between them)",
        "date": "(year-month-day, such as 2031-12-31)",
    }
    line = " ".join(filter(None, [question.label, how.get(question.kind), "Required." if question.required else None]))
    return "\n".join(filter(None, [line, question.hint]))


def _choices(question: Question) -> tuple[str, ...]:
    return tuple({"one": question.options, "tick": YES_NO}.get(question.kind, {}).values())


def _passage(style: _Style, text: str) -> Iterator[_Row]:
    """Yield a text in as many rows as it needs to be read whole."""
    pieces = [
        piece
        for line in text.splitlines()
        for piece in (textwrap.wrap(line, _WIDTH * 12) if len(line) > _WIDTH * 12 else [line])
    ]
    held: list[str] = []
    for piece in pieces:
        if held and _lines("\n".join([*held, piece]), _WIDTH) > _MOST_LINES:
            yield _Row(style, "\n".join(held))
            held = []
        held.append(piece)
    yield _Row(style, "\n".join(held))


def _lines(text: str, width: float) -> int:
    # Chinese, Japanese and Korean characters, and emoji, are about twice as wide as others.
    widths = (len(line) + sum(character >= "\u2e80" for character in line) for line in text.split("\n"))
    return sum(max(math.ceil(each / width), 1) for each in widths)


def _put_image(sheet: Any, row: int, image: Image) -> None:
    """Draw an image in a row of its own. It keeps all its pixels, so a rater can enlarge it."""
    import openpyxl.drawing.image
    import PIL.Image
    import PIL.ImageOps

    data = io.BytesIO()
    with PIL.Image.open(io.BytesIO(image.read())) as picture:
        # Spreadsheet programs read no WebP, and do not turn a photograph as its camera says.
        upright = PIL.ImageOps.exif_transpose(picture)
        if image.media_type == "image/jpeg":
            upright.save(data, "JPEG", quality=90)
        else:
            upright.save(data, "PNG")
    drawn = openpyxl.drawing.image.Image(data)
    scale = min(1, _PICTURE[0] / drawn.width, _PICTURE[1] / drawn.height)
    drawn.width, drawn.height = math.ceil(drawn.width * scale), math.ceil(drawn.height * scale)
    sheet.row_dimensions[row].height = drawn.height * 0.75 + 5  # A pixel is three quarters of a point.
    sheet.add_image(drawn, f"A{row}")


def _put(sheet: Any, row: int, column: int, text: str) -> Any:
    cell = sheet.cell(row, column, _ESCAPE_LIKE.sub("_x005F_", printable(text)) or None)
    if text:
        cell.data_type = "s"
    return cell
