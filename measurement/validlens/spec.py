"""The base classes of everything that a user declares and everything that a run saves."""

import hashlib
import json
from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    ModelWrapValidatorHandler,
    StringConstraints,
    computed_field,
    model_validator,
)

from validlens.errors import suggest

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
"""A string that must say something."""


class Spec(BaseModel):
    """A frozen record that rejects unknown fields and round-trips through JSON with every default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _name_the_nearest_field(cls, data: Any) -> Any:
        if isinstance(data, dict) and (unknown := [name for name in data if name not in cls.model_fields]):
            name = unknown[0]
            raise ValueError(f"{cls.__name__} has no field {name!r}. {suggest(str(name), cls.model_fields)}")
        return data

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some fields changed, validated like a new declaration."""
        return type(self)(**{**dict(self), **changes})


class Kind(Spec):
    """A spec with subclasses, whose JSON carries a `type` that selects the subclass on loading.

    Annotate a field that holds one with `SerializeAsAny`, or pydantic saves the base class's fields alone.
    """

    @classmethod
    def type_name(cls) -> str:
        """Return the name under which this class is saved."""
        built_in = cls.__module__.partition(".")[0] == "validlens"
        return cls.__name__ if built_in else f"{cls.__module__}.{cls.__qualname__}"

    @computed_field(alias="type", repr=False)  # type: ignore[prop-decorator]
    @property
    def saved_as(self) -> str:
        """The name under which this object's class is saved."""
        return self.type_name()

    model_config = ConfigDict(serialize_by_alias=True)

    @model_validator(mode="wrap")
    @classmethod
    def _select_subclass(cls, data: Any, handler: ModelWrapValidatorHandler[Self]) -> Self:
        if not isinstance(data, dict) or "type" not in data:
            return handler(data)
        fields = dict(data)
        name = fields.pop("type")
        known = cls.saved_types()
        if name not in known:
            raise ValueError(f"{name!r} is no known {cls.__name__}. If it is your own class, import it first.")
        return handler(fields) if known[name] is cls else known[name].model_validate(fields)

    @classmethod
    def saved_types(cls) -> dict[str, type[Self]]:
        """Return this class and its loaded subclasses, by the names under which they are saved."""
        return {subclass.type_name(): subclass for subclass in cls._family()}

    @classmethod
    def _family(cls) -> Iterator[type[Self]]:
        yield cls
        for subclass in cls.__subclasses__():
            yield from subclass._family()


def fingerprint(*parts: Any) -> str:
    """Return a SHA-256 digest of specs and JSON values that does not depend on the order of keys."""
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"), default=lambda spec: spec.model_dump(mode="json"))
    return hashlib.sha256(text.encode()).hexdigest()
