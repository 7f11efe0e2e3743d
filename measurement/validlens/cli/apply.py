"""The `apply` command."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from validlens.cli import options
from validlens.cli.console import print_batch, print_workloads, publish, say, warn

if TYPE_CHECKING:
    from validlens.applying.application import Application
    from validlens.study.run import Run

Gate = StrEnum("Gate", ["drift"])
_ALARMS = {
    "corrected": "labels confirm that a figure changed",
    "raw": "a figure of the judge's changed",
    "judge": "the judge answers old items otherwise",
    "mix": "the mix of items moved",
}


@options.with_running
def apply(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="The validated run, or the last period's.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="New items, with the columns that RUN's items had.")],
    out: options.Out,
    name: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What to call this period. By default, the file's name.")
    ] = None,
    judge: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column of the judge's answers, if RUN's had another.")
    ] = None,
    recheck: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="For a judge that is a column: its fresh answers about old items. Up to two."
        ),
    ] = None,
    random_labels: Annotated[
        bool, typer.Option("--random-labels", help="FILE's labelled rows are a simple random sample.")
    ] = False,
    restart: Annotated[
        bool, typer.Option("--restart", help="Begin a new series, with RUN as its first period.")
    ] = False,
    study: Annotated[
        Path | None, typer.Option(metavar="STUDY.py", help="The study file, if the instrument is code of your own.")
    ] = None,
    trust: options.Trust = None,
    fail_on: Annotated[
        Gate | None, typer.Option(help="Exit with 1 if this period raises any alarm.", rich_help_panel="In a script")
    ] = None,
    require: options.Require = None,
    *,
    running: options.Running,
) -> None:
    """Run a validated instrument on new items: the figure, its change, and whether the evidence still holds."""
    from validlens.commands.apply import open_period
    from validlens.study.periods.standing import alarms

    settings = {"name": name, "judge": judge, "random_labels": random_labels, "restart": restart}
    with open_period(
        run, file, out=out, study=study, recheck=recheck or (), trust=trust or (), **settings
    ) as application:
        applied = _interrogate(application, running)
    if sheet := application.prepare(out, applied):
        warn(f"To rule out a change in the judge, have it fill in {sheet} afresh, and apply with --recheck {sheet}")
    applied = publish(applied, out, study)
    if fail_on and (raised := [_ALARMS[each] for each in alarms(applied)]):
        say(f"\nFailed the gate --fail-on drift: {'; '.join(raised)}.")
        raise typer.Exit(1)
    options.enforce(applied, require)


def _interrogate(application: "Application", running: options.Running) -> "Run":
    """Run a period. A dry run, or a batch with open requests, prints what is left and exits."""
    with running.runtime() as runtime:
        if running.dry_run:
            workloads = application.dry_run(runtime)
        elif runtime.batch and (batches := list(application.open_batches(runtime))):
            for batch, files in batches:
                print_batch(files, batch.cost)
            raise typer.Exit
        else:
            return application.interrogate(runtime)
    print_workloads(workloads)
    raise typer.Exit
