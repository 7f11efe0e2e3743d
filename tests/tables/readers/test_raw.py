import io
import struct
import zipfile
import zlib

import pyarrow as pa
import pytest

from validlens.errors import InputError
from validlens.tables.readers.raw import decode, open_archive, read_member

LATIN = ["é", "“São João” – €5", "ÉTÉ À NOËL", "£5 ±2 ½ °C ™", "a\x00b", "\x1b[31mred\x1b[0m", "charset=koi8-r"]
OTHER = ["Привет", "你好世界", "😀👍", "─│┌┐░▒", "Ã© is mojibake"]


@pytest.mark.parametrize("rows", [1, 500])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_is_read_whatever_it_holds(encoding, rows):
    for cell in LATIN + OTHER:
        text = "id,text\n" + f"1,{cell}\n" * rows
        assert decode("t.csv", text.encode(encoding)) == (text, [])


@pytest.mark.parametrize(("plain", "accented"), [(0, 1), (0, 500), (5000, 1)])
def test_windows_1252_is_read_with_a_note(plain, accented):
    for cell in LATIN[:4]:
        text = "id,text\n" + "1,plain\n" * plain + f"2,{cell}\n" * accented
        assert decode("t.csv", text.encode("cp1252")) == (text, ["t.csv is not UTF-8, and was read as Windows-1252."])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("id,text\n1,größe\n".encode() + b"2,caf\xe9\n", "line 3: the text is in an unknown encoding"),
        ("id,text\n".encode("utf-8-sig") + b"2,caf\xe9\n" * 30, "line 2: the text is in an unknown encoding"),
        ("id,text\n1,a\n".encode("utf-16")[:-1], "UTF-16 or UTF-32 that is damaged or cut off"),
        ("编号,text\n1,é\n".encode("utf-16-le"), "is not text"),
    ],
)
def test_broken_unicode_is_refused_and_not_garbled(data, message):
    with pytest.raises(InputError, match=message):
        decode("t.csv", data)


def zstandard_archive(frames, checksum):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("m", b"".join(pa.compress(frame, "zstd", asbytes=True) for frame in frames))
        info = archive.getinfo("m")
        info.compress_type, info.file_size, info.CRC = 93, sum(map(len, frames)), checksum
    data = bytearray(file.getvalue())
    struct.pack_into("<H", data, 8, 93)  # The member's own header repeats the method.
    return open_archive("log.eval", bytes(data))


def test_a_zstandard_member_is_read_to_its_last_frame_and_checked():
    assert read_member("log.eval", zstandard_archive([b"abc", b"def"], zlib.crc32(b"abcdef")), "m") == b"abcdef"
    with pytest.raises(InputError, match="bad checksum"):
        read_member("log.eval", zstandard_archive([b"abc", b"def"], zlib.crc32(b"abc")), "m")
