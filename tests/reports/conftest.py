import pytest

import validlens as vl
from report_runs import HOSTILE, Page, full_run


@pytest.fixture(scope="session")
def run():
    return full_run()


@pytest.fixture(scope="session")
def hostile_run():
    return full_run(HOSTILE)


@pytest.fixture
def read(tmp_path):
    """Return the text of a run's HTML report, or of its first screen."""

    def text(run, *, first_screen=False, **options):
        whole = Page(vl.render(run, tmp_path / "report.html", **options).read_text(encoding="utf-8")).text
        return whole.partition("Contents")[0] if first_screen else whole

    return text
