"""The `import` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from validlens.cli import options as shared
from validlens.cli.console import publish, say, say_next, warn
from validlens.cli.next_command import Next, again
from validlens.errors import InputError

if TYPE_CHECKING:
    from validlens.tables.logs import Log


def import_log(
    log: Annotated[
        Path, typer.Argument(help="From Inspect, lm-evaluation-harness, promptfoo, DeepEval, HELM or Label Studio.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the tables and the report.")],
    concept: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What the score measures, in a sentence. Makes a report.")
    ] = None,
    score: Annotated[str | None, typer.Option(metavar="NAME", help="The score to audit, if there are several.")] = None,
    group: Annotated[str, typer.Option(metavar="COLUMN,...", help="Breaks the results down by metadata.")] = "",
    humans: Annotated[
        Path | None, typer.Option(metavar="FILE", help="People's ratings of these items, exported from Label Studio.")
    ] = None,
    humans_checked: Annotated[
        str | None, typer.Option(metavar="BASIS", help="How the raters were qualified against the concept.")
    ] = None,
    label_studio: Annotated[
        bool, typer.Option("--label-studio", help="Also write rating tasks for Label Studio.")
    ] = False,
    repeats_as_items: Annotated[
        bool, typer.Option("--repeats-as-items", help="Make each epoch or repeat an item, as people's ratings do.")
    ] = False,
    require: shared.Require = None,
) -> None:
    """Audit an evaluation from its log, without running it again."""
    if not (concept or "").strip() and (
        concept is not None or score or group or humans_checked or label_studio or require
    ):
        raise InputError("A report and rating tasks need --concept. Say what the score measures.")

    from validlens.drafting.from_log import import_tables

    imported = import_tables(
        log,
        out,
        concept=concept,
        score=score,
        humans=humans,
        label_studio=label_studio,
        repeats_as_items=repeats_as_items,
    )
    if imported.warning:
        warn(imported.warning)
    _describe(imported.log)
    say(f"\nTables: {imported.sheet} and {out / 'scores.csv'}\n")
    if concept is None:
        for note in imported.notes:
            warn(note)
        say_next(_for_a_report(imported.log))
        return
    run = imported.run(concept, group=shared.listed(group), humans_checked=humans_checked)
    if label_studio:
        say(f"Rating tasks: {(out / 'label-studio').resolve()}\n")
    shared.enforce(publish(run, out), require)


def _for_a_report(log: "Log") -> Next:
    automatic = log.scores[log.scores["kind"] != "human"]
    if automatic.empty:
        return Next(["quick", "--help"], "The log has no automatic score. Add a judge's answers to the table.")
    name = str(automatic["score"].iloc[0])
    arguments = [*again().arguments, "--score", name, "--concept", f"What the score {name} measures"]
    return Next(arguments, "For a report, choose a score and say what it measures.")


def _describe(log: "Log") -> None:
    say(f"{log.name}: {len(log.outputs):,} items from {log.tool}")
    if len(summary := log.summary()):
        shown = summary.rename(columns={"reported": f"{log.tool}'s"})
        say("\n" + shown.to_string(index=False, na_rep="", float_format="{:.4g}".format))
