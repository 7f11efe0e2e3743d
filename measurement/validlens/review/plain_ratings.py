"""Reads ratings from a plain table: a row for each item, with `id` and a column for each indicator.

Such a table has no header of ours, so its rows say which audit it belongs to, and its ids or its name say whose it is.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from validlens.concepts.clauses import concept_digest
from validlens.errors import InputError, listing
from validlens.review.form_file import FormHeader, Key, Returned, time_saved
from validlens.review.items import to_rate
from validlens.spec import fingerprint
from validlens.study.fingerprints import audit_id, population_of
from validlens.study.run import Run
from validlens.tables.cells import fold, tidy, to_id
from validlens.tables.items import Item
from validlens.tables.pairs import as_raters_see
from validlens.tables.part_cells import REPLY_A
from validlens.tables.rating_sheet import part_columns, shows
from validlens.tables.readers.raw import read_bytes
from validlens.tables.readers.table_file import Table, read_table
from validlens.validity.reviews import context_digest, item_digest

_KEYED = "key:"
_COPY_MARKS = re.compile(r"^copy of |(\s*\(\d+\)|[\s_-]+copy( \d+)?)+$", re.IGNORECASE)


def read_plain(
    path: Path, run: Run, *, rater: str | None, shares: Mapping[str, Collection[str]], known: Sequence[str]
) -> Returned | None:
    """Return a table's ratings as if they were on a form, or None if it is no such table.

    Args:
        path: A CSV file, or a workbook saved from one.
        run: The run whose items it rates.
        rater: Whose it is, if the team has said.
        shares: The ids that each rater has been given.
        known: The names of those who have sent something in.

    Raises:
        InputError: If its rows are not this run's items, or it is unclear whose it is.
    """
    scales = {name: indicator.scale for name, indicator in run.procedure.indicators.items()}
    table = read_table(path, columns=["id", *scales])
    columns = {name: table.cells(name) for name in scales if table.has(name)}
    if not (table.has("id") and columns):
        return None
    notes = table.cells("note") if table.has("note") and "note" not in scales else [None] * len(table)
    subjects = _subjects(table, run)
    answers: dict[Key, tuple[str | None, str]] = {}
    for row, subject in enumerate(subjects):
        for name, cells in columns.items():
            cell = tidy(cells[row] or "") or None
            if cell and fold(cell) == "skip" and scales[name].parse(cell) is None:
                answers[*subject, "skip"] = "yes", table.where(row, name)
            elif cell:
                answers[*subject, name, "answer"] = cell, table.where(row, name)
        if notes[row]:
            answers[*subject, "note"] = notes[row], table.where(row)
    ids = {subject[1] for subject in subjects if subject[0] == "rating"}
    rated = {key[1] for key in answers if key[0] == "rating"}
    # Only the start of the draw that `review export` makes is known to be a simple random sample.
    is_random = not shares and rated == {item.id for item in to_rate(run, len(rated), 0)}
    header = FormHeader(
        form="rate",
        concept=run.concept.name,
        version=run.concept.version,
        wording=concept_digest(run.concept),
        context=context_digest(run.context),
        population=population_of(run) if is_random else None,
        scales=scales,
        audit=audit_id(run),
        rater=rater or (_whose(path, ids, shares, known) if answers else None),
    )
    return Returned(path.name, header, answers, made=time_saved(read_bytes(path)), times={})


def _subjects(table: Table, run: Run) -> list[Key]:
    """Return, for each row, the start of the keys that a form would have for its item."""
    ids = [to_id(cell or "") for cell in table.cells("id")]
    columns = part_columns(table, run.items, run.procedure.indicators)
    parts = {part: list(table.cells(column)) for part, column in columns.items()}
    items = _items(ids, parts.get("text") or parts.get("text_a") or [None] * len(ids), run)
    subjects: list[Key] = []
    rows: dict[Key, int] = {}
    changed = 0
    for row, (id_, item) in enumerate(zip(ids, items, strict=True)):
        if item is None and not id_:
            raise InputError(f"{table.where(row, 'id')}: the cell is blank. Put back its id, or delete the row.")
        if item is None and not id_.startswith(_KEYED):
            raise InputError(
                f"{table.where(row, 'id')}: this run has no item {id_!r}. If the file is from another audit, import it "
                "into that one's folder. Otherwise put back the id that was handed out."
            )
        if item is None:
            digest = id_.removeprefix(_KEYED)
            subject = "keyed", digest, digest
        else:
            shown = as_raters_see(item)
            differing = {part: cells[row] for part, cells in parts.items() if not shows(cells[row], shown, part)}
            subject = "rating", item.id, _digest_of(item, differing)
            changed += bool(differing)
        if (first := rows.setdefault(subject[:2], row)) != row:
            raise InputError(f"{table.where(row, 'id')}: {id_!r} is also at {table.where(first)}. Keep one.")
        subjects.append(subject)
    if changed > len(ids) / 2:
        raise InputError(
            f"The texts in {table.name} are not those that this run has under the same ids. Is it from another audit, "
            "or was one column sorted without the others? If the items have changed since, restore them."
        )
    return subjects


def _items(ids: Sequence[str], texts: Sequence[str | None], run: Run) -> list[Item | None]:
    """Return each row's item. A spreadsheet program may have made `7` of the id `007`, or a date of `1-2`."""
    positions = run.items.positions(ids)
    found = iter(run.items.select(positions[positions >= 0]))
    items = [next(found) if position >= 0 else None for position in positions]
    lost = [row for row, item in enumerate(items) if item is None and not ids[row].startswith(_KEYED)]
    if lost:
        by_id: dict[str, list[Item]] = {}
        by_text: dict[str, list[Item]] = {}
        for item in run.items:
            by_id.setdefault(fold(item.id).lstrip("0"), []).append(item)
            by_text.setdefault(tidy(_first_text(item)), []).append(item)
        for row in lost:
            text = texts[row]
            matches = by_id.get(fold(ids[row]).lstrip("0"), []) if ids[row] else []
            if len(matches) != 1 and text:
                matches = by_text.get(tidy(text), [])
            items[row] = matches[0] if len(matches) == 1 else None
    return items


