"""A Griffe extension that lists all of a declaration's fields with their defaults, and shows examples as code."""

import griffe
from pydantic import BaseModel


class Docstrings(griffe.Extension):
    """Adapts the docstrings to the site."""

    def on_instance(self, *, obj, **_):
        """Griffe takes `>>>` for code only under the plural heading."""
        if obj.docstring:
            obj.docstring.value = obj.docstring.value.replace("\nExample:\n", "\nExamples:\n")

    def on_package(self, *, pkg, **_):
        """Find every model's fields first, since a model takes descriptions from the docstrings of its bases."""
        found = [(cls, _fields(cls, model)) for cls, model in _models(pkg)]
        for cls, fields in found:
            kept = [each for each in cls.docstring.parsed if not isinstance(each, griffe.DocstringSectionAttributes)]
            if fields:
                kept.insert(1, griffe.DocstringSectionParameters(fields, title="Fields:"))
            cls.docstring.parsed[:] = kept


def _models(module):
    for member in module.members.values():
        if member.is_alias or member.name.startswith("_"):
            continue
        if member.is_module:
            yield from _models(member)
        elif (
            member.is_class and member.docstring and issubclass(model := griffe.dynamic_import(member.path), BaseModel)
        ):
            yield member, model


def _fields(cls, model):
    """Return all that a class describes, and then the fields that its bases do."""
    described = {}
    for each in [cls, *cls.mro()]:
        for section in each.docstring.parsed if each.docstring else []:
            if isinstance(section, griffe.DocstringSectionAttributes):
                for attribute in section.value:
                    if each is cls or attribute.name in model.model_fields:
                        described.setdefault(attribute.name, attribute.description)
    return [
        griffe.DocstringParameter(name, description=f"{description} {_default(model.model_fields.get(name))}")
        for name, description in described.items()
    ]


def _default(field):
    if field is None or field.default_factory or field.default in (None, ()):
        return ""
    if field.is_required():
        return "*Required.*"
    if isinstance(field.default, BaseModel):
        given = field.default.model_dump(exclude_defaults=True)
        arguments = ", ".join(f"{name}={value!r}" for name, value in given.items() if name not in ("default", "type"))
        return f"*Default:* `{type(field.default).__name__}({arguments})`"
    return f"*Default:* `{field.default!r}`"
