"""Qualifies raters on items whose right answers are known.

The right answers are in no form. They stay in the run's folder, and a rater's answers are marked when they come back.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from validlens.concepts.clauses import concept_digest
from validlens.errors import InputError, counted, listing
from validlens.files import read_versioned, written_whole
from validlens.instruments.base import Attestation
from validlens.instruments.scales import Scale
from validlens.review.form_file import SEPARATOR
from validlens.spec import Spec
from validlens.study.run import Run
from validlens.study.saved.run_folder import changing
from validlens.tables.items import Item, Items
from validlens.tables.readers.table_file import read_table
from validlens.validity.reviews import Review, item_digest, latest_reviews

FILE, FORMAT = "answer-keys.json", 1
PASS_MARK = 0.8
_PARTS = ("text", "prompt", "conversation")

Span = tuple[float, float]
"""The lowest and the highest code of a stretch of right answers."""


class KeyedItem(Spec):
    """An item with its right answers.

    Attributes:
        text: The text to judge.
        prompt: What it answers.
        conversation: The turns that lead to it.
        right: For each indicator, the answers that are accepted.
    """

    text: str | None
    prompt: str | None
    conversation: list[dict[str, Any]] | None
    right: dict[str, tuple[Span, ...]]

    @property
    def item(self) -> Item:
        """What a rater sees. Its id is a digest of its words, since an id of the team's might hint at the answer."""
        item = Item("", self.text, self.prompt, self.conversation, {})
        return item._replace(id=item_digest(item))

    def accepts(self, indicator: str, code: float | None) -> bool:
        """Return whether an answer, given by its code on the scale, is a right one."""
        return code is not None and any(low <= code <= high for low, high in self.right[indicator])


class AnswerKey(Spec):
    """Items that test whether a rater applies the guidelines as the team does. `keep_answer_key` makes one.

    Attributes:
        wording: A digest of the concept under which the answers are right.
        pass_mark: The share of the answers that a rater must get right.
        items: The items, in the order in which raters get them, which tells nothing of the answers.
    """

    wording: str
    pass_mark: float = Field(gt=0, le=1)
    items: tuple[KeyedItem, ...]


class Mark(Spec):
    """How a rater did on an answer key. An answer that was skipped or not given is not a right one."""

    right: int
    given: int
    asked: int
    pass_mark: float

    @property
    def passed(self) -> bool:
        """Whether the rater is qualified."""
        return self.right / self.asked >= self.pass_mark

    @property
    def attestation(self) -> Attestation | None:
        """The evidence that the rater is qualified, or None if they are not."""
        return Attestation(by="the audit team's answer key", basis=f"a rater {self}") if self.passed else None

    def __str__(self) -> str:
        blank = f", with {self.asked - self.given} not answered" if self.given < self.asked else ""
        return f"got {self.right} of {self.asked} keyed answers right{blank} (pass mark {100 * self.pass_mark:g}%)"


class _Kept(Spec):
    format: int = FORMAT
    keys: tuple[AnswerKey, ...] = ()


def keep_answer_key(folder: str | Path, file: str | Path, *, pass_mark: float = PASS_MARK) -> AnswerKey:
    """Read items with their right answers, keep them with a saved run, and return them for `export_review`.

    From then on, `label` puts them first in the share of each rater who has yet to qualify.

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
        key = AnswerKey(wording=concept_digest(run.concept), pass_mark=pass_mark, items=_read(file, scales))
        _refuse_if_guessable(key, scales, file)
        others = [each for each in answer_keys(folder) if each != key]
        with written_whole(folder / FILE) as draft:
            draft.write_text(_Kept(keys=(*others, key)).model_dump_json(indent=1), encoding="utf-8")
    return key


def answer_keys(folder: Path) -> tuple[AnswerKey, ...]:
    """Return the keys that a run's folder keeps, the latest last."""
    if not (folder / FILE).is_file():
        return ()
    advice = "Remove it, and give the answer key again."
    return read_versioned(folder / FILE, _Kept.model_validate, newest=FORMAT, advice=advice).keys


def mark(review: Review, keys: Iterable[AnswerKey], scales: Mapping[str, Scale]) -> Mark | None:
    """Mark a rater on the latest of the keys that they got furthest through. None if they began none."""
    said = {(rating.item, rating.indicator): rating.answer for rating in review.keyed}
    seen = {item for item, _ in said}

    def overlap(key: AnswerKey) -> float:
        return sum(each.item.id in seen for each in key.items) / len(key.items)

    fitting = [key for key in keys if key.wording == review.wording and overlap(key)]
    if not fitting:
        return None
    key = max(reversed(fitting), key=overlap)
    asked = [(each, name, said.get((each.item.id, name))) for each in key.items for name in each.right]
    given = [(each, name, answer) for each, name, answer in asked if answer is not None and name in scales]
    right = sum(each.accepts(name, scales[name].parse(answer)) for each, name, answer in given)
    return Mark(right=right, given=len(given), asked=len(asked), pass_mark=key.pass_mark)


def key_owed(run: Run, folder: Path, rater: str) -> AnswerKey | None:
    """Return a folder's latest key for the run's concept, unless a rater is qualified or has been through it."""
    wording = concept_digest(run.concept)
    keys = [key for key in answer_keys(folder) if key.wording == wording]
    if not keys:
        return None
    for review in latest_reviews(run.reviews):
        if review.source.casefold() == rater.casefold() and review.wording == wording:
            seen = {rating.item for rating in review.keyed}
            if review.qualified or all(each.item.id in seen for each in keys[-1].items):
                return None
    return keys[-1]


def _read(file: Path, scales: Mapping[str, Scale]) -> tuple[KeyedItem, ...]:
    table = read_table(file)
    parts: dict[str, Any] = {name: name for name in _PARTS if table.has(name)}
    if not parts.keys() - {"prompt"} or not all(map(table.has, scales)):
        raise InputError(
            f"{file.name} is no answer key. It needs a column 'text' or 'conversation', and the right answers under "
            f"{listing(scales)}."
        )
    keyed: dict[str, KeyedItem] = {}
    for row, item in enumerate(Items(path=file, id=None, **parts).load()):
        right = {name: _right(table.cells(name)[row], scale, table.where(row, name)) for name, scale in scales.items()}
        each = KeyedItem(text=item.text, prompt=item.prompt, conversation=item.conversation, right=right)
        if not item.text and not item.conversation:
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
        codes = [scale.parse(end) for end in (part.split(" to ") if is_range else [part])]
        known = [code for code in codes if code is not None]
        if len(known) < len(codes) or len(codes) > 2:
            raise InputError(f"{where}: {part[:60]!r} is not {scale}. Mend the answer.")
        spans.append((min(known), max(known)))
    return tuple(spans)


def _refuse_if_guessable(key: AnswerKey, scales: Mapping[str, Scale], file: Path) -> None:
    right = 0
    for name in scales:
        guesses = {low for each in key.items for low, _ in each.right[name]}
        right += max(sum(each.accepts(name, guess) for each in key.items) for guess in guesses)
    asked = len(key.items) * len(scales)
    if right / asked >= key.pass_mark:
        raise InputError(
            f"{file.name}: a rater who gave every item the same answer would get {right} of {counted(asked, 'answer')} "
            "right, and pass. Add items with other answers, or raise the pass mark."
        )
