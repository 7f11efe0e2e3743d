"""`quick`, which audits a judge from one table."""

from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from validlens.commands.audit import finished
from validlens.concepts.context import Stakes, Use
from validlens.drafting.from_table import draft_study
from validlens.drafting.spreadsheet import Level, Spreadsheet
from validlens.errors import InputError
from validlens.files import check_folder
from validlens.instruments.base import Instrument
from validlens.instruments.judge.declared import ReplyParser
from validlens.instruments.runtime import Runtime
from validlens.study.run import Run
from validlens.tables.cells import to_cell
from validlens.tables.readers.records import column_name

Column = Hashable
"""A column's name. In a DataFrame, it may be a number or a tuple."""

Label = str | float | bool


def quick(
    table: pd.DataFrame | str | Path,
    *,
    concept: str,
    judge: Column | Instrument,
    humans: Column | Iterable[Column] = (),
    text: Column = None,
    out: str | Path | None = None,
    id: Column = None,
    group: Column | Iterable[Column] = (),
    system: Column = None,
    cluster: Column = None,
    task: Column = None,
    scale: Level = "binary",
    positive: Label | Iterable[Label] = (),
    negative: Label | Iterable[Label] = (),
    options: Iterable[Label] = (),
    criterion: Column = None,
    guidelines: str | Path | None = None,
    humans_checked: str | None = None,
    humans_blind: bool = False,
    random_labels: bool = False,
    claims: str | Iterable[str] = (),
    use: Use | None = None,
    stakes: Stakes | None = None,
    these_items: bool = False,
    misses: float = 0,
    waive: Mapping[str, str] | None = None,
    prompt: Column = None,
    conversation: Column = None,
    system_prompt: Column = None,
    context: Column = None,
    reference_answer: Column = None,
    image: Column = None,
    pair: Iterable[Column] = (),
    pair_systems: Iterable[Column] = (),
    judge_swapped: Column = None,
    judge_systems: str | Iterable[str] = (),
    judge_parser: ReplyParser | None = None,
    runtime: Runtime | None = None,
) -> Run:
    """Audit a judge from one table, with every check that its columns allow.

    A DataFrame gives the same figures as its CSV, and is not changed. Whatever was skipped or guessed is a
    `UserWarning`.

    Args:
        table: A DataFrame or a file, with a row for each item.
        concept: What is being measured, in a sentence.
        judge: The column of the judge's answers, or a `Judge` or other instrument to run on the items.
        humans: A column for each rater. A blank is not rated.
        text: The column of the texts that were rated.
        out: The folder for the run and its reports, which `label` needs. By default, nothing is saved.
        id: The column of ids, or `"index"` for a DataFrame's index. By default a column called `id`, or else a named
            index, if its values are distinct. Otherwise rows are numbered from 1.
        group: Columns that break the results down.
        system: The column of the system that produced each row.
        cluster: The column of what was sampled, such as a chat.
        task: Rows that share this column's value are repeated trials of one task.
        scale: The scale of the answers: `binary`, `nominal`, `ordinal`, `interval` or `ratio`.
        positive: Labels that mean yes, if they are not yes, true or 1.
        negative: Labels that mean no.
        options: The scale's labels from low to high, or a number's two ends.
        criterion: The column of a rubric's criteria. There is then a row for each `id` and criterion.
        guidelines: A file of guidelines and anchors, for the judge and the raters alike.
        humans_checked: How the raters were qualified against the concept. Without it their labels cannot support.
        humans_blind: The checked raters were not told each row's system.
        random_labels: The labelled rows are a simple random sample.
        claims: Such as "under 0.02", "over 0.9", "B under A" or "lowest".
        use: `estimate`, `track` or `act`. By default `track`, or `estimate` if there is a claim.
        stakes: `low`, `medium` or `high`. Higher ones require more evidence.
        these_items: The figures are about these rows alone, as for a fixed benchmark.
        misses: The claims must survive raters who miss this share of true cases.
        waive: Required evidence to do without, each with its reason.
        prompt: The column of what each text is a reply to.
        conversation: The column of whole conversations, as lists of turns or as JSON.
        system_prompt: The column of what the system was told beforehand.
        context: The column of retrieved context: a text, or a list of them.
        reference_answer: The column of answers that are known to be good.
        image: The column of image files, starting from the table's folder or, for a DataFrame, the working one.
        pair: The columns of two replies to compare. The answers are A, B or tie.
        pair_systems: The columns of the systems that wrote A and B.
        judge_swapped: The column of the judge's answers with B shown first. A still means the first of `pair`.
        judge_systems: Those of the pairs' systems that share the judge's model.
        judge_parser: A pattern whose one group holds the answer in a cell of `judge`, or a function that returns it.
        runtime: The cache, the device and the caps on calls, for a judge that is run.

    Raises:
        InputError: If the table cannot be read, or the arguments do not fit it or each other.

    Example:
        >>> import pandas as pd
        >>> import validlens as vl
        >>> replies = pd.DataFrame({"judge": [1, 1, 0, 0, 0] * 40, "ann": [1, 0, 0, 0, 0] * 40})
        >>> run = vl.quick(replies, concept="The reply is rude.", judge="judge", humans="ann")
        >>> next(each.value for each in run.findings if each.statistic == "precision")
        0.5
    """
    if not isinstance(table, pd.DataFrame | str | Path):
        raise InputError(f"The table is a {type(table).__name__}. Give a pandas DataFrame, or the path of a file.")
    if isinstance(judge, Instrument) and judge_parser is not None:
        raise InputError("judge_parser= reads a column of replies. For a judge that is run, give it to Judge(parser=).")
    if not isinstance(waive, Mapping | None):
        raise InputError('waive= takes a reason for each name, as in {"repeats": "it always answers alike"}.')
    if out is not None:
        check_folder(Path(out))
    sheet = Spreadsheet(
        path=None if isinstance(table, pd.DataFrame) else Path(table),
        frame=table if isinstance(table, pd.DataFrame) else None,
        concept=concept,
        judge=None if isinstance(judge, Instrument) else _column(judge),
        live_judge=judge if isinstance(judge, Instrument) else None,
        humans=_columns(humans),
        text=_column(text),
        id=_column(id),
        group=_columns(group),
        system=_column(system),
        cluster=_column(task if cluster is None else cluster),
        task=_column(task),
        level=scale,
        positive=_labels(positive),
        negative=_labels(negative),
        options=_labels(options),
        criterion=_column(criterion),
        guidelines=None if guidelines is None else Path(guidelines),
        humans_checked=humans_checked,
        humans_blind=humans_blind,
        random_labels=random_labels,
        claims=_labels(claims),
        use=use,
        stakes=stakes,
        these_items=these_items,
        misses=misses,
        waive=tuple((waive or {}).items()),
        prompt=_column(prompt),
        conversation=_column(conversation),
        system_prompt=_column(system_prompt),
        context=_column(context),
        reference_answer=_column(reference_answer),
        image=_column(image),
        pair=_columns(pair),
        pair_systems=_columns(pair_systems),
        judge_swapped=_column(judge_swapped),
        judge_systems=_labels(judge_systems),
        judge_parser=judge_parser,
    )
    return finished(draft_study(sheet).interrogate(runtime), out)


def _column(name: Column) -> str | None:
    if not isinstance(name, Hashable):
        raise InputError(f"A {type(name).__name__} was given in place of one column's name, such as 'judge'.")
    return None if name is None else column_name(name)


def _columns(names: Column | Iterable[Column]) -> tuple[str, ...]:
    if isinstance(names, pd.Series):
        raise InputError(f"A Series was given in place of its column's name, {names.name!r}.")
    return tuple(filter(None, map(_column, _several(names))))


def _labels(values: Label | Iterable[Label]) -> tuple[str, ...]:
    return tuple(filter(None, map(to_cell, _several(values))))


def _several(values: Any) -> Iterable[Any]:
    return values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
