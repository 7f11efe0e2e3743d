"""The folder that holds a saved run.

A new run is written into a hidden draft, which one rename turns into `.next`; its files then move into place one by
one. Readers prefer a file that is still in `.next`, so wherever a writer stops they see the old run or the new one.
"""

import hashlib
import json
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd

from validlens.errors import InputError
from validlens.files import read_versioned
from validlens.tables.items import ItemTable
from validlens.tables.observations import Observations

FORMAT = 1
MANIFEST = "manifest.json"
FILES = ("run.json", "tables.json", "items.parquet", "observations.parquet", "raters.parquet")
_NEXT = ".next"
_ABANDONED_AFTER = 3600  # Seconds. A younger draft may belong to a writer that is still at work.


def write(folder: Path, text: str, items: ItemTable, observations: Observations) -> None:
    """Write a run's files into a draft folder, and last a manifest of every file there."""
    layout = {name: getattr(items, name) for name in items.__dataclass_fields__ if name != "frame"}
    tables = json.dumps({"items": layout, "details": observations.details})
    (folder / "run.json").write_text(text, encoding="utf-8")
    (folder / "tables.json").write_text(tables, encoding="utf-8")
    items.frame.to_parquet(folder / "items.parquet", index=False)
    observations.frame.to_parquet(folder / "observations.parquet", index=False)
    observations.raters.to_parquet(folder / "raters.parquet", index=False)
    manifest = {"format": FORMAT, "sha256": {file.name: _digest(file) for file in sorted(folder.iterdir())}}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")


def holds_run(folder: Path) -> bool:
    """Return whether a run has been saved in a folder."""
    return _current(folder, MANIFEST).is_file()


def altered(folder: Path) -> list[str]:
    """Return the names of the files saved with a run that are gone, or differ from the manifest."""
    digests = listed(folder)
    files = {name: _current(folder, Path(name).name) for name in (*FILES, *digests)}
    return [name for name, file in files.items() if not file.is_file() or _digest(file) != digests.get(name)]


def listed(folder: Path) -> dict[str, str]:
    """Return the digest that the manifest gives for each file saved with a run."""
    return read_versioned(
        _current(folder, MANIFEST),
        lambda manifest: dict(manifest["sha256"]),
        newest=FORMAT,
        advice="Restore it, or run the audit again.",
        missing=f"{folder} is not a saved run: it has no {MANIFEST}. Give an audit's --out folder.",
    )


def read(folder: Path) -> tuple[dict[str, Any], ItemTable, Observations]:
    """Return a run's record, items and observations, refusing files that have changed since they were saved."""
    if changed := [name for name in altered(folder) if name in FILES]:
        raise InputError(
            f"{folder / changed[0]} has changed or gone since the run was saved. "
            f"`validlens verify {folder}` shows what differs."
        )
    return read_unchecked(folder)


def record(folder: Path) -> Any:
    """Return what a run's record now holds, without reading its tables."""
    return json.loads(_current(folder, "run.json").read_bytes())


def read_unchecked(folder: Path) -> tuple[dict[str, Any], ItemTable, Observations]:
    """Return a run's record, items and observations as the files now hold them."""
    tables = json.loads(_current(folder, "tables.json").read_bytes())
    layout: dict[str, Any] = {name: tuple(it) if isinstance(it, list) else it for name, it in tables["items"].items()}
    items, rows, raters = (_table(_current(folder, name)) for name in FILES[2:])
    return record(folder), ItemTable(items, **layout), Observations(rows, raters, tables["details"])


@contextmanager
def drafted(folder: Path) -> Iterator[Path]:
    """Yield an empty folder whose files replace those of `folder` if the block ends well. Others there are kept."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder for the run.")
    # An earlier run, even a damaged one, has most of these files. One or two alone are the user's own.
    present = [name for name in (*FILES, MANIFEST) if _current(folder, name).is_file()]
    if 0 < len(present) <= 2:
        raise InputError(
            f"{folder / present[0]} is not part of a saved run, and saving one here would replace it. "
            "Choose another folder, or move the file away."
        )
    draft = folder / f".draft-{secrets.token_hex(8)}"
    try:
        draft.mkdir(parents=True)
        _finish(folder)
        yield draft
        for file in draft.iterdir():
            if (folder / file.name).is_dir():
                raise InputError(f"{folder / file.name} is a folder, where the run needs a file. Move it away.")
            with file.open("rb+") as stream:
                os.fsync(stream.fileno())
        draft.rename(folder / _NEXT)
        _finish(folder)
    except OSError as error:
        raise InputError(f"Cannot save the run in {folder}: {error.strerror or error}.") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    for abandoned in folder.glob(".draft-*"):
        with suppress(OSError):
            if time.time() - abandoned.stat().st_mtime > _ABANDONED_AFTER:
                shutil.rmtree(abandoned)


def content_digest(*frames: pd.DataFrame) -> str:
    """Return a digest of tables' cells that is the same before saving and after, whatever the libraries' versions."""
    digest = hashlib.sha256()
    for frame in frames:
        for name in sorted(frame.columns):
            codes, distinct = pd.factorize(frame[name])
            digest.update(json.dumps([name, distinct.tolist()]).encode())
            digest.update(codes.astype("<i8").tobytes())
    return digest.hexdigest()


def _finish(folder: Path) -> None:
    """Move into place the files of the latest complete run, if its writer has not."""
    if (pending := folder / _NEXT).is_dir():
        for file in sorted(pending.iterdir(), key=lambda file: file.name == MANIFEST):
            file.replace(folder / file.name)
        pending.rmdir()


def _current(folder: Path, name: str) -> Path:
    return pending if (pending := folder / _NEXT / name).is_file() else folder / name


def _table(file: Path) -> pd.DataFrame:
    frame = pd.read_parquet(file)
    text = [name for name in frame.columns if not pd.api.types.is_numeric_dtype(frame[name])]
    for name in text:
        frame[name] = frame[name].astype(object).where(frame[name].notna(), None)
    return frame


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
