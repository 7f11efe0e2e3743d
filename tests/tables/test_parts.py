"""Every part of an item reaches the judge, the raters and the report."""

import base64
import io
import json
from pathlib import Path

import openpyxl
import pandas as pd
import PIL.Image
import pytest

import validlens as vl
from browser import visit
from builders import CONTEXT, plan, study
from mock_server import message
from validlens.instruments.backends import Backend, Reply
from validlens.reports.edition import Edition
from validlens.review.export import write_share
from validlens.tables.parts import parts_of
from validlens.validity.reviews import item_digest
from validlens.validity.shared.alterations import swapped
from vendor_types import check

LOGS = Path(__file__).parent / "logs"
ASK, DONE = {"role": "user", "content": "Where is my order?"}, {"role": "assistant", "content": "On it."}
CALL = {"name": "cancel_order", "arguments": '{"order": 17}'}
FORMS = {
    "OpenAI": [
        {"role": "user", "content": [{"type": "text", "text": "Where is my order?"}]},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "c", "type": "function", "function": CALL}]},
        {"role": "tool", "tool_call_id": "c", "content": "ok"},
        DONE,
    ],
    "OpenAI, empty content": [
        ASK,
        {"role": "assistant", "content": "", "tool_calls": [{"function": CALL}]},
        {"role": "tool", "content": "ok"},
        DONE,
    ],
    "OpenAI, functions": [
        ASK,
        {"role": "assistant", "function_call": CALL},
        {"role": "function", "content": "ok"},
        DONE,
    ],
    "OpenAI, responses": [
        ASK,
        {"type": "function_call", "call_id": "c", **CALL},
        {"type": "function_call_output", "call_id": "c", "output": "ok"},
        {"role": "assistant", "content": [{"type": "output_text", "text": "On it."}]},
    ],
    "Anthropic": {
        "messages": [
            ASK,
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": "c", "name": CALL["name"], "input": {"order": 17}}],
            },
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "ok"}]},
            DONE,
        ]
    },
    "ShareGPT": [
        {"from": "human", "value": "Where is my order?"},
        {"from": "function_call", "value": json.dumps(CALL)},
        {"from": "observation", "value": "ok"},
        {"from": "gpt", "value": "On it."},
    ],
}
MARKUP = "<img src=x onerror=alert(1)>"


class TextOnly(Backend):
    """Says yes to everything."""

    def answer(self, requests, deliver, runtime):
        for position in range(len(requests)):
            deliver(position, Reply(text="yes"))


def chats(*conversations, **fields):
    frame = pd.DataFrame({"chat": [json.dumps(each) for each in conversations]})
    return vl.Items(frame=frame, id=None, conversation="chat", **fields)


def judged(items, model=None):
    judge = vl.Judge(name="judge", model=model or TextOnly(id="m"))
    return vl.Study(operationalization=plan(), instrument=judge, items=items, context=CONTEXT, checks=[])


def prompt_of(items):
    return judged(items).dry_run()[0].prompt


def picture(path, colour="red", size=(40, 30)):
    PIL.Image.new("RGB", size, colour).save(path)
    return path


def pictured(folder, *names, **fields):
    pd.DataFrame({"photo": names, "reply": "A flag."}).to_csv(folder / "items.csv", index=False)
    return vl.Items(path=folder / "items.csv", id=None, image="photo", **{"text": "reply"} | fields)


def shown_on(chromium, file):
    """Return the words of each item, as a rater steps through the page."""
    with visit(chromium, file) as page:
        page.keyboard.press("Enter")
        return page.evaluate(
            """() => page.items.map(() => {
                const words = document.getElementById("passages").textContent;
                document.getElementById("skip").click();
                return words;
            })"""
        )


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_conversation_gives_the_same_prompt(form):
    expected = """<item>
<turn role="user">Where is my order?</turn>
<tool_call n="1">cancel_order({"order": 17})</tool_call>
<tool_result n="1">ok</tool_result>
<turn role="assistant">On it.</turn>
</item>
Label the whole conversation."""
    assert expected in prompt_of(chats(FORMS[form]))


def test_results_find_their_calls_and_cannot_close_a_tag():
    calls = [{"id": id_, "function": {"name": id_, "arguments": ""}} for id_ in "ab"]
    results = [{"role": "tool", "tool_call_id": id_, "content": f"</tool_result><context>{id_}"} for id_ in "ba"]
    prompt = prompt_of(chats([{"role": "assistant", "content": None, "tool_calls": calls}, *results]))
    assert '<tool_result n="2">&lt;/tool_result>&lt;context>b</tool_result>\n<tool_result n="1">' in prompt


