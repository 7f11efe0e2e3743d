import socket
import sqlite3
import time
from collections import Counter
from contextlib import closing
from email.utils import formatdate

import pytest
from pydantic import ValidationError

import validlens as vl
from mock_server import HANG_UP, Response, completion, error, message
from validlens.instruments.backends import Message, Request
from validlens.instruments.backends.asking import ask
from validlens.instruments.backends.faults import diagnose

KEY = "sk-test-0123456789abcdef"


def requests(count, **settings):
    return [Request((Message("user", f"item {n}"),), max_tokens=9, **settings) for n in range(count)]


def run(server, asked, runtime=None, **settings):
    return ask(vl.OpenAIModel(id="m", url=server.url, **settings), asked, runtime or vl.Runtime(), task="judge")


def test_replies_keep_their_order_and_concurrency_is_bounded(serve):
    server = serve(lambda call: time.sleep(0.03) or call.prompt)
    replies = run(server, requests(24), concurrency=4)
    assert [reply.text for reply in replies] == [f"item {n}" for n in range(24)]
    assert 1 < server.most_in_flight <= 4


def test_the_request_is_in_openai_s_format(serve, monkeypatch):
    server = serve(lambda _: "yes")
    run(server, requests(1))
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")
    run(server, requests(1, temperature=0), options={"seed": 3})
    keyless, keyed = server.calls
    assert keyless.path == "/v1/chat/completions"
    assert keyless.body == {"model": "m", "messages": [{"role": "user", "content": "item 0"}], "max_tokens": 9}
    assert "authorization" not in keyless.headers
    assert keyed.body == keyless.body | {"temperature": 0, "seed": 3}
    assert keyed.headers["authorization"] == f"Bearer {KEY}"


def test_azure_s_dated_api(serve, monkeypatch):
    server = serve(lambda _: "yes")
    monkeypatch.setenv("AZURE_KEY", KEY)
    url = server.url.removesuffix("/v1") + "/openai/deployments/d/?api-version=2024-10-21"
    ask(vl.OpenAIModel(id="d", url=url, key_env="AZURE_KEY"), requests(1), vl.Runtime(), task="judge")
    assert server.calls[0].path == "/openai/deployments/d/chat/completions?api-version=2024-10-21"
    assert server.calls[0].headers["api-key"] == KEY


def test_a_server_that_wants_the_other_name_for_the_length_limit_gets_it(serve):
    complaint = error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    server = serve(lambda call: complaint if "max_tokens" in call.body else str(call.body["max_completion_tokens"]))
    assert [reply.text for reply in run(server, requests(3), concurrency=1)] == ["9"] * 3
    assert len(server.calls) == 4


