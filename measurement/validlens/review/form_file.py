"""Reads the file that a reviewer sends back, whether a page's download or a spreadsheet.

Both hold a `FormHeader`, which says what was shown and to whom, and answers under keys that say what was asked. A key
is a JSON list: a topic, whatever identifies the subject, and the question, as in `["clause", "definition", "stance"]`.

A download is a JSON object:

    header    the `FormHeader`
    token     made up by the page. In a download with `times` it is one person's, and outlasts a change of name or of
              browser. In one without, it is the browser's, which two people may have shared
    made      when it was downloaded
    answers   by key, in the order shown. A blank answer says nothing
    times     optional: when each answer was last changed, by key. Any other answer dates from `made`

A workbook has the header and the keys in a hidden column, and dates from the time of saving that it records.

An item to rate has keys that start `"rating", ID, DIGEST`, or `"keyed", ID, DIGEST` if it tests the rater, and end:

    INDICATOR, "answer"           an option or a number
    INDICATOR, "both" or "also"   other answers that are reasonable
    "skip"                        "yes" if the rater chose to pass over it
    "note"                        the rater's own words

An item with neither an answer nor a skip was not reached, if the file has `times` or is for one rater or round.
In any other, a blank between two answered items counts as skipped, unless another of that person's files answers it.
"""

import json
from dataclasses import dataclass
from datetime import UTC, date, datetime
from io import BytesIO
from pathlib import Path
from typing import Any, Literal
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from pydantic import AwareDatetime, Field, SerializeAsAny, ValidationError

from validlens.errors import InputError
from validlens.files import build_versioned
from validlens.instruments.scales import Scale
from validlens.spec import Spec
from validlens.tables.readers.raw import decode, read_bytes
from validlens.tables.readers.table_file import read_table

FORMAT = 1
HEADER_KEY = "header:"
KEY_COLUMN, ANSWER_COLUMN = "validlens key (do not edit)", "Your answer"
SEPARATOR = "|"
"""Joins the options of a question that takes several."""

_SEND_AGAIN = "Ask the reviewer to send it again."

Key = tuple[str, ...]


class NotAFormError(InputError):
    """A table is not one of the forms. It may still be a plain table of ratings."""


class FormHeader(Spec):
    """What a form showed. It holds no answer of any instrument.

    Attributes:
        format: The version of the forms' layout.
        form: Which of the forms it is.
        concept: The concept's name.
        version: The concept's version.
        wording: A digest of the concept's words.
        clause_keys: The clauses from number 1.
        context: A digest of the context shown; empty if there was none.
        population: A digest of the ids that its items were drawn from.
        scales: The scale of each indicator that it asks about.
        fingerprints: For a sign-off, the digests of the run.
        audit: The `audit_id` of the run that it was made from. None for a concept alone, and in forms of validlens 0.1.
        rater: Whom its items were given to, if anyone. The name under `["you", "by"]` says who answered.
        round: The round of labelling that it belongs to. Such items are no simple random sample.
        run_made: For a sign-off, the day on which the run was made.
    """

    format: int = FORMAT
    form: Literal["concept", "spot-check", "rate", "sign-off"]
    concept: str
    version: str
    wording: str
    clause_keys: tuple[str, ...] = ()
    context: str = ""
    population: str | None = None
    scales: dict[str, SerializeAsAny[Scale]] = Field(default_factory=dict)
    fingerprints: dict[str, str] = Field(default_factory=dict)
    audit: str | None = None
    rater: str | None = None
    round: int | None = None
    run_made: date | None = None


@dataclass(frozen=True)
class Returned:
    """A filled-in form.

    Attributes:
        name: The file's name.
        header: What was shown.
        answers: For each key in the form's order, the answer or None, and where in the file it is.
        token: What a page made up to recognize later downloads of the same copy.
        made: When it was downloaded, or saved as a workbook. None if the file does not say.
        times: When each answer was last changed. None if the file does not record that.
    """

    name: str
    header: FormHeader
    answers: dict[Key, tuple[str | None, str]]
    token: str | None = None
    made: datetime | None = None
    times: dict[Key, datetime] | None = None


class _Download(Spec):
    header: dict[str, Any]
    token: str
    made: AwareDatetime
    answers: dict[str, str]
    times: dict[str, AwareDatetime] | None = None


