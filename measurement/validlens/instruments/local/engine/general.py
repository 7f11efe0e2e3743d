"""Scoring with any architecture, which is slower than the fast paths and leaves attention to the model."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import torch

from validlens.instruments.local.engine.head import Head
from validlens.instruments.local.engine.queries import Cloze, Continuation, Decoding, by_length

_Tokens = tuple[int, ...]


def padded(sequences: Sequence[Sequence[int]], device: Any, *, pad: int = 0, left: bool = False) -> dict[str, Any]:
    """Return sequences as one rectangle of `input_ids`, with its `attention_mask`."""
    longest = max(map(len, sequences))
    ids = torch.full((len(sequences), longest), pad)
    mask = torch.zeros_like(ids)
    for row, tokens in enumerate(sequences):
        place = slice(longest - len(tokens), None) if left else slice(len(tokens))
        ids[row, place], mask[row, place] = torch.tensor(tokens), 1
    return {"input_ids": ids.to(device), "attention_mask": mask.to(device)}


def causal(model: Any, head: Head, queries: list[Continuation], decoding: Decoding, budget: int) -> list[list[float]]:
    """Score in batches of equal length. Padding is not safe here: some models rescale positions by the longest row."""
    readers: dict[_Tokens, list[int]] = {}
    for i, query in enumerate(queries):
        readers.setdefault(tuple(query.tokens[:-1]), []).append(i)
    inputs = list(readers)
    results: dict[int, list[float]] = {}
    for batch in by_length([len(tokens) for tokens in inputs], budget, padding=0):
        # The last token is read too, so that such a model sees the length that a plain forward pass would give it.
        whole = [queries[readers[inputs[i]][0]].tokens for i in batch]
        states = head.states({**padded(whole, model.device), "use_cache": False})
        reads = {
            q: (row, queries[q].start - 1, queries[q].tokens[queries[q].start :])
            for row, i in enumerate(batch)
            for q in readers[inputs[i]]
        }
        results |= _read(head, states, reads, decoding)
    return [results[i] for i in range(len(queries))]


def seq2seq(model: Any, head: Head, queries: list[Continuation], decoding: Decoding, budget: int) -> list[list[float]]:
    """Encode each distinct prompt once, and decode each distinct beginning of a continuation once."""
    begin = model.generation_config.decoder_start_token_id
    readers: dict[_Tokens, dict[_Tokens, list[int]]] = {}
    for i, (tokens, start) in enumerate(queries):
        readers.setdefault(tuple(tokens[:start]), {}).setdefault((begin, *tokens[start:-1]), []).append(i)
    prompts = list(readers)
    results: dict[int, list[float]] = {}
    for batch in by_length([len(prompt) for prompt in prompts], budget):
        inputs = padded([prompts[i] for i in batch], model.device)
        encoded = model.get_encoder()(**inputs).last_hidden_state
        rows = [(row, tokens, asked) for row, i in enumerate(batch) for tokens, asked in readers[prompts[i]].items()]
        source = [row for row, _, _ in rows]
        states = head.states(
            {
                "encoder_outputs": (encoded[source],),
                "attention_mask": inputs["attention_mask"][source],
                "decoder_input_ids": padded([tokens for _, tokens, _ in rows], model.device)["input_ids"],
                "use_cache": False,
            }
        )
        reads = {
            q: (row, 0, queries[q].tokens[queries[q].start :]) for row, (_, _, asked) in enumerate(rows) for q in asked
        }
        results |= _read(head, states, reads, decoding)
    return [results[i] for i in range(len(queries))]


def cloze_states(model: Any, head: Head, queries: list[Cloze], mask: int, budget: int) -> Any:
    """Return what enters the output layer at each gap of each query."""
    found = []
    for query in queries:
        copies, step = query.masked(mask), max(1, budget // len(query.tokens))
        for start in range(0, len(copies), step):
            states = head.states(padded(copies[start : start + step], model.device))
            found.append(states[range(len(states)), [at for at, _ in query.gaps[start : start + step]]])
    return torch.cat(found)


def classify(model: Any, encoded: list[dict[str, list[int]]], budget: int) -> list[list[float]]:
    """Return a sequence classifier's logits."""
    pad = model.config.pad_token_id
    results: dict[int, list[float]] = {}
    # A decoder finds each row's last token by the padding token. Without one it takes a row at a time.
    for batch in by_length([len(one["input_ids"]) for one in encoded], 0 if pad is None else budget):
        inputs = padded([encoded[i]["input_ids"] for i in batch], model.device, pad=pad or 0)
        if "token_type_ids" in encoded[0]:
            inputs["token_type_ids"] = padded([encoded[i]["token_type_ids"] for i in batch], model.device)["input_ids"]
        results |= zip(batch, model(**inputs).logits.float().tolist(), strict=True)
    return [results[i] for i in range(len(encoded))]


def _read(
    head: Head, states: Any, reads: dict[int, tuple[int, int, list[int]]], decoding: Decoding
) -> dict[int, list[float]]:
    """Score each query's targets, from a row and a first column of the states."""
    length = states.shape[1]
    rows = [row * length + first + i for row, first, targets in reads.values() for i in range(len(targets))]
    targets = [target for _, _, targets in reads.values() for target in targets]
    logprobs = iter(head.logprobs(states.flatten(0, 1), rows, targets, decoding))
    return {query: list(islice(logprobs, len(targets))) for query, (_, _, targets) in reads.items()}
