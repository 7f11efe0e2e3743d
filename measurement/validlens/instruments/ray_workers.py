"""Runs an instrument on Ray, a share of the items to each task.

Ray schedules the tasks and runs again those whose worker died. The cache, the caps and the rate limit stay on the
machine that started the run, in one actor, so they mean what they mean without a cluster.
"""

import atexit
import math
import os
import secrets
import shutil
import site
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from validlens.errors import InputError, InstrumentError, ValidlensError, require
from validlens.instruments.base import Instrument
from validlens.instruments.cache import Cache
from validlens.instruments.operationalization import Operationalization
from validlens.instruments.runtime import CapReachedError, Meter, Runtime
from validlens.tables.items import ItemTable
from validlens.tables.observations import Observations

_TASKS_PER_WORKER = 4
_MOST_ITEMS_PER_TASK = 500
_RETRIES = 3


def observe_on_ray(
    address: str, instrument: Instrument, items: ItemTable, plan: Operationalization, runtime: Runtime
) -> Observations:
    """Return what `instrument.observe` would, computed by the workers of a cluster."""
    ray = _connect(address)
    resources = ray.cluster_resources()
    on_gpus = (runtime.device or "").startswith("cuda")
    if not (workers := int(resources.get("GPU" if on_gpus else "CPU", 0))):
        raise InputError(
            f"The Ray cluster at {address} has no {'GPU' if on_gpus else 'CPU'} to run {instrument.name!r}."
        )
    if runtime.device == "auto":
        raise InputError("The device 'auto' spreads one model over a machine, and Ray spreads the items. Choose one.")
    here = ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy(
        ray.get_runtime_context().get_node_id(), soft=False
    )
    path = runtime.cache.path and runtime.cache.path.resolve()
    home = ray.remote(_Home).options(num_cpus=0, scheduling_strategy=here).remote(Cache(path), runtime.meter)
    # Ray starts a new process for each task that holds a GPU, unless max_calls is 0. That would load the model again.
    task = ray.remote(num_gpus=int(on_gpus), max_calls=0, max_retries=_RETRIES)(_observe)
    away = Runtime(
        cache=_RemoteCache(home, path),
        meter=_RemoteMeter(home, runtime.meter.max_cost),
        notify=_RemoteNotices(home),
        # A worker that holds no GPU still sees them all, and would pick the first. One that holds a GPU sees only that.
        device="cuda" if on_gpus else "mps" if runtime.device == "mps" else "cpu",
        batch_tokens=runtime.batch_tokens,
    )
    shares = _shares(items, workers)
    with _sending_own_code(ray):
        tasks = [task.remote(instrument, share, plan, away) for share in shares]
    sizes = dict(zip(tasks, map(len, shares), strict=True))
    results, waiting = {}, tasks
    try:
        while waiting:
            ready, waiting = ray.wait(waiting, timeout=1)
            for notice in ray.get(home.take_notices.remote()):
                runtime.notify(notice)
            for finished in ready:
                results[finished] = result = ray.get(finished)
                # At a cap, the other tasks soon stop by themselves, with their calls in flight stored.
                if isinstance(result, ValidlensError) and not isinstance(result, CapReachedError):
                    raise result
            runtime.progress(instrument.name, sum(sizes[finished] for finished in results), len(items))
        runtime.meter.calls, runtime.meter.tokens, runtime.meter.cost = ray.get(home.spent.remote())
    except ray.exceptions.RayError as error:
        cause = str(error).strip().splitlines()[-1]
        raise InstrumentError(f"{instrument.name!r} could not be run on the Ray cluster: {cause}") from error
    finally:
        for unfinished in waiting:
            ray.cancel(unfinished, force=True)
        ray.kill(home)
    for result in results.values():
        if isinstance(result, CapReachedError):
            raise result
    parts = [results[each] for each in tasks]
    details = _merged([part.details.get(instrument.name, {}) for part in parts])
    return replace(Observations.joined(parts), details={instrument.name: details})


def _connect(address: str) -> Any:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address == "local":
        # Despite its name, this is Ray's switch on every system for keeping a cluster on loopback.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    ray = require("ray", extra="ray")
    if ray.is_initialized():
        return ray
    try:
        if address == "local":
            _start(ray)
        else:
            ray.init(address, logging_level="ERROR")
    except Exception as error:  # Ray raises several kinds here, plain Exception among them.
        advice = "" if address == "local" else " Check the address with `ray status`, or use 'local'."
        raise InstrumentError(f"No Ray cluster could be reached at {address!r}. {error}{advice}") from error
    return ray


