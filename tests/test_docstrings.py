"""The examples in the package's docstrings run, and print what they show.

Each docstring runs in an empty folder. It has its module's names, and two more: `study`, the manual's short study, and
`run`, what that study gives.
"""

import doctest
import re
from contextlib import chdir
from importlib import import_module
from pathlib import Path

import pytest

import validlens as vl

PACKAGE = Path(vl.__file__).parent
MANUAL = Path(__file__).parents[1] / "docs/reference/python.md"


def docstrings_with_examples():
    """Imports only the modules that hold an example, since some of the others import torch."""
    for file in sorted(PACKAGE.rglob("*.py")):
        if ">>>" in file.read_text(encoding="utf-8"):
            name = ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
            yield from (each for each in doctest.DocTestFinder().find(import_module(name)) if each.examples)


@pytest.fixture(scope="module")
def short_study(tmp_path_factory):
    code = re.search(r"^```python\n(.*?)^```", MANUAL.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)[1]
    names = {"__name__": "manual"}
    with chdir(tmp_path_factory.mktemp("manual")):
        exec(compile(code, MANUAL.name, "exec"), names)
    return names["study"]


@pytest.mark.parametrize("docstring", list(docstrings_with_examples()), ids=lambda docstring: docstring.name)
def test_the_example_prints_what_it_shows(docstring, short_study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    docstring.globs.update(study=short_study, run=short_study.interrogate())
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    differences = []
    if runner.run(docstring, out=differences.append).failed:
        pytest.fail("".join(differences), pytrace=False)


def test_no_example_is_passed_over():
    """doctest does not look in every docstring: those of cached properties and inner functions, for instance."""
    texts = [file.read_text(encoding="utf-8") for file in PACKAGE.rglob("*.py")]
    written = [line for text in texts for line in re.findall(r"^ *>>> ([^#\n].*)", text, re.MULTILINE)]
    assert sum(len(each.examples) for each in docstrings_with_examples()) == len(written)
