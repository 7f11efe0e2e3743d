"""Reading one cell as text, as a label, as an id or as a number."""

import datetime
import json
import math
import re
import unicodedata
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Cells = NDArray[np.object_]
"""Strings, and None for blanks."""

YES_OR_NO = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
"""The words that stand for 1 and 0, folded."""

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u202a\u202c\u2060\ufeff"))
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+),\d+(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", re.ASCII)
_DIGIT_GROUPS = re.compile(r"[+-]?[1-9]\d{0,2}([ '’]\d{3})+([.,]\d+)?", re.ASCII)
_WHOLE = re.compile(r"(\d+)[.,]00?", re.ASCII)
_TRAILING_ZEROS = re.compile(r"([+-]?(?:0|[1-9]\d*))[.,](\d*?)0*", re.ASCII)


def tidy(text: str) -> str:
    """Return text without invisible characters or stray spaces, with its accents in one form."""
    return " ".join((text if text.isascii() else unicodedata.normalize("NFC", text.translate(_INVISIBLE))).split())


def header_key(name: str) -> str:
    """Return a column's name without its letter case or the way its words are joined."""
    return tidy(name.replace("_", " ").replace("-", " ")).casefold()


def to_id(cell: str) -> str:
    """Return the id in a cell: tidied, and `12` for `12.0`. Letter case and leading zeros tell ids apart."""
    text = tidy(cell)
    return whole[1] if text.endswith("0") and (whole := _WHOLE.fullmatch(text)) else text


def repeated(text: str, count: int) -> Cells:
    """Return a column of one text. `np.full` would make a copy of it for each row."""
    return np.array([text], dtype=object).repeat(count)


def to_ids(cells: Cells) -> Cells:
    """Return the id in each cell, and None for a blank."""
    ids = [cell if not cell or (cell.isascii() and cell.isalnum()) else to_id(cell) or None for cell in cells.tolist()]
    return np.array(ids, dtype=object)


def unify(cells: Cells) -> Cells:
    """Return a column of names in which each name has its most common spelling."""
    codes, spellings = pd.factorize(cells)
    folded = [fold_name(cell) for cell in spellings]
    usual: dict[str, str | None] = {}
    for code in np.argsort(-np.bincount(codes[codes >= 0]), kind="stable").tolist():
        usual.setdefault(folded[code], to_id(spellings[code]) or None)
    return np.array([*(usual[name] for name in folded), None], dtype=object)[codes]


def fold_name(name: str) -> str:
    """Return one spelling for all the ways to type the name of a group, a system, a cluster or a rater.

    Letter case, stray spaces, full-width letters and a closing full stop go, and `3.0` becomes `3`. A name is no
    number, so `3.10` is not `3.1`.
    """
    text = to_id(name.translate(_FULL_WIDTH)).casefold().replace("−", "-").replace("’", "'")
    if text[-2:-1].isalpha():
        return text.removesuffix(".")
    if _TRAILING_ZEROS.fullmatch(text) and to_number(text) is not None:
        return text.replace(",", ".").removesuffix(".0")
    return text


def name_key(name: str) -> str:
    """Return one spelling for all the ways to type the name of a criterion, which may also head a column."""
    return header_key(fold_name(name))


def fold(label: str) -> str:
    """Return one spelling for all the ways to type a label.

    Letter case and stray spaces go, and `1.0` and `1,0` become `1`. Leading zeros stay: `007` is not `7`.
    """
    text = (
        tidy(label if label.isascii() else label.translate(_FULL_WIDTH)).casefold().replace("−", "-").replace("’", "'")
    )
    if (number := _TRAILING_ZEROS.fullmatch(text)) and to_number(text) is not None:
        whole, fraction = number.groups()
        return f"{whole}.{fraction}" if fraction else str(Decimal(whole) or 0)
    return text


def to_number(cell: str) -> float | None:
    """Return the finite number that a cell spells, or None if it spells none, or two.

    Decimal commas, digit groups and percentages are understood. `1,234` could be either of two numbers.
    """
    text = cell if _PLAIN.fullmatch(cell) else _plain(cell)
    if text is None or not math.isfinite(number := float(text)):
        return None
    return number


def to_value(cell: str) -> float | None:
    """Return the number that a cell adds to a total, where yes is 1 and no is 0."""
    if len(cell) > 40:
        return None
    number = to_number(cell)
    return YES_OR_NO.get(fold(cell)) if number is None else number


def to_number_within(cell: str, limits: tuple[float | None, float | None]) -> float | None:
    """Return the number that a cell spells on a scale with these limits. On one that ends at 100, `62%` is 62."""
    return to_number(tidy(cell).removesuffix("%").removesuffix("％") if limits[1] == 100 else cell)


def _plain(cell: str) -> str | None:
    text = tidy(cell).translate(_FULL_WIDTH).replace("−", "-")
    percent = text.endswith("%")
    text = text.removesuffix("%").rstrip()
    if _DIGIT_GROUPS.fullmatch(text):
        text = re.sub("[ '’]", "", text)
    if is_ambiguous_number(text):
        return None
    if _GROUPED.fullmatch(text):
        text = text.replace(",", "")
    elif has_decimal_comma(text):
        text = with_decimal_point(text)
    if not _PLAIN.fullmatch(text) or (percent and "e" in text.lower()):
        return None
    return f"{text}e-2" if percent else text


def has_decimal_comma(text: str) -> bool:
    """Return whether text can be read as a number with a decimal comma."""
    return _DECIMAL_COMMA.fullmatch(text) is not None


def with_decimal_point(text: str) -> str:
    """Respell a number that has a decimal comma."""
    return text.replace(".", "").replace(",", ".")


def is_ambiguous_number(text: str) -> bool:
    """Return whether the comma in a number could mark either decimals or thousands."""
    return has_decimal_comma(text) and _GROUPED.fullmatch(text) is not None


def to_cell(value: Any) -> str | None:
    """Return the text of a typed value, or None if it is blank. Lists and objects become JSON."""
    if isinstance(value, str):
        return str(value) if value and not value.isspace() else None
    if value is None:
        return None
    if isinstance(value, (float, np.floating)):
        return None if math.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, (int, np.bool_)):
        return str(value).lower()
    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, dict | list | tuple | set | frozenset | np.ndarray):
        return json.dumps(value, ensure_ascii=False, default=_jsonable)
    if isinstance(value, datetime.datetime):
        return value.isoformat(sep=" ").removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        return to_cell(value.decode(errors="backslashreplace"))
    return str(value)


def _jsonable(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return sorted(value, key=str) if isinstance(value, set | frozenset) else to_cell(value)
