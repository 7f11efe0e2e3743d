"""Asks a back end for whatever the cache does not hold."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from validlens.instruments.backends.base import Backend, Reply, Request
from validlens.instruments.runtime import CapReachedError, Runtime, Workload
from validlens.spec import fingerprint

# These may go differently next time, after an outage or on a server with a longer window.
_NEVER_STORED = ("error", "too_long")


def ask(backend: Backend, requests: Sequence[Request], runtime: Runtime, *, task: str) -> list[Reply]:
    """Return a reply to each request. Equal requests are made once, and each answer is stored as it arrives.

    Raises:
        CapReachedError: A cap was reached first.
        InstrumentError: The model cannot be used at all.
    """
    if not requests:
        return []
    identity = fingerprint(backend.identity(runtime))
    keys = [fingerprint("reply", identity, request) for request in requests]
    distinct = dict(zip(keys, requests, strict=True))
    replies = {}
    for key, stored in runtime.cache.get(distinct).items():
        with suppress(TypeError):  # A damaged reply is asked for again.
            replies[key] = Reply(**stored)
    cached = len(replies)
    waiting = [key for key in distinct if key not in replies]
    pending = [distinct[key] for key in waiting]

    if runtime.dry_run:
        runtime.dry_run(
            Workload(
                task=task,
                prompt=requests[0].text(),
                calls=len(pending),
                cached=cached,
                input_tokens=sum(backend.count_tokens(pending, runtime)),
                max_output_tokens=sum(request.max_tokens for request in pending),
            )
        )
        return [replies.get(key, Reply(failure="error", note="A dry run makes no call.")) for key in keys]

    lock = threading.Lock()
    shown = 0

    def show(done: int) -> None:
        nonlocal shown
        with lock:
            shown = max(shown, done)
            runtime.progress(task, shown, len(distinct))

    def deliver(position: int, reply: Reply) -> None:
        if reply.failure not in _NEVER_STORED:
            runtime.cache.put({waiting[position]: {name: value for name, value in reply._asdict().items() if value}})
        replies[waiting[position]] = reply
        show(len(replies))

    def progress(_: str, done: int, total: int) -> None:
        show(cached + len(pending) * done // max(total, 1))

    show(cached)
    if pending:
        try:
            backend.answer(pending, deliver, replace(runtime, progress=progress))
        except CapReachedError as cap:
            kept = " The answers so far are in the cache: run again to go on." if runtime.cache.path else ""
            raise CapReachedError(f"{cap} {task!r} has not finished.{kept}") from None
    return [replies[key] for key in keys]
