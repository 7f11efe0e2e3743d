"""The `score` command."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from validlens.cli.options import Device


def score(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table: CSV, TSV, xlsx, JSON, JSON Lines or Parquet.")],
    model: Annotated[str, typer.Option(metavar="NAME", help="A causal or masked model: its hub name, or a folder.")],
    text: Annotated[str, typer.Option(metavar="COLUMN", help="The column to score.")],
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="The table to write: .csv, .tsv or .xlsx.")],
    column: Annotated[str, typer.Option(metavar="NAME", help="The name of the new column.")] = "perplexity",
    revision: Annotated[str | None, typer.Option(help="A branch, tag or commit of the model.")] = None,
    dtype: Annotated[Literal["float32", "bfloat16", "float16"], typer.Option(help="The precision.")] = "float32",
    bos: Annotated[
        Literal["auto", "always", "never"],
        typer.Option(help="Causal models: put a BOS token first. auto follows the tokenizer."),
    ] = "auto",
    within_word: Annotated[
        bool, typer.Option("--within-word", help="Masked models: mask the rest of each token's word too.")
    ] = False,
    long: Annotated[
        Literal["slide", "missing"],
        typer.Option(help="Text beyond the model's window: slide over it, or leave it blank."),
    ] = "slide",
    device: Device = None,
    batch_tokens: Annotated[int | None, typer.Option(min=1, help="The most tokens to read at once.")] = None,
) -> None:
    """Add each row's perplexity to a table, or its pseudo-perplexity if the model is a masked one."""
    from validlens.cli.console import running, say, say_next, warn
    from validlens.cli.next_command import Next, unused
    from validlens.commands.score import is_scored, score_rows
    from validlens.errors import InputError
    from validlens.files import check_replaceable
    from validlens.instruments.local.engine import LocalModel
    from validlens.tables.readers.table_file import read_table
    from validlens.tables.write import check_writable, write_table

    check_writable(out)
    table = read_table(file, columns=[text], keep_empty=True)
    if out.exists() and out.samefile(file):
        raise InputError(f"--out would overwrite {file}. Name another file.")
    check_replaceable(out, is_scored)
    if not model.strip() or not column.strip():
        raise InputError("--model and --column cannot be empty.")
    local = LocalModel(id=model, revision=revision or None, dtype=dtype)
    with running(device=device, batch_tokens=batch_tokens) as runtime:
        scored = score_rows(
            table, local, runtime, text=text, column=column, bos=bos, within_word=within_word, long=long
        )
    write_table(table.frame.assign(**scored.columns), out)
    for note in scored.notes:
        warn(note)
    say(f"Scored {scored.count:,} of {len(table):,} rows with {scored.method}. Wrote {out}")
    audit = ["--concept", "How unlikely the model finds the text", "--judge", column, "--scale", "ratio"]
    say_next(Next(["quick", out, *audit, "--text", text, "--out", unused("run")]))
