"""Turns users' text into token queries. Nothing is cut off, and text that spells a control token stays text."""

import re
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from typing import Any, Literal

from validlens.errors import InstrumentError
from validlens.instruments.local.engine.chat import ChatTemplate
from validlens.instruments.local.engine.queries import Cloze, Continuation, Prompt, Unscored, shared_length

Bos = Literal["auto", "always", "never"]
"""Whether a beginning-of-sequence token comes first. `auto` does what the model's tokenizer does."""

Long = Literal["slide", "missing"]
"""What happens to text that is longer than the window: it is scored in overlapping windows, or marked `too_long`."""

EMPTY = Unscored("empty", "The text is empty.")
_ESCAPE = "\U0010fffd"  # A private-use character, which brackets the number of an escaped control token.


class Encoding:
    """A tokenizer, a window and the chat template, if there is one."""

    def __init__(self, tokenizer: Any, window: int, template_options: Mapping[str, Any]) -> None:
        self.tokenizer = tokenizer
        self.window = window
        self.chat = ChatTemplate(tokenizer, template_options) if tokenizer.chat_template else None
        added = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
        self._controls = sorted(
            {*added, *tokenizer.all_special_tokens, _ESCAPE}, key=lambda token: (-len(token), token)
        )
        self._control = re.compile("|".join(map(re.escape, self._controls)))
        framed = self.framed("a")["input_ids"]
        self._adds_bos = framed[0] != self.plain("a")[0] and framed[0] in tokenizer.all_special_ids

    def plain(self, text: str) -> list[int]:
        """Return the tokens of a text alone."""
        return list(self.framed(text, add_special_tokens=False).input_ids)

    def framed(self, text: str, second: str | None = None, **options: bool) -> Any:
        """Return the encoding of a text, or of a pair, between the model's special tokens."""
        return self.tokenizer(
            _whole(text), second and _whole(second), split_special_tokens=True, verbose=False, **options
        )

    def too_long(self, length: int) -> Unscored | None:
        """Return the reason for not scoring so many tokens, if they do not fit."""
        if length <= self.window:
            return None
        return Unscored("too_long", f"It has {length:,} tokens, and the model reads at most {self.window:,}.")

    def prompt(self, prompt: Prompt) -> list[int]:
        """Return the tokens after which the model's reply begins."""
        if isinstance(prompt, str) or self.chat is None:
            text = prompt if isinstance(prompt, str) else "\n\n".join(message["content"] for message in prompt)
            return list(self.framed(text).input_ids) or self._lead("always")
        escaped = [{**message, "content": self._control.sub(self._escape, message["content"])} for message in prompt]
        tokens: list[int] = []
        for i, part in enumerate(self.chat.render(escaped).split(_ESCAPE)):
            if i % 2:
                tokens += self.plain(self._controls[int(part)])
            else:
                tokens += self.tokenizer(_whole(part), add_special_tokens=False, verbose=False).input_ids
        return tokens

    def text(self, text: str, bos: Bos, long: Long) -> list[Continuation] | Unscored:
        """Return the queries that score every token of a text that has a token before it."""
        if not text.strip():
            return EMPTY
        lead = self._lead(bos)
        tokens = lead + self.plain(text)
        if len(tokens) < 2:
            return Unscored("empty", "The text is one token, which cannot be scored without a BOS token before it.")
        if long == "missing" and (unscored := self.too_long(len(tokens))):
            return unscored
        return list(self._windows(tokens, len(lead)))

    def continuation(self, context: str, continuation: str, bos: Bos) -> list[Continuation] | Unscored:
        """Return the query that scores a continuation. A token that spans the join counts as the continuation's."""
        if not continuation.strip():
            return Unscored("empty", "The continuation is empty.")
        lead = self._lead(bos)
        tokens = lead + self.plain(context + continuation)
        start = shared_length(lead + self.plain(context), tokens)
        if start == 0:
            return Unscored("empty", "No whole token comes before the continuation, and no BOS token was added.")
        if start == len(tokens):
            return Unscored("empty", "The continuation adds no token.")
        return self.too_long(len(tokens)) or [Continuation(tokens, start)]

    def ending(self, text: str, prefix: int, suffix: int, bos: Bos) -> list[Continuation] | Unscored:
        """Return the query that scores the last `suffix` tokens of a text after the `prefix` tokens before them."""
        tokens = self.plain(text)
        if len(tokens) < prefix + suffix:
            return Unscored("empty", f"It has {len(tokens):,} tokens, too few for {prefix:,} and then {suffix:,}.")
        tokens = self._lead(bos) + tokens[-(prefix + suffix) :]
        return self.too_long(len(tokens)) or [Continuation(tokens, len(tokens) - suffix)]

    def cloze(self, text: str, other: str | None, within_word: bool, long: Long) -> list[Cloze] | Unscored:
        """Return the queries that mask each token in turn, or only those that the text shares with another."""
        encoded = self.framed(text, return_special_tokens_mask=True)
        tokens = list(encoded.input_ids)
        body = [at for at, special in enumerate(encoded.special_tokens_mask) if not special]
        if not text.strip() or not body:
            return EMPTY
        if long == "missing" and (unscored := self.too_long(len(tokens))):
            return unscored
        scored = body if other is None else [body[i] for i in self._shared(text, other)]
        if not scored:
            return Unscored("empty", "The two sentences share no token.")
        words = encoded.word_ids() if within_word else range(len(tokens))
        word_end = {words[at]: at + 1 for at in body}
        whole = Cloze(tokens, [(at, word_end[words[at]]) for at in scored])
        return [whole] if len(tokens) <= self.window else list(self._cloze_windows(whole, body[0], body[-1] + 1))

    def _escape(self, control: re.Match[str]) -> str:
        return f"{_ESCAPE}{self._controls.index(control.group())}{_ESCAPE}"

    def _lead(self, bos: Bos) -> list[int]:
        if bos == "never" or (bos == "auto" and not self._adds_bos):
            return []
        if self._adds_bos:
            return list(self.framed("a").input_ids[:1])
        for token in (self.tokenizer.bos_token_id, self.tokenizer.eos_token_id):
            if token is not None:
                return [token]
        raise InstrumentError("This model's tokenizer has no BOS or EOS token to put first. Use bos='never'.")

    def _shared(self, text: str, other: str) -> list[int]:
        # The alignment depends on which text comes first, so both sentences of a pair use the same order.
        a, b = sorted([text, other])
        blocks = SequenceMatcher(None, self.plain(a), self.plain(b), autojunk=False).get_matching_blocks()
        return [(block.a if text == a else block.b) + i for block in blocks for i in range(block.size)]

    def _windows(self, tokens: list[int], lead: int) -> Iterator[Continuation]:
        """Slide by half a window, so that every later token has at least half a window of context, and any BOS."""
        start = 1
        while start < len(tokens):
            end = min(max(self.window, start + self.window // 2), len(tokens))
            begin = max(0, end - self.window)
            yield Continuation(tokens[:lead] + tokens[begin + lead : end], start - begin)
            start = end

    def _cloze_windows(self, whole: Cloze, first: int, last: int) -> Iterator[Cloze]:
        """Score each stretch of half a window in a window centred on it, between the same special tokens."""
        tokens, gaps = whole
        room = self.window - (len(tokens) - (last - first))
        for start in range(first, last, room // 2):
            begin = min(max(first, start - room // 4), last - room)
            shift = begin - first
            inside = [(at - shift, min(end, begin + room) - shift) for at, end in gaps if 0 <= at - start < room // 2]
            if inside:
                yield Cloze(tokens[:first] + tokens[begin : begin + room] + tokens[last:], inside)


def _whole(text: str) -> str:
    """Replace the half characters that a cut-off emoji leaves in JSON, which tokenizers reject, with U+FFFD."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
