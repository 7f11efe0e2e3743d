"""`import_log`, which audits an evaluation from another tool's log."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from validlens.commands.audit import finished
from validlens.drafting.from_log import import_tables
from validlens.errors import InputError
from validlens.study.run import Run


def import_log(
    log: str | Path,
    *,
    concept: str,
    out: str | Path,
    score: str | None = None,
    group: str | Sequence[str] = (),
    humans: str | Path | None = None,
    humans_checked: str | None = None,
    label_studio: bool = False,
    repeats_as_items: bool = False,
) -> Run:
    """Audit an evaluation from its log, without running it again. For the log's tables alone, use `read_log`.

    Args:
        log: From Inspect, lm-evaluation-harness, promptfoo, DeepEval, HELM or Label Studio.
        concept: What the score measures, in a sentence.
        out: The folder for the tables, the run and its reports.
        score: The score to audit, if there are several.
        group: Columns of metadata that break the results down.
        humans: People's ratings of these items, exported from Label Studio.
        humans_checked: How the raters were qualified against the concept.
        label_studio: Also writes rating tasks for Label Studio, in the folder `label-studio` within `out`.
        repeats_as_items: Makes each epoch or repeat an item, as people's ratings do.
    """
    if not concept.strip():
        raise InputError("concept= is empty. Say what the score measures.")
    imported = import_tables(
        Path(log),
        Path(out),
        concept=concept,
        score=score,
        humans=Path(humans) if humans else None,
        label_studio=label_studio,
        repeats_as_items=repeats_as_items,
    )
    if imported.warning:
        warnings.warn(imported.warning, stacklevel=2)
    groups = (group,) if isinstance(group, str) else tuple(group)
    return finished(imported.run(concept, group=groups, humans_checked=humans_checked), out)
