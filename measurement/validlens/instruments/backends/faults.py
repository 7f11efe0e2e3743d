"""Sorts a server's errors into those that fail one item, those to retry, and those that end the run."""

import json
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Literal, NamedTuple

from validlens.instruments.backends.hosted import HostedModel

_LONGEST_WAIT = 300
_SPENT = re.compile(r"insufficient_quota|billing_error|billing_hard_limit|credit balance is too low", re.I)
_FILTERED = re.compile(r"content_filter|content_policy|content filter|content management policy|invalid_prompt", re.I)
_TOO_LONG = re.compile(r"context[_ ](length|size|window|limit)|maximum model length|too long|string_above_max", re.I)
_NO_MODEL = re.compile(r"model_not_found|(invalid|unknown|not a valid) model|model .{0,99}(not found|not exist)", re.I)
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


def diagnose(model: HostedModel, status: int, headers: Mapping[str, str], text: str) -> Fault:
    """Return the meaning of a response that holds no reply."""
    said = f"HTTP {status}: {_complaint(text)}"
    if advice := _fatal_advice(model, status, text):
        return Fault("fatal", f"{advice} The server said {said}")
    if status == 429 and "request too large" in text.lower():
        return Fault("too_long", said)
    if status in (408, 409, 429) or status >= 500:
        wait = _retry_after(headers)
        if wait is not None and wait > _LONGEST_WAIT:
            return Fault("fatal", f"{model.url} asks for a wait of {wait / 60:,.0f} minutes. Run again then. {said}")
        return Fault("busy" if status == 429 else "passing", said, wait)
    if _FILTERED.search(text):
        return Fault("filtered", said)
    if status == 413 or _TOO_LONG.search(text):
        return Fault("too_long", said)
    if "max_completion_tokens" in text:
        return Fault("rename", said)
    return Fault("passing" if status == 200 else "error", said)


def _fatal_advice(model: HostedModel, status: int, text: str) -> str | None:
    if status == 402 or _SPENT.search(text):
        return f"The account at {model.url} has no quota or credit left. Add some, and run again."
    if status == 401 or (status == 403 and not _FILTERED.search(text)):
        return f"{model.url} did not accept the key. Set {model.key_env} to one that may use {model.id!r}."
    if status in (404, 405) or 300 <= status < 400 or (status == 400 and _NO_MODEL.search(text)):
        return f"There is no model {model.id!r} at {model.url}. Check the name, and the URL, which usually ends in /v1."
    if status in (400, 403, 422) and (setting := _SETTING.search(_complaint(text))) and not _FILTERED.search(text):
        remedy = {
            "temperature": "Set temperature=None to use the model's own.",
            "logprobs": "In place of the form 'probs', ask for 'choice' with repeats, or use another model.",
        }
        return f"{model.id!r} does not take the setting {setting[0].lower()}. {remedy[setting[0].lower()]}"
    return None


def _complaint(text: str) -> str:
    """Return the message in an error's body, on one short line."""
    try:
        found = json.loads(text)
    except ValueError:
        found = text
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
