"""Writes an improvement's page and record into a folder, and a study file's next version beside it."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

from validlens.errors import InputError
from validlens.files import check_replaceable, is_our_page, written_whole
from validlens.instruments.base import Instrument
from validlens.instruments.ratings import Ratings
from validlens.instruments.sample import Sample
from validlens.reports.writers.html import to_html
from validlens.revision.improve.page import document
from validlens.revision.improve.result import RECORD, Improvement
from validlens.study.study import Study

PAGE = "improvement.html"


def check_folder(folder: Path) -> None:
    """Refuse a folder in which the user's own files would be replaced."""
    check_replaceable(folder / PAGE, is_our_page)
    check_replaceable(folder / RECORD, lambda path: {"outcome", "tried"} <= json.loads(path.read_bytes()).keys())


def write_page(found: Improvement, folder: Path) -> Path:
    """Write the page and the record, and return the page's path."""
    if found.outcome == "waiting":
        raise InputError("Some calls are still to be made, so there is nothing to save.")
    check_folder(folder)
    sample = found.sample and os.path.relpath(found.sample.resolve(), folder.resolve())
    _write(folder / RECORD, found.replace(sample=sample).model_dump_json(indent=1) + "\n")
    _write(folder / PAGE, to_html(document(found)))
    return folder / PAGE


def write_next_version(
    study: Study, before: Study, candidates: Mapping[str, Instrument], file: Path, module: str
) -> Path:
    """Write beside a study's file another, which imports it and makes the changes. Return the new one.

    Args:
        study: The revised study.
        before: The one that the file declares.
        candidates: The instruments that the file offers, by the expression that gives each.
        file: Its path.
        module: The name by which it is imported.
    """
    known = {"study.instrument": before.instrument, **candidates}
    for role in ("references", "compared"):
        known |= {f"study.{role}[{place}]": each for place, each in enumerate(getattr(before, role))}
    writer, plan = _Writer(known, before, file.parent), study.operationalization
    assert plan.revises is not None
    revision = plan.revises.model_dump(exclude_defaults=True)
    changes = {
        "instrument": writer.instrument(study.instrument),
        "operationalization": _call(
            "study.operationalization.replace",
            {
                "version": repr(plan.version),
                "revises": _call("vl.Revision", {at: repr(it) for at, it in revision.items()}),
            },
        ),
        "references": _listed(list(map(writer.instrument, study.references))),
    }
    for name in ("checks", "reviews", "recorded"):
        if getattr(study, name) != getattr(before, name):
            changes[name] = repr(study.model_dump(mode="json", include={name})[name])
    lines = [
        f'"""Version {plan.version} of the study in {file.name}, as `validlens improve` revised it."""\n',
        "from importlib import import_module\nfrom pathlib import Path\n\nimport validlens as vl\n",
        f"HERE = Path(__file__).parent\nearlier = import_module({module!r})\nstudy = earlier.study\n",
        f"study = {_call('study.replace', changes)}\n",
    ]
    version = "".join(letter if letter.isalnum() else "_" for letter in plan.version)
    return _write_anew(file.with_name(f"{file.stem}_v{version}.py"), "\n".join(lines))


class _Writer:
    """Writes an instrument as the fewest changes to one that the earlier file declares."""

    def __init__(self, known: Mapping[str, Instrument], before: Study, here: Path) -> None:
        self.known, self.before, self.here = known, before, here

    def instrument(self, instrument: Instrument) -> str:
        ways = [
            (f"{source}.replace", list(_differing(instrument, each)))
            for source, each in self.known.items()
            if type(each) is type(instrument)
        ]
        if isinstance(instrument, Ratings):
            ways.append(("vl.Ratings", [name for name, value in instrument if not _is_default(name, value)]))
        written = [(call, {name: self._value(instrument, name) for name in names}) for call, names in ways]
        call, arguments = min(written, key=lambda way: sum(map(len, chain(way[1], way[1].values()))))
        return _call(call, arguments) if arguments else call.removesuffix(".replace")

    def _value(self, instrument: Instrument, name: str) -> str:
        value, items = getattr(instrument, name), self.before.items
        if isinstance(value, Sample) and value.folder and value.part:
            folder = Path(os.path.relpath(value.folder.resolve(), self.here)).as_posix()
            return f"vl.Sample.load(HERE / {folder!r}, {value.part!r})"
        if name in ("path", "frame") and value is not None and _same(value, getattr(items, name)):
            return f"study.items.{name}"
        return repr(instrument.model_dump(mode="json", include={name})[name])


def _differing(one: Instrument, other: Instrument) -> Iterator[str]:
    return (name for name, value in one if not _same(value, getattr(other, name)))


def _is_default(name: str, value: Any) -> bool:
    return _same(value, Ratings.model_fields[name].get_default(call_default_factory=True))


def _same(one: Any, other: Any) -> bool:
    if hasattr(one, "equals") or hasattr(other, "equals"):  # A DataFrame answers == with a table of its own.
        return type(one) is type(other) and bool(one.equals(other))
    return bool(one == other)


def _call(function: str, arguments: Mapping[str, str]) -> str:
    return _bracketed(f"{function}(", [f"{name}={value}" for name, value in arguments.items()], ")")


def _listed(entries: Sequence[str]) -> str:
    return _bracketed("[", entries, "]")


def _bracketed(opening: str, entries: Sequence[str], closing: str) -> str:
    if len(line := f"{opening}{', '.join(entries)}{closing}") <= 100 and "\n" not in line:
        return line
    return "\n    ".join([opening, *(entry.replace("\n", "\n    ") + "," for entry in entries)]) + f"\n{closing}"


def _write_anew(path: Path, text: str) -> Path:
    """Write a file that its user may edit, under another name if one that differs is already there."""
    names = chain([path], (path.with_stem(f"{path.stem}_{number}") for number in count(2)))
    free = next(each for each in names if not each.exists() or each.read_bytes() == text.encode())
    _write(free, text)
    return free


def _write(path: Path, text: str) -> None:
    with written_whole(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
