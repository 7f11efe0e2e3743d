"""The `sample` command."""

import json
from pathlib import Path
from typing import Annotated

import typer


def sample(
    study: Annotated[Path, typer.Argument(metavar="STUDY.py", help="A Python file that declares `study`.")],
    labels: Annotated[int, typer.Option(help="How many items to draw.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the sheets and the sample's record.")],
    development: Annotated[
        float, typer.Option(help="The share set aside for adjusting the instrument. The rest are sealed.")
    ] = 0.3,
    xlsx: Annotated[
        bool, typer.Option("--xlsx", help="Write the sheets as Excel workbooks alone, with no CSV.")
    ] = False,
) -> None:
    """Draw the items for people to label, with extra flags and rare groups, and record each one's chance."""
    from validlens.cli.console import running, say, say_next, warn
    from validlens.cli.next_command import Next
    from validlens.commands.study_file import open_study
    from validlens.sampling.draw import draw_sample

    folder = out.resolve()
    with open_study(study) as declared, running() as runtime:
        drawn = draw_sample(
            declared, folder, labels=labels, development=development, sheet="xlsx" if xlsx else "csv", runtime=runtime
        )
        # Paths in the study file start from where it runs, which need not be where the command was given.
        seen = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
    for note in drawn.notes:
        warn(note)
    strata = drawn.strata if drawn.strata["group"].any() else drawn.strata.drop(columns="group")
    say(strata.to_string(index=False, formatters={"probability": "{:.3f}".format}) + "\n")
    for part, sheet in drawn.sheets.items():
        say(f"{drawn.sizes[part]:,} {part} items: {sheet}" + ("" if xlsx else f", or in Excel {part}.xlsx"))
    sealed = (seen / drawn.sheets["sealed"].name).as_posix()
    say("\nWhen people have filled in the blank columns, add the file that they used to the study's references:")
    path, sample_folder = (json.dumps(text, ensure_ascii=False) for text in (sealed, seen.as_posix()))
    say(f'  vl.Ratings(name="panel", path={path}, sample=vl.Sample.load({sample_folder}))')
    say("Adjust the instrument on development items only: sealed items can support just one version of it.")
    say_next(Next(["audit", study, "--out", Path("runs", study.stem)]))
