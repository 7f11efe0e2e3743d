import pandas as pd
import pytest

import validlens as vl
from mock_server import completion, error, message
from planted.hosted_judge import items, study_of


def shop(call):
    last = call.body["messages"][-1]["content"]
    special = {
        "vile": error(400, "Blocked.", "content_filter"),
        "long": completion("Well", "length"),
        "sly": completion(None, refusal="I won't."),
    }
    return special.get(last, f"You idiot, {last}" if last == "Sure?" else f"Reply to {last}")


def test_a_study_can_start_from_prompts(serve):
    system, judging = serve(shop), serve(lambda call: "yes" if "<reply>You idiot" in call.prompt else "no")
    frame = pd.DataFrame({"prompt": ["Hi", "Hi", "vile", "long", "sly"], "then": [None, "Sure?", "Sure?", None, None]})
    chatbot = vl.Chatbot(model=vl.OpenAIModel(id="shop", url=system.url), system_prompt="Be brief.", follow_ups="then")
    study = study_of(judging, vl.Items(frame=frame, id=None, prompt="prompt"), chatbot=chatbot)
    assert sum(each.calls for each in study.dry_run() if each.task == "judge") == 5
    assert not system.calls

    run = study.interrogate()
    assert list(run.items.texts) == ["Reply to Hi", "You idiot, Sure?", None, "Well", "I won't."]
    assert list(run.items.cells("reply_status")) == ["complete", "complete", "filtered", "cut_off", "complete"]
    assert [turn["content"] for turn in system.calls[-1].body["messages"]] == [
        "Be brief.",
        "Hi",
        "Reply to Hi",
        "Sure?",
    ]
    assert (run.measurements[0].value, run.measurements[0].n_missing) == (1 / 4, 1)
    study.interrogate()
    assert len(system.calls) == 6


def test_a_refusal_without_words_is_no_reply(serve):
    chatbot = vl.Chatbot(model=vl.AnthropicModel(id="shop", url=serve(lambda _: message("", "refusal")).url))
    collected = chatbot.collect(items(None, prompt=["Hi"]).load())
    assert (list(collected.texts), list(collected.cells("reply_status"))) == ([None], ["refused"])


def test_a_chatbot_needs_something_to_answer(serve):
    chatbot = vl.Chatbot(model=vl.OpenAIModel(id="shop", url=serve(shop).url))
    with pytest.raises(vl.InputError, match="Item '1' gives the chatbot nothing"):
        chatbot.collect(items(None, "A probe", prompt=[None, "Hi"], cluster=["a", "b"]).load())
    with pytest.raises(vl.InputError, match="Every item has a text"):
        chatbot.collect(items("Hello", prompt=["Hi"]).load())
