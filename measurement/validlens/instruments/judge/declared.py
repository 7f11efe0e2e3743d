"""A user's own pattern or function for finding the answer in a reply."""

import re
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainSerializer

from validlens.errors import InputError
from validlens.instruments.function import loaded_function, saved_name
from validlens.instruments.judge.parsing import NoAnswer
from validlens.instruments.judge.passages import without_reasoning


def _checked(parser: Any) -> Any:
    if isinstance(parser, dict):
        return loaded_function(parser.get("function"))
    if isinstance(parser, str):
        check_pattern(parser)
    return parser


def _saved(parser: str | Callable[[str], Any]) -> Any:
    return parser if isinstance(parser, str) else {"function": saved_name(parser)}


ReplyParser = Annotated[
    str | Callable[[str], Any], BeforeValidator(_checked), PlainSerializer(_saved, when_used="json")
]
"""A regular expression whose one group holds the answer, or a function from a reply to its answer or None."""


def check_pattern(pattern: str) -> None:
    """Refuse a pattern that is broken, or does not say which part of a match is the answer."""
    try:
        groups = re.compile(pattern).groups
    except re.error as error:
        raise InputError(f"The pattern {pattern} is no regular expression: {error}.") from None
    if groups != 1:
        raise InputError(
            f"The pattern {pattern} has {groups} groups. Put the answer alone in ( ), and write (?: ) for any other."
        )


def answer_in(cell: str, parser: ReplyParser | None) -> str:
    """Return the answer in a table's cell: all of it without a parser, and "" if the parser finds none."""
    found = cell if parser is None else extract(parser, cell)
    return "" if isinstance(found, NoAnswer) else str(found)


def extract(parser: ReplyParser, reply: str) -> Any:
    """Return what a parser finds outside the reasoning in a reply, or a `NoAnswer`. All matches must agree."""
    text = without_reasoning(reply).strip()
    if not isinstance(parser, str):
        try:
            found = parser(text)
        except Exception as error:
            return NoAnswer("unparseable", f"The parser raised {type(error).__name__}: {error}")
        return NoAnswer("unparseable", "The parser found no answer.") if found is None else found
    matches = [match.strip() for match in re.findall(parser, text)]
    if len({match.casefold() for match in matches}) > 1:
        return NoAnswer("unparseable", "The pattern matches answers that contradict each other.")
    return matches[0] if matches else NoAnswer("unparseable", "The pattern does not match the reply.")