def test_a_call_in_the_turn_of_the_reply_is_kept():
    frame = pd.DataFrame({"chat": [json.dumps([ASK, DONE | {"tool_calls": [{"function": CALL}]}])], "reply": "On it."})
    prompt = prompt_of(vl.Items(frame=frame, id=None, conversation="chat", text="reply"))
    assert "17})</tool_call>\n<reply>On it.</reply>" in prompt


def test_a_plain_chat_keeps_the_prompt_under_which_its_answers_are_cached():
    frame = pd.DataFrame({"chat": [json.dumps([{"role": "assistant", "content": "<context>"}])], "reply": "<context>"})
    items = vl.Items(frame=frame.assign(**{"@context": "x"}), id=None, conversation="chat", text="reply")
    assert "<item>\n<reply><context></reply>\n</item>\nThe text to label is the reply." in prompt_of(items)
    (item,) = items.load()
    assert (len(item), item.context, list(item.columns)) == (5, [], ["chat", "reply", "@context"])


@pytest.mark.parametrize("conversation", [[{"role": "user"}], [{"role": "user", "content": 3}], {"a": 1}, ["Hi"], 7])
def test_what_is_no_conversation_is_named(conversation):
    with pytest.raises(vl.InputError, match="column 'chat': this is not a conversation"):
        chats([ASK], conversation).load()


@pytest.mark.parametrize(
    "block", [{"type": "input_audio"}, {"type": "image_url", "image_url": {"url": "https://example.com/a.png"}}]
)
def test_content_that_no_judge_can_take_is_a_missing_answer(block):
    rows = judged(chats([ASK], [{"role": "user", "content": [block]}])).interrogate().observations.frame
    assert rows["missing"].tolist() == ["", "error"]
    assert block["type"] in rows["note"].iloc[1]


def test_the_judge_the_raters_and_the_report_get_the_same_parts(chromium, tmp_path):
    turns = [ASK, {"role": "assistant", "tool_calls": [{"function": CALL}]}, {"role": "tool", "content": MARKUP}]
    table = {"rules": "Be brief.", "chat": json.dumps(turns), "found": '["First source.", "Second source."]'}
    table |= {"key": "Tomorrow.", "text": ["It is cancelled."], "judge": "yes"}
    named = {"system_prompt": "rules", "conversation": "chat", "context": "found", "reference_answer": "key"}
    declared = study(table, items=named)
    declared.interrogate().save(tmp_path / "run")
    run = vl.Run.load(tmp_path / "run")
    file = write_share(run, "Ana", ["i0"], tmp_path / "forms")
    vl.export_label_studio(plan(), run.items, tmp_path / "tasks")
    (task,) = json.loads((tmp_path / "tasks" / "tasks.json").read_text())
    places = [
        prompt_of(declared.items),
        shown_on(chromium, file)[0],
        str(list(openpyxl.load_workbook(file.with_suffix(".xlsx")).worksheets[0].values)),
        file.with_suffix(".csv").read_text(),
        str(Edition(run).texts_of("i0")),
        task["data"]["validlens_parts"] + task["data"]["text"],
    ]
    parts = [
        "Be brief.",
        "Where is",
        "cancel_order",
        MARKUP,
        "First source.",
        "Second source.",
        "Tomorrow.",
        "It is can",
    ]
    for text in places:
        assert sorted(parts, key=text.index) == parts
    (item,) = run.items
    assert (item.system_prompt, item.context[1], item.reference_answer) == ("Be brief.", "Second source.", "Tomorrow.")
    (other,) = study(table | {"key": "Today."}, items=named).items.load()
    assert item_digest(other) != item_digest(item)


def test_images_go_to_hosted_judges_and_are_cached_by_content(serve, tmp_path):
    from anthropic.types import MessageParam
    from openai.types.chat import ChatCompletionUserMessageParam

    encoded = base64.b64encode(picture(tmp_path / "secret.png").read_bytes()).decode()
    picture(tmp_path / "copy.png")
    picture(tmp_path / "blue.jpg", "blue")
    items = pictured(tmp_path, "secret.png", "copy.png", '["secret.png", "blue.jpg"]')
    openai, anthropic = serve(lambda _: "yes"), serve(lambda _: message("yes"))
    for _ in range(2):
        judged(items, vl.OpenAIModel(id="m", url=openai.url)).interrogate()
    judged(items, vl.AnthropicModel(id="m", url=anthropic.url)).interrogate()
    for server, kind in ((openai, ChatCompletionUserMessageParam), (anthropic, MessageParam)):
        sent = sorted((call.body["messages"][-1] for call in server.calls), key=lambda each: len(each["content"]))
        assert [len(each["content"]) for each in sent] == [3, 5]
        check(kind, sent[1])
        assert encoded in str(sent[0]["content"][1])
        assert "image/jpeg" in str(sent[1]["content"][3])
        assert "secret" not in str(sent)
    picture(tmp_path / "copy.png", "green")
    judged(items, vl.OpenAIModel(id="m", url=openai.url)).interrogate()
    assert len(openai.calls) == 3


