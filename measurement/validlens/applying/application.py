"""One period of a series: its study, what it is compared with, and its folder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from validlens.applying.asking_again import Recheck
from validlens.applying.redeclare import redeclared
from validlens.errors import InputError, option
from validlens.files import check_folder
from validlens.instruments.backends.batch import Batch
from validlens.instruments.runtime import Runtime, Workload
from validlens.review.update import with_reviews
from validlens.stats.estimate import Floats
from validlens.study.conclusion import is_refused, problems, vetoes
from validlens.study.periods.changes import levels_of
from validlens.study.periods.figures import period_figures
from validlens.study.periods.mix import abridged, mix_of
from validlens.study.periods.record import Series, Standing
from validlens.study.periods.same_judge import draw_fixed_set
from validlens.study.periods.standing import period_of
from validlens.study.rounds import record
from validlens.study.run import Run
from validlens.study.saved import reviews, run_folder
from validlens.study.saved.rebuild import evidence_of
from validlens.study.saved.servers import check_servers
from validlens.study.study import Study
from validlens.tables.items import ItemTable
from validlens.tables.write import write_table

Data = str | Path | pd.DataFrame


@dataclass(frozen=True)
class Application:
    """A period that is ready to run. Nothing has been asked of a model yet.

    Attributes:
        study: Its study.
        series: The periods before it.
        recheck: The fixed set to ask about.
        before: The items of the period before it.
        trust: The servers that the user allows, as `check_servers` takes them. None if the user's own study names them.
    """

    study: Study
    series: Series
    recheck: Recheck
    before: ItemTable
    trust: Sequence[str] | None

    @classmethod
    def of(
        cls,
        run: Run | Path,
        data: Path | pd.DataFrame,
        *,
        name: str | None = None,
        study: Study | None = None,
        judge: str | None = None,
        recheck: Sequence[Path | pd.DataFrame] = (),
        random_labels: bool = False,
        restart: bool = False,
        trust: Sequence[str] = (),
    ) -> Self:
        """Declare the period, and read any files to recheck. The arguments are those of `apply`."""
        last = run if isinstance(run, Run) else with_reviews(Run.load(run), run)
        earlier = None if restart else last.series
        number = earlier.number + 1 if earlier else 1
        taken = [_name_of(last), *(each.name for each in (earlier.earlier if earlier else ()))]
        default = data.name if isinstance(data, Path) and data.name not in taken else f"period {number + 1}"
        name = (name or "").strip() or default
        declared = last.series.declaration if last.series else last.declaration
        if restart:  # It lets go of the claims about systems that are gone.
            declared = declared | {"claims": last.declaration.get("claims", [])}
        new = redeclared(last, declared, data, name, own=study, judge=judge, random_labels=random_labels)
        if earlier:
            series, carried = _continued(earlier, last, name), last.carried
        else:
            series, carried = _begun(last, declared, new, name), (last.carry(),)
        asking = Recheck(new, series.fixed_set, number)
        if recheck and not asking.is_column:
            raise InputError(
                f"{option('recheck')} is for a judge that is a column, and this one can be asked directly."
            )
        if len(recheck) > 2:
            raise InputError(f"{option('recheck')} takes two files at most: one asking of the old items, and a second.")
        series = series.replace(is_column=asking.is_column, unjudged=len(declared.get("claims", ())) - len(new.claims))
        series = _with_answers(series, asking.read(recheck))
        return cls(new.model_copy(update={"carried": carried}), series, asking, last.items, None if study else trust)

    @property
    def asks(self) -> bool:
        """Whether the instrument is to be asked about old items."""
        return not self.series.is_column and bool(self.series.fixed_set.answers)

    def interrogate(self, runtime: Runtime) -> Run:
        """Observe the new items and the old, and return the run."""
        if self.trust is not None and not runtime.batch:
            check_servers(self.study, self.trust)
        run, series = self.study.interrogate(runtime), self.series
        if _is_repeat(run.items, self.before):
            note = (
                "These are the very rows of the period before, and they count as a new period. To redo a period, "
                "apply the run that came before it."
            )
            run = run.replace(items=replace(run.items, notes=(*run.items.notes, note)))
        if self.asks:
            series = _with_answers(series, self.recheck.asked(runtime))
        return run.replace(series=series, **period_figures(evidence_of(run), series))

    def dry_run(self, runtime: Runtime) -> list[Workload]:
        """Return the calls that it would make, but for the second asking of old items whose answers change."""
        first = self.recheck.first
        return [*self.study.dry_run(runtime), *(first.dry_run(first.afresh(runtime)) if self.asks else ())]

    def open_batches(self, runtime: Runtime) -> Iterator[tuple[Batch, list[Path]]]:
        """Write the requests that are still open, and yield each batch that has any with its files."""
        if runtime.batch and (files := runtime.batch.write(self.study, runtime)):
            yield runtime.batch, files
        if not self.asks:
            return
        asking = self.recheck.first
        afresh = asking.afresh(runtime)
        if afresh.batch and not (files := afresh.batch.write(asking, afresh)):
            asking = self.recheck.second(asking.scores(runtime))
            afresh = asking.afresh(runtime)
            files = afresh.batch.write(asking, afresh) if afresh.batch else []
        if afresh.batch and files:
            yield afresh.batch, files

    def prepare(self, out: Path, applied: Run) -> Path | None:
        """Make a folder ready for the period's run. If the judge has yet to fill in a file of old items, return that.

        Ids may repeat from period to period, so a folder whose labels were given for other items is refused.
        """
        is_labelled = any((out / name).is_file() for name in (record.FILE, reviews.FILE))
        if is_labelled and run_folder.holds_run(out) and Run.load(out).items.fingerprint != applied.items.fingerprint:
            raise InputError(f"{out} keeps labels or reviews of other items. Give each period a folder of its own.")
        fixed, sheet = self.series.fixed_set, out / "recheck.csv"
        if not self.series.is_column or fixed.again or not fixed.answers:
            return None
        if not sheet.exists():  # One that is there may have been filled in.
            out.mkdir(parents=True, exist_ok=True)
            write_table(self.recheck.sheet(), sheet)
        return sheet


def absolute(data: Data) -> Path | pd.DataFrame:
    """Return a table, or a file's path from the root. A study file may change the working directory."""
    return data if isinstance(data, pd.DataFrame) else Path(data).expanduser().absolute()


