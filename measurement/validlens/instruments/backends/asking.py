"""Asks a back end for whatever the cache does not hold."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from validlens.errors import InputError, counted
from validlens.instruments.backends.base import Backend, Reply, Request
from validlens.instruments.backends.hosted import HostedModel
from validlens.instruments.backends.prices import cost_range, has_price
from validlens.instruments.runtime import CapReachedError, Runtime, Workload
from validlens.spec import fingerprint

# These may go differently next time, after an outage or on a server with a longer window.
_NEVER_STORED = ("error", "too_long")

NOT_ASKED = Reply(failure="error", note="A dry run makes no call.")


def ask(backend: Backend, requests: Sequence[Request], runtime: Runtime, *, task: str) -> list[Reply]:
    """Return a reply to each request. Equal requests are made once, and each answer is stored as it arrives.

    Raises:
        CapReachedError: A cap was reached first.
        InstrumentError: The model cannot be used at all.
    """
    if not requests:
        return []
    identity = fingerprint(backend.identity(runtime))
    keys = [_key(identity, request) for request in requests]
    distinct = dict(zip(keys, requests, strict=True))
    replies = {}
    for key, stored in runtime.cache.get(distinct).items():
        with suppress(TypeError):  # A damaged reply is asked for again.
            replies[key] = Reply(**stored)
    if len(replies) < len(distinct) and runtime.meter.max_cost is not None and not has_price(backend):
        raise InputError(
            f"The price of {backend.id!r} is unknown, so its cost cannot be capped. Cap its calls or tokens, or give a "
            "hosted model its dollars for a million tokens: price=(IN, OUT), or --judge-price IN,OUT."
        )
    batched = False
    if runtime.batch and isinstance(backend, HostedModel):
        batched = True
        results = runtime.batch._settle(backend, distinct, set(replies), runtime, task)
        _store(results, runtime)
        replies |= results
    cached = len(replies)
    waiting = [key for key in distinct if key not in replies]
    pending = [distinct[key] for key in waiting]

    # While a batch is prepared, the models that cannot be batched are run, since later requests may quote them.
    if runtime.dry_run and (batched or not runtime.batch):
        tokens = backend.count_tokens(pending, runtime)
        runtime.dry_run(
            Workload(
                task=task,
                prompt=requests[0].text(),
                calls=len(pending),
                cached=cached,
                input_tokens=sum(tokens),
                max_output_tokens=sum(request.max_tokens for request in pending),
                cost=cost_range(backend, pending, tokens, batched=batched),
            )
        )
        return [replies.get(key, NOT_ASKED) for key in keys]
    if batched and pending:
        raise InputError(f"The batch has no result for {counted(len(pending), 'request')} of {task!r}. Write it again.")

    lock = threading.Lock()
    shown = 0

    def show(done: int) -> None:
        nonlocal shown
        with lock:
            shown = max(shown, done)
            runtime.progress(task, shown, len(distinct))

    def deliver(position: int, reply: Reply) -> None:
        _store({waiting[position]: reply}, runtime)
        replies[waiting[position]] = reply
        show(len(replies))

    def progress(_: str, done: int, total: int) -> None:
        show(cached + len(pending) * done // max(total, 1))

    show(cached)
    if pending:
        if not has_price(backend):
            runtime.meter.charge(None)
        try:
            backend.answer(pending, deliver, replace(runtime, progress=progress))
        except CapReachedError as cap:
            kept = " The answers so far are in the cache: run again to go on." if runtime.cache.path else ""
            raise CapReachedError(f"{cap} {task!r} has not finished.{kept}") from None
    return [replies[key] for key in keys]


def _key(identity: str, request: Request) -> str:
    if request.images:
        return fingerprint("reply", identity, request[:7], [image.digest for image in request.images])
    # Release 0.1.0 had no schema, and the answers that it cached must still be found.
    return fingerprint("reply", identity, request[:7] if request.schema else request[:6])


def _store(replies: Mapping[str, Reply], runtime: Runtime) -> None:
    runtime.cache.put(
        {
            key: {name: value for name, value in reply._asdict().items() if value}
            for key, reply in replies.items()
            if reply.failure not in _NEVER_STORED
        }
    )
