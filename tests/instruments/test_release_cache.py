"""Hosted and local judges find the answers that release 0.1.0 cached, and send what it sent.

`release_cache.json` was written by running this file as a script under that release. Never write it with a later one.
"""

import json
import sqlite3
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pytest

import validlens as vl
from builders import plan
from mock_server import MockServer, completion, message

PINNED = Path(__file__).with_name("release_cache.json")
PORT = 48761  # The URL is part of a key.
URL = f"http://127.0.0.1:{PORT}/v1"
BRIEF = vl.PromptTemplate(system="Label it.", user="{{ item }}\n{{ instruction }}")
CHAT = vl.LocalModel(id="HuggingFaceTB/SmolLM2-135M-Instruct", revision="12fd25f77366fa6b3b4b768ec3050bf629380bac")
JUDGES = {
    "openai": vl.Judge(name="j", model=vl.OpenAIModel(id="m", url=URL, options={"seed": 1}), forms=["probs", "set"]),
    "anthropic": vl.Judge(name="j", model=vl.AnthropicModel(id="m", url=URL), rationale=True, repeats=2),
    "scoring": vl.Judge(name="j", model=CHAT, template=BRIEF, min_mass=0),
    "writing": vl.Judge(name="j", model=CHAT, template=BRIEF, rationale=True, max_tokens=3, temperature=1),
}


def respond(call):
    if call.path.endswith("/messages"):
        return message("It is curt.\nAnswer: yes")
    return completion("Yes", logprobs=[("Yes", {"Yes": -0.25, "No": -1.625})])


def observe(judge, runtime):
    items = vl.Items(frame=pd.DataFrame({"text": ["You fool."]}), id=None, text="text").load()
    return json.loads(judge.observe(items, plan(), runtime).frame[["form", "option", "value", "missing"]].to_json())


def pinned(name):
    return json.loads(PINNED.read_text())[name]


@pytest.mark.parametrize("name", JUDGES)
def test_every_answer_is_found(name, hub):
    if JUDGES[name].model is CHAT:
        hub(CHAT.id)
    runtime = vl.Runtime(meter=vl.Meter(max_calls=0))
    runtime.cache.put(pinned(name)["entries"])
    assert observe(JUDGES[name], runtime) == pinned(name)["rows"]


@pytest.mark.parametrize("name", ["scoring", "writing"])
def test_the_engine_finds_its_own_answers(name, hub):
    """It keeps lists, under the judge's replies. A device that does not exist shows that no weights are loaded."""
    hub(CHAT.id)
    runtime = vl.Runtime(device="none")
    runtime.cache.put({key: value for key, value in pinned(name)["entries"].items() if isinstance(value, list)})
    assert observe(JUDGES[name], runtime) == pinned(name)["rows"]


@pytest.mark.parametrize("name", ["openai", "anthropic"])
def test_the_same_requests_are_sent(name, serve):
    server, judge = serve(respond), JUDGES[name]
    observe(judge.replace(model=judge.model.replace(url=server.url, concurrency=1)), vl.Runtime())
    for call in server.calls:
        if "system" in call.body:  # The same text is now a block, which is marked for Anthropic's cache.
            (block,) = call.body["system"]
            call.body["system"] = block["text"]
    assert [call.body for call in server.calls] == pinned(name)["bodies"]


if __name__ == "__main__":
    found, mock = {}, MockServer(respond, PORT)
    for name, judge in JUDGES.items():
        mock.calls.clear()
        path = Path(tempfile.mkdtemp()) / "cache.sqlite"
        one_by_one = judge if judge.model is CHAT else judge.replace(model=judge.model.replace(concurrency=1))
        rows = observe(one_by_one, vl.Runtime(cache=vl.Cache(path)))
        entries = {key: json.loads(value) for key, value in sqlite3.connect(path).execute("SELECT * FROM entries")}
        found[name] = {"rows": rows, "entries": entries, "bodies": [call.body for call in mock.calls]}
    json.dump(found, sys.stdout, indent=1)
