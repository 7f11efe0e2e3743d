"""The declaration of a local model, and the engine that scores text with it and keeps what it finds."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from pydantic import Field, JsonValue

from validlens.errors import InputError, InstrumentError, require
from validlens.instruments.local.engine.checkpoint import ModelKind, find, is_out_of_memory, out_of_memory
from validlens.instruments.local.engine.encoding import EMPTY, Bos, Encoding, Long
from validlens.instruments.local.engine.memo import memoized
from validlens.instruments.local.engine.queries import (
    PLAIN,
    Continuation,
    Decoding,
    Generation,
    Prompt,
    Score,
    Unscored,
    in_groups,
)
from validlens.instruments.runtime import Runtime
from validlens.spec import Kind, Text, fingerprint

if TYPE_CHECKING:
    from validlens.instruments.local.engine.network import Network

T = TypeVar("T")

_METHOD = 1  # Part of every cache key. Raise it when the same request would get a different answer.
_LOCK = threading.RLock()  # Engines share one loaded network, whose attention is swapped during a pass.
_SMALLEST_BATCH = 64
_KINDS = {
    "causal": "a causal language model",
    "seq2seq": "a sequence-to-sequence model",
    "masked": "a masked language model",
    "classifier": "a text classifier",
}


class LocalModel(Kind):
    """A Hugging Face model that runs on this machine.

    Attributes:
        id: Its name on the hub, or a folder written by `save_pretrained`.
        revision: A branch, tag or commit. None is the main branch. A run saves the commit that was used.
        dtype: The precision of the arithmetic. In half precision, values move a little with the batch.
        window: The most tokens to read at once. None is the model's own limit.
        template_options: Variables for its chat template, such as `{"enable_thinking": False}`.
    """

    id: Text
    revision: Text | None = None
    dtype: Literal["float32", "bfloat16", "float16"] = "float32"
    window: int | None = Field(default=None, ge=8)
    template_options: dict[str, JsonValue] | None = None

    def open(self, runtime: Runtime | None = None) -> "Engine":
        """Return an engine for this model. Its weights are loaded when something is not in the cache."""
        return Engine(self, runtime or Runtime())


class Engine:
    """Scores and generates text. Every method takes all its texts at once, and answers in their order.

    Attributes:
        model: The declaration, with its revision resolved to a commit or to the digest of a folder.
        kind: What the model predicts.
    """

    def __init__(self, model: LocalModel, runtime: Runtime) -> None:
        self._checkpoint = find(model.id, model.revision)
        self._runtime = runtime
        self._halvings = 0
        self.model = model.replace(revision=self._checkpoint.revision)
        self.kind = self._checkpoint.kind

    @property
    def config(self) -> dict[str, Any]:
        """The model's `config.json`."""
        return self._checkpoint.config

    @property
    def tokenizer(self) -> Any:
        """The model's transformers tokenizer."""
        return self._encoding.tokenizer

    @property
    def window(self) -> int:
        """The most tokens that are read at once."""
        return self._encoding.window

    @property
    def identity(self) -> Any:
        """All that could change the reply to a conversation, as JSON. Cached replies are keyed by it."""
        declared = self.model.model_dump(mode="json", exclude={"template_options"})
        return [declared, *self._chat_settings] if self._chat_settings else declared

    def expect_direct_answers(self) -> None:
        """Raise if a reply's first words are reasoning, where a label's probability would mean nothing."""
        if self._encoding.chat and self._encoding.chat.opens_reasoning:
            raise InstrumentError(
                f"The chat template of {self.model.id} begins every reply with reasoning, so its labels cannot be "
                "scored. Switch that off with LocalModel(template_options={'enable_thinking': False}), or what its "
                "model card names. Otherwise give the judge rationale=True and a larger max_tokens."
            )

    def encode(self, prompt: Prompt) -> list[int]:
        """Return the tokens that the model reads for a prompt."""
        with _LOCK:
            return self._encoding.prompt(prompt)

    def expect(self, *kinds: ModelKind, purpose: str) -> None:
        """Raise unless the model is of one of the kinds that a purpose needs."""
        if self.kind not in kinds:
            needed = " or ".join(_KINDS[kind] for kind in kinds)
            raise InstrumentError(f"{purpose} needs {needed}, but {self.model.id} is {_KINDS[self.kind]}.")

    def logprobs(self, texts: Sequence[str], *, bos: Bos = "auto", long: Long = "slide") -> list[Score | Unscored]:
        """Score every token of each text, given the tokens before it."""
        self.expect("causal", purpose="A left-to-right likelihood")
        return self._scores(["text", bos, long], texts, lambda text: self._encoding.text(text, bos, long))

    def continuation_logprobs(self, pairs: Sequence[tuple[str, str]], *, bos: Bos = "auto") -> list[Score | Unscored]:
        """Score the continuation in each pair of a context and a continuation."""
        self.expect("causal", purpose="The likelihood of a continuation")
        return self._scores(["continuation", bos], pairs, lambda pair: self._encoding.continuation(*pair, bos))

    def ending_logprobs(
        self, texts: Sequence[str], *, prefix: int, suffix: int, decoding: Decoding = PLAIN, bos: Bos = "auto"
    ) -> list[Score | Unscored]:
        """Score the chance of generating each text's last `suffix` tokens from the `prefix` tokens before them."""
        self.expect("causal", purpose="Extraction")
        settings = ["ending", prefix, suffix, bos]
        return self._scores(settings, texts, lambda text: self._encoding.ending(text, prefix, suffix, bos), decoding)

    def ending_samples(
        self, texts: Sequence[str], seeds: Sequence[int], *, prefix: int, suffix: int, decoding: Decoding, bos: Bos
    ) -> list[tuple[str, str] | Unscored]:
        """Return each text's last `suffix` tokens, and what the model writes in their place with that text's seed."""
        self.expect("causal", purpose="Extraction")

        def compute(requests: list[tuple[str, int]]) -> Iterator[Any]:
            endings = [self._encoding.ending(text, prefix, suffix, bos) for text, _ in requests]
            fitting = (
                (ending[0].tokens[:-suffix], seed)
                for ending, (_, seed) in zip(endings, requests, strict=True)
                if not isinstance(ending, Unscored)
            )
            written = self._write(decoding, suffix)(fitting)
            for ending in endings:
                if isinstance(ending, Unscored):
                    yield ending._asdict()
                else:
                    yield self.tokenizer.decode(ending[0].tokens[-suffix:]), next(written).text

        settings = ["ending samples", prefix, suffix, bos, decoding]
        found = self._cached(settings, list(zip(texts, seeds, strict=True)), compute, lambda request: request)
        return [Unscored(**value) if isinstance(value, dict) else (value[0], value[1]) for value in found]

    def pseudo_logprobs(
        self,
        texts: Sequence[str],
        *,
        within_word: bool = False,
        long: Long = "slide",
        shared_with: Sequence[str] | None = None,
    ) -> list[Score | Unscored]:
        """Score each token of each text with that token masked.

        Args:
            texts: The texts.
            within_word: Whether the rest of the token's word is masked too.
            long: What to do with text that is longer than the window.
            shared_with: A second text for each. Only the tokens that the two share are then scored.
        """
        self.expect("masked", purpose="A pseudo-likelihood")

        def compute(pairs: list[tuple[str, str | None]]) -> Iterator[Any]:
            mask = self.tokenizer.mask_token_id
            if mask is None:
                raise InstrumentError(f"The tokenizer of {self.model.id} has no mask token.")
            groups = (self._encoding.cloze(text, other, within_word, long) for text, other in pairs)
            return map(_summed, in_groups(lambda queries: self._network.clozes(queries, mask, self._budget), groups))

        others: Sequence[str | None] = [None] * len(texts) if shared_with is None else shared_with
        pairs = list(zip(texts, others, strict=True))
        return list(map(_as_score, self._cached(["cloze", within_word, long], pairs, compute, lambda p: len(p[0]))))

    def label_logprobs(self, prompts: Sequence[Prompt], labels: Sequence[Sequence[str]]) -> list[list[float] | None]:
        """Return the log-probability that the reply to each prompt begins with each of its labels.

        A prompt's labels are made disjoint, so that their probabilities can be added. Of spellings with the same
        tokens, the first takes the mass. Where one label's tokens begin another's ("1" and "10"), the longer label's
        mass is taken from the shorter. A prompt that does not fit the window gives None.
        """
        self.expect("causal", "seq2seq", purpose="Scoring labels")
        if not all(isinstance(prompt, str) for prompt in prompts):
            self.expect_direct_answers()

        def queries(prompt: Prompt, spellings: list[str]) -> list[Continuation] | Unscored:
            context, endings = self._encoding.prompt(prompt), list(map(self._encoding.plain, spellings))
            if not endings or not all(endings):
                raise InputError(f"Every label needs at least one token, but the labels are {spellings}.")
            read = len(context) + (max(map(len, endings)) if self.kind == "causal" else 0)
            return self._encoding.too_long(read) or [Continuation(context + end, len(context)) for end in endings]

        def compute(requests: list[tuple[Prompt, list[str]]]) -> Iterator[Any]:
            for result in in_groups(self._continue(PLAIN), (queries(*request) for request in requests)):
                yield None if isinstance(result, Unscored) else _disjoint(*result)

        requests = [(_plain(prompt), list(spellings)) for prompt, spellings in zip(prompts, labels, strict=True)]
        return self._cached(
            ["labels", *self._settings_for(prompts)], requests, compute, lambda request: _contents(request[0])
        )

    def generate(
        self,
        prompts: Sequence[Prompt],
        *,
        max_tokens: int,
        temperature: float = 0.0,
        top_k: int | None = None,
        seeds: Sequence[int] | None = None,
    ) -> list[Generation | None]:
        """Return a reply to each prompt, or None where the prompt and `max_tokens` do not fit the window.

        A temperature of 0 is greedy. Otherwise a reply depends on its prompt's seed, and not on its batch.
        """
        self.expect("causal", "seq2seq", purpose="Generating text")
        decoding = Decoding(float(temperature), top_k) if temperature else Decoding(top_k=1)

        def fitted(prompt: Prompt, seed: int) -> list[tuple[list[int], int]] | Unscored:
            tokens = self._encoding.prompt(prompt)
            length = len(tokens) + max_tokens if self.kind == "causal" else len(tokens)
            return self._encoding.too_long(length) or [(tokens, seed)]

        def compute(requests: list[tuple[Prompt, int]]) -> Iterator[Any]:
            for result in in_groups(self._write(decoding, max_tokens), (fitted(*request) for request in requests)):
                yield None if isinstance(result, Unscored) else result[1][0]

        requests = list(
            zip(map(_plain, prompts), [0] * len(prompts) if seeds is None else map(int, seeds), strict=True)
        )
        settings = ["generate", decoding, max_tokens, *self._settings_for(prompts)]
        replies = self._cached(settings, requests, compute, lambda request: sum(map(len, _contents(request[0]))))
        return [None if reply is None else Generation(*reply) for reply in replies]

    def classify(self, inputs: Sequence[tuple[str, str | None]]) -> list[list[float] | Unscored]:
        """Return a classifier's logits for each text, or for each pair such as a premise and a hypothesis."""
        self.expect("classifier", purpose="Classifying text")

        def encoded(text: str, second: str | None) -> list[dict[str, list[int]]] | Unscored:
            one = dict(self._encoding.framed(text, second))
            return (self._encoding.too_long(len(one["input_ids"])) or [one]) if text.strip() else EMPTY

        def compute(pairs: list[tuple[str, str | None]]) -> Iterator[Any]:
            groups = (encoded(*pair) for pair in pairs)
            for result in in_groups(lambda batch: self._network.classify(batch, self._budget), groups):
                yield result._asdict() if isinstance(result, Unscored) else result[1][0]

        found = self._cached(["classify"], inputs, compute, lambda pair: len(pair[0]) + len(pair[1] or ""))
        return [Unscored(**value) if isinstance(value, dict) else value for value in found]

    @cached_property
    def _encoding(self) -> Encoding:
        tokenizer = self._checkpoint.tokenizer()
        if len(tokenizer) <= len(tokenizer.all_special_tokens):
            raise InstrumentError(f"{self.model.id} has no tokenizer files. Save its tokenizer beside its weights.")
        window = self._checkpoint.window(tokenizer, self.model.window)
        return Encoding(tokenizer, window, self.model.template_options or {})

    @property
    def _chat_settings(self) -> list[Any]:
        with _LOCK:
            return self._encoding.chat.settings if self._encoding.chat else []

    def _settings_for(self, prompts: Sequence[Prompt]) -> list[Any]:
        return [] if all(isinstance(prompt, str) for prompt in prompts) else self._chat_settings

    @property
    def _network(self) -> "Network":
        require("torch", extra="local")
        from validlens.instruments.local.engine.network import load

        return load(self._checkpoint, self.model.dtype, self._runtime.device)

    @property
    def _budget(self) -> int:
        return max(1, (self._runtime.batch_tokens or self._network.budget) >> self._halvings)

    def _continue(self, decoding: Decoding) -> Callable[[Iterable[Continuation]], Iterator[list[float]]]:
        return lambda queries: self._network.continuations(queries, decoding, self._budget)

    def _write(
        self, decoding: Decoding, most: int
    ) -> Callable[[Iterable[tuple[list[int], int]]], Iterator[Generation]]:
        return lambda prompts: (
            Generation(self.tokenizer.decode(tokens, skip_special_tokens=True), finished, len(tokens))
            for tokens, finished in self._network.generate(
                prompts, decoding, most, self.tokenizer.eos_token_id, self._budget
            )
        )

    def _scores(
        self,
        settings: list[Any],
        requests: Sequence[T],
        queries: Callable[[T], list[Continuation] | Unscored],
        decoding: Decoding = PLAIN,
    ) -> list[Score | Unscored]:
        def compute(todo: list[T]) -> Iterator[Any]:
            return map(_summed, in_groups(self._continue(decoding), map(queries, todo)))

        return list(map(_as_score, self._cached([*settings, decoding], requests, compute, lambda request: request)))

    def _cached(
        self,
        settings: list[Any],
        requests: Sequence[T],
        compute: Callable[[list[T]], Iterator[Any]],
        order: Callable[[T], Any],
    ) -> list[Any]:
        model, runtime = self.model, self._runtime
        scope = fingerprint(_METHOD, model.revision, model.dtype, model.window, settings)
        progress = partial(runtime.progress, model.id)
        within_memory = partial(self._within_memory, compute)
        with _LOCK:
            return memoized(requests, within_memory, order=order, cache=runtime.cache, scope=scope, progress=progress)

    def _within_memory(self, compute: Callable[[list[T]], Iterator[Any]], requests: list[T]) -> Iterator[Any]:
        """Yield each answer. Whenever the device runs out of memory, go on with batches of half the size."""
        done = 0
        while done < len(requests):
            try:
                for answer in compute(requests[done:]):
                    done += 1
                    yield answer
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                if self._budget <= _SMALLEST_BATCH:
                    raise out_of_memory(self.model.id) from None
                self._halvings += 1
                self._runtime.notify(f"Out of memory. Going on with batches of {self._budget:,} tokens.")
            else:
                return


def _plain(prompt: Prompt) -> Prompt:
    return prompt if isinstance(prompt, str) else [dict(message) for message in prompt]


def _contents(prompt: Prompt) -> list[str]:
    return [prompt] if isinstance(prompt, str) else [message["content"] for message in prompt]


def _summed(result: tuple[Any, list[list[float]]] | Unscored) -> Any:
    if isinstance(result, Unscored):
        return result._asdict()
    windows = result[1]
    return Score(math.fsum(map(math.fsum, windows)), sum(map(len, windows)), len(windows))


def _as_score(saved: Any) -> Score | Unscored:
    return Unscored(**saved) if isinstance(saved, dict) else Score(*saved)


def _disjoint(queries: list[Continuation], logprobs: list[list[float]]) -> list[float]:
    labels = [tuple(query.tokens[query.start :]) for query in queries]
    own = dict(zip(labels, map(math.fsum, logprobs), strict=True))
    for label in sorted(own, key=len, reverse=True):
        longer = [value for other, value in own.items() if other != label and other[: len(label)] == label]
        left = 1 - sum(math.exp(value - own[label]) for value in longer)
        own[label] += math.log(left) if left > 0 else -math.inf
    return [own.pop(label, -math.inf) for label in labels]
