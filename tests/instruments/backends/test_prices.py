"""Costs, from a declared price and from the vendors' list prices. Vendors' URLs are only looked up, never called."""

import pytest

import validlens as vl
from mock_server import Response, completion, error, message
from planted.scripted_judge import Scripted
from validlens.instruments.backends.hosted import Usage
from validlens.instruments.backends.prices import cost_of

PROMPTS = [f"item {n}" for n in range(10)]


def test_list_prices_with_cached_tokens():
    """The dollars for a million tokens are those on the vendors' price lists."""
    gpt = vl.OpenAIModel(id="gpt-4.1-2025-04-14")
    usage = {"prompt_tokens": 3000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 2000}}
    expected = (1000 * 2 + 2000 * 0.5 + 100 * 8) / 1e6
    assert cost_of(gpt, gpt.usage({"usage": usage})) == pytest.approx(expected)
    assert cost_of(gpt, gpt.usage({"usage": usage}), batched=True) == pytest.approx(expected / 2)

    claude = vl.AnthropicModel(id="claude-sonnet-4-5-20250929")
    usage = {
        "input_tokens": 50,
        "output_tokens": 10,
        "cache_read_input_tokens": 2000,
        "cache_creation_input_tokens": 400,
    }
    expected = (50 * 3 + 10 * 15 + 2000 * 0.3 + 400 * 3.75) / 1e6
    assert cost_of(claude, claude.usage({"usage": usage})) == pytest.approx(expected)


@pytest.mark.parametrize(
    "model",
    [
        vl.OpenAIModel(id="gpt-4.1-mine"),
        vl.OpenAIModel(id="gpt-4.1", url="http://127.0.0.1:9/v1"),
        vl.OpenAIModel(id="text-moderation"),
        Scripted(id="none"),
    ],
    ids=["another name", "another server", "listed without prices", "a back end of one's own"],
)
def test_an_unknown_model_has_no_price_and_not_zero(model):
    assert cost_of(model, Usage(1000, 1000)) is None


def test_a_run_with_an_unknown_price_has_no_cost_and_cannot_be_capped():
    chatbot, meter = vl.Chatbot(model=Scripted(id="none")), vl.Meter()
    with pytest.raises(vl.InputError, match="price of 'none' is unknown"):
        chatbot.reply(PROMPTS, vl.Runtime(meter=vl.Meter(max_cost=9)))
    chatbot.reply(PROMPTS, vl.Runtime(meter=meter))
    assert meter.cost is None


def spent(server, meter, kind=vl.OpenAIModel):
    model = kind(id="m", url=server.url, concurrency=1, price=(1000, 10_000))
    vl.Chatbot(model=model).reply(PROMPTS, vl.Runtime(meter=meter))
    return meter.cost


def test_the_cost_is_what_the_server_counted_and_failed_calls_are_free(serve):
    script = [error(503), *[message("Hi")] * 10]  # 90 tokens in and 10 out: 19 cents
    assert spent(serve(lambda _: script.pop(0)), vl.Meter(), vl.AnthropicModel) == pytest.approx(1.9)


def test_a_reply_without_a_count_is_estimated(serve):
    server = serve(lambda _: Response(completion("word" * 96).body | {"usage": None}))
    assert spent(server, vl.Meter()) == pytest.approx(10 * (5 * 0.001 + 100 * 0.01))


def test_the_cap_stops_the_run_and_the_next_goes_on(serve):
    server = serve(lambda _: "Hi")
    with pytest.raises(vl.CapReachedError, match=r"cap of \$0\.57"):
        spent(server, vl.Meter(max_cost=0.57))
    assert len(server.calls) == 3
    assert spent(server, vl.Meter()) == pytest.approx(7 * 0.19)
