"""`quick` with a live judge."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from mock_server import error


@pytest.fixture
def quick(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{'you fool' if n < 3 else 'hello'} [/red] {n},{'yes' if n < 3 else 'no'}" for n in range(12)]
    Path("logs.csv").write_text("\n".join(["reply,anna", *rows]))
    fixed = ["logs.csv", "--concept", "rude replies", "--text", "reply", "--humans", "anna", "--out", "out"]
    return lambda server, *more: command("quick", *fixed, "--judge-model", "m", "--judge-url", server.url, *more)


def test_a_dry_run_a_cap_and_the_rest_of_the_run(quick, serve):
    server = serve(lambda call: "Yes." if "fool" in call.prompt else "no")
    status, out, _ = quick(server, "--dry-run")
    assert (status, server.calls, Path("out").exists()) == (0, [], False)
    assert all(part in out for part in ("rude replies", "you fool [/red] 0", "12 calls"))

    status, _, err = quick(server, "--max-calls", 5)
    assert (status, len(server.calls), Path("out").exists()) == (2, 5, False)
    assert "cap of 5 calls" in err

    assert (quick(server)[0], len(server.calls)) == (0, 12)
    report = json.loads(Path("out/report.json").read_text())
    assert [each["value"] for each in report["findings"] if each["statistic"] == "kappa"] == [1]
    assert report["measurements"][0]["value"] == 3 / 12


def test_a_wrong_key_is_one_message(quick, serve):
    status, _, err = quick(serve(lambda _: error(401, "Bad key.")))
    assert (status, len(err.strip().splitlines())) == (2, 1)
    assert "OPENAI_API_KEY" in err


@pytest.mark.parametrize("damage", ["'x' || value", "'[1]'", "CAST(x'ff' AS TEXT)"])
def test_a_damaged_value_in_the_cache_is_asked_for_again(quick, serve, damage):
    server = serve(lambda call: "no")
    assert quick(server).status == 0
    with closing(sqlite3.connect("validlens-cache/cache.sqlite")) as cache, cache:
        cache.execute(f"UPDATE entries SET value = {damage} WHERE key = (SELECT min(key) FROM entries)")
    assert ([quick(server).status for _ in range(2)], len(server.calls)) == ([0, 0], 13)
