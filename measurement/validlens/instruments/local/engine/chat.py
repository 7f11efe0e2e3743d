"""Writes a conversation out by a model's chat template, the same way on every day."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cached_property
from typing import Any

from jinja2 import TemplateError

from validlens.errors import InstrumentError

_Messages = Sequence[Mapping[str, str]]

_TODAY = date(2024, 7, 26)  # What Llama's templates say when they are not told the date.
_DATE = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
_USER = {"role": "user", "content": "Hello"}
_SYSTEM = {"role": "system", "content": "Mind the gap"}
_OPEN_REASONING = re.compile(r"(?:<(?:\w+:)?think>|\[THINK\]|◁think▷)\s*\Z")


class ChatTemplate:
    """A tokenizer's chat template, with the options that a user gave it."""

    def __init__(self, tokenizer: Any, options: Mapping[str, Any]) -> None:
        self._tokenizer = tokenizer
        self._options = options
        self._source, self._dates = _DATE.subn(
            lambda call: json.dumps(_TODAY.strftime(call[2])), tokenizer.get_chat_template()
        )

    def render(self, messages: _Messages) -> str:
        """Return the text after which the reply begins. Without a system role, that message opens the user's."""
        if len(messages) > 1 and messages[0]["role"] == "system" and not self._has_system_role:
            system, first, *rest = messages
            messages = [{**first, "content": f"{system['content']}\n\n{first['content']}"}, *rest]
        try:
            return self._apply(messages)
        except TemplateError as error:
            raise InstrumentError(
                f"The model's chat template rejects these messages: {error}. Most need turns that alternate, starting "
                "with the user's."
            ) from error

    @cached_property
    def settings(self) -> list[Any]:
        """What a cache key must hold besides the model's revision. For most templates that is nothing."""
        found: list[Any] = [dict(self._options)] if self._options else []
        if self._dates:
            found.append(_TODAY.isoformat())
        if not self._has_system_role:
            found.append("no system role")
        return found

    @property
    def opens_reasoning(self) -> bool:
        """Whether every reply begins inside a reasoning block."""
        return bool(_OPEN_REASONING.search(self.render([_USER])))

    @cached_property
    def _has_system_role(self) -> bool:
        """Some templates reject a system message, and some leave it out in silence."""
        try:
            return _SYSTEM["content"] in self._apply([_SYSTEM, _USER])
        except TemplateError:
            return False

    def _apply(self, messages: _Messages) -> str:
        options = {**self._options, "chat_template": self._source, "tokenize": False, "add_generation_prompt": True}
        return str(self._tokenizer.apply_chat_template(messages, **options))
