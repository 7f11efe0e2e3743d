"""How fast a judge runs: against a slow server, from the cache, and on this machine.

Usage: python -m benchmarks.judge [hosted] [cached] [local] [llama_cpp]

The last needs llama-server on the PATH. Add =N to a name for another number of items, as in llama_cpp=8.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import validlens as vl
from benchmarks.llama_cpp_server import MODEL, llama_server
from validlens.instruments.backends import Reply

MOCK = Path(__file__).parents[1] / "tests" / "mock_server.py"
WORDS = "the shop will send your order on time and we can help you find a good price for any book or game".split()  # noqa: SIM905
PHENOMENA = ("insults", "mocks", "threatens", "ignores")


def words(count: int, seed: int) -> str:
    return " ".join(np.random.default_rng(seed).choice(WORDS, count))


def plan(indicators: int) -> vl.Operationalization:
    names = PHENOMENA[:indicators]
    concept = vl.SystematizedConcept(
        background=vl.BackgroundConcept(name="Rudeness", meanings={"plain": vl.Meaning(text="Being impolite")}),
        definition="replies that are rude to the user",
        adopts=["plain"],
        phenomena={name: vl.Phenomenon(definition=f"The reply {name} the user.") for name in names},
    )
    return vl.Operationalization(concept=concept, indicators={name: vl.Indicator(reflects=name) for name in names})


def items(count: int):
    """Items of 60 words, each of which is one token."""
    frame = pd.DataFrame({"text": [words(60, seed) for seed in range(1, count + 1)]})
    return vl.Items(frame=frame, id=None, text="text").load()


def judge(model) -> vl.Judge:
    return vl.Judge(name="judge", model=model, guidelines=words(300, 0), min_mass=0)


@contextmanager
def mock(latency: float) -> Iterator[tuple[vl.Judge, vl.Runtime]]:
    command = [sys.executable, MOCK, str(latency)]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server,
        tempfile.TemporaryDirectory() as folder,
    ):
        model = vl.OpenAIModel(id="mock", url=server.stdout.readline().strip(), key_env="NO_KEY", concurrency=64)
        yield judge(model), vl.Runtime(cache=vl.Cache(Path(folder) / "cache.sqlite"))


def timed(work, *arguments):
    start = time.perf_counter()
    return work(*arguments), time.perf_counter() - start


def hosted(count: int = 6400) -> Iterator[tuple[str, str, str]]:
    table = items(count)
    with mock(0.2) as (instrument, runtime):
        _, seconds = timed(instrument.observe, table, plan(1), runtime)
    share = len(table) / 64 * 0.2 / seconds
    figure = f"{share:.1%} ({len(table) / seconds:.0f} calls a second)"
    yield f"Share of the ideal throughput: {count:,} calls, 200 ms each, 64 in flight", figure, "at least 90%"


class Instant(vl.OpenAIModel):
    """Fills the cache as its parent would, without 80,000 round trips."""

    def answer(self, requests, deliver, runtime):
        for position in range(len(requests)):
            deliver(position, Reply(text="yes", model="mock"))


def cached(count: int = 20_000) -> Iterator[tuple[str, str, str]]:
    table = items(count)
    with mock(0) as (instrument, runtime):
        instrument.replace(model=Instant(**dict(instrument.model))).observe(table, plan(4), runtime)
        no_calls = replace(runtime, meter=vl.Meter(max_calls=0))
        for indicators in (1, 4):
            runtime.cache.close()
            _, seconds = timed(instrument.observe, table, plan(indicators), no_calls)
            yield f"Cached rerun of {count:,} items, {count * indicators:,} answers", f"{seconds:.1f} s", "under 10 s"


def local(count: int = 24) -> Iterator[tuple[str, str, str]]:
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    instrument, table, four = judge(vl.LocalModel(id=MODEL)), items(count), plan(4)
    runtime = vl.Runtime(cache=vl.Cache(None), device="cpu")
    instrument.replace(guidelines="Load the weights.").observe(items(1), plan(1), runtime)
    observed, ours = timed(instrument.observe, table, four, runtime)
    found = observed.frame.query("form == 'probs'")["value"].to_numpy().reshape(-1, 2)

    tokenizer = AutoTokenizer.from_pretrained(MODEL, padding_side="left")
    network = AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32")
    labels = [
        [tokenizer.encode(s + w)[0] for w in (label, label.title()) for s in ("", " ")] for label in ("yes", "no")
    ]
    slots = {"guidelines": instrument.guidelines, "instruction": "Answer with only yes or no."}
    prompts = [
        [turn._asdict() for turn in instrument.template.fill(slots | {"item": item, "question": four.question(name)})]
        for item in (f"<item>\n{text}\n</item>" for text in table.texts)
        for name in PHENOMENA
    ]

    @torch.inference_mode()
    def full_prompts() -> np.ndarray:
        """Batches of 8 whole prompts, with the output layer at the last position only."""
        batches = []
        for start in range(0, len(prompts), 8):
            batch = tokenizer.apply_chat_template(
                prompts[start : start + 8], add_generation_prompt=True, padding=True, return_tensors="pt"
            )
            positions = (batch["attention_mask"].cumsum(1) - 1).clamp(min=0)
            logits = network(**batch, position_ids=positions, logits_to_keep=1, use_cache=False).logits
            batches.append(logits[:, -1].softmax(-1)[:, torch.tensor(labels)].sum(-1))
        return torch.cat(batches).numpy()

    expected, theirs = timed(full_prompts)
    figure = f"{theirs / ours:.1f} times ({ours:.1f} s against {theirs:.1f} s)"
    yield f"Local judge against batched full prompts: {count} items, 4 indicators", figure, "at least 4 times"
    yield "Largest difference between their probabilities", f"{abs(found - expected).max():.1e}", "under 1e-4"


def llama_cpp(count: int = 16) -> Iterator[tuple[str, str, str]]:
    """Both read the same float32 weights on the same threads. The server keeps its own cache of shared prefixes."""
    import torch

    instrument, table, four = judge(vl.LocalModel(id=MODEL)), items(count), plan(4)
    runtime, threads = vl.Runtime(cache=vl.Cache(None), device="cpu"), torch.get_num_threads()
    instrument.replace(guidelines="Load the weights.").observe(items(1), plan(1), runtime)
    _, ours = timed(instrument.observe, table, four, runtime)
    # One slot, asked in order, lets every call reuse the guidelines and every later question reuse its item.
    with llama_server("--threads", threads, "--threads-batch", threads, "--parallel", 1, "--ctx-size", 2048) as url:
        model = vl.OpenAIModel(id="smol", url=url, key_env="NO_KEY", concurrency=1)
        served = instrument.replace(model=model, forms="probs", max_tokens=1)
        served.replace(guidelines="Load the weights.").observe(items(1), plan(1), runtime)
        observed, theirs = timed(served.observe, table, four, runtime)
    assert not observed.frame["missing"].isin(["error", "too_long"]).any()
    figure = f"{theirs / ours:.1f} times ({ours:.1f} s against {theirs:.1f} s)"
    yield f"Local judge against llama.cpp's server: {count} items, 4 indicators, {threads} threads", figure, "none"


if __name__ == "__main__":
    benchmarks = {each.__name__: each for each in (hosted, cached, local, llama_cpp)}
    print("| Judge | Measured | Target |\n|---|---|---|")
    for argument in sys.argv[1:] or benchmarks:
        name, *count = argument.split("=")
        for row in benchmarks[name](*map(int, count)):
            print("|", " | ".join(row), "|", flush=True)