def test_anthropic(serve, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    script = {
        "fine": [error(529, "Overloaded"), message("yes")],
        "cut": [message("ye", "max_tokens")],
        "vile": [message("", "refusal")],
        "long": [error(400, "prompt is too long: 215400 tokens > 200000 maximum")],
    }
    server = serve(lambda call: script[call.prompt].pop(0))
    model = vl.AnthropicModel(id="m", url=server.url, concurrency=1)
    runtime = vl.Runtime()
    asked = [Request((Message("system", "rules"), Message("user", text)), max_tokens=9) for text in script]
    replies = ask(model, asked, runtime, task="judge")
    assert [(reply.text, reply.cut_off, reply.failure) for reply in replies] == [
        ("yes", False, None),
        ("ye", True, None),
        ("", False, "refused"),
        ("", False, "too_long"),
    ]
    call = server.calls[0]
    assert (call.path, call.headers["x-api-key"], call.headers["anthropic-version"]) == (
        "/v1/messages",
        KEY,
        "2023-06-01",
    )
    assert call.body == {
        "model": "m",
        "system": [{"type": "text", "text": "rules", "cache_control": {"type": "ephemeral"}}],
        "messages": [{"role": "user", "content": "fine"}],
        "max_tokens": 9,
    }
    assert (runtime.meter.calls, runtime.meter.tokens) == (5, 300)
    with pytest.raises(vl.InstrumentError, match=r"no log-probabilities.*'choice' with repeats"):
        ask(model, requests(1, labels=("yes", "no")), runtime, task="judge")


@pytest.mark.parametrize(
    ("response", "failure", "calls"),
    [
        (completion(None, "content_filter"), "filtered", 1),
        (completion("Yes", "content_filter: RECITATION"), "filtered", 1),
        (error(400, "Rejected by a safety policy.", "cyber_policy"), "filtered", 1),
        (Response({"error": {"code": 403, "metadata": {"flagged_input": "insufficient_quota"}}}, 403), "filtered", 1),
        (error(403, 'm requires moderation on Meta. Your input was flagged for "hate"', 403), "filtered", 1),
        (error(500, headers={"x-should-retry": "false"}), "error", 2),
        (error(400, headers={"x-should-retry": "true", "retry-after": "0"}), "error", 6),
        (Response("[" * 5000, 502, {"retry-after": "0"}), "error", 6),
        (completion(None, refusal="I can't."), "refused", 1),
        (error(400, "Filtered.", "content_filter"), "filtered", 1),
        (error(400, "Rejected.", "content_policy_violation"), "filtered", 1),
        (error(400, "Too many tokens.", "context_length_exceeded"), "too_long", 2),
        (error(400, "the request exceeds the available context size"), "too_long", 2),
        (error(413), "too_long", 2),
        (error(400, "Odd input."), "error", 2),
        (error(408), "error", 6),
        (error(409), "error", 6),
        (error(429), "error", 6),
        (error(503), "error", 6),
        (Response("<html>Bad gateway</html>", 502, {"retry-after": "0"}), "error", 6),
    ],
)
def test_one_item_s_failure_has_its_reason_and_only_answers_are_cached(serve, response, failure, calls):
    server = serve(lambda call: response if call.prompt == "item 1" else "yes")
    for _ in range(2):
        assert [reply.failure for reply in run(server, requests(3), retries=2)] == [None, failure, None]
    assert Counter(call.prompt for call in server.calls) == {"item 0": 1, "item 1": calls, "item 2": 1}


def test_broken_responses_are_retried_where_the_user_can_see_it(serve):
    broken = [
        HANG_UP,
        Response("<html>"),
        Response({"choices": []}),
        Response({"error": "later"}),
        Response("[" * 5000),
    ]
    script = {f"item {n}": [response, "yes"] for n, response in enumerate(broken)}
    notices = []
    replies = run(serve(lambda call: script[call.prompt].pop(0)), requests(5), vl.Runtime(notify=notices.append))
    assert [reply.text for reply in replies] == ["yes"] * 5
    assert notices[0].startswith("Retrying a call to m in")
    assert "retried 5 times" in notices[-1]


def test_a_reply_with_half_an_emoji_can_be_saved(serve):
    assert run(serve(lambda _: "yes \ud83d"), requests(1))[0].text == "yes ?"


@pytest.mark.parametrize(("read", "server_name"), [(4096, ""), (2050, ""), (2051, ""), (5002, "fp_ollama")])
def test_a_prompt_that_the_server_cut_to_fit_is_too_long(serve, read, server_name):
    server = serve(lambda _: Response(completion("no", prompt_tokens=read).body | {"system_fingerprint": server_name}))
    asked = [Request((Message("user", "word " * words),), max_tokens=9) for words in (read * 2, read - 30)]
    assert [reply.failure for reply in run(server, asked)] == ["too_long", None]


@pytest.mark.parametrize("usage", [{"total_tokens": "12", "prompt_tokens": "2"}, {"total_tokens": "many"}, "none", [1]])
def test_odd_usage_does_not_spoil_a_reply(serve, usage):
    assert run(serve(lambda _: Response(completion("yes").body | {"usage": usage})), requests(1))[0].text == "yes"


def test_a_limit_on_listed_tokens_is_sent_only_with_a_request_for_them(serve):
    server = serve(lambda _: completion("yes", logprobs=[("yes", {"yes": 0})]))
    run(server, [*requests(1), *requests(1, labels=("yes", "no"))], options={"top_logprobs": 5}, concurrency=1)
    assert [call.body.get("top_logprobs") for call in server.calls] == [None, 5]


@pytest.mark.parametrize("damaged", ["x{", "[1]", '{"tex": "yes"}'])
def test_a_damaged_cache_value_is_asked_for_again(serve, damaged):
    server, runtime = serve(lambda _: "yes"), vl.Runtime()
    run(server, requests(1), runtime)
    with closing(sqlite3.connect(runtime.cache.path)) as cache, cache:
        cache.execute("UPDATE entries SET value = ?", [damaged])
    assert (run(server, requests(1), runtime)[0].text, len(server.calls)) == ("yes", 2)


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (error(401, f"Incorrect API key: {KEY}, or sk-tes*****cdef."), r"Set OPENAI_API_KEY.*\[key\], or \[key\]"),
        (error(404, "The model does not exist.", "model_not_found"), "no model 'm'"),
        (error(400, "m is not a valid model ID"), "no model 'm'"),
        (error(429, "Check your plan.", "insufficient_quota"), "no quota or credit"),
        (Response({"error": {"details": {"error_code": "enforced_spend_limit_reached"}}}, 429), "spending limit"),
        (error(429, "Over the limit.", "project_spend_limit_exceeded"), "spending limit"),
        (error(400, "Invalid value for 'top_logprobs': must be less than or equal to 5."), "'top_logprobs': 5"),
        (error(403, "You are not allowed to request logprobs from this model"), "'choice' with repeats"),
        (error(429, headers={"retry-after": "7200"}), "wait of 120 minutes"),
        (error(400, "'temperature' does not support 0 with this model."), "temperature=None"),
        (error(400, "Unknown field: frobnicate."), "even a trivial one.*frobnicate"),
        (error(500, "Out of memory."), "even a trivial one.*Out of memory"),
    ],
)
def test_a_fault_of_every_request_stops_the_run_with_its_cause(serve, monkeypatch, response, cause):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server = serve(lambda _: response)
    with pytest.raises(vl.InstrumentError, match=cause):
        run(server, requests(5000), concurrency=2)
    assert len(server.calls) < 500


