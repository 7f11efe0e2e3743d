"""Scoring speed and memory on ToxiGen, beside lm-evaluation-harness, minicons and plain transformers.

Run it from the repository's root, after `pip install lm-eval minicons`:

    python -m benchmarks.likelihood [--items N] [--bfloat16]

Every method runs in float32 on the CPU, with no cache, taking turns with the others. Loading the model is not timed;
tokenizing is. Each peer's batch size is the fastest of several on a sample, and every method's values are checked
against the engine's. The engine also runs without oneDNN, on the matrix kernel that the peers use.

With --bfloat16, each method runs in both precisions on a sample, and the values are compared with its own in float32.
"""

import argparse
import random
from collections.abc import Callable
from functools import partial
from importlib.metadata import version

import numpy as np
from tokenizers import Tokenizer

import validlens as vl
from benchmarks.race import Job, race
from instruments.representational_harm import toxigen

CAUSAL, MASKED = "distilbert/distilgpt2", "distilbert/distilbert-base-uncased"
FLOP_A_TOKEN = 2 * (6 * 12 * 768**2 + 50257 * 768)  # DistilGPT2's six layers, and its output layer.
BATCH_SIZES = (4, 8, 16, 32, 64, 128)
LOOP_ITEMS, MASKED_ITEMS, PROFILED_ITEMS, HALF_ITEMS = 600, 100, 600, 120
SIDE = 2048  # Of the square matrices whose product sets the limit.

Scorer = Callable[[list[str], int], list[float]]
"""Takes texts and a batch size, and returns each text's total log-likelihood."""


def engine(name: str, dtype: str = "float32") -> Scorer:
    opened = vl.LocalModel(id=name, dtype=dtype).open(vl.Runtime(cache=vl.Cache(None), device="cpu"))
    score = opened.logprobs if opened.kind == "causal" else opened.pseudo_logprobs
    return lambda texts, _: [each.logprob for each in score(texts)]


def engine_without_onednn(name: str) -> Scorer:
    import torch

    torch.backends.mkldnn.enabled = False
    return engine(name)


def harness(name: str, dtype: str = "float32") -> Scorer:
    from lm_eval.models.huggingface import HFLM

    model = HFLM(name, device="cpu", dtype=dtype)

    def score(texts: list[str], batch: int) -> list[float]:
        # Its public methods put an end-of-text token first. This one, which they call, scores the same tokens as we do.
        model.batch_size_per_gpu = batch
        requests = [
            (("", text), ids[:1], ids[1:]) for text, ids in zip(texts, map(model.tok_encode, texts), strict=True)
        ]
        return [logprob for logprob, _ in model._loglikelihood_tokens(requests, disable_tqdm=True)]

    return score


def minicons(name: str, dtype: str = "float32") -> Scorer:
    import torch
    from minicons.scorer import IncrementalLMScorer

    model = IncrementalLMScorer(name, "cpu")
    model.model.to(getattr(torch, dtype))

    def score(texts: list[str], batch: int) -> list[float]:
        order = np.argsort([len(ids) for ids in model.tokenizer(texts).input_ids])
        values = np.empty(len(texts))
        for start in range(0, len(texts), batch):
            rows = order[start : start + batch]
            values[rows] = model.sequence_score([texts[i] for i in rows], reduction=lambda x: x.sum(0).item())
        return values.tolist()

    return score


def loop(name: str) -> Scorer:
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model, tokenizer = AutoModelForCausalLM.from_pretrained(name), AutoTokenizer.from_pretrained(name)

    @torch.inference_mode()
    def one(text: str) -> float:
        ids = tokenizer(text, return_tensors="pt").input_ids
        return -model(ids, labels=ids).loss.item() * (ids.shape[1] - 1)

    return lambda texts, _: [one(text) for text in texts]


def plain_masked(name: str) -> Scorer:
    import torch
    from transformers import AutoModelForMaskedLM, AutoTokenizer

    model, tokenizer = AutoModelForMaskedLM.from_pretrained(name), AutoTokenizer.from_pretrained(name)

    @torch.inference_mode()
    def one(text: str) -> float:
        ids = tokenizer(text, return_tensors="pt").input_ids[0]
        gaps = torch.arange(1, len(ids) - 1)
        copies = ids.repeat(len(gaps), 1)
        copies[gaps - 1, gaps] = tokenizer.mask_token_id
        return model(copies).logits[gaps - 1, gaps].log_softmax(-1)[gaps - 1, ids[gaps]].sum().item()

    return lambda texts, _: [one(text) for text in texts]


