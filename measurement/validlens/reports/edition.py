"""A run as the full or the redacted report may show it. Whatever is private is read through here."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from os.path import commonprefix
from typing import Any, TypeVar

from pydantic import BaseModel

from validlens.reports.phrases import CUT
from validlens.study.run import Run
from validlens.study.saved.rows import Rows
from validlens.tables.part_cells import PART
from validlens.tables.parts import parts_of
from validlens.validity.core.finding import Exhibit, Finding
from validlens.wording import Unit

WITHHELD = "[withheld]"
_SHORTEST = 20
"""A text shorter than this may turn up in any sentence by chance, so `screened` does not look for it."""

_CODE = re.compile(r"\S{1,64}")
_PUBLIC_DETAILS = {"model", "revision", "versions", "dtype", "bos", "long", "transformers"}
_T = TypeVar("_T")


@dataclass(frozen=True)
class Edition:
    """One run, and whether its report is the redacted one."""

    run: Run
    redacted: bool = False

    @property
    def noun(self) -> str:
        """The plural noun for the items."""
        return self.run.context.items_are

    @cached_property
    def rows(self) -> Rows:
        """The rows behind the run's figures."""
        return Rows(self.run)

    def label(self, instrument: str | None = None) -> str:
        """Return what a sentence calls an instrument; by default, the one under study."""
        name = instrument or self.run.instrument
        return self.run.profiles[name].label if name in self.run.profiles else name

    def marked_label(self, instrument: str | None) -> str:
        """Return an instrument's label, which says so if it is a model-labelled reference."""
        label = self.label(instrument)
        return f"{label} (model-labelled)" if self.is_model_labelled(instrument) else label

    def is_model_labelled(self, reference: str | None) -> bool:
        """Return whether a model gave the answers of a reference, where a reader might take them for people's."""
        profile = self.run.profiles.get(reference or "")
        if profile is None or profile.role != "reference":
            return False
        return profile.provenance.kind == "model" and profile.scale is None

    def scale_of(self, unit: Unit, instrument: str | None = None) -> tuple[float, float] | None:
        """Return the ends of the scale that an instrument's figure lies on, if it is a score on a scale with ends."""
        indicators = list(self.run.procedure.indicators.values())
        scale = self.run.profiles[instrument or self.run.instrument].scale
        scale = scale or (indicators[0].scale if len(indicators) == 1 else None)
        if unit != "number" or scale is None or scale.level == "binary":
            return None
        low, high = scale.limits
        return None if low is None or high is None else (low, high)

    def private(self, words: str | None) -> str | None:
        """Return a person's name or own words, if this edition may hold them."""
        return None if self.redacted else words

    def source(self, name: str, kind: str) -> str:
        """Return who made a statement, at the start of a sentence. A model is never taken for a person."""
        if kind == "model":
            return "An AI model" if self.redacted else f"{name} (an AI model)"
        return "A reviewer" if self.redacted else name

    def exhibits(self, finding: Finding) -> list[Exhibit]:
        """Return the tables behind a finding."""
        return [exhibit for exhibit in finding.exhibits if not (self.redacted and exhibit.private)]

    def details(self, instrument: str) -> dict[str, Any]:
        """Return the facts recorded while an instrument ran, such as its model's revision, without its notes."""
        return {
            name: value
            for name, value in self.run.observations.details.get(instrument, {}).items()
            if name != "notes" and (not self.redacted or name in _PUBLIC_DETAILS or isinstance(value, int | float))
        }

    def name_of(self, item: str) -> str:
        """Return an item's id. Where that is itself a text, a redacted report gives the item's position."""
        if not self.redacted or (_CODE.fullmatch(item) and item not in self._quotable):
            return item
        return f"#{self.run.items.positions([item])[0] + 1}"

    def place_of(self, item: str) -> str | None:
        """Return the file and row that an item came from."""
        return self.private(self._cell(item, "@place"))

    def texts_of(self, item: str) -> list[tuple[str, str]]:
        """Return what an item holds, as (heading, text)."""
        position = self.run.items.positions([item])
        if self.redacted or position[0] < 0:
            return []
        (found,) = self.run.items.select(position)
        return [(part.label, part.text) for part in parts_of(found) if part.text]

    def example(self, text: str) -> str:
        """Return an example from the definition, unless it is one of the items and they are withheld."""
        return WITHHELD if self.redacted and text in self._quotable else text

    def screened(self, value: _T) -> _T:
        """Return a document or JSON value; if redacted, without any item or reply that a sentence quotes whole.

        This is the second line of defence, against a user's own check or a signer's statement.
        """
        return self._screened(value) if self.redacted else value

    def _screened(self, value: Any) -> Any:
        match value:
            case str():
                return self._without_quotations(value)
            case list() | tuple():
                return [self._screened(each) for each in value]
            case dict():
                return {key: self._screened(each) for key, each in value.items()}
            case BaseModel():
                return value.model_copy(update=self._screened(dict(value)))
            case _ if is_dataclass(value) and not isinstance(value, type):
                return replace(
                    value, **{each.name: self._screened(getattr(value, each.name)) for each in fields(value)}
                )
        return value

    def _without_quotations(self, text: str) -> str:
        found = set()
        for at in range(len(text) - _SHORTEST + 1):
            for quotable in self._by_start.get(text[at : at + _SHORTEST], ()):
                shared = commonprefix([quotable, text[at:]]).rstrip()  # noqa: RUF071 (texts, not paths)
                if shared == quotable or text.startswith(CUT, at + len(shared)):
                    found.add(shared)
        for quoted in sorted(found, key=lambda quoted: (-len(quoted), quoted)):
            text = text.replace(quoted, WITHHELD)
        return text

    @cached_property
    def _by_start(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for text in self._quotable:
            if len(text) >= _SHORTEST:
                index.setdefault(text[:_SHORTEST], []).append(text)
        return index

    @cached_property
    def _quotable(self) -> set[str]:
        def cells() -> Iterator[str | None]:
            items = self.run.items.frame
            yield from (*items["@text"].tolist(), *items["@prompt"].tolist())
            yield from self.run.observations.frame["note"].unique().tolist()
            if any(items["@conversation"]) or any(name.startswith(PART) for name in items.columns):
                yield from (part.text for item in self.run.items for part in parts_of(item))

        return {cell.strip() for cell in cells() if cell}

    def _cell(self, item: str, column: str) -> str | None:
        position = int(self.run.items.positions([item])[0])
        return None if position < 0 else self.run.items.frame[column].iloc[position]
