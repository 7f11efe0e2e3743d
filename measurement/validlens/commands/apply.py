"""Using a validated instrument on the next period's items."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from validlens.applying.application import Application, Data, absolute, check_out
from validlens.commands.audit import finished
from validlens.commands.study_file import open_study
from validlens.instruments.runtime import Runtime
from validlens.study.run import Run
from validlens.study.study import Study


def apply(
    run: Run | str | Path,
    items: Data,
    *,
    out: str | Path | None = None,
    name: str | None = None,
    study: Study | str | Path | None = None,
    judge: str | None = None,
    recheck: Data | Sequence[Data] = (),
    random_labels: bool = False,
    restart: bool = False,
    trust: str | Sequence[str] = (),
    runtime: Runtime | None = None,
) -> Run:
    """Run a validated instrument on new items, and return the run of that period.

    Its `changes` compare each figure with the validated run's. Its `drift` says whether the items are alike, and
    whether the instrument still answers old items as it did. Once it is saved, `label` collects labels that correct
    both the figure and the change. While nothing changes, the chance of any alarm in a whole series is at most 5%.

    Args:
        run: The run that was validated or, to go on with a series, the last period's. A folder will do.
        items: A file or a DataFrame with the columns that the run's items had.
        out: The folder for the run and its reports. By default, nothing is saved.
        name: What the report calls this period. By default, the file's name.
        study: The study or its file, if its instrument or an aggregation is code of your own.
        judge: The column of the judge's answers, if the run's had another name or came from a log.
        recheck: For a judge that is a column, its fresh answers about the old items. A second table, from a second
            asking, tells its noise from a change.
        random_labels: The items have labels in the raters' columns, on a simple random sample.
        restart: Begins a new series, which is compared with `run` and rests on that run's own evidence.
        trust: Lets a server that the run names have the items and a key, as `"VARIABLE@URL"`. It is not needed for a
            vendor's own address and key, for this machine without a key, or with `study`.
        runtime: The cache, the device, limits and progress reporting.

    Example:
        >>> import pandas as pd
        >>> import validlens as vl
        >>> march, april = (pd.DataFrame({"judge": ["yes"] * n + ["no"] * (200 - n)}) for n in (20, 80))
        >>> first = vl.quick(march, concept="rude replies", judge="judge")
        >>> [(each.before, each.now, each.verdict) for each in vl.apply(first, april).changes]
        [(0.1, 0.4, 'rose')]
    """
    settings = {"name": name, "judge": judge, "random_labels": random_labels, "restart": restart}
    with open_period(run, items, out=out, study=study, recheck=recheck, trust=trust, **settings) as application:
        applied = application.interrogate(runtime or Runtime())
    if out is not None:
        application.prepare(Path(out), applied)
    return finished(applied, out)


@contextmanager
def open_period(
    run: Run | str | Path,
    items: Data,
    *,
    out: str | Path | None,
    study: Study | str | Path | None,
    recheck: Data | Sequence[Data],
    trust: str | Sequence[str],
    **settings: Any,
) -> Iterator[Application]:
    """Yield a period that is ready to run, while any code of the user's is loaded. The arguments are `apply`'s."""
    earlier = run if isinstance(run, Run) else Path(run).absolute()
    if out is not None:
        check_out(Path(out), earlier)
    data, files = absolute(items), [absolute(each) for each in ([recheck] if isinstance(recheck, Data) else recheck)]
    trusted = [trust] if isinstance(trust, str) else trust
    with open_study(study) if isinstance(study, str | Path) else nullcontext(study) as own:
        yield Application.of(earlier, data, study=own, recheck=files, trust=trusted, **settings)
