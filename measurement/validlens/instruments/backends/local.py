"""A model on this machine, as a back end."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic import SerializeAsAny
from typing_extensions import override

from validlens.instruments.backends.base import Backend, Deliver, Reply, Request
from validlens.instruments.local.engine import LocalModel
from validlens.instruments.runtime import CapReachedError, Runtime
from validlens.spec import fingerprint

ChatModel = LocalModel | SerializeAsAny[Backend]
"""Whatever can be a judge, or the system under audit."""


class LocalBackend(Backend):
    """Scores the labels of a request that has them, without writing, and writes a reply to any other."""

    model: LocalModel

    @override
    def identity(self, runtime: Runtime) -> Any:
        engine = self.model.open(runtime)
        engine.expect("causal", "seq2seq", purpose="Answering a prompt")
        return engine.identity

    @override
    def count_tokens(self, requests: Sequence[Request], runtime: Runtime) -> list[int]:
        engine = self.model.open(runtime)
        return [len(engine.encode(_prompt(request))) for request in requests]

    @override
    def answer(self, requests: Sequence[Request], deliver: Deliver, runtime: Runtime) -> None:
        batches: dict[tuple[int, float | None] | None, list[int]] = defaultdict(list)
        cap = None
        try:
            for position, tokens in enumerate(self.count_tokens(requests, runtime)):
                runtime.meter.admit(tokens)
                request = requests[position]
                batches[None if request.labels else (request.max_tokens, request.temperature)].append(position)
        except CapReachedError as reached:
            cap = reached
        finished = 0
        for settings, positions in batches.items():

            def progress(task: str, done: int, total: int, before: int = finished, size: int = len(positions)) -> None:
                runtime.progress(task, before + size * done // max(total, 1), len(requests))

            batch = [requests[position] for position in positions]
            work = self._write if settings else self._score
            for position, reply in zip(positions, work(batch, replace(runtime, progress=progress)), strict=True):
                deliver(position, reply)
            finished += len(positions)
        if cap:
            raise cap

    def _score(self, requests: Sequence[Request], runtime: Runtime) -> list[Reply]:
        engine = self.model.open(runtime)
        spelled = [[_spellings(label) for label in request.labels] for request in requests]
        scores = engine.label_logprobs(
            [_prompt(request) for request in requests],
            [[spelling for spellings in labels for spelling in spellings] for labels in spelled],
        )
        replies = []
        for labels, logprobs in zip(spelled, scores, strict=True):
            if logprobs is None:
                replies.append(_too_long(engine.window))
                continue
            remaining = iter(logprobs)
            replies.append(Reply(probabilities=[sum(math.exp(next(remaining)) for _ in each) for each in labels]))
        return replies

    def _write(self, requests: Sequence[Request], runtime: Runtime) -> list[Reply]:
        engine = self.model.open(runtime)
        written = engine.generate(
            [_prompt(request) for request in requests],
            max_tokens=requests[0].max_tokens,
            temperature=requests[0].temperature or 0.0,
            seeds=[seed_of(request) for request in requests],
        )
        runtime.meter.adjust(sum(reply.tokens for reply in written if reply))
        return [
            Reply(text=reply.text, cut_off=not reply.finished) if reply else _too_long(engine.window)
            for reply in written
        ]


def as_backend(model: LocalModel | Backend) -> Backend:
    """Return the back end that runs a model."""
    return LocalBackend(id=model.id, model=model) if isinstance(model, LocalModel) else model


def seed_of(request: Request) -> int:
    """Return a seed that differs between prompts and repeats, and does not depend on what else is asked."""
    return int(fingerprint(request.messages, request.seed, request.repeat)[:8], 16)


def _prompt(request: Request) -> list[dict[str, str]]:
    return [{"role": role, "content": content} for role, content in request.messages]


def _spellings(label: str) -> list[str]:
    cases = dict.fromkeys([label, label.lower(), label.capitalize()])
    return [space + case for case in cases for space in ("", " ")]


def _too_long(window: int) -> Reply:
    return Reply(failure="too_long", note=f"The prompt and its answer do not fit the model's {window:,} tokens.")