def _first_text(item: Item) -> str:
    """Return an item's text or, of a pair, the reply that raters were shown as A."""
    return item.text or as_raters_see(item).columns.get(REPLY_A) or ""


def _digest_of(item: Item, differing: Mapping[str, str | None]) -> str:
    """Return the digest of what a row shows. A rating of other content lapses, as it would on a form."""
    if differing.keys() <= {"text", "prompt"}:  # It then counts again if the item gets these words back.
        text, prompt = differing.get("text", item.text), differing.get("prompt", item.prompt)
        return item_digest(item._replace(text=text, prompt=prompt))
    return fingerprint(differing)[:12]


def _whose(path: Path, ids: set[str], shares: Mapping[str, Collection[str]], known: Sequence[str]) -> str:
    """Return the rater who was given these items, or else the one whom the file's name gives."""
    stem = tidy(_COPY_MARKS.sub("", path.stem))
    given = [name for name, share in shares.items() if ids.issubset(share)]
    names = {name.casefold(): name for name in (*known, *shares)}
    named = [name for key, name in names.items() if key == stem.casefold()] or [
        name for key, name in names.items() if re.search(rf"(?<![^\W_]){re.escape(key)}(?![^\W_])", stem.casefold())
    ]
    if len(named) == 1 and (not given or named[0] in given or named[0] not in shares):
        return named[0]
    if len(given) == 1 and not named:
        return given[0]
    if not (given or named) and stem.casefold() not in ("", "rate"):
        return stem
    reason = f"It could be that of {listing(dict.fromkeys([*given, *named]))}." if given or named else "It has no name."
    raise InputError(f"Whose is {path.name}? {reason} Import it again with --from NAME.")
