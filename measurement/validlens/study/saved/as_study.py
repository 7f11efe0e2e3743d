"""A saved run as a study again, with its items and ratings held as tables."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from validlens.errors import InputError, explain
from validlens.instruments.base import Instrument
from validlens.instruments.cache import Cache
from validlens.instruments.dispatch import observe
from validlens.instruments.ratings import Ratings
from validlens.instruments.runtime import Runtime
from validlens.study.run import Run
from validlens.study.saved.rebuild import evidence_of
from validlens.study.study import Study
from validlens.tables import part_cells
from validlens.tables.items import Items, ItemTable, Role
from validlens.tables.observations import KEY
from validlens.validity.core.evidence import Evidence

_ROLES: dict[str, Role] = {"items": "population", "probes": "probe", "eliciting": "eliciting"}
_ANSWER = ["item", "indicator", "rater", "repeat"]


def study_of(run: Run, *, as_tables: Collection[str] = ()) -> Study:
    """Return the study that a run was made from. It needs none of the files, and calls no chatbot.

    Args:
        run: The run.
        as_tables: The instruments to replace with the answers that they gave.

    Raises:
        InputError: If the run names a class or a function of the user's own that is not loaded.
    """
    declared, evidence = run.declaration, evidence_of(run)

    def instrument(each: dict[str, Any]) -> Instrument:
        if each["name"] in as_tables:
            return as_ratings(evidence, each["name"])
        return _instrument(each, evidence, tables["items"])

    try:
        tables = {name: _items(run, declared[name], role) for name, role in _ROLES.items() if declared.get(name)}
        instruments = {name: list(map(instrument, declared[name])) for name in ("references", "compared")}
        own = {"instrument": instrument(declared["instrument"])}
        kept = {"reviews": run.reviews, "carried": run.carried, "chatbot": None, "recorded": None, "lock": None}
        return Study.model_validate({**declared, **tables, **instruments, **own, **kept})
    except ValidationError as error:
        raise InputError(
            f"This run needs code that is not loaded. Name its study file with --study. {explain(error)}"
        ) from error


def as_ratings(evidence: Evidence, name: str) -> Ratings:
    """Return an instrument's answers as a table in long form, with all that is known of where they come from."""
    profile, rows = evidence.profile(name), evidence.rows(name)
    answers = rows[rows["form"].isin(["choice", "score"])]
    value = answers["option"].where(answers["form"] == "choice", answers["value"].map(float.__repr__))
    table = answers[[*_ANSWER, "missing", "note"]].assign(value=value.where(answers["missing"] == "", ""))
    if len(sets := rows[(rows["form"] == "set") & (rows["missing"] == "")]):
        table = table.merge(sets.groupby(_ANSWER)["option"].agg("|".join).rename("sets").reset_index(), how="outer")
    raters = evidence.observations.only(name).raters.drop(columns=["instrument", "kind"], errors="ignore")
    raters = raters.dropna(axis="columns", how="all")
    table = table.merge(raters, on="rater", how="left").fillna("").rename(columns={"item": "id"})
    unused = [column for column in ("missing", "note", "repeat") if not table[column].astype(bool).any()]
    source = profile.provenance
    return Ratings(
        name=name,
        label=profile.label,
        scale=profile.scale,
        qualified=profile.qualified,
        frame=table.drop(columns=unused),
        missing=None if "missing" in unused else "missing",
        note=None if "note" in unused else "note",
        sets="sets" if len(sets) else None,
        attributes=[column for column in raters.columns if column != "rater"],
        kind=source.kind,
        models=source.models if source.kind == "model" else (),
        sample=source.sample,
        used_for_tuning=source.used_for_tuning,
        saw_answers=source.saw_answers,
    )


def _items(run: Run, declared: dict[str, Any], role: Role) -> Items:
    items = run.items.select(run.items.having(role))
    columns = {name: items.cells(name) for name in items.columns}
    fields: dict[str, Any] = declared | {"path": None, "where": {}, "criterion": None}
    if declared["id"] is None and items.ids.tolist() != [str(row + 1) for row in range(len(items))]:
        columns["@id"], fields["id"] = items.ids, "@id"
    if run.declaration.get("chatbot"):
        columns["@text"], fields["text"] = items.texts, "@text"
    if declared.get("image"):
        columns[items.column(declared["image"])] = np.array(list(_found_images(items, declared["image"])), dtype=object)
    return Items(**fields | {"frame": pd.DataFrame(columns, dtype=object)})


def _found_images(items: ItemTable, column: str) -> Iterator[str | None]:
    """Yield each item's images by their whole paths, since a table in memory has no folder to start from."""
    folders = items.cells(part_cells.FOLDER) if part_cells.FOLDER in items.frame else [None] * len(items)
    for cell, folder in zip(items.cells(column), folders, strict=True):
        names = [
            name if name.startswith("data:") else str(Path(folder or "", name)) for name in part_cells.listed(cell)
        ]
        yield json.dumps(names) if names else None


def _instrument(declared: dict[str, Any], evidence: Evidence, items: Items) -> Instrument:
    """Return an instrument as it was declared. Ratings read the items' own columns if those give the saved answers."""
    if declared["type"] != Ratings.type_name():
        return Instrument.model_validate(declared)
    name = declared["name"]
    source: dict[str, Any] = {
        "path": None,
        "frame": items.frame,
        "where": {},
        "sample": evidence.profile(name).provenance.sample,
    }
    with suppress(InputError, ValidationError):
        ratings = Ratings.model_validate(declared | source)
        read = observe(ratings, evidence.items, evidence.plan, Runtime(cache=Cache(None))).frame
        if _answers(read).equals(_answers(evidence.rows(name))):
            return ratings
    return as_ratings(evidence, name).replace(notes=declared.get("notes", ()))


def _answers(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.drop(columns="note").sort_values(KEY, ignore_index=True)