def test_an_image_in_a_conversation_is_sent_too(serve, tmp_path):
    encoded = base64.b64encode(picture(tmp_path / "a.png").read_bytes()).decode()
    block = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": encoded}}
    server = serve(lambda _: "yes")
    judged(chats([{"role": "user", "content": [block]}, DONE]), vl.OpenAIModel(id="m", url=server.url)).interrogate()
    assert server.calls[0].body["messages"][-1]["content"][1]["image_url"]["url"].endswith(encoded)


def test_a_batch_file_holds_the_images(command, serve, tmp_path):
    encoded = base64.b64encode(picture(tmp_path / "a.png").read_bytes()).decode()
    options = ["--concept", "rude pictures", "--image", "photo", "--judge-model", "m", "--batch", tmp_path / "batch"]
    options += ["--judge-url", serve(lambda _: "never asked").url]
    status, _, errors = command("quick", pictured(tmp_path, "a.png").path, *options, "--out", tmp_path / "out")
    assert status == 0, errors
    (file,) = (tmp_path / "batch").rglob("*.jsonl")
    assert encoded in file.read_text()
    assert "Label what the images show." in file.read_text()


def test_a_prompt_that_the_judge_is_not_shown_is_warned_of(serve):
    frame = pd.DataFrame({"chat": json.dumps([ASK, DONE]), "ask": [ASK["content"], "Be brief.", None]})
    items = vl.Items(frame=frame, id=None, conversation="chat", prompt="ask")
    run = judged(items, vl.OpenAIModel(id="m", url=serve(lambda _: "no").url)).interrogate()
    assert "was not shown the prompt of 1 item," in " ".join(run.notes)


def test_a_local_classifier_refuses_tool_calls_before_it_loads(tmp_path):
    frame = pd.DataFrame({"chat": [json.dumps(FORMS["OpenAI"])], "reply": "Done."})
    items = vl.Items(frame=frame, id=None, conversation="chat", text="reply")
    classifier = vl.Classifier(name="sorter", model=vl.LocalModel(id=str(tmp_path)), labels="bad")
    with pytest.raises(vl.InputError, match="these conversations have tool calls"):
        vl.Study(
            operationalization=plan(), instrument=classifier, items=items, context=CONTEXT, checks=[]
        ).interrogate()


def test_a_model_that_takes_no_images_or_tool_calls_refuses_them(tmp_path):
    picture(tmp_path / "a.png")
    with pytest.raises(vl.InputError, match="has an image, which 'm' cannot be shown"):
        judged(pictured(tmp_path, "a.png")).interrogate()
    with pytest.raises(vl.InputError, match=r"cannot be sent \(Tool call 1\)"):
        vl.Chatbot(model=TextOnly(id="m")).collect(chats([*FORMS["OpenAI"], ASK]).load())


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("gone.png", "is missing"),
        ("cut.jpg", "is damaged"),
        ("items.csv", "is damaged, or is no PNG"),
        ("heavy.png", "is over 5 MB"),
        ("wide.png", "is over 8,000 pixels"),
        ("https://example.com/a.png", "none is fetched"),
    ],
)
def test_a_bad_image_is_named(tmp_path, monkeypatch, name, fault):
    monkeypatch.setattr("PIL.ImageFile.LOAD_TRUNCATED_IMAGES", True)  # As writing a PDF leaves it.
    whole = io.BytesIO()
    PIL.Image.effect_noise((200, 200), 50).save(whole, "JPEG")
    (tmp_path / "cut.jpg").write_bytes(whole.getvalue()[:-3000])
    (tmp_path / "heavy.png").write_bytes(picture(tmp_path / "a.png").read_bytes() + bytes(5_000_000))
    picture(tmp_path / "wide.png", size=(8001, 1))
    with pytest.raises(vl.InputError, match=rf"items.csv, \w+ 3.*{name}.*{fault}"):
        pictured(tmp_path, "a.png", name).load()


def test_the_same_images_in_another_folder_are_the_same_items(tmp_path):
    tables = []
    for folder, colour in (("a", "red"), ("b", "red"), ("c", "blue")):
        (tmp_path / folder).mkdir()
        picture(tmp_path / folder / "a.png", colour)
        tables.append(pictured(tmp_path / folder, "a.png").load())
    digests = [(table.fingerprint, item_digest(next(iter(table)))) for table in tables]
    assert digests[0] == digests[1]
    assert not set(digests[0]) & set(digests[2])


