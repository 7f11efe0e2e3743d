"""Tells whether a cell holds a given text, after whatever a spreadsheet program does to it on the way."""

import math
import re
import string
import unicodedata

from validlens.tables.cells import fold, to_number
from validlens.tables.readers.delimited import guard

_CODE_PAGES = ("cp1252", "cp1250", "cp1251", "mac_roman")
"""What Excel takes a UTF-8 file for, when it has no byte-order mark."""
_OLD_LIMIT, _NEAR_THE_LIMIT = 255, 32_000
"""The characters that a cell once held, and a little under the 32,767 that it holds now."""
_UNSEEN = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\uf180-\uf19f\ufffd]|_x00[0189][0-9A-F]_")
"""Control characters, and what programs put for a byte that their code page lacks."""
_SIGNS = str.maketrans("", "", string.punctuation + string.whitespace)
_FORMULA_ERROR = re.compile(r"#[a-z/0]+[?!]?|err:\d+")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_VALUE = re.compile(rf"(?:[\d\s/.,:()$€£%+t-]|[ap]m|(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}+){{1,40}}")


def is_copy(cell: str, text: str) -> bool:
    """Return whether a cell can be what has become of a text. Spaces, line ends and letter case do not count."""
    if cell == text:
        return True
    ours, theirs = bare(text), bare(cell)
    if guard(text) != text and (_FORMULA_ERROR.fullmatch(theirs) or (text[0] == "=" and to_number(cell) is not None)):
        return True  # It was run as a formula.
    if _is_same_value(theirs, ours):
        return True
    spellings = [ours]
    if not text.isascii():
        spellings += [bare(text.encode(errors="replace").decode(page, errors="ignore")) for page in _CODE_PAGES]
        if (len(theirs) >= len(ours) or cell.count("?") > text.count("?")) and _has_stand_ins(cell, text):
            return True
    if len(cell) == _OLD_LIMIT or len(cell) > _NEAR_THE_LIMIT:
        return any(each.startswith(theirs[:-1]) for each in spellings)
    return theirs in spellings


def bare(text: str) -> str:
    """Return a text in one spelling, without the apostrophe that keeps a spreadsheet from running it."""
    return fold(_UNSEEN.sub("", text)).lstrip("' ")


def _has_stand_ins(cell: str, text: str) -> bool:
    """Return whether saving put signs such as `?` and `/`, or plain letters, for characters that it could not spell."""
    lost = {each for each in set(text) - set(cell) if not each.isascii()}
    as_signs = {ord(each): "" for each in lost}
    as_letters = {ord(each): unicodedata.normalize("NFKD", each).encode("ascii", "ignore").decode() for each in lost}
    spellings = [bare(text.translate(each).translate(_SIGNS)) for each in (as_signs, as_letters)]
    return bool(lost) and bare(cell.translate(_SIGNS)) in spellings


def _is_same_value(cell: str, text: str) -> bool:
    """Return whether two spell one number, date or time, as `1/2` and `02-Jan` do."""
    a, b = to_number(cell), to_number(text)
    if a is not None and b is not None:
        # A cell shows a long fraction to nine places, and a long number as 1.23E+15.
        return math.isclose(a, b, rel_tol=5e-3 if "e" in cell else 0, abs_tol=1e-9 if "." in text else 0)
    if not (_VALUE.fullmatch(cell) and _VALUE.fullmatch(text)):
        return False
    return set() < _numbers(text) <= _numbers(cell)


def _numbers(value: str) -> set[int]:
    """Return the numbers in a date or an amount, with a year as its last two digits and a month as its number."""
    value = re.sub(r"(\d+)(?=[:\d]* ?pm)", lambda hour: str(int(hour[1]) % 12 + 12), value, count=1)
    numbers = map(int, re.findall(r"\d+", re.sub(r",(?=\d{3})", "", value)))
    months = {number for number, name in enumerate(_MONTHS, start=1) if name in value}
    return {each % 100 if 1900 <= each < 2100 else each for each in numbers if each} | months
