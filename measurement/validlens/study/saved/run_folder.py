"""The folder that holds a saved run.

A new run is written into a hidden draft, which one rename marks as complete; its files then move into place one by
one. Readers prefer a file that has not yet moved, so wherever a writer stops they see the old run or the new one.
Writers take turns, and replace only what validlens wrote: the folder may be the user's working folder.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import pandas as pd

from validlens.errors import InputError
from validlens.files import check_replaceable, is_our_page, lock_file, locked, read_versioned
from validlens.tables.items import ItemTable
from validlens.tables.observations import Observations
from validlens.tables.write import write_texts

FORMAT = 1
MANIFEST = "manifest.json"
FILES = ("run.json", "tables.json", "items.parquet", "observations.parquet", "raters.parquet")
_DRAFT, _NEXT = ".validlens-draft", ".validlens-next"
_NEXT_IN_0_1 = ".next"


def write(folder: Path, text: str, items: ItemTable, observations: Observations) -> None:
    """Write a run's files into a draft folder, and last a manifest of every file there."""
    layout = {name: getattr(items, name) for name in items.__dataclass_fields__ if name != "frame"}
    tables = json.dumps({"items": layout, "details": observations.details})
    (folder / "run.json").write_text(text, encoding="utf-8")
    (folder / "tables.json").write_text(tables, encoding="utf-8")
    write_texts(items.frame, folder / "items.parquet")
    observations.frame.to_parquet(folder / "observations.parquet", index=False)
    observations.raters.to_parquet(folder / "raters.parquet", index=False)
    digests = {file.name: _digest(file) for file in sorted(folder.iterdir())}
    # What an earlier run left here is no part of this one, and a later one may still replace it.
    earlier = {name: digest for name, digest in _written(folder.parent).items() if name not in digests}
    manifest = {"format": FORMAT, "sha256": digests, "earlier": earlier}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")


def holds_run(folder: Path) -> bool:
    """Return whether a run has been saved in a folder."""
    return _current(folder, MANIFEST).is_file()


def is_part_of_a_run(file: Path) -> bool:
    """Return whether a file is one that a run was saved with."""
    return holds_run(file.parent) and file.name in listed(file.parent)


def changing(folder: Path) -> AbstractContextManager[None]:
    """Keep other processes from changing a folder's run or reviews until the block ends. It may be nested."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder for the run.")
    return locked(folder / "validlens")


def reading(folder: Path) -> AbstractContextManager[None]:
    """Wait for any writer, and keep others waiting until the block ends. It writes nothing in the folder."""
    return changing(folder) if os.access(lock_file(folder / "validlens"), os.W_OK) else nullcontext()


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
    with reading(folder):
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
    draft = folder / _DRAFT
    with changing(folder):
        try:
            finish(folder)
            shutil.rmtree(draft, ignore_errors=True)  # That of a writer that was killed.
            draft.mkdir()
            yield draft
            for file in sorted(draft.iterdir()):
                _check_replaces(file, folder)
                with file.open("rb+") as stream:
                    os.fsync(stream.fileno())
            draft.rename(folder / _NEXT)
            finish(folder)
        except OSError as error:
            raise InputError(f"Cannot save the run in {folder}: {error.strerror or error}.") from error
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def is_half_saved(folder: Path) -> bool:
    """Return whether a writer stopped before all the files of the latest run were in place."""
    return _pending(folder) is not None


def finish(folder: Path) -> None:
    """Move into place the files of the latest complete run, if its writer has not."""
    if not is_half_saved(folder):
        return
    with changing(folder):
        while pending := _pending(folder):
            for file in sorted(pending.iterdir(), key=lambda file: (file.name == MANIFEST, file.name)):
                _check_replaces(file, folder)
                file.replace(folder / file.name)
            pending.rmdir()


def content_digest(*frames: pd.DataFrame) -> str:
    """Return a digest of tables' cells that is the same before saving and after, whatever the libraries' versions."""
    digest = hashlib.sha256()
    for frame in frames:
        for name in sorted(frame.columns):
            codes, distinct = pd.factorize(frame[name])
            digest.update(json.dumps([name, distinct.tolist()]).encode())
            digest.update(codes.astype("<i8").tobytes())
    return digest.hexdigest()


def _pending(folder: Path) -> Path | None:
    """Return the folder of a complete run whose files are still to be moved into place, if there is one."""
    if (folder / _NEXT).is_dir():
        return folder / _NEXT
    # Other programs use this name too. The manifest moves last, so if the folder is ours it lists all that is there.
    older = folder / _NEXT_IN_0_1
    if (names := _written(older)) and all(file.name in (*names, MANIFEST) for file in older.iterdir()):
        return older
    return None


def _current(folder: Path, name: str) -> Path:
    pending = _pending(folder)
    return pending / name if pending and (pending / name).is_file() else folder / name


def _written(folder: Path) -> dict[str, str]:
    """Return the digest of each file that validlens has saved in a folder. There are none without its manifest."""
    manifest = _json_object(folder / MANIFEST)
    digests, earlier = manifest.get("sha256"), manifest.get("earlier", {})
    if isinstance(digests, dict) and isinstance(earlier, dict) and digests.keys() >= set(FILES):
        return earlier | digests
    return {}


def _check_replaces(new: Path, folder: Path) -> None:
    """Refuse to move a file into a folder if that would lose anything that validlens did not write."""
    check_replaceable(folder / new.name, lambda old: _is_ours(old) or _digest(old) == _digest(new))


def _is_ours(file: Path) -> bool:
    written = _written(file.parent)
    if file.name in (*FILES, MANIFEST):  # A damaged run may be replaced, as long as it can be told to be one.
        return bool(written) or _json_object(file.with_name("run.json")).keys() >= {"declaration", "procedure"}
    if _digest(file) == written.get(file.name):
        return True
    if file.suffix == ".html":  # `render` writes reports too, which no manifest lists.
        return is_our_page(file)
    return _json_object(file).keys() >= {"lenses", "findings", "fingerprints"}


def _json_object(file: Path) -> dict[str, Any]:
    """Return the JSON object in a file, or an empty one if it holds anything else."""
    try:
        found = json.loads(file.read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def _table(file: Path) -> pd.DataFrame:
    frame = pd.read_parquet(file)
    text = [name for name in frame.columns if not pd.api.types.is_numeric_dtype(frame[name])]
    for name in text:
        frame[name] = frame[name].astype(object).where(frame[name].notna(), None)
    return frame


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
