"""The manual's code runs and prints what it shows, its links lead somewhere, and every page can be found.

A page's `python` blocks run in order in one namespace, and its `console` blocks' commands run between them, all in an
empty folder. A block with a title is saved as that file. `<!-- after PAGE -->` runs that page's blocks first.
Blocks fenced as `py` or `sh` need a key, a large model or the reader's own files.
"""

import re
import runpy
import shlex
import sys
from pathlib import Path
from types import ModuleType

import pytest

from validlens import validity

ROOT = Path(__file__).parents[2]
README, DOCS = ROOT / "README.md", ROOT / "docs"
PAGES = sorted(DOCS.rglob("*.md"))
BLOCK = re.compile(r'^```(python|console)(?: title="(.*?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


def blocks(page):
    text = page.read_text(encoding="utf-8")
    earlier = [block for name in re.findall(r"<!-- after (\S+) -->", text) for block in blocks(page.parent / name)]
    return earlier + BLOCK.findall(text)


def commands(session):
    """Yield each command's words, and the passages of output that are shown under it. `...` stands for any others."""
    for entry in re.split(r"^\$ ", session.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        line, _, shown = entry.partition("\n")
        yield shlex.split(line, comments=True), [" ".join(passage.split()) for passage in shown.split("...")]


@pytest.mark.parametrize("page", [page for page in [README, *PAGES] if blocks(page)], ids=lambda page: page.name)
def test_code_runs(page, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    module = ModuleType("manual")
    monkeypatch.setitem(sys.modules, "manual", module)
    for language, title, code in blocks(page):
        if title:
            Path(title).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(compile(code, page.name, "exec"), module.__dict__)
        else:
            for (program, *arguments), shown in commands(code):
                if program == "python":
                    monkeypatch.setattr(sys, "argv", arguments)
                    runpy.run_path(arguments[0], run_name="__main__")
                    continue
                result = command(*arguments)
                assert (program, result.status) == ("validlens", 0), f"{arguments}\n{result.err}"
                printed = " ".join(result.out.split())
                assert [passage for passage in shown if passage not in printed] == [], result.out


@pytest.mark.parametrize("page", [README, ROOT / "CHANGELOG.md", *PAGES], ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / target if target else page
        assert file.is_file(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], target


def test_the_readme_and_the_sites_navigation_list_every_page():
    paths = [page.relative_to(DOCS).as_posix() for page in PAGES]
    readme, navigation = (file.read_text(encoding="utf-8") for file in (README, ROOT / "mkdocs.yml"))
    assert [path for path in paths if f"(docs/{path})" not in readme or f" {path}\n" not in navigation] == []


def test_the_guide_to_choosing_checks_has_every_one():
    lenses = [name for name in validity.__all__ if isinstance(getattr(validity, name), ModuleType)]
    checks = [f"{lens}.{name}" for lens in lenses for name in getattr(validity, lens).__all__]
    guide = (DOCS / "how-to/lenses.md").read_text(encoding="utf-8")
    assert [name for name in checks if f"`{name}`" not in guide] == []
