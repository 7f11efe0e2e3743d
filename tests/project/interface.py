"""Lists the public interface, a promise a line. Run this file to add new lines to interface.txt."""

import inspect
from importlib import import_module
from pathlib import Path

import typer.main
from pydantic import BaseModel

import validlens as vl
from validlens import stats, validity
from validlens.cli import app

PINNED = Path(__file__).with_name("interface.txt")

# Deeper modules that the manual teaches or the worked audits import, with the names that users may take from them.
DEEPER = {
    "validlens.instruments.backends": ["AnthropicModel", "Backend", "Message", "OpenAIModel", "Reply", "Request"],
    "validlens.stats.alt_test": ["AltTest", "alt_test"],
    "validlens.stats.conformal": ["PredictionSets", "conformal_threshold", "prediction_sets"],
    "validlens.stats.ghost": [
        "annotator_vectors",
        "cosine",
        "ghost_chance",
        "ghost_vector",
        "is_ghost",
        "label_counts",
        "nonconformity",
        "published_ghost_vector",
        "published_group_index",
    ],
    "validlens.stats.indeterminacy": [
        "Bounds",
        "Translation",
        "break_even_beta",
        "error_gap",
        "exceeds",
        "positive_share",
        "response_sets",
    ],
    "validlens.stats.selection": [
        "Answers",
        "Selection",
        "agreement_metrics",
        "item_metrics",
        "regret",
        "select_judge",
    ],
    "validlens.stats.sides": ["Side", "anonymous_groups", "compare_groups", "permutation_p", "rater_residuals"],
    "validlens.validity.reviews": ["Comment", "Harm", "Rating", "Response", "Review", "SpotCheck", "UseJudgement"],
}


def promises():
    lines = [*_module("vl", vl), *_module("stats", stats), *_module("v", validity)]
    for path, names in DEEPER.items():
        lines.extend(_module(path, import_module(path), names))
    return {*lines, *_command("validlens", typer.main.get_command(app))}


def _module(prefix, module, names=None):
    for name in names or module.__all__:
        value, path = getattr(module, name), f"{prefix}.{name}"
        yield path
        if inspect.ismodule(value):
            yield from _module(path, value)
        elif inspect.isclass(value):
            yield from _class(path, value)
        elif inspect.isfunction(value):
            yield from _parameters(path, value)


def _class(path, cls):
    if not issubclass(cls, BaseModel | Exception) or "__init__" in vars(cls):
        yield from _parameters(path, cls.__init__ if issubclass(cls, BaseModel) else cls)
    for name, field in getattr(cls, "model_fields", {}).items():
        yield f"{path}({name}=)" + " is required" * field.is_required()
    for name, member in vars(cls).items():
        if not name.startswith(("_", "model_")):
            yield f"{path}.{name}"
            if inspect.isroutine(member) and callable(getattr(cls, name)):
                yield from _parameters(f"{path}.{name}", getattr(cls, name))


def _parameters(path, function):
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for position, each in enumerate(parameters):
        if each.kind in (each.VAR_KEYWORD, each.VAR_POSITIONAL):
            continue
        place = f" at {position}" * (each.kind != each.KEYWORD_ONLY)
        yield f"{path}({each.name}=){place}" + " is required" * (each.default is each.empty)


def _command(path, command):
    yield path
    for parameter in command.params:
        yield from (f"{path} {flag}" + " is required" * parameter.required for flag in parameter.opts)
    for name, child in getattr(command, "commands", {}).items():
        yield from _command(f"{path} {name}", child)


if __name__ == "__main__":
    pinned = set(PINNED.read_text().splitlines()) if PINNED.exists() else set()
    PINNED.write_text("".join(f"{line}\n" for line in sorted(pinned | promises())))
