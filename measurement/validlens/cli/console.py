"""What the terminal shows: messages, progress bars and the summary of a run."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.text import Text

from validlens.cli.next_command import Next, after_run, again, typed
from validlens.errors import counted, listing

if TYPE_CHECKING:
    from validlens.instruments.runtime import Meter, Runtime, Workload
    from validlens.reports.document import Paragraph
    from validlens.study.run import Run


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Carry on in silence. A reader that has seen enough, such as `head`, must not leave the work half done."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


_OUT = _Console(highlight=False, soft_wrap=True)
_ERR = _Console(highlight=False, soft_wrap=True, stderr=True)
_COLOURS = {"answer": "green", "caution": "yellow", "problem": "red", "plain": ""}


def say(text: str) -> None:
    """Print a line."""
    _OUT.print(_plain(text))


def warn(text: str) -> None:
    """Print a warning on standard error."""
    _ERR.print(Text.assemble(("Warning: ", "yellow"), _plain(text)))


def fail(text: str) -> None:
    """Print an error on standard error."""
    _ERR.print(Text.assemble(("Error: ", "bold red"), _plain(text)))


@contextmanager
def running(**fields: Any) -> Iterator["Runtime"]:
    """Yield a runtime that shows a progress bar for each task. `fields` are its other settings."""
    from rich.progress import MofNCompleteColumn, Progress, TaskID, TextColumn

    from validlens.instruments.runtime import Runtime

    columns = TextColumn("{task.description}", markup=False), *Progress.get_default_columns()[1:], MofNCompleteColumn()
    tasks: dict[str, TaskID] = {}
    with Progress(*columns, console=_ERR, transient=True, disable=not _ERR.is_terminal) as bars:

        def progress(task: str, done: int, total: int) -> None:
            if task not in tasks:
                tasks[task] = bars.add_task(task)
            bars.update(tasks[task], completed=done, total=total)

        runtime = Runtime(progress=progress, notify=warn, **fields)
        try:
            yield runtime
        except KeyboardInterrupt:
            warn("Stopped. The answers so far are cached; run the command again to go on.")
            raise
        finally:
            runtime.cache.close()


def publish(run: "Run", folder: Path, study: Path | None = None) -> "Run":
    """Add the folder's reviews to a run, save it there with its reports, and return it.

    It prints the answer, the worst problem and the next command. `study` is the file that later commands must load.
    """
    from validlens.reports.edition import Edition
    from validlens.reports.sections.summary import brief
    from validlens.reports.targets import outdated_reports
    from validlens.review.update import save_with_reports
    from validlens.tables.declared import is_warning

    run = save_with_reports(run, folder)
    for note in run.notes:
        if is_warning(note):
            warn(note)
    if outdated := outdated_reports(folder):
        warn(outdated)
    told = brief(Edition(run))
    _OUT.print(_plain(run.title, "bold"), soft_wrap=False)
    _print_paragraph(told.answer, _COLOURS[told.answer.tone])
    _print_paragraph(told.problem)
    if told.next:
        _print_paragraph(replace(told.next, lead="To do:"))
    say(f"\nReport: {(folder / 'report.html').resolve()}")
    if run.rounds or run.labelling.next:
        say(str(run.labelling))
    say_next(after_run(run, folder, study))
    return run


def _print_paragraph(paragraph: "Paragraph", colour: str = "") -> None:
    from validlens.reports.document import Span, plain, spans

    # A terminal cannot link to a place in the report, and so says that it is there.
    words = [
        f"{each.text} in the report" if isinstance(each, Span) and each.kind == "link" else each
        for each in spans(paragraph.text)
    ]
    lines = [plain(words), *(f"  - {plain(point)}" for point in paragraph.points)]
    text = " ".join(["\n".join(lines), paragraph.small_print]).rstrip()
    _OUT.print(Text.assemble(_plain(paragraph.lead, f"bold {colour}"), " ", _plain(text)), soft_wrap=False)


def say_next(command: Next) -> None:
    """Print the command to run next, on a line of its own that is never wrapped."""
    if command.before:
        say(command.before)
    _OUT.print(Text.assemble(("Next: ", "bold"), _plain(typed(*command.arguments))))


def print_workloads(workloads: Sequence["Workload"]) -> None:
    """Print the result of a dry run: each judge's first prompt, then the calls and tokens of every task."""
    from rich.table import Table

    if not workloads:
        say("Dry run: this study calls no judge and no chatbot.")
        say_next(again(without="--dry-run"))
        return
    console = Console(highlight=False)
    # Trials, whose names have a slash, differ little from the judge that they try.
    for task, prompt in {work.task: work.prompt for work in workloads[::-1] if "/" not in work.task}.items():
        console.rule(Text(f"The first prompt of {task!r}"), align="left")
        say(prompt)
    console.rule()
    table = Table(box=None, pad_edge=False)
    table.add_column("Task")
    for heading in ("Calls", "Cached", "Tokens in, about", "Tokens out, at most"):
        table.add_column(heading, justify="right")
    counts = [(work.calls, work.cached, work.input_tokens, work.max_output_tokens) for work in workloads]
    for work, row in zip(workloads, counts, strict=True):
        table.add_row(_plain(work.task), *(f"{count:,}" for count in row))
    console.print(table)
    calls, _, tokens, _ = map(sum, zip(*counts, strict=True))
    say(f"Dry run: {calls:,} calls would be made, sending about {tokens:,} tokens. None was made.")
    _print_estimate(workloads)
    say_next(again(without="--dry-run"))


def print_batch(files: Sequence[Path], cost: tuple[float, float] | None) -> None:
    """Print the request files to submit, what they would cost, and what to do next."""
    say("\n".join(["Requests to submit as a batch:", *(f"  {file}" for file in files)]))
    say(_estimate(*cost) if cost else "Their cost is unknown, because a model has no known price.")
    say_next(again(f"Save their results in {files[0].parent} as .jsonl files, and run this command again."))


def print_spending(meter: "Meter") -> None:
    """Print the calls that a run made and what they cost, if it made or paid for any."""
    if not meter.calls and meter.cost == 0:
        return
    work = f"Made {counted(meter.calls, 'call')}, of {meter.tokens:,} tokens." if meter.calls else "Read batch results."
    if meter.cost is None:
        say(f"{work} Their cost is unknown, because a model has no known price.")
    else:
        say(f"{work} They cost about {_dollars(meter.cost)}." if meter.cost else work)


def _print_estimate(workloads: Sequence["Workload"]) -> None:
    costs = [work.cost for work in workloads if work.cost]
    least, most = sum(low for low, _ in costs), sum(high for _, high in costs)
    unpriced = list(dict.fromkeys(work.task for work in workloads if work.cost is None))
    if most:
        say(_estimate(least, most))
    if unpriced:
        say(f"The cost of {listing(unpriced)} is unknown: there is no known price. Give price= or --judge-price.")


def _estimate(least: float, most: float) -> str:
    return f"Cost: about {_dollars(least)} with one-word replies, and {_dollars(most)} with the longest allowed."


def _dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 else f"${amount:.4f}" if amount >= 0.0001 else "$0.0001 or less"


def _plain(text: str, style: str = "") -> Text:
    """Return users' text as text: no markup, and no escape sequence that could redraw the terminal."""
    return Text("".join(c if c.isprintable() or c in "\n\t" else " " for c in text), style)
