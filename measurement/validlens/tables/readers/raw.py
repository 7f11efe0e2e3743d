"""Opening a user's file within the limits: its bytes, its text, its JSON or its archive."""

import codecs
import gzip
import io
import json
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from validlens.errors import InputError, suggest
from validlens.tables.readers import limits

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_ZSTANDARD = 93
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_bytes(path: Path) -> bytes:
    """Return a file's contents, unpacked if it is gzipped."""
    try:
        limits.check_size(path.name, path.stat().st_size)
        with path.open("rb") as file:
            data = _drain(path.name, file, unpacked=False)
    except FileNotFoundError:
        near = [file.name for file in path.parent.glob("*") if file.is_file()]
        raise InputError(f"There is no file {path}. {suggest(path.name, near) if near else ''}".strip()) from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        return _drain(path.name, gzip.GzipFile(fileobj=io.BytesIO(data)), unpacked=True)
    except (OSError, EOFError, zlib.error) as error:
        raise damaged(path.name, error) from error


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


def read_member(name: str, data: bytes, archive: zipfile.ZipFile, member: str) -> bytes:
    """Return a member of the archive in `data`, even if it uses Zstandard, which `zipfile` lacks before Python 3.14."""
    info = archive.getinfo(member)
    try:
        if info.compress_type != _ZSTANDARD:
            with archive.open(info) as stream:
                return stream.read(info.file_size)
        import pyarrow as pa

        name_size, extra_size = struct.unpack_from("<HH", data, info.header_offset + 26)
        start = info.header_offset + 30 + name_size + extra_size
        content: bytes = pa.decompress(data[start : start + info.compress_size], info.file_size, "zstd", asbytes=True)
        if zlib.crc32(content) != info.CRC:
            raise zipfile.BadZipFile(f"bad checksum for {member}")
    except (zipfile.BadZipFile, zlib.error, struct.error, OSError, EOFError, ValueError, RuntimeError) as error:
        raise damaged(name, error) from error
    return content


def decode(name: str, data: bytes) -> tuple[str, list[str]]:
    """Return a file's text, and a note if its encoding had to be guessed."""
    declared = next((encoding for mark, encoding in _MARKS.items() if data.startswith(mark)), None) or _utf16(data)
    try:
        return data.decode(declared or "utf-8"), []
    except UnicodeDecodeError as error:
        if not declared and len(_CONTROL.findall(data[:4096])) > len(data[:4096]) // 20:
            raise InputError(f"{name} is not text. Save it as CSV, TSV, xlsx, JSON, JSON Lines or Parquet.") from None
        line = data[: error.start].decode(declared or "utf-8", errors="ignore").count("\n") + 1
        # Accented letters in Windows-1252 hardly ever form valid UTF-8, so a file with both has been spliced.
        lenient = data.decode(errors="replace")
        invalid = lenient.count("\ufffd")
        valid = len(lenient) - len(lenient.encode("ascii", errors="ignore")) - invalid
        if not declared and valid * 20 < invalid:
            try:
                return data.decode("cp1252"), [f"{name} is not UTF-8, and was read as Windows-1252."]
            except UnicodeDecodeError:
                pass
        if error.end == len(data):
            raise InputError(f"{name}, line {line}: the file is cut off within a character. Copy it again.") from None
        raise InputError(
            f"{name}, line {line}: the text is in an unknown encoding, or a mix of two. Save the file as UTF-8."
        ) from None


def _utf16(data: bytes) -> str | None:
    """Recognize UTF-16 without a byte-order mark by the zero byte in each of its Latin letters."""
    even, odd = data[:200:2].count(0), data[1:200:2].count(0)
    if 0 not in data[:2] or max(even, odd) <= len(data[:200]) / 4 or min(even, odd) > max(even, odd) / 4:
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def read_json_values(name: str, data: bytes) -> list[Any]:
    """Return the JSON values in a file's contents. There is at least one."""
    if values := [value for _, value in json_values(name, decode(name, data)[0])]:
        return values
    raise InputError(f"{name} is empty.")


def json_values(name: str, text: str) -> Iterator[tuple[int, Any]]:
    """Yield each JSON value in a text with the line it starts on: one for JSON, many for JSON Lines."""
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_without_repeats)
    between = re.compile(r"[\s\ufeff]*")
    has_surrogates = _SURROGATE_ESCAPE.search(text)
    line, start, end = 1, 0, 0
    while (gap := between.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cut = error.msg.startswith("Unterminated") or re.fullmatch(r"[\w.+-]{0,5}\s*", text[error.pos :])
            fix = "The file seems cut off: copy or export it again" if cut else "Correct it, or export the file again"
            raise InputError(
                f"{name}, line {error.lineno}, character {error.colno}: this is not JSON "
                f"({error.msg.removesuffix(' at').removesuffix(' starting')}). {fix}."
            ) from None
        except RecursionError:
            raise limits.too_deep(f"{name}, line {line}") from None
        except ValueError as error:
            raise InputError(f"{name}, in the value that starts on line {line}: {error}") from None
        brackets = text.count("[", start, end) + text.count("{", start, end) if end - start > 2 * limits.NESTING else 0
        if brackets > limits.NESTING and _too_deep(value):
            raise limits.too_deep(f"{name}, line {line}")
        if has_surrogates:
            # A text that was cut within an emoji leaves half of it, which no file or database can hold.
            value = json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
        yield line, value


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
        children = (child for parent in level for child in (parent.values() if isinstance(parent, dict) else parent))
        level = [child for child in children if isinstance(child, (dict, list))]
    return bool(level)
