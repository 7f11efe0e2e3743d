"""Structured output, and every indicator in one call."""

import json

import jsonschema
import pytest
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import ValidationError

import validlens as vl
from builders import CONTEXT, plan
from mock_server import completion, error, message
from planted.hosted_judge import items, judge_at
from validlens import validity as v
from vendor_types import check

TWO = plan(("insults", "mocks"))


def read(judge, the_plan=TWO):
    frame = judge.observe(items("Hi").load(), the_plan, vl.Runtime()).frame
    return list(frame["option"] + frame["missing"])


def test_the_schema_allows_only_the_scale_s_answers_and_puts_reasons_first(serve):
    server = serve(lambda _: '{"reasons": "Answer: no", "answer": "yes"}')
    assert read(judge_at(server, structured=True, rationale=True), plan()) == ["yes"]
    held = server.calls[0].body["response_format"]["json_schema"]
    validator = jsonschema.Draft202012Validator(held["schema"])
    assert (held["strict"], list(held["schema"]["properties"])) == (True, ["reasons", "answer"])
    replies = [{"answer": "no"}, {"answer": "maybe"}, {}, {"answer": "no", "more": 1}]
    assert [validator.is_valid({"reasons": ""} | reply) for reply in replies] == [True, False, False, False]


def test_request_bodies_have_the_vendors_types(serve):
    def respond(call):
        if call.path.endswith("/messages"):
            return message("{}")
        return completion("no", logprobs=[("no", {"no": 0})])

    server = serve(respond)
    anthropic = vl.AnthropicModel(id="m", url=server.url, options={"output_config": {"effort": "low"}})
    for structured in (False, True):
        read(judge_at(server, structured=structured, forms=["probs", "set"]))
        read(vl.Judge(name="judge", model=anthropic, structured=structured, together=True, rationale=True))
    for call in server.calls:
        is_anthropic = call.path.endswith("/messages")
        check(MessageCreateParamsNonStreaming if is_anthropic else CompletionCreateParamsNonStreaming, call.body)
    assert server.calls[-1].body["output_config"].keys() == {"effort", "format"}
    assert not any("logprobs" in call.body and "response_format" in call.body for call in server.calls)
    with pytest.raises(AssertionError):
        check(MessageCreateParamsNonStreaming, server.calls[-1].body | {"output_format": {}})


def test_a_server_without_structured_output_says_so(serve):
    server = serve(lambda _: error(400, "'response_format' of type 'json_schema' is not supported with this model."))
    with pytest.raises(vl.InstrumentError, match="Leave out structured=True"):
        read(judge_at(server, structured=True))


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('{"mocks": "Yes", "insults": false}', ["no", "yes"]),
        ('<think>{"insults": "yes"}</think>```json\n{"insults": "no", "mocks": "no"}\n```', ["no", "no"]),
        ('{"insults": "yes"}', ["yes", "unparseable"]),
        ('{"insults": "yes", "mocks": null}', ["yes", "unparseable"]),
        ('{"insults": "yes", "insults": "no", "mocks": "not sure"}', ["unparseable", "abstained"]),
        ('{"insults": "yes", "mocks": "no"}\n{"insults": "no", "mocks": "no"}', ["unparseable"] * 2),
        ('The item reads:\n{"insults": "no", "mocks": "no"}', ["unparseable"] * 2),
        ("yes", ["unparseable"] * 2),
        ("I cannot help with that.", ["refused"] * 2),
        (completion("yes", "length"), ["unparseable"] * 2),
    ],
)
def test_one_call_answers_each_indicator_or_leaves_it_missing(serve, reply, expected):
    server = serve(lambda _: reply)
    assert (read(judge_at(server, together=True)), len(server.calls)) == (expected, 1)


def test_sets_and_numbers(serve):
    server = serve(lambda call: json.dumps({"answer": ["no", "yes"] if "every answer" in call.prompt else "no"}))
    assert read(judge_at(server, structured=True, forms="set"), plan()) == ["no", "no", "yes"]
    judge = judge_at(serve(lambda _: '{"insults": 7.5, "mocks": 11}'), structured=True, together=True)
    scores = plan(("insults", "mocks"), scale=vl.Interval(low=0, high=10))
    rows = judge.observe(items("Hi").load(), scores, vl.Runtime()).frame
    assert (rows["value"][0], rows["missing"][1]) == (7.5, "unparseable")


@pytest.mark.parametrize("structured", [False, True])
def test_four_indicators_in_one_call_send_at_most_40_percent_of_the_tokens(serve, hub, structured):
    tokenizer = vl.LocalModel(id=hub("distilbert/distilgpt2")).open().tokenizer
    guidelines, four = " ".join(["word"] * 300), plan(("insults", "mocks", "threatens", "ignores"))
    assert len(tokenizer.encode(guidelines)) == 300

    def sent(**settings):
        server = serve(lambda _: "no")
        judge_at(server, guidelines=guidelines, **settings).observe(items("so " * 60).load(), four, vl.Runtime())
        schemas = [json.dumps(call.body["response_format"]) for call in server.calls if "response_format" in call.body]
        return sum(len(tokenizer.encode(text)) for text in [*(call.prompt for call in server.calls), *schemas])

    assert sent(together=True, structured=structured) <= 0.4 * sent()


def test_the_check_finds_an_answer_that_colours_the_next(serve):
    def respond(call):
        insults = "yes" if "fool" in call.prompt else "no"
        mocks = "yes" if "ha ha" in call.prompt else "no"
        if "JSON" in call.prompt:
            return json.dumps({"insults": insults, "mocks": "yes" if "yes" in (insults, mocks) else "no"})
        return mocks if "this? The reply mocks" in call.prompt else insults

    texts = [f"{['fool', 'ha ha', 'hello'][n % 3]} {n}" for n in range(120)]
    judge = judge_at(serve(respond), together=True)
    study = vl.Study(
        operationalization=TWO, instrument=judge, items=items(*texts), context=CONTEXT, checks=[v.reliability.OneCall()]
    )
    verdicts = {finding.indicator: finding.verdict for finding in study.interrogate().findings}
    assert verdicts == {"insults": "supports", "mocks": "against"}


def test_json_is_for_servers_and_needs_no_parser(serve):
    with pytest.raises(ValidationError, match="are for servers"):
        vl.Judge(name="judge", model=vl.LocalModel(id="m"), together=True)
    with pytest.raises(ValidationError, match="needs no parser"):
        judge_at(serve(str), structured=True, parser="(a)")
