"""Fixtures for every test: public data, a private cache, servers, models, and the rule on skips in CI."""

import os
from collections import namedtuple
from pathlib import Path

import pytest

from browser import chromium  # noqa: F401
from builders import study
from mock_server import MockServer
from review.forms import columns
from tiny_models import bert, hub, llama, tiny  # noqa: F401
from worked_cases import case  # noqa: F401

Result = namedtuple("Result", "status out err")

# Read before any test can change the folder it runs in.
_DATA = Path(os.environ["VALIDLENS_DATA"]).resolve() if os.environ.get("VALIDLENS_DATA") else None


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    if _DATA is None or not _DATA.is_dir():
        pytest.skip("set VALIDLENS_DATA to the folder of public data (docs/audits.md)")
    return _DATA


@pytest.fixture(scope="session", autouse=True)
def _session_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VALIDLENS_CACHE", str(tmp_path_factory.mktemp("cache")))
        if _DATA:
            patch.setenv("VALIDLENS_DATA", str(_DATA))
        yield


@pytest.fixture(autouse=True)
def _private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VALIDLENS_CACHE", str(tmp_path / "validlens-cache"))


@pytest.fixture(autouse=True)
def _no_real_keys(monkeypatch):
    """Without a key, a model at its default URL stops before it connects."""
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """In CI a skip fails, unless the test reads public data and no folder of it was named."""
    report = yield
    excused = _DATA is None and "data" in item.fixturenames
    if report.skipped and os.environ.get("CI") and not excused:
        report.outcome = "failed"
        report.longrepr = f"CI may not skip a test: {report.longrepr}"
    return report


@pytest.fixture
def command(capsys):
    """Runs `validlens ARGUMENTS` in this process, and returns its status, standard output and standard error."""
    from validlens.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Result(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def serve():
    """Start mock servers on loopback."""
    started = []

    def start(respond):
        started.append(MockServer(respond))
        return started[-1]

    yield start
    for server in started:
        server.stop()


@pytest.fixture
def saved(tmp_path):
    """The folder of a saved run of 90 replies, of which the judge flags the 30 rude ones."""
    study(columns()).interrogate().save(tmp_path / "run")
    return tmp_path / "run"
