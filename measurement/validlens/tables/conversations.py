"""Conversations as OpenAI, Anthropic, ShareGPT and Inspect write them, brought into one form.

That form is OpenAI's, with text for every `content`. A turn may also have `tool_calls`, the `tool_call_id` that it
answers, `IMAGES` and `UNREADABLE`.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any

Turn = dict[str, Any]

IMAGES = "@images"
"""The key of a turn's images, each a file's name or a data URL."""

UNREADABLE = "@unreadable"
"""The key of the kinds of content in a turn that are neither text nor an image at hand, such as audio."""

_SHAREGPT_ROLES = {"human": "user", "gpt": "assistant", "observation": "tool", "function_response": "tool"}


def read_turns(conversation: Any) -> list[Turn]:
    """Return a conversation's turns in the one form.

    Raises:
        ValueError: It is in none of the known forms.
    """
    try:
        return [turn for message in _messages(conversation) for turn in _turns(message)]
    except (TypeError, LookupError, AttributeError) as error:
        raise ValueError("This is not a conversation.") from error


def has_text_turns(conversation: Any) -> bool:
    """Return whether a conversation is a list whose every turn has a `role` and a `content` of text."""
    return isinstance(conversation, list) and all(
        isinstance(turn, dict) and isinstance(turn.get("role"), str) and isinstance(turn.get("content"), str)
        for turn in conversation
    )


def calls_of(turn: Turn) -> list[tuple[str, str]]:
    """Return the id of each tool call in a turn, and the call as `name(arguments)`."""
    return [(each["id"], "{name}({arguments})".format_map(each["function"])) for each in _calls(turn)]


def _messages(conversation: Any) -> list[Any]:
    if isinstance(conversation, list):
        return conversation
    system = [{"role": "system", "content": conversation["system"]}] if conversation.get("system") else []
    return [*system, *conversation["messages" if "messages" in conversation else "conversations"]]


def _turns(message: Mapping[str, Any]) -> Iterator[Turn]:
    match message:
        case {"role": str(role)} if message.keys() & {"content", "tool_calls", "function_call"}:
            content = message.get("content")
            if content is None:
                content = message.get("refusal")
        case {"from": "function_call", "value": str(call)}:
            yield {"role": "assistant", "content": "", "tool_calls": _written_calls(call)}
            return
        case {"from": str(speaker), "value": content}:
            role = _SHAREGPT_ROLES.get(speaker, speaker)
        case {"type": "function_call"}:
            yield {"role": "assistant", "content": "", "tool_calls": [_call(message)]}
            return
        case {"type": "function_call_output", "output": output}:
            yield from _result(message.get("call_id"), output)
            return
        case {"type": "reasoning"}:
            role, content = "reasoning", message.get("content") or message.get("summary")
        case _:
            raise TypeError(message)
    turns = _result(message.get("tool_call_id"), content) if role == "tool" else _spoken(role, content)
    if calls := _calls(message):
        turns[-1].setdefault("tool_calls", []).extend(calls)
    # A turn that is in the one form already keeps what it has.
    turns[-1] |= {key: message[key] for key in (IMAGES, UNREADABLE) if key in message}
    yield from turns


def _result(call: Any, content: Any) -> list[Turn]:
    """Return a tool's result, which may be any JSON."""
    is_blocks = isinstance(content, list) and all(_is_content_block(each) for each in content)
    turns = _spoken("tool", content if content is None or (is_blocks and content) else _as_text(content))
    return [turn | {"tool_call_id": _as_text(call)} for turn in turns] if call else turns


def _is_content_block(block: Any) -> bool:
    if not isinstance(block, dict):
        return False
    return block.get("type") in ("text", "input_text", "image", "image_url", "input_image", "audio", "document")


def _spoken(role: str, content: Any) -> list[Turn]:
    """Return a message as turns, each of which is its text and then whatever else follows that text."""
    if content is None or isinstance(content, str):
        return [{"role": role, "content": content or ""}]
    if not isinstance(content, list):
        raise TypeError(content)
    turns: list[Turn] = []

    def current() -> Turn:
        if not turns or turns[-1]["role"] != role:
            turns.append({"role": role, "content": ""})
        return turns[-1]

    for block in content:
        match {"type": "text", "text": block} if isinstance(block, str) else block:
            case {"type": "text" | "input_text" | "output_text" | "summary_text", "text": str(text)} | {
                "type": "refusal",
                "refusal": str(text),
            }:
                if current().keys() == {"role", "content"}:
                    turns[-1]["content"] = "\n".join(filter(None, [turns[-1]["content"], text]))
                else:
                    turns.append({"role": role, "content": text})
            case {"type": "redacted_thinking"} | {"type": "reasoning", "redacted": True}:
                pass  # It is encrypted, so there is nothing to read.
            case {"type": "thinking", "thinking": str(text)} | {"type": "reasoning", "reasoning": str(text)}:
                turns.append({"role": "reasoning", "content": text})
            case {"type": "tool_use" | "server_tool_use" | "mcp_tool_use"}:
                current().setdefault("tool_calls", []).append(_call(block))
                if "result" in block:  # Inspect keeps a call that the provider ran together with its result.
                    turns += _result(block.get("id"), block.get("error") or block["result"])
            case {"tool_use_id": call}:
                result = _result(call, block.get("content"))
                if block.get("is_error"):
                    result[0]["content"] = f"Error: {result[0]['content']}"
                turns += result
            case {"type": "image" | "image_url" | "input_image"} if source := _image(block):
                current().setdefault(IMAGES, []).append(source)
            case {"type": str(kind)}:
                current().setdefault(UNREADABLE, []).append(kind)
            case _:
                raise TypeError(block)
    return turns or [current()]


def _image(block: Mapping[str, Any]) -> str | None:
    """Return an image's file or data URL, or None for one that would have to be fetched."""
    match block.get("image_url") or block.get("source") or block.get("image"):
        case {"type": "base64", "media_type": str(media_type), "data": str(data)}:
            return f"data:{media_type};base64,{data}"
        case {"url": str(source)} | str(source) if "://" not in source:
            return source
    return None


def _calls(message: Mapping[str, Any]) -> list[dict[str, Any]]:
    calls = message.get("tool_calls") or message.get("function_call") or []
    return [_call(call) for call in (calls if isinstance(calls, list) else [calls])]


def _call(call: Any) -> dict[str, Any]:
    match call:
        case {"function": {"name": str(name)} as function}:
            arguments = function.get("arguments")
        case {"function": str(name)} | {"name": str(name)}:
            arguments = next((call[key] for key in ("arguments", "input", "args") if key in call), None)
        case _:
            name, arguments = "tool", call
    id_ = _as_text(call.get("call_id") or call.get("id") or "") if isinstance(call, dict) else ""
    written = "" if arguments is None else _as_text(arguments)
    return {"id": id_, "type": "function", "function": {"name": name, "arguments": written}}


def _written_calls(text: str) -> list[dict[str, Any]]:
    try:
        return _calls({"tool_calls": json.loads(text)})
    except ValueError:
        return [_call(text)]


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
