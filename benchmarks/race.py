"""Times several jobs fairly on a machine whose speed drifts, as a shared one's does.

Each job has a process of its own, and only one runs at a time. They take short turns, so that a slow spell falls
on all of them alike. A job's time is the sum of its turns.
"""

import resource
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from multiprocessing import get_context
from multiprocessing.connection import Connection
from typing import Any

import psutil

TURN_SECONDS = 0.25


@dataclass
class Job:
    """Work to be timed. `race` fills in the last three attributes.

    Attributes:
        prepare: Does what is not timed, and returns the function that is.
        size: A guess at its duration, in any unit that the jobs share. It spreads the job's turns over the whole race.
    """

    prepare: Callable[[], Callable[[], Any]]
    size: float = 1.0
    seconds: float = 0.0
    result: Any = None
    peak_gb: float = 0.0


def race(*jobs: Job) -> None:
    context, running = get_context("spawn"), []
    with ExitStack() as stack:
        for job in jobs:
            ours, theirs = context.Pipe()
            child = context.Process(target=_serve, args=(job.prepare, theirs))
            child.start()
            stack.callback(child.kill)
            theirs.close()
            running.append((job, child, ours))
        for _, child, pipe in running:
            pipe.recv()
            psutil.Process(child.pid).suspend()
            pipe.send("go")
        while running:
            job, child, pipe = turn = min(running, key=lambda each: each[0].seconds / each[0].size)
            process, start = psutil.Process(child.pid), time.perf_counter()
            process.resume()
            finished = pipe.poll(TURN_SECONDS)
            job.seconds += time.perf_counter() - start
            if finished:
                job.result, job.peak_gb, cpu_seconds = pipe.recv()
                if cpu_seconds > 1.03 * job.seconds * psutil.cpu_count():
                    raise RuntimeError("A job ran outside its turns, as after `fg` or a closed shell. Race again.")
                child.join()
                running = [each for each in running if each is not turn]
            else:
                process.suspend()


def _serve(prepare: Callable[[], Callable[[], Any]], pipe: Connection) -> None:
    work = prepare()
    pipe.send("ready")
    pipe.recv()
    start = time.process_time()
    result = work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    pipe.send((result, peak / 1e9, time.process_time() - start))