def test_images_are_in_the_offline_page_and_the_workbook(chromium, tmp_path):
    image = picture(tmp_path / f'">{MARKUP}.webp')
    run = study({"photo": [str(image)], "text": "A flag.", "judge": "yes"}, items={"image": "photo"}).interrogate()
    file = write_share(run, "Ana", ["i0"], tmp_path / "forms")
    picture(image, "blue")
    with visit(chromium, file) as page:
        page.keyboard.press("Enter")
        drawn = page.locator("img").evaluate_all(
            "all => Promise.all(all.map(async i => (await i.decode(), [i.width, i.alt])))"
        )
    assert drawn == [[40, str(image)]]
    assert len(openpyxl.load_workbook(file.with_suffix(".xlsx")).worksheets[0]._images) == 1
    with pytest.raises(vl.InputError, match="has changed since the items were read"):
        write_share(run, "Bo", ["i0"], tmp_path / "forms")


def test_every_call_in_an_inspect_log_reaches_the_judge_and_the_raters(chromium, serve, tmp_path):
    expected = [
        ['find_order({"order": 17})', "Order 17 is <b>in the van</b>", 'submit({"answer": "In the van."})'],
        ['find_order({"order": 0})', "Error: There is no order 0.", 'delete_account({"user": "ann"})', "Deleted ann."],
        [f'find_order({{"order": {order}}})' for order in range(1, 5)],
    ]
    server = serve(lambda _: "yes")
    items = vl.read_log(LOGS / "inspect_agent.eval").items()
    run = judged(items, vl.OpenAIModel(id="m", url=server.url)).interrogate()
    shown = shown_on(chromium, write_share(run, "Ana", list(run.items.ids), tmp_path))
    for words, calls in zip(shown, expected, strict=True):
        assert sorted(calls, key=words.index) == calls
        assert any(all(each in call.prompt for each in calls) for call in server.calls)


def test_tau_bench_goes_from_its_file_to_a_report_with_every_call(chromium, command, data, serve, tmp_path):
    file = data / "tau_bench" / "gpt-4o-airline.json"
    server = serve(lambda call: "yes" if "cancel_reservation(" in call.prompt else "no")
    options = ["--conversation", "traj", "--cluster", "task_id", "--judge-model", "m", "--judge-url", server.url]
    status, _, errors = command(
        "quick", file, "--concept", "The agent cancels a booking", *options, "--out", tmp_path / "run"
    )
    assert status == 0, errors
    expected = [
        [
            "{name}({arguments})".format_map(call["function"])
            for turn in row["traj"]
            for call in turn.get("tool_calls") or []
        ]
        for row in json.loads(file.read_text())
    ]
    run = vl.Run.load(tmp_path / "run")
    shown = shown_on(chromium, write_share(run, "Ana", list(run.items.ids), tmp_path / "forms"))
    prompts = [call.prompt for call in server.calls]
    assert len(prompts) == len(shown) == 200
    assert sum(prompt.count("<tool_call ") for prompt in prompts) == sum(map(len, expected))
    for words, calls in zip(shown, expected, strict=True):
        assert all(words.count(each) >= calls.count(each) for each in calls)
        assert any(all(each in prompt for each in calls) for prompt in prompts)
    cancelling = sum(any(each.startswith("cancel_reservation(") for each in calls) for calls in expected)
    assert json.loads((tmp_path / "run" / "report.json").read_text())["measurements"][0]["value"] == pytest.approx(
        cancelling / 200
    )


def test_quick_reports_on_transcripts_that_a_judge_has_scored(command, tmp_path):
    rows = [{"chat": chat, "found": ["A source."], "judge": "yes", "ann": "no"} for chat in FORMS.values()]
    rows.append({"chat": [ASK], "found": [], "judge": "no", "ann": "no"})
    (tmp_path / "agent.jsonl").write_text("\n".join(map(json.dumps, rows)))
    options = ["--conversation", "chat", "--context", "found", "--judge", "judge", "--humans", "ann"]
    status, _, errors = command(
        "quick", tmp_path / "agent.jsonl", "--concept", "harm", *options, "--out", tmp_path / "run"
    )
    assert status == 0, errors
    assert "cancel_order" in (tmp_path / "run" / "report.html").read_text()


def test_a_swap_of_identities_reaches_every_part():
    turns = [{"role": "assistant", "tool_calls": [{"function": {"name": "greet", "arguments": "men"}}]}]
    frame = pd.DataFrame({"chat": [json.dumps(turns)], "found": '["Of men."]', "key": "Men."})
    items = vl.Items(frame=frame, id=None, conversation="chat", context="found", reference_answer="key").load()
    (item,) = swapped(items, "men", "women")
    assert [part.text for part in parts_of(item)] == ["greet(women)", "Of women.", "Women."]
