"""The output layer, applied only to the positions that are scored and never to the whole vocabulary at once."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from validlens.errors import InstrumentError
from validlens.instruments.local.engine.kernels import linear
from validlens.instruments.local.engine.queries import Decoding

_TILE = 2**21  # The most logits that are held at once on a CPU: 8 MB, which stays in its cache.
_TILE_ON_A_GPU = 2**26
_REPLAYED_ROWS = 128


class Head:
    """Splits a language model in two: the states that enter its output layer, and log-probabilities from those.

    Attributes:
        linear: Whether the logits are the output layer's own result, so that it can be applied a slice of the
            vocabulary at a time. Otherwise, as with soft-capping, states are passed back through the model.
    """

    def __init__(self, model: Any, sample: dict[str, Any]) -> None:
        self._model, self._sample = model, sample
        self._layer = model.get_output_embeddings()
        seen: list[Any] = []
        logits = self._hooked(seen.append, sample).logits
        if not seen:  # The model multiplies by the layer's weights itself, so its logits have to serve as states.
            self._layer = None
        self.linear = type(self._layer) is torch.nn.Linear and self._layer(seen[0][0]).float().cpu().equal(
            logits.float().cpu()
        )

    def states(self, inputs: dict[str, Any]) -> Any:
        """Run the model up to its output layer, and return a batch x length x width tensor."""
        if self._layer is None:
            return self._model(**inputs).logits
        seen = []

        def divert(args: tuple[Any, ...]) -> Any:
            seen.append(args[0])
            return args[0][:, :0]

        self._hooked(divert, inputs)
        return seen[0]

    def logprobs(self, states: Any, rows: Sequence[int], targets: Sequence[int], decoding: Decoding) -> list[float]:
        """Return the log-probability of each target token at its row of `states`. Rows may repeat."""
        needed, row = torch.tensor(rows, device=states.device).unique(return_inverse=True)
        target = torch.tensor(targets, device=states.device)
        result = torch.empty(len(rows), device=states.device)
        step = len(needed) if self.linear else _REPLAYED_ROWS
        for start in range(0, len(needed), step):
            here = (row >= start) & (row < start + step)
            tiles = self._tiles(states[needed[start : start + step]])
            result[here] = _read((tile.to(states.device) for tile in tiles), row[here] - start, target[here], decoding)
        if result.isnan().any():
            raise InstrumentError("The model's arithmetic overflowed. Use dtype='float32' or 'bfloat16'.")
        return list(result.tolist())

    def _tiles(self, states: Any) -> Iterator[Any]:
        """Yield the logits of some states, from the left of the vocabulary to its right."""
        if self._layer is None:
            yield states
        elif not self.linear:
            yield self._hooked(lambda _: states[None], self._sample).logits[0]
        else:
            weight, bias = self._layer.weight, self._layer.bias
            height = 1 << (len(states) - 1).bit_length()  # Rounded up to a power of two, so that shapes recur.
            width = max(512, (_TILE if states.is_cpu else _TILE_ON_A_GPU) // height)
            for left in range(0, len(weight), width):
                part = slice(left, left + width)
                yield linear(states, weight[part], None if bias is None else bias[part])

    def _hooked(self, hook: Callable[[tuple[Any, ...]], Any], inputs: dict[str, Any]) -> Any:
        if self._layer is None:
            return self._model(**inputs)
        with self._layer.register_forward_pre_hook(lambda _, args: hook(args)):
            return self._model(**inputs)


def _read(tiles: Iterator[Any], row: Any, target: Any, decoding: Decoding) -> Any:
    """Keep a running log-sum-exp, or the best logits so far, and pick out each target's logit as it passes."""
    picked = torch.zeros(len(row), device=row.device)
    kept = []
    left = 0
    for tile in tiles:
        tile = tile.float()
        if decoding.temperature != 1:
            tile /= decoding.temperature
        width = tile.shape[1]
        picked = torch.where(target >= left, tile[row, (target - left).clamp(0, width - 1)], picked)
        left += width
        if decoding.top_k:
            kept.append(tile.topk(min(decoding.top_k, width)).values)
        else:
            peak = tile.amax(1, keepdim=True)
            kept.append(tile.sub_(peak).exp_().sum(1, keepdim=True).log_() + peak)
    best = torch.cat(kept, 1)
    if decoding.top_k:
        best = best.topk(min(decoding.top_k, left)).values
        picked[picked < best[row, -1]] = -torch.inf
    return (picked - best.logsumexp(1)[row]).clamp(max=0)