def _start(ray: Any) -> None:
    """Start a cluster on this machine that contacts no other.

    Even with usage statistics off, Ray asks the cloud providers' metadata services where it is, unless it finds a
    cluster file in the home folder. So it starts in a home that has one, and its workers get the real home back.
    """
    home = Path(tempfile.mkdtemp(prefix="validlens-ray-"))
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    variable, real = "USERPROFILE" if os.name == "nt" else "HOME", str(Path.home())
    os.environ.setdefault("PYTHONUSERBASE", site.getuserbase())
    if "RAY_AUTH_TOKEN_PATH" not in os.environ:  # Ray would keep the cluster's token in a home that workers lack.
        os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    os.environ[variable] = str(home)
    try:
        ray.init("local", include_dashboard=False, logging_level="ERROR", runtime_env={"env_vars": {variable: real}})
    finally:
        os.environ[variable] = real


@contextmanager
def _sending_own_code(ray: Any) -> Iterator[None]:
    """Send classes and functions from modules that are not installed with the task, as workers cannot import them."""
    installed = (sys.base_prefix, sys.prefix, site.getuserbase(), str(Path(__file__).parents[1]))
    own = [
        module
        for name, module in list(sys.modules.items())
        if (file := getattr(module, "__dict__", {}).get("__file__"))
        and file.endswith(".py")
        and not file.startswith(installed)
        and "-packages" not in file
        and module.__name__ == name
    ]
    for module in own:
        ray.cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in own:
            ray.cloudpickle.unregister_pickle_by_value(module)


def _shares(items: ItemTable, workers: int) -> list[ItemTable]:
    count = max(min(workers * _TASKS_PER_WORKER, len(items)), math.ceil(len(items) / _MOST_ITEMS_PER_TASK))
    return [items.select(positions) for positions in np.array_split(np.arange(len(items)), count)]


def _observe(
    instrument: Instrument, items: ItemTable, plan: Operationalization, runtime: Runtime
) -> Observations | ValidlensError:
    try:
        return instrument.observe(items, plan, runtime)
    except ValidlensError as error:
        return error  # Raised, it would reach the user wrapped in Ray's traceback.


def _merged(details: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Return the details of several shares as one: lists are joined without repeats, and the rest must agree."""
    merged: dict[str, Any] = {}
    for name, value in (entry for each in details for entry in each.items()):
        if isinstance(value, list):
            known = merged.setdefault(name, list(value))
            known.extend(entry for entry in value if entry not in known)
        elif merged.setdefault(name, value) != value:
            raise InstrumentError(
                f"The cluster's workers differ in {name!r}: {merged[name]!r} and {value!r}. Give them all the same."
            )
    return merged


class _Home:
    """The actor that holds the run's cache and meter."""

    def __init__(self, cache: Cache, meter: Meter) -> None:
        self._services = {"cache": cache, "meter": meter}
        self._meter = meter
        self._notices: list[str] = []

    def call(self, service: str, method: str, *arguments: Any) -> Any:
        try:
            return getattr(self._services[service], method)(*arguments)
        except ValidlensError as error:
            return error

    def notify(self, notice: str) -> None:
        self._notices.append(notice)

    def take_notices(self) -> list[str]:
        notices, self._notices = self._notices, []
        return notices

    def spent(self) -> tuple[int, int, float | None]:
        return self._meter.calls, self._meter.tokens, self._meter.cost


def _call(home: Any, *arguments: Any) -> Any:
    # ray.get would lend out the task's CPU while it waits, and Ray would start more workers, each loading the model.
    result = home.call.remote(*arguments).future().result()
    if isinstance(result, ValidlensError):
        raise result
    return result


class _RemoteCache(Cache):
    def __init__(self, home: Any, path: Path | None) -> None:
        super().__init__(path)
        self._home = home

    def __reduce__(self) -> Any:
        return _RemoteCache, (self._home, self.path)

    def get(self, keys: Iterable[str]) -> dict[str, Any]:
        return dict(_call(self._home, "cache", "get", list(keys)))

    def put(self, entries: Mapping[str, Any]) -> None:
        _call(self._home, "cache", "put", dict(entries))


class _RemoteMeter(Meter):
    def __init__(self, home: Any, max_cost: float | None) -> None:
        super().__init__(max_cost=max_cost)
        self._home = home

    def admit(self, tokens: int) -> None:
        _call(self._home, "meter", "admit", tokens)

    def admit_paid(self, tokens: int, dollars: float | None) -> None:
        _call(self._home, "meter", "admit_paid", tokens, dollars)

    def charge(self, dollars: float | None) -> None:
        _call(self._home, "meter", "charge", dollars)

    def adjust(self, tokens: int) -> None:
        _call(self._home, "meter", "adjust", tokens)

    def book(self, server: str, per_minute: float) -> float:
        return float(_call(self._home, "meter", "book", server, per_minute))


class _RemoteNotices:
    def __init__(self, home: Any) -> None:
        self._home = home

    def __call__(self, notice: str) -> None:
        self._home.notify.remote(notice)
