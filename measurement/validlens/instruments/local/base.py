"""What the instruments that run one local model have in common."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from importlib.metadata import version
from typing import ClassVar

from typing_extensions import override

from validlens.errors import InputError
from validlens.instruments.base import Instrument, Provenance
from validlens.instruments.local.engine.engine import Engine, LocalModel
from validlens.instruments.local.engine.queries import Unscored
from validlens.instruments.operationalization import Operationalization
from validlens.instruments.runtime import Runtime
from validlens.instruments.scales import Scale
from validlens.tables.items import ItemTable
from validlens.tables.observations import Observation, Observations
from validlens.tables.part_cells import PART
from validlens.tables.parts import PLAIN, parts_of


class LocalInstrument(Instrument):
    """An instrument whose answers come from a Hugging Face model on this machine.

    Attributes:
        model: The model. A run saves the revision that was used.
    """

    runs_model = True
    method: ClassVar[str]
    """How the answers are obtained, as a phrase for a lay reader."""

    model: LocalModel

    @abstractmethod
    def answer(self, engine: Engine, items: ItemTable, scales: dict[str, Scale]) -> Iterable[Observation]:
        """Return the observations of the items, for the indicators in `scales`."""

    @override
    def provenance(self) -> Provenance:
        return Provenance(kind="model", method=self.method, models=(self.model.id,))

    @override
    def observe(self, items: ItemTable, plan: Operationalization, runtime: Runtime) -> Observations:
        if len(items) > 1 and not any(items.texts):
            raise InputError(
                f"{self.name!r} reads each item's text, and none has any. Name the column with Items(text=)."
            )
        self._refuse_unread_parts(items)
        engine = self.model.open(replace(runtime, progress=lambda _, *counts: runtime.progress(self.name, *counts)))
        rows = list(self.answer(engine, items, self.scales(plan)))
        settings = self.model_dump(mode="json", exclude={*LocalInstrument.model_fields, "saved_as"})
        details = {
            "model": engine.model.id,
            **engine.model.model_dump(include={"revision", "dtype", "window"}, exclude_none=True),
            **settings,
            "transformers": version("transformers"),
        }
        return Observations.of(self.name, rows, details=details)

    def _refuse_unread_parts(self, items: ItemTable) -> None:
        """Refuse items with a part that the model cannot read."""
        if any(name.startswith(PART) for name in items.frame.columns):
            raise InputError(
                f"{self.name!r} reads an item's text alone, and these items have images, context, a system prompt or a "
                "reference answer. Use a Judge, or leave those columns out of Items."
            )
        if any(part.kind not in PLAIN for item in items if item.conversation for part in parts_of(item)):
            raise InputError(
                f"{self.name!r} reads an item's text alone, and these conversations have tool calls or other parts "
                "that are not plain text. Use a Judge, or leave the conversation out of Items."
            )

    def _only_indicator(self, scales: dict[str, Scale], *allowed: type[Scale]) -> tuple[str, Scale]:
        """Return the one indicator that an instrument of one answer an item has to answer."""
        (indicator, scale), *others = scales.items()
        if others or not isinstance(scale, allowed):
            kinds = " or ".join(f"{kind.__name__}()" for kind in allowed)
            raise InputError(
                f"{self.name!r} gives one answer an item, on the scale {kinds}. Declare one indicator with such a "
                "scale, or give the instrument its own with scale=."
            )
        return indicator, scale


def texts_of(items: ItemTable, column: str = "@text") -> list[str]:
    """Return a column of the items, with an empty string for a blank cell."""
    return [cell or "" for cell in items.cells(column)]


def unscored(item: str, indicator: str, scale: Scale, why: Unscored) -> Observation:
    """Return the row of an item that has no score."""
    return Observation(item, indicator, scale.form, missing=why.reason, note=why.note)
