"""The files of OpenAI's and Anthropic's batch APIs. vLLM's offline runner uses OpenAI's."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from validlens.files import written_whole
from validlens.instruments.backends.anthropic import AnthropicModel
from validlens.instruments.backends.base import Request
from validlens.instruments.backends.hosted import HostedModel
from validlens.spec import fingerprint

# OpenAI's limits on one file. Anthropic's are wider.
_MOST_REQUESTS, _MOST_BYTES = 50_000, 199_000_000
_UNFINISHED = 503
_STATUS_OF = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
}


class Result(NamedTuple):
    """One line of a results file, as the response that a direct call would have had."""

    key: str
    status: int
    text: str


def write_requests(folder: Path, model: HostedModel, requests: Mapping[str, Request]) -> list[Path]:
    """Write requests, each under its cache key, and return the files. A file is named after what it holds."""
    name, for_anthropic = re.sub(r"[^\w.-]", "_", model.id)[-60:], isinstance(model, AnthropicModel)
    files = []
    for lines in _within_limits(json.dumps(_entry(model, *each)) for each in requests.items()):
        text = '{"requests": [\n' + ",\n".join(lines) + "\n]}" if for_anthropic else "\n".join(lines)
        files.append(folder / f"requests-{name}-{fingerprint(text)[:8]}.{'json' if for_anthropic else 'jsonl'}")
        with written_whole(files[-1]) as draft:
            draft.write_bytes(text.encode() + b"\n")
    return files


def read_result(line: str) -> Result | None:
    """Return the result on a line, or None if it holds a request.

    Raises:
        ValueError: The line is neither.
    """
    try:
        entry = json.loads(line)
        if "body" in entry or "params" in entry:
            return None
        status, body = _anthropic_result(entry["result"]) if "result" in entry else _openai_result(entry)
        return Result(str(entry["custom_id"]), int(status), json.dumps(body))
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError("not a batch result") from error


def _entry(model: HostedModel, key: str, request: Request) -> dict[str, Any]:
    body = model.body(request)
    if isinstance(model, AnthropicModel):
        return {"custom_id": key, "params": body}
    # A batch cannot be tried again with the other name, and only this one is taken by every model.
    body["max_completion_tokens"] = body.pop("max_tokens")
    return {"custom_id": key, "method": "POST", "url": "/v1/chat/completions", "body": body}


def _within_limits(lines: Iterator[str]) -> Iterator[list[str]]:
    part: list[str] = []
    size = 0
    for line in lines:
        if part and (len(part) == _MOST_REQUESTS or size + len(line) > _MOST_BYTES):
            yield part
            part, size = [], 0
        part.append(line)
        size += len(line) + 2
    if part:
        yield part


def _openai_result(entry: Any) -> tuple[int, Any]:
    response = entry["response"] or {}
    if entry.get("error"):  # An expired request has no response, and vLLM gives a status with no body.
        return response.get("status_code") or _UNFINISHED, {"error": entry["error"]}
    return response["status_code"], response["body"]


def _anthropic_result(result: Any) -> tuple[int, Any]:
    if result["type"] == "succeeded":
        return 200, result["message"]
    if result["type"] == "errored":
        return _STATUS_OF.get(result["error"]["error"]["type"], _UNFINISHED), result["error"]
    return _UNFINISHED, {"error": result["type"]}
