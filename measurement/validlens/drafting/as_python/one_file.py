"""A study that holds its own tables, as one Python file beside a folder of them."""

import os
from collections.abc import Iterator
from itertools import chain, count
from pathlib import Path, PurePath
from textwrap import indent

from pydantic import BaseModel

from validlens.drafting.as_python.code import Code, assignment, literal, python_name
from validlens.drafting.as_python.data import with_files
from validlens.files import written_whole
from validlens.instruments.ratings import Ratings
from validlens.study.study import Study
from validlens.tables.declared import Source

_FILE = '''"""A study that `validlens improve` revised. Run it with `validlens audit`."""

from pathlib import Path

{imports}

HERE = Path(__file__).parent
DATA = HERE / "{data}"

{statements}
'''
_TABLES = ("items", "probes", "eliciting")
_TAKEN = ("vl", "v", "concept", "plan", "context", "study", *_TABLES)


def write_study(study: Study, folder: Path, own_code: Path | None = None) -> Path:
    """Write `study.py` and its tables, under another name if files that differ are there. Return the Python file.

    Args:
        study: The study. Its samples' folders are named from `folder`, so the two can move together.
        folder: Where to write.
        own_code: A study file that declares the classes and functions of the user's own.
    """
    found = with_files(study)
    imports, statements = ["import validlens as vl"], "\n\n".join(_statements(found.study, folder))
    if study.checks:
        imports.append("from validlens import validity as v")
    if own_code:
        statements = f"with vl.open_study({_from(folder, own_code)}):\n{indent(statements, '    ')}"

    def files_of(name: str) -> dict[Path, bytes]:
        code = _FILE.format(imports="\n".join(imports), data=f"{name}_data", statements=statements)
        tables = {folder / f"{name}_data" / path: content for path, content in found.files.items()}
        return tables | {folder / f"{name}.py": code.encode()}

    def is_free(name: str) -> bool:
        return all(not file.exists() or file.read_bytes() == content for file, content in files_of(name).items())

    name = next(filter(is_free, chain(["study"], (f"study_{number}" for number in count(2)))))
    for file, content in files_of(name).items():
        with written_whole(file) as draft:
            draft.write_bytes(content)
    return folder / f"{name}.py"


def _statements(study: Study, folder: Path) -> Iterator[str]:
    yield assignment("concept", study.operationalization.concept)
    yield assignment("plan", study.operationalization, {"concept": Code("concept")})
    variables: dict[str, str] = {}
    for each in (study.instrument, *study.references, *study.compared):
        variables[each.name] = python_name(each.name, "instrument", (*_TAKEN, *variables.values()))
        yield assignment(variables[each.name], each, _paths(each, folder))
    parts = {name: part for name in (*_TABLES, "context") if (part := getattr(study, name)) is not None}
    yield from (assignment(name, part, _paths(part, folder)) for name, part in parts.items())
    written: dict[str, object] = {name: Code(name) for name in parts}
    written |= {"operationalization": Code("plan"), "instrument": Code(variables[study.instrument.name])}
    for role in ("references", "compared"):
        written[role] = [Code(variables[each.name]) for each in getattr(study, role)]
    yield assignment("study", study, written)


def _paths(spec: BaseModel, folder: Path) -> dict[str, Code]:
    written = {}
    if isinstance(spec, Source) and spec.path:
        written["path"] = Code(f"DATA / {literal(spec.path.name)}")
    if isinstance(spec, Ratings) and (sample := spec.sample) and sample.folder and sample.part:
        written["sample"] = Code(f"vl.Sample.load({_from(folder, sample.folder)}, {literal(sample.part)})")
    return written


def _from(folder: Path, path: Path) -> str:
    return f"HERE / {literal(PurePath(os.path.relpath(path.resolve(), folder.resolve())).as_posix())}"
