"""A study's tables as files, and a drafted run's study reading such files.

A run keeps its items and answers, but not where their files were, and those may have changed since.
"""

from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

import pandas as pd

from validlens.concepts.systematized import DRAFT
from validlens.drafting.as_python.code import python_name
from validlens.errors import InputError
from validlens.instruments.function import count_words, saved_name
from validlens.study.run import Run
from validlens.study.saved.as_study import study_of
from validlens.study.study import Study
from validlens.tables.declared import Source
from validlens.tables.images import is_embedded
from validlens.tables.items import ItemTable
from validlens.tables.part_cells import DIGESTS
from validlens.tables.parts import parts_of
from validlens.tables.write import to_delimited

_ITEMS = PurePath("items.csv")


@dataclass(frozen=True)
class Restored:
    """A study whose paths are the names of files that are still to be written.

    Attributes:
        study: It gives the same figures.
        files: The content of each table and image, by its path from the folder of data.
        stand_ins: The instruments that ran the user's own code, and now read the answers that it gave.
    """

    study: Study
    files: dict[PurePath, bytes]
    stand_ins: tuple[str, ...] = ()


def with_files(study: Study) -> Restored:
    """Return a study that reads a CSV file in place of each DataFrame. Equal tables share a file."""
    tables: dict[str, pd.DataFrame] = {}

    def filed(spec: Any, name: str) -> Any:
        if not isinstance(spec, Source) or (frame := spec.frame) is None:
            return spec
        stem = next((at for at, table in tables.items() if table.equals(frame)), None)
        stem = stem or python_name(name, "answers", list(tables))
        tables[stem] = frame
        return spec.replace(path=Path(f"{stem}.csv"), frame=None)

    sources = {name: filed(getattr(study, name), name) for name in ("items", "probes", "eliciting")}
    sources["instrument"] = filed(study.instrument, study.instrument.name)
    for role in ("references", "compared"):
        sources[role] = [filed(each, each.name) for each in getattr(study, role)]
    return Restored(study.replace(**sources), {PurePath(f"{stem}.csv"): _csv(each) for stem, each in tables.items()})


def restored(run: Run) -> Restored:
    """Return the study of a drafted run, with its data and without its reviews, which stay in the run's folder.

    Raises:
        InputError: If the study was not drafted, or its figures need the user's own code.
    """
    declared = run.declaration
    if any(each.is_set_aside for each in run.profiles.values()):
        raise InputError(
            "This run was revised by `improve`, whose command writes the study as Python: edit study.py in its "
            "folder. Or write out the run that it revises."
        )
    if run.concept.version != DRAFT or any(declared[name] for name in ("probes", "eliciting", "compared", "chatbot")):
        raise InputError(
            "This run's study was declared in Python already, so edit that. Only a study that `quick`, `import` or "
            "`benchmark` drafted can be written out."
        )
    stand_ins = [each["name"] for each in (declared["instrument"], *declared["references"]) if _is_own_code(each)]
    for name in stand_ins:
        _check_can_stand_in(run, name)
    found = with_files(study_of(run, as_tables=stand_ins).replace(reviews=()))
    files = found.files
    if images := _images(run.items):  # The copies go by the names that the run's own table gives them.
        files |= images | {_ITEMS: _csv(run.items.frame[run.items.columns])}
    return Restored(found.study, files, tuple(stand_ins))


def _csv(table: pd.DataFrame) -> bytes:
    return to_delimited(table).encode()


def _is_own_code(declared: Any) -> bool:
    """Return whether a declaration names, at any depth, a function or a class that validlens does not have."""
    if not isinstance(declared, dict):
        return False
    if "." in str(declared.get("type", "")) or declared.get("function") not in (None, saved_name(count_words)):
        return True
    return any(_is_own_code(declared.get(name)) for name in ("model", "parser"))


def _check_can_stand_in(run: Run, name: str) -> None:
    forms = run.observations.rows_of(name)["form"]
    if not forms.isin(["choice", "score"]).all() or any(each.startswith(f"{name}/") for each in run.profiles):
        raise InputError(
            f"{name!r} runs code of your own, which a saved run does not hold, and its checks need more than its "
            "answers. Write out a run that was made without that code, and add it to the Python."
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
