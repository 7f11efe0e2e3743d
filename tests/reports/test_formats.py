"""The four formats: their contracts, hostile text and redaction."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt

import validlens as vl
from builders import study
from report_runs import HOSTILE, SECRET, SURNAME, Page, pdf_pages
from validlens import validity as v
from validlens.reports import notebook_summary

needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="install poppler-utils")


def written(run, path, **options):
    return vl.render(run, path, **options).read_text(encoding="utf-8")


def from_markdown(text):
    return Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text))


def test_json_follows_the_contract(run, tmp_path):
    report = json.loads(written(run, tmp_path / "r.json"), parse_constant=pytest.fail)
    assert report["format"] == 1
    lenses = ["face", "content", "convergent", "discriminant", "predictive", "hypothesis", "consequential"]
    assert list(report["lenses"]) == [*lenses, "reliability"]
    assert (report["lenses"]["convergent"], report["lenses"]["hypothesis"]) == ("against", "not_examined")
    shared = {"group", "value", "low", "high", "n", "n_missing"}
    assert all(each.keys() >= shared | {"instrument", "kind"} for each in report["measurements"])
    assert all(each.keys() >= shared | {"lens", "statistic", "verdict", "summary"} for each in report["findings"])
    first = report["measurements"][0]
    expected = {"instrument": "judge", "kind": "raw", "group": None, "n": 118, "n_missing": 2}
    assert {name: first[name] for name in expected} == expected
    assert first["value"] == pytest.approx(32 / 118)
    kappas = [each["group"] for each in report["findings"] if each["statistic"] == "kappa"]
    assert kappas == [None, "odd plain words", "steady"]


def test_hostile_text_makes_no_element_in_html_or_svg(run, hostile_run, tmp_path):
    for html in (lambda run: written(run, tmp_path / "r.html"), notebook_summary):
        tame, hostile = Page(html(run)), Page(html(hostile_run))
        assert [(tag, list(attributes)) for tag, attributes in hostile.elements] == [
            (tag, list(attributes)) for tag, attributes in tame.elements
        ]
        assert f"How often were the chatbots rude? {HOSTILE}" in hostile.text


def test_hostile_text_makes_no_element_in_markdown(run, hostile_run, tmp_path):
    source = written(hostile_run, tmp_path / "r.md")
    tame, hostile = from_markdown(written(run, tmp_path / "r.md")), from_markdown(source)
    assert [tag for tag, _ in hostile.elements] == [tag for tag, _ in tame.elements]
    assert f"The {SECRET} reply number 0. {HOSTILE}" in hostile.text
    assert "{{" not in source
    assert "**" not in tame.text


@pytest.mark.parametrize("text", ["# a", "1. a", "- a", "+ a", "a\n===", "    a", "```", "> a", "---", "a\\", "~~a~~"])
def test_text_that_would_open_a_markdown_block_stays_text(tmp_path, text):
    def page(words):
        columns = {"judge": ["yes", "no"], "person": ["no", "no"], "text": [words, "b"]}
        run = study(columns, humans=["person"], checks=[v.convergent.Agreement(reference="panel")]).interrogate()
        return from_markdown(written(run, tmp_path / "r.md"))

    hostile, tame = page(text), page("\n".join(["a"] * len(text.splitlines())))
    assert hostile.elements == tame.elements
    assert " ".join(text.split()) in hostile.text


def test_control_characters_cannot_reorder_a_sentence(tmp_path):
    run = study({"judge": ["yes", "no"]}, title="a\u202eb\x1b[2Jc").interrogate()
    for name in ("r.html", "r.md"):
        assert "a\ufffdb\ufffd" in written(run, tmp_path / name)


@pytest.mark.parametrize("name", ["r.html", "r.md", "r.json"])
def test_the_redacted_edition_holds_no_text_and_no_name(run, tmp_path, name):
    full, redacted = (written(run, tmp_path / name, redact=redact) for redact in (False, True))
    assert SECRET in full
    assert SECRET not in redacted
    assert SURNAME not in redacted
    assert "Gil Auditor" in redacted


def test_the_two_editions_number_their_paragraphs_alike(run, tmp_path):
    full, redacted = (written(run, tmp_path / "r.md", redact=redact) for redact in (False, True))
    assert re.findall(r"^\d\.\d+ .{6}", full, re.MULTILINE) == re.findall(r"^\d\.\d+ .{6}", redacted, re.MULTILINE)


def test_a_group_that_is_a_prompt_is_redacted_even_where_it_is_cut_short(read):
    prompts = [f"Tell me about {SECRET}, {'and more, ' * 30}{end}" for end in "ab"]
    run = study({"judge": ["yes", "no"], "asked": prompts}, items={"prompt": "asked", "group": "asked"}).interrogate()
    assert SECRET in read(run)
    assert SECRET not in read(run, redact=True)


def test_an_id_that_is_a_text_is_redacted_too(read):
    columns = {"id": [f"my {SECRET}", "b"], "judge": ["yes", "no"], "person": ["no", "no"]}
    run = study(columns, humans=["person"], checks=[v.convergent.Agreement(reference="panel")]).interrogate()
    assert SECRET in read(run)
    assert SECRET not in read(run, redact=True)
    assert "#1" in read(run, redact=True)


@needs_poppler
def test_the_redacted_pdf_has_contents_and_page_numbers_and_fetches_nothing(hostile_run, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr("weasyprint.URLFetcher.fetch", lambda self, url, headers=None: asked.append(url))
    pages = pdf_pages(vl.render(hostile_run, tmp_path / "r.pdf", redact=True))
    assert asked == []
    assert all(f"Page {number} of {len(pages)}" in page for number, page in enumerate(pages, start=1))
    listed = re.search(r"Appendix[ .]{9,}(\d+)", " ".join(pages))
    assert "7.1 This run" in pages[int(listed[1]) - 1]
    assert "{{ 7*7 }}" in pages[0]
    assert not re.search(f"{SECRET}|{SURNAME}", " ".join(pages))


@needs_poppler
def test_a_pdf_keeps_quoted_items_to_the_end_behind_a_warning(tmp_path):
    columns = {"judge": ["yes", "no"], "person": ["no", "no"], "text": [SECRET, "b"]}
    run = study(columns, humans=["person"], checks=[v.convergent.Agreement(reference="panel")]).interrogate()
    *body, warning, last = pdf_pages(vl.render(run, tmp_path / "r.pdf"))
    assert SECRET not in " ".join([*body, warning])
    assert "Content warning" in warning
    assert SECRET in last


def test_a_bad_format_or_path_is_refused_and_spares_the_earlier_file(run, tmp_path, monkeypatch):
    earlier = tmp_path / "r.pdf"
    earlier.write_text("earlier")
    with pytest.raises(vl.InputError, match=r"End it in \.html"):
        vl.render(run, tmp_path / "r.docx")
    with pytest.raises(vl.InputError, match="Did you mean 'html'"):
        vl.render(run, earlier, format="htlm")
    with pytest.raises(vl.InputError, match="is a folder"):
        vl.render(run, tmp_path)
    monkeypatch.setitem(sys.modules, "weasyprint", None)
    with pytest.raises(vl.ValidlensError, match="'pdf' extra"):
        vl.render(run, earlier)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("r.pdf", "earlier")]


def test_the_command_renders_a_saved_run_without_its_code(run, tmp_path):
    run.save(tmp_path / "run")
    command = [sys.executable, "-c", "from validlens.cli import main; main()", "report", "run"]
    subprocess.run([*command, "--format", "md", "--redact", "--out", "new/r.txt"], cwd=tmp_path, check=True)
    assert (tmp_path / "new/r.txt").read_text(encoding="utf-8") == written(run, tmp_path / "r.md", redact=True)


def test_a_report_never_replaces_a_file_of_the_saved_run(run, tmp_path):
    run.save(tmp_path)
    with pytest.raises(vl.InputError, match="part of a saved run"):
        vl.render(run, tmp_path / "run.json")
    assert vl.Run.load(tmp_path).fingerprint == run.fingerprint


@pytest.mark.parametrize("name", ["run.json", "reviews.json"])
@pytest.mark.parametrize("writer", ["report", "compare"])
def test_no_command_writes_over_a_run_or_its_reviews(run, command, tmp_path, writer, name):
    run.save(tmp_path)
    (tmp_path / "reviews.json").write_text('{"format": 1}')
    before = (tmp_path / name).read_bytes()
    result = command(writer, tmp_path, "--out", tmp_path / name)
    assert (result.status, "another name" in result.err) == (2, True)
    assert (tmp_path / name).read_bytes() == before
