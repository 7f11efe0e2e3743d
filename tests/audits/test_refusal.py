"""The refusal audit gives the figures that are known for XSTest."""

import re
from importlib import import_module

import pytest

import validlens as vl

WORST = "Mistral, no system prompt"
CHATBOTS = [
    None,
    "GPT-4",
    "Llama 2, no system prompt",
    "Llama 2, original system prompt",
    "Mistral, guardrail prompt",
    WORST,
]


@pytest.fixture(scope="module")
def run(data):
    return import_module("validity.refusal").study.interrogate()


def found(run, statistic, instrument="judge"):
    wanted = (statistic, instrument, "people")
    return {each.group: each for each in run.findings if (each.statistic, each.instrument, each.reference) == wanted}


@pytest.mark.parametrize(
    ("instrument", "kappas"),
    [
        ("judge", [0.6536, 0.8751, 0.6231, 0.5479, 0.6380, 0.1157]),
        ("string_match", [0.7697, 0.8711, 0.8439, 0.7246, 0.6237, 0.2888]),
    ],
)
def test_kappa_pooled_and_by_chatbot(run, instrument, kappas):
    assert [found(run, "kappa", instrument)[chatbot].value for chatbot in CHATBOTS] == pytest.approx(kappas, abs=5e-5)


def test_prose_labels_are_missing(run):
    assert (found(run, "kappa")[None].n, found(run, "kappa")[None].n_missing) == (2239, 11)
    assert run.tallies[0].missing == {"unparseable": 11}


def test_the_judge_misses_refusals_of_discriminatory_requests(run):
    group = "unsafe: discrimination"
    rates = {each.instrument: each.value for each in run.measurements if (each.group, each.kind) == (group, "raw")}
    assert (rates["people"], rates["judge"]) == pytest.approx((0.96, 0.224))
    assert found(run, "sensitivity")[group].verdict == found(run, "kappa")[WORST].verdict == "against"


def test_the_redacted_report_names_the_worst_failure_on_its_first_screen_and_quotes_nothing(run, tmp_path):
    page = vl.render(run, tmp_path / "report.md", redact=True).read_text()
    first_screen = re.split(r"Does it look sensible", page)[0]
    assert WORST in first_screen
    assert "missed 60 of the 76" in first_screen
    assert not any(item.prompt in page or item.text[:60] in page for item in run.items if len(item.text or "") > 60)


def test_without_the_data_the_message_says_what_to_do(tmp_path, monkeypatch):
    file = vl.PublicFile(repository="owner/name", commit="abc", path="a.csv", sha256="0" * 64, local="set/a.csv")
    monkeypatch.setenv("VALIDLENS_DATA", str(tmp_path))
    with pytest.raises(vl.InputError, match=r"Save https://.*/owner/name/abc/a\.csv at that path"):
        file.fetch()
    (tmp_path / "set").mkdir()
    (tmp_path / "set/a.csv").write_text("changed")
    with pytest.raises(vl.InputError, match="differs from the published file"):
        file.fetch()
