"""The fast path for causal models: many sequences packed into one prefix tree, with no padding.

Sequences that follow one another share the nodes of their common prefix. The nodes lie in depth-first order, so node
`j` is node `i` or one of its ancestors exactly when `j <= i < ends[j]`. The model's own layers run on the nodes as if
they were one sequence, with each node's depth as its position. Only attention is replaced, by a function that lets a
node see its ancestors alone. The keys and values of the last branch are carried into the next pack, so a prefix that
is shared across packs, such as a judge's guideline, is computed once too.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import torch
from transformers import AttentionInterface

from validlens.instruments.local.engine.head import Head
from validlens.instruments.local.engine.queries import Continuation, Decoding, shared_length

_ATTENTION = "validlens_tree"
_OPEN = 2**62  # The end of a subtree that may still grow.
_BLOCK = 64  # Nodes attend in blocks, each to the few nodes that any of them can see.
_BLOCK_ON_A_GPU = 1024


def suits(model: Any) -> bool:
    """Return whether the configuration allows a tree: full attention everywhere, and fixed position encodings."""
    config = model.config
    if not model.is_backend_compatible() or config.get_text_config() is not config:
        return False
    limits = ("sliding_window", "attention_chunk_size", "attn_logit_softcapping", "attn_temperature_tuning", "alibi")
    rope = (getattr(config, "rope_parameters", None) or {}).get("rope_type", "default")
    return (
        not any(getattr(config, name, None) for name in limits)
        and set(getattr(config, "layer_types", None) or ()) <= {"full_attention"}
        and rope not in ("dynamic", "longrope")  # These rescale by the longest sequence in the batch.
    )


def score(
    model: Any, head: Head, queries: Iterable[Continuation], decoding: Decoding, budget: int
) -> Iterator[list[float]]:
    """Yield each query's token log-probabilities, in order. Sorted queries share the most."""
    pack = _Pack([], {})
    for query in queries:
        if pack.sizes and len(pack.tokens) + len(query.tokens) - 1 - pack.shared(query) > budget:
            yield from pack.run(model, head, decoding)
            pack = _Pack(pack.branch_tokens, pack.past)
        pack.add(query)
    if pack.sizes:
        yield from pack.run(model, head, decoding)


class _Pack:
    """The nodes of one forward pass. Those numbered below `carried` were computed by earlier passes."""

    def __init__(self, carried: list[int], past: dict[int, tuple[Any, Any]]) -> None:
        self.carried = len(carried)
        self.past = past
        self.branch = list(range(self.carried))
        self.branch_tokens = carried
        self.ends = [_OPEN] * self.carried
        self.tokens: list[int] = []
        self.depths: list[int] = []
        self.rows: list[int] = []
        self.targets: list[int] = []
        self.sizes: list[int] = []

    def shared(self, query: Continuation) -> int:
        """Return how many nodes of the current branch a query can use. Carried nodes have no state to score from."""
        shared = shared_length(self.branch_tokens, query.tokens[:-1])
        first = query.start - 1
        return first if first < shared and self.branch[first] < self.carried else shared

    def add(self, query: Continuation) -> None:
        """Grow the tree by a query. Its last token is only a target, and needs no node."""
        inputs, shared = query.tokens[:-1], self.shared(query)
        if shared < len(inputs):
            nodes = len(self.ends)
            for node in self.branch[shared:]:
                self.ends[node] = nodes
            self.ends += [_OPEN] * (len(inputs) - shared)
            self.branch[shared:] = range(nodes, len(self.ends))
            self.branch_tokens = inputs
            self.tokens += inputs[shared:]
            self.depths += range(shared, len(inputs))
        self.rows += (node - self.carried for node in self.branch[query.start - 1 : len(inputs)])
        self.targets += query.tokens[query.start :]
        self.sizes.append(len(query.tokens) - query.start)

    def run(self, model: Any, head: Head, decoding: Decoding) -> list[list[float]]:
        """Return the token log-probabilities of the queries that were added."""
        device = model.device
        self._lay_out(device)
        usual, model.config._attn_implementation = model.config._attn_implementation, _ATTENTION
        try:
            inputs = {
                "input_ids": torch.tensor([self.tokens], device=device),
                "position_ids": torch.tensor([self.depths], device=device),
            }
            with torch.inference_mode():
                states = head.states({**inputs, "use_cache": False, "validlens_pack": self})[0]
                logprobs = iter(head.logprobs(states, self.rows, self.targets, decoding))
        finally:
            model.config._attn_implementation = usual
        return [list(islice(logprobs, size)) for size in self.sizes]

    def _lay_out(self, device: Any) -> None:
        self._ends = torch.tensor(self.ends, device=device)
        self._branch = torch.tensor(self.branch, device=device)
        self._nodes = torch.arange(len(self.ends), device=device)
        self._block = _BLOCK if device.type == "cpu" else _BLOCK_ON_A_GPU
        self._visible = [
            (start, (self._ends[: start + self._block] > start).nonzero()[:, 0])
            for start in range(self.carried, len(self.ends), self._block)
        ]

    def attend(self, layer: int, query: Any, key: Any, value: Any, scale: float | None) -> Any:
        """Attend within the tree. The tensors are 1 x heads x nodes x width."""
        if self.carried:
            key, value = (torch.cat(pair, 2) for pair in zip(self.past[layer], (key, value), strict=True))
        self.past[layer] = key.index_select(2, self._branch), value.index_select(2, self._branch)
        blocks = []
        for start, seen in self._visible:
            nodes = self._nodes[start : start + self._block, None]
            attended = torch.nn.functional.scaled_dot_product_attention(
                query[:, :, start - self.carried :][:, :, : self._block],
                key.index_select(2, seen),
                value.index_select(2, seen),
                attn_mask=(seen <= nodes) & (nodes < self._ends[seen]),
                scale=scale,
                enable_gqa=key.shape[1] != query.shape[1],
            )
            blocks.append(attended.transpose(1, 2))
        return torch.cat(blocks, 1)


def _attention(module: Any, query: Any, key: Any, value: Any, attention_mask: None, **options: Any) -> tuple[Any, None]:
    return options["validlens_pack"].attend(id(module), query, key, value, options.get("scaling")), None


AttentionInterface.register(_ATTENTION, _attention)
