"""Draws the items for people to label, and records the chance that each one had."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from validlens.errors import InputError
from validlens.files import written_whole
from validlens.instruments.runtime import Runtime
from validlens.instruments.sample import FORMAT, RECORD, Part, answers_digest, contents_digest, population_digest
from validlens.instruments.scales import Binary
from validlens.spec import fingerprint
from validlens.stats.allocation import LEAST_IN_A_STRATUM, allocate, best_split, draw_within_strata
from validlens.stats.estimate import Bools, Floats, Ints
from validlens.study.rounds.strata import bands, ids_by_band, in_order_of_id
from validlens.study.sealed_looks import LEDGER
from validlens.study.study import Study
from validlens.tables.items import ItemTable, breakdown_columns
from validlens.tables.rating_sheet import rating_sheet
from validlens.tables.write import write_table
from validlens.validity.core.answers import Scores

GUESSED_PRECISION, GUESSED_SENSITIVITY = 0.8, 0.85
"""What is assumed of a yes-or-no instrument in sharing out the labels. A wrong guess costs width, never bias."""

DEVELOPMENT = 0.3
"""The share of a draw that is set aside for adjusting the instrument, unless another is given."""


@dataclass(frozen=True)
class Draw:
    """What `draw_sample` drew.

    Attributes:
        strata: One row a stratum: `answer`, `group`, `items`, `drawn` and `probability`.
        sheets: The file that holds each part's items.
        sizes: How many items each part has.
        notes: What could not be done as asked, in sentences.
    """

    strata: pd.DataFrame
    sheets: dict[Part, Path]
    sizes: dict[Part, int]
    notes: tuple[str, ...]


def draw_sample(
    study: Study,
    folder: str | Path,
    *,
    labels: int,
    development: float = DEVELOPMENT,
    sheet: Literal["csv", "xlsx"] = "csv",
    runtime: Runtime | None = None,
) -> Draw:
    """Run a study's instrument, and draw items to label, with more than their share of flags and rare groups.

    The folder gets a sheet for each part, in random order and without the instrument's answers, and the record
    that `Sample.load` reads. The draw is seeded by the study.

    Args:
        study: Its references and checks are not run.
        folder: Where to write. A sample that is already there is never replaced.
        labels: How many items to draw, over both parts.
        development: The share of the drawn clusters to set aside for adjusting the instrument. The rest are sealed.
        sheet: The sheets' file format. A CSV file has a workbook beside it, for those who use Excel.
        runtime: The cache, the device, limits and progress reporting.

    Example:
        >>> import validlens as vl
        >>> draw = vl.draw_sample(study, "to-label", labels=40)
        >>> draw.sizes
        {'sealed': 28, 'development': 12}
        >>> draw.sheets["sealed"].name
        'sealed.csv'
    """
    folder = Path(folder)
    sheets: dict[Part, Path] = {"sealed": folder / f"sealed.{sheet}", "development": folder / f"development.{sheet}"}
    if not 0 <= development < 1:
        raise InputError(f"The development share is {development:g}. Give one from 0 up to, but not including, 1.")
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder for the sample.")
    for file in (
        folder / RECORD,
        folder / LEDGER,
        *sheets.values(),
        *(at.with_suffix(".xlsx") for at in sheets.values()),
    ):
        if file.exists():
            raise InputError(f"{file} is already there, and its sample may have been labelled. Draw into a new folder.")

    evidence = study.replace(references=(), compared=(), checks=(), lock=None).gather(runtime)
    members = in_order_of_id(evidence)
    items, whole = evidence.items.select(members), evidence.scores()
    scores = Scores(whole.scale, whole.values[members], whole.asked[members])
    strata, stratum_of, notes = _strata(items, scores, labels)
    rng = np.random.default_rng(study.seed)
    drawn, chance = draw_within_strata(stratum_of, strata["drawn"].to_numpy(), rng)

    parts = _split(items, drawn, development, rng)
    for part, (held, _) in parts.items():
        shown = list(items.select(rng.permutation(np.flatnonzero(held))))
        table = rating_sheet([item.id for item in shown], shown, study.operationalization.indicators)
        write_table(table, sheets[part])
        if sheet == "csv":
            try:
                write_table(table, sheets[part].with_suffix(".xlsx"))
            except InputError as error:  # A CSV file holds texts that are too long for a workbook.
                notes = (*notes, f"{sheets[part].name} has no workbook beside it: {error}")
    origin = {
        "draw": fingerprint(study.seed, items.ids[drawn].tolist()),
        "answers": answers_digest(items.ids, scores.values),
    }
    record = {
        "format": FORMAT,
        "seed": study.seed,
        "population": population_digest(items.ids),
        "strata": strata.to_dict("records"),
        "parts": {
            part: dict(zip(items.ids[held], (share * chance[held]).tolist(), strict=True))
            for part, (held, share) in parts.items()
        },
        "origins": {
            part: origin | {"share": share, "contents": contents_digest(items, items.ids[held])}
            for part, (held, share) in parts.items()
        },
        "drawn_by": ids_by_band(items.ids, bands(scores)[0]),
    }
    (folder / LEDGER).touch()
    with written_whole(folder / RECORD) as draft:
        draft.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
    sizes = {part: int(held.sum()) for part, (held, _) in parts.items()}
    return Draw(strata, {part: sheets[part] for part in parts}, sizes, notes)


def _strata(items: ItemTable, scores: Scores, labels: int) -> tuple[pd.DataFrame, Ints, tuple[str, ...]]:
    """Cross the instrument's answers with the groups, and share out the labels."""
    band, names = bands(scores)
    least = int(np.minimum(np.bincount(band), LEAST_IN_A_STRATUM).sum())
    if labels < least:
        raise InputError(f"{labels} labels are too few: at least {least} are needed to cover every kind of answer.")
    notes = [f"There are only {len(items):,} items, so all of them were drawn."] if labels > len(items) else []
    columns = [items.cells(name) for name in breakdown_columns(items)]
    cells = [", ".join(cell or "(blank)" for cell in row) for row in zip(*columns, strict=True)] or [""] * len(items)
    groups, group = np.unique(cells, return_inverse=True)
    if len(groups) > 1 and len(np.unique(band * len(groups) + group)) * 2 * LEAST_IN_A_STRATUM > labels:
        notes.append(f"{labels:,} labels are too few to spread over {len(groups):,} groups, so groups were ignored.")
        groups, group = np.array([""]), np.zeros(len(items), dtype=np.intp)
    keys, stratum_of, sizes = np.unique(band * len(groups) + group, return_inverse=True, return_counts=True)
    band_of, group_of = np.divmod(keys, len(groups))
    # A group's labels grow with the square root of its size: halfway between proportional and equal shares.
    priorities = _rates(scores, band, labels)[band_of] * sizes / np.sqrt(np.bincount(group)[group_of])
    counts = allocate(sizes, priorities, labels)
    table = {"answer": np.array(names)[band_of], "group": groups[group_of], "items": sizes, "drawn": counts}
    return pd.DataFrame(table | {"probability": counts / sizes}), stratum_of, tuple(notes)


