"""A run as its report shows it. A redacted run holds nothing private, and its report says what was left out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from validlens.reports.redaction import RedactedRun
from validlens.study.run import Run
from validlens.study.saved.rows import Rows
from validlens.tables.parts import parts_of
from validlens.validity.core.finding import Exhibit, Finding
from validlens.wording import Unit


@dataclass(frozen=True)
class Edition:
    """One run, full or redacted."""

    run: Run

    @property
    def redacted(self) -> bool:
        """Whether it is the redacted edition."""
        return isinstance(self.run, RedactedRun)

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
        details = self.run.observations.details.get(instrument, {})
        return {name: value for name, value in details.items() if name != "notes"}

    def place_of(self, item: str) -> str | None:
        """Return the file and row that an item came from."""
        position = int(self.run.items.positions([item])[0])
        return None if position < 0 else self.run.items.frame["@place"].iloc[position]

    def texts_of(self, item: str) -> list[tuple[str, str]]:
        """Return what an item holds, as (heading, text)."""
        position = self.run.items.positions([item])
        if self.redacted or position[0] < 0:
            return []
        (found,) = self.run.items.select(position)
        return [(part.label, part.text) for part in parts_of(found) if part.text]
