"""Reads the table in which a team gives items with their right answers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from validlens.concepts.clauses import concept_digest
from validlens.errors import InputError, counted, listing
from validlens.instruments.ratings.cells import code_of
from validlens.instruments.scales import Scale
from validlens.review.answer_key import AnswerKey, KeyedItem, Span, add_key
from validlens.review.form_file import SEPARATOR
from validlens.review.kept_files import save_log
from validlens.study.run import Run
from validlens.study.saved.reviews import SavedReviews
from validlens.study.saved.run_folder import changing
from validlens.tables.items import Items
from validlens.tables.part_cells import further_parts
from validlens.tables.parts import can_be_judged
from validlens.tables.readers.table_file import read_table

_PARTS = ("text", "prompt", "conversation", "system_prompt", "context", "reference_answer", "image")


def keep_answer_key(folder: str | Path, file: str | Path, *, pass_mark: float = 0.8) -> AnswerKey:
    """Read items with their right answers, keep them with a saved run, and return them for `export_review`.

    From then on, `label` puts them first in the share of each rater who has yet to qualify. Giving a
    corrected key marks the raters again, which `with_reviews` takes up.

    Args:
        folder: The saved run. Raters' answers are marked when they are imported into it.
        file: A table with `text` or `conversation`, any `prompt`, and a column for each indicator. A cell holds the
            right answer, several with `|` between them, or for numbers a range such as `2 to 3`.
        pass_mark: The share of the answers that a rater must get right.

    Raises:
        InputError: If an answer is not on its scale, or a rater could pass by always giving the same answer.

    Example:
        >>> import validlens as vl
        >>> import pandas as pd
        >>> (indicator,) = run.procedure.indicators
        >>> pd.DataFrame({"text": ["Go away.", "Gladly."], indicator: ["yes", "no"]}).to_csv("key.csv", index=False)
        >>> run.save("keyed")
        >>> key = vl.keep_answer_key("keyed", "key.csv")
        >>> vl.export_review(run, "keyed-forms", key=key).pages["rate"].name
        'rate.html'
    """
    folder, file = Path(folder), Path(file)
    if not 0 < pass_mark <= 1:
        raise InputError(f"The pass mark is a share, such as 0.8, and cannot be {pass_mark:g}.")
    with changing(folder):
        run = Run.load(folder)
        scales = {name: indicator.scale for name, indicator in run.procedure.indicators.items()}
        items = _read(file, scales)
        key = AnswerKey(wording=concept_digest(run.concept), scales=scales, pass_mark=pass_mark, items=items)
        _refuse_if_guessable(key, file)
        add_key(folder, key)
        sent_in = SavedReviews.load(folder)
        if any(review.keyed for review in sent_in.reviews):
            save_log(folder, sent_in, sent_in.submissions)
    return key


def _read(file: Path, scales: Mapping[str, Scale]) -> tuple[KeyedItem, ...]:
    table = read_table(file)
    parts: dict[str, Any] = {name: name for name in _PARTS if table.has(name) and name not in scales}
    if not parts.keys() & {"text", "conversation", "image"} or not all(map(table.has, scales)):
        raise InputError(
            f"{file.name} is no answer key. It needs a column 'text' or 'conversation', and the right answers under "
            f"{listing(scales)}."
        )
    keyed: dict[str, KeyedItem] = {}
    for row, item in enumerate(Items(path=file, id=None, **parts).load()):
        right = {name: _right(table.cells(name)[row], scale, table.where(row, name)) for name, scale in scales.items()}
        further = further_parts(item.columns)
        each = KeyedItem(
            text=item.text, prompt=item.prompt, conversation=item.conversation, right=right, further=further
        )
        if not can_be_judged(item):
            raise InputError(f"{table.where(row, None)}: this item has no text. Give it one, or remove the row.")
        if keyed.setdefault(each.item.id, each) is not each:
            raise InputError(f"{table.where(row, None)}: this item is in the key twice. Remove one of the two rows.")
    return tuple(keyed[digest] for digest in sorted(keyed))


def _right(cell: str | None, scale: Scale, where: str) -> tuple[Span, ...]:
    if cell is None:
        raise InputError(f"{where}: the right answer is missing.")
    spans = []
    for part in [cell] if scale.parse(cell) is not None else cell.split(SEPARATOR):
        is_range = scale.parse(part) is None and scale.level != "nominal"
        codes = [code_of(end, scale) for end in (part.split(" to ") if is_range else [part])]
        known = [code for code in codes if code is not None]
        if len(known) < len(codes) or len(codes) > 2:
            raise InputError(f"{where}: {part[:60]!r} is not {scale}. Mend the answer.")
        spans.append((min(known), max(known)))
    return tuple(spans)


def _refuse_if_guessable(key: AnswerKey, file: Path) -> None:
    right = 0
    for name in key.scales:
        guesses = {low for each in key.items for low, _ in each.right[name]}
        right += max(sum(each.accepts(name, guess) for each in key.items) for guess in guesses)
    asked = len(key.items) * len(key.scales)
    if right / asked >= key.pass_mark:
        raise InputError(
            f"{file.name}: a rater who gave every item the same answer would get {right} of {counted(asked, 'answer')} "
            "right, and pass. Add items with other answers, or raise the pass mark."
        )
