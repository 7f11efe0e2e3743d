"""Sends many requests to one server: bounded concurrency, a rate limit, retries, and a quick stop."""

import json
import random
import threading
import time
from collections import deque
from collections.abc import Sequence

from validlens.errors import InstrumentError
from validlens.instruments.backends.base import Deliver, Message, Reply, Request
from validlens.instruments.backends.connection import Connection, trusted_certificates
from validlens.instruments.backends.faults import Fault, interpret
from validlens.instruments.backends.hosted import HostedModel, Usage
from validlens.instruments.backends.prices import cost_of
from validlens.instruments.runtime import CapReachedError, Runtime

_FIRST_WAIT, _LONGEST_WAIT = 0.5, 30.0
_SECONDS_BETWEEN_DEADLINE_CHECKS = 0.1
_QUICK_RETRIES = 2
_SUSPICIOUS = 8
_SECONDS_BETWEEN_NOTICES = 5.0


class _StoppedError(Exception):
    """Another thread has ended the run."""


class Exchange:
    """One run of requests. Each thread has its own connection, and stores each reply before it asks again.

    When several requests in a row fail, a trivial one tells whether the items are at fault or the server is. So bad
    items never end a run, and a broken server is not asked twenty thousand times.
    """

    def __init__(self, model: HostedModel, key: str, runtime: Runtime) -> None:
        self._model = model
        self._key = key
        self._runtime = runtime
        self._length_field = "max_tokens"
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._errors: list[BaseException] = []
        self._answers = 0
        self._failing: set[Request] = set()
        self._paused_until = 0.0
        self._retries = 0
        self._next_notice = 0.0

    def run(self, requests: Sequence[Request], deliver: Deliver) -> None:
        """Deliver a reply to every request, or raise what ended the run."""
        queue = deque(enumerate(requests))
        certificates = trusted_certificates(self._model)
        connections = [Connection(self._model, self._key, certificates) for _ in requests[: self._model.concurrency]]
        finished = threading.Semaphore(0)

        def work(connection: Connection) -> None:
            try:
                while taken := self._take(queue):
                    deliver(taken[0], self._settle(connection, taken[1]))
            except _StoppedError:
                pass
            except BaseException as error:
                self._errors.append(error)
                self._stopped.set()
            finally:
                connection.close()
                finished.release()

        try:
            # Daemon threads, so that Ctrl-C does not wait for a slow server.
            for connection in connections:
                threading.Thread(target=work, args=(connection,), daemon=True).start()
            for _ in connections:
                while not finished.acquire(timeout=_SECONDS_BETWEEN_DEADLINE_CHECKS):
                    for connection in connections:
                        connection.cut_if_late()
                # At a cap, the calls in flight are paid for, and so worth waiting for.
                if self._errors and not isinstance(self._errors[0], CapReachedError):
                    break
        finally:
            self._stopped.set()
        if self._errors:
            raise self._errors[0]
        if self._retries:
            self._runtime.notify(f"Calls to {self._model.id} were retried {self._retries:,} times in all.")

    def _take(self, queue: deque[tuple[int, Request]]) -> tuple[int, Request] | None:
        with self._lock:
            return queue.popleft() if queue else None

    def _settle(self, connection: Connection, request: Request) -> Reply:
        """Try a request until it has a reply, or a reason to have none."""
        answers_before = self._answers
        attempt = 0
        while isinstance(outcome := self._send(connection, request), Fault):
            last = outcome.kind == "error" or attempt == self._model.retries
            hopeless = self._answers == answers_before if last else not self._answers and attempt >= _QUICK_RETRIES - 1
            if outcome.kind == "unreachable" and hopeless:
                raise InstrumentError(outcome.message)
            if last or (not self._answers and outcome.kind != "busy"):
                self._suspect(connection, request)
            if last:
                tries = f" (tried {attempt + 1} times)" if attempt else ""
                return Reply(failure="error", note=outcome.message + tries)
            self._back_off(outcome, attempt)
            attempt += 1
        return outcome

    def _suspect(self, connection: Connection, request: Request) -> None:
        """Count a failure, and end the run if the server fails a trivial request too."""
        with self._lock:
            self._failing.add(request)
            if len(self._failing) != _SUSPICIOUS:
                return
            self._failing.clear()
            answers_before = self._answers
        trivial = request._replace(messages=(Message("user", "Answer with the word yes."),), images=())
        for attempt in range(_QUICK_RETRIES + 1):
            outcome = self._send(connection, trivial)
            if isinstance(outcome, Reply) or self._answers > answers_before:
                return
            if outcome.kind == "error" or attempt == _QUICK_RETRIES:
                raise InstrumentError(
                    f"{self._model.url} fails every request for {self._model.id!r}, even a trivial one. "
                    f"{outcome.message}"
                )
            self._back_off(outcome, attempt)

    def _back_off(self, fault: Fault, attempt: int) -> None:
        wait = fault.wait
        if wait is None:
            wait = min(_FIRST_WAIT * 2**attempt, _LONGEST_WAIT) * random.uniform(0.75, 1.25)
        with self._lock:
            now = time.monotonic()
            self._retries += 1
            if fault.kind == "busy":
                self._paused_until = max(self._paused_until, now + (fault.wait or 0))
            if now >= self._next_notice:
                self._next_notice = now + _SECONDS_BETWEEN_NOTICES
                self._runtime.notify(
                    f"Retrying a call to {self._model.id} in {wait:.1f} s ({self._retries:,} so far). {fault.message}"
                )
        self._sleep(wait)

    def _sleep(self, seconds: float) -> None:
        if self._stopped.is_set() or (seconds > 0 and self._stopped.wait(seconds)):
            raise _StoppedError

    def _send(self, connection: Connection, request: Request) -> Reply | Fault:
        """Make one call, when its turn has come."""
        body = self._model.body(request)
        length_field = self._length_field
        body[length_field] = body.pop("max_tokens")
        meter = self._runtime.meter
        self._sleep(self._paused_until - time.monotonic())
        if self._model.requests_per_minute:
            self._sleep(meter.book(self._model.url, self._model.requests_per_minute))
        (estimate,) = self._model.count_tokens([request], self._runtime)
        expected = cost_of(self._model, Usage(input=estimate))
        meter.admit_paid(estimate, expected)
        outcome, used = self._post(connection, request, json.dumps(body))
        if used is None and isinstance(outcome, Reply):
            written = request._replace(messages=(Message("assistant", outcome.text),), schema=None, images=())
            used = Usage(estimate, *self._model.count_tokens([written], self._runtime))
        if used is not None:
            meter.adjust(used.input + used.output - estimate)
            if expected is not None and (cost := cost_of(self._model, used)) is not None:
                meter.charge(cost - expected)
        if isinstance(outcome, Fault):
            kind = outcome.kind
            if kind == "fatal":
                raise InstrumentError(outcome.message)
            if kind == "rename" and length_field == "max_tokens":
                self._length_field = "max_completion_tokens"
                return self._send(connection, request)
            if kind == "rename":
                return outcome._replace(kind="error")
            if kind != "filtered" and kind != "too_long":
                return outcome
            outcome = Reply(failure=kind, note=outcome.message)
        with self._lock:
            self._answers += 1
            self._failing.clear()
        return outcome

    def _post(self, connection: Connection, request: Request, body: str) -> tuple[Reply | Fault, Usage | None]:
        response = connection.post(body)
        if isinstance(response, Fault):
            return response, Usage() if response.kind == "unreachable" else None
        text = response.content.decode(errors="replace")
        return interpret(self._model, request, response.status_code, response.headers, text, key=self._key)
