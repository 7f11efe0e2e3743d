"""Opening a user's file within the limits: its bytes, its text, its JSON or its archive."""

import codecs
import copy
import gzip
import io
import json
import math
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, cast

from validlens.errors import InputError, suggest
from validlens.tables.readers import limits

FENCED = "Delete the lines with ``` that mark a block of code in Markdown"

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_UNMARKED_UTF16 = {(False, True): ["utf_16_le"], (True, False): ["utf_16_be"]}
"""UTF-16 without a byte-order mark, by which of its first two bytes is zero. It is often valid UTF-8 too."""
_ZSTANDARD = 93
_NESTED = {dict, list}
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_bytes(path: Path) -> bytes:
    """Return a file's contents, unpacked if it is gzipped."""
    try:
        limits.check_size(path.name, path.stat().st_size)
        with path.open("rb") as file:
            if file.peek(2).startswith(b"\x1f\x8b"):
                return _unpack(path.name, file)
            if not path.is_file():
                return _drain(path.name, file, unpacked=False)
            # A buffered read after a peek would join two pieces, and so hold the file twice.
            raw = cast("io.FileIO", file.raw)
            raw.seek(0)
            return raw.readall()
    except FileNotFoundError:
        near = [file.name for file in path.parent.glob("*") if file.is_file()]
        raise InputError(f"There is no file {path}. {suggest(path.name, near) if near else ''}".strip()) from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def _unpack(name: str, file: io.BufferedIOBase) -> bytes:
    try:
        return _drain(name, gzip.GzipFile(fileobj=file), unpacked=True)
    except (OSError, EOFError, zlib.error) as error:
        raise damaged(name, error) from error


def _drain(name: str, stream: io.BufferedIOBase, *, unpacked: bool) -> bytes:
    """Read a stream whose length is not known beforehand, stopping at the limit."""
    buffer = io.BytesIO()
    while chunk := stream.read(2**24):
        buffer.write(chunk)
        limits.check_size(name, buffer.tell(), unpacked=unpacked)
    return buffer.getvalue()


def damaged(name: str, error: Exception) -> InputError:
    """Return the error for a binary file that its library cannot open."""
    return InputError(f"{name} is damaged or cut off ({error}). Copy or export it again.")


def open_archive(name: str, data: bytes) -> zipfile.ZipFile:
    """Open a ZIP archive whose members, unpacked, stay within the limit."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise damaged(name, error) from error
    limits.check_size(name, sum(member.file_size for member in archive.infolist()), unpacked=True)
    return archive


def read_member(name: str, archive: zipfile.ZipFile, member: str) -> bytes:
    """Return a member of an archive, unpacked."""
    info = archive.getinfo(member)
    try:
        if info.compress_type == _ZSTANDARD:
            return _read_zstandard(archive, info)
        with archive.open(info) as stream:
            return stream.read(info.file_size)
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError, RuntimeError) as error:
        raise damaged(name, error) from error


def _read_zstandard(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    """Take a member's packed bytes from `zipfile`, and have Arrow unpack them.

    Inspect writes a large sample as several frames. `zipfile-zstd` and the backport of Python 3.14's `zipfile` stop
    after the first.
    """
    import pyarrow as pa

    packed = copy.copy(info)
    packed.compress_type, packed.file_size = zipfile.ZIP_STORED, info.compress_size
    del packed.CRC  # It is the checksum of the unpacked bytes.
    content: bytes = pa.decompress(archive.read(packed), info.file_size, "zstd", asbytes=True)
    if zlib.crc32(content) != info.CRC:
        raise zipfile.BadZipFile(f"bad checksum for {info.filename}")
    return content


def as_utf8(name: str, data: bytes) -> tuple[bytes, list[str]]:
    """Return a file's text as UTF-8, and a note if its encoding had to be guessed.

    Tables are parsed from these bytes a piece at a time, as one emoji makes a whole string take four bytes a letter.
    """
    import pyarrow as pa

    with suppress(pa.ArrowInvalid):
        ends = pa.array([0, len(data)], pa.int64()).buffers()[1]
        pa.LargeStringArray.from_buffers(1, ends, pa.py_buffer(data)).validate(full=True)
        if 0 not in data[:2]:
            return data, []
    text, notes = decode(name, data)
    return text.encode(), notes


def decode(name: str, data: bytes) -> tuple[str, list[str]]:
    """Return a file's text, and a note if its encoding had to be guessed."""
    from charset_normalizer import from_bytes

    encodings = _UNMARKED_UTF16.get((data[:1] == b"\0", data[1:2] == b"\0"), _ENCODINGS)
    # Every byte is decoded, but only one is scored for how much it looks like prose. Items may hold anything, and by
    # those scores valid UTF-8 that is full of symbols would be read as Windows-1252.
    match = from_bytes(
        data, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=encodings, preemptive_behaviour=False
    ).best()
    if match is None or (match.encoding == "cp1252" and _is_broken_unicode(data)):
        raise _undecodable(name, data)
    notes = [f"{name} is not UTF-8, and was read as Windows-1252."] if match.encoding == "cp1252" else []
    return str(match), notes


