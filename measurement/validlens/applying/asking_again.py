"""Gets the instrument's answers about the fixed set afresh: from the instrument, or from files if it is a column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from validlens.applying.redeclare import without_strays
from validlens.errors import InputError
from validlens.instruments.backends.batch import Batch
from validlens.instruments.cache import Cache
from validlens.instruments.columns import FromColumns
from validlens.instruments.dispatch import observe, rehearse
from validlens.instruments.ratings import Ratings
from validlens.instruments.runtime import Runtime, Workload
from validlens.stats.estimate import Bools, Floats
from validlens.study.periods.record import FixedSet
from validlens.study.periods.same_judge import differ
from validlens.study.study import Study
from validlens.tables.cells import Cells, to_ids
from validlens.tables.items import ItemTable
from validlens.tables.observations import Observations
from validlens.tables.readers.table_file import Table, read_table
from validlens.validity.core.answers import Scores
from validlens.validity.core.evidence import Evidence

ROW = "old_row"
"""The column that names the old items in a file to recheck, where they had no ids."""


@dataclass(frozen=True)
class Asking:
    """One asking of some old items.

    Attributes:
        study: The period's study, whose instrument is asked.
        items: The old items.
        name: The task's name, and the subfolder for its requests in a batch.
    """

    study: Study
    items: ItemTable
    name: str

    def afresh(self, runtime: Runtime) -> Runtime:
        """Return a runtime in which no earlier answer can be found."""
        return replace(runtime, cache=Cache(None), batch=runtime.batch and Batch(runtime.batch.folder / self.name))

    def dry_run(self, runtime: Runtime | None = None) -> list[Workload]:
        """Return the calls that it would make."""
        workloads: list[Workload] = []
        study, runtime = self.study, replace(runtime or Runtime(), dry_run=workloads.append)
        rehearse(
            f"{study.instrument.name}/{self.name}", study.instrument, self.items, study.operationalization, runtime
        )
        return workloads

    def scores(self, runtime: Runtime) -> Scores:
        """Ask, and return one value for each item."""
        study = self.study
        return self._combined(observe(study.instrument, self.items, study.operationalization, self.afresh(runtime)))

    def _combined(self, observations: Observations) -> Scores:
        study, name = self.study, self.study.instrument.name
        profile = study._profile(study._jobs(self.items)[0])
        return Evidence(
            plan=study.operationalization,
            context=study.context,
            items=self.items,
            observations=observations,
            profiles={name: profile},
            instrument=name,
        ).scores()


@dataclass(frozen=True)
class Recheck:
    """The fixed set of a period, and the study whose instrument must answer it.

    Attributes:
        period: The period's place in the series.
    """

    study: Study
    fixed: FixedSet
    period: int

    @property
    def is_column(self) -> bool:
        """Whether the instrument only reads answers that were given elsewhere."""
        return isinstance(self.study.instrument, Ratings | FromColumns)

    @cached_property
    def items(self) -> ItemTable:
        """The old items."""
        return ItemTable(pd.DataFrame(self.fixed.cells, dtype=object))

    @property
    def first(self) -> Asking:
        """The first asking, which is of every item."""
        return Asking(self.study, self.items, f"old-items-{self.period}")

    def second(self, first: Scores) -> Asking:
        """Return the second, which is of the items whose answers changed. It tells noise from a change for good."""
        changed = differ(np.array(self.fixed.answers), first.values, first.scale)
        return Asking(self.study, self.items.select(changed), f"old-items-{self.period}-again")

    def asked(self, runtime: Runtime) -> Iterator[Floats]:
        """Ask the instrument, and yield each asking's values."""
        yield (first := self.first.scores(runtime)).values
        if len((second := self.second(first)).items):
            yield self._aligned(second.items, second.scores(runtime))

    def read(self, files: Sequence[Path | pd.DataFrame]) -> Iterator[Floats]:
        """Yield the values in each file of fresh answers. Rows about other items are passed over."""
        study = self.study
        for file in files:
            table = read_table(file, columns=[self._id, *self._answer_columns])
            if study.items.id or table.has(ROW):
                ids = to_ids(table.cells(self._id))
            else:
                ids = np.arange(1, len(table) + 1).astype(str).astype(object)
            kept = self.items.positions(ids) >= 0
            if not kept.any():
                raise InputError(
                    f"{table.name} has none of the old items. Fill in the run's recheck.csv, and give that."
                )
            self._check_texts(table, ids, kept)
            if blank := [name for name in self._answer_columns if not any(table.cells(name))]:
                raise InputError(f"{table.name}, column {blank[0]!r} is blank. Fill it with the judge's fresh answers.")
            frame = pd.DataFrame({name: table.cells(name) for name in self._answer_columns}, dtype=object)
            if study.items.criterion:
                frame[study.items.criterion] = table.cells(study.items.criterion)
            frame = frame.assign(**{self._id: ids})[kept]
            items, instrument = self.items.select(np.unique(self.items.positions(ids[kept]))), study.instrument
            if isinstance(instrument, Ratings):
                instrument = instrument.replace(path=None, frame=frame, id=self._id, where={})
            else:
                fresh = frame.drop_duplicates(self._id, keep="last").set_index(self._id).reindex(items.ids)
                items = replace(
                    items, frame=items.frame.assign(**{name: fresh[name].to_numpy() for name in fresh.columns})
                )
            plan = without_strays(study.operationalization, instrument, table, [], np.array(self.fixed.answers))
            asking = Asking(study.replace(instrument=instrument, operationalization=plan), items, "")
            yield self._aligned(items, asking.scores(Runtime(cache=Cache(None))))

    def _check_texts(self, table: Table, ids: Cells, kept: Bools) -> None:
        """Refuse answers about other items that have the old ones' ids. A spreadsheet may have altered a few texts."""
        if (column := self.study.items.text) is None or not table.has(column):
            return
        pairs = zip(table.cells(column)[kept], self.items.texts[self.items.positions(ids[kept])], strict=True)
        if np.mean([(now or "").split() != (old or "").split() for now, old in pairs if now] or [0]) > 0.5:
            raise InputError(
                f"{table.name} has the old items' ids, but other texts in {column!r}. Fill in the run's recheck.csv, "
                "and give that."
            )

    def sheet(self) -> pd.DataFrame:
        """Return the old items as the study declares them, with blank columns for the judge's fresh answers."""
        declared, items = self.study.items, self.items
        parts = [name for name in declared._columns(()) if name and name != declared.id]
        frame = pd.DataFrame({self._id: items.ids} | {name: items.cells(name) for name in parts}, dtype=object)
        if declared.criterion:
            criteria = pd.DataFrame({declared.criterion: list(self.study.operationalization.indicators)})
            frame = frame.merge(criteria, how="cross")
        return frame.assign(**dict.fromkeys(self._answer_columns))

    @property
    def _id(self) -> str:
        return self.study.items.id or ROW

    @property
    def _answer_columns(self) -> list[str]:
        instrument = self.study.instrument
        if isinstance(instrument, FromColumns):
            return list(dict.fromkeys(instrument.columns.values()))
        assert isinstance(instrument, Ratings)
        indicators = list(self.study.operationalization.indicators)
        if instrument.raters:
            return [*instrument.raters, *filter(None, [instrument.swapped])]
        return [instrument.value or "value"] if instrument.value or len(indicators) == 1 else indicators

    def _aligned(self, some: ItemTable, scores: Scores) -> Floats:
        values = np.full(len(self.items), np.nan)
        values[self.items.positions(some.ids)] = scores.values
        return values