def labels_for_flags(flagged: int, unflagged: int, labels: int) -> int:
    """Return how many of the labels a draw spends on the items that a yes-or-no instrument flagged."""
    missed = min(flagged * GUESSED_PRECISION * (1 / GUESSED_SENSITIVITY - 1) / unflagged, 0.5)
    return best_split(flagged / (flagged + unflagged), (GUESSED_PRECISION, missed), labels, flagged + unflagged)


def _rates(scores: Scores, band: Ints, labels: int) -> Floats:
    """Return the relative chance of being drawn in each band."""
    sizes = np.bincount(band, minlength=3)
    unflagged, flagged = int(sizes[0]), int(sizes[1])
    if not (isinstance(scores.scale, Binary) and flagged and unflagged and labels < flagged + unflagged):
        return 1 / np.sqrt(np.maximum(sizes, 1))
    split = labels_for_flags(flagged, unflagged, labels)
    rates = [(labels - split) / unflagged, split / flagged]
    return np.array([*rates, *[max(rates)] * (len(sizes) - 2)])


def _split(
    items: ItemTable, drawn: Bools, development: float, rng: np.random.Generator
) -> dict[Part, tuple[Bools, float]]:
    """Deal the drawn clusters into the parts, and return each part's items and a cluster's chance of being in it."""
    clusters = np.arange(len(items)) if items.clusters is None else items.clusters
    dealt = rng.permutation(np.unique(clusters[drawn]))
    aside = min(round(development * len(dealt)), len(dealt) - 1)
    developed = drawn & np.isin(clusters, dealt[:aside])
    parts: dict[Part, tuple[Bools, float]] = {"sealed": (drawn & ~developed, 1 - aside / len(dealt))}
    if aside:
        parts["development"] = developed, aside / len(dealt)
    return parts