def _is_broken_unicode(data: bytes) -> bool:
    """Return whether reading these bytes as Windows-1252, which accepts nearly any, would garble Unicode text."""
    if data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        return True
    if data[:4096].count(0) * 20 > len(data[:4096]):
        return True  # UTF-16 without a mark, or no text at all.
    # Accented letters in Windows-1252 hardly ever form valid UTF-8, so a file with both has been spliced.
    text = data.decode(errors="ignore")
    valid_characters = len(text) - len(text.encode("ascii", errors="ignore"))
    invalid_bytes = len(data) - len(text.encode())
    return valid_characters * 20 >= invalid_bytes


def _undecodable(name: str, data: bytes) -> InputError:
    if 0 in data[:4096]:
        return InputError(
            f"{name} is not text, or is UTF-16 or UTF-32 that is damaged or cut off. Copy it again, or save it as CSV, "
            "TSV, xlsx, JSON, JSON Lines or Parquet."
        )
    readable, _, rest = data.decode(errors="replace").partition("\ufffd")
    line = readable.count("\n") + 1
    if not rest:
        return InputError(f"{name}, line {line}: the file is cut off within a character. Copy it again.")
    return InputError(
        f"{name}, line {line}: the text is in an unknown encoding, or a mix of two. Save the file as UTF-8."
    )


def read_json_values(name: str, data: bytes) -> list[Any]:
    """Return the JSON values in a file's contents. There is at least one."""
    if values := [value for _, value in json_values(name, decode(name, data)[0])]:
        return values
    raise InputError(f"{name} is empty.")


def json_values(name: str, text: str, first_line: int = 1) -> Iterator[tuple[int, Any]]:
    """Yield each JSON value in a text with the line it starts on: one for JSON, many for JSON Lines."""
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_without_repeats)
    between = re.compile(r"[\s\ufeff]*")
    has_surrogates = _SURROGATE_ESCAPE.search(text)
    line, start, end = first_line, 0, 0
    while (gap := between.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{name}, line {first_line - 1 + error.lineno}, character {error.colno}: this is not JSON "
                f"({error.msg.removesuffix(' at').removesuffix(' starting')}). {_likely_fix(text, error)}."
            ) from None
        except RecursionError:
            raise limits.too_deep(f"{name}, line {line}") from None
        except ValueError as error:
            raise InputError(f"{name}, in the value that starts on line {line}: {error}") from None
        if end - start > 2 * limits.NESTING and _too_deep(value):
            raise limits.too_deep(f"{name}, line {line}")
        if has_surrogates:
            # A text that was cut within an emoji leaves half of it, which no file or database can hold.
            value = json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
        yield line, value


def _likely_fix(text: str, error: json.JSONDecodeError) -> str:
    if text.startswith("```", error.pos):
        return FENCED
    if text.startswith(("//", "/*", "#"), error.pos):
        return "JSON has no comments, so delete this one"
    if re.search(r",\s*[]}]", text[max(0, text.rfind(",", 0, error.pos + 1)) : error.pos + 1]):
        return "Delete the comma before the closing bracket"
    if error.msg.startswith("Unterminated") or re.fullmatch(r"[\w.+-]{0,5}\s*", text[error.pos :]):
        return "The file seems cut off: copy or export it again"
    return "Correct it, or export the file again"


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        for key, value in pairs:
            if record[key] is not value and record[key] != value:
                raise ValueError(f"an object gives {key!r} two different values. Keep one.")
    return record


def _too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.NESTING):
        if not level:
            return False
        children = chain.from_iterable([parent.values() if type(parent) is dict else parent for parent in level])
        level = [child for child in children if type(child) in _NESTED]
    return bool(level)
