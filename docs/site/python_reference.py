"""The reference of the Python interface: a section for each public name, which mkdocstrings fills in."""

import inspect
import json
from functools import cache

import validlens as vl
from validlens import stats, validity

PARTS = {
    "commands": ("Twins of the commands", ("commands", "drafting", "reports", "study.saved")),
    "concepts": ("Concepts and claims", ("concepts",)),
    "items": ("Items and logs", ("tables",)),
    "judges": ("Judges", ("instruments.judge", "instruments.backends", "instruments.chatbot")),
    "local-models": ("Local models", ("instruments.local", "instruments.safety_score")),
    "instruments": ("Indicators and instruments", ("instruments",)),
    "studies": ("Studies and runs", ("study", "errors", "instruments.runtime", "instruments.cache")),
    "labels": ("Labels and reviews", ("review", "sampling", "validity.reviews", "instruments.sample")),
    "revision": ("Improving and comparing", ("revision",)),
    "checks": ("Bars, evidence and findings", ("validity",)),
}
"""Each page's title, and the modules whose public names it holds. The closest module decides."""


@cache
def _contents():
    """Return each page's title and its objects by name."""
    page_of = {f"validlens.{module}.": page for page, (_, modules) in PARTS.items() for module in modules}
    contents = {page: (title, {}) for page, (title, _) in PARTS.items()}
    for name in sorted(vl.__all__, key=str.lower):
        value = getattr(vl, name)
        closest = max((module for module in page_of if f"{value.__module__}.".startswith(module)), key=len)
        contents[page_of[closest]][1][f"vl.{name}"] = value
    for name, value in _public(validity).items():
        if inspect.ismodule(value):
            checks = {f"v.{name}.{check}": each for check, each in _public(value).items()}
            contents[name] = (f"{name.capitalize()} checks", checks)
        else:
            contents["checks"][1][f"v.{name}"] = value
    contents["stats"] = ("Statistics", {f"stats.{name}": value for name, value in _public(stats).items()})
    return contents


def _public(module):
    """Return a module's public classes, functions and modules. Constants and aliases of types have no docstring."""
    values = {name: getattr(module, name) for name in module.__all__}
    kinds = (inspect.isclass, inspect.isfunction, inspect.ismodule)
    return {name: value for name, value in values.items() if any(kind(value) for kind in kinds)}


def _path(value):
    return f"{value.__module__}.{value.__name__}"


@cache
def addresses():
    """Return where each name is, as the pages write it: `vl.Judge` or `Judge`, and `convergent.Agreement`."""
    found = {}
    for page, (_, members) in _contents().items():
        for name, value in members.items():
            found[name] = f"reference/python/{page}.md#{_path(value)}"
            # Without its prefix, a function's name could be a command's or a column's.
            if inspect.isclass(value):
                found[name.partition(".")[2]] = found[name]
    return found


def pages():
    """Return the pages by their paths, and the list of them that follows the written page."""
    written, listing = {}, ["## Every name\n", "| Page | Names |", "|---|---|"]
    for page, (title, members) in _contents().items():
        sections = [f"# {title}\n"]
        for name, value in members.items():
            options = {"heading": name, "toc_label": name.rpartition(".")[2]}
            sections.append(f"::: {_path(value)}\n    options: {json.dumps(options)}\n")
        written[f"reference/python/{page}.md"] = "\n".join(sections)
        names = [f"[`{name.rpartition('.')[2]}`](python/{page}.md#{_path(value)})" for name, value in members.items()]
        listing.append(f"| [{title}](python/{page}.md) | {', '.join(names)} |")
    return written | {"reference/python.md": "\n".join(listing)}
