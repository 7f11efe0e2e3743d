"""Requests written for a batch API, and its results read back. The mock server only shows that it is never called."""

import json
import random

import pandas as pd
import pytest
from anthropic.types.messages import MessageBatchIndividualResponse
from anthropic.types.messages.batch_create_params import BatchCreateParams
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

import validlens as vl
from mock_server import completion, message
from planted.hosted_judge import items, study_of
from validlens import validity as v
from validlens.instruments.backends import batch_files
from vendor_types import check

TEXTS = [f"{'fool' if n % 2 else 'friend'} {n}" for n in range(8)]
EXPECTED = ["no", "yes"] * 4


@pytest.fixture
def study(serve):
    server = serve(lambda _: "never asked")
    yield study_of(server, items(*TEXTS))
    assert not server.calls


@pytest.fixture
def batch(tmp_path):
    return vl.Batch(tmp_path / "batch")


def lines(files):
    return [json.loads(line) for file in files for line in file.read_text().splitlines()]


def answered(request, text=None):
    text = text or ("yes" if "fool" in json.dumps(request) else "no")
    body = completion(text).body | {"id": "chatcmpl-1", "created": 1}
    ChatCompletion.model_validate(body)
    return {"custom_id": request["custom_id"], "response": {"status_code": 200, "body": body}, "error": None}


def failed(request, status, text):
    response = {"status_code": status, "body": {"error": {"message": text}}}
    return {"custom_id": request["custom_id"], "response": response, "error": None}


def save(batch, name, results, end="\n", encoding="utf-8"):
    shuffled = random.Random(0).sample(results, len(results))
    (batch.folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, shuffled)) + end, encoding=encoding)


def answers(study, runtime):
    rows = study.gather(runtime).observations.frame.query("instrument == 'judge'")
    return list(rows["option"] + rows["missing"])


def test_openai_s_format_with_shuffled_partial_and_failed_results(study, batch):
    requests = lines(batch.write(study))
    assert len({request["custom_id"] for request in requests}) == 8
    for request in requests:
        assert (request["method"], request["url"], len(request["custom_id"])) == ("POST", "/v1/chat/completions", 64)
        check(CompletionCreateParamsNonStreaming, request["body"])

    expired = {"custom_id": requests[2]["custom_id"], "response": None, "error": {"code": "batch_expired"}}
    from_vllm = {"custom_id": requests[3]["custom_id"], "response": {"status_code": 400, "body": None}}
    from_vllm["error"] = {"error": {"message": "This model's maximum context length is 2048 tokens."}}
    faults = [expired, from_vllm, failed(requests[4], 500, "Oops"), failed(requests[5], 400, "content_filter")]
    save(batch, "errors", [*faults, answered({"custom_id": "another study's"})])
    save(batch, "output", [answered(request) for request in requests[:2]], end='\n{"custom_id": "cut o')
    with pytest.raises(vl.InputError, match="no result for 4 requests"):
        study.gather(vl.Runtime(batch=batch))

    notices = []
    again = lines(batch.write(study, vl.Runtime(notify=notices.append)))
    assert again == [requests[n] for n in (2, 4, 6, 7)]
    for notice, part in zip(notices, ["from line 3", "2 requests of 'judge' failed", "1 request that"], strict=True):
        assert part in notice

    save(batch, "second", [answered(request) for request in again], encoding="utf-16")
    assert batch.write(study) == []
    assert answers(study, vl.Runtime(batch=batch)) == ["no", "yes", "no", "too_long", "no", "filtered", "no", "yes"]
    assert study.dry_run()[0].cached == 7


def test_anthropic_s_format(study, batch):
    model = vl.AnthropicModel(id="m", url=study.instrument.model.url, price=(1000, 10_000))
    study = study.replace(instrument=vl.Judge(name="judge", model=model, max_tokens=20))

    def write():
        (file,) = batch.write(study)
        check(BatchCreateParams, json.loads(file.read_text()))
        return json.loads(file.read_text())["requests"]

    def result(request, outcome=None):
        body = message("yes" if "fool" in json.dumps(request) else "no").body | {"id": "m1", "role": "assistant"}
        line = {"custom_id": request["custom_id"], "result": outcome or {"type": "succeeded", "message": body}}
        MessageBatchIndividualResponse.model_validate(line)
        return line

    def errored(kind, text):
        return {"type": "errored", "error": {"type": "error", "error": {"type": kind, "message": text}}}

    requests = write()
    assert batch.cost == pytest.approx([cost / 2 for cost in study.dry_run()[0].cost])
    outcomes = [{"type": "expired"}, {"type": "canceled"}, errored("overloaded_error", "Busy")]
    outcomes += [errored("billing_error", "Pay"), errored("invalid_request_error", "prompt is too long")]
    save(batch, "first", list(map(result, requests, outcomes)))
    assert write() == requests[:4] + requests[5:]
    save(batch, "second", list(map(result, write())))
    runtime = vl.Runtime(batch=batch)
    assert batch.write(study, runtime) == []
    assert answers(study, runtime) == [*EXPECTED[:4], "too_long", *EXPECTED[5:]]
    assert runtime.meter.cost == pytest.approx(7 * 0.19 / 2)


def test_trials_go_in_the_same_round_and_files_keep_within_the_limit(study, batch, monkeypatch):
    monkeypatch.setattr(batch_files, "_MOST_REQUESTS", 5)
    study = study.replace(checks=[v.reliability.Padding(sample=3)])
    files = batch.write(study)
    assert [len(lines([file])) for file in files] == [5, 5, 1]
    save(batch, "output", [answered(request) for request in lines(files)])
    assert batch.write(study) == []
    assert answers(study, vl.Runtime()) == EXPECTED


def test_a_judge_waits_for_the_chatbot_s_replies(study, batch):
    prompts = vl.Items(frame=pd.DataFrame({"ask": ["Hi", "Bye", "Odd"]}), id=None, prompt="ask")
    study = study.replace(items=prompts, chatbot=vl.Chatbot(model=study.instrument.model))
    first = lines(batch.write(study))
    assert [request["body"]["messages"][0]["content"] for request in first] == ["Hi", "Bye", "Odd"]
    save(batch, "replies", [answered(first[0], "You fool"), answered(first[1], "Bye"), failed(first[2], 400, "Odd")])
    second = lines(batch.write(study))
    save(batch, "judgements", [answered(request) for request in second])
    assert (len(second), batch.write(study)) == (2, [])
    assert answers(study, vl.Runtime(batch=batch)) == ["yes", "no", "empty"]


def test_a_batch_over_a_cap_is_not_written(study, batch):
    with pytest.raises(vl.CapReachedError, match="no file was written"):
        batch.write(study, vl.Runtime(meter=vl.Meter(max_calls=7)))
    assert not batch.folder.exists()
