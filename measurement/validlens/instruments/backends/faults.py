"""Reads a server's response as a reply, or as an error that fails one item, is retried, or ends the run."""

import json
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Literal, NamedTuple

from validlens.instruments.backends.base import Reply, Request
from validlens.instruments.backends.hosted import HostedModel, Usage

_LONGEST_WAIT = 300
_SHORTEST_SECRET = 12
_SPENT = re.compile(
    r"insufficient_quota|billing_(error|hard_limit|not_active)|credit[_ ]balance|(spend|usage)_limit_(reached|exceeded)"
    r"|specified (workspace )?API usage limits",
    re.I,
)
_FILTERED = re.compile(
    r"content[_ ]filter|(content|cyber|bio|misalignment)_policy|content management policy|invalid_prompt|flagged_input"
    r"|requires moderation",
    re.I,
)
_TOO_LONG = re.compile(r"context[_ ](length|size|window|limit)|maximum model length|too long|string_above_max", re.I)
_NO_MODEL = re.compile(r"model_not_found|(invalid|unknown|not a valid) model|model .{0,99}(not found|not exist)", re.I)
_TOP_LOGPROBS = re.compile(r"logprobs.{0,60}?(?:less than or equal to|at most|max allowed:|between 0 and) (\d+)", re.I)
_SCHEMA = re.compile(r"response_format|json_schema|output_config\.format|output format|structured output", re.I)
_SETTING = re.compile(r"temperature|logprobs", re.I)


class Fault(NamedTuple):
    """A request that brought no reply.

    Attributes:
        kind: `fatal` would spoil every request. `busy`, `unreachable` and `passing` are worth another try, and
            `rename` is worth one with the other name for the length limit. The rest are the request's own.
        message: The cause, with the remedy where there is one.
        wait: The seconds that the server asked for.
    """

    kind: Literal["fatal", "busy", "unreachable", "passing", "rename", "filtered", "too_long", "error"]
    message: str
    wait: float | None = None


def interpret(
    model: HostedModel, request: Request, status: int, headers: Mapping[str, str], text: str, *, key: str = ""
) -> tuple[Reply | Fault, Usage | None]:
    """Return what a response means, with the key taken out of it, and the tokens that it used if that is known."""
    if len(key) >= _SHORTEST_SECRET:
        text = text.replace(key, "[key]")
    if status == 200:
        try:
            payload = json.loads(text)
            reply, used = model.read(request, payload)
            usage = model.usage(payload)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            pass
        else:
            if used is not None:  # A subclass may count tokens in `read` alone.
                usage = usage._replace(output=max(0, used - usage.input))
            # Half of a surrogate pair is valid in JSON, but no file could be saved with it.
            return reply._replace(text=reply.text.encode(errors="replace").decode()), None if used is None else usage
    if key:
        # Servers quote a rejected key, whole or with its middle starred out.
        text = re.sub(rf"\b{re.escape(key)}\b|{re.escape(key[:3])}[\w-]*\*{{3,}}[\w-]*", "[key]", text)
    return diagnose(model, status, headers, text), Usage()


def diagnose(model: HostedModel, status: int, headers: Mapping[str, str], text: str) -> Fault:
    """Return the meaning of a response that holds no reply."""
    said = f"HTTP {status}: {_complaint(text)}"
    # This comes first because a filter's response may quote the item, which can hold any of the other signs.
    if status in (200, 400, 403, 422, 451) and _FILTERED.search(text):
        return Fault("filtered", said)
    if advice := _fatal_advice(model, status, text):
        return Fault("fatal", f"{advice} The server said {said}")
    if status == 429 and "request too large" in text.lower():
        return Fault("too_long", said)
    hint = headers.get("x-should-retry")
    if hint == "true" or (hint != "false" and (status in (408, 409, 429) or status >= 500)):
        wait = _retry_after(headers)
        if wait is not None and wait > _LONGEST_WAIT:
            return Fault("fatal", f"{model.url} asks for a wait of {wait / 60:,.0f} minutes. Run again then. {said}")
        return Fault("busy" if status == 429 else "passing", said, wait)
    if status == 413 or _TOO_LONG.search(text):
        return Fault("too_long", said)
    if "max_completion_tokens" in text:
        return Fault("rename", said)
    return Fault("passing" if status == 200 else "error", said)


def _fatal_advice(model: HostedModel, status: int, text: str) -> str | None:
    if status == 402 or _SPENT.search(text):
        return f"{model.url} says that no quota or credit is left, or a spending limit is reached. Add some."
    if status in (401, 403) and not _SETTING.search(_complaint(text)):
        return f"{model.url} did not accept the key. Set {model.key_env} to one that may use {model.id!r}."
    if status in (404, 405) or 300 <= status < 400 or (status == 400 and _NO_MODEL.search(text)):
        return f"There is no model {model.id!r} at {model.url}. Check the name, and the URL, which usually ends in /v1."
    if status == 407:
        return "The proxy wants a name and a password. Put them in its address, in HTTPS_PROXY or HTTP_PROXY."
    if status in (400, 422) and (most := _TOP_LOGPROBS.search(_complaint(text))):
        return f"{model.id!r} lists at most {most[1]} tokens. Give it options={{'top_logprobs': {most[1]}}}."
    if status in (400, 422, 501) and _SCHEMA.search(_complaint(text)):
        return f"{model.id!r} does not take this structured output. Leave out structured=True, or --judge-structured."
    if status in (400, 403, 422) and (setting := _SETTING.search(_complaint(text))):
        remedy = {
            "temperature": "Set temperature=None, or --judge-temperature none, to use the model's own.",
            "logprobs": "In place of the form 'probs', ask for 'choice' with repeats, or use another model.",
        }
        return f"{model.id!r} does not take the setting {setting[0].lower()}. {remedy[setting[0].lower()]}"
    return None


def _complaint(text: str) -> str:
    """Return the message in an error's body, on one short line."""
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        found = text
    if isinstance(found, list) and found:  # Gemini wraps its error in a list.
        found = found[0]
    for field in ("error", "detail", "message"):
        if isinstance(found, dict) and found.get(field):
            found = found[field]
    return " ".join(str(found).split())[:300] or "(nothing)"


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", value := headers.get(name, "").strip()):
            return float(value) * unit
    try:
        return max(0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    except ValueError:
        return None
