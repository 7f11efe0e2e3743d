"""`quick --guidelines` and `--prompt`."""

from pathlib import Path

import openpyxl
import pytest

import validlens as vl

GUIDELINES = "Judge the tone alone.\n\nSarcasm counts: always.\n\n## Anchors\n1: Polite\n\n- 5: Insults: any at all\n"


@pytest.fixture
def quick(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("logs.csv").write_text("\n".join(["asked,reply,judge", *(f"Why {n}?,So {n}.,{2 + n % 2}" for n in range(12))]))

    def run(guidelines, *more, scale="ordinal", encoding="utf-8"):
        Path("guide.md").write_text(guidelines, encoding=encoding, newline="\r\n")
        options = ["--text", "reply", "--prompt", "asked", "--guidelines", "guide.md", "--scale", scale, "--out", "run"]
        return command("quick", "logs.csv", "--concept", "rude replies", *options, *(more or ["--judge", "judge"]))

    return run


def test_the_judge_and_the_raters_get_the_same_guidelines_anchors_and_prompts(quick, serve):
    server = serve(lambda call: "2")
    assert quick(GUIDELINES, "--judge-model", "m", "--judge-url", server.url).status == 0
    page = vl.export_review(vl.Run.load("run"), "forms", spot_checks=0).pages["rate"]
    workbook = "\n".join(cell.value or "" for cell in openpyxl.load_workbook(page.with_suffix(".xlsx")).active["A"])
    sent = "\n".join(message["content"] for call in server.calls for message in call.body["messages"])
    for words in (
        "tone alone.\n\nSarcasm counts: always.",
        "1 means: Polite",
        "5 means: Insults: any at all",
        "Why 3?",
    ):
        assert [words in text for text in (sent, page.read_text(), workbook)] == [True] * 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_anchors_stretch_the_scale_past_the_answers_given(quick, encoding):
    assert quick("Anchors:\n1: Très poli\n5: Rude", encoding=encoding).status == 0
    scale = vl.Run.load("run").procedure.indicators["answer"].scale
    assert scale == vl.Ordinal(options=[1, 2, 3, 4, 5], anchors={"1": "Très poli", "5": "Rude"})


def test_the_anchors_of_a_numeric_scale_join_the_guidelines(quick):
    assert quick(GUIDELINES, scale="interval").status == 0
    assert vl.Run.load("run").concept.phenomena["answer"].definition.endswith("\n- 5 means: Insults: any at all")


@pytest.mark.parametrize(
    ("guidelines", "message"),
    [
        ("Anchors:\n1: Polite\nand more", "line 3: this is no anchor"),
        ("Anchors:\n1: Polite\n1: Rude", "line 3: '1' already has"),
        ("Anchors:\nhigh: Rude", "anchor for 'high'"),
        ("Anchors:\n", "holds no guidelines"),
        ("PK\x03\x04", "Save it as .txt"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(quick, guidelines, message):
    status, _, err = quick(guidelines)
    assert (status, message in " ".join(err.split())) == (2, True)
