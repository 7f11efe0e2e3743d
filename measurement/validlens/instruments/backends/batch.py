"""`Batch`: a folder through which hosted models are asked, in place of the network."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from validlens.errors import InputError, counted
from validlens.instruments.backends.base import Reply, Request
from validlens.instruments.backends.batch_files import Result, read_result, write_requests
from validlens.instruments.backends.faults import Fault, interpret
from validlens.instruments.backends.hosted import HostedModel, Usage
from validlens.instruments.backends.prices import cost_of, cost_range
from validlens.instruments.runtime import CapReachedError, Meter, Runtime, Workload
from validlens.spec import fingerprint
from validlens.tables.readers.raw import decode


class _Study(Protocol):
    def dry_run(self, runtime: Runtime | None = None) -> list[Workload]: ...


class Batch:
    """A folder of request files for a vendor's batch API, and of the results that came back.

    Call `write`, submit the files that it returns, and save their results in the folder as `.jsonl` files. Repeat until
    it returns none. Then run the study with `Runtime(batch=...)`. No hosted model is ever called.

    Args:
        folder: Where the files are. Nothing in it is deleted.

    Attributes:
        cost: What the requests last written would cost, as `Workload.cost` gives it, at the half price of a batch.

    Example:
        >>> import validlens as vl
        >>> runtime = vl.Runtime(batch=vl.Batch("batch"))
        >>> runtime.batch.folder.name
        'batch'
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.cost: tuple[float, float] | None = None
        self._results: dict[str, list[Result]] | None = None
        self._known: set[str] = set()
        self._waiting: dict[str, tuple[HostedModel, dict[str, Request]]] = {}
        self._chatbot_waits = False

    def write(self, study: _Study, runtime: Runtime | None = None) -> list[Path]:
        """Read the folder's results into the cache, write the requests that are still open, and return those files.

        Local models and your own back ends are run meanwhile.

        Raises:
            CapReachedError: The open requests would pass one of the runtime's caps. Nothing is written.
        """
        runtime = replace(runtime or Runtime(), batch=self)
        self._results, self._known, self._waiting, self._chatbot_waits = None, set(), {}, False
        study.dry_run(runtime)
        if strangers := self._found(runtime).keys() - self._known:
            runtime.notify(
                f"{self.folder} has results for {counted(len(strangers), 'request')} that this study does not make. "
                "Its judge, its guidelines or its items may have changed since they were written."
            )
        self._results = None  # More will have come by the time that they are next needed.
        self._hold_to_caps(runtime)
        self.cost = self._estimate(runtime)
        return [file for waiting in self._waiting.values() for file in write_requests(self.folder, *waiting)]

    def _settle(
        self, model: HostedModel, requests: Mapping[str, Request], answered: set[str], runtime: Runtime, task: str
    ) -> dict[str, Reply]:
        """Return the folder's replies to unanswered requests, and note the rest as open. It is for `ask`."""
        self._known.update(requests)
        replies, waiting, faults = {}, {}, []
        for key, request in requests.items():
            if key in answered:
                continue
            outcome = self._outcome(model, request, self._found(runtime).get(key, []), runtime)
            if isinstance(outcome, Reply):
                replies[key] = outcome
                continue
            waiting[key] = request
            if outcome:
                faults.append(outcome.message)
        if faults:
            runtime.notify(f"{counted(len(faults), 'request')} of {task!r} failed, and can be sent again. {faults[0]}")
        # Whatever follows a chatbot's open requests holds stand-ins for its replies, and must not be paid for.
        if waiting and not self._chatbot_waits:
            self._waiting.setdefault(fingerprint(model.identity(runtime)), (model, {}))[1].update(waiting)
            self._chatbot_waits = task == "chatbot"
        return replies

    def _outcome(
        self, model: HostedModel, request: Request, results: list[Result], runtime: Runtime
    ) -> Reply | Fault | None:
        """Return a request's reply, or else a failure of its own, or else a fault that another try may not meet."""
        outcome: Reply | Fault | None = None
        for result in results:
            found, usage = interpret(model, request, result.status, {}, result.text)
            if isinstance(found, Reply) and found.failure not in ("error", "too_long"):
                runtime.meter.charge(cost_of(model, usage, batched=True) if usage else None)
                return found
            if isinstance(found, Fault) and found.kind in ("filtered", "too_long", "error"):
                found = Reply(failure=found.kind, note=found.message)
            if not isinstance(outcome, Reply):
                outcome = found
        return outcome

    def _found(self, runtime: Runtime) -> dict[str, list[Result]]:
        if self._results is None:
            self._results = defaultdict(list)
            for file in sorted(self.folder.glob("*.jsonl")):
                for result in _results_in(file, runtime):
                    self._results[result.key].append(result)
        return self._results

    def _estimate(self, runtime: Runtime) -> tuple[float, float] | None:
        least = most = 0.0
        for model, waiting in self._waiting.values():
            requests = list(waiting.values())
            if (cost := cost_range(model, requests, model.count_tokens(requests, runtime), batched=True)) is None:
                return None
            least, most = least + cost[0], most + cost[1]
        return least, most

    def _hold_to_caps(self, runtime: Runtime) -> None:
        caps = runtime.meter
        meter = Meter(max_calls=caps.max_calls, max_tokens=caps.max_tokens, max_cost=caps.max_cost)
        for model, requests in self._waiting.values():
            tokens = model.count_tokens(list(requests.values()), runtime)
            for request, sent in zip(requests.values(), tokens, strict=True):
                most = Usage(input=sent, output=request.max_tokens)
                try:
                    meter.admit_paid(most.input + most.output, cost_of(model, most, batched=True))
                except CapReachedError as cap:
                    raise CapReachedError(
                        f"{cap} A batch cannot be stopped halfway, so each reply is counted at its longest, and no "
                        "file was written. Raise the cap, or lower the judge's max_tokens."
                    ) from None


def _results_in(file: Path, runtime: Runtime) -> Iterator[Result]:
    try:
        text, _ = decode(file.name, file.read_bytes())
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from error
    damaged = []
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            if line.strip() and (result := read_result(line)):
                yield result
        except ValueError:
            damaged.append(number)
    if damaged:
        runtime.notify(
            f"{file}: {counted(len(damaged), 'line')}, from line {damaged[0]:,}, held no batch result. If the file was "
            "cut off, download it again before you submit anything."
        )
