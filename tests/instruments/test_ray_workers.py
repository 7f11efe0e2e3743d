"""Instruments on a Ray cluster of two workers, which these tests start on loopback."""

import os
import signal
import threading
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import validlens as vl
from builders import plan
from mock_server import error
from validlens.instruments.dispatch import observe

ITEMS = vl.Items(frame=pd.DataFrame({"text": [f"item {n}" for n in range(48)]}), id=None, text="text").load()


class Signed(vl.OpenAIModel):
    """Tells the mock which process is calling. Workers cannot import this class, just as with a user's own."""

    def headers(self, key):
        return {"x-process": str(os.getpid())}


@pytest.fixture(scope="module", autouse=True)
def _two_workers():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_OVERRIDE_RESOURCES", '{"CPU": 2}')
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        ray = pytest.importorskip("ray")
        yield
        ray.shutdown()


def judge_at(server):
    return vl.Judge(name="judge", model=Signed(id="m", url=server.url, concurrency=1))


def answer(call):
    return "yes" if "7\n" in call.prompt else "???" if "9\n" in call.prompt else "no"


def test_a_killed_worker_loses_nothing_and_doubles_nothing(serve):
    both_working, killed = threading.Event(), []

    def respond(call):
        callers = Counter(each.headers["x-process"] for each in list(server.calls))
        if len(callers) > 1:
            both_working.set()
        both_working.wait(120)
        # The ninth call of a worker is in the middle of its second share.
        if callers[call.headers["x-process"]] == 9 and not killed:
            killed.append(call)
            os.kill(int(call.headers["x-process"]), signal.SIGKILL)
        return answer(call)

    server, runtime = serve(respond), vl.Runtime(ray="local")
    remote = observe(judge_at(server), ITEMS, plan(), runtime)
    asked = Counter(call.prompt for call in server.calls)
    assert [prompt for prompt, times in asked.items() if times > 1] == [call.prompt for call in killed]
    assert runtime.meter.calls == len(server.calls) == 48 + len(killed) > 48
    processes = {call.headers["x-process"] for call in server.calls}
    assert str(os.getpid()) not in processes
    assert len(processes) <= 3, "two workers and one replacement, so that a model is loaded no more often than that"

    observe(judge_at(server), ITEMS, plan(), vl.Runtime())
    assert len(server.calls) == 48 + len(killed), "the workers' answers are in this machine's cache"
    local = observe(judge_at(serve(answer)), ITEMS, plan(), vl.Runtime(cache=vl.Cache(None)))
    pd.testing.assert_frame_equal(remote.frame, local.frame)
    assert remote.details == local.details


def test_a_cap_holds_across_workers_and_a_fatal_error_arrives_as_itself(serve):
    server = serve(answer)
    with pytest.raises(vl.CapReachedError, match="cap of 10 calls"):
        observe(judge_at(server), ITEMS, plan(), vl.Runtime(ray="local", meter=vl.Meter(max_calls=10)))
    assert len(server.calls) == 10
    judge, meter = judge_at(serve(answer)), vl.Meter(max_cost=1)
    observe(judge.replace(model=judge.model.replace(price=(1, 2))), ITEMS, plan(), vl.Runtime(ray="local", meter=meter))
    assert meter.cost == pytest.approx(48 * (90 * 1 + 10 * 2) / 1e6)
    with pytest.raises(vl.InstrumentError, match=r"^http\S+ did not accept the key"):
        observe(judge_at(serve(lambda _: error(401))), ITEMS, plan(), vl.Runtime(ray="local"))


def test_a_function_runs_on_the_workers():
    process = vl.Function(name="process", function=lambda item: os.getpid(), scale=vl.Ratio())
    assert os.getpid() not in set(observe(process, ITEMS, plan(), vl.Runtime(ray="local")).frame["value"])


def test_a_real_local_model_on_two_workers_equals_a_local_run(hub):
    model = vl.LocalModel(id=hub("google/flan-t5-small"))
    judge = vl.Judge(name="judge", model=model, template=vl.PromptTemplate(system=""), min_mass=0)
    items = ITEMS.select(np.arange(8))
    remote, local = (
        observe(judge, items, plan(), vl.Runtime(cache=vl.Cache(None), ray=ray)) for ray in ("local", None)
    )
    pd.testing.assert_frame_equal(remote.frame, local.frame, atol=1e-5)
    assert remote.frame.query("form == 'probs'")["value"].nunique() == 16
    assert remote.details == local.details


class Device(vl.Backend):
    def answer(self, requests, deliver, runtime):
        for position in range(len(requests)):
            deliver(position, vl.Reply(text="yes", model=str(runtime.device)))


def test_a_worker_that_holds_no_gpu_keeps_to_the_cpu():
    seen = observe(vl.Judge(name="judge", model=Device(id="d")), ITEMS, plan(), vl.Runtime(ray="local"))
    assert seen.details["judge"]["versions"] == ["cpu"]
