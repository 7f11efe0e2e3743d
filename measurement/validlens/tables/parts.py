"""An item as a list of labelled parts, from which the judge's prompt, the raters' forms and the report all draw."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from validlens.tables.conversations import IMAGES, UNREADABLE, Turn, calls_of
from validlens.tables.images import Image, image_key, is_embedded
from validlens.tables.items import Item
from validlens.tables.part_cells import DIGESTS, FOLDER, IMAGE, JUDGED_IMAGE, REPLY_A, REPLY_B, further_parts, listed

Kind = Literal[
    "system_prompt",
    "turn",
    "tool_call",
    "tool_result",
    "prompt",
    "image",
    "unreadable",
    "context",
    "reference_answer",
    "reply",
    "reply_a",
    "reply_b",
]

PLAIN: frozenset[Kind] = frozenset({"turn", "prompt", "reply"})
"""The kinds that make up a chat in plain text."""


class Part(NamedTuple):
    """One thing that the judge and the raters are shown.

    Attributes:
        kind: What it is, which is also its tag in a judge's prompt.
        label: What people are told that it is.
        text: Its words. An image has its file's name.
        column: The column that holds it in a table of items.
        role: Who said it. A text that replies to nothing has none.
        number: Counts the parts of its kind. A tool's result has the number of its call.
        image: The image that it is.
        judged: The questions are about this part. If no part is judged, they are about the whole conversation.
    """

    kind: Kind
    label: str
    text: str
    column: str
    role: str = ""
    number: int | None = None
    image: Image | None = None
    judged: bool = False


def parts_of(item: Item) -> list[Part]:
    """Return every part of an item, in the order in which they are shown."""
    text = item.text if item.text and item.text.strip() else None
    turns = list(item.conversation or ())
    if turns and turns[-1]["content"] == text:  # The reply is shown once, at the end.
        last = turns.pop()
        if calls_of(last) or last.keys() & {IMAGES, UNREADABLE}:
            turns.append(last | {"content": ""})
    before = [*_single("system_prompt", "System prompt", item.system_prompt), *_conversation(item, turns)]
    after = [
        *(_image(item, name, "image") for name in listed(item.columns.get(IMAGE))),
        *(_image(item, name, "image", judged=True) for name in listed(item.columns.get(JUDGED_IMAGE))),
        *_context(item.context),
        *_single("reference_answer", "Reference answer", item.reference_answer),
        *_pair(item),
    ]
    # A plain conversation that is judged as a whole is shown alone, and the answers cached for it depend on that.
    stands_alone = bool(turns) and not text and all(part.kind in PLAIN for part in (*before, *after))
    if not stands_alone and all(turn["content"] != item.prompt for turn in turns):
        before += _single("prompt", "Prompt", item.prompt)
    parts = _with_images_numbered([*before, *after])
    if text:
        label, role = ("Reply", "assistant") if parts or item.conversation else ("Text", "")
        parts.append(Part("reply", label, text, "text", role=role, judged=True))
    return parts


def has_something_to_judge(parts: Sequence[Part]) -> bool:
    """Return whether an item's parts hold a text, an image or a conversation that can be asked about."""
    return any(part.judged or part.column == "conversation" for part in parts)


def can_be_judged(item: Item) -> bool:
    """Return whether an item has a text, an image or a conversation that can be asked about."""
    return has_something_to_judge(parts_of(item))


def hides_its_prompt(item: Item) -> bool:
    """Return whether an item has a prompt that none of its parts shows."""
    prompt = (item.prompt or "").strip()
    return bool(prompt and item.conversation) and all(prompt not in part.text for part in parts_of(item))


def transcript(parts: Iterable[Part]) -> str:
    """Return parts as plain text, each after its label."""
    return "\n\n".join(f"{part.label}: {part.text}" for part in parts)


def contents_of(item: Item) -> list[Any]:
    """Return all that an item shows, as JSON values for a digest."""
    further = {name: cell for name, cell in further_parts(item.columns).items() if name != FOLDER}
    usual = [item.text, item.prompt, item.conversation]
    return [*usual, further] if further else usual


def _single(kind: Kind, label: str, text: str | None) -> list[Part]:
    return [Part(kind, label, text, kind)] if text else []


def _pair(item: Item) -> list[Part]:
    """Return a pair's replies. If only one is empty it is still shown, since the other may well beat it."""
    a, b = item.columns.get(REPLY_A) or "", item.columns.get(REPLY_B) or ""
    if not (a.strip() or b.strip()):
        return []
    return [
        Part("reply_a", "Reply A", a, "text_a", role="assistant", judged=True),
        Part("reply_b", "Reply B", b, "text_b", role="assistant", judged=True),
    ]


def _context(passages: Sequence[str]) -> list[Part]:
    if len(passages) == 1:
        return _single("context", "Retrieved context", passages[0])
    return [
        Part("context", f"Retrieved context {number}", passage, "context", number=number)
        for number, passage in enumerate(passages, start=1)
    ]


def _conversation(item: Item, turns: Sequence[Turn]) -> Iterator[Part]:
    made = 0
    by_id: dict[str, int] = {}
    unanswered: list[int] = []
    for turn in turns:
        role, content, calls = turn["role"], turn["content"], calls_of(turn)
        answers = by_id.get(str(turn.get("tool_call_id"))) or next(iter(unanswered), None)
        if role in ("tool", "function") and answers:
            unanswered = [number for number in unanswered if number != answers]
            yield Part("tool_result", f"Result of tool call {answers}", content, "conversation", number=answers)
        elif content or not (calls or turn.keys() & {IMAGES, UNREADABLE}):
            yield Part("turn", role[:1].upper() + role[1:], content, "conversation", role=role)
        for name in turn.get(IMAGES, ()):
            yield _image(item, name, "conversation")
        for kind in turn.get(UNREADABLE, ()):
            yield Part("unreadable", "Content that cannot be shown", kind, "conversation")
        for id_, call in calls:
            made += 1
            by_id[id_] = made
            unanswered.append(made)
            yield Part("tool_call", f"Tool call {made}", call, "conversation", number=made)


def _image(item: Item, name: str, column: str, *, judged: bool = False) -> Part:
    called = "(embedded in the item)" if is_embedded(name) else name
    further = further_parts(item.columns)
    digest, media_type = json.loads(further[DIGESTS])[image_key(name)]
    image = Image(name, further[FOLDER], digest, media_type)
    return Part("image", "Image", called, column, image=image, judged=judged)


def _with_images_numbered(parts: Sequence[Part]) -> list[Part]:
    numbered, count = [], 0
    for part in parts:
        if part.image:
            count += 1
            numbered.append(part._replace(label=f"Image {count}", number=count))
        else:
            numbered.append(part)
    return numbered
