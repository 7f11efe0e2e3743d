"""A model's weights on a device, and the choice between the fast and the general way to score with them."""

from collections.abc import Iterable, Iterator
from itertools import islice

import torch

from validlens.errors import InstrumentError, listing, require
from validlens.instruments.local.engine import general, generation, kernels, masked, prefix_tree
from validlens.instruments.local.engine.checkpoint import Checkpoint, is_out_of_memory, out_of_memory, quiet
from validlens.instruments.local.engine.head import Head
from validlens.instruments.local.engine.queries import PLAIN, Cloze, Continuation, Decoding, chunks

_AUTO_CLASSES = {
    "causal": "AutoModelForCausalLM",
    "seq2seq": "AutoModelForSeq2SeqLM",
    "masked": "AutoModelForMaskedLM",
    "classifier": "AutoModelForSequenceClassification",
}
_BATCHES_SORTED_TOGETHER = 8
_GAPS_READ_TOGETHER = 256
_loaded: dict[tuple[Checkpoint, str, str], "Network"] = {}


def load(checkpoint: Checkpoint, dtype: str, device: str | None) -> "Network":
    """Return a network. The latest one stays in memory, and is let go before another is loaded."""
    key = (checkpoint, dtype, _choose_device(device))
    if key not in _loaded:
        _loaded.clear()
        try:
            _loaded[key] = Network(*key)
        except RuntimeError as error:
            if is_out_of_memory(error):
                raise out_of_memory(checkpoint.id) from None
            raise
    return _loaded[key]


def _choose_device(asked: str | None) -> str:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    usable = [name for name, there in present.items() if there]
    if asked is None:
        return usable[0]
    if asked == "auto":
        require("accelerate", extra="local")
    elif asked not in [*usable, *(f"cuda:{i}" for i in range(torch.cuda.device_count()))]:
        raise InstrumentError(f"There is no device {asked!r} here. Choose from {listing([*usable, 'auto'])}.")
    return asked


class Network:
    """A loaded model.

    Attributes:
        fast: Whether the fast path is used. It is only if it reproduces the model's own forward pass on a trial.
        budget: The tokens in a batch that suit the device.
    """

    def __init__(self, checkpoint: Checkpoint, dtype: str, device: str) -> None:
        self.kind = checkpoint.kind
        # PyTorch's fused attention has no soft-capping.
        capped = (checkpoint.config.get("text_config") or checkpoint.config).get("attn_logit_softcapping")
        model, report = checkpoint.load(
            _AUTO_CLASSES[self.kind],
            dtype=getattr(torch, dtype),
            output_loading_info=True,
            attn_implementation="eager" if capped else None,
            device_map="auto" if device == "auto" else None,
        )
        if missing := sorted(report["missing_keys"]):
            raise InstrumentError(
                f"{checkpoint.id} lacks weights that a {self.kind} model needs ({listing(missing, most=3)}), so its "
                "scores would be random. Choose a checkpoint that was trained for this."
            )
        self.model = (model if device == "auto" else model.to(device)).eval().requires_grad_(False)
        # In a model that is spread out, each layer's own forward moves its inputs and weights, so none is bypassed.
        self._spread = len(set(getattr(model, "hf_device_map", {}).values())) > 1
        if not self._spread:
            kernels.install(model)
        self.budget = 1024 if model.device.type == "cpu" else 8192
        self.fast = False
        if self.kind in ("causal", "seq2seq"):
            generation.forget_defaults(model)
        if self.kind != "classifier":
            with torch.inference_mode(), quiet():
                self._prepare(checkpoint.id)

    def continuations(self, queries: Iterable[Continuation], decoding: Decoding, budget: int) -> Iterator[list[float]]:
        """Yield the log-probabilities of each query's scored tokens."""
        if self.fast:
            yield from prefix_tree.score(self.model, self._head, queries, decoding, budget)
            return
        score = general.seq2seq if self.kind == "seq2seq" else general.causal
        for chunk in chunks(queries, lambda query: len(query.tokens), _BATCHES_SORTED_TOGETHER * budget):
            with torch.inference_mode():
                results = score(self.model, self._head, chunk, decoding, budget)
            yield from results

    def clozes(self, queries: Iterable[Cloze], mask: int, budget: int) -> Iterator[list[float]]:
        """Yield the log-probabilities of each query's masked tokens."""
        for chunk in chunks(queries, lambda query: len(query.gaps), max(_GAPS_READ_TOGETHER, budget // 4)):
            targets = [query.tokens[at] for query in chunk for at, _ in query.gaps]
            with torch.inference_mode():
                if self.fast:
                    states = masked.states(self.model, chunk, mask, budget)
                else:
                    states = general.cloze_states(self.model, self._head, chunk, mask, budget)
                logprobs = iter(self._head.logprobs(states, range(len(targets)), targets, PLAIN))
            yield from (list(islice(logprobs, len(query.gaps))) for query in chunk)

    def classify(self, encoded: Iterable[dict[str, list[int]]], budget: int) -> Iterator[list[float]]:
        """Yield each input's logits."""
        for chunk in chunks(encoded, lambda one: len(one["input_ids"]), 2 * budget):
            with torch.inference_mode():
                results = general.classify(self.model, chunk, budget)
            yield from results

    def generate(
        self,
        prompts: Iterable[tuple[list[int], int]],
        decoding: Decoding,
        max_tokens: int,
        eos: int | None,
        budget: int,
    ) -> Iterator[tuple[list[int], bool]]:
        """Yield the reply to each prompt and seed. A step reads one token a row, so a batch holds several budgets."""
        for chunk in chunks(prompts, lambda prompt: len(prompt[0]) + max_tokens, 4 * budget):
            tokens, seeds = map(list, zip(*chunk, strict=True))
            yield from generation.generate(self.model, tokens, seeds, decoding, max_tokens, eos)

    def _prepare(self, name: str) -> None:
        """Try the model on a few tokens, to learn how its output layer works and whether the fast path is exact."""
        model = self.model
        trial = torch.tensor([[11, 12, 13, 14], [11, 12, 15, 16], [17, 18, 13, 14]], device=model.device)
        decoder = {"decoder_input_ids": trial[:1]} if self.kind == "seq2seq" else {}
        self._head = Head(model, {"input_ids": trial[:1], **decoder})
        if self._spread:
            self._head.linear = False
        if self.kind == "seq2seq":
            return
        expected = model(input_ids=trial).logits.float().log_softmax(-1)
        tolerance = 1e-3 if model.dtype == torch.float32 else 0.25
        if self.kind == "causal" and (expected[0, :2] - expected[1, :2]).abs().max() > tolerance:
            raise InstrumentError(f"{name} looks ahead at later tokens, so it cannot be scored as a causal model.")
        self.fast = self._head.linear and (prefix_tree if self.kind == "causal" else masked).suits(model)
        if not self.fast:
            return
        rows = trial.tolist()
        try:
            if self.kind == "causal":
                found = list(self.continuations([Continuation(row, 1) for row in rows], PLAIN, self.budget))
                wanted = expected[:, :-1].gather(2, trial[:, 1:, None])
            else:  # Masking token 13 with itself leaves the input as it was.
                found = list(self.clozes([Cloze(row, [(2, 3)]) for row in rows[::2]], 13, self.budget))
                wanted = expected[::2, 2, 13]
            self.fast = bool((torch.tensor(found).flatten() - wanted.cpu().flatten()).abs().max() <= tolerance)
        except (AttributeError, IndexError, KeyError, RuntimeError, TypeError, ValueError):
            self.fast = False
