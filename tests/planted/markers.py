"""Plants a marker in every text field of a spec, found by walking its class, so that a new field gets one too.

A marker is one word that starts with `zq`. One that starts with `zqx` is private, and must never be printed.
"""

import re
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic import BaseModel

PRIVATE_FIELDS = {
    "by",
    "decided_by",
    "basis",
    "dissent",
    "path",
    "folder",
    "url",
    "key_env",
    "raters",
    "rater",
    "notes",
}
PRIVATE_RECORDS = {"Review", "Comment", "Harm", "UseJudgement", "SpotCheck", "Rating", "Response"}


def markers_in(text):
    return set(re.findall("(?<![a-z0-9+])zq[a-z0-9]+", text.lower()))


def marker(model, field):
    is_private = field in PRIVATE_FIELDS or model.__name__ in PRIVATE_RECORDS
    return f"{'zqx' if is_private else 'zq'}{model.__name__}{field}".replace("_", "").lower()


def leaves(annotation):
    """The classes that a field can hold, at any depth."""
    if get_origin(annotation) is Literal:
        return []
    return [leaf for each in get_args(annotation) for leaf in leaves(each)] or [annotation]


def text_fields(model):
    model.model_rebuild()
    fields = model.model_fields.items()
    return [name for name, field in fields if any(leaf is str or leaf is Path for leaf in leaves(field.annotation))]


def records_within(model, found=None):
    """A class, and every built-in one that it can hold at any depth."""
    found = set() if found is None else found
    if model not in found and model.__module__.startswith("validlens."):
        found.add(model)
        model.model_rebuild()
        held = [leaf for field in model.model_fields.values() for leaf in leaves(field.annotation)]
        for each in (*held, *model.__subclasses__()):
            if isinstance(each, type) and issubclass(each, BaseModel):
                records_within(each, found)
    return found


def markers_for(model):
    """A marker for each text field, in the shape that the field takes."""

    def shaped(name):
        written, word = str(model.model_fields[name].annotation), marker(model, name)
        return {f"{word}key": word} if "dict[" in written else [word] if "tuple[" in written else word

    return {name: shaped(name) for name in text_fields(model)}


def planted(model, **given):
    """A spec with a marker in every text field that is not given."""
    return model(**markers_for(model) | given)
