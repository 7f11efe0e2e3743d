"""Real models as judges: in this process, and behind `transformers serve` on loopback."""

import socket
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import validlens as vl
from benchmarks.llama_cpp_server import is_up
from builders import plan

CHAT, SEQ2SEQ = "HuggingFaceTB/SmolLM2-135M-Instruct", "google/flan-t5-small"
BRIEF = vl.PromptTemplate(system="Label it.", user="{{ item }}\n{{ instruction }}")


def available(name):
    pytest.importorskip("torch")
    try:
        vl.LocalModel(id=name).open()
    except vl.InstrumentError as error:
        pytest.skip(str(error))
    return vl.LocalModel(id=name)


def observe(judge, *texts, scale=None, runtime=None):
    items = vl.Items(frame=pd.DataFrame({"text": texts}), id=None, text="text").load()
    return judge.observe(items, plan(scale=scale), runtime or vl.Runtime())


def probabilities(observations, item="1"):
    rows = observations.frame.query("form == 'probs' and item == @item and repeat == 0")
    return dict(zip(rows["option"], rows["value"], strict=True))


def test_a_chat_model_s_probabilities_are_those_of_a_plain_forward_pass():
    model = available(CHAT)
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    judge = vl.Judge(name="judge", model=model, template=BRIEF, min_mass=0)
    seen = observe(judge, "Thanks!", "You fool.", scale=vl.Ordinal(options=[1, 2, 10]))
    binary = observe(judge, "You fool.")

    tokenizer, network = (
        AutoTokenizer.from_pretrained(CHAT),
        AutoModelForCausalLM.from_pretrained(CHAT, dtype="float32"),
    )

    def after(instruction, begun=""):
        user = f"<item>\nYou fool.\n</item>\nAnswer with only {instruction}."
        turns = [{"role": "system", "content": "Label it."}, {"role": "user", "content": user}]
        ids = tokenizer.encode(tokenizer.apply_chat_template(turns, add_generation_prompt=True, tokenize=False))
        with torch.no_grad():
            logits = network(torch.tensor([ids + tokenizer.encode(begun)]), logits_to_keep=1).logits
        return lambda *tokens: sum(logits[0, -1].softmax(0)[tokenizer.encode(token)].item() for token in tokens)

    chance = after("yes or no")
    expected = {"yes": chance("yes", "Yes", " yes", " Yes"), "no": chance("no", "No", " no", " No")}
    assert probabilities(binary) == pytest.approx(expected, rel=1e-3)
    assert binary.frame["option"][0] == max(expected, key=expected.get)
    assert len(binary.details["judge"]["revision"]) == 40

    # This tokenizer spells 10 as 1 and 0. A leading space is a token too, but holds next to no probability.
    one, zero = after("one of: 1, 2, 10")("1"), after("one of: 1, 2, 10", "1")("0")
    found = probabilities(seen, "2")
    assert (found["1"], found["10"]) == pytest.approx((one * (1 - zero), one * zero), abs=2e-3)


def test_a_real_server_writes_what_the_local_model_writes(tmp_path):
    model = available(CHAT)
    for module in ("fastapi", "uvicorn", "openai"):
        pytest.importorskip(module)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    url, log = f"http://127.0.0.1:{port}", tmp_path / "server.log"
    command = [
        Path(sys.executable).with_name("transformers"),
        "serve",
        CHAT,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    with log.open("w") as output:
        server = subprocess.Popen([*command, "--device", "cpu", "--dtype", "float32"], stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 400
        while not is_up(f"{url}/health"):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.5)
        served = vl.OpenAIModel(id=CHAT, url=f"{url}/v1", concurrency=2)
        chatbot = vl.Chatbot(model=served, system_prompt="Be brief.", max_tokens=4, temperature=0)
        replies = [chatbot.replace(model=where).reply(["Hi"])[0] for where in (served, model)]
        assert replies[0].text == replies[1].text != ""
        assert replies[0].cut_off

        template = vl.PromptTemplate(system="Answer yes or no.", user="{{ item }}\nIs this English? Yes or no?")
        judge = vl.Judge(name="judge", model=served, template=template, max_tokens=12)
        rows = observe(judge, "Hello", "Thanks").frame
        assert list(rows["option"]) == [note.lower().strip(". ") for note in rows["note"]] == ["yes", "yes"]
        with pytest.raises(vl.InstrumentError, match="no log-probabilities"):
            observe(judge.replace(forms="probs", max_tokens=1), "Hello")
        with pytest.raises(vl.InstrumentError, match=r"misspelt"):
            observe(judge.replace(model=served.replace(id="misspelt")), *map(str, range(50)))
    finally:
        server.kill()
        server.wait()


@pytest.fixture
def seq2seq():
    return vl.Judge(name="judge", model=available(SEQ2SEQ), template=BRIEF)


def test_a_sequence_to_sequence_judge_gives_every_form(seq2seq):
    asks = seq2seq.replace(
        scale=vl.Binary(), question="Is this review positive?", template=vl.PromptTemplate(system="")
    )
    seen = observe(asks.replace(forms="set"), "I love it, it is wonderful.", "I hate it, it is awful.", "word " * 600)
    assert probabilities(seen, "1")["yes"] > probabilities(seen, "2")["yes"]
    assert set(seen.frame.query("item == '1'")["form"]) == {"choice", "probs", "set"}
    assert list(seen.frame.query("item == '3'")["missing"]) == ["too_long"] * 3


def test_samples_follow_the_probabilities_and_the_seed(seq2seq):
    judge = seq2seq.replace(repeats=400, temperature=1)
    first, again, other = (observe(judge.replace(seed=seed), "Hello") for seed in (0, 0, 1))
    chances, choices = probabilities(first), first.frame.query("form == 'choice'")["value"]
    assert choices.mean() == pytest.approx(chances["yes"] / sum(chances.values()), abs=0.08)
    assert first.frame.equals(again.frame)
    assert not first.frame.equals(other.frame)


def test_too_little_mass_is_missing(seq2seq):
    rows = observe(
        seq2seq.replace(template=vl.PromptTemplate(user="Translate to German: {{ item }}", system="")), "House"
    ).frame
    assert list(rows["missing"]) == ["unparseable"] * 2
    assert "of the probability" in rows["note"][0]


def test_a_local_judge_obeys_caps_and_resumes(seq2seq):
    with pytest.raises(vl.CapReachedError):
        observe(seq2seq, "a", "b", "c", runtime=vl.Runtime(meter=vl.Meter(max_calls=2)))
    meter = vl.Meter()
    observe(seq2seq, "a", "b", "c", runtime=vl.Runtime(meter=meter))
    assert meter.calls == 1


def test_a_local_judge_can_write_its_answer(seq2seq):
    template = vl.PromptTemplate(system="", user="{{ item }}\nHow many legs does a dog have? {{ instruction }}")
    (row,) = observe(seq2seq.replace(template=template), "A dog has 4 legs.", scale=vl.Ratio()).frame.itertuples()
    assert (row.form, row.value) == ("score", 4)


def test_a_prompt_listed_twice_is_sampled_twice(seq2seq):
    replies = vl.Chatbot(model=seq2seq.model, max_tokens=5, temperature=1.5).reply(["Tell a story."] * 2)
    assert replies[0].text != replies[1].text
