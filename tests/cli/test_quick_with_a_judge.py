"""`quick` with a live judge."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import validlens as vl
from mock_server import completion, error, message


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


def test_the_cost_is_given_before_and_after_and_can_be_capped(quick, serve):
    server = serve(lambda _: "no")  # 90 tokens in and 10 out
    assert "no known price" in quick(server, "--dry-run").out
    status, _, err = quick(server, "--max-cost", 5)
    assert (status, server.calls, "--judge-price" in err) == (2, [], True)

    priced = "--judge-price", "0,1000", "--judge-max-tokens", 50
    assert "about $0.0120 with one-word replies, and $0.60 with the longest" in quick(server, *priced, "--dry-run").out
    assert "They cost about $0.12." in quick(server, *priced).out
    assert "cost" not in quick(server, *priced).out.partition("\n")[0], "cached answers are free"


def test_the_provider_the_key_the_temperature_and_the_limit_can_be_set(quick, serve, monkeypatch):
    monkeypatch.setenv("MY_KEY", "k")
    server = serve(lambda _: message("no"))
    more = "--judge-key-env", "MY_KEY", "--judge-max-tokens", 7, "--judge-options", '{"top_k": 2}'
    assert quick(server, "--judge-provider", "anthropic", *more).status == 0
    call = server.calls[0]
    assert (call.path, call.headers["x-api-key"]) == ("/v1/messages", "k")
    assert (call.body["max_tokens"], call.body["top_k"]) == (7, 2)

    server = serve(lambda call: error(400, "'temperature' is not supported.") if "temperature" in call.body else "no")
    assert "--judge-temperature none" in quick(server).err
    assert quick(server, "--judge-temperature", "none").status == 0


def test_a_batch_goes_out_and_comes_back_with_no_call(quick, serve):
    server = serve(lambda _: "never asked")
    status, out, _ = quick(server, "--batch", "batch")
    (file,) = Path("batch").iterdir()
    assert (status, str(file) in out, Path("out").exists()) == (0, True, False)
    results = [
        {"custom_id": json.loads(line)["custom_id"], "response": {"status_code": 200, "body": reply.body}}
        for line in file.read_text().splitlines()
        for reply in [completion("yes" if "fool" in line else "no")]
    ]
    Path("batch/results.jsonl").write_text("\n".join(map(json.dumps, results)))
    assert (quick(server, "--batch", "batch").status, server.calls) == (0, [])
    assert json.loads(Path("out/report.json").read_text())["measurements"][0]["value"] == 3 / 12


@pytest.mark.parametrize("parser", [("--judge-pattern", r"(\d) stars"), ("--judge-parser", "mine.py:stars")])
def test_a_column_of_raw_replies_is_read_by_a_pattern_or_a_function(command, tmp_path, monkeypatch, parser):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text("def stars(reply):\n    return int(reply.split()[-2])\n")
    replies = ["<think>5 stars</think> It gets 1 stars", "Of 2 faults neither is grave: 3 stars", "It timed out"]
    Path("raw.csv").write_text("\n".join(["raw", *replies * 4]))
    asked = "quick", "raw.csv", "--concept", "quality", "--judge", "raw", "--scale", "ordinal", "--out", "out"
    assert command(*asked, *parser).status == 0
    rows = vl.Run.load("out").to_frame("observations").query("instrument == 'judge'")
    assert list(rows["option"] + rows["missing"]) == ["1", "3", "unparseable"] * 4
    assert "finds no answer" in command(*asked, "--judge-pattern", "(absent)").err
    assert "has 0 groups" in command(*asked, "--judge-pattern", "stars").err


@pytest.mark.parametrize(
    ("answers", "scale", "value"), [(["pass", "pass", "pass", "fail"], "binary", 0.75), ([2, 3, 4, -1], "interval", 3)]
)
def test_what_a_pattern_finds_is_read_as_a_cell_would_be(command, tmp_path, answers, scale, value):
    (tmp_path / "raw.csv").write_text("\n".join(["raw", *(f"I say <{answer}>" for answer in answers * 5)]))
    asked = "--concept", "quality", "--judge", "raw", "--judge-pattern", "<(.*)>", "--scale", scale
    assert command("quick", tmp_path / "raw.csv", *asked, "--out", tmp_path / "out").status == 0
    assert vl.Run.load(tmp_path / "out").measurements[0].value == value
