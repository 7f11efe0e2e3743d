"""The `improve` command."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from validlens.cli import options
from validlens.cli.console import print_batch, print_workloads, publish, say, say_next, warn
from validlens.cli.next_command import Next, again, nearby
from validlens.cli.study_file import has_own_code, own_code
from validlens.commands.study_file import STAGES, open_file, study_in
from validlens.errors import InputError
from validlens.files import check_folder

if TYPE_CHECKING:
    from validlens.instruments.base import Instrument
    from validlens.revision.improve.result import Improvement
    from validlens.study.study import Study

_MOST_TRIED = 8


def _candidate(metavar: str, help: str, **limits: Any) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="Candidates", **limits)


@options.with_running
def improve(
    source: Annotated[Path, typer.Argument(metavar="RUN|STUDY.py", help="A saved run's folder, or a study file.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the page, and for the winner's run.")],
    column: Annotated[
        list[str] | None, _candidate("NAME", "A column of other answers, or of scores to cut. Repeatable.")
    ] = None,
    guidelines: Annotated[
        list[Path] | None, _candidate("FILE", "The judge, with this text as its guidelines. Repeatable.")
    ] = None,
    model: Annotated[list[str] | None, _candidate("NAME", "The judge, with this model. Repeatable.")] = None,
    examples: Annotated[int, _candidate("N", "The judge, shown this many of its mistakes put right.", min=0)] = 0,
    explore: Annotated[
        bool, typer.Option("--explore", help="Leave the sealed items unopened, so that you can try again.")
    ] = False,
    reference: Annotated[
        str | None, typer.Option(metavar="NAME", help="The labels to agree with. By default, the most trustworthy.")
    ] = None,
    sample: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Where the split and its looks are recorded.  [default: RUN/split or STUDY-split]"
        ),
    ] = None,
    development: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of the labels to choose on, if they have no split.")
    ] = 0.5,
    require: options.Require = None,
    study: options.StudyFile = None,
    live: Annotated[bool, typer.Option("--live", help="Run the models, even if their answers are saved.")] = False,
    trust: options.Trust = None,
    *,
    running: options.Running,
) -> None:
    """Find a better judge on development labels, and confirm it once on sealed ones."""
    from validlens.revision.improve import files, steps

    check_folder(out)
    files.check_folder(out)
    if out.resolve() == source.resolve():
        raise InputError("The revised run would replace the one that it revises. Give --out another folder.")
    wordings = {f"the guidelines in {file}": _read(file) for file in guidelines or ()}
    folder, target, split = source.absolute(), out.absolute(), sample and sample.absolute()
    with _opened(folder, study and study.absolute()) as opened, running.runtime() as runtime:
        candidates = opened.offered | {f"the column {name}": name for name in column or ()}
        if wordings or model:
            candidates |= _judges(opened.instrument(), wordings, model or [])
        found = steps.improve(
            opened.study or folder,
            candidates,
            examples=examples,
            reference=reference,
            sample=split or (folder.with_name(f"{folder.stem}-split") if opened.study else None),
            development=development,
            confirm=not explore,
            trust=trust or (),
            runtime=replace(runtime, dry_run=lambda _: None) if running.dry_run else runtime,
            live=live,
        )
        written = opened.write(found.study, target) if found.study and not explore else None
    if found.outcome == "waiting":
        if runtime.batch:
            print_batch(found.requests, runtime.batch.cost)
        else:
            print_workloads(found.workloads)
        return
    page = files.write_page(found, target)
    _say_found(found, page, written)
    if found.run:
        code = written if opened.study and found.study and has_own_code(found.study) else study
        options.enforce(publish(found.run, target, code), require)
        return
    say_next(_next(found, explore=explore))
    if require:
        say(f"\nFailed the gate --require {require}: no run was made.")
        raise typer.Exit(1)


@dataclass(frozen=True)
class _Opened:
    """What is to be improved: a saved run, with any file of its own code, or a study file with its `candidates`."""

    path: Path
    own_code: Path | None = None
    study: "Study | None" = None
    offered: dict[str, "Instrument | str"] = field(default_factory=dict)
    expressions: dict[str, "Instrument"] = field(default_factory=dict)

    def instrument(self) -> "Instrument":
        from validlens.study.run import Run
        from validlens.study.saved.as_study import study_of

        return (self.study or study_of(Run.load(self.path))).instrument

    def write(self, revised: "Study", out: Path) -> Path:
        from validlens.drafting.as_python.one_file import write_study
        from validlens.revision.improve.files import write_next_version

        if self.study is None:
            return write_study(revised, out, self.own_code)
        file = self.path.resolve()
        module = f"{file.parent.name}.{file.stem}" if file.parent.name in STAGES else file.stem
        return write_next_version(revised, self.study, self.expressions, file, module)


@contextmanager
def _opened(source: Path, code: Path | None) -> Iterator[_Opened]:
    from validlens.revision.improve.candidates import by_name

    if source.is_dir():
        with own_code(code):
            yield _Opened(source, code)
        return
    if not source.exists():
        raise InputError(f"{source.name} is neither a saved run's folder nor a study file.")
    with open_file(source) as module:
        declared = getattr(module, "candidates", ())
        offered = by_name(declared)
        keys = declared if isinstance(declared, Mapping) else range(len(declared))
        expressions = {
            f"earlier.candidates[{key!r}]": declared[key] for key in keys if not isinstance(declared[key], str)
        }
        yield _Opened(source, None, study_in(module, source), offered, expressions)


def _read(file: Path) -> str:
    from validlens.tables.readers.raw import decode

    if not (text := decode(file.name, file.read_bytes())[0].strip()):
        raise InputError(f"{file} is empty. It should hold the guidelines to try.")
    return text.replace("\r\n", "\n")


def _judges(judge: "Instrument", wordings: dict[str, str], models: list[str]) -> dict[str, "Instrument"]:
    """Return the judge with each wording, and with each model where its own is served."""
    from validlens.instruments.judge import Judge

    if not isinstance(judge, Judge):
        raise InputError(
            f"--guidelines and --model change a judge that validlens runs, and {judge.name!r} is not one. "
            "Put the other judge's answers in a column of the items, and name it with --column."
        )
    judges: dict[str, Instrument] = {name: judge.replace(guidelines=text) for name, text in wordings.items()}
    for name in models:
        # A revision, a price and a label belong to the earlier model.
        settings = {at: value for at, value in judge.model if at not in ("revision", "price")}
        judges[f"the model {name}"] = judge.replace(model=type(judge.model)(**settings | {"id": name}), label=None)
    return judges


def _say_found(found: "Improvement", page: Path, study_file: Path | None) -> None:
    from validlens.revision.improve import words

    say("\n".join(words.mistakes_in_words(found)))
    present, *others = found.tried
    best = sorted(others, key=lambda each: -(each.agreement or 0))[:_MOST_TRIED]
    say(f"\nCross-validated {present.statistic} on the development {found.noun}:")
    for each in (present, *best):
        failed = f" ({each.failed:,} without an answer)" if each.failed else ""
        say(f"  {words.agreement(each.agreement):>5}  {each.name}{failed}")
    if len(best) < len(others):
        say(f"  and {len(others) - len(best):,} more on the page")
    say(f"\n{words.HEADINGS[found.outcome]} {' '.join([words.answer(found), *words.changes_in_words(found)])}")
    for caveat in found.confirmation.caveats if found.confirmation else ():
        warn(caveat)
    if found.cut_at is not None:
        say(f"Fitted: {words.cut_in_words(found.cut_at)}")
    say(f"The mistakes, one by one: {nearby(page)}")
    if study_file:
        say(f"The revised study: {nearby(study_file)}")
    say("")


def _next(found: "Improvement", *, explore: bool) -> Next:
    """Return what to do when no sealed item was opened."""
    if found.outcome == "unchanged":
        can_add = "--column NAME, --guidelines FILE, --model NAME or --examples N"
        return again(f"Read the mistakes, and add a candidate with {can_add}.")
    if explore:
        return again("Try other candidates as often as you like. Then confirm the best, once.", without="--explore")
    return again("Have the sealed items labelled, and add them to the study as a reference.")
