"""The files of an audit that declares a drafted run's study."""

from pathlib import PurePath

from validlens.drafting.as_python.code import Code, assignment, literal, python_name
from validlens.drafting.as_python.data import Restored, restored
from validlens.instruments.base import Instrument
from validlens.instruments.function import Function
from validlens.study.run import Run
from validlens.tables.declared import Source

_CONCEPTS = '''"""Stage 1: what is measured.

This is a draft. Say what the concept means to others, which of those meanings you
adopt, and what to look for in an item. Then give it a version of its own.
"""

import validlens as vl

{background}

{concept}
'''
_INSTRUMENTS = '''"""Stage 2: the questions that are asked of each item, and who answers them."""

from pathlib import Path

import validlens as vl
from concepts.{name} import concept

DATA = Path(__file__).parent / "data" / "{name}"

{statements}
'''
_VALIDITY = '''"""Stage 3: the use that the number is meant for, and the checks that it must pass.

A check without `expect=` has the toolkit's default bar. Set your own, and say why:
`expect=vl.AtLeast(0.7, why="Our raters reach 0.75 with each other.")`.
"""

{imports}

{statements}
'''
_COUNT_WORDS = '''
def count_words(item: vl.Item) -> int:
    """Return the number of words in an item's text."""
    return len((item.text or "").split())
'''
_STAND_IN = "# The answers that your own code gave. To run that code again, declare it here.\n"
_TAKEN = ("vl", "v", "concept", "plan", "items", "context", "study", "count_words")


def stage_files(run: Run, name: str) -> dict[PurePath, bytes]:
    """Return the Python and the data that declare a drafted run's study, by their paths from the audit's folder."""
    found = restored(run)
    variables: dict[str, str] = {}
    for each in (found.study.instrument, *found.study.references):
        variables[each.name] = python_name(each.name, "instrument", (*_TAKEN, *variables.values()))
    stages = {
        "concepts": _concepts(found),
        "instruments": _instruments(found, name, variables),
        "validity": _validity(found, name, variables),
    }
    code = {PurePath(stage, f"{name}.py"): text.encode() for stage, text in stages.items()}
    return code | {"instruments" / PurePath("data", name) / path: content for path, content in found.files.items()}


def _concepts(found: Restored) -> str:
    concept = found.study.operationalization.concept
    return _CONCEPTS.format(
        background=assignment("background", concept.background),
        concept=assignment("concept", concept, {"background": Code("background")}),
    )


def _instruments(found: Restored, name: str, variables: dict[str, str]) -> str:
    statements = [assignment("plan", found.study.operationalization, {"concept": Code("concept")})]
    for each in (found.study.instrument, *found.study.references):
        if isinstance(each, Function):
            statements.append(_COUNT_WORDS)
        comment = _STAND_IN if each.name in found.stand_ins else ""
        statements.append(comment + assignment(variables[each.name], each, _written(each)))
    return _INSTRUMENTS.format(name=name, statements="\n\n".join(statements))


def _validity(found: Restored, name: str, variables: dict[str, str]) -> str:
    study = found.study
    instrument, *references = map(Code, variables.values())
    written = {
        "operationalization": Code("plan"),
        "instrument": instrument,
        "references": references,
        "items": Code("items"),
        "context": Code("context"),
    }
    names = ", ".join(["DATA", *sorted(["plan", *variables.values()])])
    imports = ["import validlens as vl", f"from instruments.{name} import {names}"]
    if study.checks:
        imports.append("from validlens import validity as v")
    statements = [
        assignment("items", study.items, _written(study.items)),
        assignment("context", study.context),
        assignment("study", study, written),
    ]
    return _VALIDITY.format(imports="\n".join(imports), statements="\n\n".join(statements))


def _written(spec: Instrument | Source) -> dict[str, Code]:
    if isinstance(spec, Source) and spec.path:
        return {"path": Code(f"DATA / {literal(spec.path.name)}")}
    return {"function": Code("count_words")}
