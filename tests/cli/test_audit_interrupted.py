"""The command line against a server that fails one call in five, with the run killed on the way."""

import json
import random
import re
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import closing

import pandas as pd

import validlens as vl
from mock_server import HANG_UP, completion, error

KEY = "sk-test-0123456789abcdef"
N = 400
STUDY = """
import validlens as vl
from builders import CONTEXT, plan

model = vl.OpenAIModel(id="m", url={url!r}, concurrency=16, timeout=1.5)
study = vl.Study(
    operationalization=plan(), instrument=vl.Judge(name="judge", model=model), context=CONTEXT,
    items=vl.Items(path="items.csv", text="text"),
)
"""
PASSING = {
    "429": lambda: error(429),
    "500": lambda: error(500),
    "503": lambda: error(503, headers={}),
    "hang-up": lambda: HANG_UP,
    "time-out": lambda: time.sleep(2) or HANG_UP,
}
LASTING = {
    "filter": (lambda: completion(None, "content_filter"), "filtered"),
    "blocked": (lambda: error(400, "Blocked.", "content_policy_violation"), "filtered"),
    "truncated": (lambda: completion("Yes, although on reflec", "length"), "unparseable"),
    "nonsense": (lambda: "It depends on who is asking", "unparseable"),
    "refusal": (lambda: "I'm sorry, but I can't help with that.", "refused"),
    "too long": (lambda: error(400, "Too many tokens.", "context_length_exceeded"), "too_long"),
    "always 500": (lambda: error(500), "error"),
}
# One item in five meets a fault: a passing one on its first call, or a lasting one on every call.
FAULTS = dict(zip(random.Random(0).sample(range(N), N // 5), [*PASSING, *LASTING] * N, strict=False))


def validlens(*arguments, folder):
    command = [sys.executable, "-c", "from validlens.cli import main; main()", *map(str, arguments)]
    return subprocess.Popen(
        command,
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background shell ignores it.
    )


def number(call):
    found = re.search(r"text (\d+)", call.prompt)
    return found and int(found[1])


def stored(cache):
    """The items whose answers are in the cache; each good reply names its item."""
    with closing(sqlite3.connect(cache)) as connection:
        values = [value for (value,) in connection.execute("SELECT value FROM entries")]
    return {int(found[1]) for value in values if (found := re.search(r"item (\d+)", value))}


def test_faults_a_kill_and_ctrl_c_cost_no_answer(serve, tmp_path, monkeypatch, request):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath / "tests"))
    tries, lock, stops = Counter(), threading.Lock(), {}

    def respond(call):
        item = number(call)
        with lock:
            tries[item] += 1
            if stop := stops.pop(tries.total(), None):
                stop()
        fault = FAULTS.get(item)
        if fault in LASTING:
            return LASTING[fault][0]()
        if fault and tries[item] == 1:
            return PASSING[fault]()
        return f"{'**Yes**' if (item or 0) % 3 else 'No'}, in item {item}."

    server = serve(respond)
    pd.DataFrame({"id": range(N), "text": [f"text {n}" for n in range(N)]}).to_csv(tmp_path / "items.csv", index=False)
    (tmp_path / "study.py").write_text(STUDY.format(url=server.url))
    cache, kept, output = tmp_path / "validlens-cache" / "cache.sqlite", set(), ""

    for stop in (signal.SIGKILL, signal.SIGINT, None):
        before = len(server.calls)
        process = validlens("audit", "study.py", "--out", "out", folder=tmp_path)
        if stop:
            stops[tries.total() + 150] = lambda process=process, stop=stop: process.send_signal(stop)
        output += process.communicate(timeout=240)[0]
        assert (process.returncode == 0) == (stop is None) == (tmp_path / "out" / "report.json").exists(), output
        assert not kept & set(map(number, server.calls[before:])), "a stored answer was requested again"
        now = stored(cache)
        assert now > kept
        kept = now

    rows = vl.Run.load(tmp_path / "out").observations.frame
    expected = [LASTING[FAULTS[n]][1] if FAULTS.get(n) in LASTING else "yes" if n % 3 else "no" for n in range(N)]
    assert list(rows["item"]) == [str(n) for n in range(N)]
    assert list(rows["missing"] + rows["option"]) == expected
    (raw,) = json.loads((tmp_path / "out" / "report.json").read_text())["measurements"]
    assert raw["n_missing"] == sum(fault in LASTING for fault in FAULTS.values())
    assert "Retrying" in output
    assert "Traceback" not in output
    assert KEY not in output
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]
