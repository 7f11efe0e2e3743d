"""The parts of a reply that are not the judge's own last word: its reasoning, its quotations and its JSON.

What is taken out is overwritten by as many characters, so that the rest keeps its position.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

QUOTED = "~"

_BLOCK = r"(?:\w+:)?(?:think|thinking|thought|reasoning|analysis|scratchpad)"
_OPENS = re.compile(
    rf"[<◁]\|?(?:(?:begin|start)[_ ](?:of[_ ])?)?{_BLOCK}\|?[>▷]|\[think\]|<\|channel\|?>(?:analysis|thought)"
    r"|\A\s*(?-i:analysis(?=[A-Z]))",  # gpt-oss, from a server that drops its control tokens
    re.I,
)
_CLOSES = re.compile(
    rf"[<\[◁]\|?(?:/|end[_ ](?:of[_ ])?){_BLOCK}\|?[>\]▷]|<\|channel\|>final<\|message\|>|assistantfinal|<channel\|>",
    re.I,
)
_CONTROL = re.compile(r"<\|[^|]*\|>|</s>")
_WRAPPED = re.compile(
    r'\s*(?:```(?:\w*\n)?(?P<fenced>(?:(?!```).)*)```|"(?P<quoted>[^"]*)"|`(?P<code>[^`]*)`)\s*', re.S
)
_QUOTATION = re.compile(
    r"""(?s:```.*?(?:```|\Z)|<(item|reply|prompt|quote)>.*?(?:</\1>|\Z))|^ *>.*$|"[^"]*"|`[^`\n]*`"""
    r"""|(?<!\w)'(?:[^']|(?<=\w)'(?=\w))*+'(?!\w)""",
    re.M,
)
_OBJECT = re.compile(r'(?:```(?:json)?\s*|^ *|(?<=: ))(?=\{\s*")', re.M | re.I)
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*+"|(//.*)')
_FENCE_END = re.compile(r"\s*```|")


class JsonObject(NamedTuple):
    """A JSON object in a reply: its names and values, repeats included, and where it stands with any code fence."""

    pairs: tuple[tuple[str, Any], ...]
    start: int
    end: int


def without_reasoning(reply: str) -> str:
    """Overwrite everything from the first mark that opens a reasoning block to the last that closes one.

    Many chat templates write the opening mark themselves, so a block without one begins with the reply. Nothing is
    left if a block never closes, or if the last closing mark may be a quotation from the item.
    """
    *_, closing = None, *_CLOSES.finditer(reply)
    if closing:
        before = reply[: closing.start()]
        line = before.rpartition("\n")[2]
        quotes = sum(map(line.count, '"“”'))
        if before.count("```") % 2 or quotes % 2 or line.count("`") % 2 or line.lstrip().startswith(">"):
            return ""
        opening = _OPENS.search(before)
        reply = overwritten(reply, opening.start() if opening else 0, closing.end(), "\n")
    if _OPENS.search(reply):
        return ""
    return _CONTROL.sub(lambda token: "\n" * len(token[0]), reply)


def without_quotations(text: str, keep: re.Pattern[str]) -> str:
    """Overwrite what is in quotation marks, a block quote or a code fence, unless it is all the text or is `keep`."""
    if (whole := _WRAPPED.fullmatch(text)) and whole.lastgroup:
        text = " " * whole.start(whole.lastgroup) + whole[whole.lastgroup]
    return _QUOTATION.sub(lambda found: found[0] if keep.fullmatch(found[0]) else QUOTED * len(found[0]), text)


def json_objects(text: str) -> Iterator[JsonObject]:
    """Yield the outermost JSON objects, up to the first broken one. They may hold `//` comments."""
    decoder, end = json.JSONDecoder(object_pairs_hook=tuple, strict=False), 0
    while begun := _OBJECT.search(text, end):
        rest = _STRING_OR_COMMENT.sub(lambda found: " " * len(found[0]) if found[1] else found[0], text[begun.end() :])
        try:
            pairs, length = decoder.raw_decode(rest)
        except (ValueError, RecursionError):
            return
        fence = _FENCE_END.match(text, begun.end() + length)
        assert fence is not None
        end = fence.end()
        yield JsonObject(pairs, begun.start(), end)


def overwritten(text: str, start: int, end: int, filler: str) -> str:
    """Return text with a filler from one position up to another."""
    return text[:start] + filler * (end - start) + text[end:]
