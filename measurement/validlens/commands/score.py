"""`score`, which adds each row's perplexity to a table."""

import warnings
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from validlens.errors import InputError, option
from validlens.instruments.local.engine import LocalModel, Score, Unscored
from validlens.instruments.runtime import Runtime
from validlens.tables.readers.table_file import Table, read_table

Bos = Literal["auto", "always", "never"]
Long = Literal["slide", "missing"]


@dataclass(frozen=True)
class Scored:
    """The columns to add to a table, how they were made, and warnings about rows that were treated apart."""

    columns: dict[str, list[Any]]
    method: str
    count: int
    notes: tuple[str, ...]


def score(
    table: pd.DataFrame | str | Path,
    *,
    model: str | LocalModel,
    text: str,
    column: str = "perplexity",
    bos: Bos = "auto",
    within_word: bool = False,
    long: Long = "slide",
    runtime: Runtime | None = None,
) -> pd.DataFrame:
    """Return a copy of a table with each row's perplexity, or its pseudo-perplexity if the model is a masked one.

    Args:
        table: A DataFrame or a file.
        model: A causal or masked model: its hub name, its folder, or a `LocalModel` with a revision or a precision.
        text: The column to score.
        column: The name of the new column. Three more start with it, and end `_tokens`, `_missing` and `_method`.
        bos: Causal models: whether to put a BOS token first. `auto` follows the tokenizer.
        within_word: Masked models: masks the rest of each token's word too.
        long: For text beyond the model's window: `slide` over it, or leave it `missing`.
        runtime: The cache, the device and the size of batches.
    """
    rows = read_table(table, columns=[text], keep_empty=True)
    local = LocalModel(id=model) if isinstance(model, str) else model
    scored = score_rows(
        rows, local, runtime or Runtime(), text=text, column=column, bos=bos, within_word=within_word, long=long
    )
    for note in scored.notes:
        warnings.warn(note, stacklevel=2)
    return (table if isinstance(table, pd.DataFrame) else rows.frame).assign(**scored.columns)


def score_rows(
    table: Table,
    model: LocalModel,
    runtime: Runtime,
    *,
    text: str,
    column: str,
    bos: Bos,
    within_word: bool,
    long: Long,
) -> Scored:
    """Score a column of a table. The arguments are those of `score`."""
    texts = [cell or "" for cell in table.cells(text)]
    if not column.strip():
        raise InputError(f"{option('column')} cannot be empty.")
    added = [column, f"{column}_tokens", f"{column}_missing", f"{column}_method"]
    for name in added:
        if table.has(name):
            raise InputError(f"{table.name} already has a column {name!r}. Name the new one with {option('column')}.")

    engine = model.open(runtime)
    engine.expect("causal", "masked", purpose="A perplexity")
    if engine.kind == "causal":
        if within_word:
            raise InputError(
                f"{option('within_word')} is for masked models, and {model.id} is a causal one. Leave it out."
            )
        method, scores = f"causal bos={bos}", engine.logprobs(texts, bos=bos, long=long)
    else:
        if bos != "auto":
            raise InputError(f"{option('bos')} is for causal models, and {model.id} is a masked one. Leave it out.")
        method = "masked within-word" if within_word else "masked"
        scores = engine.pseudo_logprobs(texts, within_word=within_word, long=long)

    method = f"{model.id}@{engine.model.revision} {model.dtype} {method}"
    slid = [isinstance(each, Score) and each.windows > 1 for each in scores]
    columns: dict[str, list[Any]] = {
        added[0]: [each.perplexity if isinstance(each, Score) else None for each in scores],
        added[1]: [each.tokens if isinstance(each, Score) else None for each in scores],
        added[2]: [each.reason if isinstance(each, Unscored) else None for each in scores],
        added[3]: [f"{method} sliding" if long_text else method for long_text in slid],
    }
    notes = list(table.notes)
    unscored = {position: each for position, each in enumerate(scores) if isinstance(each, Unscored)}
    for reason, count in Counter(each.reason for each in unscored.values()).items():
        first = next(position for position, each in unscored.items() if each.reason == reason)
        place = table.where(first, text)
        notes.append(f"{count:,} left blank as {reason}. The first is {place}: {unscored[first].note}")
    if any(slid):
        notes.append(f"{sum(slid):,} scored in overlapping windows, being longer than the model reads at once.")
    return Scored(columns, method, len(scores) - len(unscored), tuple(notes))


def is_scored(path: Path) -> bool:
    """Return whether a table ends in the columns that scoring adds, as it does until someone adds their own."""
    *_, name, tokens, missing, method = read_table(path).frame
    return [tokens, missing, method] == [f"{name}_tokens", f"{name}_missing", f"{name}_method"]
