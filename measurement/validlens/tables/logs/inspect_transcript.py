"""What happened in one of Inspect's samples: its messages, its tool calls, and what cut it short."""

from collections.abc import Iterator, Mapping
from typing import Any

from validlens.errors import InputError
from validlens.tables.conversations import IMAGES, UNREADABLE, Turn, read_turns
from validlens.tables.images import checked_image, is_embedded

Row = Mapping[str, Any]

_STOPS = {"max_tokens": "max_tokens", "model_length": "context window", "content_filter": "content filter"}


def transcript(sample: Row) -> list[Turn] | None:
    """Return a sample's turns, or None if its input and its last reply say it all."""
    messages = _with_every_call(sample.get("messages") or [], sample)
    turns = read_turns([_with_error(each) for each in _resolved(messages, sample.get("attachments") or {})])
    for turn in turns:
        _set_aside_lost_images(turn)
    given = sample["input"] if isinstance(sample["input"], list) else []
    replies, given_replies = (sum(each["role"] == "assistant" for each in listed) for listed in (messages, given))
    has_more = any(turn.keys() - {"role", "content"} for turn in turns)
    return turns if has_more or replies > given_replies + 1 else None


def stopped_by(sample: Row) -> str | None:
    """Return the limit or the filter that ended a sample, if one did."""
    if limit := sample.get("limit"):
        return f"{limit['type']} limit"
    choices = (sample.get("output") or {}).get("choices") or [{}]
    return _STOPS.get(choices[0].get("stop_reason", ""))


def _with_every_call(messages: list[Row], sample: Row) -> list[Row]:
    """Put back the calls that only the events hold, such as a sub-agent's, each after the call that came before it."""
    known = {call["id"] for message in messages for call in message.get("tool_calls") or []}
    after: dict[str | None, list[Row]] = {}
    last = None
    for event in _tool_events(sample.get("events") or []):
        if event["id"] in known:
            last = event["id"]
            continue
        call = {name: event[name] for name in ("id", "function", "arguments")}
        result = {"tool_call_id": event["id"], "content": event.get("result"), "error": event.get("error")}
        after.setdefault(last, []).extend([{"role": "assistant", "tool_calls": [call]}, {"role": "tool", **result}])
    whole: list[Row] = []
    for message in messages:
        if message["role"] == "assistant" and message.get("source") != "input":
            whole += after.pop(None, [])
        whole.append(message)
        if message["role"] == "tool":
            whole += after.pop(message.get("tool_call_id"), [])
    return [*whole, *(message for rest in after.values() for message in rest)]


def _tool_events(events: list[Row]) -> Iterator[Row]:
    for event in events:
        if event.get("type") == "scorer":  # Scorers run last, and their tools are not the agent's.
            return
        if event["event"] == "tool":
            yield event
        yield from _tool_events(event.get("events") or [])


def _resolved(value: Any, attachments: Mapping[str, str]) -> Any:
    if isinstance(value, list):
        return [_resolved(each, attachments) for each in value]
    if isinstance(value, dict):
        return {key: _resolved(each, attachments) for key, each in value.items()}
    if isinstance(value, str) and value.startswith("attachment://"):
        return attachments.get(value.removeprefix("attachment://"), value)
    return value


def _with_error(message: Row) -> Row:
    if error := message.get("error"):
        return {**message, "content": f"Error: {error['message']}"}
    return message


def _set_aside_lost_images(turn: Turn) -> None:
    """Mark as unreadable each image that the log does not hold whole. A log never makes us open another file."""
    for name in turn.pop(IMAGES, []):
        if _is_whole(name):
            turn.setdefault(IMAGES, []).append(name)
        else:
            turn.setdefault(UNREADABLE, []).append("image")


def _is_whole(name: str) -> bool:
    if not is_embedded(name):
        return False
    try:
        checked_image(name, "")
    except InputError:
        return False
    return True