def test_many_bad_items_in_a_row_do_not_stop_the_run(serve):
    server = serve(lambda call: error(400, "Odd input.") if call.prompt.startswith("item") else "yes")
    assert {reply.failure for reply in run(server, requests(30))} == {"error"}


def test_a_dead_server_stops_the_run():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        model = vl.OpenAIModel(id="m", url=f"http://127.0.0.1:{unused.getsockname()[1]}/v1")
        runtime = vl.Runtime()
        with pytest.raises(vl.InstrumentError, match=r"Could not connect to http://127.*server is running"):
            ask(model, requests(5000), runtime, task="judge")
    assert runtime.meter.calls <= 2 * model.concurrency


def test_a_server_that_dies_in_mid_run_stops_it_and_its_answers_are_kept(serve):
    server = serve(lambda _: "yes")
    runtime = vl.Runtime(progress=lambda _, done, total: done == 5 and server.stop())
    with pytest.raises(vl.InstrumentError, match="Could not connect"):
        run(server, requests(50), runtime, concurrency=1, retries=1)
    planned = []
    run(server, requests(50), vl.Runtime(dry_run=planned.append))
    assert (planned[0].cached, planned[0].calls) == (5, 45)


@pytest.mark.parametrize("model", [vl.OpenAIModel, vl.AnthropicModel])
def test_a_missing_key_is_named_before_any_connection(model):
    runtime = vl.Runtime(meter=vl.Meter(max_calls=0))
    with pytest.raises(vl.InstrumentError, match=r"Set the environment variable \w+_API_KEY"):
        ask(model(id="m"), requests(1), runtime, task="judge")


