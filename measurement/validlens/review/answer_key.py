"""Qualifies raters on items whose right answers are known.

The right answers are in no form. They stay in the run's folder, and a rater's answers are marked when they come back.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import Field, SerializeAsAny

from validlens.concepts.clauses import concept_digest
from validlens.files import read_versioned, written_whole
from validlens.instruments.base import Attestation
from validlens.instruments.scales import Scale
from validlens.spec import Spec
from validlens.study.run import Run
from validlens.tables.items import Item
from validlens.validity.reviews import Review, item_digest, latest_reviews

FILE, FORMAT = "answer-keys.json", 1

Span = tuple[float, float]
"""The lowest and the highest code of a stretch of right answers."""


class KeyedItem(Spec):
    """An item with its right answers.

    Attributes:
        text: The text to judge.
        prompt: What it answers.
        conversation: The turns that lead to it.
        further: Its other parts, such as context or images, as an item table holds them.
        right: For each indicator, the answers that are accepted.
    """

    text: str | None
    prompt: str | None
    conversation: list[dict[str, Any]] | None
    right: dict[str, tuple[Span, ...]]
    further: dict[str, str] = Field(default_factory=dict)

    @property
    def item(self) -> Item:
        """What a rater sees. Its id is a digest of its words, since an id of the team's might hint at the answer."""
        item = Item("", self.text, self.prompt, self.conversation, self.further)
        return item._replace(id=item_digest(item))

    def accepts(self, indicator: str, code: float | None) -> bool:
        """Return whether an answer, given by its code on the scale, is a right one."""
        return code is not None and any(low <= code <= high for low, high in self.right[indicator])


class AnswerKey(Spec):
    """Items that test whether a rater applies the guidelines as the team does. `keep_answer_key` makes one.

    Attributes:
        wording: A digest of the concept under which the answers are right.
        scales: The scale of each indicator.
        pass_mark: The share of the answers that a rater must get right.
        items: The items, in the order in which raters get them, which tells nothing of the answers.
    """

    wording: str
    scales: dict[str, SerializeAsAny[Scale]]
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


def answer_keys(folder: Path) -> tuple[AnswerKey, ...]:
    """Return the keys that a run's folder keeps, the latest last."""
    if not (folder / FILE).is_file():
        return ()
    advice = "Remove it, and give the answer key again."
    return read_versioned(folder / FILE, _Kept.model_validate, newest=FORMAT, advice=advice).keys


def add_key(folder: Path, key: AnswerKey) -> None:
    """Keep a key in a run's folder, as its latest."""
    kept = _Kept(keys=(*(each for each in answer_keys(folder) if each != key), key))
    with written_whole(folder / FILE) as draft:
        draft.write_text(kept.model_dump_json(indent=1), encoding="utf-8")


def mark(review: Review, keys: Iterable[AnswerKey]) -> Mark | None:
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
    given = [(each, name, answer) for each, name, answer in asked if answer is not None]
    right = sum(each.accepts(name, key.scales[name].parse(answer)) for each, name, answer in given)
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
