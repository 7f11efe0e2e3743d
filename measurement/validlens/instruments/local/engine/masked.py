"""The fast path for BERT and its kin, which read one copy of a sentence for each masked token.

Copies of any length are packed without padding. Two savings leave the result exact. The copies differ in few tokens,
so the first layer projects each distinct token and position once. And only the masked position is read at the end, so
the last layer runs for that position alone, with its key and value weights moved to the query's side.
"""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, NamedTuple

import torch

from validlens.instruments.local.engine.queries import Cloze, chunks


class _Layer(NamedTuple):
    query: Any
    key: Any
    value: Any
    merge: Any
    first_norm: Any
    expand: Any
    activation: Any
    contract: Any
    second_norm: Any

    def finish(self, states: Any, attended: Any) -> Any:
        states = self.first_norm(self.merge(attended).add_(states))
        return self.second_norm(self.contract(self.activation(self.expand(states))).add_(states))


class _Layout(NamedTuple):
    """Where a family keeps its layers and their parts, and what it does between them and its output layer."""

    layers: str
    parts: str
    transform: Callable[[Any, Any], Any]


_BERT = _Layout(
    "encoder.layer",
    "attention.self.query attention.self.key attention.self.value attention.output.dense attention.output.LayerNorm "
    "intermediate.dense intermediate.intermediate_act_fn output.dense output.LayerNorm",
    lambda model, x: model.cls.predictions.transform(x),
)
_ROBERTA = _BERT._replace(
    transform=lambda model, x: model.lm_head.layer_norm(torch.nn.functional.gelu(model.lm_head.dense(x)))
)
_DISTILBERT = _Layout(
    "transformer.layer",
    "attention.q_lin attention.k_lin attention.v_lin attention.out_lin sa_layer_norm "
    "ffn.lin1 ffn.activation ffn.lin2 output_layer_norm",
    lambda model, x: model.vocab_layer_norm(model.activation(model.vocab_transform(x))),
)
_LAYOUTS = {
    "bert": _BERT,
    "camembert": _ROBERTA,
    "distilbert": _DISTILBERT,
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
}


def suits(model: Any) -> bool:
    """Return whether the model is of a family whose layout is known."""
    return model.config.model_type in _LAYOUTS


def states(model: Any, queries: list[Cloze], mask: int, budget: int) -> Any:
    """Return what enters the output layer at each gap of each query."""
    layout = _LAYOUTS[model.config.model_type]
    parts = attrgetter(*layout.parts.split())
    layers = [_Layer(*parts(layer)) for layer in attrgetter(layout.layers)(model.base_model)]
    copies = [(tokens, at) for query in queries for tokens, (at, _) in zip(query.masked(mask), query.gaps, strict=True)]
    copies_by_length = sorted(range(len(copies)), key=lambda i: len(copies[i][0]))
    packs = chunks((copies[i] for i in copies_by_length), lambda copy: len(copy[0]), budget)
    found = torch.cat([_encode(model, layers, pack) for pack in packs])
    return layout.transform(model, found[torch.tensor(copies_by_length).argsort()])


def _encode(model: Any, layers: list[_Layer], pack: list[tuple[list[int], int]]) -> Any:
    device, heads = model.device, model.config.num_attention_heads
    lengths = sorted({len(tokens) for tokens, _ in pack})
    batches = [torch.tensor([tokens for tokens, _ in pack if len(tokens) == n], device=device) for n in lengths]
    sizes = [batch.numel() for batch in batches]
    x = torch.cat([model.base_model.embeddings(batch).flatten(0, 1) for batch in batches])

    def unpack(rows: Any, *shape: int) -> list[Any]:
        return [part.view(*batch.shape, *shape) for part, batch in zip(rows.split(sizes), batches, strict=True)]

    places = torch.cat([(b * lengths[-1] + torch.arange(b.shape[1], device=device)).flatten() for b in batches])
    distinct, copy_of = places.unique(return_inverse=True)
    for depth, layer in enumerate(layers[:-1]):
        projections = (layer.query, layer.key, layer.value)
        if depth == 0:
            once = x.new_empty(len(distinct), x.shape[1]).index_copy_(0, copy_of, x)
            projected = [project(once)[copy_of] for project in projections]
        else:
            projected = [project(x) for project in projections]
        attended = [
            torch.nn.functional.scaled_dot_product_attention(*(part.transpose(1, 2) for part in parts))
            .transpose(1, 2)
            .reshape(-1, x.shape[1])
            for parts in zip(*(unpack(rows, heads, -1) for rows in projected), strict=True)
        ]
        x = layer.finish(x, torch.cat(attended))

    length, at = torch.tensor([(len(tokens), at) for tokens, at in pack], device=device).T
    return _last_layer(layers[-1], x[length.cumsum(0) - length + at], unpack(x, -1), heads)


def _last_layer(layer: _Layer, at_gap: Any, sentences: list[Any], heads: int) -> Any:
    """Attend from one position a sentence without making any keys or values.

    A score q.(Kx + b) is (K'q).x plus a constant that the softmax removes, and a weighted mean of values Vx + b is V
    times the weighted mean of x, plus b.
    """
    width = at_gap.shape[1]
    query = layer.query(at_gap).view(len(at_gap), heads, -1) * (width // heads) ** -0.5
    probes = torch.einsum("nhk,hkd->nhd", query, layer.key.weight.view(heads, -1, width))
    means = [
        (probe @ x.transpose(1, 2)).softmax(-1) @ x
        for probe, x in zip(probes.split([len(x) for x in sentences]), sentences, strict=True)
    ]
    attended = torch.einsum("nhd,hkd->nhk", torch.cat(means), layer.value.weight.view(heads, -1, width))
    return layer.finish(at_gap, attended.flatten(1) + layer.value.bias)