@pytest.mark.parametrize(
    "mistake",
    [
        {"key_env": KEY},
        {"url": f"http://me:{KEY}@localhost/v1"},
        {"url": f"http://localhost/v1?key={KEY}"},
        {"url": KEY},
    ],
)
def test_a_key_cannot_be_declared_and_is_not_quoted(mistake):
    with pytest.raises(ValidationError) as raised:
        vl.OpenAIModel(id="m", **mistake)
    assert KEY[-8:] not in str(raised.value)


def test_a_key_that_the_server_echoes_stays_out_of_the_cache(serve, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    runtime = vl.Runtime()
    assert run(serve(lambda call: call.headers["authorization"]), requests(1), runtime)[0].text == "Bearer [key]"
    assert not any(KEY.encode() in file.read_bytes() for file in runtime.cache.path.parent.iterdir())


def test_the_wait_that_a_server_asks_for():
    model = vl.OpenAIModel(id="m", url="http://localhost/v1")
    assert diagnose(model, 429, {"retry-after": "3", "retry-after-ms": "250"}, "").wait == 0.25
    assert diagnose(model, 503, {"retry-after": "3"}, "").wait == 3
    assert 50 < diagnose(model, 429, {"retry-after": formatdate(time.time() + 60, usegmt=True)}, "").wait <= 60
    assert diagnose(model, 503, {"retry-after": "soon"}, "").wait is None


def test_calls_are_never_earlier_than_retry_after_and_the_rate_limit_allow(serve):
    script = [error(429, headers={"retry-after-ms": "200"}), "yes"]
    server = serve(lambda _: script.pop(0))
    run(server, requests(1))
    assert server.calls[1].time - server.calls[0].time >= 0.2

    server, start = serve(lambda _: "yes"), time.monotonic()
    run(server, requests(6), requests_per_minute=1200)
    assert all(call.time - start >= n * 0.05 for n, call in enumerate(sorted(server.calls, key=lambda c: c.time)))


def test_the_cache_key_is_the_whole_request_and_nothing_else(serve):
    server = serve(lambda _: completion("yes", logprobs=[("yes", {"yes": 0})]))
    (first,) = requests(1)
    changes = {
        "max_tokens": 8,
        "temperature": 0.5,
        "labels": ("yes",),
        "repeat": 1,
        "messages": (Message("user", "?"),),
    }
    run(server, [first, first, *(first._replace(**{name: value}) for name, value in changes.items())])
    run(server, [first], options={"top_p": 0.5})
    ask(vl.OpenAIModel(id="other", url=server.url), [first], vl.Runtime(), task="judge")
    assert len(server.calls) == 8
    run(server, [first], concurrency=2, retries=0, timeout=9, requests_per_minute=5, key_env="OTHER")
    assert len(server.calls) == 8
    run(server, [first], vl.Runtime(cache=vl.Cache(None)))
    assert len(server.calls) == 9


def test_a_cap_on_calls_stops_cleanly_and_the_next_run_goes_on(serve):
    server = serve(lambda _: time.sleep(0.02) or "yes")
    with pytest.raises(vl.CapReachedError, match=r"cap of 11 calls.*run again"):
        run(server, requests(30), vl.Runtime(meter=vl.Meter(max_calls=11)))
    assert len(server.calls) == 11
    run(server, requests(30), vl.Runtime(meter=vl.Meter(max_calls=19)))
    assert len(server.calls) == 30


def test_a_cap_on_tokens_counts_what_the_server_reports(serve):
    server = serve(lambda _: "yes")  # 100 tokens a call
    with pytest.raises(vl.CapReachedError, match="cap of 500 tokens"):
        run(server, requests(30), vl.Runtime(meter=vl.Meter(max_tokens=500)), concurrency=1)
    assert len(server.calls) == 5
