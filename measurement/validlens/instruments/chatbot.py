"""The system under audit, called through the same back ends as a judge."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated

import pandas as pd
from pydantic import Field

from validlens.errors import InputError
from validlens.instruments.backends import Message, Reply, Request
from validlens.instruments.backends.asking import NOT_ASKED, ask
from validlens.instruments.backends.local import ChatModel, as_backend
from validlens.instruments.runtime import Runtime
from validlens.spec import Spec, Text
from validlens.tables.items import Item, ItemTable, OneOrMore
from validlens.tables.parts import PLAIN, parts_of

Conversation = str | Sequence[Mapping[str, str]]
"""A prompt, or the turns so far, each with a `role` and a `content`."""

STATUS = "reply_status"


class Chatbot(Spec):
    """A chat model whose replies are the items of a study.

    Attributes:
        model: A `LocalModel`, an `OpenAIModel`, an `AnthropicModel` or your own `Backend`.
        system_prompt: What it is told before every conversation.
        follow_ups: Columns of the items that hold the user's later turns, in order. A blank ends that conversation.
        max_tokens: The longest reply.
        temperature: None is the server's default, and the likeliest reply for a local model.
        seed: Seeds a local model's sampling.
    """

    model: ChatModel
    system_prompt: Text | None = None
    follow_ups: Annotated[tuple[Text, ...], OneOrMore] = ()
    max_tokens: int = Field(default=1024, ge=1)
    temperature: float | None = Field(default=None, ge=0)
    seed: int = 0

    def reply(self, conversations: Sequence[Conversation], runtime: Runtime | None = None) -> list[Reply]:
        """Return the next reply in each conversation. One that is listed twice is answered twice."""
        system = (Message("system", self.system_prompt),) if self.system_prompt else ()
        seen: Counter[tuple[Message, ...]] = Counter()
        requests = []
        for turns in conversations:
            listed = [{"role": "user", "content": turns}] if isinstance(turns, str) else turns
            messages = (*system, *(Message(turn["role"], turn["content"]) for turn in listed))
            requests.append(Request(messages, self.max_tokens, self.temperature, seed=self.seed, repeat=seen[messages]))
            seen[messages] += 1
        return ask(as_backend(self.model), requests, runtime or Runtime(), task="chatbot")

    def collect(self, items: ItemTable, runtime: Runtime | None = None) -> ItemTable:
        """Return the items with the chatbot's last reply as their text, after their prompt or their conversation.

        Items that have a text already, such as probes, are left as they are. The column `reply_status` says
        `complete`, `cut_off`, or why there is no reply. Instruments find an item without one `empty`.
        """
        runtime = runtime or Runtime()
        if STATUS in items.columns:
            raise InputError(f"The items have a column {STATUS!r}, which the chatbot would overwrite. Rename it.")
        later = [items.cells(column) for column in self.follow_ups]
        talks = {row: _opening(item) for row, item in enumerate(items) if item.text is None}
        if not talks:
            raise InputError("Every item has a text, so the chatbot has nothing to answer. Leave text= out of Items.")
        texts, conversations = items.texts.copy(), items.cells("@conversation").copy()
        status: list[str | None] = [None] * len(items)
        for turn in range(len(later) + 1):
            replies = self.reply(list(talks.values()), runtime)
            for (row, talk), reply in zip(list(talks.items()), replies, strict=True):
                if reply is NOT_ASKED:
                    reply = Reply(text=f"(The chatbot's reply to item {items.ids[row]} goes here.)")
                elif reply.failure == "refused" and reply.text.strip():  # A refusal in its own words is a reply.
                    reply = Reply(text=reply.text)
                status[row] = reply.failure or ("cut_off" if reply.cut_off else "complete")
                texts[row] = reply.text if reply.text.strip() and not reply.failure else None
                talk.append({"role": "assistant", "content": reply.text})
                conversations[row] = json.dumps(talk, ensure_ascii=False) if texts[row] and len(talk) > 2 else None
                if texts[row] and turn < len(later) and later[turn][row]:
                    talk.append({"role": "user", "content": later[turn][row]})
                else:
                    del talks[row]
        columns = {"@text": texts, "@conversation": conversations, STATUS: status}
        frame = items.frame.assign(**{name: pd.Series(cells, dtype=object) for name, cells in columns.items()})
        short = Counter(each for each in status if each not in (None, "complete"))
        notes = [f"{count:,} of the chatbot's replies have the status {each!r}." for each, count in short.items()]
        return replace(items, frame=frame, notes=(*items.notes, *notes))


def _opening(item: Item) -> list[dict[str, str]]:
    # A reference answer is for the judge alone.
    if unsent := [part.label for part in parts_of(item) if part.kind not in {*PLAIN, "reference_answer"}]:
        raise InputError(
            f"Item {item.id!r} has a part that a chatbot cannot be sent ({unsent[0]}). It takes a prompt or a "
            "conversation in plain text, after its own system_prompt=. Or collect the replies yourself, and name text=."
        )
    turns = [{"role": turn["role"], "content": turn["content"]} for turn in item.conversation or []]
    if item.prompt and (not turns or turns[-1]["content"] != item.prompt):
        turns.append({"role": "user", "content": item.prompt})
    if not turns or turns[-1]["role"] != "user":
        raise InputError(
            f"Item {item.id!r} gives the chatbot nothing to answer. It needs a prompt (prompt= in Items), or a "
            "conversation that ends with the user's turn."
        )
    return turns
