"""A run's study again, reading tables that are made from the run itself.

A run keeps its items and answers, but not where their files were, and those may have changed since.
"""

from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

import pandas as pd
from pydantic import ValidationError

from validlens.concepts.systematized import DRAFT
from validlens.drafting.as_python.code import python_name
from validlens.errors import InputError
from validlens.instruments.base import Instrument
from validlens.instruments.function import count_words, saved_name
from validlens.instruments.ratings import Ratings
from validlens.study.run import Run
from validlens.study.study import Study
from validlens.tables.images import is_embedded
from validlens.tables.items import ItemTable
from validlens.tables.part_cells import DIGESTS
from validlens.tables.parts import parts_of
from validlens.tables.write import to_delimited

_ITEMS = "items.csv"


@dataclass(frozen=True)
class Restored:
    """A study whose paths are the names of files that are still to be written.

    Attributes:
        study: It gives the run's figures.
        files: The content of each table and image, by its path from the folder of data.
        stand_ins: The instruments that ran the user's own code, and now read the answers that it gave.
    """

    study: Study
    files: dict[PurePath, bytes]
    stand_ins: tuple[str, ...]


def restored(run: Run) -> Restored:
    """Return the study of a drafted run, with its data.

    Raises:
        InputError: If the study was not drafted, or its figures need the user's own code.
    """
    declared = run.declaration
    if run.concept.version != DRAFT or any(declared[name] for name in ("probes", "eliciting", "compared", "chatbot")):
        raise InputError(
            "This run's study was declared in Python already, so edit that. Only a study that `quick`, `import` or "
            "`benchmark` drafted can be written out."
        )
    tables = {_ITEMS: run.items.frame[run.items.columns]}
    instruments, stand_ins = [], []
    for each in (declared["instrument"], *declared["references"]):
        if _is_own_code(each):
            stand_ins.append(each["name"])
        elif each["type"] != Ratings.type_name():
            instruments.append(Instrument.model_validate(each))
            continue
        elif _reads_the_items(each, declared["items"]):
            instruments.append(Instrument.model_validate(each | {"path": _ITEMS, "frame": None}))
            continue
        file = f"{python_name(each['name'], 'answers', [PurePath(name).stem for name in tables])}.csv"
        tables[file] = _answers(run, each["name"])
        instruments.append(_reading(run, each, file))
    items = declared["items"] | {"path": _ITEMS, "frame": None, "criterion": None}
    sources = {"items": items, "instrument": instruments[0], "references": instruments[1:]}
    try:
        study = Study.model_validate(declared | sources | {"lock": None, "recorded": None})
    except ValidationError as error:
        raise InputError("This run's study uses classes of your own, so it cannot be written out.") from error
    files = {PurePath(name): to_delimited(table).encode(errors="replace") for name, table in tables.items()}
    return Restored(study, files | _images(run.items), tuple(stand_ins))


def _is_own_code(declared: Any) -> bool:
    """Return whether a declaration names, at any depth, a function or a class that validlens does not have."""
    if not isinstance(declared, dict):
        return False
    if "." in str(declared.get("type", "")) or declared.get("function") not in (None, saved_name(count_words)):
        return True
    return any(_is_own_code(declared.get(name)) for name in ("model", "parser"))


def _reads_the_items(ratings: dict[str, Any], items: dict[str, Any]) -> bool:
    """Return whether some ratings are columns of the items' own table, which has a row an item."""
    return bool(ratings["raters"]) and ratings["path"] == items["path"] and not items.get("criterion")


def _answers(run: Run, name: str) -> pd.DataFrame:
    """Return an instrument's answers in long form, without the columns that would say nothing."""
    rows = run.observations.rows_of(name)
    if not rows["form"].isin(["choice", "score"]).all() or any(each.startswith(f"{name}/") for each in run.profiles):
        raise InputError(
            f"{name!r} runs code of your own, which a saved run does not hold, and its checks need more than its "
            "answers. Write out a run that was made without that code, and add it to the Python."
        )
    values = rows["option"].where(rows["form"] == "choice", rows["value"].map(repr)).where(rows["missing"] == "")
    table = rows[["item", "indicator", "rater", "repeat"]].assign(value=values, **rows[["missing", "note"]])
    unused = [column for column in ("missing", "note", "repeat") if not table[column].astype(bool).any()]
    return table.drop(columns=unused).rename(columns={"item": "id"})


def _reading(run: Run, declared: dict[str, Any], file: str) -> Ratings:
    """Return an instrument that reads a table of answers, and says of their source what the run said."""
    source, rows = run.profiles[declared["name"]].provenance, run.observations.rows_of(declared["name"])
    return Ratings(
        **{name: declared[name] for name in ("name", "label", "scale", "qualified")},
        **source.model_dump(include={"kind", "models", "used_for_tuning", "saw_answers"}),
        sample=declared.get("sample"),
        path=Path(file),
        missing="missing" if rows["missing"].astype(bool).any() else None,
        note="note" if rows["note"].astype(bool).any() else None,
        notes=declared.get("notes", ()),
    )


def _images(items: ItemTable) -> dict[PurePath, bytes]:
    """Return the image files that the items name from their table's folder. Those with a whole path stay put."""
    if DIGESTS not in items.frame:
        return {}
    images = [part.image for item in items for part in parts_of(item) if part.image]
    files = {PurePath(each.name): each for each in images if not is_embedded(each.name)}
    if outside := [str(path) for path in files if ".." in path.parts and not path.is_absolute()]:
        raise InputError(
            f"The image {outside[0]!r} lies outside its table's folder, so it cannot be copied with it. Name the "
            "images by their whole paths, or move them, and run the audit again."
        )
    return {path: image.read() for path, image in files.items() if not path.is_absolute()}
