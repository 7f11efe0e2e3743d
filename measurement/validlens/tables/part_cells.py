"""Reads and checks the cells of an item's parts, and names the columns of an item table that hold them."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from validlens.errors import InputError
from validlens.tables.cells import Cells, unify
from validlens.tables.conversations import IMAGES, has_text_turns, read_turns
from validlens.tables.declared import refuse_blanks
from validlens.tables.images import checked_image, image_key
from validlens.tables.table import Table

PART = "@part:"
"""Starts the column of each part beyond the text, prompt and conversation. Only a table with that part has it."""

SYSTEM_PROMPT, CONTEXT, REFERENCE_ANSWER = f"{PART}system_prompt", f"{PART}context", f"{PART}reference_answer"
IMAGE, JUDGED_IMAGE = f"{PART}image", f"{PART}judged_image"
REPLY_A, REPLY_B = f"{PART}reply_a", f"{PART}reply_b"
PAIR_SYSTEMS = "paired system"
"""The column of each pair's two systems, as a JSON list. It is no part, so neither judge nor raters see it."""
DIGESTS = f"{PART}digests"
"""The digest and the media type of each of an item's images."""
FOLDER = f"{PART}folder"
"""Where the images' names start from. It enters no fingerprint, so the same files elsewhere are the same items."""


def further_parts(cells: Mapping[str, str | None]) -> dict[str, str]:
    """Return those of an item's cells that hold a part beyond its text, prompt and conversation."""
    return {name: cell for name, cell in cells.items() if cell and name.startswith(PART)}


def listed(cell: str | None) -> list[str]:
    """Return the entries of a cell that is a JSON list of texts or objects. Any other cell is one entry."""
    if not cell:
        return []
    try:
        entries = json.loads(cell)
    except (ValueError, RecursionError):
        return [cell]
    if not isinstance(entries, list) or not all(isinstance(each, str | dict) for each in entries):
        return [cell]
    return [each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in entries]


def pair_system_cells(table: Table, columns: tuple[str, str]) -> Cells:
    """Return each pair's two systems as one cell, with each name in one spelling on both sides."""
    sides = unify(np.concatenate([table.cells(name) for name in columns])).reshape(2, -1)
    for name, side in zip(columns, sides, strict=True):
        refuse_blanks(table, name, side, "Say which system wrote this reply.")
    return np.array([json.dumps(both, ensure_ascii=False) for both in sides.T.tolist()], dtype=object)


def sides_of(cells: Cells) -> tuple[Cells, Cells]:
    """Return the systems that wrote reply A, and those that wrote reply B. They are empty for a blank cell."""
    codes, distinct = pd.factorize(cells)
    sides = np.array([*map(json.loads, distinct), ["", ""]], dtype=object)[codes]
    return sides[:, 0], sides[:, 1]


def conversation_cells(table: Table, column: str) -> Cells:
    """Return a column of conversations, in each of which every turn has a `role` and a `content` of text."""
    cells = table.cells(column).copy()
    for position, cell in enumerate(cells):
        try:
            conversation = json.loads(cell or "[]")
            if not has_text_turns(conversation):
                cells[position] = json.dumps(read_turns(conversation), ensure_ascii=False)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{table.where(position, column)}: this is not a conversation. Write it as a JSON list such as "
                '[{"role": "user", "content": "Hello"}], in the form of OpenAI, Anthropic or ShareGPT.'
            ) from error
    return cells


def image_cells(table: Table, column: str | None, conversations: Cells | None, folder: Path) -> dict[str, Cells]:
    """Check the images of a column and of the conversations. Return the columns that find them, if there are any."""
    check = cache(checked_image)
    start = str(folder.resolve())
    blank = [None] * len(table.rows)
    own = table.cells(column) if column else blank
    digests = np.array(blank, dtype=object)
    for position, (cell, turns) in enumerate(zip(own, blank if conversations is None else conversations, strict=True)):
        names = listed(cell)
        if turns and IMAGES in turns:
            names += [name for turn in json.loads(turns) for name in turn.get(IMAGES, ())]
        try:
            images = [check(name, start) for name in names]
        except InputError as error:
            raise InputError(f"{table.where(position, None)}: {error}") from error
        if images:
            digests[position] = json.dumps({image_key(each.name): [each.digest, each.media_type] for each in images})
    if not any(digests):
        return {}
    return {DIGESTS: digests, FOLDER: np.array([start if each else None for each in digests], dtype=object)}
