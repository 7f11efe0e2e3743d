"""Drafts a study from a table of answers, for `validlens quick`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from validlens import validity as v
from validlens.concepts import BackgroundConcept, Context, Meaning, Phenomenon, SystematizedConcept
from validlens.concepts.systematized import DRAFT
from validlens.errors import InputError, listing
from validlens.instruments.base import Attestation, Instrument
from validlens.instruments.function import Function, count_words
from validlens.instruments.operationalization import Indicator, Operationalization
from validlens.instruments.ratings import Ratings
from validlens.instruments.runtime import Runtime
from validlens.instruments.sample import Sample
from validlens.instruments.scales import Binary, Categorical, Interval, Nominal, Ordinal, Ratio, Scale
from validlens.stats.estimate import Bools
from validlens.study.study import Study
from validlens.tables.cells import fold, tidy, to_number
from validlens.tables.items import Items
from validlens.tables.readers.table_file import Table, read_table
from validlens.validity.core.check import Check

_MOST_OPTIONS = 30
_PEOPLE, _LENGTH = "raters", "length"


@dataclass(frozen=True, kw_only=True)
class Spreadsheet:
    """A table with a row an item, and what its columns hold. The fields are the options of `validlens quick`."""

    path: Path
    concept: str
    judge: str | None
    humans: tuple[str, ...]
    id: str | None
    text: str | None
    cluster: str | None
    group: tuple[str, ...]
    positive: tuple[str, ...]
    negative: tuple[str, ...]
    level: str
    options: tuple[str, ...]
    humans_checked: str | None
    random_labels: bool
    live_judge: Instrument | None

    def study(self) -> Study:
        """Return a study with a draft concept, and every check that the columns allow."""
        columns = [self._table.column(name) for name in filter(None, [self.judge, *self.humans])]
        if len(set(columns)) < len(columns):
            raise InputError(f"--judge and --humans name a column twice ({listing(columns)}). Name each once.")
        if self.judge and self._unanswered.all():
            fix = (
                "Give --positive and --negative, or --scale."
                if self.level == "binary"
                else "Check --scale and --options."
            )
            raise InputError(
                f"{self._table.name}, column {self.judge!r}: no cell is {self._scale}. It holds "
                f"{listing(label[:40] for label in self._labels(self.judge)) or 'only blanks'}. {fix}"
            )
        return Study(
            title=f"What did the judge find in {self._table.name}?",
            operationalization=self._plan(),
            instrument=self.live_judge or self._judge(),
            references=tuple(self._references()),
            items=self._items,
            context=Context(
                system="the system that produced these rows",
                population=f"the rows of {self._table.name}",
                purpose="a first look at whether the judge can be trusted",
                not_for=("decisions, until the definition and the intended use are written down and reviewed",),
            ),
            checks=tuple(self._checks()),
        )

    @cached_property
    def _table(self) -> Table:
        named = [self.judge, *self.humans, self.id, self.text, self.cluster, *self.group]
        return read_table(self.path, columns=[name for name in named if name])

    @cached_property
    def _id(self) -> str | None:
        """The column of ids: the one given, or else one called `id` if it can serve."""
        if self.id or not self._table.has("id"):
            return self.id
        cells = self._table.cells("id")
        return "id" if len({tidy(cell) for cell in cells if cell}) == len(cells) else None

    @cached_property
    def _translation(self) -> dict[str, str]:
        if both := {fold(label) for label in self.positive} & {fold(label) for label in self.negative}:
            raise InputError(f"{listing(sorted(both))} is in both --positive and --negative. Remove it from one.")
        return dict.fromkeys(self.positive, "yes") | dict.fromkeys(self.negative, "no")

    @cached_property
    def _scale(self) -> Scale:
        if self.level == "nominal":
            return Nominal(options=self.options or self._named_options())
        if self.level == "ordinal":
            return Ordinal(options=self.options or self._numbered_options())
        return {"binary": Binary(), "interval": Interval(), "ratio": Ratio()}[self.level]

    def _labels(self, *columns: str | None) -> list[str]:
        """Return the distinct labels in some columns, each in its first spelling."""
        cells = (cell for name in columns if name for cell in pd.unique(self._table.cells(name)) if cell)
        distinct: dict[str, str] = {}
        for cell in cells:
            distinct.setdefault(fold(cell), tidy(cell))
        return list(distinct.values())

    @cached_property
    def _items(self) -> Items:
        note = (
            f"The id column of {self._table.name} has a blank or repeats a value, so every row was counted as an item "
            "of its own. Give --id id to see where, or --cluster id if such rows belong together."
        )
        notes = (note,) if self._id is None and self._table.has("id") and fold(self.cluster or "") != "id" else ()
        return Items(path=self.path, id=self._id, text=self.text, cluster=self.cluster, group=self.group, notes=notes)

    @cached_property
    def _unanswered(self) -> Bools:
        """Which cells of the judge's column hold no answer."""
        answers = self._judge().observe(self._items.load(), self._plan(), Runtime())
        return np.asarray(answers.frame["missing"] != "")

    def _named_options(self) -> tuple[str, ...]:
        # A label that only the judge used may be an error message, so the people's labels make the scale.
        return self._enough(sorted(self._labels(*self.humans or [self.judge]), key=fold))

    def _numbered_options(self) -> tuple[str, ...]:
        if words := [label for label in self._labels(*self.humans) if to_number(label) is None]:
            raise InputError(
                f"{self._table.name}: the order of labels such as {listing(words)} is unknown. "
                "List all the labels with --options, from low to high."
            )
        found = {to_number(label) for label in self._labels(self.judge, *self.humans)}
        numbers = sorted(number for number in found if number is not None)
        if numbers and all(number.is_integer() for number in numbers) and numbers[-1] - numbers[0] <= 1000:
            numbers = list(range(int(numbers[0]), int(numbers[-1]) + 1))  # A step that nobody chose is still a step.
        return self._enough([f"{number:.12g}" for number in numbers])

    def _enough(self, options: list[str]) -> tuple[str, ...]:
        if not 2 <= len(options) <= _MOST_OPTIONS:
            raise InputError(
                f"{self._table.name}: the answers suggest a scale of {len(options):,} options"
                f"{f' ({listing(options)})' if options else ''}. List the real ones with --options, or choose another "
                f"--scale."
            )
        return tuple(options)

    def _plan(self) -> Operationalization:
        text = self.concept.strip()
        concept = SystematizedConcept(
            background=BackgroundConcept(
                name=text if len(text.split()) <= 4 else "The concept", meanings={"as given": Meaning(text=text)}
            ),
            version=DRAFT,
            definition=text,
            adopts=("as given",),
            phenomena={"answer": Phenomenon(definition=text)},
        )
        return Operationalization(
            concept=concept, indicators={"answer": Indicator(reflects="answer", scale=self._scale)}
        )

    def _judge(self) -> Instrument:
        assert self.judge is not None
        return Ratings(
            name="judge",
            path=self.path,
            id=self._id,
            raters=(self.judge,),
            labels=self._translation,
            kind="model",
            blank="missing",
            off_scale="missing",
        )

    def _references(self) -> Iterator[Instrument]:
        if self.humans:
            checked = self.humans_checked
            yield Ratings(
                name=_PEOPLE,
                label="the human raters",
                path=self.path,
                id=self._id,
                raters=self.humans,
                labels=self._translation,
                qualified=Attestation(by="the person who ran this audit", basis=checked) if checked else None,
                sample=Sample() if self.random_labels else None,
            )
        if self.text:
            yield Function(name=_LENGTH, label="the length of the text", function=count_words, scale=Ratio())

    def _checks(self) -> Iterator[Check]:
        binary = self.level == "binary"
        if self.live_judge or self._unanswered.any():
            yield v.content.Completeness()
            if self.humans and self.level in ("binary", "nominal", "ordinal"):
                yield v.content.FailurePattern(reference=_PEOPLE, required=False)
        if self.humans:
            yield v.convergent.Agreement(reference=_PEOPLE, by=self.group)
            yield from self._disagreement_checks()
        if len(self.humans) > 1:
            yield v.reliability.Raters(reference=_PEOPLE)
        if self.humans and self.group and binary:
            yield v.consequential.ErrorGaps(reference=_PEOPLE)
        if self.text and self.humans and binary:
            yield v.discriminant.FalseFlagGap(reference=_PEOPLE, rival=_LENGTH)
        elif self.text and self.level != "nominal":
            # Length may truly go with the concept, and nobody has said how much, so this decides nothing.
            yield v.discriminant.Association(reference=_LENGTH, required=False)

    def _disagreement_checks(self) -> Iterator[Check]:
        """Yield exploratory checks: nobody chose their bars, so they must not overrule plain agreement."""
        if isinstance(self._scale, Categorical):
            yield v.convergent.GhostRate(reference=_PEOPLE, required=False)
            if len(self.humans) > 1:
                yield v.convergent.Indeterminacy(reference=_PEOPLE, required=False)
                if self.live_judge:
                    yield v.convergent.PredictionSets(reference=_PEOPLE, required=False)
        if len(self.humans) > 2:
            yield v.convergent.StandIn(reference=_PEOPLE, required=False)