def key_text(key: Key) -> str:
    """Return a key as a form holds it."""
    return _plain_json(key)


def header_text(header: FormHeader) -> str:
    """Return a header as a form holds it."""
    return _plain_json(header.model_dump(mode="json"))


def _plain_json(value: Any) -> str:
    """Return JSON in ASCII, and without anything that a workbook would read as an escape, such as `_x000A_`."""
    return json.dumps(value, separators=(",", ":")).replace("_x", "\\u005fx")


def read_returned(path: Path) -> Returned:
    """Read a page's download or a filled-in spreadsheet.

    Raises:
        InputError: If it is neither, or is damaged. The message names the file.
    """
    if path.suffix.lower() in (".html", ".htm"):
        raise InputError(f"{path.name} is the page itself. Ask for the file that its Download button saves.")
    data = read_bytes(path)
    is_download = path.suffix.lower() == ".json" or data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
    return _download(path.name, decode(path.name, data)[0]) if is_download else _spreadsheet(path, time_saved(data))


def _download(name: str, text: str) -> Returned:
    fields = _json(name, text)
    header = _header(name, fields.get("header") if isinstance(fields, dict) else None)
    try:
        download = _Download.model_validate(fields)
    except ValidationError as error:
        raise _damaged(name, "a part of it is missing or changed") from error
    answers = {_key(name, key): (answer.strip() or None, name) for key, answer in download.answers.items()}
    times = None if download.times is None else {_key(name, key): time for key, time in download.times.items()}
    return Returned(name, header, answers, download.token, download.made, times)


def time_saved(data: bytes) -> datetime | None:
    """Return the time of saving that a workbook records. Unlike a file's date, it outlasts copying and mailing."""
    try:
        with ZipFile(BytesIO(data)) as book, book.open("docProps/core.xml") as part:
            properties = ElementTree.fromstring(part.read(100_000))
        time = datetime.fromisoformat(properties.findtext("{http://purl.org/dc/terms/}modified", ""))
    except (BadZipFile, KeyError, ElementTree.ParseError, ValueError):
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _spreadsheet(path: Path, saved: datetime | None) -> Returned:
    table = read_table(path, columns=[KEY_COLUMN, ANSWER_COLUMN])
    if not (table.has(KEY_COLUMN) and table.has(ANSWER_COLUMN)):
        raise NotAFormError(
            f"{path.name} is not a validlens form, or has lost its first row or its hidden column. Ask for the answers "
            "in a spreadsheet from `validlens review export`."
        )
    parts = []
    answers: dict[Key, tuple[str | None, str]] = {}
    for row, (text, answer) in enumerate(zip(table.cells(KEY_COLUMN), table.cells(ANSWER_COLUMN), strict=True)):
        where = table.where(row, ANSWER_COLUMN)
        if text is None or text.startswith(HEADER_KEY):
            parts.append((text or "").removeprefix(HEADER_KEY))
            if answer is not None:
                raise InputError(f"{where}: this answer is beside no question. Move it to the row of its question.")
        elif (key := _key(table.where(row, KEY_COLUMN), text)) in answers:
            raise InputError(f"{where}: this question is also at {answers[key][1]}. Remove one of the two rows.")
        else:
            answers[key] = (answer and answer.strip(), where)
    if not any(parts):
        raise _damaged(path.name, "the row of its title has been deleted")
    return Returned(path.name, _header(path.name, _json(path.name, "".join(parts))), answers, made=saved)


def _header(name: str, fields: Any) -> FormHeader:
    if not isinstance(fields, dict) or not isinstance(fields.get("format"), int):
        raise InputError(f"{name} is not a validlens form. Ask for the file that a page's Download button saves.")
    return build_versioned(name, fields, FormHeader.model_validate, newest=FORMAT, advice=_SEND_AGAIN)


def _key(where: str, text: str) -> Key:
    key = _json(where, text)
    if not (isinstance(key, list) and len(key) > 1 and all(isinstance(part, str) for part in key)):
        raise _damaged(where, "the key of a question has been changed")
    return tuple(key)


def _json(where: str, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _damaged(where, "it is cut off or has been edited") from error


def _damaged(where: str, why: str) -> InputError:
    return InputError(f"{where} is damaged: {why}. {_SEND_AGAIN}")
