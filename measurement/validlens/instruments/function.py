"""A Python function as an instrument."""

import sys
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, PlainSerializer
from typing_extensions import override

from validlens.instruments.base import Instrument, Provenance
from validlens.instruments.operationalization import Operationalization
from validlens.instruments.runtime import Runtime
from validlens.instruments.scales import Scale
from validlens.spec import Text
from validlens.tables.items import Item, ItemTable
from validlens.tables.observations import OVERALL, Observation, Observations, Reason

_PROGRESS_STEPS = 1000
_IS_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])
"""By code point, up to one past the last kind of space."""


def count_words(item: Item) -> int:
    """Return the number of words in an item's text."""
    # This is `len(text.split())` without making the words, which would take a tenth of `quick`'s time on long texts.
    codes = np.frombuffer(f" {item.text or ''}".encode("utf-32-le", "surrogatepass"), np.uint32)
    spaces = _IS_SPACE.take(codes, mode="clip")
    return int(np.count_nonzero(spaces[:-1] > spaces[1:]))


# Saved runs, locks and sign-offs hold these names, so they stay as they are wherever the function lives.
_BUILT_IN = {"validlens.study.spreadsheet:count_words": count_words}


def saved_name(function: Callable[..., Any]) -> str:
    """Return the name under which a function is saved."""
    for name, built_in in _BUILT_IN.items():
        if function is built_in:
            return name
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"{named.__module__}:{named.__qualname__}"


def loaded_function(value: Any) -> Any:
    """Find a function by its saved name among the modules already imported. Loading JSON never imports code."""
    if not isinstance(value, str):
        return value
    if value in _BUILT_IN:
        return _BUILT_IN[value]
    module, _, name = value.partition(":")
    if "<" in name:
        raise ValueError(f"{value!r} is a lambda or is nested, so no name finds it. Define it at the top of its file.")
    try:
        return reduce(getattr, name.split("."), sys.modules[module])
    except (KeyError, AttributeError):
        raise ValueError(f"The function {value!r} is not loaded. Import its module, or pass the function.") from None


class Function(Instrument):
    """Calls a function on each item.

    Attributes:
        function: Takes an `Item`. Returns one answer for the whole item, a mapping from indicators to answers, or
            None to abstain. An exception makes that item missing, with the reason `error`.
        models: The models that the function calls, if any, so that reports can say so.

    Example:
        >>> import validlens as vl
        >>> length = vl.Function(name="length", function=lambda item: len(item.text.split()), scale=vl.Ratio())
        >>> [item] = vl.Items(frame={"id": ["1"], "reply": ["I can't help."]}, text="reply").load()
        >>> length.function(item)
        3
    """

    function: Annotated[
        Callable[[Item], Any], BeforeValidator(loaded_function), PlainSerializer(saved_name, when_used="json")
    ]
    models: tuple[Text, ...] = ()

    @override
    def provenance(self) -> Provenance:
        if self.models:
            return Provenance(kind="model", method="an AI program", models=self.models)
        return super().provenance()

    @override
    def observe(self, items: ItemTable, plan: Operationalization, runtime: Runtime) -> Observations:
        scales = self.scales(plan)
        whole = scales if len(scales) == 1 else {OVERALL: plan.item_scale}
        rows: list[Observation] = []
        total = len(items)
        step = max(1, total // _PROGRESS_STEPS)
        for done, item in enumerate(items, start=1):
            rows.extend(self._observe(item, scales, whole))
            if done % step == 0 or done == total:
                runtime.progress(self.name, done, total)
        return Observations.of(self.name, rows)

    def _observe(self, item: Item, scales: dict[str, Scale], whole: dict[str, Scale]) -> Iterator[Observation]:
        try:
            result = self.function(item)
        except Exception as error:
            yield from (_missing(item, *each, "error", f"{type(error).__name__}: {error}") for each in whole.items())
            return
        answers, asked = (result, scales) if isinstance(result, Mapping) else (dict.fromkeys(whole, result), whole)
        for indicator, scale in asked.items():
            if indicator not in answers:
                yield _missing(item, indicator, scale, "error", f"The function's result has no key {indicator!r}.")
            elif answers[indicator] is None:
                yield _missing(item, indicator, scale, "abstained", "")
            else:
                yield scale.record(answers[indicator], item=item.id, indicator=indicator)


def _missing(item: Item, indicator: str, scale: Scale, reason: Reason, note: str) -> Observation:
    return Observation(item.id, indicator, scale.form, missing=reason, note=note)