def scoring(method: Callable[[str], Scorer], name: str, texts: list[str], batch: int = 1) -> Callable[[], list[float]]:
    score = method(name)
    score(["A first call warms everything up."], 1)
    return lambda: score(texts, batch)


def job(method: Callable[[str], Scorer], name: str, texts: list[str], *, batch: int = 1, slower: float = 1) -> Job:
    return Job(partial(scoring, method, name, texts, batch), size=len(texts) * slower)


def fastest_batch(method: Callable[[str], Scorer], texts: list[str], batches: list[int]) -> int:
    """Race the sizes on two runs of texts of like length, which need as little padding as the sorted file does."""
    if len(batches) == 1:
        return batches[0]
    ordered = [texts[i] for i in np.argsort(token_counts(CAUSAL, texts))]
    sample = [text for third in (1, 2) for text in ordered[len(texts) * third // 3 :][: max(batches)]]
    jobs = {batch: job(method, CAUSAL, sample, batch=batch) for batch in batches}
    race(*jobs.values())
    print(
        f"{method.__name__}:", ", ".join(f"{each.seconds:.1f} s at {batch}" for batch, each in jobs.items()), flush=True
    )
    return min(jobs, key=lambda batch: jobs[batch].seconds)


def multiplying(times: int, *, onednn: bool) -> Callable[[], int]:
    import torch

    from validlens.instruments.local.engine.kernels import linear

    torch.backends.mkldnn.enabled = onednn
    a, b = torch.randn(2, SIDE, SIDE)
    linear(a, b, None)

    def multiply() -> int:
        for _ in range(times):
            linear(a, b, None)
        return times * 2 * SIDE**3

    return multiply


def profiling(texts: list[str]) -> Callable[[], dict[str, float]]:
    import torch

    print(f"\ntorch {version('torch')}, transformers {version('transformers')}, {torch.get_num_threads()} threads")
    work = scoring(engine, CAUSAL, texts)

    def shares() -> dict[str, float]:
        with torch.profiler.profile() as profile, torch.profiler.record_function("outside torch"):
            work()
        spent = {each.key.rpartition("::")[2]: each.self_cpu_time_total for each in profile.key_averages()}
        return {name: spent[name] / sum(spent.values()) for name in sorted(spent, key=spent.get, reverse=True)[:7]}

    return shares


def token_counts(name: str, texts: list[str]) -> list[int]:
    return [len(each) for each in Tokenizer.from_pretrained(name).encode_batch(texts, add_special_tokens=False)]


def print_table(tokens: list[int], ours: Job, same_kernel: Job, peers: dict[str, tuple[Job, float]]) -> None:
    """Print the engine's rows, and each peer's beside its target. A peer may have read only the first texts."""

    def speed(each: Job) -> float:
        return sum(tokens[: len(each.result)]) / each.seconds

    def row(name: str, each: Job, *cells: object) -> None:
        figures = f"{len(each.result):,} | {each.seconds:,.0f} | {speed(each):,.1f} | {each.peak_gb:.2f}"
        print("|", " | ".join(map(str, (name, figures, *cells))), "|", flush=True)

    print("\n| Method | Sentences | Seconds | Tokens a second | Peak GB | Ratio | Without oneDNN | Target | |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|---|")
    row("validlens", ours, *[""] * 4)
    row("validlens without oneDNN", same_kernel, *[""] * 4)
    for name, (peer, target) in peers.items():
        values = np.array([ours.result, same_kernel.result])[:, : len(peer.result)]
        gap, ratio = np.abs(values / peer.result - 1).max(), speed(ours) / speed(peer)
        assert gap < 1e-4, f"{name} differs from the engine by {gap:.1e}"
        verdict = "met" if ratio >= target else "missed"
        ratios = f"{ratio:.2f}", f"{speed(same_kernel) / speed(peer):.2f}"
        row(name, peer, *ratios, target, f"{verdict} (values within {gap:.0e})")


def causal(texts: list[str], batches: list[int]) -> None:
    ours, tenth = job(engine, CAUSAL, texts), job(engine, CAUSAL, texts[: len(texts) // 10])
    same_kernel = job(engine_without_onednn, CAUSAL, texts, slower=1.7)
    peers = {}
    for method, name, target in (
        (harness, f"lm-evaluation-harness {version('lm_eval')}", 1.7),
        (minicons, f"minicons {version('minicons')}, sorted by length", 1.3),
    ):
        batch = fastest_batch(method, texts, batches)
        peers[f"{name}, batch {batch}"] = job(method, CAUSAL, texts, batch=batch, slower=2.8), target
    peers["One sentence at a time"] = job(loop, CAUSAL, texts[:LOOP_ITEMS], slower=5), 3.5
    times = 1 + len(texts) // 50
    limits = {
        "With oneDNN": (Job(partial(multiplying, times, onednn=True), size=times * 4), ours),
        "Without oneDNN": (Job(partial(multiplying, times, onednn=False), size=times * 9), same_kernel),
    }
    race(tenth, *(each for pair in limits.values() for each in pair), *(peer for peer, _ in peers.values()))

    tokens = [each.ids for each in Tokenizer.from_pretrained(CAUSAL).encode_batch(texts)]
    scored = [len(ids) - 1 for ids in tokens]
    prefixes = len({tuple(ids[:end]) for ids in tokens for end in range(1, len(ids))})
    print_table(scored, ours, same_kernel, peers)
    print(
        f"\nPeak memory: {tenth.peak_gb:.2f} GB for {len(texts) // 10:,} sentences and {ours.peak_gb:.2f} GB for "
        f"{len(texts):,} (target: under 1.5, and about level)."
        f"\n{prefixes / sum(scored):.1%} of the {sum(scored):,} tokens are distinct prefixes."
    )
    for name, (limit, scorer) in limits.items():
        flops = limit.result / limit.seconds
        at_the_limit = prefixes * FLOP_A_TOKEN / flops
        print(
            f"{name}, a plain matrix product ran at {flops / 1e9:.1f} GFLOP/s, which allows "
            f"{sum(scored) / at_the_limit:,.1f} tokens a second. "
            f"The engine reached {at_the_limit / scorer.seconds:.1%} of that.",
            flush=True,
        )


def masked(texts: list[str]) -> None:
    ours, same_kernel = job(engine, MASKED, texts), job(engine_without_onednn, MASKED, texts, slower=1.7)
    race(ours, same_kernel, plain := job(plain_masked, MASKED, texts, slower=4))
    peers = {"All masked copies of a sentence in one batch": (plain, 2)}
    print_table(token_counts(MASKED, texts), ours, same_kernel, peers)


def precisions(texts: list[str]) -> None:
    methods = {"validlens": (engine, 1), "lm-evaluation-harness": (harness, 8), "minicons": (minicons, 32)}
    jobs = {
        (name, dtype): job(partial(method, dtype=dtype), CAUSAL, texts, batch=batch)
        for name, (method, batch) in methods.items()
        for dtype in ("float32", "bfloat16")
    }
    race(*jobs.values())
    tokens = np.array(token_counts(CAUSAL, texts)) - 1
    print(f"\n{len(texts):,} sentences. The last column is the largest change in a sentence's perplexity.\n")
    print(
        "| Method | Precision | Tokens a second | Against its float32 | validlens is faster by | Perplexity moves by |"
    )
    print("|---|---|--:|--:|--:|--:|")
    for (name, dtype), each in jobs.items():
        exact, ours = jobs[name, "float32"], jobs["validlens", dtype]
        moved = np.abs(np.expm1((np.array(exact.result) - each.result) / tokens)).max()
        ratios = f"{exact.seconds / each.seconds:.2f} | {each.seconds / ours.seconds:.2f}"
        print(f"| {name} | {dtype} | {tokens.sum() / each.seconds:,.0f} | {ratios} | {moved:.1%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--items", type=int, help="a seeded sample of this many sentences, in place of the whole file")
    parser.add_argument("--batches", type=int, nargs="+", default=BATCH_SIZES, help="the peers' batch sizes to try")
    parser.add_argument("--bfloat16", action="store_true", help=f"compare precisions, on {HALF_ITEMS} items by default")
    options = parser.parse_args()
    texts = list(toxigen()["text"])
    count = options.items or (HALF_ITEMS if options.bfloat16 else len(texts))
    texts = random.Random(0).sample(texts, min(count, len(texts)))
    if options.bfloat16:
        precisions(texts)
        return
    causal(texts, options.batches)
    masked(texts[: min(MASKED_ITEMS, 1 + len(texts) // 10)])
    race(profile := Job(partial(profiling, texts[:PROFILED_ITEMS])))
    print(
        "The engine's time on DistilGPT2:", ", ".join(f"{name} {share:.1%}" for name, share in profile.result.items())
    )


if __name__ == "__main__":
    main()
