"""The `compare` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from validlens.cli import redaction
from validlens.cli.console import say, say_next, warn
from validlens.cli.next_command import after_run
from validlens.cli.options import StudyFile
from validlens.cli.study_file import own_code
from validlens.errors import InputError, explain

if TYPE_CHECKING:
    from validlens.revision.compare import CandidateComparison
    from validlens.revision.minimums import Minimums


def compare(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Saved runs. Each goes by its folder's name.")],
    minimums: Annotated[
        Path | None, typer.Option(metavar="FILE.toml", help="The minimums, and a [costs] table by candidate.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Also writes it as .html, .md or .json.")] = None,
    study: StudyFile = None,
    redact: redaction.Redact = False,
    mask: redaction.Mask = None,
    withhold: redaction.Withhold = None,
) -> None:
    """Say which candidate agrees best with people, and which meet any declared minimums."""
    from validlens.revision.compare import compare as side_by_side
    from validlens.revision.minimums import Minimums
    from validlens.revision.page import render_comparison
    from validlens.study.run import Run

    declared, costs = _read(minimums) if minimums else (Minimums(), {})
    names = [run.resolve().name for run in runs]
    names = names if len(set(names)) == len(names) else [str(run) for run in runs]
    if len(set(names)) < len(names):
        raise InputError("The same run is given twice. Give each candidate once.")
    if (redact or mask or withhold) and names != [run.resolve().name for run in runs]:  # They are paths.
        numbered = [f"run {place + 1}" for place in range(len(names))]
        costs = {dict(zip(names, numbered, strict=True)).get(name, name): cost for name, cost in costs.items()}
        names = numbered
    loaded = {name: Run.load(run) for name, run in zip(names, runs, strict=True)}
    with own_code(study):
        comparison = side_by_side(loaded, declared, costs=costs, redact=redact, **redaction.further(mask, withhold))
    written = render_comparison(comparison, out) if out else None
    _show(comparison)
    redaction.say_kept(comparison.kept)
    if written:
        say(f"\nWrote {written}")
    following = after_run(loaded[names[-1]], runs[-1], study)
    say_next(following._replace(before=f"To go on with {names[-1]}, the last one given: {following.before}".strip()))


def _read(path: Path) -> tuple["Minimums", dict[str, float]]:
    import tomllib

    from pydantic import FiniteFloat, TypeAdapter

    from validlens.revision.minimums import Minimums
    from validlens.tables.readers.raw import decode, read_bytes

    text, _ = decode(path.name, read_bytes(path))
    try:
        fields = tomllib.loads(text)
        costs = TypeAdapter(dict[str, dict[str, FiniteFloat]]).validate_python({"costs": fields.pop("costs", {})})
        return Minimums(**fields), costs["costs"]
    except ValueError as error:
        raise InputError(f"{path.name}: {explain(error)}") from error


def _show(comparison: "CandidateComparison") -> None:
    from validlens.revision.judge_words import in_lines
    from validlens.revision.page import has_minimums

    if comparison.answer:
        answer, *grounds = in_lines(comparison.judges) if comparison.judges else [comparison.answer]
        say("\n".join([answer, *(f"  - {line}" for line in grounds)]))
    assessed = has_minimums(comparison)
    for each in comparison.candidates:
        say(f"\n{each.name}: {each.definition}")
        lines = [*each.revisions, *each.results, *each.changes]
        for criterion, seen in each.criteria.items() if assessed else ():
            lines.append(" ".join(filter(None, [f"{criterion.capitalize()}:", *seen.evidence, seen.suggestion])))
        if each.outdone_by:
            lines.append(f"It is outdone by {', '.join(each.outdone_by)}.")
        say("\n".join(f"  - {line}" for line in lines))
    if assessed:
        _show_minimums(comparison)
    for warning in comparison.warnings:
        warn(warning)


def _show_minimums(comparison: "CandidateComparison") -> None:
    from validlens.revision.page import STATUSES

    candidates = comparison.candidates
    grid = [["", *(each.name for each in candidates)]]
    for criterion in candidates[0].criteria:
        grid.append([criterion.capitalize(), *(STATUSES[each.criteria[criterion].status] for each in candidates)])
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    say("")
    for row in grid:
        say("   ".join(map(str.ljust, row, widths)).rstrip())
    say(f"\n{comparison.conclusion}")
