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
    from collections import Counter

    from validlens.cli.console import running, say, warn
    from validlens.errors import InputError
    from validlens.instruments.local.engine import LocalModel, Score, Unscored
    from validlens.tables.readers.table_file import read_table
    from validlens.tables.write import check_writable, write_table

    check_writable(out)
    table = read_table(file, columns=[text], keep_empty=True)
    texts = [cell or "" for cell in table.cells(text)]
    if out.exists() and out.samefile(file):
        raise InputError(f"--out would overwrite {file}. Name another file.")
    added = [column, f"{column}_tokens", f"{column}_missing", f"{column}_method"]
    for name in added:
        if table.has(name):
            raise InputError(f"{table.name} already has a column {name!r}. Name the new one with --column.")
    if not model.strip() or not column.strip():
        raise InputError("--model and --column cannot be empty.")
    for note in table.notes:
        warn(note)

    with running(device=device, batch_tokens=batch_tokens) as runtime:
        engine = LocalModel(id=model, revision=revision or None, dtype=dtype).open(runtime)
        engine.expect("causal", "masked", purpose="A perplexity")
        if engine.kind == "causal":
            if within_word:
                raise InputError(f"--within-word is for masked models, and {model} is a causal one. Leave it out.")
            method, scores = f"causal bos={bos}", engine.logprobs(texts, bos=bos, long=long)
        else:
            if bos != "auto":
                raise InputError(f"--bos is for causal models, and {model} is a masked one. Leave it out.")
            method = "masked within-word" if within_word else "masked"
            scores = engine.pseudo_logprobs(texts, within_word=within_word, long=long)

    method = f"{model}@{engine.model.revision} {dtype} {method}"
    frame = table.frame.copy()
    frame[added[0]] = [each.perplexity if isinstance(each, Score) else None for each in scores]
    frame[added[1]] = [each.tokens if isinstance(each, Score) else None for each in scores]
    frame[added[2]] = [each.reason if isinstance(each, Unscored) else None for each in scores]
    slid = [isinstance(each, Score) and each.windows > 1 for each in scores]
    frame[added[3]] = [f"{method} sliding" if long_text else method for long_text in slid]
    write_table(frame, out)

    unscored = {position: each for position, each in enumerate(scores) if isinstance(each, Unscored)}
    for reason, count in Counter(each.reason for each in unscored.values()).items():
        first = next(position for position, each in unscored.items() if each.reason == reason)
        warn(f"{count:,} left blank as {reason}. The first is {table.where(first, text)}: {unscored[first].note}")
    if any(slid):
        warn(f"{sum(slid):,} scored in overlapping windows, being longer than the model reads at once.")
    say(f"Scored {len(scores) - len(unscored):,} of {len(scores):,} rows with {method}. Wrote {out}")
