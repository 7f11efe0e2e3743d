import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from validlens.errors import InputError
from validlens.files import locked, read_versioned, written_whole


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), written_whole(tmp_path / "a") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a", "old")]


def test_changes_made_under_a_lock_are_all_kept(tmp_path):
    (path := tmp_path / "count").write_text("0")

    def add_one(_):
        with locked(path), locked(path):
            count = int(path.read_text())
            time.sleep(0.01)
            path.write_text(str(count + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(8)))
    assert path.read_text() == "8"


def test_waiting_for_a_lock_ends(tmp_path):
    def wait():
        with locked(tmp_path / "a", timeout=0.05):
            pass

    with locked(tmp_path / "a"), ThreadPoolExecutor(1) as pool, pytest.raises(InputError, match="still changing"):
        pool.submit(wait).result()


def read(path, content):
    if content is not None:
        path.write_bytes(content)
    return read_versioned(path, lambda fields: fields["value"], newest=2, advice="Restore it.")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_older_format_is_read(tmp_path, encoding):
    assert read(tmp_path / "a.json", '{"format": 1, "value": "é"}'.encode(encoding)) == "é"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "is missing. Restore it."),
        (b'{"format": 3}', "has format 3, from a newer validlens"),
        *(
            (damaged, "is damaged. Restore it.")
            for damaged in (b"", b'{"format": 1, "val', b"[]", b'{"value": 1}', b'{"format": 1}', b'{"format": 1e999}')
        ),
    ],
)
def test_a_file_that_cannot_be_used_says_why(tmp_path, content, message):
    with pytest.raises(InputError, match=f"a.json {message}"):
        read(tmp_path / "a.json", content)
