"""The command line. Commands import what they need when they run, so that `--help` answers at once."""

import atexit
import gc
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from validlens.cli import review
from validlens.cli.apply import apply
from validlens.cli.audit import audit
from validlens.cli.benchmark import benchmark
from validlens.cli.compare import compare
from validlens.cli.console import fail, say
from validlens.cli.diff import diff
from validlens.cli.help import ByHeading, ByStep
from validlens.cli.import_log import import_log
from validlens.cli.improve import improve
from validlens.cli.init import init
from validlens.cli.label import label
from validlens.cli.lock import lock
from validlens.cli.next_command import TYPED
from validlens.cli.plan import plan
from validlens.cli.quick import quick
from validlens.cli.report import report
from validlens.cli.sample import sample
from validlens.cli.score import score
from validlens.cli.verify import verify
from validlens.errors import ValidlensError, explain, in_terminal

app = typer.Typer(
    cls=ByStep,
    help="Tells whether an AI evaluation measures what it claims.",
    epilog="New here? Start with: validlens quick --help",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 120},
)
for command in (init, quick, benchmark, audit, label, improve, report, verify, diff, compare, apply):
    app.command()(command)
for command in (plan, sample, lock, score):
    app.command()(command)
app.command("import")(import_log)
app.add_typer(review.app, name="review")
for registered in app.registered_commands:
    registered.cls = ByHeading


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"validlens {version('validlens')}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Declare the options that come before a command."""
    context.with_resource(in_terminal())


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. The exit status is 0 when done, 1 when a gate fails and 2 for bad input."""
    # A command keeps nearly all that it imports and reads, so searching those objects for garbage is time lost.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    token = TYPED.set(sys.argv[1:] if arguments is None else arguments)
    try:
        app(args=arguments, prog_name="validlens")
    except (ValidlensError, OSError, ValueError) as error:
        from pydantic import ValidationError

        if not isinstance(error, ValidlensError | OSError | ValidationError):
            raise
        fail(explain(error))
        sys.exit(2)
    finally:
        TYPED.reset(token)
