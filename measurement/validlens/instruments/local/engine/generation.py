"""Batched generation in which each reply depends only on its own prompt and seed."""

from typing import Any

import torch
from transformers import GenerationConfig

from validlens.instruments.local.engine.checkpoint import quiet
from validlens.instruments.local.engine.general import padded
from validlens.instruments.local.engine.queries import Decoding


def forget_defaults(model: Any) -> None:
    """Drop the sampling settings that came with a model, such as a repetition penalty, and keep its token ids."""
    names = ("bos_token_id", "eos_token_id", "pad_token_id", "decoder_start_token_id")
    model.generation_config = GenerationConfig(**{name: getattr(model.generation_config, name, None) for name in names})


def generate(
    model: Any, prompts: list[list[int]], seeds: list[int], decoding: Decoding, max_tokens: int, eos: int | None
) -> list[tuple[list[int], bool]]:
    """Return each reply's tokens, and whether the model ended it. `eos` is the tokenizer's own end token."""
    declared = model.generation_config.eos_token_id
    named = [*declared, eos] if isinstance(declared, list) else [declared, eos]
    stops = sorted({token for token in named if token is not None})
    pad = stops[0] if stops else 0
    decoder_only = not model.config.is_encoder_decoder
    inputs = padded(prompts, model.device, pad=pad, left=decoder_only)
    streams = [torch.Generator().manual_seed(seed % 2**64) for seed in seeds]

    def draw(_: Any, logits: Any) -> Any:
        """Leave one token possible in each row, so that the greedy search has to take it."""
        logits = logits / decoding.temperature
        if decoding.top_k:
            floor = logits.topk(min(decoding.top_k, logits.shape[1])).values[:, -1:]
            logits = logits.masked_fill(logits < floor, -torch.inf)
        cumulative = logits.softmax(1).cpu().double().cumsum(1)
        chance = torch.stack([torch.rand(1, generator=stream, dtype=torch.float64) for stream in streams])
        drawn = torch.searchsorted(cumulative, chance * cumulative[:, -1:], right=True)
        return torch.full_like(logits, -torch.inf).scatter_(1, drawn.to(logits.device), 0.0)

    with quiet():
        output = model.generate(
            **inputs,
            max_new_tokens=max_tokens,
            do_sample=False,
            eos_token_id=stops or None,
            pad_token_id=pad,
            logits_processor=[] if decoding.top_k == 1 else [draw],
        )
    replies = []
    for tokens in output[:, inputs["input_ids"].shape[1] if decoder_only else 1 :].tolist():
        end = next((i for i, token in enumerate(tokens) if token in stops), None)
        replies.append((tokens[:end], end is not None))
    return replies
