"""`Runtime`: the cache, device, caps and progress of a run. Nothing here may change an observation."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from validlens.errors import InputError, ValidlensError
from validlens.instruments.cache import Cache, default_cache_file

if TYPE_CHECKING:
    from validlens.instruments.backends.batch import Batch


class CapReachedError(ValidlensError):
    """The next call to a model would pass a cap. Every answer so far is in the cache."""


class Meter:
    """Counts a run's calls to judges and chat models, holds them to caps, and spaces them out.

    Cached answers are free, and each retry is a call.

    Args:
        max_calls: The most calls to make.
        max_tokens: The most tokens to read and write. A call's length is known only once it has ended, so the calls
            in flight can pass this cap by what they write.
        max_cost: The most US dollars to spend, which can be passed in the same way. Every model needs a known price.

    Attributes:
        calls: The calls made so far.
        tokens: The tokens that they read and wrote.
        cost: What they cost, in US dollars. None once a model with no known price has been called.
    """

    def __init__(
        self, *, max_calls: int | None = None, max_tokens: int | None = None, max_cost: float | None = None
    ) -> None:
        for unit, cap in (("calls", max_calls), ("tokens", max_tokens), ("cost", max_cost)):
            if cap is not None and not cap >= 0:
                raise InputError(f"The cap on {unit} is {cap}, but it cannot be negative.")
        self.max_calls = max_calls
        self.max_tokens = max_tokens
        self.max_cost = max_cost
        self.cost: float | None = 0.0
        self.calls = 0
        self.tokens = 0
        self._next_turn: dict[str, float] = {}
        self._lock = threading.RLock()

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def admit(self, tokens: int) -> None:
        """Count a call that is about to be made with an estimate of its tokens, or raise `CapReachedError`."""
        with self._lock:
            if self.max_calls is not None and self.calls >= self.max_calls:
                raise CapReachedError(f"Stopped at the cap of {self.max_calls:,} calls.")
            if self.max_tokens is not None and self.tokens + tokens > self.max_tokens:
                raise CapReachedError(f"Stopped at the cap of {self.max_tokens:,} tokens.")
            self.calls += 1
            self.tokens += tokens

    def admit_paid(self, tokens: int, dollars: float | None) -> None:
        """Do as `admit` does, and count an estimate of the call's cost too. None is an unknown price."""
        with self._lock:
            if self.max_cost is not None and (self.cost or 0) + (dollars or 0) > self.max_cost:
                raise CapReachedError(f"Stopped at the cap of ${self.max_cost:g}.")
            self.admit(tokens)
            self.charge(dollars)

    def charge(self, dollars: float | None) -> None:
        """Add a cost, or the difference between one and its estimate. None makes the total unknown."""
        with self._lock:
            self.cost = None if self.cost is None or dollars is None else self.cost + dollars

    def adjust(self, tokens: int) -> None:
        """Add the difference between the tokens that a call used and its estimate."""
        with self._lock:
            self.tokens += tokens

    def book(self, server: str, per_minute: float) -> float:
        """Book a server's next free turn under a rate limit, and return the seconds until it."""
        with self._lock:
            now = time.monotonic()
            turn = max(now, self._next_turn.get(server, now))
            self._next_turn[server] = turn + 60 / per_minute
        return turn - now


@dataclass(frozen=True, kw_only=True)
class Workload:
    """What one task would ask of a model.

    Attributes:
        task: The instrument's name.
        prompt: The first prompt, as the model would get it.
        calls: The calls that would be made, without retries.
        cached: The calls whose answers are in the cache already.
        input_tokens: The tokens that those calls would send. An estimate, for a hosted model.
        max_output_tokens: The most tokens that they could write.
        cost: In US dollars, with the shortest replies and with the longest. None if the model's price is unknown.
    """

    task: str
    prompt: str
    calls: int
    cached: int
    input_tokens: int
    max_output_tokens: int
    cost: tuple[float, float] | None = None


def _ignore(*_: object) -> None:
    """Do nothing."""


@dataclass(frozen=True, kw_only=True)
class Runtime:
    """The services and limits that a run gives to its instruments.

    Attributes:
        cache: Where finished model work is kept. `Cache(None)` keeps nothing.
        device: `cpu`, `cuda` or `mps` for local models. None picks the fastest that is present, and `auto` spreads a
            model that is too large for one GPU.
        batch_tokens: The most tokens that a local model reads at once. None suits the device.
        progress: Called with a task's name, the units done and the units in all.
        notify: Called with a sentence that the person waiting should see, such as a retry.
        meter: Counts calls and tokens, and holds the caps on them.
        dry_run: If given, no judge or chat model is called, and this is told of the work that each task would do.
        ray: The address of a Ray cluster on which to run instruments, or `local` to start one.
        batch: Hosted models are not called, and their replies come from this folder of batch results.
    """

    cache: Cache = field(default_factory=lambda: Cache(default_cache_file()))
    device: str | None = None
    batch_tokens: int | None = None
    progress: Callable[[str, int, int], None] = _ignore
    notify: Callable[[str], None] = _ignore
    meter: Meter = field(default_factory=Meter)
    dry_run: Callable[[Workload], None] | None = None
    ray: str | None = None
    batch: "Batch | None" = None

    def __post_init__(self) -> None:
        if self.ray and self.batch:
            raise InputError("A batch makes no calls for Ray to spread. Use one of the two.")