def check_out(out: Path, earlier: Run | Path) -> None:
    """Refuse a folder that a period cannot be saved in, before any costly work is done."""
    check_folder(out)
    if isinstance(earlier, Path) and out.resolve() == earlier.resolve():
        raise InputError(f"{option('out')} is the earlier run's own folder. Give each period a folder of its own.")


def _with_answers(series: Series, askings: Iterator[Floats]) -> Series:
    again = [[None if np.isnan(value) else value for value in values.tolist()] for values in askings]
    return series.replace(fixed_set=series.fixed_set.replace(again=again))


def _is_repeat(items: ItemTable, before: ItemTable) -> bool:
    return len(items) == len(before) and all(
        name in before.columns and np.array_equal(items.cells(name), before.cells(name)) for name in items.columns
    )


def _name_of(run: Run) -> str:
    return run.series.name if run.series else run.declaration["items"]["path"] or "period 1"


def _begun(first: Run, declared: dict[str, Any], study: Study, name: str) -> Series:
    """Return a series whose first period is a run."""
    evidence = evidence_of(first)
    return Series(
        name=name,
        earlier=[period_of(first, _name_of(first)).replace(alarms=())],
        declaration=declared,
        standing=_standing(first),
        levels=levels_of(evidence, 0),
        mix=abridged(mix_of(evidence)),
        fixed_set=draw_fixed_set(evidence, distinct=study.instrument.runs_model),
        is_column=False,
    )


def _continued(series: Series, last: Run, name: str) -> Series:
    """Return a series with one more period, whose labels and problems it keeps."""
    levels, standing, now = series.levels, series.standing, _standing(last)
    if not any(each.kind == "corrected" for each in levels) and any(at.kind == "corrected" for at in last.measurements):
        levels += tuple(each for each in levels_of(evidence_of(last), series.number) if each.kind == "corrected")
    if now.is_fit and not standing.is_fit:
        standing = now
    failed = {evidence: verdict for evidence, verdict in now.verdicts.items() if verdict == "against"}
    return series.replace(
        name=name,
        earlier=(*series.earlier, period_of(last, series.name)),
        standing=standing.replace(verdicts=standing.verdicts | failed, is_vetoed=now.is_vetoed),
        levels=levels,
    )


def _standing(run: Run) -> Standing:
    earlier = run.series and run.series.standing
    relied_on = {found.reference for each in run.requirements for found in each.findings} - {run.instrument}
    raters = [each for name, each in run.profiles.items() if name in relied_on and each.scale is None]
    by_model = any(each.provenance.kind == "model" for each in raters)
    return Standing(
        is_fit=run.conclusion == "fit",
        is_vetoed=bool(vetoes(run) or is_refused(run) or (earlier and earlier.is_vetoed)),
        has_problems=bool(problems(run) or (earlier and earlier.has_problems)),
        is_model_labelled=by_model or bool(earlier and earlier.is_model_labelled),
        verdicts={each.name: each.verdict for each in run.requirements},
    )
